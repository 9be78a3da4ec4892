/* Small kernel PCA problems with known answers. */
#include "fixtures.h"

#include <math.h>

static const mercer_fit_options linear_kpca = {.kernel.type = MERCER_KERNEL_LINEAR};

static table eigenvalues(mercer_model model) {
    return table_from(described(model).eigenvalues);
}

static mercer_fit_options squared(double coef0) {
    return (mercer_fit_options){
        .kernel = {MERCER_KERNEL_POLY, 2, 1, coef0, 0, MERCER_NORMALIZE_NONE}};
}

Test(kpca, polynomial_eigenvalues) {
    const mercer_model model = fitted(squared(1), points(TABLE(2, 1, 0, 0, 1, 1, 1), NULL));
    assert_same_values(eigenvalues(model), TABLE(2, 3, 7.0 / 3), 1e-12, "eigenvalues");
}

Test(kpca, an_indefinite_kernel_with_no_positive_component_is_an_error) {
    assert_refused(fit_status(squared(-1), points(TABLE(1, 0, 1), NULL)), MERCER_ERROR_DATA,
                   "positive");
}

Test(kpca, the_dimension_is_lowered_to_the_rank) {
    const table x = TABLE(2, 0, 0, 3, 4, 6, 8);
    mercer_fit_options options = linear_kpca;
    options.dim = 3;
    const mercer_model model = fitted(options, points(x, NULL));
    cr_assert_eq(described(model).options.dim, 1);
    assert_same_values(eigenvalues(model), TABLE(1, 50), 1e-12, "eigenvalue");
    assert_same_values(transformed(model, view_of(x)), TABLE(1, 5, 0, -5), 1e-12, "scores");
}

Test(kpca, signs_are_the_same_for_every_isa_and_thread_count) {
    const table x = TABLE(1, 0, 1, 5);
    for (size_t i = 0; i < 4; i++) {
        mercer_context_release(&context);
        context = (mercer_context){.isa = i % 2 ? MERCER_ISA_GENERIC : MERCER_ISA_BEST,
                                   .threads = 1 + i / 2};
        const mercer_model model = fitted(linear_kpca, points(x, NULL));
        assert_same_values(eigenvalues(model), TABLE(1, 14), 1e-12, "eigenvalue");
        assert_same_values(transformed(model, view_of(x)), TABLE(1, -2, -1, 3), 1e-12, "scores");
    }
}

Test(kpca, reconstruction_restores_the_mean) {
    const table x = TABLE(2, 100, 7, 104, 7);
    assert_same_values(reconstructed(fitted(linear_kpca, points(x, NULL)), view_of(x)), x, 1e-14,
                       "inputs");
}

Test(kpca, the_default_sigma_follows_the_scale_and_a_narrow_kernel_is_flagged) {
    const mercer_samples raw = points(TABLE(1, 0, 128, 255), NULL);
    const mercer_model model = fitted((mercer_fit_options){0}, raw);
    const mercer_model scaled =
        fitted((mercer_fit_options){0}, points(TABLE(1, 0, 128.0 / 255, 1), NULL));
    assert_same_values(eigenvalues(model), eigenvalues(scaled), 1e-12, "eigenvalues");
    cr_assert_not(described(model).near_identity);
    cr_assert(described(fitted((mercer_fit_options){.kernel.gamma = 1}, raw)).near_identity);
}

Test(kpca, the_described_options_repeat_the_fit) {
    const mercer_samples samples = portraits(12, 14, 0, 9, 0, 3);
    for (size_t i = 0; i < 2 * COUNT_OF(all_methods); i++) {
        const mercer_fit_options options = {all_methods[i / 2],
                                            .precision = i % 2 ? MERCER_F32 : MERCER_F64};
        const mercer_model model = fitted(options, samples);
        const table first = transformed(model, samples.values);
        const table second = transformed(fitted(described(model).options, samples), samples.values);
        assert_same_distances(second, second, first, first, i % 2 ? 1e-4 : 1e-12, options.method);
    }
}

