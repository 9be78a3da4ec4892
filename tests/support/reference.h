/* Kernel values straight from their definitions, in long double. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include "support/support.h"

/* k(x_i, y_j), for a kernel with no defaults left. */
long double reference_kernel(const mercer_kernel *kernel, mercer_matrix x, size_t i,
                             mercer_matrix y, size_t j);

/* The largest error in `out`, or in its lower triangle, each over max(1, |true value|). */
double reference_error(const mercer_kernel *kernel, mercer_matrix x, mercer_matrix y,
                       mercer_matrix out, bool lower);

#endif
