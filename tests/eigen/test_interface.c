/* The public calls: what they refuse, what they leave out, and how they choose a solver. */
#include "known.h"

#include "core/context.h"
#include "eigen/eigen.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static known_matrix decaying(size_t n) {
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = 1 / (double)(i + 1);
    const known_matrix known = known_spectrum(values, n, n);
    free(values);
    return known;
}

static mercer_status solve_known(mercer_context *context, const known_matrix *known,
                                 mercer_eigen_options options, mercer_eigenpairs *pairs) {
    const mercer_matrix a = typed_copy(known->matrix, known->n, known->n, pairs->vectors.type);
    const mercer_status status = mercer_eigen(context, &options, mercer_view_of(a), pairs);
    free(a.data);
    return status;
}

static void check_bad_entries(mercer_context *context, struct solver_setting setting) {
    enum { N = 70 };
    known_matrix known = decaying(N);
    mercer_eigenpairs clean = pairs_new(N, 3, setting.type), pairs = pairs_new(N, 3, setting.type);
    cr_assert_eq(solve_known(context, &known, setting.options, &clean), MERCER_OK);
    double *above = &known.matrix[5 * N + 66], *below = &known.matrix[66 * N + 5], largest = 0;
    for (size_t i = 0; i < (size_t)N * N; i++)
        largest = fmax(largest, fabs(known.matrix[i]));

    *above = *below + 90 * mercer_epsilon(setting.type) * largest;
    cr_assert_eq(solve_known(context, &known, setting.options, &pairs), MERCER_OK);
    cr_assert(pairs_identical(&pairs, &clean));
    *above = *below + 110 * mercer_epsilon(setting.type) * largest;
    cr_assert_eq(solve_known(context, &known, setting.options, &pairs), MERCER_ERROR_ARGUMENT);
    cr_assert_str_eq(context->message, "the matrix is not symmetric: [66][5] differs from [5][66]");
    *above = NAN;
    cr_assert_eq(solve_known(context, &known, setting.options, &pairs), MERCER_ERROR_NOT_FINITE);
    cr_assert_str_eq(context->message, "the matrix has a NaN at [5][66]");

    setting.options.lower = true;
    cr_assert_eq(solve_known(context, &known, setting.options, &pairs), MERCER_OK);
    cr_assert(pairs_identical(&pairs, &clean));
    *below = -INFINITY;
    cr_assert_eq(solve_known(context, &known, setting.options, &pairs), MERCER_ERROR_NOT_FINITE);
    cr_assert_str_eq(context->message, "the matrix has an infinity at [66][5]");
    pairs_free(&clean);
    pairs_free(&pairs);
    known_free(&known);
}

Test(interface, bad_entries_are_named) {
    mercer_context context = {0};
    for (size_t s = 0; s < SETTING_COUNT; s++)
        check_bad_entries(&context, solver_settings[s]);
    mercer_context_release(&context);
}

static void expect_refusal(mercer_view a, mercer_eigen_options options, mercer_eigenpairs pairs,
                           const char *words) {
    mercer_context context = {0};
    cr_assert_neq(mercer_eigen(&context, &options, a, &pairs), MERCER_OK);
    cr_assert_not_null(strstr(context.message, words), "%s", context.message);
    mercer_context_release(&context);
}

Test(interface, bad_arguments_are_refused) {
    static const double entries[] = {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX};
    double values[2], vectors[4];
    const mercer_view a = {entries, 2, 2, 0, MERCER_F64};
    const mercer_eigen_options plain = {0};
    const mercer_eigenpairs one = {.k = 1, .values = values};
    expect_refusal((mercer_view){entries, 1, 2, 0, MERCER_F64}, plain, one, "square");
    expect_refusal((mercer_view){entries, 2, 2, 0, MERCER_U8}, plain, one, "f32 or f64");
    expect_refusal(a, plain, (mercer_eigenpairs){.values = values}, "k is 0");
    expect_refusal(a, plain, (mercer_eigenpairs){.k = 3, .values = values}, "k is 3");
    expect_refusal(a, plain, (mercer_eigenpairs){.k = 1}, "eigenvalues");
    expect_refusal(a, (mercer_eigen_options){.tolerance = NAN}, one, "tolerance");
    expect_refusal(a, plain, (mercer_eigenpairs){1, values, .vectors = {vectors, 1, 2, 0, a.type}},
                   "2 x 1");
    expect_refusal(
        a, plain, (mercer_eigenpairs){1, values, .vectors = {vectors, 2, 1, 0, MERCER_F32}}, "f64");
    expect_refusal(a, plain, one, "too large");
    cr_assert_eq(mercer_eigen(NULL, NULL, a, NULL), MERCER_ERROR_ARGUMENT);
}

Test(interface, vectors_can_be_skipped) {
    known_matrix known = decaying(90);
    for (size_t i = 0; i < (size_t)2 * SETTING_COUNT; i++) {
        double values[4], residuals[4] = {1, 1, 1, 1};
        const struct solver_setting *setting = &solver_settings[i / 2];
        mercer_eigenpairs pairs = {4, values, .vectors.type = setting->type,
                                   .residuals = i % 2 ? residuals : NULL};
        cr_assert_eq(solve_known(NULL, &known, setting->options, &pairs), MERCER_OK);
        for (size_t j = 0; j < 4; j++) {
            cr_assert_float_eq(values[j], known.values[j], 64 * mercer_epsilon(setting->type));
            cr_assert_eq(residuals[j] < 1e-5, i % 2);
        }
    }
    known_free(&known);
}

