/* The image decoders' kernels. */
#include "pixel_kernels.h"
#include "simd/checks.h"

#ifdef MERCER_NO_IO
void check_pixel(const mercer_variant *variant, mercer_type precision) {
    (void)precision;
    CHECK(!variant->f32->pixel->inverse_dct, "a build without files holds a decoder's kernel");
}
#else

enum { WIDTH = 8 * MERCER_BLOCK_GROUP, STRIDE = WIDTH + 3, SIZE = 7 * STRIDE + WIDTH };

static double basis(size_t frequency, size_t position) {
    return (frequency ? 0.5 : sqrt(0.125)) *
           cos((double)((2 * position + 1) * frequency) * acos(-1) / 16);
}

static double worst_error(const uint8_t *out, mercer_block_group group, const float *steps) {
    double worst = 0;
    for (size_t y = 0; y < 8; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            const size_t block = x / 8;
            double exact = 128;
            for (size_t k = 0; k < 64; k++)
                exact += (double)steps[k] * group[k][block] * basis(k / 8, y) * basis(k % 8, x % 8);
            worst = fmax(worst, fabs(out[y * STRIDE + x] - fmin(fmax(exact, 0), 255)));
        }
    return worst;
}

void check_pixel(const mercer_variant *variant, mercer_type precision) {
    if (precision != MERCER_F32)
        return;
    static const mercer_block_group zeros;
    uint8_t *out = guarded_alloc(SIZE), generic[SIZE];
    void *copy = guarded_alloc(sizeof zeros);
    memset(generic, 0xff, SIZE);
    uint64_t seed = 4;
    for (int32_t most = 1; most < 100; most *= 3) { /* the last rounds are clamped */
        mercer_block_group group;
        float steps[64];
        for (size_t k = 0; k < 64; k++) {
            steps[k] = (float)(1 + random_below(&seed, 9));
            for (size_t block = 0; block < MERCER_BLOCK_GROUP; block++)
                group[k][block] = (int32_t)random_below(&seed, 2 * (size_t)most + 1) - most;
        }
        memcpy(copy, group, sizeof group);
        variant->f32->pixel->inverse_dct(out, STRIDE, copy, steps);
        CHECK(worst_error(out, group, steps) <= 0.501, "inverse DCT up to %zu", (size_t)most);
        CHECK(memcmp(copy, zeros, sizeof zeros) == 0, "the inverse DCT must clear its group");
        mercer_variant_at(0)->f32->pixel->inverse_dct(generic, STRIDE, group, steps);
        CHECK(memcmp(out, generic, SIZE) == 0 && out[WIDTH] == 0xff,
              "the inverse DCT must write just the bytes that the generic one does");
    }
    guarded_free(out, SIZE);
    guarded_free(copy, sizeof zeros);
}

#endif
