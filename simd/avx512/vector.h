/* The vocabulary for AVX-512 F, BW, DQ and VL. */
#include "vocabulary.h"

#include <immintrin.h>

#define REGISTERS 32
#define TILE_SHAPES(SHAPE) SHAPE(8, 3) SHAPE(6, 4)

#if REAL_BITS == 32
#define LANES 16
#define OP(name) _mm512_##name##_ps
#define COMPARE _mm512_cmp_ps_mask
#define SHUFFLE_QUARTERS _mm512_shuffle_f32x4
#define FIRST(count) ((__mmask16)((1U << (count)) - 1))
typedef float real;
#else
#define LANES 8
#define OP(name) _mm512_##name##_pd
#define COMPARE _mm512_cmp_pd_mask
#define SHUFFLE_QUARTERS _mm512_shuffle_f64x2
#define FIRST(count) ((__mmask8)((1U << (count)) - 1))
typedef double real;
#endif

#include "x86_vector.h"

INLINE vec vload_first(const void *from, size_t count) {
    return OP(maskz_loadu)(FIRST(count), from);
}

INLINE void vstore_first(void *to, vec v, size_t count) {
    OP(mask_storeu)(to, FIRST(count), v);
}

/* `to` has room for two vectors. */
INLINE void TYPED(copy_short)(void *to, const void *from, size_t bytes) {
    if (bytes < 64)
        _mm512_storeu_si512(to, _mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from));
    else
        memcpy(to, from, bytes);
}

INLINE vec vabs(vec v) {
    return OP(abs)(v);
}

INLINE vec vselect_less(vec a, vec b, vec yes, vec no) {
    return OP(mask_blend)(COMPARE(a, b, _CMP_LT_OQ), no, yes);
}

INLINE bool vany_at_most(vec a, vec b) {
    return COMPARE(a, b, _CMP_LE_OQ) != 0;
}

INLINE real vsum(vec v) {
    return OP(reduce_add)(v);
}

INLINE real vhighest(vec v) {
    return OP(reduce_max)(v);
}

/* Transposes the 4 x 4 arrangement of 128-bit quarters in rows 0, step, 2 step and 3 step. */
INLINE void TYPED(transpose_quarters)(vec *rows, size_t step) {
    enum { EVEN = _MM_SHUFFLE(2, 0, 2, 0), ODD = _MM_SHUFFLE(3, 1, 3, 1) };
    const vec top_even = SHUFFLE_QUARTERS(rows[0], rows[step], EVEN);
    const vec top_odd = SHUFFLE_QUARTERS(rows[0], rows[step], ODD);
    const vec bottom_even = SHUFFLE_QUARTERS(rows[2 * step], rows[3 * step], EVEN);
    const vec bottom_odd = SHUFFLE_QUARTERS(rows[2 * step], rows[3 * step], ODD);
    rows[0] = SHUFFLE_QUARTERS(top_even, bottom_even, EVEN);
    rows[step] = SHUFFLE_QUARTERS(top_odd, bottom_odd, EVEN);
    rows[2 * step] = SHUFFLE_QUARTERS(top_even, bottom_even, ODD);
    rows[3 * step] = SHUFFLE_QUARTERS(top_odd, bottom_odd, ODD);
}

INLINE void vtranspose(vec rows[LANES]) {
    TYPED(transpose_within_128)(rows);
    UNROLL
    for (size_t i = 0; i < LANES / 4; i++)
        TYPED(transpose_quarters)(rows + i, LANES / 4);
}

#if REAL_BITS == 32

INLINE vec vload_as(const void *from, mercer_type type) {
    if (type == MERCER_U8)
        return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from)));
    if (type == MERCER_I32)
        return _mm512_cvtepi32_ps(_mm512_loadu_si512(from));
    if (type == MERCER_F32)
        return vload(from);
    const __m256 low = _mm512_cvtpd_ps(_mm512_loadu_pd(from));
    const __m256 high = _mm512_cvtpd_ps(_mm512_loadu_pd((const char *)from + 64));
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

INLINE void vstore_u8(void *to, vec v) {
    const __m512i whole = _mm512_cvtps_epi32(vmin(vmax(v, vsplat(0)), vsplat(255)));
    _mm_storeu_si128(to, _mm512_cvtepi32_epi8(whole));
}

INLINE vec vexponent(vec v) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(v), 23));
}

#else

INLINE vec vload_as(const void *from, mercer_type type) {
    if (type == MERCER_U8)
        return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadl_epi64(from)));
    if (type == MERCER_I32)
        return _mm512_cvtepi32_pd(_mm256_loadu_si256(from));
    if (type == MERCER_F32)
        return _mm512_cvtps_pd(_mm256_loadu_ps(from));
    return vload(from);
}

INLINE void vstore_u8(void *to, vec v) {
    const __m512i whole = _mm512_cvtpd_epi64(vmin(vmax(v, vsplat(0)), vsplat(255)));
    _mm_storel_epi64(to, _mm512_cvtepi64_epi8(whole));
}

INLINE vec vexponent(vec v) {
    return _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(v), 52));
}

#endif

#undef OP
#undef COMPARE
#undef SHUFFLE_QUARTERS
#undef FIRST
