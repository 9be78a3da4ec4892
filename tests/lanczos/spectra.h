/* Symmetric matrices with known eigenvalues, and checks of their computed pairs. */
#ifndef MERCER_TESTS_LANCZOS_SPECTRA_H
#define MERCER_TESTS_LANCZOS_SPECTRA_H

#include "eigen/lanczos.h"

/* The tests run each case in both. */
extern const mercer_type spectra_types[2];

/* Zeroed. Release with free(array.data). */
mercer_array spectra_array(size_t rows, size_t cols, mercer_type type);

/* The lower triangle of a seeded rotation of diag(values), with NaN above it. */
mercer_array spectra_rotate(const double *values, size_t n, mercer_type type, uint64_t seed);

/* |A v - value v| for one row of `vectors`, in units of `unit`. */
double spectra_residual(mercer_array lower, mercer_array vectors, size_t row, double value,
                        double unit);

/* The largest entry of V V^T - I. */
double spectra_skew(mercer_array vectors);

/* The promised residual, over the norm. */
double spectra_tolerance(mercer_type type);

#endif
