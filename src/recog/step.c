/* The shape and the arithmetic of each kind of step. */
#include "recog/enrich.h"
#include "recog/front.h"
#include "recog/project.h"

/* Kernel values are made and used a block of lines at a time. */
enum { KERNEL_BLOCK_BYTES = 1 << 19, KERNEL_BLOCK_LINES = 256, KERNEL_THRIFTY_LINES = 4 };

/* ---- Shapes ---------------------------------------------------------------------------------- */

static bool step_has_mean_row(const mercer_step *step) {
    return step->kind == MERCER_STEP_KERNEL && step->axis == MERCER_AXIS_WHOLE &&
           step->novelty == MERCER_NOVELTY_RESIDUAL;
}

static size_t line_length(mercer_batch batch, mercer_axis axis) {
    if (axis == MERCER_AXIS_WHOLE)
        return batch.values.cols;
    return axis == MERCER_AXIS_ROWS ? batch.width : batch.height;
}

static bool map_takes(const mercer_step *step, size_t length, mercer_type precision) {
    const bool kernel = step->kind == MERCER_STEP_KERNEL, whole = step->axis == MERCER_AXIS_WHOLE;
    const mercer_array centre = step->centre, weights = step->weights;
    if (length == 0 || weights.rows == 0 || weights.type != precision)
        return false;
    if (centre.rows > 0 && (!whole || centre.rows != 1 || centre.type != precision ||
                            centre.cols != (kernel ? weights.rows : length)))
        return false;
    if (step->novelty == MERCER_NOVELTY_NEAREST && !(kernel && whole))
        return false;
    return kernel ? step->anchors.cols == length && step->anchors.rows > 0 &&
                        weights.cols == step->anchors.rows
                  : weights.cols == length;
}

mercer_batch mercer_step_shape(const mercer_step *step, mercer_batch in, mercer_type precision) {
    size_t cols = 0, width = 0, height = 0;
#ifndef MERCER_NO_FILTERS
    if (step->kind == MERCER_STEP_FRONT)
        return mercer_front_shape(step, in, precision);
#endif
    if (step->kind == MERCER_STEP_COMBINE || step->kind == MERCER_STEP_PERTURB) {
        const mercer_real power = step->parameters[1];
        width = in.width;
        height = in.height;
        if (step->kind == MERCER_STEP_COMBINE || (power > 0 && power <= MERCER_MAX_POWER))
            cols = width * height;
    } else if (step->kind != MERCER_STEP_JOIN &&
               map_takes(step, line_length(in, step->axis), precision)) {
        cols = step->weights.rows - step_has_mean_row(step);
        if (step->axis != MERCER_AXIS_WHOLE) {
            width = cols;
            height = in.values.cols / line_length(in, step->axis);
            cols = mercer_times(width, height);
        }
    }
    return mercer_batch_of(mercer_dense(NULL, in.values.rows, cols, precision), width, height);
}

mercer_points mercer_lines(mercer_job *job, mercer_batch batch, mercer_axis axis) {
    if (axis == MERCER_AXIS_WHOLE)
        return mercer_points_of(batch);
    mercer_batch lines = batch;
    if (axis == MERCER_AXIS_COLUMNS) {
        lines = mercer_take_batch(job, batch);
        lines.width = batch.height;
        for (size_t i = 0; i < batch.values.rows && mercer_live(job); i++)
            mercer_copy(job, mercer_image_at(lines, i),
                        mercer_transposed(mercer_image_at(batch, i)));
    } else if (batch.values.row_step != batch.values.cols) {
        lines = mercer_take_batch(job, batch);
        mercer_copy(job, lines.values, batch.values);
    }
    return (mercer_points){mercer_reshaped(lines.values, lines.width), batch.unit};
}

/* ---- Linear and kernel maps ------------------------------------------------------------------ */

mercer_real mercer_row_squares(const mercer_job *job, mercer_array a, size_t row) {
    if (a.type != MERCER_U8 || a.cols > MERCER_BYTE_RUN)
        return mercer_row_moments(job, a, row).squares;
    uint32_t total, squares;
    job->simd->u8->moments(mercer_at(a, row, 0), a.cols, &total, &squares);
    return (mercer_real)squares;
}

