/* Whatever evaluation shares or skips, each outcome must be that of fitting a model on the fold's
 * training samples alone and asking it for every class. */
#include "evaluate/sets.h"
#include "recog/method.h"

static mercer_context context;
static image_set set, training;
static scored results[MOST_LEVELS];

static void release_context(void) {
    mercer_context_release(&context);
}

TestSuite(refit, .fini = release_context);

static const mercer_protocol leave_one_out = {.type = MERCER_PROTOCOL_LOO};

static void assert_outcome(const mercer_model *model, size_t probe, const mercer_outcome *outcome,
                           double tolerance, const char *method) {
    mercer_model_info info;
    mercer_match matches[MOST_CLASSES];
    const mercer_view image = {image_at(&set, probe), 1, set.samples.values.cols, 0, MERCER_U8};
    cr_assert_eq(mercer_model_describe(&context, model, &info), MERCER_OK);
    cr_assert_eq(mercer_predict(&context, model, &(mercer_predict_options){.top = info.classes},
                                image, matches),
                 MERCER_OK, "%s", context.message);
    double own = INFINITY, other = INFINITY;
    for (size_t i = 0; i < info.classes; i++) {
        double *const side = strcmp(matches[i].label, set.labels[probe]) == 0 ? &own : &other;
        *side = fmin(*side, matches[i].distance);
    }
    const double slack = tolerance * matches[info.classes - 1].distance + tolerance / 100;
    size_t surely_nearer = 0, maybe_nearer = 0;
    for (size_t i = 0; i < info.classes; i++) {
        surely_nearer += matches[i].distance < own - slack;
        maybe_nearer += matches[i].distance <= own + slack;
    }
    const size_t dim = info.options.dim;
    cr_assert(fabs(outcome->distance - matches->distance) <= slack &&
                  fabs(outcome->other_distance - other) <= slack,
              "%s dim %zu probe %zu: %.12g and %.12g, not %.12g and %.12g", method, dim, probe,
              outcome->distance, outcome->other_distance, matches->distance, other);
    if (isinf(own))
        cr_assert(isinf(outcome->own_distance) && outcome->rank == MERCER_NONE);
    else
        cr_assert(fabs(outcome->own_distance - own) <= slack && outcome->rank > surely_nearer &&
                      outcome->rank <= maybe_nearer,
                  "%s dim %zu probe %zu: rank %zu at %.12g, not %zu at %.12g", method, dim, probe,
                  outcome->rank, outcome->own_distance, maybe_nearer, own);
    cr_assert_eq(outcome->rank == 1, strcmp(set.labels[outcome->nearest], set.labels[probe]) == 0);
}

/* Checks the outcomes of the rows that do not train. */
static void assert_fold(mercer_fit_options options, const bool *trains, const scored *result,
                        double tolerance) {
    mercer_buffer buffer = {0};
    mercer_model model;
    select_rows(&training, &set, trains);
    cr_assert_eq(mercer_fit(&context, &options, &training.samples, &buffer), MERCER_OK, "%s",
                 context.message);
    cr_assert_eq(mercer_model_open(&context, buffer.data, buffer.size, &model), MERCER_OK);
    for (size_t row = 0; row < set.samples.values.rows; row++)
        if (!trains[row])
            assert_outcome(&model, row, result->outcomes + row, tolerance, options.method);
    mercer_buffer_free(&context, &buffer);
}

/* Checks every `step`th fold. */
static void assert_leave_one_out(mercer_fit_options options, const size_t *dims, size_t count,
                                 size_t step, double tolerance) {
    const size_t rows = set.samples.values.rows;
    evaluate(&context, options, &set.samples, leave_one_out, dims, count, results);
    for (size_t probe = 0; probe < rows; probe += step) {
        bool trains[MOST_ROWS] = {false};
        for (size_t row = 0; row < rows; row++)
            trains[row] = row != probe;
        for (size_t level = 0; level < count; level++) {
            options.dim = dims[level];
            assert_fold(options, trains, results + level, tolerance);
        }
    }
}

