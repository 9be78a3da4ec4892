/* PCA and kernel PCA of whole samples. */
#include "eigen/eigen.h"
#include "eigen/kernel_eigen.h"
#include "recog/axes.h"
#include "recog/stages.h"

enum { REDUCE_BAND = 256, REDUCE_THRIFTY_BAND = 32 }; /* columns centred at a time */

/* One PCA or KPCA in the making. Its arrays have room for k components. */
typedef struct {
    mercer_batch in;
    size_t n, k;
    mercer_type precision;
    mercer_step step;
    mercer_real *values;
    mercer_real *residuals; /* NULL unless calibrating */
    mercer_array scores;
} reduce_work;

static reduce_work reduce_start(mercer_job *job, const mercer_fitting *fitting, size_t most) {
    reduce_work work = {.in = fitting->current.batch, .precision = fitting->chain.precision};
    work.n = work.in.values.rows;
    work.k = mercer_max(1, mercer_min(most, work.n - 1));
    work.step.novelty = MERCER_NOVELTY_RESIDUAL;
    work.values = mercer_take(job, work.k, sizeof *work.values);
    if (fitting->calibrating)
        work.residuals = mercer_take(job, work.n, sizeof *work.residuals);
    if (work.residuals)
        memset(work.residuals, 0, work.n * sizeof *work.residuals);
    return work;
}

static void reduce_finish(mercer_job *job, mercer_fitting *fitting, const reduce_work *work) {
    for (size_t i = 0; work->residuals && i < work->n && mercer_live(job); i++)
        fitting->novelty[i] += work->residuals[i];
    fitting->eigenvalues = mercer_dense(work->values, 1, work->scores.cols, MERCER_WIDE);
    if (fitting->reduction_count < MERCER_COUNT(fitting->reductions))
        fitting->reductions[fitting->reduction_count++] =
            (struct mercer_reduction){work->scores, work->values, work->residuals};
    mercer_append_step(fitting, &work->step, mercer_batch_of(work->scores, 0, 0));
}

/* ---- Through the Gram matrix ----------------------------------------------------------------- */

static void scale_components(mercer_job *job, mercer_array vectors, const mercer_real *values,
                             bool inverse) {
    for (size_t j = 0; j < vectors.rows && mercer_live(job); j++) {
        const mercer_array row = mercer_rows(vectors, j, 1);
        mercer_blend(job, row, 0, row, inverse ? 1 / values[j] : REAL_MATH(sqrt)(values[j]));
    }
}

/* The scores are v sqrt(lambda), and the vectors become the dual coefficients v / sqrt(lambda).
 * The residuals, which held |x - mean|^2, lose the scores' part. */
static void scores_from_spectrum(mercer_job *job, reduce_work *work,
                                 const mercer_spectrum *spectrum) {
    if (mercer_live(job))
        work->k = spectrum->rank;
    const mercer_array vectors = mercer_rows(spectrum->vectors, 0, work->k);
    work->scores = mercer_dense(work->scores.data, work->n, work->k, work->precision);
    scale_components(job, vectors, work->values, false);
    mercer_copy(job, work->scores, mercer_transposed(vectors));
    scale_components(job, vectors, work->values, true);
    for (size_t i = 0; work->residuals && i < work->n && mercer_live(job); i++)
        work->residuals[i] -= mercer_row_squares(job, work->scores, i);
}

/* Completes a kernel step whose first k rows of weights are set: centres its features on those of
 * a sample with the kernel values `means`. Returns the row that is left for the residual. */
static mercer_array centre_kernel_step(mercer_job *job, reduce_work *work, mercer_array means) {
    mercer_step *step = &work->step;
    step->weights.rows = step->centre.cols = work->k + 1;
    const mercer_array last = mercer_rows(step->weights, work->k, 1);
    for (size_t j = 0; j < last.cols && mercer_live(job); j++)
        mercer_set(last, 0, j, 1 / (mercer_real)last.cols);
    mercer_product(job, 1, means, step->weights, 0, step->centre, MERCER_FILL_ALL);
    return last;
}

