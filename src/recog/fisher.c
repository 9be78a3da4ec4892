/* Fisherfaces: PCA to samples - classes dimensions, then the solutions of Sb v = mu (Sw + r I) v
 * with v^T (Sw + r I) v = 1.
 *
 * After PCA the total scatter Sb + Sw is diag(lambda). So with D = diag(lambda + r)^-1/2, they are
 * v = D u / sqrt(1 - nu) for the eigenpairs (nu, u) of D Sb D, and mu = nu / (1 - nu). */
#include "eigen/eigen.h"
#include "recog/beyond.h"
#include "recog/stages.h"

/* Sets the rows of `factor` to sqrt(size) times the mean of each class: Sb = factor^T factor. */
static void fisher_between(mercer_job *job, const mercer_labelled *samples, mercer_array factor) {
    const size_t mark = mercer_mark(job);
    size_t *sizes = mercer_take(job, factor.rows, sizeof *sizes);
    mercer_zero(job, factor);
    if (mercer_live(job)) {
        memset(sizes, 0, factor.rows * sizeof *sizes);
        for (size_t i = 0; i < samples->batch.values.rows; i++) {
            sizes[samples->classes[i]]++;
            mercer_blend(job, mercer_rows(factor, samples->classes[i], 1), 1,
                         mercer_rows(samples->batch.values, i, 1), 1);
        }
        for (size_t c = 0; c < factor.rows; c++) {
            const mercer_array row = mercer_rows(factor, c, 1);
            mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)((mercer_real)sizes[c]));
        }
    }
    mercer_release(job, mark);
}

/* Sets `scales` to the diagonal of D. */
static void fisher_scales(mercer_job *job, const mercer_fitting *fitting, mercer_array factor,
                          mercer_real *scales) {
    if (!mercer_live(job))
        return;
    const mercer_real *lambda = fitting->eigenvalues.data;
    mercer_real total = 0;
    for (size_t j = 0; j < factor.cols; j++)
        total += lambda[j];
    const mercer_real within =
        total - mercer_row_squares(job, mercer_reshaped(factor, factor.rows * factor.cols), 0);
    if (!(within > 64 * mercer_epsilon(factor.type) * total)) {
        mercer_fail(job, MERCER_ERROR_DATA,
                    "fisher needs samples that vary within their classes, and these do not; kfd "
                    "and pca need no such variation");
        return;
    }
    const mercer_real ridge = fitting->options.ridge * within / (mercer_real)factor.cols;
    for (size_t j = 0; j < factor.cols; j++)
        scales[j] = 1 / REAL_MATH(sqrt)(lambda[j] + ridge);
}

static void fisher_scale_columns(const mercer_job *job, mercer_array a, const mercer_real *scales) {
    for (size_t i = 0; mercer_live(job) && i < a.rows; i++)
        for (size_t j = 0; j < a.cols; j++)
            mercer_set(a, i, j, mercer_get(a, i, j) * scales[j]);
}

/* Fills `weights` with discriminants, and returns how many of them separate anything. */
static size_t fisher_discriminants(mercer_job *job, const mercer_fitting *fitting,
                                   mercer_array weights) {
    const size_t mark = mercer_mark(job), length = weights.cols;
    const mercer_array factor =
        mercer_take_array(job, fitting->current.class_count, length, weights.type);
    const mercer_array between = mercer_take_padded(job, length, length, weights.type);
    mercer_real *scales = mercer_take(job, length, sizeof *scales);
    mercer_real *shares = mercer_take(job, weights.rows, sizeof *shares);

    fisher_between(job, &fitting->current, factor);
    fisher_scales(job, fitting, factor, scales);
    fisher_scale_columns(job, factor, scales);
    mercer_product(job, 1, mercer_transposed(factor), mercer_transposed(factor), 0, between,
                   MERCER_FILL_LOWER);
    mercer_direct_pairs(job, between, MERCER_INPUT_OVERWRITE, shares, weights);
    fisher_scale_columns(job, weights, scales);

    const mercer_real noise = 16 * mercer_epsilon(weights.type);
    size_t rank = mercer_live(job) ? 0 : weights.rows;
    for (; rank < weights.rows && shares[rank] > noise; rank++) {
        const mercer_array row = mercer_rows(weights, rank, 1);
        const mercer_real rest = 1 - shares[rank];
        mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(rest > noise ? rest : noise));
    }
    if (!rank)
        mercer_fail(job, MERCER_ERROR_DATA, "fisher needs classes whose means differ");
    mercer_release(job, mark);
    return mercer_max(rank, 1);
}

void mercer_stage_fisher(mercer_job *job, mercer_fitting *fitting) {
    const size_t count = fitting->current.batch.values.rows, classes = fitting->current.class_count;
    if (classes < 2 || count <= classes) {
        mercer_fail(job, MERCER_ERROR_DATA, "fisher needs %s; auto and pca do not",
                    classes < 2 ? "at least two classes, and there is only one"
                                : "a class with at least two samples, and each has only one");
        return;
    }
    const size_t asked = fitting->options.dim ? fitting->options.dim : classes;
    mercer_reduce_linear(job, fitting, count - classes);

    const size_t length = fitting->current.batch.values.cols;
    const size_t dim = mercer_min(asked, mercer_min(classes - 1, length));
    mercer_step step = {.kind = MERCER_STEP_LINEAR};
    step.weights = mercer_take_array(job, dim, length, fitting->chain.precision);

    fitting->options.dim = step.weights.rows = fisher_discriminants(job, fitting, step.weights);

    mercer_apply_step(job, fitting, &step);
}
