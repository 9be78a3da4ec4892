/* e^x within 2 ULP, for x below the logarithm of half the largest number. Results under 0.7 times
 * the least normal number are 0, which also keeps slow subnormals out of later products.
 *
 * x = n ln 2 + r with |r| <= 0.3466, and e^x = 2^n (1 + r + r^2 q(r)). q is the Taylor series of
 * (e^r - 1 - r) / r^2, economised: its terms from degree 23 down are cancelled by multiples of the
 * Chebyshev polynomials of that interval. tests/simd/test_exp.c repeats this derivation, and
 * check_finish.c measures the error. */
#include "exp_constants.h"

enum { TYPED(batch) = REGISTERS / 8 };

/* In place on count <= batch vectors. Their steps alternate, as each is one long chain. */
INLINE void TYPED(exp_batch)(vec *x, size_t count) {
#if REAL_BITS == 32
    static const real q[] = {1, 1, MERCER_EXP_SERIES_F32};
    const real ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
    const real lowest = -88.0F, shifter = 0x1.8p23F + 127;
#else
    static const real q[] = {1, 1, MERCER_EXP_SERIES_F64};
    const real ln2_high = 0x1.62e42fefa4p-1, ln2_low = -0x1.8432a1b0e2634p-43;
    const real lowest = -709.0, shifter = 0x1.8p52 + 1023;
#endif
    enum { TERMS = sizeof q / sizeof q[0] };
    vec shifted[TYPED(batch)], r[TYPED(batch)];
    EACH(v, count, x[v] = vmax(x[v], vsplat(lowest)));
    /* The shifter rounds n, and leaves it in the low bits with the exponent's bias added. */
    EACH(v, count, shifted[v] = vfma(x[v], vsplat((real)0x1.71547652b82fep0), vsplat(shifter)));
    EACH(v, count, r[v] = vfnma(shifted[v] - vsplat(shifter), vsplat(ln2_high), x[v]));
    EACH(v, count, r[v] = vfnma(shifted[v] - vsplat(shifter), vsplat(ln2_low), r[v]));
    EACH(v, count, x[v] = vsplat(q[TERMS - 1]));
    UNROLL
    for (size_t i = 2; i <= TERMS; i++)
        EACH(v, count, x[v] = vfma(x[v], r[v], vsplat(q[TERMS - i])));
    EACH(v, count, x[v] *= vexponent(shifted[v]));
}

INLINE vec vexp(vec x) {
    TYPED(exp_batch)(&x, 1);
    return x;
}
