/* e^x within 2 ULP, for x below the logarithm of half the largest number. Results under 0.7 times
 * the least normal number are 0, which also keeps slow subnormals out of later products.
 *
 * x = n ln 2 + r with |r| <= 0.3466, and e^x = 2^n (1 + r + r^2 q(r)). q is the Taylor series of
 * (e^r - 1 - r) / r^2, economised: its terms from degree 23 down are cancelled by multiples of the
 * Chebyshev polynomials of that interval. tests/simd/test_exp.c repeats this derivation, and
 * check_finish.c measures the error. */
#include "exp_constants.h"

INLINE vec vexp(vec x) {
#if REAL_BITS == 32
    static const real q[] = {MERCER_EXP_SERIES_F32};
    const real ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
    const real lowest = -88.0F, shifter = 0x1.8p23F + 127;
#else
    static const real q[] = {MERCER_EXP_SERIES_F64};
    const real ln2_high = 0x1.62e42fefa4p-1, ln2_low = -0x1.8432a1b0e2634p-43;
    const real lowest = -709.0, shifter = 0x1.8p52 + 1023;
#endif
    enum { TERMS = sizeof q / sizeof q[0] };
    x = vmax(x, vsplat(lowest));
    /* The shifter rounds n, and leaves it in the low bits with the exponent's bias added. */
    const vec shifted = vfma(x, vsplat((real)0x1.71547652b82fep0), vsplat(shifter));
    const vec n = shifted - vsplat(shifter);
    const vec r = vfnma(n, vsplat(ln2_low), vfnma(n, vsplat(ln2_high), x));
    vec series = vsplat(q[TERMS - 1]);
    UNROLL
    for (size_t i = 2; i <= TERMS; i++)
        series = vfma(series, r, vsplat(q[TERMS - i]));
    return vfma(vfma(series, r, vsplat(1)), r, vsplat(1)) * vexponent(shifted);
}
