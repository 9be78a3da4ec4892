/* What the hardware can do at best. */
#include "core/context.h"
#include "harness.h"

#include <stdlib.h>

typedef struct {
    const mercer_tiles *tiles;
    size_t instructions;
    uint64_t sink[8];
} spinner;

static void spin(void *state) {
    spinner *const probe = state;
    probe->instructions = probe->tiles->spin(20000, probe->sink);
}

double bench_peak(const mercer_variant *variant, mercer_type type) {
    const bool bytes = type == MERCER_U8;
    spinner probe = {.tiles = bytes ? variant->u8->tiles : mercer_reals_of(variant, type)->tiles};
    timer_entry entry = {.run = spin, .state = &probe};
    timer_compare(&entry, 1, 0.03);
    const size_t products = probe.tiles->lanes * (bytes ? variant->u8->group : 1);
    return 2 * (double)(probe.instructions * products) / entry.median;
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