void mercer_subtract_centre(mercer_job *job, mercer_array to, mercer_points from,
                            mercer_array centre) {
    if (centre.type != to.type) {
        mercer_blend(job, to, 0, from.values, from.unit);
        mercer_blend(job, to, 1, mercer_repeated(centre, to.rows), -1);
    } else if (mercer_live(job)) { /* in one pass */
        const mercer_adjustment adjustment = {.scale = from.unit, .shifts = centre.data};
        mercer_reals(job, to.type)
            ->stage(to.data, to.row_step, from.values.data, from.values.row_step, from.values.type,
                    to.rows, to.cols, &adjustment);
    }
}

mercer_real mercer_self_kernel(const mercer_job *job, const mercer_kernel *kernel,
                               mercer_points points, size_t row) {
    if (kernel->type == MERCER_KERNEL_GAUSSIAN)
        return 1;
    const mercer_real squares =
        kernel->normalize > MERCER_NORMALIZE_NONE
            ? 1
            : mercer_row_squares(job, points.values, row) * points.unit * points.unit;
    if (kernel->type != MERCER_KERNEL_POLY)
        return squares;
    mercer_real base = kernel->gamma * squares + kernel->coef0, value = 1;
    for (unsigned left = kernel->degree; left > 0; left /= 2) {
        value *= left % 2 ? base : 1;
        base *= base;
    }
    return value;
}

/* Adds |x|^2 - |features|^2 over each sample's lines, with |x| taken in the kernel's space. */
MERCER_NOINLINE static void add_residuals(const mercer_job *job, const mercer_kernel *kernel,
                                          const mercer_points *lines, const mercer_array *out,
                                          mercer_real *novelty) {
    const size_t per_sample = lines->values.rows / out->rows;
    for (size_t i = 0; i < out->rows; i++) {
        novelty[i] -= mercer_row_squares(job, *out, i);
        if (kernel->type == MERCER_KERNEL_GAUSSIAN)
            novelty[i] += (mercer_real)per_sample;
        else
            for (size_t line = 0; line < per_sample; line++)
                novelty[i] += mercer_self_kernel(job, kernel, *lines, i * per_sample + line);
    }
}

/* A linear or kernel step at work. `out` has a row for each line. */
typedef struct {
    mercer_points lines;
    mercer_array out;
    mercer_array sums; /* `out`, or room for one more column if the step has a mean row */
} map_work;

MERCER_NOINLINE static void map_begin(mercer_job *job, const mercer_step *step,
                                      const mercer_batch *in, const mercer_batch *out,
                                      map_work *work) {
    work->out = out->width ? mercer_reshaped(out->values, out->width) : out->values;
    work->lines = mercer_lines(job, *in, step->axis);
    work->sums = work->out;
    if (step_has_mean_row(step))
        work->sums = mercer_take_array(job, work->out.rows, work->out.cols + 1, work->out.type);
}

/* Leaves the lines less the centre. */
MERCER_NOINLINE static void map_linear(mercer_job *job, const mercer_step *step, map_work *work) {
    mercer_points *const lines = &work->lines;
    if (step->centre.rows > 0) {
        /* The wider type, so that a large offset goes before any rounding. */
        const mercer_type type = lines->values.type == MERCER_F64 ? MERCER_F64 : work->out.type;
        const mercer_array centred =
            mercer_take_array(job, work->out.rows, lines->values.cols, type);
        mercer_subtract_centre(job, centred, *lines, step->centre);
        *lines = (mercer_points){centred, 1};
    }
    mercer_product(job, lines->unit, lines->values, step->weights, 0, work->out, MERCER_FILL_ALL);
}

/* k = k(lines, anchors), for as many lines as it has rows. */
MERCER_NOINLINE static void make_kernel_values(mercer_job *job, const mercer_step *step,
                                               const map_work *work, size_t first,
                                               const mercer_array *k) {
    mercer_points lines = work->lines;
    lines.values.rows = k->rows;
    if (first > 0)
        lines.values.data = mercer_at(lines.values, first, 0);
    mercer_kernel_matrix(job, &step->kernel, lines, mercer_anchor_points(step), *k,
                         MERCER_FILL_ALL);
}

