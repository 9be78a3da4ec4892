/* Each kernel of each variant, on data that stays in the nearest cache. */
#include "bench.h"
#include "core/context.h"

#include <stdlib.h>

enum { SIDE = 64, DEPTH = 64, ENTRIES = SIDE * 16 };

typedef struct {
    const mercer_variant *variant;
    const mercer_real_kernels *reals;
    mercer_type type;
    void *in, *out;
    const mercer_tile_shape *shape;
} kernel_case;

static void run_tile(void *state) {
    const kernel_case *const c = state;
    const mercer_tile_work work = {DEPTH,  c->in, DEPTH, c->shape->rows, c->in, SIDE,
                                   c->out, SIDE,  false, c->in,          c->out};
    c->shape->multiply[c->shape->vectors - 1](&work);
}

static void run_stage(void *state) {
    const kernel_case *const c = state;
    if (c->type == MERCER_U8)
        c->variant->u8->stage(c->out, c->in, ENTRIES, true);
    else
        c->reals->stage(c->out, SIDE, c->in, SIDE, c->type, ENTRIES / SIDE, SIDE, NULL);
}

static void run_moments(void *state) {
    const kernel_case *const c = state;
    uint32_t *const sums = c->out;
    if (c->type == MERCER_U8)
        c->variant->u8->moments(c->in, ENTRIES, sums, sums + 1);
    else
        c->reals->moments(c->in, c->type, ENTRIES, 0, 1);
}

static void run_dots(void *state) {
    const kernel_case *const c = state;
    if (c->type == MERCER_U8)
        c->variant->u8->dots(c->out, c->in, c->in, ENTRIES / 4, 4, ENTRIES / 4, true);
    else
        c->reals->dots(c->out, c->in, c->in, c->type, ENTRIES / 4, 4, ENTRIES / 4, true);
}

static void run_transpose(void *state) {
    const kernel_case *const c = state;
    c->reals->transpose(c->out, ENTRIES / SIDE, c->in, SIDE, ENTRIES / SIDE, SIDE);
}

static void run_blend(void *state) {
    const kernel_case *const c = state;
    c->reals->blend(c->out, REAL(0.5), c->in, c->type, 1, 0, ENTRIES);
}

static void finish_with(const kernel_case *c, mercer_finish_function function) {
    c->reals->finish(&(mercer_finish){.function = function,
                                      .degree = 3,
                                      .scale = -1,
                                      .sums = c->in,
                                      .out = c->out,
                                      .rows = 1,
                                      .cols = ENTRIES,
                                      .reach = ENTRIES});
}

static void run_exp(void *state) {
    finish_with(state, MERCER_FINISH_EXP);
}

static void run_cube(void *state) {
    finish_with(state, MERCER_FINISH_POWER);
}

static void time_kernel(bench_row *row, kernel_case *c, void (*run)(void *), size_t operations) {
    const mercer_matrix in = bench_random_matrix(DEPTH, (size_t)SIDE * 4, c->type, 1);
    c->in = in.data;
    c->out = bench_allocate(ENTRIES * sizeof(double));
    row->ours = (timer_entry){.run = run, .state = c};
    row->operations = (double)operations;
    row->error = NAN; /* the tests measure these; the other suites report that of whole calls */
    timer_compare(&row->ours, 1, bench_seconds() / 10);
    bench_report(row);
    free(c->in);
    free(c->out);
}

static void time_tiles(kernel_case *c) {
    const bool bytes = c->type == MERCER_U8;
    const mercer_tiles *const tiles = bytes ? c->variant->u8->tiles : c->reals->tiles;
    for (c->shape = tiles->shapes; c->shape < tiles->shapes + tiles->shape_count; c->shape++) {
        bench_row row;
        const size_t cols = c->shape->vectors * tiles->lanes;
        if (!bench_select(&row, false, "kernel/%s/%s/tile-%zux%zu", c->variant->name,
                          mercer_type_name(c->type), c->shape->rows, cols))
            continue;
        row.peak = bench_peak(c->variant, c->type);
        time_kernel(&row, c, run_tile,
                    2 * c->shape->rows * cols * DEPTH * (bytes ? c->variant->u8->group : 1));
    }
}

/* For these, an operation is one element. */
static void time_streams(kernel_case *c) {
    static const struct {
        const char *name;
        void (*run)(void *state);
        bool takes_bytes;
    } streams[] = {{"stage", run_stage, true},  {"moments", run_moments, true},
                   {"dots", run_dots, true},    {"transpose", run_transpose, false},
                   {"blend", run_blend, false}, {"exp", run_exp, false},
                   {"cube", run_cube, false}};
    for (size_t i = 0; i < MERCER_COUNT(streams); i++) {
        bench_row row;
        if ((c->type != MERCER_U8 || streams[i].takes_bytes) &&
            bench_select(&row, false, "kernel/%s/%s/%s", c->variant->name,
                         mercer_type_name(c->type), streams[i].name))
            time_kernel(&row, c, streams[i].run, ENTRIES);
    }
}

void bench_kernel_suite(void) {
    const mercer_variant *variant;
    for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++) {
        if (!mercer_variant_runs(variant, mercer_this_cpu()->features))
            continue;
        for (mercer_type type = MERCER_U8; type <= MERCER_WIDE; type++) {
            kernel_case c = {
                .variant = variant, .reals = mercer_reals_of(variant, type), .type = type};
            time_tiles(&c);
            time_streams(&c);
        }
    }
}
