/* Kernels of the direct eigen-solvers. Unless they say otherwise, they expect a matrix scaled so
 * that its largest entry is near 1, and arrays that are aligned for their element type. */
#ifndef MERCER_SIMD_DENSE_KERNELS_H
#define MERCER_SIMD_DENSE_KERNELS_H

#include "simd.h"

enum {
    MERCER_STRIP_VECTORS = 3, /* the width of a strip of eigenvectors, in vectors */
    MERCER_MAX_GROUP = 8      /* reflectors that are applied together */
};

/* The sign rule looks at the first entry with at least this share of the greatest magnitude. The
 * slack keeps rounding from deciding between entries that are equal by symmetry. */
#define MERCER_SIGN_SHARE ((mercer_real)0.999)

typedef struct {
    mercer_real largest;   /* magnitude in the lower triangle */
    mercer_real asymmetry; /* the largest |a_ij - a_ji| */
    bool finite;
} mercer_survey;

/* Householder reduction to tridiagonal form, from the last row to the first. Row i of the matrix
 * becomes the vector u of a reflector I - tau u u^T, zero from column i to the end of its block.
 * The reflector changes the rows above by -(u w^T + w u^T), and (u, w) is called its pair.
 *
 * All arrays are padded to whole blocks. The matrix holds its lower triangle, and the whole of
 * each block on the diagonal. */
typedef struct {
    void *matrix;
    size_t stride;               /* also of `pairs` and `sums` */
    mercer_real *diagonal, *off; /* off[i] couples i - 1 and i */
    mercer_real *taus;
    void *pairs; /* rows u, w, u, w... of the reflectors that the matrix has not yet seen */
    void *sums;  /* A u in parts: a row that all chunks share, then two for each chunk */
} mercer_reduction;

/* A strip holds eigenvectors in its columns, which are padded to whole vectors. Its rows are
 * padded to a whole block. */
typedef struct {
    void *data;
    size_t length; /* of an eigenvector */
    size_t count;  /* of eigenvectors: at most MERCER_STRIP_VECTORS * lanes */
    size_t stride; /* `count`, rounded up to whole vectors */
} mercer_emit_strip;

/* Cyclic Jacobi on a matrix that is stored whole. */
typedef struct {
    size_t n;
    size_t stride;        /* of all the arrays: a whole number of vectors, and more than n */
    void *matrix, *spare; /* rows -1 to n exist, and are zero outside the n x n matrix */
    void *rotations;      /* room for 3 rows */
    void *vectors;        /* receives n rows */
    mercer_real *values;  /* receives n values, in no order */
} mercer_jacobi_work;

/* The secular equation 1 + sum_i weights[i] / (x - poles[i]) = 0, whose root j lies between poles
 * j and j + 1. Poles descend strictly, and weights are positive. Both arrays end in an extra
 * entry: a weight of 0 at a pole that is 4 sum(weights) or more below the last. */
typedef struct {
    size_t count;
    void *poles, *weights;
    void *origins, *offsets; /* root j is origins[j] + offsets[j], from its nearer pole */
} mercer_secular_equation;

typedef struct {
    size_t rows, depth, cols;
    const void *x, *y; /* rows of y are readable up to a whole vector */
    void *out;
    size_t x_stride, y_stride, out_stride;
} mercer_mix_work;

typedef struct mercer_dense_kernels {
    size_t lanes;
    size_t block; /* a multiple of `lanes` that divides 16 */

    /* Reads the lower triangle, or with `whole` both, at any scale and alignment. */
    mercer_survey (*survey)(const void *matrix, size_t stride, size_t n, bool whole);

    /* Copies a lower triangle, at any alignment, times root_scale^2 and padded with zeros to whole
     * blocks. Mirrors the blocks on the diagonal, or with `whole` all. `to` may be `from`. */
    void (*load)(void *to, size_t to_stride, const void *from, size_t from_stride, size_t n,
                 mercer_real root_scale, bool whole);

    /* Reduces the first n rows, which have one pair pending, with one pass for each reflector. */
    void (*reduce)(const mercer_reduction *reduction, size_t n);

    /* The same in three steps for each row. `reflect` applies the pending pairs to the row and
     * makes its reflector. `multiply` computes the part of A u that is due to rows first (a
     * multiple of the block) to last - 1, after applying the first pair to them if `update`.
     * `pair` adds up the chunks, and appends the reflector's pair to those still pending. */
    void (*reflect)(const mercer_reduction *reduction, size_t row, size_t pending);
    void (*multiply)(const mercer_reduction *reduction, size_t row, size_t chunk, size_t first,
                     size_t last, bool update);
    void (*pair)(const mercer_reduction *reduction, size_t row, size_t pending, size_t chunks);

    /* Prepares the n reflectors for `transform`: MERCER_MAX_GROUP values for each padded row. */
    void (*couple)(void *couplings, const mercer_reduction *reduction, size_t n);

    /* Fills column c of the strip from row order[c] of `rows`. */
    void (*gather)(const mercer_emit_strip *strip, const void *rows, size_t stride,
                   const size_t *order);

    /* Turns eigenvectors of the tridiagonal matrix into those of the matrix that was reduced. */
    void (*transform)(const mercer_emit_strip *strip, const mercer_reduction *reduction,
                      const void *couplings);

    /* Copies the strip's columns, signed by the rule, to `to`: the strip, or any alignment. */
    void (*sign)(const mercer_emit_strip *strip, void *to, size_t to_stride);

    /* Implicit QL on a tridiagonal matrix, where off[i] couples i and i + 1 and counts as zero up
     * to `tolerance`. Leaves the eigenvalues, in no order, in `diagonal`, and their vectors in
     * rows padded to whole vectors. Returns false if it does not converge. */
    bool (*ql)(mercer_real *diagonal, mercer_real *off, size_t n, mercer_real tolerance,
               void *vectors, size_t stride);

    /* Returns false if it does not converge. */
    bool (*jacobi)(const mercer_jacobi_work *work);

    /* Finds the first `wanted` roots. Returns by how many rounding errors the direction of any of
     * their eigenvectors may be wrong if it is computed from the given weights. */
    mercer_real (*roots)(const mercer_secular_equation *equation, size_t wanted);

    /* Given all roots: the factors for sqrt(weights) that make the computed roots exact. */
    void (*refit)(const mercer_secular_equation *equation, void *factors);

    /* to[i] = z[i] / (root - poles[i]), scaled to length 1. The inputs are padded to whole vectors,
     * with poles that are far from any root and z = 0. */
    void (*direction)(void *to, const void *poles, const void *z, size_t count, mercer_real origin,
                      mercer_real offset);

    /* out = x y without packing, for operands that are in cache. */
    void (*mix)(const mercer_mix_work *work);
} mercer_dense_kernels;

#endif
