/* Scales samples to length 1, at any magnitude. */
#include "gram/pairs.h"

mercer_real mercer_power_of_two(mercer_real value) {
    const mercer_real most = 1 / REAL_MIN;
    int exponent = 0;
    REAL_MATH(frexp)(value < REAL_MIN ? REAL_MIN : value < most ? value : most, &exponent);
    return REAL_MATH(ldexp)(1, exponent - 1);
}

mercer_array mercer_contiguous(mercer_job *job, mercer_array values) {
    if (values.col_step == 1)
        return values;
    const mercer_array copy = mercer_take_array(job, values.rows, values.cols, values.type);
    mercer_copy(job, copy, values);
    return copy;
}

static void normalise_row(const mercer_real_kernels *kernels, mercer_array row, bool centred,
                          mercer_real *centre, mercer_real *scale) {
    /* The mean is taken from the first value, so that a constant row has it exactly. */
    *centre = centred ? mercer_get(row, 0, 0) : 0;
    mercer_moments moments = kernels->moments(row.data, row.type, row.cols, *centre, 1);
    mercer_real guard = 1;
    if (moments.largest > REAL(1e15) || moments.largest < REAL(1e-15)) {
        guard = 1 / mercer_power_of_two(moments.largest);
        moments = kernels->moments(row.data, row.type, row.cols, *centre, guard);
    }
    if (centred) {
        *centre += moments.total / (mercer_real)row.cols / guard;
        moments = kernels->moments(row.data, row.type, row.cols, *centre, guard);
    }
    *scale = moments.squares == 0 ? 0 : guard / REAL_MATH(sqrt)(moments.squares);
}

mercer_normalisers mercer_normalisers_of(mercer_job *job, mercer_array values,
                                         mercer_normalize how) {
    mercer_normalisers result;
    result.centres = mercer_take(job, values.rows, sizeof *result.centres);
    result.scales = mercer_take(job, values.rows, sizeof *result.scales);
    for (size_t i = 0; mercer_live(job) && i < values.rows; i++)
        normalise_row(mercer_reals(job, MERCER_WIDE), mercer_rows(values, i, 1),
                      how == MERCER_NORMALIZE_ZSCORE, &result.centres[i], &result.scales[i]);
    return result;
}
