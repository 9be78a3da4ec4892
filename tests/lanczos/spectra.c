#include "spectra.h"

#include <criterion/criterion.h>
#include <stdlib.h>

const mercer_type spectra_types[2] = {MERCER_F32, MERCER_F64};

mercer_array spectra_array(size_t rows, size_t cols, mercer_type type) {
    void *data = calloc(rows * cols + 1, mercer_type_size(type));
    if (!data)
        abort();
    return mercer_dense(data, rows, cols, type);
}

/* A = H A H for a random reflection H = I - 2 u u^T. */
static void reflect(double *a, size_t n, uint64_t *seed) {
    double *u = spectra_array(2, n, MERCER_F64).data, *w = u + n, squares = 0, middle = 0;
    for (size_t i = 0; i < n; i++) {
        u[i] = mercer_random_unit(seed) - 0.499;
        squares += u[i] * u[i];
    }
    for (size_t i = 0; i < n; i++)
        u[i] /= sqrt(squares);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            w[i] += a[i * n + j] * u[j];
        middle += u[i] * w[i];
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            a[i * n + j] += 4 * middle * u[i] * u[j] - 2 * (u[i] * w[j] + w[i] * u[j]);
    free(u);
}

mercer_array spectra_rotate(const double *values, size_t n, mercer_type type, uint64_t seed) {
    double *a = spectra_array(n, n, MERCER_F64).data;
    for (size_t i = 0; i < n; i++)
        a[i * n + i] = values[i];
    for (int turn = 0; turn < 3; turn++)
        reflect(a, n, &seed);
    const mercer_array lower = spectra_array(n, n, type);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            mercer_set(lower, i, j, j <= i ? a[i * n + j] : NAN);
    free(a);
    return lower;
}

double spectra_residual(mercer_array lower, mercer_array vectors, size_t row, double value,
                        double unit) {
    double squares = 0;
    for (size_t i = 0; i < lower.rows; i++) {
        double sum = -value * mercer_get(vectors, row, i);
        for (size_t j = 0; j < lower.rows; j++)
            sum +=
                mercer_get(lower, mercer_max(i, j), mercer_min(i, j)) * mercer_get(vectors, row, j);
        squares += (sum / unit) * (sum / unit);
    }
    return sqrt(squares);
}

double spectra_skew(mercer_array vectors) {
    double worst = 0;
    for (size_t a = 0; a < vectors.rows; a++) {
        for (size_t b = 0; b <= a; b++) {
            double sum = a == b ? -1 : 0;
            for (size_t j = 0; j < vectors.cols; j++)
                sum += mercer_get(vectors, a, j) * mercer_get(vectors, b, j);
            cr_assert(!isnan(sum));
            worst = fmax(worst, fabs(sum));
        }
    }
    return worst;
}

double spectra_tolerance(mercer_type type) {
    return type == MERCER_F32 ? 1e-5 : 1e-10;
}
