#include "pixel_kernels.h"
#include "support/support.h"

#include <criterion/criterion.h>

enum { WIDTH = 8 * MERCER_BLOCK_GROUP, STRIDE = WIDTH + 3, SIZE = 7 * STRIDE + WIDTH };

static double basis(size_t frequency, size_t position) {
    return (frequency ? 0.5 : sqrt(0.125)) *
           cos((double)((2 * position + 1) * frequency) * M_PI / 16);
}

static double worst_error(const uint8_t *out, mercer_block_group group, const float *steps) {
    double worst = 0;
    for (size_t y = 0; y < 8; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            double exact = 128;
            for (size_t k = 0; k < 64; k++)
                exact += (double)steps[k] * group[k][x / 8] * basis(k / 8, y) * basis(k % 8, x % 8);
            worst = fmax(worst, fabs(out[y * STRIDE + x] - fmin(fmax(exact, 0), 255)));
        }
    return worst;
}

Test(inverse_dct, every_variant_rounds_the_definition_to_the_same_bytes) {
    static const mercer_block_group zeros;
    uint8_t *out = guarded_alloc(SIZE), first[SIZE];
    void *copy = guarded_alloc(sizeof zeros);
    uint64_t seed = 4;
    for (int round = 0; round < 20; round++) {
        mercer_block_group group;
        float steps[64];
        for (size_t k = 0; k < 64; k++) {
            steps[k] = (float)(1 + random_below(&seed, 9));
            for (size_t block = 0; block < MERCER_BLOCK_GROUP; block++)
                group[k][block] =
                    (int32_t)random_below(&seed, 4 * (size_t)round + 3) - 2 * round - 1;
        }
        for (size_t i = 0; runnable_variant(i); i++) {
            memcpy(copy, group, sizeof group);
            runnable_variant(i)->f32->pixel->inverse_dct(out, STRIDE, copy, steps);
            if (i == 0)
                memcpy(first, out, SIZE);
            cr_assert(memcmp(out, first, SIZE) == 0 && out[WIDTH] == 0xff &&
                          memcmp(copy, zeros, sizeof zeros) == 0,
                      "%s", runnable_variant(i)->name);
        }
        cr_assert_leq(worst_error(first, group, steps), 0.501);
    }
    guarded_free(out, SIZE);
    guarded_free(copy, sizeof zeros);
}
