/* Whole Gram matrices through the public calls, packing and norms included. */
#include "core/context.h"
#include "gram_case.h"

#include <stdio.h>
#include <stdlib.h>

/* n is 0 for K(x, x). */
typedef struct {
    size_t m, n, d;
} gram_shape;

typedef struct {
    const char *name;
    mercer_type in, out;
} gram_types;

static const gram_types all_types[] = {{"u8-f32", MERCER_U8, MERCER_F32},
                                       {"u8-f64", MERCER_U8, MERCER_F64},
                                       {"f32", MERCER_F32, MERCER_F32},
                                       {"f64", MERCER_F64, MERCER_F64}};

static const gram_shape fixed_shapes[] = {{165, 0, 1189},  {400, 0, 644},    {400, 0, 10304},
                                          {1440, 0, 4096}, {4000, 0, 784},   {2000, 0, 60},
                                          {4000, 0, 16},   {12000, 200, 60}, {1, 400, 2576}};
enum { RANDOM_SHAPES = 10, SHAPES = MERCER_COUNT(fixed_shapes) + RANDOM_SHAPES };

static size_t log_uniform(uint64_t *seed, double low, double high) {
    return (size_t)(low * pow(high / low, mercer_random_unit(seed)));
}

/* MERCER_BENCH_SEED draws other random shapes. */
static gram_shape shape_at(size_t index) {
    if (index < MERCER_COUNT(fixed_shapes))
        return fixed_shapes[index];
    const char *const chosen = getenv("MERCER_BENCH_SEED");
    uint64_t seed = (chosen ? strtoull(chosen, NULL, 10) : 1) * SHAPES + index;
    const size_t m = log_uniform(&seed, 200, 4000);
    return (gram_shape){m, 0, log_uniform(&seed, 64, 8192)};
}

static const char *shape_name(gram_shape shape) {
    static char name[48];
    if (shape.n)
        snprintf(name, sizeof name, "%zux%zux%zu", shape.m, shape.n, shape.d);
    else
        snprintf(name, sizeof name, "%zux%zu", shape.m, shape.d);
    return name;
}

static gram_case new_case(gram_shape shape, const gram_types *types, bool gaussian) {
    const double top = types->in == MERCER_U8 ? 255 : 1;
    gram_case problem = {
        .kernel = {.type = gaussian ? MERCER_KERNEL_GAUSSIAN : MERCER_KERNEL_POLY,
                   .degree = gaussian ? 0 : 3,
                   /* The default sigma of uniform values, and products near 1. */
                   .gamma = (mercer_real)((gaussian ? 6 : 4) / (top * top * (double)shape.d))},
        .x = bench_random_matrix(shape.m, shape.d, types->in, 1),
        .out = bench_matrix(shape.m + 1, shape.n ? shape.n : shape.m, types->out)};
    problem.out.rows = shape.m; /* the spare row lets a peer's pass read whole vectors */
    if (shape.n)
        problem.y = bench_random_matrix(shape.n, shape.d, types->in, 2);
    return problem;
}

static void free_case(gram_case *problem) {
    free(problem->x.data);
    free(problem->y.data);
    free(problem->out.data);
}

static long double entry(mercer_matrix matrix, size_t i, size_t j) {
    return mercer_get(mercer_dense(matrix.data, matrix.rows, matrix.cols, matrix.type), i, j);
}

/* Runs the entry, and compares a sample of its results with sums in long double. */
static double error_of(const gram_case *problem, const timer_entry *way) {
    const bool gaussian = problem->kernel.type == MERCER_KERNEL_GAUSSIAN;
    const mercer_matrix y = problem->y.data ? problem->y : problem->x;
    way->run(way->state);
    uint64_t seed = 3;
    double worst = 0;
    for (int sample = 0; sample < 64; sample++) {
        const size_t i = mercer_random(&seed) % problem->x.rows;
        const size_t j = mercer_random(&seed) % (problem->y.data || problem->full ? y.rows : i + 1);
        long double sum = 0;
        for (size_t k = 0; k < y.cols; k++) {
            const long double a = entry(problem->x, i, k), b = entry(y, j, k);
            sum += problem->kernel.gamma * (gaussian ? (a - b) * (a - b) : a * b);
        }
        const long double exact = gaussian ? expl(-sum) : sum * sum * sum;
        const double error = (double)fabsl(entry(problem->out, i, j) - exact);
        worst = error <= worst ? worst : error;
    }
    return worst;
}

typedef struct {
    const gram_case *problem;
    mercer_context context;
    mercer_buffer gallery;
} our_way;

static void run_gram(void *state) {
    our_way *const way = state;
    const gram_case *const problem = way->problem;
    const mercer_view x = mercer_view_of(problem->x);
    mercer_context *const context = &way->context;
    if (way->gallery.data)
        bench_require(mercer_gram_gallery(context, x, &way->gallery, problem->out), context);
    else if (problem->y.data)
        bench_require(mercer_gram_cross(context, &problem->kernel, x, mercer_view_of(problem->y),
                                        problem->out),
                      context);
    else
        bench_require((problem->full ? mercer_gram : mercer_gram_lower)(context, &problem->kernel,
                                                                        x, problem->out),
                      context);
}

