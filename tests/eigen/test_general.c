/* The generalised problem, on pencils built from their answers. */
#include "known.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 37 };

/* sum_m weights[m] x_m x_m^T over the first `rank` rows x_m. */
static mercer_matrix outer_sum(const double *x, const double *weights, size_t rank,
                               mercer_type type) {
    double sum[ORDER * ORDER] = {0};
    for (size_t m = 0; m < rank; m++)
        for (size_t i = 0; i < (size_t)ORDER * ORDER; i++)
            sum[i] += weights[m] * (x[m * ORDER + i / ORDER] * x[m * ORDER + i % ORDER]);
    return typed_copy(sum, ORDER, ORDER, type);
}

/* With A = sum lambda_m x_m x_m^T and B = sum x_m x_m^T, x_m.v_i is +-1 for m = i, and else 0. */
static void check_pencil(const struct solver_setting *setting, size_t rank, size_t k) {
    double x[ORDER * ORDER], lambda[ORDER], ones[ORDER];
    uint64_t seed = rank;
    for (size_t i = 0; i < (size_t)ORDER * ORDER; i++)
        x[i] = random_entry(&seed) / 8 + (i % (ORDER + 1) == 0);
    for (size_t m = 0; m < ORDER; m++) {
        lambda[m] = 1 - (double)m / 20;
        ones[m] = 1;
    }
    const mercer_matrix a = outer_sum(x, lambda, rank, setting->type);
    const mercer_matrix b = outer_sum(x, ones, rank, setting->type);
    mercer_eigenpairs pairs = pairs_new(ORDER, k, setting->type);
    cr_assert_eq(
        mercer_eigen_general(NULL, &setting->options, mercer_view_of(a), mercer_view_of(b), &pairs),
        MERCER_OK);
    cr_assert_eq(pairs.k, mercer_min(k, rank));
    const double tolerance = setting->type == MERCER_F32 ? 2e-5 : 2e-10;
    for (size_t i = 0; i < pairs.k; i++) {
        cr_assert_float_eq(pairs.values[i], lambda[i], tolerance);
        cr_assert_leq(pairs.residuals[i], tolerance);
        for (size_t m = 0; m < rank; m++) {
            double dot = 0;
            for (size_t j = 0; j < ORDER; j++)
                dot += x[m * ORDER + j] * (double)entry_at(pairs.vectors, j, i);
            cr_assert_float_eq(fabs(dot), m == i, 20 * tolerance);
        }
    }
    pairs_free(&pairs);
    free(a.data);
    free(b.data);
}

Test(general, definite_and_singular_pencils) {
    for (size_t s = 0; s < SETTING_COUNT; s++) {
        check_pencil(&solver_settings[s], ORDER, ORDER);
        check_pencil(&solver_settings[s], ORDER, 4);
        check_pencil(&solver_settings[s], 30, 5);
        check_pencil(&solver_settings[s], 3, 8);
    }
}

static mercer_status solve_two_by_two(mercer_context *context, const double *b, double *values) {
    static const double a[] = {6, 1, 1, 9};
    mercer_eigenpairs pairs = {.k = 2};
    pairs.values = values;
    return mercer_eigen_general(context, NULL, (mercer_view){a, 2, 2, 0, MERCER_F64},
                                (mercer_view){b, 2, 2, 0, MERCER_F64}, &pairs);
}

Test(general, null_space_is_dropped_and_bad_metrics_are_refused) {
    mercer_context context = {0};
    double values[2];
    cr_assert_eq(solve_two_by_two(&context, (double[]){2, 0, 0, 0}, values), MERCER_OK);
    cr_assert_float_eq(values[0], 3, 1e-14);
    cr_assert_eq(solve_two_by_two(&context, (double[]){1, 0, 0, -1}, values), MERCER_ERROR_DATA);
    cr_assert_not_null(strstr(context.message, "semi-definite"));
    cr_assert_eq(solve_two_by_two(&context, (double[]){0, 0, 0, 0}, values), MERCER_ERROR_DATA);
    cr_assert_eq(solve_two_by_two(&context, (double[]){1, 0, NAN, 1}, values),
                 MERCER_ERROR_NOT_FINITE);
    cr_assert_str_eq(context.message, "B has a NaN at [1][0]");
    cr_assert_eq(solve_two_by_two(&context, (double[]){1e-308, 0, 0, 1e-308}, values),
                 MERCER_ERROR_OVERFLOW);
    mercer_context_release(&context);
}
