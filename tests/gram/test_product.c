/* Plain products of any types and steps, against long double. */
#include "core/context.h"
#include "gram/gram.h"
#include "support/support.h"

#include <criterion/criterion.h>

typedef struct {
    mercer_array x, y, out;
    double alpha, beta;
    mercer_fill fill;
    mercer_array planned_x, planned_y, planned_out; /* larger, for the dry run */
} product_case;

static void product_body(mercer_job *job, void *argument) {
    const product_case *const c = argument;
    mercer_product(job, c->alpha, job->dry ? c->planned_x : c->x, job->dry ? c->planned_y : c->y,
                   c->beta, job->dry ? c->planned_out : c->out, c->fill);
}

static mercer_array random_array(mercer_matrix *storage, size_t rows, size_t cols, mercer_type type,
                                 bool turned, uint64_t *seed) {
    *storage =
        guarded_matrix(turned ? cols : rows, turned ? rows : cols, random_below(seed, 3), type);
    fill_uniform(*storage, seed, -1, 1);
    return turned ? mercer_transposed(array_of(*storage)) : array_of(*storage);
}

static mercer_array grown(mercer_array a, size_t rows, size_t cols) {
    a.rows += rows;
    a.cols += cols;
    return a;
}

static bool entry_is_right(const product_case *c, size_t i, size_t j) {
    if (j > i && c->fill != MERCER_FILL_ALL)
        return mercer_get(c->out, i, j) ==
               (c->fill == MERCER_FILL_LOWER ? 3 : mercer_get(c->out, j, i));
    long double exact = 3 * c->beta, size = 3;
    for (size_t k = 0; k < c->x.cols; k++) {
        const long double term =
            (long double)c->alpha * mercer_get(c->x, i, k) * mercer_get(c->y, j, k);
        exact += term;
        size += fabsl(term);
    }
    return fabsl(mercer_get(c->out, i, j) - exact) <= 8 * size * mercer_epsilon(c->out.type);
}

static size_t random_size(uint64_t *seed) {
    return 1 + random_below(seed, random_below(seed, 3) ? 70 : 4);
}

static void check_product(mercer_context *context, uint64_t *seed) {
    product_case c = {.alpha = -0.5,
                      .beta = (double)random_below(seed, 3),
                      .fill = random_below(seed, 3)
                                  ? MERCER_FILL_ALL
                                  : MERCER_FILL_LOWER + (unsigned)random_below(seed, 2)};
    const size_t m = random_size(seed), n = c.fill ? m : random_size(seed), d = random_size(seed);
    mercer_matrix storage[3];
    c.x = random_array(&storage[0], m, d, MERCER_U8 + (unsigned)random_below(seed, 3),
                       random_below(seed, 2), seed);
    c.y = random_array(&storage[1], n, d, MERCER_U8 + (unsigned)random_below(seed, 3),
                       random_below(seed, 2), seed);
    c.out = random_array(&storage[2], m, n, MERCER_F32 + (unsigned)random_below(seed, 2),
                         !c.fill && random_below(seed, 2), seed);
    fill_uniform(storage[2], seed, 3, 3);
    const size_t more = random_below(seed, 2) * random_size(seed),
                 deeper = random_below(seed, 2) * random_size(seed);
    c.planned_x = grown(c.x, more, deeper);
    c.planned_y = grown(c.y, more, deeper);
    c.planned_out = grown(c.out, more, more);
    cr_assert_eq(mercer_run(context, product_body, &c), MERCER_OK, "%zu x %zu x %zu: %s", m, n, d,
                 context->message);
    size_t wrong = 0;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++)
            wrong += !entry_is_right(&c, i, j);
    cr_assert_eq(wrong, 0, "%zu x %zu x %zu, types %d %d %d", m, n, d, c.x.type, c.y.type,
                 c.out.type);
    for (size_t i = 0; i < 3; i++)
        guarded_matrix_free(storage[i]);
}

Test(product, any_types_steps_and_fill_within_the_memory_planned_for_a_larger_one) {
    uint64_t seed = 1;
    for (size_t v = 0; runnable_variant(v); v++) {
        mercer_context context = context_for(runnable_variant(v));
        mercer_profile profile = mercer_profile_default(mercer_this_cpu(), runnable_variant(v));
        context.internal.profile = &profile;
        for (size_t trial = 0; trial < 3000; trial++) {
            if (trial == 1000) {
                profile.u8 = profile.f32 = profile.f64 = (mercer_blocking){1, 32, 16, 24, 2};
                profile.thread_work = 1000;
                context.threads = 2;
            }
            check_product(&context, &seed);
        }
        mercer_context_release(&context);
    }
}
