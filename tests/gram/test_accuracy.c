/* The accuracy promises, on inputs chosen to break the usual formulas. */
#include "support/reference.h"

#include <criterion/criterion.h>

static const mercer_type precisions[] = {MERCER_F32, MERCER_F64};

static mercer_kernel gaussian(double gamma) {
    return (mercer_kernel){.type = MERCER_KERNEL_GAUSSIAN, .gamma = gamma};
}

static void expect_unit_diagonal_and_symmetry(mercer_matrix out) {
    bool right = true;
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j <= i; j++)
            right &= entry_at(out, i, j) == entry_at(out, j, i) &&
                     (i == j ? entry_at(out, i, j) == 1 : entry_at(out, i, j) <= 1);
    cr_expect(right);
}

/* K(x, x), K(x, a copy) and one query, in both precisions and on every variant. Frees x. */
static void expect_promise(mercer_kernel kernel, mercer_matrix x) {
    const mercer_matrix copy = guarded_matrix(x.rows, x.cols, 1, x.type);
    mercer_convert(runnable_variant(0), array_of(copy), array_of(x));
    mercer_matrix query = copy;
    query.rows = 1;
    for (size_t v = 0; runnable_variant(v); v++) {
        mercer_context context = context_for(runnable_variant(v));
        for (size_t p = 0; p < MERCER_COUNT(precisions); p++) {
            const double promise = precisions[p] == MERCER_F32 ? 1e-5 : 1e-12;
            const mercer_matrix out = guarded_matrix(x.rows, x.rows, 0, precisions[p]);
            const mercer_matrix probes[] = {x, copy, query};
            for (size_t i = 0; i < MERCER_COUNT(probes); i++) {
                mercer_matrix part = out;
                part.rows = probes[i].rows;
                cr_assert_eq(mercer_gram_cross(&context, &kernel, mercer_view_of(probes[i]),
                                               mercer_view_of(x), part),
                             MERCER_OK, "%s", context.message);
                const double error = reference_error(&kernel, probes[i], x, part, false);
                cr_expect_leq(error, promise, "%s, %s, probes %zu, gamma %g: %g",
                              runnable_variant(v)->name, mercer_type_name(out.type), i,
                              kernel.gamma, error);
                cr_expect(entry_at(out, 0, 0) == 1, "a copy is not at distance 0");
                if (i == 0)
                    expect_unit_diagonal_and_symmetry(out);
            }
            guarded_matrix_free(out);
        }
        mercer_context_release(&context);
    }
    guarded_matrix_free(copy);
    guarded_matrix_free(x);
}

/* Row i is the first row of its cluster, uniform in centre +- spread, plus noise. */
static mercer_matrix clusters(mercer_type type, size_t length, double centre, double spread,
                              double noise) {
    enum { ROWS = 12, CLUSTERS = 3 };
    const mercer_matrix x = guarded_matrix(ROWS, length, 0, type);
    uint64_t noise_seed = 5;
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t seed = i % CLUSTERS;
        for (size_t k = 0; k < length; k++)
            entry_put(x, i, k,
                      centre + spread * (2 * random_fraction(&seed) - 1) +
                          noise * random_fraction(&noise_seed));
    }
    return x;
}

Test(gaussian, close_points_far_from_the_mean) {
    const float points[] = {30000, 30002, -60002, 7, 8};
    for (size_t n = 3; n <= 5; n += 2) { /* on the direct path, then the blocked one */
        float k[25];
        const mercer_kernel kernel = gaussian(0.25);
        cr_assert_eq(mercer_gram(NULL, &kernel, (mercer_view){points, n, 1, 0, MERCER_F32},
                                 (mercer_matrix){k, n, n, 0, MERCER_F32}),
                     MERCER_OK);
        cr_expect_float_eq(k[1], 0.3678794, 1e-7);
    }
}

Test(gaussian, long_rows_that_differ_in_one_place) {
    const mercer_matrix x = guarded_matrix(6, 4096, 0, MERCER_F32);
    uint64_t seed = 0;
    fill_uniform(x, &seed, 200, 200);
    entry_put(x, 1, 77, 201);
    float k[36];
    const mercer_kernel kernel = gaussian(1);
    cr_assert_eq(
        mercer_gram(NULL, &kernel, mercer_view_of(x), (mercer_matrix){k, 6, 6, 0, MERCER_F32}),
        MERCER_OK);
    cr_expect_float_eq(k[1], 0.3678794, 1e-6);
    cr_expect(k[0] == 1 && k[2] == 1 && k[7] == 1);
    expect_promise(kernel, x);
}

Test(gaussian, tight_clusters_at_every_degree_of_cancellation) {
    for (int power = 0; power < 14; power++) {
        const double noise = pow(0.3, power);
        expect_promise(gaussian(0.1 / noise / noise), clusters(MERCER_F32, 70, 5, 1, noise));
        expect_promise(gaussian(0.1 / noise / noise), clusters(MERCER_F64, 70, 1.7e9, 1, noise));
    }
}

