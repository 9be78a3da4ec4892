/* Ranking, the verdict on strangers, and the refusal of wrong options and inputs. */
#include "fixtures.h"

#include "core/numbers.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16 };
static const mercer_fit_options pca = {.method = "pca"};

Test(predict, a_probe_far_from_the_gallery_or_from_the_subspace_is_unknown) {
    const mercer_model model = fitted(
        pca, points(TABLE(2, 0, 0, 1, 0, 10, 0, 11, 0), (const char *const[]){"A", "A", "B", "B"}));
    for (size_t threshold = 0; threshold <= 2; threshold += 2) { /* the model's own, then 2 */
        const mercer_match *m =
            predicted(model, view_of(TABLE(2, 0.4, 0, 5.5, 0, 0.4, 50)), 1, (double)threshold);
        cr_assert(m[0].known && !m[1].known && !m[2].known);
        cr_assert_str_eq(m[0].label, "A");
        cr_assert_float_eq(m[2].distance, 0.4, 1e-12);
    }
}

Test(predict, ranks_one_row_per_class) {
    const mercer_model model =
        fitted(pca, points(TABLE(1, 0, 1, 4, 9), (const char *const[]){"A", "A", "B", "C"}));
    const mercer_match *m = predicted(model, view_of(TABLE(1, 0.25)), 5, 0);
    const double distances[] = {0.25, 3.75, 8.75};
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(m[i].label[0], (char)('A' + i));
        cr_assert_eq(m[i].sample, i ? i + 1 : 0);
        cr_assert_float_eq(m[i].distance, distances[i], 1e-12);
    }
    cr_assert(!m[3].label && !m[4].label && !m[4].known);
}

Test(predict, every_method_names_members_and_rejects_strangers_and_noise) {
    const size_t sizes[] = {1, 2, 3, 5, 20};
    const mercer_samples strangers = portraits(SIDE, SIDE, 100, 60, 0, 1);
    mercer_samples noise = portraits(SIDE, SIDE, 0, 4, 0, 1);
    uint64_t state = 1;
    for (size_t k = 0; k < noise.values.rows * noise.values.cols; k++)
        ((uint8_t *)noise.values.data)[k] = mercer_random(&state) % 2 ? 255 : 0;
    for (size_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(all_methods); i++) {
        const size_t people = sizes[i % COUNT_OF(sizes)];
        const char *method = all_methods[i / COUNT_OF(sizes)];
        if (people == 1 && (!strcmp(method, "fisher") || !strcmp(method, "kfd")))
            continue;
        const mercer_samples train = portraits(SIDE, SIDE, 0, people, 0, 5);
        const mercer_model model = fitted(options_for(method), train);
        cr_expect_eq(share_named(model, train), 1, "%s, %zu people", method, people);
        cr_expect_geq(share_named(model, portraits(SIDE, SIDE, 0, people, 5, 10)), 0.6,
                      "%s, %zu people", method, people);
        cr_expect_leq(share_known(model, strangers), 0.2, "%s, %zu people", method, people);
        cr_expect_eq(share_known(model, noise), 0, "%s, %zu people", method, people);
        cr_expect_eq(strstr(described(model).threshold_rule, "fallback") != NULL, people <= 5);
    }
}

Test(predict, a_higher_false_accept_rate_raises_the_threshold) {
    const mercer_samples train = portraits(SIDE, SIDE, 0, 30, 0, 3);
    const mercer_samples strangers = portraits(SIDE, SIDE, 100, 300, 0, 1);
    const double rates[] = {0.001, 0.1, 0.5};
    double previous = 0;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        const mercer_model model =
            fitted((mercer_fit_options){"pca", .false_accept = rates[i]}, train);
        cr_assert_gt(described(model).threshold, previous);
        previous = described(model).threshold;
        const double accepted = share_known(model, strangers);
        cr_assert(accepted <= 2 * rates[i] + 0.01 && accepted >= rates[i] / 4 - 0.01, "%g for %g",
                  accepted, rates[i]);
    }
}

Test(predict, photos_under_two_labels_go_to_the_first_and_spare_the_threshold) {
    size_t rows[44];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = i % 36;
    mercer_samples train = rows_of(portraits(SIDE, SIDE, 0, 9, 0, 4), rows, COUNT_OF(rows));
    for (size_t i = 36; i < COUNT_OF(rows); i++)
        ((const char **)train.labels)[i] = i < 40 ? "copy" : "other copy";
    for (size_t m = 0; m < 12; m++) {
        const mercer_model model = fitted(options_for(all_methods[m]), train);
        const mercer_match *matches = predicted(model, train.values, 1, 0);
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            cr_assert_eq(matches[i].sample, rows[i], "%s", all_methods[m]);
        cr_assert_geq(share_named(model, portraits(SIDE, SIDE, 0, 9, 4, 3)), 0.8, "%s",
                      all_methods[m]);
    }
}

/* Splits the 40 people into 30 members, with five training images each, and 10 strangers. */
static void split_orl(mercer_samples all, uint64_t seed, mercer_samples parts[3]) {
    size_t people[40], rows[3][400], counts[3] = {0};
    for (size_t i = 0; i < 40; i++) {
        const size_t j = mercer_random(&seed) % (i + 1);
        people[i] = j < i ? people[j] : i;
        people[j] = i;
    }
    for (size_t i = 0; i < 40; i++) {
        for (size_t shot = 0, wanted = 5; shot < 10; shot++) {
            const bool trains = mercer_random(&seed) % (10 - shot) < wanted;
            const size_t part = i >= 30 ? 2 : !trains;
            wanted -= trains;
            rows[part][counts[part]++] = 10 * people[i] + shot;
        }
    }
    for (size_t part = 0; part < 3; part++)
        parts[part] = rows_of(all, rows[part], counts[part]);
}

