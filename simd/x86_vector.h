/* The part of the vocabulary that AVX2 and AVX-512 spell alike, given OP(name). */

typedef real vec __attribute__((vector_size(LANES * sizeof(real))));

INLINE vec vsplat(real x) {
    return OP(set1)(x);
}

INLINE vec vload(const void *from) {
    return OP(loadu)(from);
}

INLINE void vstore(void *to, vec v) {
    OP(storeu)(to, v);
}

INLINE vec vfma(vec a, vec b, vec c) {
    return OP(fmadd)(a, b, c);
}

INLINE vec vfnma(vec a, vec b, vec c) {
    return OP(fnmadd)(a, b, c);
}

INLINE vec vmin(vec a, vec b) {
    return OP(min)(a, b);
}

INLINE vec vmax(vec a, vec b) {
    return OP(max)(a, b);
}

INLINE vec vsqrt(vec v) {
    return OP(sqrt)(v);
}

/* Transposes each square that is 128 bits wide. */
INLINE void TYPED(transpose_within_128)(vec rows[LANES]) {
    UNROLL
    for (size_t i = 0; i < LANES; i += 128 / REAL_BITS) {
        const vec top_low = OP(unpacklo)(rows[i], rows[i + 1]);
        const vec top_high = OP(unpackhi)(rows[i], rows[i + 1]);
#if REAL_BITS == 32
        enum { FRONT = _MM_SHUFFLE(1, 0, 1, 0), BACK = _MM_SHUFFLE(3, 2, 3, 2) };
        const vec bottom_low = OP(unpacklo)(rows[i + 2], rows[i + 3]);
        const vec bottom_high = OP(unpackhi)(rows[i + 2], rows[i + 3]);
        rows[i] = OP(shuffle)(top_low, bottom_low, FRONT);
        rows[i + 1] = OP(shuffle)(top_low, bottom_low, BACK);
        rows[i + 2] = OP(shuffle)(top_high, bottom_high, FRONT);
        rows[i + 3] = OP(shuffle)(top_high, bottom_high, BACK);
#else
        rows[i] = top_low;
        rows[i + 1] = top_high;
#endif
    }
}