Test(interface, auto_follows_the_profile_and_falls_back) {
    mercer_profile profile = *mercer_job_start(&(mercer_context){0}).profile;
    profile.jacobi_limit = 4;
    profile.lanczos_order = 100;
    profile.lanczos_ratio = 10;
    static const struct {
        size_t n, k, max_passes;
        mercer_solver solver;
    } cases[] = {{4, 4, 0, MERCER_SOLVER_JACOBI},   {5, 1, 0, MERCER_SOLVER_DENSE},
                 {99, 1, 0, MERCER_SOLVER_DENSE},   {100, 10, 0, MERCER_SOLVER_LANCZOS},
                 {100, 11, 0, MERCER_SOLVER_DENSE}, {100, 10, 3, MERCER_SOLVER_DENSE}};
    mercer_context context = {.internal.profile = &profile};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        known_matrix known = decaying(cases[i].n);
        mercer_eigenpairs pairs = pairs_new(known.n, cases[i].k, MERCER_F64);
        const mercer_eigen_options options = {.max_passes = cases[i].max_passes};
        cr_assert_eq(solve_known(&context, &known, options, &pairs), MERCER_OK);
        cr_assert_eq(pairs.solver, cases[i].solver, "case %zu", i);
        expect_pairs(&known, &pairs, 1e-10, "auto");
        pairs_free(&pairs);
        known_free(&known);
    }
    mercer_context_release(&context);
}

static bool multiply_known(void *user, mercer_view in, mercer_matrix out) {
    const known_matrix *known = user;
    for (size_t v = 0; known && v < in.rows; v++)
        for (size_t i = 0; i < known->n; i++) {
            double sum = 0;
            for (size_t j = 0; j < known->n; j++)
                sum +=
                    known->matrix[i * known->n + j] * ((const double *)in.data)[v * in.stride + j];
            ((double *)out.data)[v * out.stride + i] = sum;
        }
    return known != NULL;
}

Test(interface, operator_is_solved_and_can_cancel) {
    known_matrix known = decaying(120);
    mercer_operator action = {known.n, MERCER_F64, multiply_known, &known};
    mercer_eigenpairs pairs = pairs_new(known.n, 5, MERCER_F64);
    cr_assert_eq(mercer_eigen_operator(NULL, NULL, &action, &pairs), MERCER_OK);
    cr_assert(pairs.solver == MERCER_SOLVER_LANCZOS && pairs.passes > 0);
    expect_pairs(&known, &pairs, 1e-10, "operator");

    const mercer_eigen_options dense = {.solver = MERCER_SOLVER_DENSE};
    cr_assert_eq(mercer_eigen_operator(NULL, &dense, &action, &pairs), MERCER_ERROR_ARGUMENT);
    action.user = NULL;
    cr_assert_eq(mercer_eigen_operator(NULL, NULL, &action, &pairs), MERCER_ERROR_CANCELLED);
    pairs_free(&pairs);
    known_free(&known);
}

typedef struct {
    mercer_matrix a;
    mercer_eigenpairs pairs;
} inner_call;

static void solve_in_place(mercer_job *job, void *argument) {
    const inner_call *call = argument;
    const size_t n = call->a.rows, k = call->pairs.k;
    const mercer_array rows = mercer_take_array(job, k, n, call->a.type);
    mercer_direct_pairs(job, mercer_output(job, call->a, n, n, "the matrix"),
                        MERCER_INPUT_OVERWRITE, call->pairs.values, rows);
    mercer_copy(job, mercer_output(job, call->pairs.vectors, n, k, "the vectors"),
                mercer_transposed(rows));
}

/* Also shows that a dry run takes enough memory, whatever deflates. */
Test(interface, overwriting_in_the_least_workspace) {
    for (uint64_t seed = 3, trial = 0; trial < 40; trial++) {
        known_matrix known = decaying(1 + mercer_random(&seed) % 200);
        const mercer_type type = trial % 2 ? MERCER_F32 : MERCER_F64;
        inner_call call = {typed_copy(known.matrix, known.n, known.n, type),
                           pairs_new(known.n, 1 + mercer_random(&seed) % known.n, type)};
        mercer_context context = {.measure = true};
        cr_assert_eq(mercer_run(&context, solve_in_place, &call), MERCER_OK);
        const size_t size = context.workspace_least;
        context = (mercer_context){.workspace = malloc(size), .workspace_size = size};
        memset(context.workspace, 0xff, size);
        cr_assert_eq(mercer_run(&context, solve_in_place, &call), MERCER_OK, "%s", context.message);
        expect_pairs(&known, &call.pairs, 64 * mercer_epsilon(type), "in place");
        free(context.workspace);
        free(call.a.data);
        pairs_free(&call.pairs);
        known_free(&known);
    }
}

Test(interface, a_smaller_matrix_never_needs_more_memory) {
    mercer_profile profile = *mercer_job_start(&(mercer_context){0}).profile;
    for (size_t trial = 0; trial < 8; trial++) {
        const mercer_type type = trial % 2 ? MERCER_F32 : MERCER_F64;
        profile.jacobi_limit = trial / 2 % 2 ? 40 : 4;
        size_t previous = 0;
        for (size_t n = 1; n < 700; n++) {
            mercer_context context = {.internal.profile = &profile};
            mercer_job job = mercer_job_start(&context);
            mercer_direct_pairs(&job, mercer_dense(NULL, n, n, type), MERCER_INPUT_OVERWRITE, NULL,
                                mercer_dense(NULL, trial < 4 ? n : 1, n, type));
            if (job.peak < previous)
                cr_assert_fail("trial %zu, n %zu", trial, n);
            previous = job.peak;
        }
    }
}
