/* The kernels of the image front ends, which exist in f32 only. */
#include "image_kernels.h"
#include "simd/checks.h"

typedef struct {
    const mercer_image_kernels *kernels;
    size_t count;
    float *in[3]; /* count + 2 values in [-1, 1), so that the last count of them start at 2 */
    float *out;
} image_case;

static void check_near(const char *check, const image_case *c, double found, double expected,
                       double tolerance) {
    CHECK(fabs(found - expected) <= tolerance, "%s of %zu: %.9g, not %.9g", check, c->count, found,
          expected);
}

static void check_combine(const image_case *c) {
    const float *sources[] = {c->in[0] + 2, c->in[1] + 2, c->out}, weights[] = {0.5F, -3, 1.25F};
    memcpy(c->out, c->in[2], c->count * sizeof(float));
    c->kernels->combine(c->out, sources, weights, 3, c->count);
    for (size_t i = 0; i < c->count; i++)
        check_near(__func__, c, c->out[i],
                   0.5 * sources[0][i] - 3.0 * sources[1][i] + 1.25 * c->in[2][i], 1e-6);
}

static void check_power(const image_case *c) {
    const float exponents[] = {0, 0.1F, 0.2F, 1}, *from = c->in[0] + 2;
    for (size_t k = 0; k < MERCER_COUNT(exponents); k++)
        for (int shift = 0; shift < 32; shift++) {
            const float scale = ldexpf(1.24F, -shift), offset = 0x1p-31F;
            c->kernels->power(c->out, from, c->count, scale, offset, exponents[k]);
            for (size_t i = 0; i < c->count; i++) {
                const double expected = pow((double)fabsf(from[i]) * scale + offset, exponents[k]);
                check_near(__func__, c, c->out[i], expected, 1e-5 * expected);
            }
        }
}

static void check_capped_total(const image_case *c) {
    double expected = 0;
    for (size_t i = 0; i < c->count; i++)
        expected += fminf(c->in[0][i + 2], 0.25F);
    check_near(__func__, c, c->kernels->capped_total(c->in[0] + 2, c->count, 0.25F), expected,
               2e-5);
}

static void check_squash(const image_case *c) {
    const float scales[] = {1e-3F, 1, 30, 1e30F}, *from = c->in[0] + 2;
    for (size_t k = 0; k < MERCER_COUNT(scales); k++) {
        c->kernels->squash(c->out, from, c->count, scales[k], 10);
        for (size_t i = 0; i < c->count; i++)
            check_near(__func__, c, c->out[i], 10 * tanh((double)from[i] * scales[k] / 10), 1e-5);
    }
}

static void check_orient(const image_case *c) {
    const size_t total = MERCER_ORIENTATIONS * c->count;
    float *to = guarded_alloc(total * sizeof *to);
    const float *above = c->in[0] + 2, *line = c->in[1], *below = c->in[2] + 2;
    c->in[1][2] = line[0]; /* the first gradient is zero */
    c->in[2][2] = above[0];
    c->kernels->orient(to, above, line, below, c->count);
    for (size_t k = 0; k < total; k++) {
        const size_t i = k % c->count, direction = k / c->count;
        const double dx = line[i + 2] - line[i], dy = below[i] - above[i];
        const double cosine = cos(atan2(dy, dx) - (double)direction * M_PI / 4);
        check_near(__func__, c, to[k], hypot(dx, dy) * pow(fmax(cosine, 0), 8), 1e-5);
    }
    guarded_free(to, total * sizeof *to);
}

static void check_quantise(const image_case *c) {
    uint8_t *to = guarded_alloc(c->count);
    c->kernels->quantise(to, c->in[0] + 2, c->count, false, 200, 128);
    for (size_t i = 0; i < c->count; i++) {
        check_near(__func__, c, to[i], fmin(fmax(128 + 200.0 * c->in[0][i + 2], 0), 255), 0.5001);
        c->out[i] = fabsf(c->in[1][i]);
    }
    c->kernels->quantise(to, c->out, c->count, true, 300, 0);
    for (size_t i = 0; i < c->count; i++)
        check_near(__func__, c, to[i], fmin(300 * sqrt((double)c->out[i]), 255), 0.5001);
    guarded_free(to, c->count);
}

void check_image(const mercer_variant *variant, mercer_type precision) {
    const size_t counts[] = {1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 131};
    uint64_t seed = 1;
    for (size_t i = 0; precision == MERCER_F32 && i < MERCER_COUNT(counts); i++) {
        const size_t count = counts[i];
        image_case c = {variant->f32->image, count, {0}, guarded_alloc(count * sizeof(float))};
        mercer_matrix inputs[3];
        for (size_t k = 0; k < 3; k++) {
            inputs[k] = guarded_matrix(1, count + 2, 0, MERCER_F32);
            fill_uniform(inputs[k], &seed, -1, 1);
            c.in[k] = inputs[k].data;
        }
        check_combine(&c);
        check_power(&c);
        check_capped_total(&c);
        check_squash(&c);
        check_orient(&c);
        check_quantise(&c);
        guarded_free(c.out, count * sizeof(float));
        for (size_t k = 0; k < 3; k++)
            guarded_matrix_free(inputs[k]);
    }
}
