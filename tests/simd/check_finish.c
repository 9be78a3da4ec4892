/* The kernel functions: exp to 2 ULP, powers, and the flags for doubtful rows. */
#include "simd/checks.h"

enum { FINISH_COUNT = 4096 };

static uint32_t finish_row(const mercer_variant *variant, mercer_finish work, mercer_matrix in,
                           mercer_matrix out) {
    work.scale = 1;
    work.sums = in.data;
    work.out = out.data;
    work.rows = 1;
    work.cols = out.cols;
    work.reach = (ptrdiff_t)out.cols;
    return mercer_reals_of(variant, in.type)->finish(&work);
}

static void check_exp(const mercer_variant *variant, mercer_matrix in, mercer_matrix out,
                      double lowest) {
    /* Where long double is double, the reference has an error of its own. */
    const long double allowed = in.type == MERCER_F64 && LDBL_MANT_DIG == DBL_MANT_DIG ? 2.5L : 2;
    uint64_t seed = 3;
    fill_uniform(in, &seed, lowest, 0);
    finish_row(variant, (mercer_finish){.function = MERCER_FINISH_EXP}, in, out);
    for (size_t j = 0; j < out.cols; j++) {
        const long double exact = expl(entry_at(in, 0, j));
        const long double ulp = ldexpl(mercer_epsilon(in.type), ilogbl(exact));
        CHECK(fabsl(entry_at(out, 0, j) - exact) <= allowed * ulp, "exp(%La)", entry_at(in, 0, j));
    }
}

static void check_exp_limits(const mercer_variant *variant, mercer_matrix in, mercer_matrix out) {
    static const double cases[][2] = {{0, 1}, {-0.0, 1}, {-750, 0}, {-1e30, 0}, {-INFINITY, 0}};
    for (size_t j = 0; j < MERCER_COUNT(cases); j++)
        entry_put(in, 0, j, cases[j][0]);
    finish_row(variant, (mercer_finish){.function = MERCER_FINISH_EXP}, in, out);
    for (size_t j = 0; j < MERCER_COUNT(cases); j++)
        CHECK(entry_at(out, 0, j) == cases[j][1], "exp(%g)", cases[j][0]);
}

static void check_power(const mercer_variant *variant, mercer_matrix in, unsigned degree) {
    const mercer_finish work = {.function = MERCER_FINISH_POWER, .degree = degree};
    const mercer_matrix out = guarded_matrix(1, degree * 3, 0, in.type);
    uint64_t seed = degree;
    fill_uniform(in, &seed, -2, 2);
    entry_put(in, 0, out.cols, NAN);
    CHECK(finish_row(variant, work, in, out) == 0, "a value past the row's end was judged");
    for (size_t j = 0; j < out.cols; j++) {
        const long double exact = powl(entry_at(in, 0, j), degree);
        CHECK(fabsl(entry_at(out, 0, j) - exact) <=
                  degree * fabsl(exact) * mercer_epsilon(in.type) + FLT_MIN,
              "power %u", degree);
    }
    entry_put(in, 0, out.cols - 1, -INFINITY);
    CHECK(finish_row(variant, work, in, out) == 1, "power %u missed an infinity", degree);
    guarded_matrix_free(out);
}

void check_finish(const mercer_variant *variant, mercer_type precision) {
    const mercer_matrix in = guarded_matrix(1, FINISH_COUNT, 0, precision);
    const mercer_matrix out = guarded_matrix(1, FINISH_COUNT - 1, 0, precision);
    check_exp(variant, in, out, -1e-3);
    check_exp(variant, in, out, -3);
    check_exp(variant, in, out, precision == MERCER_F32 ? -87.3 : -708.3);
    check_exp_limits(variant, in, out);
    for (unsigned degree = 1; degree <= 12; degree++)
        check_power(variant, in, degree);
    guarded_matrix_free(in);
    guarded_matrix_free(out);
}
