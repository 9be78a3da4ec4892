/* Block Lanczos on matrices with known spectra. */
#include "spectra.h"

#include "core/context.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MOST = 2000 };

typedef struct {
    mercer_array lower;
    mercer_lanczos_problem problem;
    double values[MOST], residuals[MOST];
} solver_case;

static void solve_body(mercer_job *job, void *argument) {
    solver_case *run = argument;
    mercer_lanczos_lower(job, run->lower, &run->problem);
}

static solver_case *case_new(const double *spectrum, size_t n, size_t k, mercer_type type) {
    solver_case *run = spectra_array(1, sizeof *run, MERCER_U8).data;
    run->lower = spectra_rotate(spectrum, n, type, n + k);
    run->problem.values = run->values;
    run->problem.residuals = run->residuals;
    run->problem.vectors = spectra_array(k, n, type);
    return run;
}

static void case_free(solver_case *run) {
    free(run->lower.data);
    free(run->problem.vectors.data);
    free(run);
}

static void solve_in(mercer_context *context, solver_case *run) {
    cr_assert_eq(mercer_run(context, solve_body, run), MERCER_OK, "%s, n %zu, k %zu: %s",
                 mercer_type_name(run->lower.type), run->lower.rows, run->problem.vectors.rows,
                 context->message);
    mercer_context_release(context);
}

static void solve(solver_case *run) {
    solve_in(&(mercer_context){0}, run);
}

/* Solves in the smallest workspace that the call admits. */
static void solve_in_least(solver_case *run) {
    mercer_context context = {.measure = true};
    solve_in(&context, run);
    const size_t size = context.workspace_least;
    void *workspace = malloc(size);
    solve_in(&(mercer_context){.workspace = workspace, .workspace_size = size}, run);
    free(workspace);
}

/* `spectrum` descends. */
static void expect_pairs(const solver_case *run, const double *spectrum) {
    const mercer_array vectors = run->problem.vectors;
    const size_t n = vectors.cols, k = vectors.rows, block = run->problem.block;
    const double norm = fmax(fmax(fabs(spectrum[0]), fabs(spectrum[n - 1])), DBL_MIN);
    const double tolerance = spectra_tolerance(vectors.type);
    cr_assert(run->problem.converged, "n %zu, k %zu, block %zu", n, k, block);
    cr_assert_leq(spectra_skew(vectors), 100 * mercer_epsilon(vectors.type),
                  "n %zu, k %zu, block %zu: skew %g after %zu passes", n, k, block,
                  spectra_skew(vectors), run->problem.passes);
    for (size_t i = 0; i < k; i++) {
        const double residual = spectra_residual(run->lower, vectors, i, run->values[i], norm);
        cr_assert_leq(residual, tolerance, "n %zu, k %zu, block %zu: residual %zu is %g", n, k,
                      block, i, residual);
        cr_assert_leq(fabs(run->values[i] - spectrum[i]) / norm, 2 * tolerance,
                      "n %zu, k %zu, block %zu: value %zu is %.12g, not %.12g", n, k, block, i,
                      run->values[i], spectrum[i]);
        cr_assert_leq(fabs(run->residuals[i] / norm - residual), 20 * mercer_epsilon(vectors.type));
    }
}

/* In both precisions, with ample memory and with the least. */
static void expect_solved(const double *spectrum, size_t n, size_t k, size_t block) {
    for (size_t t = 0; t < 2; t++) {
        solver_case *run = case_new(spectrum, n, k, spectra_types[t]);
        run->problem.block = block;
        solve(run);
        expect_pairs(run, spectrum);
        solve_in_least(run);
        expect_pairs(run, spectrum);
        case_free(run);
    }
}

static const double *decaying(size_t n, double scale) {
    static double spectrum[MOST];
    for (size_t i = 0; i < n; i++)
        spectrum[i] = scale / (double)(i + 1);
    return spectrum;
}

Test(lanczos, takes_any_k_and_block) {
    for (size_t n = 1; n <= 14; n++)
        for (size_t k = 1; k <= n; k++)
            for (size_t block = 0; block <= n + 1; block += 1 + block / 2)
                expect_solved(decaying(n, 1), n, k, block);
    for (size_t n = 23; n <= 34; n++)
        for (size_t k = 10; k <= n; k += 4)
            expect_solved(decaying(n, 1), n, k, 0);
    for (size_t k = 1; k <= 101; k += 20)
        expect_solved(decaying(101, 1), 101, k, k % 7);
}

Test(lanczos, finds_more_copies_than_the_block_holds) {
    enum { N = 150 };
    double spectrum[N];
    for (size_t copies = 2; copies <= 26; copies += 4) {
        for (size_t i = 0; i < N; i++)
            spectrum[i] = i < copies ? 9 : i < 2 * copies ? 4 : 1 - (double)i / N;
        for (size_t block = 1; block <= 8; block *= 2) {
            expect_solved(spectrum, N, copies + 1, block);
            expect_solved(spectrum, N, 2 * copies + 1, block);
        }
    }
}

/* Few distinct values make the Krylov space run out at once, again and again. */
Test(lanczos, survives_breakdown) {
    enum { N = 120 };
    double spectrum[N];
    for (size_t rank = 0; rank <= 40; rank += 1 + rank) {
        for (size_t i = 0; i < N; i++)
            spectrum[i] = i < rank ? 7 : 0;
        for (size_t k = 1; k <= 45; k += 11)
            expect_solved(spectrum, N, k, 0);
    }
}

