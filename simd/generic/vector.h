/* The vocabulary in plain C: a vector of one lane. */
#include "vocabulary.h"

#define LANES 1
#define REGISTERS 16
#define TILE_SHAPES(SHAPE) SHAPE(4, 4)

#if REAL_BITS == 32
typedef float real;
#else
typedef double real;
#endif
typedef real vec;

INLINE vec vsplat(real x) {
    return x;
}

INLINE vec vload(const void *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void vstore(void *to, vec v) {
    memcpy(to, &v, sizeof v);
}

INLINE vec vload_first(const void *from, size_t count) {
    return count ? vload(from) : 0;
}

INLINE void vstore_first(void *to, vec v, size_t count) {
    if (count)
        vstore(to, v);
}

INLINE void TYPED(copy_short)(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

INLINE vec vload_as(const void *from, mercer_type type) {
    union {
        int32_t integer;
        float narrow;
        mercer_real wide;
    } value;
    if (type == MERCER_U8)
        return *(const uint8_t *)from;
    if (type == MERCER_F64) {
        memcpy(&value, from, sizeof value.wide);
        return (real)value.wide;
    }
    memcpy(&value, from, sizeof value.narrow);
    return type == MERCER_F32 ? (real)value.narrow : (real)value.integer;
}

INLINE vec vfma(vec a, vec b, vec c) {
    return a * b + c;
}

INLINE vec vfnma(vec a, vec b, vec c) {
    return c - a * b;
}

INLINE vec vmin(vec a, vec b) {
    return a < b ? a : b;
}

INLINE vec vmax(vec a, vec b) {
    return a > b ? a : b;
}

INLINE void vstore_u8(void *to, vec v) {
    /* Adding and removing 1.5 times the least power of two without a fraction rounds to even. */
    const real shifter = REAL_BITS == 32 ? (real)0x1.8p23 : (real)0x1.8p52;
    const real shifted = vmin(vmax(v, 0), 255) + shifter;
    *(uint8_t *)to = (uint8_t)(shifted - shifter);
}

INLINE vec vabs(vec v) {
    return _Generic(v, float : fabsf, double : fabs)(v);
}

INLINE vec vsqrt(vec v) {
    return _Generic(v, float : sqrtf, double : sqrt)(v);
}

INLINE vec vselect_less(vec a, vec b, vec yes, vec no) {
    return a < b ? yes : no;
}

INLINE bool vany_at_most(vec a, vec b) {
    return a <= b;
}

INLINE real vsum(vec v) {
    return v;
}

INLINE real vhighest(vec v) {
    return v;
}

INLINE void vtranspose(const vec rows[LANES]) {
    (void)rows;
}

INLINE vec vexponent(vec v) {
#if REAL_BITS == 32
    uint32_t bits;
#else
    uint64_t bits;
#endif
    memcpy(&bits, &v, sizeof bits);
    bits <<= REAL_BITS == 32 ? 23 : 52;
    return vload(&bits);
}
