/* Centring in feature space. */
#include "gram/gram.h"

void mercer_row_means(mercer_job *job, mercer_array lower, mercer_real *means) {
    if (!mercer_live(job))
        return;
    const mercer_real_kernels *const kernels = mercer_reals(job, MERCER_WIDE);
    const mercer_real share = 1 / (mercer_real)lower.rows;
    for (size_t i = 0; i < lower.rows; i++) {
        const void *const row = mercer_at(lower, i, 0);
        means[i] = kernels->moments(row, lower.type, i + 1, 0, share).total;
        kernels->blend(means, 1, row, lower.type, share, 0, i);
    }
}

void mercer_centre_lower(mercer_job *job, mercer_array lower, const mercer_real *means) {
    if (!mercer_live(job))
        return;
    const size_t n = lower.rows;
    const mercer_real mean =
        mercer_reals(job, MERCER_WIDE)->moments(means, MERCER_WIDE, n, 0, 1 / (mercer_real)n).total;
    for (size_t i = 0; i < n; i++)
        mercer_reals(job, lower.type)
            ->blend(mercer_at(lower, i, 0), 1, means, MERCER_WIDE, -1, mean - means[i], i + 1);
}
