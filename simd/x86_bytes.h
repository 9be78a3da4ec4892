/* Byte operations for AVX2 and AVX-512, given OP(name), WHOLE(name), bytes_load() and
 * bytes_total().
 *
 * With VNNI, vpdpbusd multiplies four unsigned bytes of y by four signed bytes of x. Without it,
 * bytes are widened for vpmaddwd, because vpmaddubsw saturates. */

#define GROUP (DOT_PRODUCT ? 4 : 2)
#define BIASED DOT_PRODUCT

typedef TYPED(bytes) TYPED(tile_vec);
typedef TYPED(bytes) TYPED(tile_sum);

INLINE TYPED(bytes) TYPED(tile_zero)(void) {
    return WHOLE(setzero)();
}

INLINE TYPED(bytes) TYPED(tile_load)(const void *y) {
    return WHOLE(loadu)(y);
}

INLINE TYPED(bytes) TYPED(tile_broadcast)(const void *x) {
    int32_t element;
    memcpy(&element, x, sizeof element);
    return OP(set1_epi32)(element);
}

/* In assembly, as compilers copy or spill the sums around the intrinsics. */
INLINE TYPED(bytes) TYPED(tile_multiply_add)(TYPED(bytes) sum, TYPED(bytes) x, TYPED(bytes) y) {
#if DOT_PRODUCT && LANES == 8
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(y), "x"(x));
#elif DOT_PRODUCT
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(y), "v"(x));
#else
    TYPED(bytes) products;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sum), "=&v"(products) : "v"(y), "v"(x));
#endif
    return sum;
}

INLINE void TYPED(tile_store)(void *to, TYPED(bytes) sum, bool add) {
    WHOLE(storeu)(to, add ? OP(add_epi32)(sum, WHOLE(loadu)(to)) : sum);
}

INLINE void TYPED(bytes_stage)(void *to, const uint8_t *from, size_t count, bool is_x) {
#if DOT_PRODUCT
    WHOLE(storeu)(to, TYPED(bytes_load)(from, count) ^ OP(set1_epi8)(is_x ? INT8_MIN : 0));
#else
    (void)is_x;
    WHOLE(storeu)(to, OP(cvtepu8_epi16)(TYPED(bytes_load_half)(from, count)));
#endif
}

INLINE TYPED(bytes) TYPED(bytes_gap)(TYPED(bytes) a, TYPED(bytes) b) {
    return OP(subs_epu8)(a, b) | OP(subs_epu8)(b, a);
}

INLINE TYPED(bytes) TYPED(bytes_dot)(TYPED(bytes) sums, TYPED(bytes) a, TYPED(bytes) b) {
#if DOT_PRODUCT /* the top bit of b, taken as signed, is -128 */
    const TYPED(bytes) top = OP(set1_epi8)(INT8_MIN);
    const TYPED(bytes) negated = TYPED(tile_multiply_add)(TYPED(tile_zero)(), b & top, a);
    return TYPED(tile_multiply_add)(OP(sub_epi32)(sums, negated), b & ~top, a);
#else
    const TYPED(bytes) low = OP(set1_epi16)(UINT8_MAX);
    const TYPED(bytes) even = OP(madd_epi16)(a & low, b & low);
    const TYPED(bytes) odd = OP(madd_epi16)(OP(srli_epi16)(a, 8), OP(srli_epi16)(b, 8));
    return OP(add_epi32)(sums, OP(add_epi32)(even, odd));
#endif
}

#undef OP
#undef WHOLE
