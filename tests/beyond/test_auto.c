/* What `auto` chooses, and from what. */
#include "beyond/sets.h"

#include <string.h>

enum {
    ROBUST = MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION,
    AREA = FACE_WIDTH * FACE_HEIGHT
};

static const mercer_fit_options defaults = {0};

/* Classes that differ only in brightness, under noise. */
static set greys(size_t classes, size_t each, double noise) {
    const set images = set_faces(classes, each, 1);
    uint64_t seed = 2;
    for (size_t i = 0; i < classes * each * AREA; i++) {
        const size_t class_index = i / AREA % classes;
        ((uint8_t *)images.values)[i] =
            (uint8_t)((40 + 30 * (double)class_index) * (1 + noise * random_fraction(&seed)));
    }
    return images;
}

/* Two classes on alternate rings, which only a narrow kernel separates. */
static set rings(size_t each) {
    const set points = set_new(2, each, 2, MERCER_F64);
    double *x = points.values;
    uint64_t seed = 3;
    for (size_t i = 0; i < 2 * each; i++) {
        const double angle = 2 * M_PI * random_fraction(&seed), radius = (double)(1 + i % 6);
        x[2 * i] = radius * cos(angle);
        x[2 * i + 1] = radius * sin(angle);
    }
    return points;
}

Test(automatic, keeps_the_robust_choice_unless_the_training_set_objects) {
    const set faces = set_faces(12, 6, 4);
    for (size_t each = 1; each <= 4; each++) {
        const mercer_model model = fitted(defaults, set_rows(&faces, 0, 12 * each));
        cr_assert_str_eq(described(model).options.method, "kfd");
        cr_assert_eq(described(model).options.features, ROBUST);
        cr_assert_eq(misnamed(model, set_rows(&faces, 48, 24)), 0);
    }
}

Test(automatic, names_probes_lit_unlike_any_training_image) {
    const set faces = set_faces(20, 6, 5);
    for (size_t i = 60 * AREA; i < 120 * AREA; i++) {
        uint8_t *pixel = (uint8_t *)faces.values + i;
        const size_t x = i / AREA % 2 ? i % FACE_WIDTH : FACE_WIDTH - 1 - i % FACE_WIDTH;
        *pixel = (uint8_t)(*pixel * (x < 12 ? 0.08 : (double)x / FACE_WIDTH));
    }
    const mercer_samples train = set_rows(&faces, 0, 60), probes = set_rows(&faces, 60, 60);
    cr_assert_geq(misnamed(fitted((mercer_fit_options){.method = "pca"}, train), probes), 15);
    cr_assert_eq(misnamed(fitted(defaults, train), probes), 0);
}

Test(automatic, takes_pixels_where_only_brightness_tells_classes_apart) {
    const struct {
        size_t each;
        double noise;
    } cases[] = {{1, 0}, {3, 0}, {3, 0.2}, {12, 0.2}};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        const set images = greys(4, cases[i].each + 2, cases[i].noise);
        const mercer_model model = fitted(defaults, set_rows(&images, 8, 4 * cases[i].each));
        cr_assert_eq(described(model).options.features, MERCER_FEATURES_PIXELS, "case %zu", i);
        cr_assert_eq(misnamed(model, set_rows(&images, 0, 8)), 0, "case %zu", i);
    }
}

Test(automatic, narrows_the_kernel_where_that_is_clearly_better) {
    const set points = rings(450);
    const mercer_samples train = set_rows(&points, 0, 700), probes = set_rows(&points, 700, 200);
    cr_assert_geq(misnamed(fitted((mercer_fit_options){.method = "kfd"}, train), probes), 30);
    cr_assert_leq(misnamed(fitted(defaults, train), probes), 6);
}

Test(automatic, an_outlier_does_not_blur_the_other_samples) {
    const set points = rings(300);
    ((double *)points.values)[0] = 1e4;
    cr_assert_leq(
        misnamed(fitted(defaults, set_rows(&points, 0, 500)), set_rows(&points, 500, 100)), 4);
}

