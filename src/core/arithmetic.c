/* Sums and checks over whole arrays. */
#include "core/array.h"

void mercer_blend(mercer_job *job, mercer_array to, mercer_real keep, mercer_array from,
                  mercer_real scale) {
    if (!mercer_live(job))
        return;
    if (to.row_step == 1 && from.row_step == 1 && (to.col_step != 1 || to.cols == 1)) {
        to = mercer_transposed(to);
        from = mercer_transposed(from);
    }
    size_t rows = to.rows, cols = to.cols, run = 1;
    if (to.col_step == 1 && from.col_step == 1) {
        if (to.row_step == cols && from.row_step == cols && rows) {
            cols *= rows;
            rows = 1;
        }
        run = cols;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j += run)
            mercer_reals(job, to.type)
                ->blend(mercer_at(to, i, j), keep, mercer_at(from, i, j), from.type, scale, 0, run);
}

void mercer_mean_row(mercer_job *job, mercer_array a, mercer_real *mean) {
    if (!mercer_live(job))
        return;
    /* A power of two keeps the sums exact where they can be, and free of overflow. */
    mercer_real share = 1;
    for (size_t rows = a.rows; rows; rows /= 2)
        share /= 2;
    if (a.col_step != 1 && a.row_step == 1) {
        for (size_t j = 0; j < a.cols; j++)
            mean[j] = mercer_reals(job, MERCER_WIDE)
                          ->moments(mercer_at(a, 0, j), a.type, a.rows, 0, share)
                          .total;
    } else {
        mercer_array sums = mercer_dense(mean, 1, a.cols, MERCER_WIDE);
        mercer_zero(job, sums);
        sums.rows = a.rows;
        sums.row_step = 0;
        mercer_blend(job, sums, 1, a, share);
    }
    for (size_t j = 0; j < a.cols; j++)
        mean[j] /= share * (mercer_real)a.rows;
}

void mercer_require_finite(mercer_job *job, mercer_array a, const char *name) {
    for (size_t i = 0; a.type != MERCER_U8 && mercer_live(job) && i < a.rows; i++) {
        /* Zero times a finite number is zero, and times any other NaN. */
        if (a.col_step == 1 &&
            mercer_reals(job, a.type)->moments(mercer_at(a, i, 0), a.type, a.cols, 0, 0).total == 0)
            continue;
        for (size_t j = 0; j < a.cols; j++) {
            const mercer_real value = mercer_get(a, i, j);
            if (!isfinite(value))
                mercer_fail(job, MERCER_ERROR_NOT_FINITE,
                            "%s has %s at row %zu, column %zu (counting from 0)", name,
                            isnan(value) ? "a NaN" : "an infinity", i, j);
        }
    }
}
