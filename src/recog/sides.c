/* The stages that treat an image as a matrix: 2D-PCA, 2D-KPCA and the enrichments. */
#include "recog/axes.h"
#include "recog/stages.h"

/* Each landmark is the mean line of one image. */
static mercer_array mean_lines(mercer_job *job, mercer_batch images, mercer_axis axis,
                               mercer_type precision) {
    const bool rows = axis == MERCER_AXIS_ROWS;
    const mercer_array means =
        mercer_take_array(job, images.values.rows, rows ? images.width : images.height, precision);
    const size_t mark = mercer_mark(job);
    const mercer_array mean = mercer_take_array(job, 1, means.cols, MERCER_WIDE);
    for (size_t i = 0; i < (mercer_live(job) ? means.rows : 1); i++) {
        const size_t image_mark = mercer_mark(job);
        mercer_mean_row(job, mercer_lines(job, mercer_batch_rows(images, i, 1), axis).values,
                        mean.data);
        mercer_blend(job, mercer_rows(means, i, 1), 0, mean, images.unit);
        mercer_release(job, image_mark);
    }
    mercer_release(job, mark);
    return means;
}

/* Fits the step for one side of the training images, and returns its rank. `kernel` is NULL for
 * 2D-PCA, else it is resolved in place. The weights keep rows of zeros beyond the rank. */
static size_t fit_side(mercer_job *job, const mercer_fitting *fitting, mercer_axis axis, size_t dim,
                       mercer_kernel *kernel, mercer_step *step) {
    const mercer_batch images = fitting->input;
    const mercer_type precision = fitting->chain.precision;
    size_t order = axis == MERCER_AXIS_ROWS ? images.width : images.height;
    *step = (mercer_step){MERCER_STEP_LINEAR, axis, .novelty = MERCER_NOVELTY_RESIDUAL};
    if (kernel) {
        job->hint = "--landmarks N caps the landmarks of 2D-KPCA";
        step->kind = MERCER_STEP_KERNEL;
        step->anchors = mean_lines(job, mercer_choose_landmarks(job, &fitting->options, images),
                                   axis, precision);
        order = step->anchors.rows;
        const size_t mark = mercer_mark(job);
        *kernel = mercer_resolve_stored(job, *kernel, mercer_lines(job, images, axis), precision);
        step->kernel = *kernel;
        mercer_release(job, mark);
    }
    step->weights = mercer_take_array(job, mercer_min(dim, order), order, precision);
    mercer_real *const values = mercer_take(job, step->weights.rows, sizeof *values);
    return mercer_principal_axes(job, step, images, values, step->weights, (mercer_array){0});
}

static mercer_kernel *side_kernel(mercer_kernel *kernel) {
    return kernel->type == MERCER_KERNEL_DEFAULT ? NULL : kernel;
}

void mercer_stage_side(mercer_job *job, mercer_fitting *fitting) {
    mercer_fit_options *options = &fitting->options;
    mercer_step step;
    options->dim = fit_side(job, fitting, options->columns ? MERCER_AXIS_COLUMNS : MERCER_AXIS_ROWS,
                            options->dim, side_kernel(&options->kernel), &step);
    step.weights.rows = options->dim;
    mercer_apply_step(job, fitting, &step);
}

void mercer_stage_rows(mercer_job *job, mercer_fitting *fitting) {
    mercer_fit_options *options = &fitting->options;
    if (options->sigma_columns == 0) /* one given sigma serves both sides */
        options->sigma_columns = options->kernel.sigma;
    mercer_step step;
    fit_side(job, fitting, MERCER_AXIS_ROWS, options->dim2d, side_kernel(&options->kernel), &step);
    mercer_apply_step(job, fitting, &step);
}

void mercer_stage_columns(mercer_job *job, mercer_fitting *fitting) {
    mercer_fit_options *options = &fitting->options;
    mercer_kernel kernel = options->kernel;
    kernel.sigma = options->sigma_columns;
    mercer_step step;
    fit_side(job, fitting, MERCER_AXIS_COLUMNS, options->dim2d, side_kernel(&kernel), &step);
    options->sigma_columns = kernel.sigma;
    step.forks = true;
    mercer_apply_step(job, fitting, &step);
}

void mercer_stage_part(mercer_job *job, mercer_fitting *fitting) {
    mercer_reduce_linear(job, fitting, fitting->options.dim);
}

void mercer_stage_join(mercer_job *job, mercer_fitting *fitting) {
    const mercer_batch first = fitting->aside, second = fitting->current.batch;
    const mercer_batch joined = mercer_take_batch(job, mercer_join_shape(first, second));
    mercer_join(job, first.values, second.values, joined.values);
    if (fitting->reduction_count > 0)
        fitting->options.dim = mercer_max(first.values.cols, second.values.cols);
    mercer_append_step(fitting, &(mercer_step){.kind = MERCER_STEP_JOIN}, joined);
}

void mercer_stage_both_sides(mercer_job *job, mercer_fitting *fitting) {
    const mercer_axis axes[] = {MERCER_AXIS_ROWS, MERCER_AXIS_COLUMNS};
    size_t most = 0;
    for (size_t i = 0; i < MERCER_COUNT(axes); i++) {
        mercer_step step;
        const size_t rank = fit_side(job, fitting, axes[i], fitting->options.dim, NULL, &step);
        step.weights.rows = rank;
        most = mercer_max(most, rank);
        mercer_apply_step(job, fitting, &step);
    }
    fitting->options.dim = most;
}

void mercer_stage_combine(mercer_job *job, mercer_fitting *fitting) {
    const mercer_step step = {.kind = MERCER_STEP_COMBINE,
                              .parameters = {fitting->options.alpha, fitting->options.beta}};
    mercer_apply_step(job, fitting, &step);
}

void mercer_stage_perturb(mercer_job *job, mercer_fitting *fitting) {
    const mercer_step step = {.kind = MERCER_STEP_PERTURB,
                              .parameters = {fitting->options.alpha, fitting->options.power}};
    mercer_apply_step(job, fitting, &step);
}