/* All terms of a sum are equal, so their rounding errors do not average out. */
Test(gaussian, constant_rows) {
    uint64_t seed = 9;
    for (int trial = 0; trial < 24; trial++) {
        const mercer_matrix x = guarded_matrix(8, 200 + random_below(&seed, 900), 0, MERCER_F32);
        for (size_t i = 0; i < x.rows; i++) {
            const double value = (i % 2 ? 1 : -1) * (1 + 0.02 * random_fraction(&seed));
            for (size_t k = 0; k < x.cols; k++)
                entry_put(x, i, k, value);
        }
        expect_promise(gaussian((0.3 + 0.1 * trial) / (double)x.cols), x);
    }
}

Test(gaussian, any_magnitude) {
    for (int power = -36; power <= 36; power += 9) {
        const double size = pow(10, power), huge = pow(size, 8);
        expect_promise((mercer_kernel){.type = MERCER_KERNEL_GAUSSIAN, .sigma = size},
                       clusters(MERCER_F32, 9, 0, 3 * size, size));
        expect_promise((mercer_kernel){.type = MERCER_KERNEL_GAUSSIAN, .sigma = huge},
                       clusters(MERCER_F64, 9, 0, 3 * huge, huge));
        expect_promise(gaussian(1), clusters(MERCER_F32, 9, 0, size, 1));
        expect_promise(gaussian(1), clusters(MERCER_F64, 9, 0, huge, 1));
        expect_promise(gaussian(huge), clusters(MERCER_U8, 9, 100, 50, 2));
    }
    expect_promise(gaussian(1), clusters(MERCER_F32, 9, 0, 3e38, 0));
    expect_promise(gaussian(1), clusters(MERCER_F64, 9, 0, 1.7e308, 0));
}

Test(gaussian, normalised_samples_with_a_narrow_kernel) {
    for (mercer_normalize how = MERCER_NORMALIZE_UNIT; how <= MERCER_NORMALIZE_ZSCORE; how++) {
        const mercer_kernel kernel = {
            .type = MERCER_KERNEL_GAUSSIAN, .gamma = 2000, .normalize = how};
        expect_promise(kernel, clusters(MERCER_U8, 90, 120, 100, 4));
        expect_promise(kernel, clusters(MERCER_F32, 90, 1e25, 1e25, 4e23));
    }
}

Test(gaussian, default_sigma_follows_the_scale_of_the_data) {
    static const double scales[] = {1, 1.0 / 255, 1e-200, 1e200};
    const double variance = (128.0 * 128 + 255 * 255) / 3 - 383.0 * 383 / 9;
    for (size_t i = 0; i < MERCER_COUNT(scales); i++) {
        const double points[] = {0, 128 * scales[i], 255 * scales[i]};
        double k[9];
        cr_assert_eq(mercer_gram(NULL, NULL, (mercer_view){points, 3, 1, 0, MERCER_F64},
                                 (mercer_matrix){k, 3, 3, 0, MERCER_F64}),
                     MERCER_OK);
        cr_expect_float_eq(k[1], exp(-128.0 * 128 / 2 / variance), 1e-14);
    }
}

Test(bytes, sums_are_exact_past_32_bits) {
    const mercer_matrix x = guarded_matrix(5, 70000, 0, MERCER_U8); /* all 255 */
    memset(mercer_at(array_of(x), 1, 0), 0, x.cols);
    for (size_t v = 0; runnable_variant(v); v++) {
        mercer_context context = context_for(runnable_variant(v));
        for (size_t n = 2; n <= 5; n += 3) {
            double dots[25], distances[25];
            const mercer_view view = {x.data, n, x.cols, 0, MERCER_U8};
            mercer_gram(&context, &(mercer_kernel){.type = MERCER_KERNEL_LINEAR}, view,
                        (mercer_matrix){dots, n, n, 0, MERCER_F64});
            mercer_gram(&context, &(mercer_kernel){.type = MERCER_KERNEL_DISTANCE}, view,
                        (mercer_matrix){distances, n, n, 0, MERCER_F64});
            cr_expect(dots[0] == 4551750000.0 && dots[1] == 0 && distances[1] == 4551750000.0);
        }
        mercer_context_release(&context);
    }
    guarded_matrix_free(x);
}

Test(poly, small_example) {
    const float points[] = {1, 0, 0, 1, 1, 1};
    const double expected[] = {4, 1, 4, 1, 4, 4, 4, 4, 9};
    double k[9];
    const mercer_kernel kernel = {.type = MERCER_KERNEL_POLY, .degree = 2, .coef0 = 1};
    cr_assert_eq(mercer_gram(NULL, &kernel, (mercer_view){points, 3, 2, 0, MERCER_F32},
                             (mercer_matrix){k, 3, 3, 0, MERCER_F64}),
                 MERCER_OK);
    for (size_t i = 0; i < 9; i++)
        cr_expect_eq(k[i], expected[i]);
}

Test(poly, a_sample_with_nothing_to_scale_becomes_zero) {
    const double points[] = {0.1, 0.1, 0.1, 1, 2, 4, 0, 0, 0, 3, 1, 2};
    double k[16];
    const mercer_kernel kernel = {.type = MERCER_KERNEL_POLY, .normalize = MERCER_NORMALIZE_ZSCORE};
    cr_assert_eq(mercer_gram(NULL, &kernel, (mercer_view){points, 4, 3, 0, MERCER_F64},
                             (mercer_matrix){k, 4, 4, 0, MERCER_F64}),
                 MERCER_OK);
    cr_expect(k[0] == 0 && k[1] == 0 && k[10] == 0);
    cr_expect_float_eq(k[5], 1, 1e-14);
}
