/* The methods straight from their definitions, slowly, sharing no code with the library. Each
 * takes one image per row, learns from the first `train` rows, and maps them all. */
#ifndef MERCER_TESTS_RECOG_DIRECT_H
#define MERCER_TESTS_RECOG_DIRECT_H

#include "fixtures.h"

/* A Gaussian's sigma comes from the data. A polynomial is cubic, on vectors of length 1. */
table direct_kpca(table x, size_t train, size_t dim, mercer_kernel_type kernel);

/* On rows; 2D-PCA for the linear kernel. */
table direct_2d(table x, size_t train, size_t width, size_t dim, mercer_kernel_type kernel);

table direct_transposed(table x, size_t width);
table direct_joined(table left, table right);
table direct_combined(table x, size_t width, double a, double b);
table direct_perturbed(table x, size_t width, double a, double power);

#endif