Test(automatic, tries_no_front_end_on_vectors_or_negative_images) {
    const set faces = set_faces(4, 3, 6), negative = set_as_floats(&faces, MERCER_F64);
    mercer_samples vectors = faces.samples;
    vectors.width = vectors.height = 0;
    ((double *)negative.values)[12 * AREA - 1] = -1e-3;
    const mercer_samples cases[] = {vectors, negative.samples};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        const mercer_model model = fitted(defaults, cases[i]);
        cr_assert_eq(described(model).options.features & ROBUST, 0);
        cr_assert_eq(misnamed(model, cases[i]), 0);
    }
}

Test(automatic, keeps_the_features_that_it_is_given) {
    const set faces = set_faces(4, 3, 7);
    for (unsigned features = 1; features < 8; features++) {
        const mercer_model model =
            fitted((mercer_fit_options){.features = features}, faces.samples);
        cr_assert_eq(described(model).options.features, features);
    }
}

Test(automatic, its_options_repeat_the_fit) {
    const set sets[] = {set_faces(12, 3, 8), set_faces(2, 1, 8), set_faces(1, 4, 8),
                        set_faces(1, 1, 8),  greys(4, 6, 0.2),   rings(100)};
    for (size_t i = 0; i < MERCER_COUNT(sets); i++) {
        const mercer_samples samples = sets[i].samples;
        const mercer_model chosen = fitted(defaults, samples);
        const mercer_model_info info = described(chosen);
        const mercer_model repeated = fitted(info.options, samples);
        cr_assert_str_neq(info.options.method, "auto");
        cr_assert_eq(described(repeated).threshold, info.threshold, "set %zu", i);
        cr_assert_arr_eq(transformed(repeated, samples.values), transformed(chosen, samples.values),
                         samples.values.rows * info.feature_length * sizeof(double), "set %zu", i);
    }
}

static mercer_outcome *outcomes_of(mercer_samples samples, mercer_protocol protocol, size_t count) {
    mercer_score score = {.outcomes = kept(count, sizeof(mercer_outcome))};
    cr_assert_eq(mercer_evaluate(NULL, NULL, &samples, &protocol, &score, 1), MERCER_OK);
    return score.outcomes;
}

/* Any other choice would change the distance of the one probe that stays. The others are replaced
 * by images that would make `auto` take pixels, if it could see them. */
Test(automatic, probes_and_their_labels_cannot_change_the_choice) {
    enum { TRAIN = 8, ALL = 80, PROBES = ALL - TRAIN };
    const set faces = set_faces(4, ALL / 4, 9), others = greys(4, ALL / 4, 0.2);
    memcpy(others.values, faces.values, (TRAIN + 1) * AREA);
    cr_assert_eq(described(fitted(defaults, others.samples)).options.features &
                     MERCER_FEATURES_PIXELS,
                 MERCER_FEATURES_PIXELS);
    mercer_samples variants[] = {faces.samples, others.samples, faces.samples};
    const char **labels =
        memcpy(kept(ALL, sizeof *labels), faces.samples.labels, ALL * sizeof *labels);
    for (size_t i = TRAIN; i < ALL; i++)
        labels[i] = labels[i * i / 7 % 4];
    variants[2].labels = labels;

    const mercer_samples train = set_rows(&faces, 0, TRAIN);
    const double expected =
        predicted(fitted(defaults, train), set_rows(&faces, TRAIN, 1).values)->distance;
    for (size_t i = 0; i < MERCER_COUNT(variants); i++) {
        const set all = {variants[i], (void *)variants[i].values.data, 4};
        const mercer_samples probes = set_rows(&all, TRAIN, PROBES);
        const mercer_protocol first = {.type = MERCER_PROTOCOL_FIRST, .count = TRAIN / 4};
        const mercer_protocol test = {.type = MERCER_PROTOCOL_TEST, .test = &probes};
        cr_assert_float_eq(outcomes_of(variants[i], first, ALL)[TRAIN].distance, expected, 1e-9);
        cr_assert_float_eq(outcomes_of(train, test, PROBES)[0].distance, expected, 1e-9);
    }
}

