/* The kernels of image_kernels.h. A tail has the same arithmetic as a whole vector, so that a flat
 * region of an image stays exactly flat. */
#include "image_kernels.h"

/* Up to LANES of the `left` values that remain. */
INLINE vec TYPED(image_load)(const float *from, size_t left) {
    return left >= LANES ? vload(from) : vload_first(from, left);
}

INLINE void TYPED(image_store)(float *to, vec v, size_t left) {
    if (left >= LANES)
        vstore(to, v);
    else
        vstore_first(to, v, left);
}

static void TYPED(image_combine)(float *to, const float *const *sources, const float *weights,
                                 size_t terms, size_t count) {
    enum { CHAINS = 4 };
    size_t i = 0;
    for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
        vec sums[CHAINS] = {vzero(), vzero(), vzero(), vzero()};
        for (size_t k = 0; k < terms; k++) {
            UNROLL
            for (size_t v = 0; v < CHAINS; v++)
                sums[v] = vfma(vsplat(weights[k]), vload(sources[k] + i + v * LANES), sums[v]);
        }
        UNROLL
        for (size_t v = 0; v < CHAINS; v++)
            vstore(to + i + v * LANES, sums[v]);
    }
    for (; i < count; i += LANES) {
        vec sum = vzero();
        for (size_t k = 0; k < terms; k++)
            sum = vfma(vsplat(weights[k]), TYPED(image_load)(sources[k] + i, count - i), sum);
        TYPED(image_store)(to + i, sum, count - i);
    }
}

/* Powers of two bring x into [0.625, 1.25], where log x = 2 atanh(t) with t = (x - 1) / (x + 1)
 * needs four terms. */
INLINE vec TYPED(image_log)(vec x) {
    vec doublings = vzero();
    UNROLL
    for (unsigned bits = 16; bits > 0; bits /= 2) {
        const vec raised = x * vsplat((float)(UINT32_C(1) << bits));
        doublings = vselect_less(raised, vsplat(1.25F), doublings + vsplat((float)bits), doublings);
        x = vselect_less(raised, vsplat(1.25F), raised, x);
    }
    const vec t = (x - vsplat(1)) / (x + vsplat(1)), square = t * t;
    vec series = vfma(square, vsplat(2.0F / 7), vsplat(2.0F / 5));
    series = vfma(vfma(series, square, vsplat(2.0F / 3)), square, vsplat(2));
    return vfnma(doublings, vsplat(0.69314718F), series * t);
}

static void TYPED(image_power)(float *to, const float *from, size_t count, float scale,
                               float offset, float exponent) {
    /* Two loops, as one long chain of dependent operations would leave the processor waiting. */
    for (size_t i = 0; i < count; i += LANES) {
        const vec size = vabs(TYPED(image_load)(from + i, count - i));
        const vec base = vfma(size, vsplat(scale), vsplat(offset));
        TYPED(image_store)(to + i, TYPED(image_log)(base) * vsplat(exponent), count - i);
    }
    for (size_t i = 0; i < count; i += LANES)
        TYPED(image_store)(to + i, vexp(TYPED(image_load)(to + i, count - i)), count - i);
}

static float TYPED(image_capped_total)(const float *values, size_t count, float cap) {
    vec total = vzero();
    for (size_t i = 0; i < count; i += LANES)
        total = total + vmin(TYPED(image_load)(values + i, count - i), vsplat(cap));
    return vsum(total);
}

/* tanh x = (e^2x - 1) / (e^2x + 1), which rounds to 1 well before x = 10. */
static void TYPED(image_squash)(float *to, const float *from, size_t count, float scale,
                                float limit) {
    const vec factor = vsplat(2 * scale / limit), one = vsplat(1);
    for (size_t i = 0; i < count; i += LANES) {
        const vec e = vexp(vmin(TYPED(image_load)(from + i, count - i) * factor, vsplat(20)));
        TYPED(image_store)(to + i, vsplat(limit) * (e - one) / (e + one), count - i);
    }
}

static void TYPED(image_orient)(float *to, const float *above, const float *line,
                                const float *below, size_t count) {
    enum { AXES = MERCER_ORIENTATIONS / 2 };
    const vec diagonal = vsplat(0.70710678F);
    for (size_t i = 0; i < count; i += LANES) {
        const size_t left = count - i;
        const vec dx = TYPED(image_load)(line + i + 2, left) - TYPED(image_load)(line + i, left);
        const vec dy = TYPED(image_load)(below + i, left) - TYPED(image_load)(above + i, left);
        const vec length = vsqrt(vfma(dx, dx, vfma(dy, dy, vsplat(1e-20F))));
        const vec inverse = vsplat(1) / length, x = dx * inverse, y = dy * inverse;
        const vec cosines[AXES] = {x, (x + y) * diagonal, y, (y - x) * diagonal};
        UNROLL
        for (size_t axis = 0; axis < AXES; axis++) {
            /* The floor keeps the eighth power clear of slow subnormals. */
            const vec second = vmax(cosines[axis] * cosines[axis], vsplat(1e-4F));
            const vec fourth = second * second, share = fourth * fourth * length;
            const vec forward = vselect_less(vzero(), cosines[axis], share, vzero());
            TYPED(image_store)(to + axis * count + i, forward, left);
            TYPED(image_store)(to + (axis + AXES) * count + i, share - forward, left);
        }
    }
}

static void TYPED(image_quantise)(uint8_t *to, const float *from, size_t count, bool root,
                                  float scale, float offset) {
    for (size_t i = 0; i < count; i += LANES) {
        const vec value = TYPED(image_load)(from + i, count - i);
        const vec level = vfma(root ? vsqrt(value) : value, vsplat(scale), vsplat(offset));
        if (count - i >= LANES) {
            vstore_u8(to + i, level);
        } else {
            uint8_t tail[LANES];
            vstore_u8(tail, level);
            memcpy(to + i, tail, count - i);
        }
    }
}

static const mercer_image_kernels TYPED(image_kernels) = {
    .combine = TYPED(image_combine),
    .power = TYPED(image_power),
    .capped_total = TYPED(image_capped_total),
    .squash = TYPED(image_squash),
    .orient = TYPED(image_orient),
    .quantise = TYPED(image_quantise),
};