static const mercer_fit_options *const principal[] = {
    &(mercer_fit_options){.method = "pca"},
    &(mercer_fit_options){.method = "pca", .metric = MERCER_METRIC_COSINE},
    &(mercer_fit_options){.method = "pca", .kernel = {.normalize = MERCER_NORMALIZE_ZSCORE}},
    &(mercer_fit_options){.method = "kpca", .kernel = {.type = MERCER_KERNEL_POLY}},
    &(mercer_fit_options){.method = "kpca",
                          .kernel = {.type = MERCER_KERNEL_POLY, .degree = 2, .coef0 = -0.25}},
    &(mercer_fit_options){.method = "kpca", .kernel = {.sigma = 1}},
    &(mercer_fit_options){.method = "kpca"},
    &(mercer_fit_options){.method = "kpca",
                          .metric = MERCER_METRIC_COSINE,
                          .kernel.normalize = MERCER_NORMALIZE_UNIT},
    &(mercer_fit_options){.method = "epc2a"},
};

static void copy_image(size_t to, size_t from) {
    memcpy(image_at(&set, to), image_at(&set, from), set.samples.values.cols);
}

Test(refit, one_decomposition_gives_every_fold) {
    for (uint64_t seed = 0; seed < 3 * MERCER_COUNT(principal); seed++) {
        uint64_t state = seed;
        const size_t rows = 20 + random_below(&state, 24), classes = 3 + random_below(&state, 4);
        draw_set(&set, seed, rows, classes, seed % 2 ? 4 : 8);
        if (seed / MERCER_COUNT(principal) > 0) {
            copy_image(classes, 0); /* the same class, three times */
            copy_image(2 * classes, 0);
            copy_image(rows - 1, rows - 2); /* two classes */
            set.labels[1] = "alone";
        }
        const size_t dims[] = {2 + random_below(&state, 9), 2, 100};
        assert_leave_one_out(*principal[seed % MERCER_COUNT(principal)], dims, 3, 1, 1e-7);
    }
}

Test(refit, so_it_does_in_single_precision) {
    draw_set(&set, 5, 40, 4, 8);
    for (size_t i = 0; i < MERCER_COUNT(principal); i++) {
        mercer_fit_options options = *principal[i];
        options.precision = MERCER_F32;
        assert_leave_one_out(options, (size_t[]){3, 6}, 2, 3, 5e-3);
    }
}

static void copy_profile(mercer_job *job, void *profile) {
    *(mercer_profile *)profile = *job->profile;
}

Test(refit, lanczos_may_start_from_the_vectors_of_all_samples) {
    static mercer_profile eager;
    cr_assert_eq(mercer_run(NULL, copy_profile, &eager), MERCER_OK);
    eager.lanczos_order = eager.lanczos_ratio = 1;
    context.internal.profile = &eager;
    draw_set(&set, 7, MOST_ROWS, 6, 8);
    copy_image(6, 0);
    assert_leave_one_out((mercer_fit_options){.method = "kpca"}, (size_t[]){2, 7}, 2, 3, 1e-7);
}

Test(refit, a_sample_that_holds_nearly_all_the_variance_does_not_spoil_its_fold) {
    draw_set(&set, 1, 24, 4, 6);
    memset(image_at(&set, 0), 255, set.samples.values.cols);
    const mercer_fit_options options = {
        .method = "kpca",
        .kernel = {.type = MERCER_KERNEL_POLY, .degree = 10, .normalize = MERCER_NORMALIZE_NONE}};
    assert_leave_one_out(options, (size_t[]){1, 3}, 2, 1, 1e-6);
}

