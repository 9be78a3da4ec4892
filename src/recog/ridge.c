#include "recog/ridge.h"

enum { RIDGE_LONGEST_TARGET = 512 };

/* Sets `w` to the inverse of the Cholesky factor L of `block`, if that is positive definite. */
static bool ridge_inverse_factor(mercer_array block, mercer_array w) {
    const size_t n = block.rows;
    mercer_real *const l = w.data;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            mercer_real rest = mercer_get(block, i, j);
            for (size_t k = 0; k < j; k++)
                rest -= l[i * n + k] * l[j * n + k];
            if (j == i && !(rest > 0))
                return false;
            l[j * n + i] = 0;
            l[i * n + j] = j < i ? rest / l[j * n + j] : REAL_MATH(sqrt)(rest);
        }
    for (size_t i = 0; i < n; i++) {
        const mercer_real inverse = 1 / l[i * n + i];
        for (size_t j = 0; j < i; j++) {
            mercer_real sum = 0;
            for (size_t k = j; k < i; k++)
                sum += l[i * n + k] * l[k * n + j];
            l[i * n + j] = -sum * inverse;
        }
        l[i * n + i] = inverse;
    }
    return true;
}

/* One step of blocked Cholesky, applied to the finished rows as well, so that the steps leave minus
 * the inverse. With the block column C and its diagonal block L L^T: U = C L^-T, A -= U U^T, and
 * C = U L^-1. Starting the diagonal block of C at -I leaves -(L L^T)^-1 there. */
static void ridge_sweep(mercer_job *job, mercer_array a, size_t first, size_t count) {
    const size_t mark = mercer_mark(job), n = a.rows, end = first + count;
    const mercer_array w = mercer_take_array(job, count, count, MERCER_WIDE);
    const mercer_array column = mercer_take_array(job, n, count, a.type);
    const mercer_array u = mercer_take_array(job, n, count, a.type);
    const mercer_array above = mercer_transposed(mercer_slice(a, first, 0, count, first));
    const mercer_array from_diagonal = mercer_slice(a, first, first, n - first, count);

    if (mercer_live(job) && !ridge_inverse_factor(mercer_rows(from_diagonal, 0, count), w))
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the regularised Gram matrix is not positive definite; raise the ridge, or "
                    "use a kernel with no negative coef0");
    mercer_copy(job, mercer_rows(column, 0, first), above);
    mercer_zero(job, mercer_rows(column, first, count));
    mercer_copy(job, mercer_rows(column, end, n - end), mercer_rows(from_diagonal, count, n - end));
    for (size_t k = 0; mercer_live(job) && k < count; k++)
        mercer_set(column, first + k, k, -1);

    mercer_product(job, 1, column, w, 0, u, MERCER_FILL_ALL);
    mercer_product(job, -1, u, u, 1, a, MERCER_FILL_LOWER);
    mercer_multiply(job, u, w, column);
    mercer_copy(job, above, mercer_rows(column, 0, first));
    mercer_copy(job, from_diagonal, mercer_rows(column, first, n - first));
    mercer_release(job, mark);
}

void mercer_invert(mercer_job *job, mercer_array matrix) {
    /* Wide blocks make the products efficient, but their own factors are scalar work. */
    const size_t n = matrix.rows, block = n <= 256 || job->thrift == MERCER_THRIFT_LEAST ? 16 : 64;
    for (size_t first = 0; first < n; first += block)
        ridge_sweep(job, matrix, first, mercer_min(block, n - first));
    mercer_mirror(job, matrix);
    mercer_blend(job, matrix, 0, matrix, -1);
}

mercer_real mercer_trace(const mercer_job *job, mercer_array square) {
    mercer_real total = 0;
    for (size_t i = 0; mercer_live(job) && i < square.rows; i++)
        total += mercer_get(square, i, i);
    return total;
}

void mercer_add_to_diagonal(const mercer_job *job, mercer_array square, mercer_real value) {
    for (size_t i = 0; mercer_live(job) && i < square.rows; i++)
        mercer_set(square, i, i, mercer_get(square, i, i) + value);
}

mercer_real mercer_mean_eigenvalue(mercer_job *job, mercer_array gram, mercer_real *means) {
    const mercer_real size = REAL_MATH(fabs)(mercer_trace(job, gram));
    mercer_row_means(job, gram, means);
    mercer_real total = 0;
    for (size_t i = 0; mercer_live(job) && i < gram.rows; i++)
        total += mercer_get(gram, i, i) - means[i];
    if (mercer_live(job) && !(total > 16 * mercer_epsilon(gram.type) * size))
        mercer_fail(job, MERCER_ERROR_DATA, "the samples do not vary under this kernel");
    return total / (mercer_real)gram.rows;
}

mercer_real mercer_ridge_inverse(mercer_job *job, mercer_array gram, mercer_real share,
                                 mercer_real *means) {
    const size_t mark = mercer_mark(job);
    mercer_real *inverse_means = mercer_take(job, gram.rows, sizeof *inverse_means);
    const mercer_real mean_eigenvalue = mercer_mean_eigenvalue(job, gram, means);
    /* Centring leaves the all-ones vector with the eigenvalue 0, where rounding could outweigh a
     * small ridge. Lower means add a constant to K, which changes that eigenvalue alone. */
    for (size_t i = 0; mercer_live(job) && i < gram.rows; i++)
        inverse_means[i] = means[i] - mean_eigenvalue / (mercer_real)gram.rows;
    mercer_centre_lower(job, gram, inverse_means);
    mercer_add_to_diagonal(job, gram, share * mean_eigenvalue);
    mercer_invert(job, gram);
    mercer_row_means(job, gram, inverse_means);
    mercer_centre_lower(job, gram, inverse_means);
    mercer_mirror(job, gram);
    mercer_release(job, mark);
    return share * mean_eigenvalue;
}

mercer_array mercer_class_targets(mercer_job *job, const mercer_labelled *samples,
                                  mercer_type precision) {
    const size_t classes = samples->class_count, count = samples->batch.values.rows;
    const size_t length = mercer_min(classes, RIDGE_LONGEST_TARGET);
    const mercer_array targets = mercer_take_array(job, classes, length, precision);
    const size_t mark = mercer_mark(job);
    const mercer_array mean = mercer_take_array(job, 1, length, precision);
    const mercer_real sign = 1 / REAL_MATH(sqrt)((mercer_real)length);
    uint64_t state = 0;
    for (size_t i = 0; mercer_live(job) && i < classes; i++)
        for (size_t j = 0; j < length; j++)
            if (classes == length)
                mercer_set(targets, i, j, i == j ? 1 : 0);
            else
                mercer_set(targets, i, j, mercer_random(&state) >> 63 ? sign : -sign);

    mercer_zero(job, mean);
    for (size_t i = 0; mercer_live(job) && i < count; i++)
        mercer_blend(job, mean, 1, mercer_rows(targets, samples->classes[i], 1), 1);
    mercer_blend(job, targets, 1, mercer_repeated(mean, classes), -1 / (mercer_real)count);
    mercer_release(job, mark);
    return targets;
}

void mercer_spread_targets(mercer_job *job, mercer_array targets, const uint32_t *classes,
                           mercer_array out) {
    for (size_t i = 0; mercer_live(job) && i < out.rows; i++)
        mercer_copy(job, mercer_rows(out, i, 1), mercer_rows(targets, classes[i], 1));
}
