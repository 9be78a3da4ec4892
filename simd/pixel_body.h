/* The kernels of pixel_kernels.h. Nothing here is fused, so that all ISAs round alike. */
#include "pixel_kernels.h"

#ifdef MERCER_NO_IO
static const mercer_pixel_kernels TYPED(pixel_kernels) = {NULL};
#else

/* x[n] = sum over k of c(k) X[k] cos((2n + 1) k pi / 16), with c(0) = 1 and c(k) = sqrt(2). Even k
 * are symmetric about the middle and odd k antisymmetric, so each half serves two outputs. */
INLINE void TYPED(inverse_dct_8)(vec *x, size_t step) {
    /* sqrt(2) cos(k pi / 16); c4 is 1. */
    const vec c1 = vsplat(1.387039845F), c2 = vsplat(1.306562965F), c3 = vsplat(1.175875602F);
    const vec c5 = vsplat(0.785694958F), c6 = vsplat(0.541196100F), c7 = vsplat(0.275899379F);
    const vec x1 = x[step], x2 = x[2 * step], x3 = x[3 * step];
    const vec x5 = x[5 * step], x6 = x[6 * step], x7 = x[7 * step];
    const vec sum = x[0] + x[4 * step], difference = x[0] - x[4 * step];
    const vec outer = c2 * x2 + c6 * x6, inner = c6 * x2 - c2 * x6;
    const vec even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    const vec odd[4] = {
        (c1 * x1 + c3 * x3) + (c5 * x5 + c7 * x7), (c3 * x1 - c7 * x3) - (c1 * x5 + c5 * x7),
        (c5 * x1 - c1 * x3) + (c7 * x5 + c3 * x7), (c7 * x1 - c5 * x3) + (c3 * x5 - c1 * x7)};
    UNROLL
    for (size_t n = 0; n < 4; n++) {
        x[n * step] = even[n] + odd[n];
        x[(7 - n) * step] = even[n] - odd[n];
    }
}

/* Turns a vector per pixel, with a block in each lane, into rows of bytes. */
INLINE void TYPED(store_blocks)(uint8_t *out, size_t stride, const vec *pixels) {
    uint8_t blocks[LANES][64];
    for (size_t first = 0; first < 64; first += LANES) {
        vec square[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            square[i] = pixels[first + i] * vsplat(0.125F) + vsplat(128);
        vtranspose(square);
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            vstore_u8(blocks[lane] + first, square[lane]);
    }
    for (size_t y = 0; y < 8; y++) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(out + y * stride + 8 * lane, blocks[lane] + 8 * y, 8);
    }
}

static void TYPED(inverse_dct)(uint8_t *out, size_t stride, mercer_block_group group,
                               const float *steps) {
    for (size_t block = 0; block < MERCER_BLOCK_GROUP; block += LANES) {
        vec pixels[64];
        for (size_t row = 0; row < 64; row += 8) {
            UNROLL
            for (size_t u = 0; u < 8; u++)
                pixels[row + u] =
                    vload_as(&group[row + u][block], MERCER_I32) * vsplat(steps[row + u]);
            TYPED(inverse_dct_8)(pixels + row, 1);
        }
        for (size_t column = 0; column < 8; column++)
            TYPED(inverse_dct_8)(pixels + column, 8);
        TYPED(store_blocks)(out + 8 * block, stride, pixels);
    }
    memset(group, 0, sizeof(mercer_block_group));
}

static const mercer_pixel_kernels TYPED(pixel_kernels) = {TYPED(inverse_dct)};
#endif
