/* fisher, kfd and ica against direct solves and known answers. */
#include "beyond/sets.h"
#include "recog/method.h"
#include "recog/ridge.h"

/* b = a^-1 b by Gauss-Jordan elimination, for a positive definite n x n `a`, which is destroyed. */
static void solve(double *a, double *b, size_t n, size_t cols) {
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < n; i++) {
            const double factor = i == k ? 0 : a[i * n + k] / a[k * n + k];
            for (size_t j = k; j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
            for (size_t j = 0; j < cols; j++)
                b[i * cols + j] -= factor * b[k * cols + j];
        }
    for (size_t i = 0; i < n * cols; i++)
        b[i] /= a[i / cols * (n + 1)];
}

static double largest_difference(const double *a, const double *b, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isnan(a[i] - b[i]) ? INFINITY : fmax(largest, fabs(a[i] - b[i]));
    return largest;
}

static void invert_body(mercer_job *job, void *matrix) {
    mercer_invert(job, *(mercer_array *)matrix);
}

Test(invert, matches_elimination_either_side_of_each_block_size) {
    const size_t orders[] = {1, 2, 15, 16, 17, 50, 257, 321};
    uint64_t seed = 1;
    for (size_t k = 0; k < MERCER_COUNT(orders); k++) {
        const size_t n = orders[k];
        double *a = kept(n * n, sizeof *a), *lower = kept(n * n, sizeof *lower);
        double *expected = kept(n * n, sizeof *expected);
        for (size_t i = 0; i < n; i++) {
            expected[i * n + i] = 1;
            for (size_t j = 0; j <= i; j++) {
                lower[j * n + i] = NAN;
                lower[i * n + j] = a[i * n + j] = a[j * n + i] =
                    i == j ? 1 + sqrt((double)n) : random_fraction(&seed) - 0.5;
            }
        }
        solve(a, expected, n, n);
        mercer_array matrix = mercer_dense(lower, n, n, MERCER_F64);
        cr_assert_eq(mercer_run(NULL, invert_body, &matrix), MERCER_OK);
        cr_assert_leq(largest_difference(lower, expected, n * n), 1e-13, "order %zu", n);
    }
    double indefinite[] = {1, 2, 2, 1};
    mercer_array matrix = mercer_dense(indefinite, 2, 2, MERCER_F64);
    cr_assert_eq(mercer_run(NULL, invert_body, &matrix), MERCER_ERROR_DATA);
}

static double kernel_value(const mercer_kernel *kernel, const double *x, const double *y,
                           size_t d) {
    double dot = 0, distance = 0;
    for (size_t k = 0; k < d; k++) {
        dot += x[k] * y[k];
        distance += (x[k] - y[k]) * (x[k] - y[k]);
    }
    if (kernel->type == MERCER_KERNEL_GAUSSIAN)
        return exp(-distance / (2 * kernel->sigma * kernel->sigma));
    return kernel->type == MERCER_KERNEL_LINEAR ? dot : pow(dot + kernel->coef0, kernel->degree);
}

/* The kfd features of every row of the set, after training on the first n. */
static double *direct_kfd(const set *all, size_t n, const mercer_kernel *kernel, double ridge) {
    const size_t rows = all->samples.values.rows, d = all->samples.values.cols, c = all->classes;
    const double *x = all->values;
    double *k = kept(rows * n, sizeof *k), *means = kept(rows, sizeof *means);
    double *a = kept(n * c, sizeof *a), *system = kept(n * n, sizeof *system);
    double *features = kept(rows * c, sizeof *features), grand = 0, trace = 0;
    for (size_t i = 0; i < rows * n; i++) {
        k[i] = kernel_value(kernel, x + i / n * d, x + i % n * d, d);
        means[i / n] += k[i] / (double)n;
        grand += i < n * n ? k[i] / (double)(n * n) : 0;
    }
    for (size_t i = 0; i < rows * n; i++)
        k[i] += grand - means[i / n] - means[i % n];
    for (size_t i = 0; i < n; i++) {
        trace += k[i * n + i];
        a[i * c + i % c] += 1;
        for (size_t j = 0; j < n; j++)
            a[j * c + i % c] -= 1 / (double)n;
    }
    for (size_t i = 0; i < n * n; i++)
        system[i] = k[i] + (i / n == i % n ? ridge * trace / (double)n : 0);
    solve(system, a, n, c);
    for (size_t i = 0; i < rows * c; i++)
        for (size_t j = 0; j < n; j++)
            features[i] += k[i / c * n + j] * a[j * c + i % c];
    return features;
}

