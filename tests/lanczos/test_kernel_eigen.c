/* The centred eigenproblem by each route, against a Gram matrix formed and centred here. */
#include "spectra.h"

#include "eigen/kernel_eigen.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MOST = 700 };

typedef struct {
    mercer_kernel kernel;
    mercer_points points;
    mercer_thrift thrift;
    mercer_spectrum spectrum;
    double values[MOST], means[MOST];
    char message[MERCER_MESSAGE_SIZE];
} fit_case;

/* Images whose pixels vary along directions of falling weight. */
static mercer_points make_images(size_t n, size_t d) {
    const mercer_array pixels = spectra_array(n, d, MERCER_U8);
    uint64_t seed = n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < d; j++)
            *(uint8_t *)mercer_at(pixels, i, j) =
                (uint8_t)(100 + 150 * mercer_random_unit(&seed) / sqrt((double)j + 1));
    return (mercer_points){pixels, 1.0 / 255};
}

static void fit_body(mercer_job *job, void *argument) {
    fit_case *fit = argument;
    if (fit->thrift > job->thrift)
        job->thrift = fit->thrift;
    const mercer_kernel resolved = mercer_resolve(job, fit->kernel, fit->points);
    mercer_kernel_eigen(job, &resolved, fit->points, &fit->spectrum);
}

/* The vectors are the columns of their memory. */
static mercer_status fit_in(mercer_context *context, fit_case *fit, size_t k, mercer_type type) {
    free(fit->spectrum.vectors.data);
    fit->spectrum.vectors = mercer_transposed(spectra_array(fit->points.values.rows, k, type));
    fit->spectrum.values = fit->values;
    fit->spectrum.means = fit->means;
    const mercer_status status = mercer_run(context, fit_body, fit);
    memcpy(fit->message, context->message, sizeof fit->message);
    mercer_context_release(context);
    return status;
}

static mercer_status fit_with(fit_case *fit, size_t k, mercer_type type, mercer_thrift thrift) {
    fit->thrift = thrift;
    return fit_in(&(mercer_context){0}, fit, k, type);
}

static void fit_free(fit_case *fit) {
    free(fit->spectrum.vectors.data);
    free(fit->points.values.data);
}

static double kernel_entry(const fit_case *fit, size_t i, size_t j) {
    double dot = 0, distance = 0;
    for (size_t c = 0; c < fit->points.values.cols; c++) {
        const double x = mercer_get(fit->points.values, i, c) * fit->points.unit;
        const double y = mercer_get(fit->points.values, j, c) * fit->points.unit;
        dot += x * y;
        distance += (x - y) * (x - y);
    }
    if (fit->kernel.type == MERCER_KERNEL_GAUSSIAN)
        return exp(-fit->kernel.gamma * distance);
    if (fit->kernel.type == MERCER_KERNEL_POLY)
        return pow(dot + fit->kernel.coef0, fit->kernel.degree);
    return fit->kernel.type == MERCER_KERNEL_LINEAR ? dot : -distance / 2;
}

/* Returns the centred matrix, and its former row means and then their mean. */
static mercer_array centred_reference(const fit_case *fit, double *means) {
    const size_t n = fit->points.values.rows;
    const mercer_array gram = spectra_array(n, n, MERCER_F64);
    memset(means, 0, (n + 1) * sizeof *means);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            mercer_set(gram, i, j, kernel_entry(fit, i, j));
            means[i] += mercer_get(gram, i, j) / (double)n;
        }
        means[n] += means[i] / (double)n;
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            mercer_set(gram, i, j, mercer_get(gram, i, j) - means[i] - means[j] + means[n]);
    return gram;
}

static void expect_spectrum(const fit_case *fit, mercer_array centred, const double *means) {
    const mercer_array vectors = fit->spectrum.vectors;
    const double epsilon = mercer_epsilon(vectors.type), size = fabs(means[vectors.cols]);
    cr_assert_eq(fit->spectrum.rank, vectors.rows);
    cr_assert(!fit->spectrum.near_identity);
    cr_assert_leq(spectra_skew(vectors), 100 * epsilon);
    cr_assert_float_eq(fit->spectrum.grand_mean, means[vectors.cols], 50 * epsilon * size);
    for (size_t j = 0; j < vectors.cols; j++)
        cr_assert_float_eq(fit->means[j], means[j], 100 * epsilon * size);
    for (size_t i = 0; i < vectors.rows; i++)
        cr_assert_leq(spectra_residual(centred, vectors, i, fit->values[i], fit->values[0]),
                      spectra_tolerance(vectors.type));
}

