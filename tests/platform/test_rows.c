/* The small stand-in for the engine, which builds without training have, gives the same results. */
#include "gram/gram.h"
#include "support/support.h"

#include <criterion/criterion.h>

#define mercer_product small_product
#define mercer_kernel_matrix small_kernel_matrix
#define mercer_find_nearest small_find_nearest
#include "gram/rows.c"
#undef mercer_product
#undef mercer_kernel_matrix
#undef mercer_find_nearest

enum { ROWS = 3, COLS = 21, LENGTH = 37, TOP = 4 };

typedef struct {
    mercer_points x, y;
    mercer_kernel kernel;
    double small[ROWS * COLS], engine[ROWS * COLS];
    mercer_neighbour small_nearest[ROWS * TOP], engine_nearest[ROWS * TOP];
} comparison;

static mercer_array result_in(double *values) {
    return mercer_dense(values, ROWS, COLS, MERCER_F64);
}

static void kernel_both_ways(mercer_job *job, void *argument) {
    comparison *c = argument;
    const mercer_kernel kernel = mercer_resolve(job, c->kernel, c->y);
    small_kernel_matrix(job, &kernel, c->x, c->y, result_in(c->small), MERCER_FILL_ALL);
    mercer_kernel_matrix(job, &kernel, c->x, c->y, result_in(c->engine), MERCER_FILL_ALL);
}

static void product_both_ways(mercer_job *job, void *argument) {
    comparison *c = argument;
    small_product(job, 3, c->x.values, c->y.values, 0.5, result_in(c->small), MERCER_FILL_ALL);
    mercer_product(job, 3, c->x.values, c->y.values, 0.5, result_in(c->engine), MERCER_FILL_ALL);
}

static void nearest_both_ways(mercer_job *job, void *argument) {
    comparison *c = argument;
    uint32_t groups[COLS];
    for (uint32_t j = 0; j < COLS; j++)
        groups[j] = j % 5;
    small_find_nearest(job, c->x.values, c->y.values, groups, TOP, c->small_nearest);
    mercer_find_nearest(job, c->x.values, c->y.values, groups, TOP, c->engine_nearest);
}

static void compare(const mercer_variant *variant, mercer_body *both_ways, comparison *c) {
    mercer_context context = context_for(variant);
    cr_assert_eq(mercer_run(&context, both_ways, c), MERCER_OK, "%s", context.message);
    mercer_context_release(&context);
    double error = 0;
    for (size_t i = 0; i < MERCER_COUNT(c->small); i++)
        error += fabs(c->small[i] - c->engine[i]) / fmax(1, fabs(c->engine[i]));
    for (size_t i = 0; i < MERCER_COUNT(c->small_nearest); i++) {
        const mercer_neighbour small = c->small_nearest[i], engine = c->engine_nearest[i];
        error += (small.index != engine.index) + fabs(small.distance - engine.distance);
    }
    cr_expect_lt(error, 1e-4, "%s: types %d and %d, kernel %d, normalisation %d", variant->name,
                 (int)c->x.values.type, (int)c->y.values.type, (int)c->kernel.type,
                 (int)c->kernel.normalize);
}

static mercer_points points_of(mercer_matrix matrix) {
    return (mercer_points){array_of(matrix), matrix.type == MERCER_U8 ? 1.0 / 255 : 1};
}

static void compare_all(const mercer_variant *variant, mercer_type x_type, mercer_type y_type) {
    uint64_t seed = 5;
    const mercer_matrix x = guarded_matrix(ROWS, LENGTH, 3, x_type);
    const mercer_matrix y = guarded_matrix(COLS, LENGTH, 1, y_type);
    fill_uniform(x, &seed, 0, 1);
    fill_uniform(y, &seed, 0, 1);
    comparison c = {.x = points_of(x), .y = points_of(y)};
    for (int type = MERCER_KERNEL_LINEAR; type <= MERCER_KERNEL_DISTANCE; type++)
        for (int how = MERCER_NORMALIZE_NONE; how <= MERCER_NORMALIZE_ZSCORE; how++) {
            c.kernel = (mercer_kernel){.type = (mercer_kernel_type)type,
                                       .coef0 = type == MERCER_KERNEL_POLY,
                                       .normalize = (mercer_normalize)how};
            compare(variant, kernel_both_ways, &c);
        }
    compare(variant, product_both_ways, &c);
    if (x_type == y_type)
        compare(variant, nearest_both_ways, &c);
    guarded_matrix_free(x);
    guarded_matrix_free(y);
}

Test(rows, agree_with_the_engine) {
    for (size_t i = 0; runnable_variant(i); i++)
        for (int x = MERCER_U8; x <= MERCER_F64; x++)
            for (int y = MERCER_U8; y <= MERCER_F64; y++)
                compare_all(runnable_variant(i), (mercer_type)x, (mercer_type)y);
}

Test(rows, gaussian_holds_at_extreme_scales) {
    const double scales[] = {1e-170, 1e170};
    for (size_t i = 0; i < MERCER_COUNT(scales); i++) {
        uint64_t seed = 6;
        const mercer_matrix y = guarded_matrix(COLS, LENGTH, 0, MERCER_F64);
        fill_uniform(y, &seed, 0, scales[i]);
        comparison c = {.x = points_of(y), .y = points_of(y), .kernel.sigma = 2 * scales[i]};
        c.x.values.rows = ROWS;
        compare(runnable_variant(0), kernel_both_ways, &c);
        guarded_matrix_free(y);
    }
}
