/* Guarded memory, seeded matrices and kernel variants, for tests with or without Criterion. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "core/array.h"

/* `size` bytes that end where an inaccessible page starts, so that an overrun crashes. The bytes
 * start as 0xff, which is a NaN in both precisions. */
void *guarded_alloc(size_t size);
void guarded_free(void *data, size_t size);

/* A guarded matrix whose stride is cols + padding, with no padding after the last row. */
mercer_matrix guarded_matrix(size_t rows, size_t cols, size_t padding, mercer_type type);
void guarded_matrix_free(mercer_matrix matrix);

mercer_array array_of(mercer_matrix matrix);
long double entry_at(mercer_matrix matrix, size_t row, size_t col);
void entry_put(mercer_matrix matrix, size_t row, size_t col, double value);

/* Uniform in [0, 1), with all 53 bits. */
double random_fraction(uint64_t *seed);
size_t random_below(uint64_t *seed, size_t bound);

/* Bytes take any value, and floats those in [low, high). */
void fill_uniform(mercer_matrix matrix, uint64_t *seed, double low, double high);

/* The variants that this CPU can run, slowest first; NULL past the last. */
const mercer_variant *runnable_variant(size_t index);

/* A context that is forced to one variant. */
mercer_context context_for(const mercer_variant *variant);

#endif
