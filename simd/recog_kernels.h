/* Kernels of the recognition layer. */
#ifndef MERCER_SIMD_RECOG_KERNELS_H
#define MERCER_SIMD_RECOG_KERNELS_H

#include "simd.h"

/* `count` rows of `length` values, without gaps. */
typedef struct {
    const void *data;
    size_t count, length;
} mercer_vectors;

/* out[i][j] = x_i.(row j of the weights), where x_i is `scale` times line i of the image. With
 * anchors, x_i is first replaced by exp(-gamma |x_i - a|^2) for each anchor a, computed from the
 * norms, so gamma |x_i|^2 must be moderate. The image and `out` have no gaps. */
typedef struct {
    const void *image;
    mercer_type type; /* u8, or the table's own */
    bool columns;     /* the lines are the image's columns, not its rows */
    size_t lines, length;
    mercer_real scale, gamma;
    mercer_vectors anchors, weights;
    const mercer_real *anchor_squares;
    void *out;
    /* 2 lanes (length + anchors.count + weights.count + lanes + 9) values, aligned and finite. */
    void *scratch;
} mercer_projection;

/* out = keep A + first P(A) + second P(A o A), where P(A)[r][c] is the sum of row r times the sum
 * of column c, over the total if that is positive. */
typedef struct {
    const void *image; /* without gaps */
    mercer_type type;  /* u8, or the table's own */
    void *out;         /* may be the image */
    size_t width, height;
    mercer_real keep, first, second;
    void *scratch; /* 2 (width + height + lanes) values */
} mercer_combination;

#define MERCER_POLE_GROUP 6

/* f(x) = x^whole * the sum of weights[j] / (x + poles[j]); with no poles, x^whole. */
typedef struct {
    const mercer_real *poles, *weights; /* the poles are positive */
    size_t count, whole;                /* count is a multiple of MERCER_POLE_GROUP */
} mercer_rational;

/* x = f(g) x for a positive semi-definite g, given whole, which is destroyed. The arrays are
 * aligned, and their rows are padded with zeros to a stride of whole vectors. */
typedef struct {
    void *g, *x; /* order x order, and order x any */
    size_t order, g_stride, x_stride;
    mercer_rational f;
    void *scratch; /* order ((MERCER_POLE_GROUP + 1) lanes + 2 f.count + 2) + g_stride values,
                      aligned */
} mercer_matrix_function;

typedef struct mercer_recog_kernels {
    /* to = sqrt(from), or to += sqrt(from). `to` may be `from`. */
    void (*roots)(void *to, const void *from, size_t count, bool add);
    /* to[j] = the sum over i of from[i stride + j]. */
    void (*byte_totals)(void *to, const uint8_t *from, size_t stride, size_t rows, size_t cols);
    void (*project)(const mercer_projection *work);
    void (*combine)(const mercer_combination *work);
    void (*apply_function)(const mercer_matrix_function *work);
} mercer_recog_kernels;

#endif
