/* The operations over which kernel bodies are written. A file such as avx2/f32.c defines SUFFIX
 * and REAL_BITS, and includes its ISA's vector.h, which implements them, and then the bodies.
 * Each name gets the suffix, so that all ISAs and types fit in one translation unit: write a
 * body's own names as TYPED(name).
 *
 * `real` is float or double, and REAL_TYPE its mercer_type. `vec` holds LANES of them, and takes
 * + - * / with another `vec`. In the generic ISA it is a `real`, and LANES is 1. There are
 * REGISTERS vector registers. Pointers may have any alignment.
 *
 *   vsplat(x), vzero()            every lane the same
 *   vbroadcast(p)                 the same, from memory
 *   vload(p), vstore(p, v)        LANES values
 *   vload_first(p, n)             n <= LANES values, then zeros; touches no others
 *   vstore_first(p, v, n)
 *   vload_as(p, type)             LANES values of any type, converted
 *   vload_part(p, type, n)        n <= LANES of them, then zeros
 *   vstore_u8(p, v)               LANES bytes, rounded to nearest even and clamped to 0..255
 *   vfma(a, b, c)                 a * b + c, fused where the ISA can
 *   vfnma(a, b, c)                c - a * b
 *   vmin, vmax, vabs, vsqrt       a NaN gives an unspecified result
 *   vselect_less(a, b, yes, no)   a < b ? yes : no
 *   vany_at_most(a, b)            whether a <= b in any lane
 *   vsum(v), vhighest(v)          across the lanes, as a `real`
 *   vindices()                    0, 1, 2...
 *   vtranspose(rows)              LANES vectors, in place
 *   vexponent(v)                  the low bits of each lane, moved into the exponent field
 *   vexp(x)                       see exp_body.h */
#ifndef MERCER_SIMD_VOCABULARY_H
#define MERCER_SIMD_VOCABULARY_H

#include "simd.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define MERCER_JOIN_NOW(a, b) a##_##b
#define MERCER_JOIN(a, b) MERCER_JOIN_NOW(a, b)
#define TYPED(name) MERCER_JOIN(name, SUFFIX)

/* INLINE specialises a body for its constant arguments, and UNROLL keeps arrays of vectors in
 * registers. A build for size does without both, and without BATCHED loops that only add speed. */
#ifdef __OPTIMIZE_SIZE__
#define INLINE static inline __attribute__((unused))
#define UNROLL
#define BATCHED false
#else
#define BATCHED true
#define INLINE static inline __attribute__((always_inline, unused))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
#endif

/* One step for each of a few independent vectors. */
#define EACH(index, count, step) UNROLL for (size_t index = 0; (index) < (count); (index)++)(step)

/* Hides the value of a vector from the optimiser. */
#if defined(__SSE2__)
#define OPAQUE(v) __asm__ volatile("" : "+v"(v))
#elif defined(__ARM_NEON)
#define OPAQUE(v) __asm__ volatile("" : "+w"(v))
#else
#define OPAQUE(v) __asm__ volatile("" : "+m"(v))
#endif

#define REAL_TYPE (REAL_BITS == 32 ? MERCER_F32 : MERCER_F64)

#define real TYPED(real)
#define vec TYPED(vec)
#define vsplat TYPED(vsplat)
#define vzero TYPED(vzero)
#define vbroadcast TYPED(vbroadcast)
#define vload TYPED(vload)
#define vstore TYPED(vstore)
#define vload_first TYPED(vload_first)
#define vstore_first TYPED(vstore_first)
#define vload_as TYPED(vload_as)
#define vload_part TYPED(vload_part)
#define vstore_u8 TYPED(vstore_u8)
#define vfma TYPED(vfma)
#define vfnma TYPED(vfnma)
#define vmin TYPED(vmin)
#define vmax TYPED(vmax)
#define vabs TYPED(vabs)
#define vsqrt TYPED(vsqrt)
#define vselect_less TYPED(vselect_less)
#define vany_at_most TYPED(vany_at_most)
#define vsum TYPED(vsum)
#define vhighest TYPED(vhighest)
#define vindices TYPED(vindices)
#define vtranspose TYPED(vtranspose)
#define vexponent TYPED(vexponent)
#define vexp TYPED(vexp)

INLINE size_t mercer_source_size(mercer_type type) {
    return type == MERCER_F64 ? 8 : type == MERCER_U8 ? 1 : 4;
}

/* Element `index` of an array of any source type. */
INLINE const void *mercer_source_at(const void *data, mercer_type type, size_t index) {
    return (const char *)data + index * mercer_source_size(type);
}

#endif
