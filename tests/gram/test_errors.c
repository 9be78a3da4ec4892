#include "support/support.h"

#include <criterion/criterion.h>

static void expect_refusal(mercer_kernel kernel, mercer_matrix x, mercer_status status,
                           const char *words) {
    mercer_context context = {0};
    const mercer_matrix out = guarded_matrix(x.rows, x.rows, 0, MERCER_F32);
    cr_expect_eq(mercer_gram(&context, &kernel, mercer_view_of(x), out), status, "%s", words);
    cr_expect_not_null(strstr(context.message, words), "\"%s\" lacks \"%s\"", context.message,
                       words);
    guarded_matrix_free(out);
    mercer_context_release(&context);
}

Test(errors, overflow_suggests_normalising_or_f64) {
    const mercer_matrix pixels = guarded_matrix(9, 644, 0, MERCER_U8);
    const mercer_kernel kernel = {.type = MERCER_KERNEL_POLY, .degree = 10};
    expect_refusal(kernel, pixels, MERCER_ERROR_OVERFLOW, "normalise");
    expect_refusal(kernel, pixels, MERCER_ERROR_OVERFLOW, "f64");
    guarded_matrix_free(pixels);
}

Test(errors, a_value_that_is_not_finite_is_named_on_every_path) {
    uint64_t seed = 1;
    for (size_t rows = 2; rows < 30; rows += 9) {
        const mercer_matrix x = guarded_matrix(rows, 40, 0, rows % 2 ? MERCER_F32 : MERCER_F64);
        for (unsigned trial = 0; trial < 4 * 3 * 2 * 2; trial++) {
            mercer_kernel kernel = {.type = MERCER_KERNEL_LINEAR + trial % 4,
                                    .normalize = MERCER_NORMALIZE_NONE + trial / 4 % 3};
            kernel.gamma = kernel.type == MERCER_KERNEL_GAUSSIAN ? trial / 12 % 2 : 0;
            fill_uniform(x, &seed, 0, 1);
            entry_put(x, 1, 37, trial < 24 ? NAN : -INFINITY);
            expect_refusal(kernel, x, MERCER_ERROR_NOT_FINITE,
                           trial < 24 ? "a NaN at row 1, column 37"
                                      : "an infinity at row 1, column 37");
        }
        guarded_matrix_free(x);
    }
}

Test(errors, identical_samples_have_no_default_sigma) {
    uint64_t seed = 2;
    for (unsigned trial = 0; trial < 60; trial++) {
        const mercer_matrix x = guarded_matrix(3, 17, 0, MERCER_U8 + trial % 3);
        for (size_t k = 0; k < x.cols; k++) {
            const double value = 255 * random_fraction(&seed);
            for (size_t i = 0; i < x.rows; i++)
                entry_put(x, i, k, value);
        }
        expect_refusal((mercer_kernel){.normalize = trial % 4}, x, MERCER_ERROR_DATA,
                       "do not vary");
        guarded_matrix_free(x);
    }
}

Test(errors, a_parameter_that_the_kernel_would_ignore) {
    const mercer_matrix x = guarded_matrix(4, 4, 0, MERCER_U8);
    expect_refusal((mercer_kernel){.degree = 2}, x, MERCER_ERROR_ARGUMENT, "only to the poly");
    expect_refusal((mercer_kernel){.type = MERCER_KERNEL_POLY, .sigma = 1}, x,
                   MERCER_ERROR_ARGUMENT, "sigma");
    expect_refusal((mercer_kernel){.type = MERCER_KERNEL_LINEAR, .gamma = 1}, x,
                   MERCER_ERROR_ARGUMENT, "gamma");
    expect_refusal((mercer_kernel){.gamma = 1, .sigma = 1}, x, MERCER_ERROR_ARGUMENT, "not both");
    expect_refusal((mercer_kernel){.gamma = -1}, x, MERCER_ERROR_ARGUMENT, "positive");
    guarded_matrix_free(x);
}

Test(errors, wrong_shapes_and_types) {
    float data[16] = {1};
    const mercer_matrix out = {data + 8, 2, 2, 0, MERCER_F32};
    const mercer_view views[] = {
        {NULL, 2, 2, 0, MERCER_F32}, {data, 0, 2, 0, MERCER_F32},
        {data, 2, 2, 1, MERCER_F32}, {data, 2, 2, 0, 0},
        {data, 3, 2, 0, MERCER_F32}, {data, 2, SIZE_MAX / 4, 0, MERCER_F32}};
    for (size_t i = 0; i < MERCER_COUNT(views); i++)
        cr_expect_eq(mercer_gram(NULL, NULL, views[i], out), MERCER_ERROR_ARGUMENT, "view %zu", i);
    cr_expect_eq(mercer_gram_cross(NULL, NULL, (mercer_view){data, 2, 3, 0, MERCER_F32},
                                   (mercer_view){data, 2, 2, 0, MERCER_F32}, out),
                 MERCER_ERROR_ARGUMENT);
}
