/* Byte operations for AVX2. */
#include "vocabulary.h"

#include <immintrin.h>

#define LANES 8
#define REGISTERS 16
#if DOT_PRODUCT
#define TILE_SHAPES(SHAPE) SHAPE(6, 2) SHAPE(4, 3)
#else /* products need a register too */
#define TILE_SHAPES(SHAPE) SHAPE(6, 2) SHAPE(3, 3)
#endif
#define OP(name) _mm256_##name
#define WHOLE(name) _mm256_##name##_si256

typedef __m256i TYPED(bytes);

INLINE __m256i TYPED(bytes_load)(const uint8_t *from, size_t count) {
    __m256i v = _mm256_setzero_si256();
    memcpy(&v, from, count);
    return count == sizeof v ? _mm256_loadu_si256((const void *)from) : v;
}

INLINE __m128i TYPED(bytes_load_half)(const uint8_t *from, size_t count) {
    __m128i v = _mm_setzero_si128();
    memcpy(&v, from, count);
    return v;
}

INLINE uint32_t TYPED(bytes_total)(__m256i sums) {
    const __m128i four =
        _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    const __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(two) + (uint32_t)_mm_extract_epi32(two, 1);
}

#include "x86_bytes.h"