static void start_kernel_step(mercer_job *job, reduce_work *work, const mercer_kernel *kernel,
                              mercer_array anchors) {
    work->step.kind = MERCER_STEP_KERNEL;
    work->step.kernel = *kernel;
    work->step.anchors = anchors;
    work->step.weights = mercer_take_array(job, work->k + 1, anchors.rows, work->precision);
    work->step.centre = mercer_take_array(job, 1, work->k + 1, work->precision);
}

/* The eigenvectors sum to 0, so centring a probe's kernel values only takes a constant off. */
static void reduce_dual(mercer_job *job, mercer_fitting *fitting, const mercer_kernel *kernel,
                        size_t most) {
    reduce_work work = reduce_start(job, fitting, most);
    start_kernel_step(job, &work, kernel, work.in.values);
    work.scores = mercer_take_array(job, work.n, work.k, work.precision);
    const size_t mark = mercer_mark(job);
    const mercer_points points = mercer_points_of(work.in);
    mercer_spectrum spectrum = {.vectors = mercer_rows(work.step.weights, 0, work.k),
                                .values = work.values};
    spectrum.means = mercer_take(job, work.n, sizeof *spectrum.means);
    mercer_kernel_eigen(job, kernel, points, &spectrum);
    for (size_t i = 0; work.residuals && i < work.n && mercer_live(job); i++)
        work.residuals[i] = mercer_self_kernel(job, kernel, points, i) - 2 * spectrum.means[i] +
                            spectrum.grand_mean;
    scores_from_spectrum(job, &work, &spectrum);
    centre_kernel_step(job, &work, mercer_dense(spectrum.means, 1, work.n, MERCER_WIDE));
    if (mercer_live(job))
        mercer_set(work.step.centre, 0, work.k, spectrum.grand_mean / 2);
    fitting->near_identity = spectrum.near_identity;
    mercer_release(job, mark);
    reduce_finish(job, fitting, &work);
}

/* Columns first to first + band.cols of the samples, less their mean unless `band` has no rows. */
static mercer_array centred_band(mercer_job *job, mercer_array samples, mercer_array mean,
                                 size_t first, mercer_array band) {
    if (band.rows == 0)
        return samples;
    band.cols = mercer_min(band.cols, samples.cols - first);
    mercer_subtract_centre(job, band, (mercer_points){mercer_cols(samples, first, band.cols), 1},
                           mercer_cols(mean, first, band.cols));
    return band;
}

/* Room for centred_band(). What is made from bytes has too small an offset to trouble f64, so it is
 * multiplied whole and as it is, like the bytes themselves. */
static mercer_array take_band(mercer_job *job, const mercer_fitting *fitting) {
    const mercer_array x = fitting->current.batch.values;
    if (fitting->input.values.type == MERCER_U8 && x.type == MERCER_F64)
        return mercer_rows(x, 0, 0);
    return mercer_take_padded(job, x.rows,
                              mercer_min(x.cols, job->thrift ? REDUCE_THRIFTY_BAND : REDUCE_BAND),
                              x.type == MERCER_F64 ? MERCER_F64 : fitting->chain.precision);
}

