#include "evaluate/sets.h"

static mercer_context context;
static image_set set, probes;
static scored results[MOST_LEVELS], again[MOST_LEVELS];

static void release_context(void) {
    mercer_context_release(&context);
}

TestSuite(protocols, .fini = release_context);

static const mercer_fit_options pca = {.method = "pca"};

static mercer_samples points(const double *values, size_t count, const char *const *labels) {
    return (mercer_samples){{values, count, 1, 0, MERCER_F64}, 0, 0, labels};
}

static void assert_refused(const mercer_samples *samples, mercer_protocol protocol,
                           const char *words) {
    mercer_score score = {0};
    cr_assert_neq(mercer_evaluate(&context, &pca, samples, &protocol, &score, 1), MERCER_OK);
    cr_assert(strstr(context.message, words), "%s", context.message);
}

Test(protocols, outcomes_of_points_on_a_line) {
    const mercer_samples gallery =
        points((double[]){0, 1, 4, 9}, 4, (const char *[]){"A", "A", "B", "C"});
    const mercer_samples test =
        points((double[]){0.25, 0.25, 4, 7}, 4, (const char *[]){"A", "C", "B", "new"});
    evaluate(&context, pca, &gallery, (mercer_protocol){MERCER_PROTOCOL_TEST, .test = &test},
             (size_t[]){3}, 1, results);
    const mercer_outcome *got = results->outcomes;
    cr_assert(results->score.dim == 1 && results->score.errors == 2 && results->score.total == 4);
    cr_assert_float_eq(results->score.mean_distance, 2.5 / 4, 1e-12);
    cr_assert(got[0].rank == 1 && got[0].nearest == 0 && !got[0].duplicate);
    cr_assert_float_eq(got[0].other_distance, 3.75, 1e-12);
    cr_assert_eq(got[1].rank, 3);
    cr_assert_float_eq(got[1].own_distance, 8.75, 1e-12);
    cr_assert(got[2].rank == 1 && got[2].duplicate);
    cr_assert(got[3].rank == MERCER_NONE && got[3].nearest == 3);
}

Test(protocols, first_trains_on_the_first_of_each_class) {
    const mercer_samples samples =
        points((double[]){0, 10, 8, 1, 20}, 5, (const char *[]){"A", "B", "A", "B", "C"});
    evaluate(&context, pca, &samples, (mercer_protocol){.type = MERCER_PROTOCOL_FIRST},
             (size_t[]){0}, 1, results);
    const size_t nearest[] = {MERCER_NONE, MERCER_NONE, 1, 0, MERCER_NONE};
    for (size_t row = 0; row < 5; row++)
        cr_assert_eq(results->outcomes[row].nearest, nearest[row]);
    cr_assert(results->score.errors == 2 && results->score.total == 2);
}

Test(protocols, of_identical_samples_the_first_is_nearest) {
    draw_set(&set, 1, 30, 5, 8);
    for (size_t row = 7; row < 30; row += 7)
        memcpy(image_at(&set, row), image_at(&set, 3), set.samples.values.cols);
    evaluate(&context, pca, &set.samples, (mercer_protocol){.type = MERCER_PROTOCOL_LOO},
             (size_t[]){9}, 1, results);
    for (size_t row = 0; row < 30; row++) {
        const bool twin = row == 3 || (row > 0 && row % 7 == 0);
        cr_assert_eq(results->outcomes[row].duplicate, twin);
        cr_assert(!twin || results->outcomes[row].nearest == (row == 3 ? 7 : 3));
    }
}

Test(protocols, folds_are_stratified_and_seeded) {
    enum { ROWS = 53, CLASSES = 4, FOLDS = 5 };
    draw_set(&set, 1, ROWS, CLASSES, 2);
    size_t dealt[3][ROWS];
    for (uint32_t i = 0; i < 3; i++)
        deal_folds(&set.samples, (mercer_protocol){.seed = i / 2}, dealt[i]);
    cr_assert_arr_eq(dealt[0], dealt[1], sizeof *dealt);
    cr_assert_arr_neq(dealt[0], dealt[2], sizeof *dealt);
    size_t members[FOLDS][CLASSES] = {0};
    for (size_t row = 0; row < ROWS; row++)
        members[dealt[0][row]][row % CLASSES]++;
    for (size_t fold = 0; fold < FOLDS; fold++)
        for (size_t c = 0; c < CLASSES; c++)
            cr_assert(members[fold][c] == 2 || members[fold][c] == 3);
}

