/* The vocabulary for AVX2 with FMA. */
#include "vocabulary.h"

#include <immintrin.h>

#define REGISTERS 16
#define TILE_SHAPES(SHAPE) SHAPE(6, 2) SHAPE(4, 3)

#if REAL_BITS == 32
#define LANES 8
#define OP(name) _mm256_##name##_ps
typedef float real;
#else
#define LANES 4
#define OP(name) _mm256_##name##_pd
typedef double real;
#endif

#include "x86_vector.h"

INLINE __m256i TYPED(first_lanes)(size_t count) {
    const __m256i words = _mm256_set1_epi32((int)(count * (REAL_BITS / 32)));
    return _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vec vload_first(const void *from, size_t count) {
    return OP(maskload)(from, TYPED(first_lanes)(count));
}

INLINE void vstore_first(void *to, vec v, size_t count) {
    OP(maskstore)(to, TYPED(first_lanes)(count), v);
}

INLINE void TYPED(copy_short)(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

INLINE vec vabs(vec v) {
    return OP(andnot)(vsplat(-(real)0), v);
}

INLINE vec vselect_less(vec a, vec b, vec yes, vec no) {
    return OP(blendv)(no, yes, OP(cmp)(a, b, _CMP_LT_OQ));
}

INLINE bool vany_at_most(vec a, vec b) {
    return OP(movemask)(OP(cmp)(a, b, _CMP_LE_OQ)) != 0;
}

INLINE void vtranspose(vec rows[LANES]) {
    enum { LOW_HALVES = 0 | 2 << 4, HIGH_HALVES = 1 | 3 << 4 };
    TYPED(transpose_within_128)(rows);
    UNROLL
    for (size_t i = 0; i < LANES / 2; i++) {
        const vec top = rows[i], bottom = rows[i + LANES / 2];
        rows[i] = OP(permute2f128)(top, bottom, LOW_HALVES);
        rows[i + LANES / 2] = OP(permute2f128)(top, bottom, HIGH_HALVES);
    }
}

#if REAL_BITS == 32

INLINE real vsum(vec v) {
    const __m128 four = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

INLINE real vhighest(vec v) {
    const __m128 four = _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return two[0] > two[1] ? two[0] : two[1];
}

INLINE vec vload_as(const void *from, mercer_type type) {
    if (type == MERCER_U8)
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(from)));
    if (type == MERCER_I32)
        return _mm256_cvtepi32_ps(_mm256_loadu_si256(from));
    if (type == MERCER_F32)
        return vload(from);
    return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_loadu_pd(mercer_source_at(from, type, 4))),
                           _mm256_cvtpd_ps(_mm256_loadu_pd(from)));
}

INLINE void vstore_u8(void *to, vec v) {
    const __m256i whole = _mm256_cvtps_epi32(vmin(v, vsplat(255)));
    const __m128i words =
        _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
    _mm_storel_epi64(to, _mm_packus_epi16(words, words));
}

INLINE vec vexponent(vec v) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(v), 23));
}

#else

INLINE real vsum(vec v) {
    const __m128d two = _mm256_castpd256_pd128(v) + _mm256_extractf128_pd(v, 1);
    return two[0] + two[1];
}

INLINE real vhighest(vec v) {
    const __m128d two = _mm_max_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return two[0] > two[1] ? two[0] : two[1];
}

INLINE vec vload_as(const void *from, mercer_type type) {
    if (type == MERCER_U8) {
        int32_t bytes;
        memcpy(&bytes, from, sizeof bytes);
        return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(bytes)));
    }
    if (type == MERCER_I32)
        return _mm256_cvtepi32_pd(_mm_loadu_si128(from));
    if (type == MERCER_F32)
        return _mm256_cvtps_pd(_mm_loadu_ps(from));
    return vload(from);
}

INLINE void vstore_u8(void *to, vec v) {
    const __m128i whole = _mm256_cvtpd_epi32(vmin(v, vsplat(255)));
    const __m128i words = _mm_packs_epi32(whole, whole);
    const int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
    memcpy(to, &bytes, sizeof bytes);
}

INLINE vec vexponent(vec v) {
    return _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(v), 52));
}

#endif

#undef OP