/* Fewer float samples than columns: the components are kept as a basis. */
static void reduce_wide_floats(mercer_job *job, mercer_fitting *fitting, size_t most) {
    reduce_work work = reduce_start(job, fitting, most);
    const mercer_array x = work.in.values;
    work.step.weights = mercer_take_array(job, work.k, x.cols, work.precision);
    work.step.centre = mercer_take_array(job, 1, x.cols, work.precision);
    work.scores = mercer_take_array(job, work.n, work.k, work.precision);
    const size_t mark = mercer_mark(job);
    const mercer_array mean = mercer_take_array(job, 1, x.cols, MERCER_WIDE);
    const mercer_array gram = mercer_take_padded(job, work.n, work.n, work.precision);
    const mercer_array band = take_band(job, fitting);
    mercer_spectrum spectrum = {.vectors = mercer_take_array(job, work.k, work.n, work.precision),
                                .values = work.values};
    spectrum.means = mercer_take(job, work.n, sizeof *spectrum.means);

    mercer_mean_row(job, x, mean.data);
    mercer_copy(job, work.step.centre, mean);
    for (size_t first = 0; first < (mercer_live(job) ? x.cols : 1); first += band.cols) {
        const mercer_array part = centred_band(job, x, mean, first, band);
        mercer_product(job, 1, part, part, first > 0, gram, MERCER_FILL_LOWER);
    }
    for (size_t i = 0; i < work.n && mercer_live(job); i++) {
        mercer_require_in_range(job, mercer_get(gram, i, i), gram.type);
        if (work.residuals)
            work.residuals[i] = mercer_get(gram, i, i);
    }
    mercer_gram_eigen(job, MERCER_KERNEL_LINEAR, gram, (mercer_array){0}, &spectrum);
    for (size_t i = 0; work.residuals && i < work.n && mercer_live(job); i++)
        work.residuals[i] += spectrum.grand_mean - 2 * spectrum.means[i];
    scores_from_spectrum(job, &work, &spectrum);
    work.step.weights.rows = work.k;
    for (size_t first = 0; first < (mercer_live(job) ? x.cols : 1); first += band.cols) {
        const mercer_array part = centred_band(job, x, mean, first, band);
        mercer_multiply(job, mercer_rows(spectrum.vectors, 0, work.k), part,
                        mercer_cols(work.step.weights, first, part.cols));
    }
    mercer_release(job, mark);
    reduce_finish(job, fitting, &work);
}

/* ---- Through a scatter matrix ---------------------------------------------------------------- */

/* Applies the step, and signs each component as the Gram matrix's eigenvector would be, so that
 * every route gives the same features. */
static void project_and_sign(mercer_job *job, reduce_work *work) {
    mercer_step *step = &work->step;
    work->scores = mercer_step_apply(job, step, work->in, work->precision, work->residuals).values;
    const size_t mark = mercer_mark(job);
    const mercer_array components = mercer_take_array(job, work->k, work->n, work->precision);
    mercer_copy(job, components, mercer_transposed(work->scores));
    mercer_fix_signs(job, components);
    for (size_t j = 0; j < work->k && mercer_live(job); j++) {
        size_t i = 0;
        while (i + 1 < work->n && mercer_get(components, j, i) == 0)
            i++;
        if (mercer_get(components, j, i) == mercer_get(work->scores, i, j))
            continue;
        mercer_blend(job, mercer_rows(step->weights, j, 1), 0, mercer_rows(step->weights, j, 1),
                     -1);
        if (step->kind == MERCER_STEP_KERNEL)
            mercer_set(step->centre, 0, j, -mercer_get(step->centre, 0, j));
    }
    mercer_copy(job, work->scores, mercer_transposed(components));
    mercer_release(job, mark);
}

static void reduce_by_covariance(mercer_job *job, mercer_fitting *fitting, size_t most) {
    reduce_work work = reduce_start(job, fitting, most);
    mercer_step *step = &work.step;
    step->weights = mercer_take_array(job, work.k, work.in.values.cols, work.precision);
    step->centre = mercer_take_array(job, 1, work.in.values.cols, work.precision);
    work.k = mercer_principal_axes(job, step, work.in, work.values, step->weights, step->centre);
    step->weights.rows = work.k;
    project_and_sign(job, &work);
    reduce_finish(job, fitting, &work);
}

/* The samples' mean is not in the landmarks' span, so residuals are measured from the parallel
 * subspace through the landmarks' mean m. With f the features and g those of m, that is
 * |x - m|^2 - |f - g|^2, whose term 2 f.g is linear in the kernel values and joins the last row. */
