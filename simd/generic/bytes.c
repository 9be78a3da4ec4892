/* Byte operations in plain C. An element holds two bytes, spread apart. */
#define SUFFIX generic_u8

#include "vocabulary.h"

#define LANES 1
#define REGISTERS 8
#define GROUP 2
#define BIASED false
#define TILE_SHAPES(SHAPE) SHAPE(3, 2)

typedef uint32_t TYPED(bytes);
typedef uint32_t TYPED(tile_vec);
typedef uint32_t TYPED(tile_sum);

INLINE uint32_t TYPED(tile_zero)(void) {
    return 0;
}

INLINE uint32_t TYPED(tile_load)(const void *y) {
    uint32_t element;
    memcpy(&element, y, sizeof element);
    return element;
}

INLINE uint32_t TYPED(tile_broadcast)(const void *x) {
    return TYPED(tile_load)(x);
}

/* One multiplication gives both products: with B = 2^17, the middle digit of
 * (x0 B + x1) (y1 B + y0) is x0 y0 + x1 y1, and the digit below it does not carry. */
INLINE uint32_t TYPED(tile_multiply_add)(uint32_t sum, uint32_t x, uint32_t y) {
    enum { DIGIT = 17 };
    return sum + ((uint32_t)((uint64_t)x * y >> DIGIT) & ((1U << DIGIT) - 1));
}

INLINE void TYPED(tile_store)(void *to, uint32_t sum, bool add) {
    sum += add ? TYPED(tile_load)(to) : 0;
    memcpy(to, &sum, sizeof sum);
}

INLINE void TYPED(bytes_stage)(void *to, const uint8_t *from, size_t count, bool is_x) {
    const uint32_t first = from[0], second = count > 1 ? from[1] : 0;
    TYPED(tile_store)(to, is_x ? first << 17 | second : second << 17 | first, false);
}

INLINE uint32_t TYPED(bytes_load)(const uint8_t *from, size_t count) {
    uint32_t v = 0;
    memcpy(&v, from, count);
    return v;
}

INLINE uint32_t TYPED(bytes_gap)(uint32_t a, uint32_t b) {
    uint32_t gaps = 0;
    UNROLL
    for (unsigned shift = 0; shift < 32; shift += 8) {
        const int difference = (uint8_t)(a >> shift) - (uint8_t)(b >> shift);
        gaps |= (uint32_t)(difference < 0 ? -difference : difference) << shift;
    }
    return gaps;
}

INLINE uint32_t TYPED(bytes_dot)(uint32_t sums, uint32_t a, uint32_t b) {
    UNROLL
    for (unsigned shift = 0; shift < 32; shift += 8)
        sums += (uint32_t)(uint8_t)(a >> shift) * (uint8_t)(b >> shift);
    return sums;
}

INLINE uint32_t TYPED(bytes_total)(uint32_t sums) {
    return sums;
}

#include "byte_body.h"
