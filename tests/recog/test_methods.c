/* Each of the papers' methods against its definition. */
#include "direct.h"

#include "recog/method.h"

enum { WIDTH = 9, HEIGHT = 11, TRAIN = 12, PROBES = 4, DIM = 4, DIM2D = 3 };

static table by_definition(const mercer_fit_options *o, table x) {
    const char *name = o->method;
    const mercer_kernel_type kernel = !strstr(name, "kpca") ? MERCER_KERNEL_LINEAR
                                      : o->kernel.type      ? o->kernel.type
                                                            : MERCER_KERNEL_GAUSSIAN;
    const table turned = direct_transposed(x, WIDTH);
    if (strncmp(name, "u2d", 3) == 0)
        return direct_2d(o->columns ? turned : x, TRAIN, o->columns ? HEIGHT : WIDTH, DIM, kernel);
    if (strncmp(name, "b2d", 3) == 0) {
        const table rows = direct_2d(x, TRAIN, WIDTH, DIM2D, kernel);
        const table columns = direct_2d(turned, TRAIN, HEIGHT, DIM2D, kernel);
        if (strstr(name, "-2"))
            return direct_kpca(direct_joined(rows, columns), TRAIN, DIM, MERCER_KERNEL_LINEAR);
        return direct_joined(direct_kpca(rows, TRAIN, DIM, MERCER_KERNEL_LINEAR),
                             direct_kpca(columns, TRAIN, DIM, MERCER_KERNEL_LINEAR));
    }
    if (strcmp(name, "spca") == 0)
        x = direct_perturbed(x, WIDTH, 0.25, 1.5);
    if (strstr(name, "pc2a"))
        x = direct_combined(x, WIDTH, 0.25, name[0] == 'e' ? 1.5 : 0);
    return direct_kpca(x, TRAIN, DIM, kernel);
}

/* The probes are the last rows, of a person who is not in training. */
static void check_definition(mercer_fit_options options) {
    const mercer_samples all = portraits(WIDTH, HEIGHT, 0, 4, 0, 4);
    const table x = table_from(all.values);
    options.dim = DIM;
    options.dim2d = options.method[0] == 'b' ? DIM2D : 0;
    const table expected = by_definition(&options, x);
    const table gallery = {expected.at, TRAIN, expected.cols};
    const mercer_view inputs[] = {all.values, view_of(x), narrowed(x)};
    for (size_t i = 0; i < 2 * COUNT_OF(inputs); i++) {
        mercer_samples train = all;
        train.values = inputs[i / 2];
        train.values.rows = TRAIN;
        options.precision = i % 2 ? MERCER_F32 : MERCER_F64;
        /* In f32, 2D-KPCA loses the faintest directions among its landmarks. */
        const double coarse = strstr(options.method, "2d-k") ? 2e-2 : 1e-4;
        const double tolerance = i % 2 ? coarse : i == 4 ? 1e-5 : 1e-7;
        const mercer_model model = fitted(options, train);
        const table features = transformed(model, inputs[i / 2]);
        assert_same_distances(features, features, expected, expected, tolerance, options.method);

        const mercer_match *matches = predicted(model, inputs[i / 2], 1, 0);
        for (size_t probe = TRAIN; probe < TRAIN + PROBES; probe++) {
            double least = INFINITY;
            for (size_t j = 0; j < TRAIN; j++)
                least = fmin(least, row_distance(expected, probe, gallery, j));
            cr_assert_float_eq(matches[probe].distance, least, 10 * tolerance * least, "%s",
                               options.method);
        }
    }
}

Test(methods, match_their_definitions_for_every_input_type_and_precision) {
    for (size_t i = 0; i < 12; i++)
        if (strcmp(all_methods[i], "2d2pca") != 0)
            check_definition((mercer_fit_options){.method = all_methods[i]});
    check_definition((mercer_fit_options){.method = "u2d-pca", .columns = true});
    check_definition((mercer_fit_options){.method = "u2d-kpca", .columns = true});
    check_definition((mercer_fit_options){.method = "kpca", .kernel.type = MERCER_KERNEL_POLY});
    check_definition((mercer_fit_options){.method = "u2d-kpca", .kernel.type = MERCER_KERNEL_POLY});
}

static table features_of(mercer_fit_options options, mercer_samples samples) {
    return transformed(fitted(options, samples), samples.values);
}

