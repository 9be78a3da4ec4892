#include "support/support.h"

#include "core/context.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *guarded_alloc(size_t size) {
    const size_t page = page_size(), usable = mercer_round_up(size, page);
    char *const block =
        mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED || mprotect(block + page, usable, PROT_READ | PROT_WRITE) != 0)
        abort();
    memset(block + page, 0xff, usable);
    return block + page + usable - size;
}

void guarded_free(void *data, size_t size) {
    const size_t page = page_size(), usable = mercer_round_up(size, page);
    munmap((char *)data + size - usable - page, usable + 2 * page);
}

static size_t matrix_bytes(mercer_matrix matrix) {
    return ((matrix.rows - 1) * matrix.stride + matrix.cols) * mercer_type_size(matrix.type);
}

mercer_matrix guarded_matrix(size_t rows, size_t cols, size_t padding, mercer_type type) {
    mercer_matrix matrix = {NULL, rows, cols, cols + padding, type};
    matrix.data = guarded_alloc(matrix_bytes(matrix));
    return matrix;
}

void guarded_matrix_free(mercer_matrix matrix) {
    guarded_free(matrix.data, matrix_bytes(matrix));
}

mercer_array array_of(mercer_matrix matrix) {
    const size_t stride = matrix.stride ? matrix.stride : matrix.cols;
    return (mercer_array){matrix.data, matrix.rows, matrix.cols, stride, 1, matrix.type};
}

long double entry_at(mercer_matrix matrix, size_t row, size_t col) {
    return mercer_get(array_of(matrix), row, col);
}

void entry_put(mercer_matrix matrix, size_t row, size_t col, double value) {
    if (matrix.type == MERCER_U8)
        *(uint8_t *)mercer_at(array_of(matrix), row, col) = (uint8_t)value;
    else
        mercer_set(array_of(matrix), row, col, (mercer_real)value);
}

double random_fraction(uint64_t *seed) {
    return (double)(mercer_random(seed) >> 11) * 0x1p-53;
}

size_t random_below(uint64_t *seed, size_t bound) {
    return (size_t)(mercer_random(seed) % bound);
}

void fill_uniform(mercer_matrix matrix, uint64_t *seed, double low, double high) {
    if (matrix.type == MERCER_U8) {
        low = 0;
        high = 256;
    }
    for (size_t i = 0; i < matrix.rows; i++)
        for (size_t j = 0; j < matrix.cols; j++)
            entry_put(matrix, i, j, low + (high - low) * random_fraction(seed));
}

const mercer_variant *runnable_variant(size_t index) {
    const mercer_variant *variant;
    for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++)
        if (mercer_variant_runs(variant, mercer_this_cpu()->features) && index-- == 0)
            break;
    return variant;
}

mercer_context context_for(const mercer_variant *variant) {
    return (mercer_context){.internal.variant = variant};
}