Test(kfd, matches_a_direct_solve) {
    const mercer_kernel kernels[] = {
        {.type = MERCER_KERNEL_GAUSSIAN, .sigma = 2.5},
        {.type = MERCER_KERNEL_LINEAR},
        {.type = MERCER_KERNEL_POLY, .degree = 2, .coef0 = 1, .normalize = MERCER_NORMALIZE_NONE}};
    const size_t sizes[] = {5, 38}; /* one per class, and unequal classes */
    const set all = set_clouds(5, 10, 7, 0.7, 2);
    for (size_t i = 0; i < 4 * MERCER_COUNT(kernels); i++) {
        const size_t n = sizes[i % 2];
        const bool narrow = i / 2 % 2;
        const mercer_fit_options options = {.method = "kfd",
                                            .kernel = kernels[i / 4],
                                            .precision = narrow ? MERCER_F32 : MERCER_F64};
        const mercer_model model = fitted(options, set_rows(&all, 0, n));
        const double error = largest_difference(transformed(model, all.samples.values),
                                                direct_kfd(&all, n, &kernels[i / 4], 0.1), 50 * 5);
        cr_assert_leq(error, narrow ? 2e-3 : 1e-10, "case %zu: %g", i, error);
        if (i < 4)
            cr_assert_leq(predicted(model, all.samples.values)[3].distance, narrow ? 1e-5 : 1e-12);
    }
}

/* A linear kernel's landmarks span everything. Only the ridge differs, being theirs. */
Test(kfd, landmarks_that_span_the_space_give_the_exact_fit) {
    const set all = set_clouds(4, 160, 6, 0.7, 3);
    const mercer_fit_options options = {
        .method = "kfd", .kernel.type = MERCER_KERNEL_LINEAR, .landmarks = 20, .ridge = 1e-6};
    const double *found = transformed(fitted(options, set_rows(&all, 0, 299)), all.samples.values);
    cr_assert_leq(largest_difference(found, direct_kfd(&all, 299, &options.kernel, 1e-6), 640 * 4),
                  1e-6);
}

Test(kfd, all_samples_but_one_as_landmarks_nearly_give_the_exact_fit) {
    const set all = set_clouds(3, 40, 2, 0.7, 4);
    const mercer_fit_options options = {.method = "kfd",
                                        .kernel = {.type = MERCER_KERNEL_GAUSSIAN, .sigma = 2},
                                        .landmarks = 99,
                                        .ridge = 1};
    const double *found = transformed(fitted(options, set_rows(&all, 0, 100)), all.samples.values);
    cr_assert_leq(largest_difference(found, direct_kfd(&all, 100, &options.kernel, 1), 120 * 3),
                  0.01);
}

typedef struct {
    mercer_fit_options options;
    mercer_samples samples;
    double distances[24];
} stranger_call;

static void stranger_body(mercer_job *job, void *argument) {
    stranger_call *call = argument;
    const mercer_labelled samples = mercer_samples_read(job, &call->samples, "samples");
    mercer_fitting fitting;
    mercer_fit_chain(job, &call->options, &samples, true, &fitting);
    for (size_t i = 0; mercer_live(job) && i < MERCER_COUNT(call->distances); i++)
        call->distances[i] = fitting.strangers[i].distance;
}

/* The mean eigenvalue of the centred Gram matrix. */
static double spread(const mercer_kernel *kernel, mercer_view x) {
    const double *values = x.data;
    double mean = 0;
    for (size_t i = 0; i < x.rows * x.rows; i++)
        mean += kernel_value(kernel, values + i / x.rows * x.cols, values + i % x.rows * x.cols,
                             x.cols);
    return 1 - mean / (double)(x.rows * x.rows);
}