/* Those lines' sums = k weights^T. `nearest` is NULL, or gains 2 - 2 max k for each line. */
MERCER_NOINLINE static void weigh_kernel_values(mercer_job *job, const mercer_step *step,
                                                const map_work *work, size_t first,
                                                const mercer_array *k, mercer_real *nearest) {
    mercer_product(job, 1, *k, step->weights, 0, mercer_rows(work->sums, first, k->rows),
                   MERCER_FILL_ALL);
    for (size_t i = 0; nearest && i < k->rows && mercer_live(job); i++)
        nearest[first + i] += 2 - 2 * mercer_row_moments(job, *k, i).largest;
}

static void sum_kernel_values(mercer_job *job, const mercer_step *step, const map_work *work,
                              mercer_real *nearest) {
    const size_t total = work->sums.rows, anchors = step->anchors.rows;
    const mercer_type type = work->sums.type;
    const size_t block =
        job->thrift != MERCER_THRIFT_NONE
            ? KERNEL_THRIFTY_LINES
            : mercer_max(KERNEL_BLOCK_LINES, KERNEL_BLOCK_BYTES / mercer_type_size(type) / anchors);
    mercer_array k = mercer_take_array(job, mercer_min(block, total), anchors, type);
    for (size_t first = 0; first < (mercer_live(job) ? total : 1); first += block) {
        k.rows = mercer_min(block, total - first);
        make_kernel_values(job, step, work, first, &k);
        weigh_kernel_values(job, step, work, first, &k, nearest);
    }
}

MERCER_NOINLINE static void centre_kernel_sums(mercer_job *job, const mercer_step *step,
                                               const map_work *work, mercer_real *novelty) {
    if (step->centre.rows > 0)
        mercer_subtract_centre(job, work->sums, (mercer_points){work->sums, 1}, step->centre);
    if (!step_has_mean_row(step))
        return;
    /* |x - mean|^2 = k(x, x) - 2 (mean k(x, anchors) - half the mean of the Gram matrix). */
    mercer_copy(job, work->out, mercer_cols(work->sums, 0, work->out.cols));
    for (size_t i = 0; novelty && i < work->out.rows && mercer_live(job); i++)
        novelty[i] -= 2 * mercer_get(work->sums, i, work->out.cols);
}

static void step_map(mercer_job *job, const mercer_step *step, const mercer_batch *in,
                     const mercer_batch *out, mercer_real *novelty) {
    const size_t mark = mercer_mark(job);
    map_work work;
    map_begin(job, step, in, out, &work);
    if (step->kind == MERCER_STEP_LINEAR) {
        map_linear(job, step, &work);
    } else {
        sum_kernel_values(job, step, &work,
                          step->novelty == MERCER_NOVELTY_NEAREST ? novelty : NULL);
        centre_kernel_sums(job, step, &work, novelty);
    }
    if (novelty && step->novelty == MERCER_NOVELTY_RESIDUAL && mercer_live(job))
        add_residuals(job, &step->kernel, &work.lines, &out->values, novelty);
    mercer_release(job, mark);
}

void mercer_step_write(mercer_job *job, const mercer_step *step, mercer_batch in, mercer_batch out,
                       mercer_real *novelty) {
#ifndef MERCER_NO_TRAINING
    if (mercer_project_images(job, step, in, out, novelty))
        return;
#endif
#ifndef MERCER_NO_FILTERS
    if (step->kind == MERCER_STEP_FRONT)
        mercer_front_apply(job, step, in, out);
    else if (step->kind == MERCER_STEP_COMBINE)
        mercer_combine_images(job, step, in, out);
    else if (step->kind == MERCER_STEP_PERTURB)
        mercer_perturb_images(job, step, in, out);
    else
#endif
        step_map(job, step, &in, &out, novelty);
}
