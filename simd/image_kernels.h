/* Kernels of the image front ends. They exist in f32 only, as their results end as bytes. An output
 * may be the same array as an input, unless it says otherwise. */
#ifndef MERCER_SIMD_IMAGE_KERNELS_H
#define MERCER_SIMD_IMAGE_KERNELS_H

#include "simd.h"

enum { MERCER_ORIENTATIONS = 8 };

typedef struct mercer_image_kernels {
    /* to[i] = the sum over k < terms of weights[k] * sources[k][i]. */
    void (*combine)(float *to, const float *const *sources, const float *weights, size_t terms,
                    size_t count);

    /* to = (|from| * scale + offset)^exponent within 1e-5 relative, for bases in [2^-31, 1.25] and
     * exponents in [0, 5]. */
    void (*power)(float *to, const float *from, size_t count, float scale, float offset,
                  float exponent);

    /* The sum of min(values, cap), for cap >= 0. */
    float (*capped_total)(const float *values, size_t count, float cap);

    /* to = limit * tanh(from * scale / limit), within 1e-6 of the limit. */
    void (*squash)(float *to, const float *from, size_t count, float scale, float limit);

    /* Splits the gradient g = (line[i + 2] - line[i], below[i] - above[i]) among the directions
     * d = 0, 45... 315 degrees: to[d][i] = |g| max(cos(g, d), 0)^8, where `to` is another array,
     * with rows of `count`. */
    void (*orient)(float *to, const float *above, const float *line, const float *below,
                   size_t count);

    /* to = offset + scale * (from, or its square root), rounded and clamped. */
    void (*quantise)(uint8_t *to, const float *from, size_t count, bool root, float scale,
                     float offset);
} mercer_image_kernels;

#endif