Test(kfd, the_closed_form_for_strangers_equals_a_refit_without_their_class) {
    const set all = set_clouds(6, 4, 9, 0.5, 5);
    const mercer_samples rest = set_classes(&all, 0, 5, 4), strangers = set_classes(&all, 5, 1, 4);
    for (mercer_metric metric = MERCER_METRIC_EUCLIDEAN; metric <= MERCER_METRIC_COSINE; metric++) {
        const mercer_kernel kernel = {.type = MERCER_KERNEL_GAUSSIAN, .sigma = 4};
        stranger_call call = {
            .options = {.method = "kfd", .kernel = kernel, .metric = metric, .ridge = 0.2},
            .samples = all.samples};
        cr_assert_eq(mercer_run(NULL, stranger_body, &call), MERCER_OK);
        call.options.ridge *= spread(&kernel, all.samples.values) / spread(&kernel, rest.values);
        const mercer_match *matches = predicted(fitted(call.options, rest), strangers.values);
        for (size_t i = 0; i < 4; i++)
            cr_assert_float_eq(call.distances[6 * i + 5], matches[i].distance, 1e-9);
    }
}

Test(kfd, very_many_classes_have_features_of_bounded_length) {
    const set all = set_clouds(600, 2, 24, 0.1, 6);
    const mercer_model model =
        fitted((mercer_fit_options){.method = "kfd"}, set_rows(&all, 0, 600));
    cr_assert_eq(described(model).feature_length, 512);
    cr_assert_eq(misnamed(model, set_rows(&all, 600, 600)), 0);
}

Test(kfd, says_what_the_data_lacks) {
    const mercer_fit_options linear = {.method = "kfd", .kernel.type = MERCER_KERNEL_LINEAR};
    expect_refusal(linear, set_clouds(1, 6, 3, 1, 7).samples, "two classes");
    const set same = set_new(2, 3, 4, MERCER_U8);
    memset(same.values, 93, 24);
    expect_refusal(linear, same.samples, "vary");
    expect_refusal((mercer_fit_options){.method = "kfd"}, same.samples, "vary");
}

enum { CLASSES = 4, LENGTH = 6, ROWS = 30 };

/* Sets the scatters of the first ROWS points, with the ridge added to the within-class one. */
static void scatters(const double *x, double *within, double *between) {
    double means[CLASSES][LENGTH] = {{0}}, grand[LENGTH] = {0}, trace = 0;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < LENGTH; j++) {
            const size_t size = (ROWS - i % CLASSES + CLASSES - 1) / CLASSES;
            means[i % CLASSES][j] += x[i * LENGTH + j] / (double)size;
            grand[j] += x[i * LENGTH + j] / ROWS;
        }
    for (size_t i = 0; i < ROWS; i++)
        for (size_t k = 0; k < LENGTH * LENGTH; k++) {
            const double *mean = means[i % CLASSES], *row = x + i * LENGTH;
            const size_t a = k / LENGTH, b = k % LENGTH;
            within[k] += (row[a] - mean[a]) * (row[b] - mean[b]);
            between[k] += (mean[a] - grand[a]) * (mean[b] - grand[b]);
        }
    for (size_t j = 0; j < LENGTH; j++)
        trace += within[j * (LENGTH + 1)];
    for (size_t j = 0; j < LENGTH; j++)
        within[j * (LENGTH + 1)] += 0.1 * trace / LENGTH;
}

Test(fisher, solves_the_regularised_eigenproblem) {
    const set all = set_clouds(CLASSES, 8, LENGTH, 0.8, 8);
    const mercer_model model =
        fitted((mercer_fit_options){.method = "fisher"}, set_rows(&all, 0, ROWS));
    cr_assert_eq(described(model).feature_length, CLASSES - 1);
    double within[LENGTH * LENGTH] = {0}, map[LENGTH * LENGTH] = {0}, copy[LENGTH * LENGTH];
    double axes[LENGTH + 1][LENGTH] = {{0}}, trace = 0, previous = INFINITY;
    scatters(all.values, within, map);
    solve(memcpy(copy, within, sizeof copy), map, LENGTH, LENGTH);
    for (size_t j = 0; j < LENGTH; j++) {
        axes[j + 1][j] = 1;
        trace += map[j * (LENGTH + 1)];
    }
    const double *images =
        transformed(model, (mercer_view){axes, LENGTH + 1, LENGTH, 0, MERCER_F64});
    for (size_t k = 0; k < CLASSES - 1; k++) {
        double v[LENGTH], mapped[LENGTH] = {0}, scaled[LENGTH], norm = 0, value = 0, length = 0;
        for (size_t j = 0; j < LENGTH; j++)
            v[j] = images[(j + 1) * (CLASSES - 1) + k] - images[k];
        for (size_t i = 0; i < LENGTH * LENGTH; i++) {
            mapped[i / LENGTH] += map[i] * v[i % LENGTH];
            norm += v[i / LENGTH] * within[i] * v[i % LENGTH];
        }
        for (size_t j = 0; j < LENGTH; j++) {
            value += mapped[j] * v[j];
            length += v[j] * v[j];
        }
        value /= length;
        for (size_t j = 0; j < LENGTH; j++)
            scaled[j] = value * v[j];
        cr_assert_leq(largest_difference(mapped, scaled, LENGTH), 1e-10);
        cr_assert_float_eq(norm, 1, 1e-10);
        cr_assert_lt(value, previous);
        previous = value;
        trace -= value;
    }
    cr_assert_float_eq(trace, 0, 1e-9, "an eigenvalue is missing");
}

