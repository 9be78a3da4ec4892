/* Byte operations for NEON, with the dot-product instructions if DOT_PRODUCT is 1. */
#include "vocabulary.h"

#include <arm_neon.h>

#define LANES 4
#define GROUP 4
#define BIASED false

typedef uint32x4_t TYPED(bytes);
typedef uint8x16_t TYPED(tile_vec);

INLINE uint8x16_t TYPED(tile_load)(const void *y) {
    return vld1q_u8(y);
}

INLINE uint8x16_t TYPED(tile_broadcast)(const void *x) {
    uint32_t element;
    memcpy(&element, x, sizeof element);
    return (uint8x16_t)vdupq_n_u32(element);
}

INLINE uint32x4_t TYPED(bytes_load)(const uint8_t *from, size_t count) {
    uint32x4_t v = vdupq_n_u32(0);
    memcpy(&v, from, count);
    return v;
}

INLINE void TYPED(bytes_stage)(void *to, const uint8_t *from, size_t count, bool is_x) {
    (void)is_x;
    vst1q_u8(to, (uint8x16_t)TYPED(bytes_load)(from, count));
}

INLINE uint32x4_t TYPED(bytes_gap)(uint32x4_t a, uint32x4_t b) {
    return (uint32x4_t)vabdq_u8((uint8x16_t)a, (uint8x16_t)b);
}

INLINE uint32_t TYPED(bytes_total)(uint32x4_t sums) {
    return sums[0] + sums[1] + sums[2] + sums[3];
}

#if DOT_PRODUCT

#define REGISTERS 32
#define TILE_SHAPES(SHAPE) SHAPE(6, 3) SHAPE(4, 4)
#define TILE_STEP 4

typedef uint32x4_t TYPED(tile_sum);

INLINE uint32x4_t TYPED(tile_zero)(void) {
    return vdupq_n_u32(0);
}

INLINE uint32x4_t TYPED(tile_multiply_add)(uint32x4_t sum, uint8x16_t x, uint8x16_t y) {
    return vdotq_u32(sum, x, y);
}

INLINE uint32x4_t TYPED(tile_step)(uint32x4_t sum, uint8x16_t y, const void *x, size_t lane) {
    const uint8x16_t row = vld1q_u8(x);
    if (lane >= 2)
        return lane == 2 ? vdotq_laneq_u32(sum, y, row, 2) : vdotq_laneq_u32(sum, y, row, 3);
    return lane == 0 ? vdotq_laneq_u32(sum, y, row, 0) : vdotq_laneq_u32(sum, y, row, 1);
}

INLINE uint32x4_t TYPED(tile_result)(uint32x4_t sum) {
    return sum;
}

#else

#ifdef __aarch64__
#define REGISTERS 32
#define TILE_SHAPES(SHAPE) SHAPE(4, 2) SHAPE(3, 2)
#else
#define REGISTERS 16
#define TILE_SHAPES(SHAPE) SHAPE(2, 2)
#endif

/* umull and uadalp run on different pipes. They leave two partial sums per column. */
typedef struct {
    uint32x4_t front, back;
} TYPED(tile_sum);

INLINE TYPED(tile_sum) TYPED(tile_zero)(void) {
    return (TYPED(tile_sum)){vdupq_n_u32(0), vdupq_n_u32(0)};
}

INLINE TYPED(tile_sum) TYPED(tile_multiply_add)(TYPED(tile_sum) sum, uint8x16_t x, uint8x16_t y) {
    sum.front = vpadalq_u16(sum.front, vmull_u8(vget_low_u8(x), vget_low_u8(y)));
#ifdef __aarch64__
    sum.back = vpadalq_u16(sum.back, vmull_high_u8(x, y));
#else
    sum.back = vpadalq_u16(sum.back, vmull_u8(vget_high_u8(x), vget_high_u8(y)));
#endif
#ifndef __clang__ /* GCC would start too many products at once, and spill */
    OPAQUE(sum.back);
#endif
    return sum;
}

INLINE uint32x4_t TYPED(tile_result)(TYPED(tile_sum) sum) {
    const uint32x4x2_t halves = vuzpq_u32(sum.front, sum.back);
    return halves.val[0] + halves.val[1];
}

#endif

INLINE void TYPED(tile_store)(void *to, TYPED(tile_sum) sum, bool add) {
    const uint32x4_t result = TYPED(tile_result)(sum);
    vst1q_u8(to, (uint8x16_t)(add ? result + (uint32x4_t)vld1q_u8(to) : result));
}

INLINE uint32x4_t TYPED(bytes_dot)(uint32x4_t sums, uint32x4_t a, uint32x4_t b) {
    const uint8x16_t x = (uint8x16_t)a, y = (uint8x16_t)b;
#if DOT_PRODUCT
    return vdotq_u32(sums, x, y);
#else
    const uint32x4_t front = vpaddlq_u16(vmull_u8(vget_low_u8(x), vget_low_u8(y)));
    return sums + vpadalq_u16(front, vmull_u8(vget_high_u8(x), vget_high_u8(y)));
#endif
}