Test(protocols, a_probe_changes_no_other_outcome) {
    const char *const methods[] = {"kpca", "b2d-kpca-1", "spca", "auto"};
    const mercer_protocol protocol = {.type = MERCER_PROTOCOL_FIRST, .count = 3};
    for (size_t i = 0; i < MERCER_COUNT(methods); i++) {
        const mercer_fit_options options = {.method = methods[i]};
        draw_set(&set, 2, 30, 5, 12);
        evaluate(&context, options, &set.samples, protocol, (size_t[]){0}, 1, results);
        memset(image_at(&set, 29), 255, set.samples.values.cols);
        set.labels[29] = set.labels[0];
        evaluate(&context, options, &set.samples, protocol, (size_t[]){0}, 1, again);
        for (size_t row = 15; row < 29; row++)
            cr_assert_eq(results->outcomes[row].distance, again->outcomes[row].distance);
    }
}

Test(protocols, threads_change_no_bit) {
    const char *const methods[] = {"pca", "kpca", "u2d-pca", "kfd"};
    mercer_context threaded = {.threads = 3};
    draw_set(&set, 3, MOST_ROWS, 6, 12);
    for (size_t i = 0; i < 3 * MERCER_COUNT(methods); i++) {
        const mercer_fit_options options = {.method = methods[i / 3]};
        const mercer_protocol protocol = {.type = (mercer_protocol_type)(i % 3), .count = 4};
        evaluate(&context, options, &set.samples, protocol, (size_t[]){0}, 1, results);
        evaluate(&threaded, options, &set.samples, protocol, (size_t[]){0}, 1, again);
        cr_assert_eq(results->score.mean_distance, again->score.mean_distance);
        cr_assert_eq(results->score.errors, again->score.errors);
    }
    mercer_context_release(&threaded);
}

Test(protocols, data_that_cannot_be_evaluated_is_refused) {
    const mercer_protocol loo = {.type = MERCER_PROTOCOL_LOO};
    draw_set(&set, 1, 6, 6, 3);
    assert_refused(&set.samples, loo, "every class has one sample");
    draw_set(&set, 1, 6, 1, 3);
    assert_refused(&set.samples, loo, "--label-regex");
    draw_set(&set, 1, 6, 2, 3);
    assert_refused(&set.samples, (mercer_protocol){MERCER_PROTOCOL_FIRST, .count = 3}, "no probe");
    assert_refused(&set.samples, (mercer_protocol){MERCER_PROTOCOL_KFOLD, .count = 7}, "2 to 6");
    assert_refused(&set.samples, (mercer_protocol){.type = MERCER_PROTOCOL_TEST}, "test samples");

    mercer_protocol test = {MERCER_PROTOCOL_TEST, .test = &probes.samples};
    draw_set(&probes, 2, 1, 1, 4);
    assert_refused(&set.samples, test, "16 values");
    draw_set(&probes, 2, 1, 1, 3);
    probes.samples.values = (mercer_view){(float[9]){200}, 1, 9, 0, MERCER_F32};
    assert_refused(&set.samples, test, "255");
    draw_set(&probes, 2, 1, 1, 3);
    probes.labels[0] = "nobody";
    assert_refused(&set.samples, test, "--label-regex");

    memset(set.pixels, 77, sizeof set.pixels);
    assert_refused(&set.samples, loo, "do not vary");
    assert_refused(&set.samples, (mercer_protocol){.count = 2}, "do not vary");
    set.samples.labels = NULL;
    assert_refused(&set.samples, loo, "labels");
}

Test(protocols, default_precision_follows_the_training_set) {
    enum { ROWS = 1004, COLS = 6 };
    static uint8_t pixels[ROWS][COLS];
    static const char *labels[ROWS];
    uint64_t seed = 1;
    fill_uniform((mercer_matrix){pixels, ROWS, COLS, 0, MERCER_U8}, &seed, 0, 255);
    for (size_t row = 0; row < ROWS; row++)
        labels[row] = row % 2 ? "A" : "B";
    const mercer_samples samples = {{pixels, ROWS, COLS, 0, MERCER_U8}, 0, 0, labels};
    const mercer_type precisions[] = {0, MERCER_F32, MERCER_F64};
    for (size_t each = 499; each <= 500; each++) {
        const mercer_protocol first = {MERCER_PROTOCOL_FIRST, each, .test = NULL};
        mercer_score scores[] = {{.dim = 3}, {.dim = 3}, {.dim = 3}};
        for (size_t i = 0; i < MERCER_COUNT(scores); i++) {
            const mercer_fit_options kpca = {"kpca", .precision = precisions[i]};
            cr_assert_eq(mercer_evaluate(&context, &kpca, &samples, &first, scores + i, 1),
                         MERCER_OK);
        }
        cr_assert_neq(scores[1].mean_distance, scores[2].mean_distance);
        cr_assert_eq(scores[0].mean_distance, scores[each == 500 ? 1 : 2].mean_distance);
    }
}
