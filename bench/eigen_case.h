/* The input and the measure of error that the eigen-solvers' suites share. */
#ifndef BENCH_EIGEN_CASE_H
#define BENCH_EIGEN_CASE_H

#include "bench.h"

/* Fills `gram` with the centred Gaussian Gram matrix of Fashion-MNIST images from `first` on.
 * Returns false, and says so once, without the images. */
bool eigen_case_gram(mercer_matrix gram, size_t first);

/* The worst |A v - lambda v| over the largest value, in the widest type. `values` is one row, and
 * `vectors` has a row for each value. */
double eigen_case_residual(mercer_matrix a, mercer_array values, mercer_array vectors);

#endif
