/* Memory and matrices for the benchmarks. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

void *bench_allocate(size_t size) {
    void *const block = mercer_allocate_large(size);
    if (!block) {
        fprintf(stderr, "cannot allocate %zu bytes\n", size);
        exit(EXIT_FAILURE);
    }
    return memset(block, 0, size);
}

mercer_matrix bench_matrix(size_t rows, size_t cols, mercer_type type) {
    void *const data = bench_allocate(rows * cols * mercer_type_size(type));
    return (mercer_matrix){data, rows, cols, cols, type};
}

mercer_matrix bench_random_matrix(size_t rows, size_t cols, mercer_type type, uint64_t seed) {
    const mercer_matrix matrix = bench_matrix(rows, cols, type);
    for (size_t i = 0; i < rows * cols; i++) {
        const uint64_t bits = mercer_random(&seed);
        if (type == MERCER_U8)
            ((uint8_t *)matrix.data)[i] = (uint8_t)(bits >> 56);
        else
            mercer_set(mercer_dense(matrix.data, 1, rows * cols, type), 0, i,
                       (mercer_real)((double)(bits >> 11) * 0x1p-53));
    }
    return matrix;
}
