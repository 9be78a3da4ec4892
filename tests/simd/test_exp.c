/* Derives the coefficients of the vector exp again. */
#include "core/numbers.h"
#include "exp_constants.h"

#include <criterion/criterion.h>

enum { TERMS = 24 };

/* chebyshev[n][k] is the coefficient of t^k in T_n(t). */
static void fill_chebyshev(long double chebyshev[TERMS][TERMS]) {
    chebyshev[0][0] = chebyshev[1][1] = 1;
    for (size_t n = 2; n < TERMS; n++)
        for (size_t k = 0; k <= n; k++)
            chebyshev[n][k] = (k ? 2 * chebyshev[n - 1][k - 1] : 0) - chebyshev[n - 2][k];
}

static void expect_economised(const double *coefficients, size_t count, double epsilon) {
    const long double radius = 0.3466L;
    long double chebyshev[TERMS][TERMS] = {{0}}, series[TERMS] = {0.5L};
    fill_chebyshev(chebyshev);
    for (size_t k = 1; k < TERMS; k++) /* of (e^r - 1 - r) / r^2 in t = r / radius */
        series[k] = series[k - 1] * radius / (k + 2);
    for (size_t n = TERMS - 1; n >= count; n--)
        for (size_t k = 0; k < n; k++)
            series[k] -= series[n] / chebyshev[n][n] * chebyshev[n][k];
    for (size_t k = 0; k < count; k++)
        cr_expect(fabsl(series[k] / powl(radius, k) / coefficients[k] - 1) < 8 * epsilon,
                  "term %zu", k);
}

Test(exp, coefficients_follow_from_their_derivation) {
    static const double single[] = {MERCER_EXP_SERIES_F32}, dual[] = {MERCER_EXP_SERIES_F64};
    expect_economised(single, MERCER_COUNT(single), FLT_EPSILON);
    expect_economised(dual, MERCER_COUNT(dual), DBL_EPSILON);
}
