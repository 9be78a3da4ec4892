#include "support/reference.h"

#include <stdlib.h>

/* The caller frees the rows. */
static long double *normalised_rows(mercer_matrix matrix, size_t first, size_t rows,
                                    mercer_normalize how) {
    long double *const values = malloc(rows * matrix.cols * sizeof *values);
    for (size_t i = 0; i < rows; i++) {
        long double *const row = values + i * matrix.cols, total = 0, squares = 0;
        for (size_t k = 0; k < matrix.cols; k++)
            total += row[k] = entry_at(matrix, first + i, k);
        for (size_t k = 0; how > MERCER_NORMALIZE_NONE && k < matrix.cols; k++) {
            row[k] -= how == MERCER_NORMALIZE_ZSCORE ? total / matrix.cols : 0;
            squares += row[k] * row[k];
        }
        for (size_t k = 0; squares > 0 && k < matrix.cols; k++)
            row[k] /= sqrtl(squares);
    }
    return values;
}

static long double kernel_of(const mercer_kernel *kernel, const long double *x,
                             const long double *y, size_t length) {
    const bool of_distance = kernel->type >= MERCER_KERNEL_GAUSSIAN;
    long double sum = 0;
    for (size_t k = 0; k < length; k++)
        sum += of_distance ? (x[k] - y[k]) * (x[k] - y[k]) : x[k] * y[k];
    if (kernel->type == MERCER_KERNEL_POLY)
        return powl(kernel->gamma * sum + kernel->coef0, kernel->degree);
    if (kernel->type != MERCER_KERNEL_GAUSSIAN)
        return sum;
    return expl(kernel->gamma > 0 ? -kernel->gamma * sum
                                  : -sum / 2 / kernel->sigma / kernel->sigma);
}

long double reference_kernel(const mercer_kernel *kernel, mercer_matrix x, size_t i,
                             mercer_matrix y, size_t j) {
    long double *const left = normalised_rows(x, i, 1, kernel->normalize);
    long double *const right = normalised_rows(y, j, 1, kernel->normalize);
    const long double value = kernel_of(kernel, left, right, x.cols);
    free(left);
    free(right);
    return value;
}

double reference_error(const mercer_kernel *kernel, mercer_matrix x, mercer_matrix y,
                       mercer_matrix out, bool lower) {
    long double *const left = normalised_rows(x, 0, x.rows, kernel->normalize);
    long double *const right = normalised_rows(y, 0, y.rows, kernel->normalize);
    double worst = 0;
    for (size_t i = 0; i < x.rows; i++) {
        for (size_t j = 0; j < (lower ? i + 1 : y.rows); j++) {
            const long double exact =
                kernel_of(kernel, left + i * x.cols, right + j * x.cols, x.cols);
            const double error =
                (double)(fabsl(entry_at(out, i, j) - exact) / fmaxl(1, fabsl(exact)));
            worst = isnan(error) ? INFINITY : fmax(worst, error);
        }
    }
    free(left);
    free(right);
    return worst;
}