Test(refit, every_method_at_dimensions_that_share_a_fit) {
    enum { ROWS = 36, CLASSES = 6, EACH = 3 };
    draw_set(&set, 2, ROWS, CLASSES, 12);
    bool trains[MOST_ROWS] = {false};
    for (size_t row = 0; row < ROWS; row++)
        trains[row] = row < EACH * CLASSES;
    for (const mercer_method *method = mercer_methods; method->name; method++) {
        const size_t dims[] = {0, 4, 2, 50, 3}, count = method->traits & MERCER_TAKES_DIM ? 5 : 1;
        const mercer_metric last = method->traits & MERCER_TAKES_SIDE     ? MERCER_METRIC_COLUMNS
                                   : method->traits & MERCER_TAKES_METRIC ? MERCER_METRIC_COSINE
                                                                          : MERCER_METRIC_DEFAULT;
        for (mercer_metric metric = MERCER_METRIC_DEFAULT; metric <= last; metric++) {
            mercer_fit_options options = {.method = method->name,
                                          .metric = metric,
                                          .mirror = metric == MERCER_METRIC_EUCLIDEAN};
            evaluate(&context, options, &set.samples,
                     (mercer_protocol){.type = MERCER_PROTOCOL_FIRST, .count = EACH}, dims, count,
                     results);
            for (size_t level = 0; level < count; level++) {
                options.dim = dims[level];
                assert_fold(options, trains, results + level, 1e-7);
            }
        }
        assert_leave_one_out((mercer_fit_options){.method = method->name}, dims, 1, 12, 1e-7);
    }
}

Test(refit, front_ends_are_shared_between_folds) {
    draw_set(&set, 3, 24, 4, 12);
    const unsigned features = MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION;
    const char *const methods[] = {"pca", "kpca", "kfd", "fisher"};
    for (size_t i = 0; i < MERCER_COUNT(methods); i++)
        assert_leave_one_out((mercer_fit_options){.method = methods[i], .features = features},
                             (size_t[]){0}, 1, 5, 1e-7);
}

Test(refit, folds_that_share_a_gram_matrix) {
    enum { ROWS = 47, FOLDS = 4, DIM = 6 };
    const mercer_protocol protocol = {.type = MERCER_PROTOCOL_KFOLD, .count = FOLDS, .seed = 9};
    size_t fold_of[ROWS];
    draw_set(&set, 4, ROWS, 5, 8);
    deal_folds(&set.samples, protocol, fold_of);
    for (size_t i = 0; i < MERCER_COUNT(principal); i++) {
        mercer_fit_options options = *principal[i];
        options.dim = DIM;
        evaluate(&context, options, &set.samples, protocol, (size_t[]){DIM}, 1, results);
        for (size_t fold = 0; fold < FOLDS; fold++) {
            bool trains[MOST_ROWS] = {false};
            for (size_t row = 0; row < ROWS; row++)
                trains[row] = fold_of[row] != fold;
            assert_fold(options, trains, results, 1e-7);
        }
    }
}

Test(refit, every_method_and_protocol_runs_in_the_least_memory_that_it_asks_for) {
    static scored tightly;
    draw_set(&set, 6, 23, 4, 8);
    for (const mercer_method *method = mercer_methods; method->name; method++)
        for (mercer_protocol_type type = 0; type < MERCER_PROTOCOL_TEST; type++) {
            const mercer_fit_options options = {.method = method->name};
            const mercer_protocol protocol = {.type = type, .count = 3};
            const size_t dim = method->traits & MERCER_TAKES_DIM ? 2 : 0;
            mercer_context tight = {.measure = true};
            evaluate(&tight, options, &set.samples, protocol, &dim, 1, &tightly);
            tight = (mercer_context){.memory = tight.workspace_least};
            evaluate(&tight, options, &set.samples, protocol, &dim, 1, &tightly);
            evaluate(&context, options, &set.samples, protocol, &dim, 1, results);
            cr_expect_float_eq(tightly.score.mean_distance, results->score.mean_distance, 1e-6,
                               "%s", method->name);
            mercer_context_release(&tight);
        }
}
