/* The recognition kernels of every variant, at sizes either side of each vector width. */
#include "direct.h"

#include "recog/chain.h"
#include "recog_kernels.h"
#include "support/support.h"

typedef struct {
    mercer_step step;
    mercer_type precision;
    size_t width;
    table images, expected;
} enrichment;

static void run_enrichment(mercer_job *job, void *argument) {
    const enrichment *e = argument;
    const size_t rows = e->images.rows, cols = e->images.cols, height = cols / e->width;
    const mercer_matrix out = guarded_matrix(rows, cols, 0, e->precision);
    mercer_step_write(
        job, &e->step,
        mercer_batch_of(mercer_dense(e->images.at, rows, cols, MERCER_F64), e->width, height),
        mercer_batch_of(array_of(out), e->width, height), NULL);
    if (mercer_live(job))
        assert_same_values(table_from(mercer_view_of(out)), e->expected,
                           e->precision == MERCER_F32 ? 2e-3 : 1e-6, job->simd->name);
    guarded_matrix_free(out);
}

static void on_every_variant(mercer_body *body, void *argument, mercer_type *precision) {
    const mercer_variant *variant;
    for (size_t v = 0; (variant = runnable_variant(v)) != NULL; v++) {
        mercer_context_release(&context);
        context = context_for(variant);
        for (*precision = MERCER_F32; *precision <= MERCER_F64; ++*precision)
            ASSERT_OK(mercer_run(&context, body, argument));
    }
}

static const size_t sides[][2] = {{1, 1}, {1, 5}, {3, 2},   {4, 5},
                                  {7, 9}, {8, 8}, {17, 15}, {16, 33}};

/* A portrait, a black image and a flat one, whose rank is 1. */
static table test_images(size_t width, size_t height) {
    const table images = table_from(portraits(width, height, 0, 3, 0, 1).values);
    for (size_t k = images.cols; k < 3 * images.cols; k++)
        images.at[k] = k < 2 * images.cols ? 0 : 0.5;
    return images;
}

Test(kernels, projection_combination) {
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const table images = test_images(sides[i][0], sides[i][1]);
        enrichment e = {{MERCER_STEP_COMBINE, .parameters = {0.5, 2}},
                        MERCER_F32,
                        sides[i][0],
                        images,
                        direct_combined(images, sides[i][0], 0.5, 2)};
        on_every_variant(run_enrichment, &e, &e.precision);
    }
}

Test(kernels, singular_value_powers) {
    const double powers[] = {0.5, 1, 1.1, 1.5, 2, 2.9, 3, 4.5};
    for (size_t i = 0; i < COUNT_OF(sides) * COUNT_OF(powers); i++) {
        const size_t *side = sides[i / COUNT_OF(powers)];
        const double power = powers[i % COUNT_OF(powers)];
        table images = test_images(side[0], side[1]);
        images.rows -= power < 1; /* the root of a singular value that is only rounding */
        enrichment e = {{MERCER_STEP_PERTURB, .parameters = {0.5, power}},
                        MERCER_F32,
                        side[0],
                        images,
                        direct_perturbed(images, side[0], 0.5, power)};
        on_every_variant(run_enrichment, &e, &e.precision);
    }
}

static void run_roots(mercer_job *job, void *argument) {
    const mercer_type type = *(const mercer_type *)argument;
    for (size_t count = 1; count < 80; count++) {
        const bool add = count % 2;
        const mercer_matrix to = guarded_matrix(1, (count + 1) / 2, 0, type);
        const mercer_matrix from = guarded_matrix(1, to.cols, 0, type);
        for (size_t k = 0; k < to.cols; k++) {
            entry_put(to, 0, k, 1);
            entry_put(from, 0, k, (double)(k * k));
        }
        mercer_reals(job, type)->recog->roots(to.data, from.data, to.cols, add);
        for (size_t k = 0; k < to.cols; k++)
            cr_assert_float_eq(entry_at(to, 0, k), (double)(k + add), 1e-5);
        guarded_matrix_free(to);
        guarded_matrix_free(from);
    }
}

Test(kernels, roots) {
    mercer_type type = MERCER_F32;
    on_every_variant(run_roots, &type, &type);
}