/* Times our way beside `count` others, which follow it in `entries`, and then the peak. */
static void compare(bench_row *row, our_way *way, timer_entry *entries, const char **names,
                    size_t count) {
    const gram_case *const problem = way->problem;
    const double m = (double)problem->x.rows, d = (double)problem->x.cols;
    entries[0] = (timer_entry){.run = run_gram, .state = way};
    const mercer_job job = mercer_job_start(&way->context);
    bench_spinner spinner;
    entries[1 + count] = bench_spinner_start(&spinner, job.simd, problem->x.type);
    timer_compare(entries, 2 + count, bench_seconds());
    row->ours = entries[0];
    row->operations = problem->y.data ? 2 * m * (double)problem->y.rows * d : m * (m + 1) * d;
    row->peak = (double)job.threads * spinner.operations / entries[1 + count].median;
    row->error = error_of(problem, entries);
    for (size_t i = 0; i < count; i++)
        bench_offer_peer(row, names ? names[i] : "oneDNN, product only", &entries[1 + i],
                         names ? error_of(problem, &entries[1 + i]) : NAN);
    bench_report(row);
    mercer_buffer_free(&way->context, &way->gallery);
    mercer_context_release(&way->context);
}

static void versus_blas(bench_row *row, gram_case problem, bool full) {
    timer_entry entries[2 + MOST_GRAM_PEERS];
    const char *names[MOST_GRAM_PEERS];
    problem.full = full;
    our_way way = {.problem = &problem, .context = bench_context()};
    const size_t count = gram_peers_start(&problem, entries + 1, names);
    compare(row, &way, entries, names, count);
    gram_peers_stop(entries + 1, count);
    free_case(&problem);
}

static void versus_onednn(bench_row *row, gram_case problem) {
    timer_entry entries[3];
    our_way way = {.problem = &problem, .context = bench_context()};
    const size_t count = byte_peer_start(&problem, &entries[1]);
    row->group = "onednn";
    compare(row, &way, entries, NULL, count);
    gram_peers_stop(entries + 1, count);
    free_case(&problem);
}

/* Times `way` beside the plain call on one thread. */
static void versus_plain(bench_row *row, gram_case *problem, our_way *way, const char *name) {
    our_way plain = {.problem = problem, .context = bench_context()};
    timer_entry entries[3] = {[1] = {.run = run_gram, .state = &plain}};
    compare(row, way, entries, &name, 1);
    mercer_context_release(&plain.context);
    free_case(problem);
}

static void time_shape(gram_shape shape, const gram_types *types, bool fixed) {
    const char *const name = shape_name(shape);
    bench_row row;
    for (int gaussian = 1; gaussian >= 0; gaussian--) {
        if (!bench_select(&row, fixed && gaussian, "gram/%s/%s/%s", types->name,
                          gaussian ? "gaussian" : "cubic", name))
            continue;
        row.group = types->name;
        versus_blas(&row, new_case(shape, types, gaussian), false);
    }
    if (fixed && !shape.n && bench_select(&row, false, "full/%s/%s", types->name, name))
        versus_blas(&row, new_case(shape, types, true), true);
    if (types == all_types && !shape.n && shape.d >= 644 &&
        bench_select(&row, false, "onednn/%s", name))
        versus_onednn(&row, new_case(shape, types, true));
    if (fixed && bench_select(&row, false, "threads/%s/%s", types->name, name)) {
        gram_case problem = new_case(shape, types, true);
        our_way way = {.problem = &problem, .context = bench_context()};
        way.context.threads = 2;
        versus_plain(&row, &problem, &way, "one thread");
    }
}

static void time_gallery(const gram_types *types) {
    bench_row row;
    const gram_shape shape = {16, 400, 2576};
    if (!bench_select(&row, false, "gallery/%s/%s", types->name, shape_name(shape)))
        return;
    gram_case problem = new_case(shape, types, true);
    our_way way = {.problem = &problem, .context = bench_context()};
    bench_require(mercer_gallery_pack(&way.context, &problem.kernel, mercer_view_of(problem.y),
                                      types->out, &way.gallery),
                  &way.context);
    versus_plain(&row, &problem, &way, "not packed");
}

static void time_variant(const mercer_variant *variant, const gram_types *types) {
    bench_row row;
    const gram_shape shape = variant->isa == MERCER_ISA_GENERIC ? (gram_shape){360, 0, 1024}
                                                                : (gram_shape){1440, 0, 4096};
    if (types->in != types->out && types->out == MERCER_F64)
        return;
    if (!bench_select(&row, true, "isa/%s/%s/%s", variant->name, mercer_type_name(types->in),
                      shape_name(shape)))
        return;
    gram_case problem = new_case(shape, types, true);
    our_way way = {.problem = &problem, .context = {.internal.variant = variant}};
    timer_entry entries[2];
    compare(&row, &way, entries, NULL, 0);
    free_case(&problem);
}

void bench_gram_suite(void) {
    for (const gram_types *types = all_types; types < all_types + MERCER_COUNT(all_types);
         types++) {
        if (types->out > MERCER_WIDE)
            continue;
        const mercer_variant *variant;
        for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++)
            if (mercer_variant_runs(variant, mercer_this_cpu()->features))
                time_variant(variant, types);
        for (size_t i = 0; i < SHAPES; i++)
            time_shape(shape_at(i), types, i < MERCER_COUNT(fixed_shapes));
        time_gallery(types);
    }
}
