/* Galleries, centring, nearest neighbours and products with a matrix that is never stored. */
#include "gram/pairs.h"
#include "support/reference.h"

#include <criterion/criterion.h>

static mercer_matrix random_matrix(size_t rows, size_t cols, mercer_type type, uint64_t seed) {
    const mercer_matrix matrix = guarded_matrix(rows, cols, 1, type);
    fill_uniform(matrix, &seed, 0, 255);
    return matrix;
}

static void check_gallery(mercer_context *context, mercer_kernel kernel, mercer_type type) {
    const mercer_matrix y = random_matrix(101, 1100, type, 1),
                        original = random_matrix(101, 1100, type, 1);
    mercer_buffer gallery = {0};
    cr_assert_eq(mercer_gallery_pack(context, &kernel, mercer_view_of(y), MERCER_F64, &gallery),
                 MERCER_OK);
    mercer_kernel_resolve(context, &kernel, mercer_view_of(y));
    guarded_matrix_free(y);
    for (size_t rows = 1; rows < 12; rows += 10) {
        const mercer_matrix x = random_matrix(rows, y.cols, type, 2),
                            out = guarded_matrix(rows, y.rows, 0, MERCER_F64);
        cr_assert_eq(mercer_gram_gallery(context, mercer_view_of(x), &gallery, out), MERCER_OK);
        cr_expect_lt(reference_error(&kernel, x, original, out, false), 1e-13);
        guarded_matrix_free(x);
        guarded_matrix_free(out);
    }
    mercer_buffer_free(context, &gallery);
    guarded_matrix_free(original);
}

Test(gallery, outlives_its_source_and_gives_the_true_values) {
    for (size_t v = 0; runnable_variant(v); v++) {
        mercer_context context = context_for(runnable_variant(v));
        for (mercer_type type = MERCER_U8; type <= MERCER_F32; type++) {
            check_gallery(&context, (mercer_kernel){0}, type);
            check_gallery(
                &context,
                (mercer_kernel){.type = MERCER_KERNEL_POLY, .normalize = MERCER_NORMALIZE_ZSCORE},
                type);
        }
        mercer_context_release(&context);
    }
}

Test(centre, gives_the_gram_matrix_of_the_centred_points) {
    double k[] = {0, NAN, NAN, 0, 1, NAN, 0, 5, 25}, means[3]; /* points 0, 1 and 5 */
    const double centred[] = {-2, -1, 3};
    cr_assert_eq(mercer_centre(NULL, (mercer_matrix){k, 3, 3, 0, MERCER_F64}, means), MERCER_OK);
    for (size_t i = 0; i < 9; i++)
        cr_expect_float_eq(k[i], centred[i / 3] * centred[i % 3], 1e-14);
    cr_expect_float_eq(means[2], 10, 1e-14);
}

static void expect_nearest(mercer_matrix probes, mercer_matrix gallery, size_t i,
                           const mercer_neighbour *found, size_t count) {
    const mercer_kernel kernel = {.type = MERCER_KERNEL_DISTANCE};
    for (size_t place = 0; place < count; place++) {
        const long double distance =
            reference_kernel(&kernel, probes, i, gallery, found[place].index);
        size_t nearer = 0;
        for (size_t j = 0; j < gallery.rows; j++) {
            const long double other = reference_kernel(&kernel, probes, i, gallery, j);
            nearer += other < distance || (other == distance && j < found[place].index);
        }
        cr_assert_eq(nearer, place);
        cr_assert_float_eq(found[place].distance, sqrt((double)distance), 1e-4);
    }
}

/* Two tight groups far apart, on a coarse grid: the norms cancel, and distances tie. */
static mercer_matrix grid_points(size_t rows, mercer_type type, uint64_t seed) {
    const mercer_matrix points = guarded_matrix(rows, 5, 0, type);
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < points.cols; k++)
            entry_put(points, i, k,
                      (double)random_below(&seed, 6) +
                          (double)(i % 2) * (type == MERCER_U8 ? 200 : 3000));
    return points;
}

Test(nearest, is_exact_and_a_tie_goes_to_the_lower_index) {
    enum { COUNT = 3, MOST = 20 };
    for (mercer_type type = MERCER_U8; type <= MERCER_F64; type++) {
        const mercer_matrix gallery = grid_points(700, type, 1);
        for (size_t rows = 1; rows <= MOST; rows += MOST - 1) {
            const mercer_matrix probes = grid_points(rows, type, 2);
            mercer_neighbour found[MOST * COUNT];
            cr_assert_eq(
                mercer_nearest(NULL, mercer_view_of(probes), mercer_view_of(gallery), COUNT, found),
                MERCER_OK);
            for (size_t i = 0; i < rows; i++)
                expect_nearest(probes, gallery, i, found + i * COUNT, COUNT);
            guarded_matrix_free(probes);
        }
        guarded_matrix_free(gallery);
    }
}

typedef struct {
    mercer_matrix x, vectors, applied;
} unstored_case;

static const mercer_kernel wide_gaussian = {
    .type = MERCER_KERNEL_GAUSSIAN, .sigma = 300, .normalize = MERCER_NORMALIZE_NONE};

static void unstored_body(mercer_job *job, void *argument) {
    const unstored_case *const c = argument;
    const mercer_points points = {array_of(c->x), 1};
    mercer_pairs pairs;
    mercer_pairs_prepare(job, &pairs, &wide_gaussian, points, points, MERCER_F64);
    mercer_pairs_apply(job, &pairs, array_of(c->vectors), array_of(c->applied));
}

static void check_unstored(size_t n, size_t vectors, mercer_type type, size_t threads) {
    unstored_case c = {random_matrix(n, 9, type, 1), random_matrix(vectors, n, MERCER_F64, 2),
                       guarded_matrix(vectors, n, 0, MERCER_F64)};
    mercer_context context = {.threads = threads};
    cr_assert_eq(mercer_run(&context, unstored_body, &c), MERCER_OK, "%s", context.message);
    for (size_t i = 0; i < n; i += 7) {
        long double exact = 0;
        for (size_t j = 0; j < n; j++)
            exact += reference_kernel(&wide_gaussian, c.x, i, c.x, j) *
                     entry_at(c.vectors, vectors - 1, j);
        cr_assert(fabsl(entry_at(c.applied, vectors - 1, i) / exact - 1) < 1e-13);
    }
    mercer_context_release(&context);
}

Test(unstored, products_match_the_definition) {
    static const size_t sizes[] = {2, 50, 193, 385, 900};
    for (size_t i = 0; i < MERCER_COUNT(sizes); i++) {
        check_unstored(sizes[i], 1, MERCER_U8, 1);
        check_unstored(sizes[i], 19, MERCER_F32, 3);
    }
}