Test(predict, calibration_holds_on_orl) {
    const char *folder = getenv("MERCER_DATA");
    if (!folder)
        cr_skip_test("MERCER_DATA is not set");
    char path[4096];
    snprintf(path, sizeof path, "%s/orl", folder);
    mercer_dataset orl;
    ASSERT_OK(mercer_dataset_read(&context, path,
                                  &(mercer_dataset_options){.width = 46, .height = 56}, &orl));
    cr_assert_eq(orl.samples.values.rows, 400);
    double named = 0, accepted = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        mercer_samples parts[3];
        split_orl(orl.samples, seed, parts);
        const mercer_model model = fitted((mercer_fit_options){"pca", .dim = 50}, parts[0]);
        named += share_named(model, parts[1]) / 10;
        accepted += share_known(model, parts[2]) / 10;
    }
    cr_assert(accepted <= 0.1 && named >= 0.6, "%g of strangers, %g of members", accepted, named);
    mercer_dataset_free(&orl);
}

Test(predict, probes_of_another_scale_or_length_are_refused) {
    const mercer_samples train = portraits(4, 6, 0, 3, 0, 2);
    const mercer_model model = fitted(pca, train);
    mercer_match matches[6];
    const table floats = table_from(train.values);
    cr_assert_lt(predicted(model, view_of(floats), 1, 0)->distance, 1e-9);
    floats.at[3] = 255;
    assert_refused(mercer_predict(&context, &model, NULL, view_of(floats), matches),
                   MERCER_ERROR_DATA, "255");
    floats.at[3] = NAN;
    assert_refused(mercer_predict(&context, &model, NULL, view_of(floats), matches),
                   MERCER_ERROR_NOT_FINITE, "NaN");
    assert_refused(
        mercer_predict(&context, &model, NULL, portraits(5, 5, 0, 1, 0, 1).values, matches),
        MERCER_ERROR_ARGUMENT, "takes 24");
    const mercer_samples turned = portraits(6, 4, 5, 1, 0, 1);
    assert_refused(mercer_enroll(&context, &model, &turned, &(mercer_buffer){0}),
                   MERCER_ERROR_ARGUMENT, "4x6");
}

Test(predict, a_model_without_labels_only_transforms) {
    mercer_samples samples = portraits(4, 6, 0, 3, 0, 2);
    samples.labels = NULL;
    const mercer_model model = fitted((mercer_fit_options){0}, samples);
    cr_assert_str_eq(described(model).options.method, "kpca");
    cr_assert_eq(transformed(model, samples.values).cols, 5);
    mercer_match matches[6];
    assert_refused(mercer_predict(&context, &model, NULL, samples.values, matches),
                   MERCER_ERROR_DATA, "no labels");
    assert_refused(fit_status((mercer_fit_options){.method = "kfd"}, samples),
                   MERCER_ERROR_ARGUMENT, "needs labels");
}

Test(options, wrong_or_ignored_ones_are_refused_with_what_is_accepted) {
    const struct {
        mercer_fit_options options;
        const char *words;
    } cases[] = {{{.method = "lbph"}, "pca, kpca, u2d-pca"},
                 {{"pca", .kernel.sigma = 1}, "does not take --sigma; it takes --dim"},
                 {{"kpca", .dim2d = 3}, "--dim2d"},
                 {{"kpca", .kernel.degree = 2}, "degree"},
                 {{"kpca", .kernel.type = MERCER_KERNEL_DISTANCE}, "linear, poly or gaussian"},
                 {{"kpca", .seed = 3}, "--landmarks"},
                 {{"kpca", .sigma_columns = 1}, "ROWS,COLUMNS"},
                 {{"b2d-pca-1", .columns = true}, "--side"},
                 {{"b2d-pca-1", .metric = MERCER_METRIC_COLUMNS}, "u2d-pca"},
                 {{"u2d-pca", .features = MERCER_FEATURES_GRADIENTS}, "--features"},
                 {{"pc2a", .beta = 1}, "--beta"},
                 {{"pc2a", .alpha = -1}, "negative"},
                 {{"spca", .power = NAN}, "--power"},
                 {{"pca", .false_accept = 1}, "--false-accept"},
                 {{"pca", .precision = MERCER_U8}, "f32 or f64"}};
    const mercer_samples samples = portraits(8, 8, 0, 3, 0, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(fit_status(cases[i].options, samples), MERCER_ERROR_ARGUMENT,
                       cases[i].words);
}

Test(options, plain_rows_are_not_images) {
    mercer_samples samples = portraits(8, 8, 0, 3, 0, 2);
    samples.width = samples.height = 0;
    const mercer_fit_options cases[] = {{.method = "u2d-pca"},
                                        {.method = "spca"},
                                        {"pca", .mirror = true},
                                        {"pca", .features = MERCER_FEATURES_GRADIENTS}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(fit_status(cases[i], samples), MERCER_ERROR_ARGUMENT, "needs images");
}

/* The pages are never touched, so the refusal comes before any work. */
Test(options, a_fit_past_the_budget_is_refused_with_the_option_that_helps) {
    void *pixels = calloc(60000, 784);
    const mercer_samples samples = {{pixels, 60000, 784, 0, MERCER_U8}, 28, 28, NULL};
    context.memory = (size_t)1 << 30;
    assert_refused(fit_status((mercer_fit_options){.method = "u2d-kpca"}, samples),
                   MERCER_ERROR_MEMORY, "--landmarks");
    free(pixels);
}
