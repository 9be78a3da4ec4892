/* Every u8 kernel of one variant, and their table. Besides what tile_body.h needs, the includer
 * defines GROUP and BIASED (see mercer_byte_kernels), the type `bytes` of 4 * LANES bytes, and:
 *
 *   bytes_load(p, n)              n bytes, then zeros
 *   bytes_stage(to, from, n, x)   writes one vector of elements from n <= GROUP * LANES bytes
 *   bytes_gap(a, b)               |a - b|
 *   bytes_dot(sums, a, b)         adds the products, as unsigned, to any of the LANES sums
 *   bytes_total(sums)             adds up those lanes */

#define ELEMENT_SIZE 4
#include "tile_body.h"

typedef uint32_t TYPED(words) __attribute__((vector_size(4 * LANES)));

enum { TYPED(width) = 4 * LANES, TYPED(dot_rows) = 4 };

static void TYPED(stage)(void *to, const uint8_t *from, size_t count, bool is_x) {
    enum { STEP = GROUP * LANES };
    char *target = to;
    for (; count >= STEP; count -= STEP, from += STEP, target += TYPED(width))
        TYPED(bytes_stage)(target, from, STEP, is_x);
    if (count)
        TYPED(bytes_stage)(target, from, count, is_x);
}

static void TYPED(moments)(const uint8_t *row, size_t count, uint32_t *total, uint32_t *squares) {
    const TYPED(bytes) zero = {0}, ones = (TYPED(bytes))((TYPED(words))zero + 0x01010101U);
    TYPED(bytes) totals = zero, products = zero;
    for (size_t k = 0; k < count; k += TYPED(width)) {
        const size_t left = count - k;
        const TYPED(bytes) v = left >= TYPED(width) ? TYPED(bytes_load)(row + k, TYPED(width))
                                                    : TYPED(bytes_load)(row + k, left);
        totals = TYPED(bytes_dot)(totals, v, ones);
        products = TYPED(bytes_dot)(products, v, v);
    }
    *total = TYPED(bytes_total)(totals);
    *squares = TYPED(bytes_total)(products);
}

INLINE void TYPED(dots_some)(TYPED(bytes) sums[TYPED(dot_rows)], const uint8_t *x,
                             const uint8_t *const *y, size_t k, size_t count, bool distance) {
    const TYPED(bytes) probe = TYPED(bytes_load)(x + k, count);
    UNROLL
    for (size_t j = 0; j < TYPED(dot_rows); j++) {
        const TYPED(bytes) v = TYPED(bytes_load)(y[j] + k, count);
        const TYPED(bytes) gap = TYPED(bytes_gap)(v, probe);
        sums[j] = TYPED(bytes_dot)(sums[j], distance ? gap : v, distance ? gap : probe);
    }
}

INLINE void TYPED(dots_group)(TYPED(bytes) sums[TYPED(dot_rows)], const uint8_t *x,
                              const uint8_t *const *y, size_t count, bool distance) {
    size_t k = 0;
    for (; k + TYPED(width) <= count; k += TYPED(width))
        TYPED(dots_some)(sums, x, y, k, TYPED(width), distance);
    if (k < count)
        TYPED(dots_some)(sums, x, y, k, count - k, distance);
}

static void TYPED(dots)(uint64_t *out, const uint8_t *x, const uint8_t *y, size_t y_stride,
                        size_t rows, size_t count, bool distance) {
    for (size_t first = 0; first < rows; first += TYPED(dot_rows)) {
        const uint8_t *group[TYPED(dot_rows)];
        TYPED(bytes) sums[TYPED(dot_rows)];
        UNROLL
        for (size_t j = 0; j < TYPED(dot_rows); j++) {
            group[j] = y + (first + j < rows ? first + j : first) * y_stride;
            sums[j] = (TYPED(bytes)){0};
        }
        if (distance)
            TYPED(dots_group)(sums, x, group, count, true);
        else
            TYPED(dots_group)(sums, x, group, count, false);
        UNROLL
        for (size_t j = 0; j < TYPED(dot_rows); j++)
            if (first + j < rows)
                out[first + j] += TYPED(bytes_total)(sums[j]);
    }
}

typedef uint8_t TYPED(square_row) __attribute__((vector_size(MERCER_BYTE_SQUARE)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (TYPED(square_row)){__VA_ARGS__})
#endif

/* Interleaving the two halves of the rows, four times over, transposes them. */
__attribute__((unused)) static void TYPED(transpose)(uint8_t *to, size_t to_stride,
                                                     const uint8_t *from, size_t from_stride) {
    enum { SIDE = MERCER_BYTE_SQUARE, HALF = SIDE / 2 };
    TYPED(square_row) rows[2][SIDE];
    EACH(i, SIDE, memcpy(&rows[0][i], from + i * from_stride, SIDE));
    UNROLL
    for (size_t round = 0; round < 4; round++) {
        const TYPED(square_row) *const in = rows[round % 2];
        TYPED(square_row) *const out = rows[1 - round % 2];
        EACH(i, HALF,
             out[2 * i] = SHUFFLE(in[i], in[HALF + i], 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                  22, 7, 23));
        EACH(i, HALF,
             out[2 * i + 1] = SHUFFLE(in[i], in[HALF + i], 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                      29, 14, 30, 15, 31));
    }
    EACH(i, SIDE, memcpy(to + i * to_stride, &rows[0][i], SIDE));
}

#undef SHUFFLE

const mercer_byte_kernels TYPED(mercer_kernels) = {
    .tiles = &TYPED(tiles),
    .group = GROUP,
    .biased = BIASED,
    .stage = TYPED(stage),
    .moments = TYPED(moments),
    .dots = TYPED(dots),

#if BATCHED
    .transpose = TYPED(transpose),
#endif
};

#undef GROUP
#undef BIASED
#undef DOT_PRODUCT
#undef LANES
#undef REGISTERS
#undef SUFFIX
