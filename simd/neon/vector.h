/* The vocabulary for NEON: both types on AArch64, and f32 on 32-bit ARM. */
#include "vocabulary.h"

#include <arm_neon.h>

#if REAL_BITS == 32
#define LANES 4
#define OP(name) name##_f32
typedef float real;
typedef float32x4_t vec;
#else
#define LANES 2
#define OP(name) name##_f64
typedef double real;
typedef float64x2_t vec;
#endif

INLINE vec vsplat(real x) {
    return OP(vdupq_n)(x);
}

INLINE vec vload(const void *from) {
    return (vec)vld1q_u8(from);
}

INLINE void vstore(void *to, vec v) {
    vst1q_u8(to, (uint8x16_t)v);
}

INLINE vec vload_first(const void *from, size_t count) {
    if (count == LANES)
        return vload(from);
    vec v = vsplat(0);
    UNROLL
    for (size_t lane = 0; lane < LANES - 1; lane++) {
        real value = 0;
        if (lane < count)
            memcpy(&value, mercer_source_at(from, REAL_TYPE, lane), sizeof value);
        v[lane] = value;
    }
    return v;
}

INLINE void vstore_first(void *to, vec v, size_t count) {
    if (count == LANES) {
        vstore(to, v);
        return;
    }
    UNROLL
    for (size_t lane = 0; lane < LANES - 1; lane++) {
        const real value = v[lane];
        if (lane < count)
            memcpy((char *)to + lane * sizeof value, &value, sizeof value);
    }
}

INLINE void TYPED(copy_short)(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

INLINE vec vmin(vec a, vec b) {
    return OP(vminq)(a, b);
}

INLINE vec vmax(vec a, vec b) {
    return OP(vmaxq)(a, b);
}

INLINE vec vabs(vec v) {
    return OP(vabsq)(v);
}

INLINE vec vselect_less(vec a, vec b, vec yes, vec no) {
    return OP(vbslq)(OP(vcltq)(a, b), yes, no);
}

INLINE bool vany_at_most(vec a, vec b) {
    const uint64x2_t flags = (uint64x2_t)OP(vcleq)(a, b);
    return (flags[0] | flags[1]) != 0;
}

#ifdef __aarch64__

#define REGISTERS 32
#define TILE_SHAPES(SHAPE) SHAPE(6, 3) SHAPE(4, 4)

INLINE vec vfma(vec a, vec b, vec c) {
    return OP(vfmaq)(c, a, b);
}

INLINE vec vfnma(vec a, vec b, vec c) {
    return OP(vfmsq)(c, a, b);
}

INLINE vec vsqrt(vec v) {
    return OP(vsqrtq)(v);
}

INLINE real vsum(vec v) {
    return OP(vaddvq)(v);
}

INLINE real vhighest(vec v) {
    return OP(vmaxvq)(v);
}

/* The tile loads a vector from each row of x, and multiplies by one lane of it at a time. */
#define TILE_STEP LANES

/* In assembly, as GCC turns the intrinsic into a load of each lane, and copies the sums. */
INLINE vec TYPED(tile_step)(vec sum, vec y, const void *x, size_t lane) {
    const vec row = vload(x);
#if REAL_BITS == 32
#define BY_LANE(index) __asm__("fmla %0.4s, %1.4s, %2.s[" #index "]" : "+w"(sum) : "w"(y), "w"(row))
    if (lane == 2)
        BY_LANE(2);
    if (lane == 3)
        BY_LANE(3);
#else
#define BY_LANE(index) __asm__("fmla %0.2d, %1.2d, %2.d[" #index "]" : "+w"(sum) : "w"(y), "w"(row))
#endif
    if (lane == 0)
        BY_LANE(0);
    if (lane == 1)
        BY_LANE(1);
#undef BY_LANE
    return sum;
}

#else

#define REGISTERS 16
#define TILE_SHAPES(SHAPE) SHAPE(4, 2)

/* Not fused: Cortex-A8 and A9 lack the instruction. */
INLINE vec vfma(vec a, vec b, vec c) {
    return vmlaq_f32(c, a, b);
}

INLINE vec vfnma(vec a, vec b, vec c) {
    return vmlsq_f32(c, a, b);
}

INLINE vec vsqrt(vec v) {
    return (vec){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

INLINE real vsum(vec v) {
    const float32x2_t two = vadd_f32(vget_low_f32(v), vget_high_f32(v));
    return two[0] + two[1];
}

INLINE real vhighest(vec v) {
    const float32x2_t two = vmax_f32(vget_low_f32(v), vget_high_f32(v));
    return two[0] > two[1] ? two[0] : two[1];
}

#endif

#if REAL_BITS == 32

INLINE vec vload_as(const void *from, mercer_type type) {
    if (type == MERCER_U8) {
        uint32_t bytes;
        memcpy(&bytes, from, sizeof bytes);
        return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8((uint8x8_t)vdup_n_u32(bytes)))));
    }
    if (type == MERCER_I32)
        return vcvtq_f32_s32((int32x4_t)vload(from));
    if (type == MERCER_F32)
        return vload(from);
    mercer_real wide[LANES];
    memcpy(wide, from, sizeof wide);
    return (vec){(real)wide[0], (real)wide[1], (real)wide[2], (real)wide[3]};
}

INLINE void vstore_u8(void *to, vec v) {
    /* Adding 2^23 rounds to even, and leaves the integer in the low bits. */
    const vec shifted = vaddq_f32(vmin(vmax(v, vsplat(0)), vsplat(255)), vsplat(0x1p23F));
    const uint16x4_t words = vmovn_u32((uint32x4_t)shifted);
    const uint32_t bytes = ((uint32x2_t)vmovn_u16(vcombine_u16(words, words)))[0];
    memcpy(to, &bytes, sizeof bytes);
}

INLINE void vtranspose(vec rows[LANES]) {
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    const float32x4x2_t front = vzipq_f32(even.val[0], odd.val[0]);
    const float32x4x2_t back = vzipq_f32(even.val[1], odd.val[1]);
    rows[0] = front.val[0];
    rows[1] = front.val[1];
    rows[2] = back.val[0];
    rows[3] = back.val[1];
}

INLINE vec vexponent(vec v) {
    return (vec)vshlq_n_u32((uint32x4_t)v, 23);
}

#else

INLINE vec vload_as(const void *from, mercer_type type) {
    const uint8_t *bytes = from;
    if (type == MERCER_U8)
        return vcvtq_f64_u64((uint64x2_t){bytes[0], bytes[1]});
    if (type == MERCER_I32)
        return vcvtq_f64_s64(vmovl_s32((int32x2_t)vld1_u8(bytes)));
    return type == MERCER_F32 ? vcvt_f64_f32((float32x2_t)vld1_u8(bytes)) : vload(from);
}

INLINE void vstore_u8(void *to, vec v) {
    const uint64x2_t whole = vcvtnq_u64_f64(vmin(v, vsplat(255)));
    const uint8_t bytes[LANES] = {(uint8_t)whole[0], (uint8_t)whole[1]};
    memcpy(to, bytes, sizeof bytes);
}

INLINE void vtranspose(vec rows[LANES]) {
    const vec top = rows[0], bottom = rows[1];
    rows[0] = vzip1q_f64(top, bottom);
    rows[1] = vzip2q_f64(top, bottom);
}

INLINE vec vexponent(vec v) {
    return (vec)vshlq_n_u64((uint64x2_t)v, 52);
}

#endif

#undef OP