Test(kernel_eigen, every_route_gives_the_same_pairs) {
    const mercer_kernel kernels[] = {{.type = MERCER_KERNEL_GAUSSIAN, .gamma = 2},
                                     {.type = MERCER_KERNEL_POLY, .degree = 3, .coef0 = 0.5},
                                     {.type = MERCER_KERNEL_LINEAR},
                                     {.type = MERCER_KERNEL_DISTANCE}};
    const size_t orders[] = {30, 97, 611}, k = 5;
    for (size_t c = 0; c < MERCER_COUNT(kernels) * MERCER_COUNT(orders); c++) {
        const size_t n = orders[c % MERCER_COUNT(orders)];
        fit_case fit = {.kernel = kernels[c / MERCER_COUNT(orders)], .points = make_images(n, 12)};
        double means[MOST + 1], all[MOST];
        const mercer_array centred = centred_reference(&fit, means);
        const mercer_array first = spectra_array(k, n, MERCER_F64);
        cr_assert_eq(fit_with(&fit, n, MERCER_F64, MERCER_THRIFT_NONE), MERCER_OK);
        memcpy(all, fit.values, sizeof all);
        for (size_t i = 0; i < k * n; i++)
            mercer_set(first, i / n, i % n, mercer_get(fit.spectrum.vectors, i / n, i % n));

        for (size_t route = 0; route < 8; route++) {
            const mercer_type type = spectra_types[route % 2];
            cr_assert_eq(fit_with(&fit, k, type, (mercer_thrift)(route / 2)), MERCER_OK, "%s",
                         fit.message);
            expect_spectrum(&fit, centred, means);
            for (size_t i = 0; i < k; i++) {
                cr_assert_float_eq(fit.values[i], all[i], spectra_tolerance(type) * all[0]);
                for (size_t j = 0; j < n && type == MERCER_F64; j++)
                    cr_assert_float_eq(mercer_get(fit.spectrum.vectors, i, j),
                                       mercer_get(first, i, j), 1e-7);
            }
        }
        free(first.data);
        free(centred.data);
        fit_free(&fit);
    }
}

Test(kernel_eigen, zeroes_components_past_the_rank) {
    fit_case fit = {.kernel = {.type = MERCER_KERNEL_DISTANCE}, .points = make_images(500, 3)};
    for (size_t route = 0; route < 8; route++) {
        cr_assert_eq(fit_with(&fit, 9, spectra_types[route % 2], (mercer_thrift)(route / 2)),
                     MERCER_OK);
        cr_assert_eq(fit.spectrum.rank, 3);
        for (size_t i = 3; i < 9; i++) {
            cr_assert_eq(fit.values[i], 0);
            for (size_t j = 0; j < 500; j++)
                cr_assert_eq(mercer_get(fit.spectrum.vectors, i, j), 0);
        }
    }
    fit_free(&fit);
}

Test(kernel_eigen, refuses_samples_that_do_not_vary) {
    for (size_t n = 3; n <= MOST; n *= 6) {
        fit_case fit = {.points = make_images(n, 7)};
        for (size_t i = 1; i < n; i++)
            memcpy(mercer_at(fit.points.values, i, 0), fit.points.values.data, 7);
        for (size_t route = 0; route < 16; route++) {
            fit.kernel.type = route < 8 ? MERCER_KERNEL_POLY : MERCER_KERNEL_DISTANCE;
            cr_assert_eq(fit_with(&fit, 3, spectra_types[route % 2], route / 2 % 4),
                         MERCER_ERROR_DATA, "n %zu, route %zu: %s", n, route, fit.message);
            cr_assert(strstr(fit.message, "do not vary"), "%s", fit.message);
        }
        fit_free(&fit);
    }
}

Test(kernel_eigen, flags_a_kernel_that_is_nearly_the_identity) {
    fit_case fit = {.kernel = {.type = MERCER_KERNEL_GAUSSIAN, .gamma = 300},
                    .points = make_images(400, 60)};
    for (size_t route = 0; route < 8; route++) {
        cr_assert_eq(fit_with(&fit, 10, spectra_types[route % 2], (mercer_thrift)(route / 2)),
                     MERCER_OK);
        cr_expect(fit.spectrum.near_identity);
        cr_expect_float_eq(fit.values[9], 1, 1e-4);
    }
    fit_free(&fit);
}

Test(kernel_eigen, trains_on_forty_images_in_a_small_workspace) {
    static unsigned char workspace[40 << 10];
    fit_case fit = {.kernel = {.type = MERCER_KERNEL_GAUSSIAN, .gamma = 1},
                    .points = make_images(40, 644)};
    double means[41];
    const mercer_array centred = centred_reference(&fit, means);
    for (size_t k = 1; k < 40; k += 19) {
        mercer_context context = {.isa = MERCER_ISA_GENERIC};
        context.workspace = workspace;
        context.workspace_size = sizeof workspace;
        cr_assert_eq(fit_in(&context, &fit, k, MERCER_F32), MERCER_OK, "%s", fit.message);
        expect_spectrum(&fit, centred, means);
    }
    free(centred.data);
    fit_free(&fit);
}

static bool count_down(void *user, const char *step, size_t done, size_t total) {
    (void)step, (void)done, (void)total;
    return --*(int *)user > 0;
}

Test(kernel_eigen, recomputes_under_a_budget_and_can_be_cancelled) {
    fit_case fit = {.kernel = {.type = MERCER_KERNEL_GAUSSIAN, .gamma = 2},
                    .points = make_images(MOST, 12)};
    int calls = 1000000;
    mercer_context context = {.memory = sizeof(double) * MOST * MOST / 4};
    context.progress = count_down;
    context.user = &calls;
    cr_assert_eq(fit_in(&context, &fit, 4, MERCER_F64), MERCER_OK, "%s", fit.message);
    calls = 3;
    cr_expect_eq(fit_in(&context, &fit, 4, MERCER_F64), MERCER_ERROR_CANCELLED);
    cr_expect_eq(calls, 0);
    fit_free(&fit);
}
