/* Products of a large matrix with a few vectors. Each reads the matrix from memory once, and where
 * it lies: packing it would cost as much as the product. */
#ifndef MERCER_SIMD_LANCZOS_KERNELS_H
#define MERCER_SIMD_LANCZOS_KERNELS_H

#include <stddef.h>

/* Woven vectors are padded with zeros to a multiple of this length. */
enum { MERCER_WEAVE_STEP = 8 };

/* `a` is rows x cols. x and y hold `count` vectors each, and y overlaps neither input. */
typedef struct {
    const void *a;
    size_t a_stride, rows, cols;
    const void *x;
    size_t x_stride;
    void *y;
    size_t y_stride, count;
} mercer_sweep;

typedef struct mercer_lanczos_kernels {
    /* y[v][i] += sum over j of a[i][j] x[v][j]. The bits of an entry do not depend on `rows`. */
    void (*dots)(const mercer_sweep *sweep);

    /* y[v][j] -= sum over i of a[i][j] x[v][i]. The bits of an entry do not depend on `cols`. */
    void (*subtract)(const mercer_sweep *sweep);

    /* Weaving interleaves vectors so that a register holds the same few entries of several. The
     * first j entries of `count` vectors, for j a multiple of MERCER_WEAVE_STEP, become the first
     * j * woven_width(count) elements. */
    size_t (*woven_width)(size_t count);
    void (*weave)(void *woven, const void *rows, size_t stride, size_t count, size_t length);
    void (*unweave)(void *rows, size_t stride, const void *woven, size_t count, size_t length);

    /* y += S x for woven x and y, whose strides are not used. S is symmetric of order `cols`, and
     * `a` holds the last rows of its lower triangle, from a multiple of MERCER_WEAVE_STEP on; the
     * earlier rows count as zero. Nothing right of the diagonal is read. */
    void (*symmetric)(const mercer_sweep *sweep);
} mercer_lanczos_kernels;

#endif
