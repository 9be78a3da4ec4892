/* The model's bytes, and the calls that make one model from another. */
#include "fixtures.h"

#include "recog/model.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16 };
static const mercer_fit_options pca = {.method = "pca"};

static mercer_model removed(mercer_model model, const char *label) {
    mercer_buffer buffer = {0};
    ASSERT_OK(mercer_remove(&context, &model, label, &buffer));
    return opened(buffer);
}

static void assert_same_bytes(mercer_model a, mercer_model b, const char *what) {
    cr_assert(a.size == b.size && memcmp(a.data, b.data, a.size) == 0, "%s", what);
}

Test(model, a_cut_or_any_flipped_bit_is_refused_as_damage) {
    const mercer_model model = fitted(pca, portraits(4, 3, 0, 2, 0, 2));
    unsigned char *bytes = memcpy(lasting(model.size + 8, 1), model.data, model.size);
    mercer_model damaged;
    for (size_t size = 0; size < model.size; size++)
        cr_assert_eq(mercer_model_open(NULL, bytes, size, &damaged), MERCER_ERROR_FORMAT);
    for (size_t bit = 0; bit < 8 * model.size; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        if (mercer_model_open(&context, bytes, model.size, &damaged) != MERCER_ERROR_FORMAT ||
            !strstr(context.message, "damaged"))
            cr_assert_fail("bit %zu: %s", bit, context.message);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    memmove(bytes + 4, bytes, model.size);
    assert_refused(mercer_model_open(&context, bytes + 4, model.size, &damaged),
                   MERCER_ERROR_ARGUMENT, "aligned");
}

/* Any status will do, but an answer must be in range, and a sanitiser must stay quiet. */
static void use_in_every_way(const mercer_model *model, const mercer_samples *probes) {
    const mercer_model_info info = described(*model);
    mercer_match matches[2];
    if (mercer_predict(&context, model, &(mercer_predict_options){.top = 2}, probes->values,
                       matches) == MERCER_OK)
        cr_assert(matches[0].class_index < info.classes && matches[0].sample < info.samples);
    double features[256] = {0}, image[256];
    if (info.feature_length <= COUNT_OF(features))
        mercer_reconstruct(&context, model,
                           (mercer_view){features, 1, info.feature_length, 0, MERCER_F64},
                           (mercer_matrix){image, 1, probes->values.cols, 0, MERCER_F64});
    mercer_buffer out = {0};
    mercer_export(&context, model, &out);
    mercer_buffer_free(&context, &out);
    mercer_enroll(&context, model, probes, &out);
    mercer_buffer_free(&context, &out);
    mercer_remove(&context, model, "p1", &out);
    mercer_buffer_free(&context, &out);
}

Test(model, wrong_fields_behind_a_right_checksum_are_refused_or_harmless) {
    const mercer_fit_options kinds[] = {{"kpca", .mirror = true},
                                        {"b2d-pca-2", .dim2d = 2},
                                        {"u2d-kpca", 2, .metric = MERCER_METRIC_COLUMNS},
                                        {.method = "spca"},
                                        {"kfd", .features = MERCER_FEATURES_GRADIENTS}};
    const mercer_samples probe = portraits(8, 9, 5, 1, 0, 1);
    size_t refused = 0, accepted = 0;
    for (size_t k = 0; k < 2 * COUNT_OF(kinds); k++) {
        mercer_model model = fitted(kinds[k / 2], portraits(8, 9, 0, 3, 0, 2)), changed;
        model = k % 2 ? exported(model) : model;
        const size_t steps = ((const mercer_model_header *)model.data)->step_count;
        const size_t fields =
            (sizeof(mercer_model_header) + steps * sizeof(mercer_stored_step)) / 4;
        uint32_t *words = malloc(model.size);
        for (size_t trial = 4 * 5; trial < fields * 5; trial++) {
            memcpy(words, model.data, model.size);
            const uint32_t old = words[trial / 5],
                           values[] = {0, old + 1, old - 1, old + 65536, UINT32_MAX};
            words[trial / 5] = values[trial % 5];
            ((mercer_model_header *)(void *)words)->checksum =
                mercer_model_checksum(words, model.size);
            const bool opens =
                mercer_model_open(&context, words, model.size, &changed) == MERCER_OK;
            if (opens && old != words[trial / 5])
                use_in_every_way(&changed, &probe);
            *(opens ? &accepted : &refused) += 1;
        }
        free(words);
    }
    cr_assert(refused > 0 && accepted > 0);
}

Test(model, holds_its_images_once) {
    const mercer_samples samples = portraits(46, 56, 0, 10, 0, 2);
    const size_t pixels = samples.values.rows * samples.values.cols;
    for (size_t m = 0; m < 2; m++) {
        const mercer_model model = fitted((mercer_fit_options){.method = all_methods[m]}, samples);
        cr_assert_lt(model.size, pixels * 5 / 4);
        cr_assert_arr_eq(mercer_model_samples(&model).data, samples.values.data, pixels);
    }
}

Test(model, labels_are_kept_as_they_are_in_order_of_appearance) {
    const char *const labels[] = {"Zoë 李", "<b>&\"x", "Zoë 李", "=1+1", "<b>&\"x"};
    const mercer_model model = fitted(pca, points(TABLE(1, 0, 10, 1, 20, 11), labels));
    cr_assert_str_eq(mercer_model_label(&model, 0), labels[0]);
    cr_assert_str_eq(mercer_model_label(&model, 1), labels[1]);
    cr_assert_str_eq(mercer_model_label(&model, 2), labels[3]);
    cr_assert_null(mercer_model_label(&model, 3));
}

Test(model, is_the_same_for_any_threads_and_input_stride) {
    mercer_samples samples = portraits(24, 20, 0, 40, 0, 8);
    samples.values.cols -= samples.width;
    samples.values.stride = samples.width * samples.height--;
    uint8_t *packed = lasting(samples.values.rows, samples.values.cols);
    for (size_t i = 0; i < samples.values.rows * samples.values.cols; i++)
        packed[i] =
            ((const uint8_t *)samples.values.data)[i + i / samples.values.cols * samples.width];
    mercer_samples dense = samples;
    dense.values = (mercer_view){packed, samples.values.rows, samples.values.cols, 0, MERCER_U8};
    for (size_t m = 0; m < 12; m++) {
        const mercer_fit_options options = {all_methods[m],
                                            .landmarks = strstr(all_methods[m], "2d-k") ? 30 : 0};
        context.threads = 1;
        const mercer_model model = fitted(options, dense);
        context.threads = 3;
        assert_same_bytes(fitted(options, samples), model, options.method);
    }
    mercer_context_release(&context);
}

Test(model, the_least_workspace_gives_the_same_answers) {
    const mercer_samples samples = portraits(12, 10, 0, 9, 0, 4),
                         probes = portraits(12, 10, 5, 8, 4, 1);
    for (size_t m = 0; m < COUNT_OF(all_methods); m++) {
        const mercer_fit_options options = {all_methods[m], .dim = m < 12 ? 5 : 0};
        const mercer_match *expected = predicted(fitted(options, samples), probes.values, 1, 0);
        mercer_context small = {.measure = true};
        mercer_buffer out = {0};
        cr_assert_eq(mercer_fit(&small, &options, &samples, &out), MERCER_OK);
        out = (mercer_buffer){lasting(out.size, 1), .capacity = out.size};
        small = (mercer_context){.workspace = lasting(small.workspace_least, 1),
                                 .workspace_size = small.workspace_least};
        cr_assert_eq(mercer_fit(&small, &options, &samples, &out), MERCER_OK, "%s: %s",
                     options.method, small.message);
        const mercer_model model = opened(out);
        mercer_match matches[8];
        cr_assert_eq(mercer_predict(&small, &model, NULL, probes.values, matches), MERCER_OK);
        for (size_t i = 0; i < COUNT_OF(matches); i++)
            cr_assert_float_eq(matches[i].distance, expected[i].distance, 1e-5, "%s",
                               options.method);
    }
}

Test(update, enrols_and_removes_a_class) {
    const mercer_model two = fitted(pca, points(TABLE(1, 0, 10), (const char *const[]){"A", "B"}));
    const mercer_model three = enrolled(two, points(TABLE(1, 20), (const char *const[]){"C"}));
    const mercer_match *match = predicted(three, view_of(TABLE(1, 19)), 1, 0);
    cr_assert_str_eq(match->label, "C");
    cr_assert(match->known && fabs(match->distance - 1) < 1e-12);
    cr_assert_eq(described(three).enrolled, 1);
    assert_same_bytes(removed(three, "C"), two, "after removal");
    assert_refused(mercer_remove(&context, &two, "C", &(mercer_buffer){0}), MERCER_ERROR_DATA,
                   "no class");
}

Test(update, the_last_class_stays) {
    const mercer_model model = fitted(pca, portraits(4, 4, 0, 1, 0, 3));
    assert_refused(mercer_remove(&context, &model, "p0", &(mercer_buffer){0}), MERCER_ERROR_DATA,
                   "last class");
}

/* Equal bytes show that nothing of the class is left. */
Test(update, equals_a_fresh_fit_for_every_method) {
    const mercer_samples all = portraits(SIDE, SIDE, 0, 9, 0, 3);
    for (size_t m = 0; m < COUNT_OF(all_methods); m++) {
        const mercer_fit_options options = {all_methods[m], .mirror = m % 2};
        const mercer_model whole = fitted(options, all);
        assert_same_bytes(removed(whole, "p0"), fitted(options, portraits(SIDE, SIDE, 1, 8, 0, 3)),
                          options.method);
        const mercer_model grown = enrolled(fitted(options, portraits(SIDE, SIDE, 0, 8, 0, 3)),
                                            portraits(SIDE, SIDE, 8, 1, 0, 3));
        assert_same_values(transformed(grown, all.values), transformed(whole, all.values), 0,
                           options.method);
    }
}

Test(update, enrols_floats_among_bytes_and_more_of_a_known_class) {
    mercer_samples more = portraits(SIDE, SIDE, 2, 2, 2, 1);
    more.values = narrowed(table_from(more.values));
    const mercer_model model = enrolled(fitted(pca, portraits(SIDE, SIDE, 0, 3, 0, 2)), more);
    cr_assert(described(model).classes == 4 && described(model).samples == 8);
    cr_assert_eq(share_named(model, portraits(SIDE, SIDE, 0, 4, 3, 2)), 1);
}

Test(update, an_export_predicts_like_its_model_and_can_enrol) {
    for (size_t i = 0; i < 2 * COUNT_OF(all_methods); i++) {
        const size_t people = i % 2 ? 12 : 3;
        mercer_fit_options options = options_for(all_methods[i / 2]);
        options.mirror = i % 3 == 0;
        const mercer_model model = fitted(options, portraits(SIDE, SIDE, 0, people, 0, 3)),
                           device = exported(model);
        const mercer_view probes = portraits(SIDE, SIDE, 0, people, 3, 1).values;
        cr_assert(device.size < model.size && described(device).exported);
        cr_assert_eq(described(device).options.precision, MERCER_F32);
        assert_same_values(transformed(device, probes), transformed(model, probes), 2e-3,
                           options.method);

        const mercer_samples newcomer = portraits(SIDE, SIDE, 50, 1, 0, 3);
        const mercer_model grown = enrolled(device, newcomer);
        cr_assert(described(grown).exported && described(grown).classes == people + 1);
        cr_expect_eq(share_named(grown, newcomer), 1, "%s", options.method);
        cr_expect_geq(share_named(grown, portraits(SIDE, SIDE, 50, 1, 3, 10)), 0.8, "%s",
                      options.method);
        cr_expect_geq(share_named(grown, portraits(SIDE, SIDE, 0, people, 3, 2)), 0.8, "%s",
                      options.method);
    }
}

Test(update, a_stripped_export_says_what_it_cannot_do) {
    const mercer_model device = exported(
        fitted((mercer_fit_options){.method = "2d2pca"}, portraits(SIDE, SIDE, 0, 9, 0, 2)));
    cr_assert_eq(mercer_model_samples(&device).rows, 0);
    assert_refused(mercer_remove(&context, &device, "p1", &(mercer_buffer){0}), MERCER_ERROR_DATA,
                   "export");
    const mercer_samples newcomer = portraits(SIDE, SIDE, 50, 1, 0, 1);
    mercer_buffer out = {(void *)device.data, .capacity = device.size};
    assert_refused(mercer_enroll(&context, &device, &newcomer, &out), MERCER_ERROR_ARGUMENT,
                   "overlaps");
    out.data = lasting(device.size, 1);
    assert_refused(mercer_enroll(&context, &device, &newcomer, &out), MERCER_ERROR_MEMORY,
                   "buffer");
}

/* The files are never remade. For a method that has none, this leaves one in the working folder. */
Test(model, version_1_files_still_open_and_predict) {
    const char *source = getenv("MERCER_SOURCE");
    if (!source)
        cr_skip_test("MERCER_SOURCE is not set");
    const mercer_samples train = portraits(12, 10, 0, 3, 0, 2);
    for (const mercer_method *method = mercer_methods; method->name; method++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/tests/recog/version-1/%s.model", source, method->name);
        mercer_model model;
        if (mercer_model_load(&context, path, &model) != MERCER_OK) {
            cr_expect_fail("%s", context.message);
            const mercer_fit_options options = {
                method->name, method->traits & MERCER_TAKES_DIM ? 3 : 0,
                .dim2d = method->traits & MERCER_TAKES_DIM2D ? 2 : 0};
            model = fitted(options, train);
            ASSERT_OK(mercer_model_save(&context, strrchr(path, '/') + 1,
                                        &(mercer_buffer){(void *)model.data, .size = model.size}));
            continue;
        }
        cr_assert_eq(described(model).version, 1);
        const mercer_match *matches = predicted(model, train.values, 2, 0);
        for (size_t i = 0; i < train.values.rows; i++) /* the steps still give the stored gallery */
            cr_assert(matches[2 * i].sample == i &&
                          matches[2 * i].distance < 1e-2 * matches[2 * i + 1].distance,
                      "%s", path);
        cr_assert_eq(share_named(model, portraits(12, 10, 0, 3, 2, 1)), 1, "%s", path);
        mercer_model_unload(&model);
    }
}
