/* The streaming kernels for bytes, which are exact. */
#include "simd/checks.h"

static void check_byte_rows(const mercer_byte_kernels *kernels, mercer_matrix y) {
    enum { MOST_ROWS = 8 };
    const uint8_t *const rows = y.data, *const x = rows + (y.rows - 1) * y.stride;
    uint64_t dots[MOST_ROWS] = {7}, distances[MOST_ROWS] = {7};
    kernels->dots(dots, x, rows, y.stride, y.rows, y.cols, false);
    kernels->dots(distances, x, rows, y.stride, y.rows, y.cols, true);
    for (size_t j = 0; j < y.rows; j++) {
        uint64_t total = 0, squares = 0, dot = j ? 0 : 7, distance = dot;
        for (size_t k = 0; k < y.cols; k++) {
            const uint64_t value = rows[j * y.stride + k];
            total += value;
            squares += value * value;
            dot += value * x[k];
            distance += (value - x[k]) * (value - x[k]);
        }
        uint32_t got_total, got_squares;
        kernels->moments(rows + j * y.stride, y.cols, &got_total, &got_squares);
        CHECK(got_total == total && got_squares == squares, "moments of %zu bytes", y.cols);
        CHECK(dots[j] == dot && distances[j] == distance, "dots of %zu x %zu bytes", y.rows,
              y.cols);
    }
}

static void check_byte_transposition(const mercer_variant *variant, mercer_matrix from) {
    const mercer_matrix to = guarded_matrix(from.cols, from.rows, 1, MERCER_U8);
    mercer_convert(variant, array_of(to), mercer_transposed(array_of(from)));
    for (size_t i = 0; i < to.rows; i++)
        for (size_t j = 0; j < to.cols; j++)
            CHECK(entry_at(to, i, j) == entry_at(from, j, i), "transposed byte %zu, %zu", i, j);
    guarded_matrix_free(to);
    guarded_matrix_free(from);
}

void check_bytes(const mercer_variant *variant, mercer_type precision) {
    if (precision != MERCER_F32)
        return;
    uint64_t seed = 1;
    for (size_t count = 1; count <= 131; count++) {
        const mercer_matrix y = guarded_matrix(1 + count % 7, count, count % 3, MERCER_U8);
        fill_uniform(y, &seed, 0, 0);
        check_byte_rows(variant->u8, y);
        guarded_matrix_free(y);
    }
    for (size_t side = 15; side <= 33; side++) {
        const mercer_matrix from = guarded_matrix(side, 48 - side, 2, MERCER_U8);
        fill_uniform(from, &seed, 0, 0);
        check_byte_transposition(variant, from);
    }
    const mercer_matrix extremes = guarded_matrix(3, MERCER_BYTE_RUN, 0, MERCER_U8);
    memset(extremes.data, 0, MERCER_BYTE_RUN); /* the other rows are 255 */
    check_byte_rows(variant->u8, extremes);
    guarded_matrix_free(extremes);
}