Test(lanczos, solves_seeded_clusters) {
    uint64_t seed = 1;
    double spectrum[160];
    for (int trial = 0; trial < 300; trial++) {
        const size_t n = 20 + mercer_random(&seed) % 140, k = 1 + mercer_random(&seed) % 20;
        spectrum[0] = trial % 3 ? 1 : -1;
        for (size_t i = 1; i < n; i++) {
            const uint64_t kind = mercer_random(&seed) % 4;
            const double tiny = pow(10, -16 * mercer_random_unit(&seed));
            spectrum[i] = spectrum[i - 1] - (kind == 0 ? 0.1 : kind == 1 ? 0.1 * tiny : 0);
        }
        solver_case *run = case_new(spectrum, n, k, spectra_types[trial % 2]);
        solve(run);
        expect_pairs(run, spectrum);
        /* The smallest basis may be narrower than a cluster, but then it must say so. */
        run->problem.max_passes = 500;
        solve_in_least(run);
        if (run->problem.converged)
            expect_pairs(run, spectrum);
        case_free(run);
    }
}

Test(lanczos, solves_graded_and_slowly_decaying_spectra) {
    enum { N = 300 };
    double spectrum[N];
    for (size_t i = 0; i < N; i++)
        spectrum[i] = pow(10, -16.0 * (double)i / 40);
    expect_solved(spectrum, N, 45, 0);
    for (size_t i = 0; i < N; i++)
        spectrum[i] = 2 + 2 * cos(M_PI * (double)(i + 1) / (N + 1));
    expect_solved(spectrum, N, 2, 0);
    expect_solved(spectrum, N, 12, 0);
}

Test(lanczos, works_at_any_scale) {
    /* The small ones are the documented limit: n times the smallest normal number. */
    const double scales[2][2] = {{200.0 * FLT_MIN, 1e37}, {200 * DBL_MIN, 1e306}};
    for (size_t t = 0; t < 2; t++) {
        for (size_t s = 0; s < 2; s++) {
            const double *spectrum = decaying(200, scales[t][s]);
            solver_case *run = case_new(spectrum, 200, 5, spectra_types[t]);
            solve(run);
            expect_pairs(run, spectrum);
            cr_expect_leq(run->problem.passes, 25);
            case_free(run);
        }
    }
}

Test(lanczos, refuses_what_is_not_finite) {
    for (size_t t = 0; t < 2; t++) {
        solver_case *run = case_new(decaying(50, 1), 50, 2, spectra_types[t]);
        mercer_set(run->lower, 31, 7, NAN);
        cr_expect_eq(mercer_run(NULL, solve_body, run), MERCER_ERROR_OVERFLOW);
        for (size_t i = 0; i < 50; i++)
            for (size_t j = 0; j <= i; j++)
                mercer_set(run->lower, i, j, (t ? DBL_MAX : FLT_MAX) / 20);
        cr_expect_eq(mercer_run(NULL, solve_body, run), MERCER_ERROR_OVERFLOW);
        case_free(run);
    }
}

Test(lanczos, gives_its_best_when_passes_run_out) {
    solver_case *run = case_new(decaying(200, 1), 200, 3, MERCER_F64);
    run->problem.max_passes = 4;
    solve(run);
    cr_expect(!run->problem.converged);
    cr_expect_eq(run->problem.passes, 4);
    cr_expect_leq(spectra_skew(run->problem.vectors), 1e-14);
    for (size_t i = 0; i < 3; i++) {
        cr_expect_float_eq(run->values[i], 1 / (double)(i + 1), 0.05);
        cr_expect_float_eq(run->residuals[i],
                           spectra_residual(run->lower, run->problem.vectors, i, run->values[i], 1),
                           1e-14);
    }
    case_free(run);
}

Test(lanczos, is_quicker_from_a_good_start_and_right_from_a_bad_one) {
    const double *spectrum = decaying(400, 1);
    solver_case *run = case_new(spectrum, 400, 4, MERCER_F64);
    solve(run);
    const size_t cold = run->problem.passes;
    run->problem.start = run->problem.vectors;
    solve(run);
    expect_pairs(run, spectrum);
    cr_expect_lt(run->problem.passes, cold);
    run->problem.start = mercer_rows(run->problem.vectors, 1, 3);
    solve(run);
    expect_pairs(run, spectrum);
    case_free(run);
}

Test(lanczos, gives_the_same_bits_on_any_number_of_threads) {
    enum { N = 1999, K = 6 };
    for (size_t t = 0; t < 2; t++) {
        solver_case *run = case_new(decaying(N, 1), N, K, spectra_types[t]);
        const size_t bytes = mercer_type_size(spectra_types[t]) * N * K;
        void *alone = spectra_array(K, N, spectra_types[t]).data;
        solve(run);
        expect_pairs(run, decaying(N, 1));
        memcpy(alone, run->problem.vectors.data, bytes);
        for (size_t threads = 2; threads <= 5; threads += 3) {
            mercer_context context = {.threads = threads};
            mercer_profile eager = *mercer_job_start(&context).profile;
            eager.thread_work = 1000;
            context.internal.profile = &eager;
            solve_in(&context, run);
            cr_expect_arr_eq(run->problem.vectors.data, alone, bytes);
        }
        free(alone);
        case_free(run);
    }
}
