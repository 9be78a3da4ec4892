/* Kernels of the image decoders. They exist in f32 only. */
#ifndef MERCER_SIMD_PIXEL_KERNELS_H
#define MERCER_SIMD_PIXEL_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* JPEG blocks are kept in groups, with one block in each vector lane: coefficient 8v + u of block b
 * is group[8v + u][b]. */
enum { MERCER_BLOCK_GROUP = 16 };
typedef int32_t mercer_block_group[64][MERCER_BLOCK_GROUP];

typedef struct mercer_pixel_kernels {
    /* Multiplies the coefficients by the 64 `steps`, takes JPEG's inverse DCT, and writes the
     * blocks side by side as 8 rows of bytes. Clears the group. Every ISA gives the same bytes. */
    void (*inverse_dct)(uint8_t *out, size_t stride, mercer_block_group group, const float *steps);
} mercer_pixel_kernels;

#endif
