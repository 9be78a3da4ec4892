/* Every solver and precision on matrices that trouble eigen-solvers. */
#include "known.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void check_spectrum(const double *values, size_t n, uint64_t seed, size_t k) {
    known_matrix known = known_spectrum(values, n, seed);
    expect_solved_by_all(&known, k);
    known_free(&known);
}

static void check_entries(const double *matrix, size_t n, size_t k, const double *expected) {
    known_matrix known = known_entries(matrix, n);
    for (size_t i = 0; i < k; i++)
        cr_assert_leq(fabs(known.values[i] - expected[i]), 1e-14 * expected[0]);
    expect_solved_by_all(&known, k);
    known_free(&known);
}

Test(spectra, repeated_eigenvalue_is_found_every_time) {
    static const size_t copies[] = {3, 20};
    for (size_t c = 0; c < MERCER_COUNT(copies); c++) {
        double values[100];
        for (size_t i = 0; i < 100; i++)
            values[i] = i < copies[c] ? 9 : i == copies[c] ? 4 : (double)i / 100;
        check_spectrum(values, 100, 1, copies[c] + 1);
    }
}

Test(spectra, largest_means_algebraically) {
    static const double values[500] = {3, 2, -10};
    check_spectrum(values, 500, 0, 2);
}

Test(spectra, multiples_of_the_identity) {
    for (size_t s = 0; s < SETTING_COUNT; s++)
        for (size_t k = 2; k <= 3; k++) {
            double values[30];
            for (size_t i = 0; i < 30; i++)
                values[i] = k == 3 ? 7 : 0;
            known_matrix known = known_spectrum(values, 30, 0);
            const struct solver_setting *setting = &solver_settings[s];
            const mercer_matrix a = typed_copy(known.matrix, 30, 30, setting->type);
            mercer_eigenpairs runs[2] = {pairs_new(30, k, a.type), pairs_new(30, k, a.type)};
            for (size_t r = 0; r < 2; r++)
                cr_assert_eq(mercer_eigen(NULL, &setting->options, mercer_view_of(a), &runs[r]),
                             MERCER_OK);
            expect_pairs(&known, &runs[0], 16 * mercer_epsilon(a.type), "identity");
            cr_assert(pairs_identical(&runs[0], &runs[1]));
            pairs_free(&runs[0]);
            pairs_free(&runs[1]);
            free(a.data);
            known_free(&known);
        }
}

Test(spectra, tiny_matrices) {
    check_entries((double[]){1, 2, 2, 4, 2, 4, 4, 8, 2, 4, 4, 8, 4, 8, 8, 16}, 4, 3,
                  (double[]){25, 0, 0});
    check_entries((double[]){5, 2, 2, 2}, 2, 2, (double[]){6, 1});
    check_entries((double[]){3}, 1, 1, (double[]){3});
}

Test(spectra, any_magnitude) {
    mercer_context context = {0};
    for (size_t i = 0; i < (size_t)4 * SETTING_COUNT; i++) {
        const struct solver_setting *setting = &solver_settings[i / 4];
        static const double narrow[] = {1e-30, 1e30, 1e-36, 1e37};
        static const double wide[] = {1e-200, 1e200, 1e-300, 1e307};
        const double s = (setting->type == MERCER_F32 ? narrow : wide)[i % 4];
        known_matrix small = known_entries((double[]){5 * s, 2 * s, 2 * s, 2 * s}, 2);
        cr_assert_float_eq(small.values[0] / s, 6, 1e-14);
        expect_solved(&context, &small, 2, setting->options, setting->type);
        known_free(&small);

        double values[60];
        for (size_t j = 0; j < 60; j++)
            values[j] = s / (double)(j + 1);
        known_matrix larger = known_spectrum(values, 60, i + 1);
        expect_solved(&context, &larger, 5, setting->options, setting->type);
        known_free(&larger);
    }
    mercer_context_release(&context);
}

static known_matrix second_difference(size_t n) {
    known_matrix known = {n, new_doubles(n * n), new_doubles(n), new_doubles(n * n)};
    const double step = M_PI / (double)(n + 1);
    for (size_t i = 0; i < n; i++) {
        known.values[i] = 2 + 2 * cos((double)(i + 1) * step);
        for (size_t j = 0; j < n; j++) {
            const size_t turns = (n - i) * (j + 1) % (2 * n + 2);
            known.matrix[i * n + j] = i == j ? 2 : -(i == j + 1 || j == i + 1);
            known.vectors[i * n + j] = sqrt(2 / (double)(n + 1)) * sin((double)turns * step);
        }
    }
    return known;
}

Test(spectra, second_difference) {
    known_matrix known = second_difference(200);
    expect_solved_by_all(&known, 2);
    known_free(&known);
}

Test(spectra, capped_lanczos_reports_true_residuals) {
    known_matrix known = second_difference(200);
    const mercer_eigen_options capped = {MERCER_SOLVER_LANCZOS, .block = 4, .max_passes = 5};
    for (mercer_type type = MERCER_F32; type <= MERCER_F64; type++) {
        const mercer_matrix a = typed_copy(known.matrix, 200, 200, type);
        mercer_eigenpairs pairs = pairs_new(200, 2, type);
        cr_assert_eq(mercer_eigen(NULL, &capped, mercer_view_of(a), &pairs),
                     MERCER_ERROR_NOT_CONVERGED);
        cr_assert_eq(pairs.passes, 5);
        for (size_t i = 0; i < 2; i++) {
            cr_assert_gt(pairs.residuals[i], 1e-3);
            cr_assert_float_eq(pairs.residuals[i], residual_of(&known, &pairs, i, 1), 1e-5);
        }
        pairs_free(&pairs);
        free(a.data);
    }
    known_free(&known);
}