Test(fisher, first_reduces_long_rows_to_samples_less_classes) {
    const set all = set_clouds(5, 4, 40, 1, 9);
    const mercer_samples train = set_rows(&all, 0, 15);
    mercer_samples reduced = train;
    mercer_view probes = {
        transformed(fitted((mercer_fit_options){.method = "pca", .dim = 10}, train),
                    all.samples.values),
        20, 10, 0, MERCER_F64};
    reduced.values = probes;
    reduced.values.rows = 15;
    const mercer_fit_options options = {.method = "fisher", .dim = 3};
    const mercer_match *whole = predicted(fitted(options, train), all.samples.values);
    const mercer_match *staged = predicted(fitted(options, reduced), probes);
    for (size_t i = 15; i < 20; i++)
        cr_assert_float_eq(whole[i].distance, staged[i].distance, 1e-9);
}

Test(fisher, says_what_the_data_lacks) {
    const mercer_fit_options options = {.method = "fisher"};
    expect_refusal(options, set_faces(1, 5, 10).samples, "two classes");
    expect_refusal(options, set_faces(5, 1, 10).samples, "two samples");
    expect_refusal(options, set_clouds(3, 2, 5, 0, 10).samples, "vary within");
}

Test(ica, recovers_mixed_sources) {
    enum { SOURCES = 4, MIXED = 7, COUNT = 2000 };
    const set mixtures = set_new(1, COUNT, MIXED, MERCER_F64);
    double(*sources)[SOURCES] = kept(COUNT, sizeof *sources), *x = mixtures.values;
    uint64_t seed = 11;
    for (size_t i = 0; i < COUNT; i++) {
        const double t = (double)i; /* each source has mean 0 and variance 1 */
        sources[i][0] = sqrt(2) * sin(0.37 * t);
        sources[i][1] = i / 7 % 2 ? 1 : -1;
        sources[i][2] = sqrt(12) * (random_fraction(&seed) - 0.5);
        sources[i][3] = (i % 2 ? 1 : -1) * log(1 - random_fraction(&seed)) / sqrt(2);
        uint64_t mixing = 12;
        for (size_t k = 0; k < MIXED * SOURCES; k++)
            x[i * MIXED + k / SOURCES] += random_normal(&mixing) * sources[i][k % SOURCES];
    }
    mercer_samples unlabelled = mixtures.samples;
    unlabelled.labels = NULL;
    for (uint32_t start = 0; start < 4; start++) {
        const mercer_fit_options options = {.method = "ica",
                                            .dim = SOURCES,
                                            .seed = start,
                                            .precision = start % 2 ? MERCER_F32 : MERCER_F64};
        const double *found = transformed(fitted(options, unlabelled), unlabelled.values);
        for (size_t s = 0; s < SOURCES; s++) {
            double best = 0;
            for (size_t k = 0; k < SOURCES; k++) {
                double product = 0, own = 0, variance = 0;
                for (size_t i = 0; i < COUNT; i++) {
                    product += sources[i][s] * found[i * SOURCES + k];
                    own += sources[i][s] * sources[i][s];
                    variance += found[i * SOURCES + k] * found[i * SOURCES + k] / COUNT;
                }
                cr_assert_float_eq(variance, 1, 1e-4);
                best = fmax(best, fabs(product) / sqrt(own * COUNT));
            }
            cr_assert_geq(best, 0.99, "source %zu: %g", s, best);
        }
    }
}