Test(kpca, linear_nystrom_equals_pca_even_with_a_repeated_landmark) {
    mercer_fit_options options = linear_kpca;
    options.landmarks = 4;
    const table x = TABLE(2, 10, 1, 14, 1, 10, 3, 14, 3, 10, 1);
    assert_same_values(eigenvalues(fitted(options, points((table){x.at, 4, 2}, NULL))),
                       TABLE(2, 16, 4), 1e-9, "four");
    options.landmarks = 5;
    assert_same_values(eigenvalues(fitted(options, points(x, NULL))),
                       TABLE(2, 12 + sqrt(54.4), 12 - sqrt(54.4)), 1e-9, "five");
}

Test(kpca, identical_images_are_an_error_for_every_method) {
    for (size_t person = 0; person < 10; person++) {
        mercer_samples samples =
            rows_of(portraits(9, 11, person, 1, 0, 1), (const size_t[]){0, 0, 0}, 3);
        samples.labels = (const char *const[]){"a", "a", "b"};
        for (size_t m = 0; m < COUNT_OF(all_methods); m++)
            assert_refused(fit_status((mercer_fit_options){.method = all_methods[m]}, samples),
                           MERCER_ERROR_DATA, "do not vary");
    }
}

Test(kpca, a_large_offset_costs_pca_no_accuracy) {
    for (size_t i = 0; i < 4; i++) {
        const bool narrow = i % 2;
        const double offset = narrow ? 1e4 : 1.7e9;
        table x = table_from(portraits(4, 5, 0, i < 2 ? 8 : 60, 0, 1).values);
        for (size_t k = 0; k < x.rows * x.cols; k++)
            x.at[k] = 5 * x.at[k] + offset;
        mercer_samples samples = points(x, NULL);
        samples.values = narrow ? narrowed(x) : view_of(x);
        const mercer_fit_options options = {"pca", 5, .precision = samples.values.type};
        const mercer_model model = fitted(options, samples);
        x = table_from(samples.values);
        for (size_t k = 0; k < x.rows * x.cols; k++)
            x.at[k] -= offset;
        assert_same_values(
            eigenvalues(model),
            eigenvalues(fitted((mercer_fit_options){"pca", .dim = 5}, points(x, NULL))),
            narrow ? 1e-5 : 1e-10, "eigenvalues");
    }
}

Test(kpca, many_images_default_to_f32) {
    mercer_samples samples = portraits(6, 6, 0, 100, 0, 10);
    const mercer_model wide =
        fitted((mercer_fit_options){"kpca", .dim = 5, .precision = MERCER_F64}, samples);
    const mercer_model narrow = fitted((mercer_fit_options){"kpca", .dim = 5}, samples);
    cr_assert_eq(described(narrow).options.precision, MERCER_F32);
    assert_same_values(eigenvalues(narrow), eigenvalues(wide), 1e-5, "eigenvalues");
    samples.labels = NULL;
    const mercer_fit_options plain = {.dim = 5};
    cr_assert_eq(described(fitted(plain, samples)).options.precision, MERCER_F32);
    samples.values.rows--;
    cr_assert_eq(described(fitted(plain, samples)).options.precision, MERCER_F64);
}

Test(kpca, bad_numbers_are_named) {
    const mercer_fit_options pca = {"pca", .precision = MERCER_F32};
    assert_refused(fit_status(pca, points(TABLE(2, 0, 1, NAN, 2), NULL)), MERCER_ERROR_NOT_FINITE,
                   "row 1");
    assert_refused(fit_status(pca, points(TABLE(3, 0, 1e30, 0, 1e30, 2, 3), NULL)),
                   MERCER_ERROR_OVERFLOW, "f32");
    assert_refused(fit_status(pca, points(TABLE(1, 0, 1e30, 3), NULL)), MERCER_ERROR_OVERFLOW,
                   "f32");
    assert_refused(fit_status(pca, points(TABLE(2, 0, 1), NULL)), MERCER_ERROR_DATA, "two samples");
}