Test(methods, two_directional_pca_projects_on_both_unilateral_bases) {
    const mercer_samples samples = portraits(WIDTH, HEIGHT, 0, 4, 0, 3);
    const table x = table_from(samples.values);
    /* Extra rows are mapped but not learned from, so the second basis is the images' own. */
    const table rows = direct_2d(x, x.rows, WIDTH, DIM, MERCER_KERNEL_LINEAR);
    const table both = new_table(2 * x.rows, x.cols);
    memcpy(both.at, x.at, x.rows * x.cols * sizeof *x.at);
    for (size_t i = 0; i < rows.rows * rows.cols; i++)
        both.at[x.rows * x.cols + i / DIM * WIDTH + i % DIM] = rows.at[i];
    const table padded =
        direct_2d(direct_transposed(both, WIDTH), x.rows, HEIGHT, DIM, MERCER_KERNEL_LINEAR);
    const table expected = new_table(x.rows, DIM * DIM);
    for (size_t i = 0; i < x.rows; i++)
        memcpy(expected.at + i * expected.cols, padded.at + (x.rows + i) * padded.cols,
               expected.cols * sizeof *x.at);
    const table features =
        features_of((mercer_fit_options){.method = "2d2pca", .dim = DIM}, samples);
    assert_same_distances(features, features, expected, expected, 1e-9, "2d2pca");
}

Test(methods, every_route_to_pca_gives_the_same_features) {
    const mercer_kernel first_degree = {MERCER_KERNEL_POLY, 1, .normalize = MERCER_NORMALIZE_NONE};
    const mercer_fit_options routes[] = {
        {"kpca", 5, .kernel = first_degree},
        {"kpca", 5, .kernel.type = MERCER_KERNEL_LINEAR},
        {"kpca", 5, .kernel.type = MERCER_KERNEL_LINEAR, .landmarks = 1000}};
    for (size_t shots = 2; shots <= 200; shots *= 10) { /* fewer samples than pixels, then more */
        mercer_samples samples = portraits(5, 4, 0, 3, 0, shots);
        const table pca = features_of((mercer_fit_options){"pca", .dim = 5}, samples);
        for (size_t i = 0; i < COUNT_OF(routes) - (shots > 100); i++)
            assert_same_values(features_of(routes[i], samples), pca, 1e-6, "kpca");
        samples.values = view_of(table_from(samples.values));
        assert_same_values(features_of((mercer_fit_options){"pca", .dim = 5}, samples), pca, 1e-8,
                           "floats");
    }
}

Test(methods, nystrom_with_all_landmarks_is_exact_and_with_some_is_seeded) {
    const mercer_samples samples = portraits(WIDTH, HEIGHT, 0, 5, 0, 6);
    mercer_fit_options options = {"kpca", .dim = DIM};
    const table exact = features_of(options, samples);
    options.landmarks = 30;
    assert_same_values(features_of(options, samples), exact, 1e-7, "all landmarks");
    options.landmarks = 20;
    const table some = features_of(options, samples);
    assert_same_distances(some, some, exact, exact, 0.1, "20 landmarks");
    assert_same_values(features_of(options, samples), some, 0, "the same seed");
    options.seed = 1;
    cr_assert_gt(row_distance(features_of(options, samples), 0, some, 0), 1e-6);
}

Test(methods, normalisation_ignores_gain_and_offset) {
    const mercer_samples samples = portraits(WIDTH, HEIGHT, 0, 4, 0, 3);
    for (int zscore = 0; zscore < 2; zscore++) {
        const mercer_normalize normalize = zscore ? MERCER_NORMALIZE_ZSCORE : MERCER_NORMALIZE_UNIT;
        const table relit = table_from(samples.values);
        for (size_t i = 0; i < relit.rows * relit.cols; i++)
            relit.at[i] = relit.at[i] / 2 + 0.3 * zscore;
        for (size_t m = 0; m < 2; m++) {
            const mercer_model model = fitted(
                (mercer_fit_options){all_methods[m], .kernel.normalize = normalize}, samples);
            assert_same_values(transformed(model, view_of(relit)),
                               transformed(model, samples.values), 1e-8, "relit");
            cr_assert(predicted(model, view_of(relit), 1, 0)->known);
        }
    }
}

static double metric_distance(mercer_metric metric, const double *a, const double *b,
                              size_t length) {
    double dot = 0, a_squares = 0, b_squares = 0, columns[DIM] = {0}, sum = 0;
    for (size_t k = 0; k < length; k++) {
        dot += a[k] * b[k];
        a_squares += a[k] * a[k];
        b_squares += b[k] * b[k];
        columns[k % DIM] += (a[k] - b[k]) * (a[k] - b[k]);
    }
    for (size_t c = 0; c < DIM; c++)
        sum += sqrt(columns[c]);
    return metric == MERCER_METRIC_COLUMNS ? sum : 1 - dot / sqrt(a_squares * b_squares);
}