/* The vector of ones is in its null space. */
Test(spectra, centred_gram_matrix) {
    enum { N = 48 };
    double matrix[N * N], means[N] = {0}, mean = 0;
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j < N; j++) {
            matrix[i * N + j] = exp(-pow(sqrt((double)i) - sqrt((double)j), 2));
            means[i] += matrix[i * N + j] / N;
            mean += matrix[i * N + j] / (N * N);
        }
    for (size_t i = 0; i < (size_t)N * N; i++)
        matrix[i] += mean - (means[i / N] + means[i % N]);
    known_matrix known = known_entries(matrix, N);
    expect_solved_by_all(&known, 6);
    known_free(&known);
}

/* Its equal entries all round the same way, and so do long sums of them. */
Test(spectra, centred_identity) {
    static const size_t orders[] = {32, 38, 257, 700};
    for (size_t i = 0; i < MERCER_COUNT(orders); i++) {
        const size_t n = orders[i];
        /* The rows of the cosine transform, with the constant one last. */
        known_matrix known = {n, new_doubles(n * n), new_doubles(n), new_doubles(n * n)};
        for (size_t row = 0; row < n; row++) {
            const size_t frequency = n - 1 - row;
            known.values[row] = frequency > 0;
            for (size_t j = 0; j < n; j++) {
                known.matrix[row * n + j] = (row == j) - 1 / (double)n;
                known.vectors[row * n + j] =
                    sqrt((frequency ? 2 : 1) / (double)n) *
                    cos(M_PI * ((double)j + 0.5) * (double)frequency / (double)n);
            }
        }
        if (n < 300)
            expect_solved_by_all(&known, 20);
        for (size_t v = 0; runnable_variant(v); v++) {
            mercer_context context = context_for(runnable_variant(v));
            expect_solved(&context, &known, 20, solver_settings[1].options, MERCER_F32);
            mercer_context_release(&context);
        }
        known_free(&known);
    }
}

enum { CLUSTERED, GRADED, LOW_RANK, SLOWLY_DECAYING, INDEFINITE, FAMILY_COUNT };

static double family_value(size_t family, size_t i, size_t n, uint64_t *seed) {
    const size_t cluster = i / 7;
    switch (family) {
    case CLUSTERED:
        return 1 / (double)(1 + cluster) +
               random_entry(seed) * pow(10, -3 - (double)(cluster % 13));
    case GRADED:
        return pow(10, -16 * (double)i / (double)n);
    case LOW_RANK:
        return i < 4 ? 2 + random_entry(seed) : 0;
    case SLOWLY_DECAYING:
        return pow((double)(i + 1), -0.1);
    default:
        return random_entry(seed);
    }
}

Test(spectra, seeded_families) {
    for (uint64_t seed = 1, trial = 0; trial < (uint64_t)6 * FAMILY_COUNT; trial++) {
        double values[140];
        const size_t n = 2 + mercer_random(&seed) % 138;
        for (size_t i = 0; i < n; i++)
            values[i] = family_value(trial % FAMILY_COUNT, i, n, &seed);
        check_spectrum(values, n, seed, trial % 2 ? n : 1 + mercer_random(&seed) % (1 + n / 4));
    }
}

/* Copies of the matrix with diagonal |i - 10| and ones beside it, joined by `glue`. */
Test(spectra, wilkinson_and_glued_wilkinson) {
    static const double glues[] = {0, 1e-4, 1e-8, 1e-14};
    for (size_t g = 0; g < MERCER_COUNT(glues); g++) {
        const size_t n = g == 0 ? 21 : 4 * 21;
        double *matrix = new_doubles(n * n);
        for (size_t i = 0; i < n; i++) {
            matrix[i * n + i] = fabs((double)(i % 21) - 10);
            if (i > 0)
                matrix[i * n + i - 1] = matrix[(i - 1) * n + i] = i % 21 ? 1 : glues[g];
        }
        known_matrix known = known_entries(matrix, n);
        expect_solved_by_all(&known, n);
        expect_solved_by_all(&known, 9);
        known_free(&known);
        free(matrix);
    }
}

/* Past the order at which the reduction works in panels, and with the same bits on any threads. */
Test(spectra, large_dense_problem) {
    enum { N = 1300, K = 40 };
    double *values = new_doubles(N);
    for (size_t i = 0; i < N; i++)
        values[i] = 1 / (double)(i + 1);
    known_matrix known = known_spectrum(values, N, 5);
    for (size_t s = 0; s < 2; s++) {
        const struct solver_setting *setting = &solver_settings[s];
        const mercer_matrix a = typed_copy(known.matrix, N, N, setting->type);
        mercer_eigenpairs runs[2] = {pairs_new(N, K, a.type), pairs_new(N, K, a.type)};
        for (size_t r = 0; r < 2; r++) {
            mercer_context context = {.threads = 1 + 2 * r};
            cr_assert_eq(mercer_eigen(&context, &setting->options, mercer_view_of(a), &runs[r]),
                         MERCER_OK, "%s", context.message);
            mercer_context_release(&context);
        }
        expect_pairs(&known, &runs[0], 64 * mercer_epsilon(a.type), "large");
        cr_assert(pairs_identical(&runs[0], &runs[1]));
        pairs_free(&runs[0]);
        pairs_free(&runs[1]);
        free(a.data);
    }
    known_free(&known);
    free(values);
}
