/* Byte operations for AVX-512. */
#include "vocabulary.h"

#include <immintrin.h>

#define LANES 16
#define REGISTERS 32
#define TILE_SHAPES(SHAPE) SHAPE(8, 3) SHAPE(6, 4)
#define OP(name) _mm512_##name
#define WHOLE(name) _mm512_##name##_si512

typedef __m512i TYPED(bytes);

INLINE __m512i TYPED(bytes_load)(const uint8_t *from, size_t count) {
    return count == 64 ? _mm512_loadu_si512(from)
                       : _mm512_maskz_loadu_epi8((UINT64_C(1) << count) - 1, from);
}

INLINE __m256i TYPED(bytes_load_half)(const uint8_t *from, size_t count) {
    return _mm256_maskz_loadu_epi8((__mmask32)((UINT64_C(1) << count) - 1), from);
}

INLINE uint32_t TYPED(bytes_total)(__m512i sums) {
    return (uint32_t)_mm512_reduce_add_epi32(sums);
}

#include "x86_bytes.h"
