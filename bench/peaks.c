/* What the hardware can do at best. */
#include "core/context.h"
#include "harness.h"

#include <stdlib.h>

static void spin(void *state) {
    bench_spinner *const spinner = state;
    spinner->operations = spinner->each * (double)spinner->tiles->spin(20000, spinner->sink);
}

timer_entry bench_spinner_start(bench_spinner *spinner, const mercer_variant *variant,
                                mercer_type type) {
    const bool bytes = type == MERCER_U8;
    *spinner = (bench_spinner){.tiles = bytes ? variant->u8->tiles
                                              : mercer_reals_of(variant, type)->tiles};
    spinner->each = 2 * (double)(spinner->tiles->lanes * (bytes ? variant->u8->group : 1));
    if (variant->isa ==
        MERCER_ISA_GENERIC) /* the compiler may vectorise it, so it has no known peak */
        spinner->each = 0;
    return (timer_entry){.run = spin, .state = spinner};
}

double bench_peak(const mercer_variant *variant, mercer_type type) {
    bench_spinner spinner;
    timer_entry entry = bench_spinner_start(&spinner, variant, type);
    timer_compare(&entry, 1, 0.03);
    return spinner.operations / entry.median;
}

static void read_all(void *state) {
    const mercer_matrix *const block = state;
    const mercer_variant *const variant =
        mercer_variant_best(MERCER_ISA_BEST, mercer_this_cpu()->features);
    variant->f32->find_at_most(block->data, block->cols, -1);
}

double memory_peak(void) {
    mercer_matrix block = bench_matrix(1, (size_t)32 << 20, MERCER_F32);
    timer_entry entry = {.run = read_all, .state = &block};
    timer_compare(&entry, 1, 0.05);
    free(block.data);
    return (double)(block.cols * sizeof(float)) / entry.median;
}