static void complete_nystrom(mercer_job *job, reduce_work *work, mercer_array means) {
    const size_t mark = mercer_mark(job), k = work->k;
    mercer_step *step = &work->step;
    const mercer_array last = centre_kernel_step(job, work, means);
    const mercer_array of_mean = mercer_take_array(job, 1, k + 1, MERCER_WIDE);
    step->novelty = MERCER_NOVELTY_NONE; /* for now, the last row is a feature like the others */
    const mercer_batch landmarks = mercer_batch_of(step->anchors, 0, 0);
    mercer_mean_row(job, mercer_step_apply(job, step, landmarks, work->precision, NULL).values,
                    of_mean.data);
    step->novelty = MERCER_NOVELTY_RESIDUAL;
    if (mercer_live(job)) {
        mercer_real constant = mercer_get(of_mean, 0, k) + mercer_get(step->centre, 0, k);
        for (size_t j = 0; j < k; j++) {
            const mercer_real g = mercer_get(of_mean, 0, j);
            constant -= g * (g + 2 * mercer_get(step->centre, 0, j));
            mercer_blend(job, last, 1, mercer_rows(step->weights, j, 1), -g);
        }
        mercer_set(step->centre, 0, k, constant / 2);
    }
    mercer_release(job, mark);
}

static void reduce_nystrom(mercer_job *job, mercer_fitting *fitting, const mercer_kernel *kernel,
                           size_t dim) {
    const mercer_array anchors =
        mercer_choose_landmarks(job, &fitting->options, fitting->current.batch).values;
    reduce_work work = reduce_start(job, fitting, mercer_min(dim, anchors.rows));
    start_kernel_step(job, &work, kernel, anchors);
    const mercer_array means = mercer_take_array(job, 1, anchors.rows, work.precision);
    work.k = mercer_principal_axes(job, &work.step, work.in, work.values,
                                   mercer_rows(work.step.weights, 0, work.k), means);
    complete_nystrom(job, &work, means);
    project_and_sign(job, &work);
    reduce_finish(job, fitting, &work);
}

/* ---- The choice of route --------------------------------------------------------------------- */

static void reduce_by_smaller(mercer_job *job, mercer_fitting *fitting, mercer_normalize normalize,
                              size_t dim) {
    const mercer_array x = fitting->current.batch.values;
    const mercer_kernel linear = {.type = MERCER_KERNEL_LINEAR,
                                  .normalize = normalize ? normalize : MERCER_NORMALIZE_NONE};
    const size_t most = mercer_min(dim, x.cols);
    if (!job->hint)
        job->hint = "a smaller --size or --dim, or --precision f32, needs less";
    if (normalize > MERCER_NORMALIZE_NONE || (x.rows < x.cols && x.type == MERCER_U8))
        reduce_dual(job, fitting, &linear, most);
    else if (x.rows < x.cols)
        reduce_wide_floats(job, fitting, most);
    else
        reduce_by_covariance(job, fitting, most);
}

void mercer_reduce_linear(mercer_job *job, mercer_fitting *fitting, size_t dim) {
    const mercer_kernel *kernel = &fitting->options.kernel;
    /* In a method that has a kernel, the normalisation is the kernel's. */
    reduce_by_smaller(job, fitting, kernel->type ? MERCER_NORMALIZE_NONE : kernel->normalize, dim);
}

void mercer_reduce_kernel(mercer_job *job, mercer_fitting *fitting, size_t dim) {
    mercer_kernel *kernel = &fitting->options.kernel;
    *kernel = mercer_resolve_stored(job, *kernel, mercer_points_of(fitting->current.batch),
                                    fitting->chain.precision);
    job->hint = "--landmarks N (or a smaller N) approximates KPCA in less; so do a smaller --dim "
                "and --precision f32";
    if (fitting->options.landmarks)
        reduce_nystrom(job, fitting, kernel, dim);
    else if (kernel->type == MERCER_KERNEL_LINEAR)
        reduce_by_smaller(job, fitting, kernel->normalize, dim);
    else
        reduce_dual(job, fitting, kernel, dim);
}

void mercer_stage_pca(mercer_job *job, mercer_fitting *fitting) {
    mercer_reduce_linear(job, fitting, fitting->options.dim);
    fitting->options.dim = fitting->current.batch.values.cols;
}

void mercer_stage_kpca(mercer_job *job, mercer_fitting *fitting) {
    mercer_reduce_kernel(job, fitting, fitting->options.dim);
    fitting->options.dim = fitting->current.batch.values.cols;
}