Test(methods, metrics_rank_each_class_by_its_nearest_sample) {
    const mercer_samples train = portraits(WIDTH, HEIGHT, 0, 5, 0, 3);
    const mercer_view probes = portraits(WIDTH, HEIGHT, 3, 4, 3, 1).values;
    for (mercer_metric metric = MERCER_METRIC_COSINE; metric <= MERCER_METRIC_COLUMNS; metric++) {
        const mercer_model model =
            fitted((mercer_fit_options){"u2d-pca", DIM, .metric = metric}, train);
        const table gallery = transformed(model, train.values), f = transformed(model, probes);
        const mercer_match *matches = predicted(model, probes, 5, 0);
        for (size_t i = 0; i < probes.rows * 5; i++) {
            double least = INFINITY;
            for (size_t j = 3 * matches[i].class_index; j < 3 * matches[i].class_index + 3; j++)
                least = fmin(least, metric_distance(metric, f.at + i / 5 * f.cols,
                                                    gallery.at + j * f.cols, f.cols));
            cr_assert_float_eq(matches[i].distance, least, 1e-9);
            cr_assert(i % 5 == 0 || matches[i].distance > matches[i - 1].distance);
        }
    }
}

static void check_nesting(mercer_job *job, void *argument) {
    const mercer_samples given = portraits(WIDTH, HEIGHT, 0, 4, 0, 3);
    const mercer_labelled samples = mercer_samples_read(job, &given, "samples");
    mercer_fit_options options = {*(const char **)argument, .dim = 6};
    mercer_fitting large, small;
    mercer_fit_chain(job, &options, &samples, false, &large);
    options.dim = 2;
    mercer_fit_chain(job, &options, &samples, false, &small);
    const mercer_array cut = mercer_features_at(job, &large, large.current.batch, 2).values;
    cr_assert_eq(cut.cols, small.current.batch.values.cols);
    for (size_t i = 0; mercer_live(job) && i < cut.rows * cut.cols; i++)
        cr_assert_float_eq(mercer_get(cut, i / cut.cols, i % cut.cols),
                           mercer_get(small.current.batch.values, i / cut.cols, i % cut.cols),
                           1e-8);
}

Test(methods, one_fit_holds_the_features_of_every_smaller_dimension) {
    for (size_t i = 0; i < 12; i++) {
        const char *method = all_methods[i];
        ASSERT_OK(mercer_run(&context, check_nesting, &method));
    }
}

Test(methods, linear_methods_reconstruct_exactly_at_full_rank) {
    const mercer_samples samples = portraits(WIDTH, HEIGHT, 0, 4, 0, 3);
    const mercer_fit_options linear[] = {{.method = "pca"},
                                         {"u2d-pca", .dim = WIDTH},
                                         {"u2d-pca", HEIGHT, .columns = true},
                                         {"2d2pca", .dim = HEIGHT},
                                         {"b2d-pca-1", .dim2d = WIDTH},
                                         {"b2d-pca-2", .dim2d = WIDTH}};
    for (size_t i = 0; i < COUNT_OF(linear); i++)
        assert_same_values(reconstructed(fitted(linear[i], samples), samples.values),
                           table_from(samples.values), 1e-8, linear[i].method);
}

Test(methods, back_projection_keeps_the_features) {
    const mercer_samples samples = portraits(WIDTH, HEIGHT, 0, 4, 0, 3);
    const mercer_view probes = portraits(WIDTH, HEIGHT, 7, 2, 0, 1).values;
    const char *const linear[] = {"pca", "u2d-pca", "2d2pca"};
    for (size_t i = 0; i < COUNT_OF(linear); i++) {
        const mercer_model model = fitted((mercer_fit_options){linear[i], .dim = 3}, samples);
        assert_same_values(transformed(model, view_of(reconstructed(model, probes))),
                           transformed(model, probes), 1e-9, linear[i]);
    }
}

Test(methods, every_method_reconstructs_a_new_shot_of_a_known_person) {
    const mercer_samples samples = portraits(16, 16, 0, 5, 0, 4),
                         probes = portraits(16, 16, 0, 5, 4, 1);
    const table x = table_from(probes.values);
    for (size_t m = 0; m < COUNT_OF(all_methods); m++) {
        const table back = reconstructed(
            fitted((mercer_fit_options){.method = all_methods[m]}, samples), probes.values);
        for (size_t i = 0; i < x.rows; i++)
            cr_assert_lt(row_distance(back, i, x, i), row_distance(x, (i + 1) % x.rows, x, i) / 3,
                         "%s", all_methods[m]);
    }
}