/* The measuring run cannot know the choice, so it must cover every one. */
Test(automatic, fits_in_the_measured_memory_whatever_it_chooses) {
    const set faces = set_faces(4, 6, 10), bright = greys(4, 6, 0.2);
    set large = greys(4, 24, 0); /* images with more pixels than features */
    large.samples.values.rows = 4;
    large.samples.values.cols *= 24;
    large.samples.width *= 4;
    large.samples.height *= 6;
    for (size_t i = 0; i < 4; i++)
        memset((char *)large.values + i * 24 * AREA, 50 * (int)i, 24 * AREA);
    const set sets[] = {faces,
                        bright,
                        large,
                        set_as_floats(&bright, MERCER_F64),
                        set_faces(1, 5, 10),
                        set_faces(2, 2, 10),
                        rings(60)};
    for (size_t k = 0; k < 2 * MERCER_COUNT(sets); k++) {
        const size_t i = k / 2;
        const mercer_fit_options options = {.mirror = k % 2 && sets[i].samples.width};
        mercer_context context = {.measure = true};
        mercer_buffer buffer = {0};
        cr_assert_eq(mercer_fit(&context, &options, &sets[i].samples, &buffer), MERCER_OK);
        context.measure = false;
        context.workspace_size = context.workspace_least;
        context.workspace = kept(context.workspace_size, 1);
        buffer.capacity = buffer.size;
        buffer.data = kept(buffer.capacity, 1);
        cr_assert_eq(mercer_fit(&context, &options, &sets[i].samples, &buffer), MERCER_OK,
                     "set %zu: %s", i, context.message);
        cr_assert_eq(misnamed(opened(&buffer), sets[i].samples), 0);
    }
}

/* Few classes, floats and f32 make the scratch for pixels the largest part of calibration. */
Test(automatic, pixels_of_any_type_fit_in_the_planned_memory) {
    for (size_t i = 0; i < 16; i++) {
        const set bytes = greys(i % 2 ? 6 : 1, i % 2 ? 10 : 60, i % 2 ? 0.2 : 0);
        if (i % 2 == 0)
            memset(bytes.values, 200, AREA);
        const set floats = set_as_floats(&bytes, i & 2 ? MERCER_F32 : MERCER_F64);
        const mercer_fit_options options = {
            .precision = MERCER_F32, .mirror = i & 4, .landmarks = i & 8 ? 59 : 0};
        cr_assert_eq(described(fitted(options, floats.samples)).options.features,
                     MERCER_FEATURES_PIXELS, "case %zu", i);
    }
}

Test(automatic, large_sets_take_landmarks_or_are_refused_with_what_helps) {
    const set points = set_clouds(10, 6000, 4, 0.1, 11);
    mercer_context context = {.measure = true};
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_fit(&context, NULL, &points.samples, &buffer), MERCER_OK);
    cr_assert_leq(context.workspace_least, 128 << 20);

    context = (mercer_context){.memory = 1 << 30};
    const mercer_fit_options exact = {.method = "kfd"};
    cr_assert_eq(mercer_fit(&context, &exact, &points.samples, &buffer), MERCER_ERROR_MEMORY);
    cr_assert_not_null(strstr(context.message, "landmarks"), "%s", context.message);
    mercer_context_release(&context);

    const mercer_model model =
        fitted((mercer_fit_options){.landmarks = 60}, set_rows(&points, 0, 400));
    cr_assert_leq(misnamed(model, set_rows(&points, 400, 200)), 2);
}

Test(automatic, gives_the_same_model_on_any_number_of_threads) {
    const set faces = set_faces(30, 5, 12);
    const mercer_model expected = fitted(defaults, faces.samples);
    mercer_context context = {.threads = 3};
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_fit(&context, NULL, &faces.samples, &buffer), MERCER_OK);
    mercer_context_release(&context);
    cr_assert_eq(buffer.size, expected.size);
    cr_assert_arr_eq(opened(&buffer).data, expected.data, expected.size);
}

Test(automatic, errs_on_few_orl_faces) {
    const set orl = set_orl();
    cr_assert_leq(misnamed(fitted(defaults, set_rows(&orl, 0, 200)), set_rows(&orl, 200, 200)), 6);
}
