/* What the upper layers use of the engine. Every function follows the rules of core/job.h, uses the
 * job's threads, and gives the same bits for any number of them. None needs more memory for
 * smaller arrays. */
#ifndef MERCER_GRAM_GRAM_H
#define MERCER_GRAM_GRAM_H

#include "core/array.h"

/* Which entries of an output are written. */
typedef enum {
    MERCER_FILL_ALL,
    MERCER_FILL_LOWER,    /* column <= row; the rest is not touched */
    MERCER_FILL_SYMMETRIC /* the lower triangle, then its mirror image */
} mercer_fill;

/* out = alpha x y^T + beta out, in the type of `out` (f32 or f64), which is not read if beta is 0.
 * x is m x d and y is n x d, each of any type and steps; two u8 operands are multiplied exactly.
 * One of the steps of `out` is 1 (its column step, unless the fill is ALL). */
void mercer_product(mercer_job *job, mercer_real alpha, mercer_array x, mercer_array y,
                    mercer_real beta, mercer_array out, mercer_fill fill);

/* out = a b. */
static inline void mercer_multiply(mercer_job *job, mercer_array a, mercer_array b,
                                   mercer_array out) {
    mercer_product(job, 1, a, mercer_transposed(b), 0, out, MERCER_FILL_ALL);
}

/* Samples as a kernel sees them: `unit` times the stored values (1/255 for u8 images). */
typedef struct {
    mercer_array values;
    mercer_real unit;
} mercer_points;

/* Checks a kernel and fills in its defaults; a Gaussian's sigma comes from `points`. Afterwards a
 * Gaussian has sigma or gamma (whichever was given, else sigma), and resolving again changes
 * nothing. A dry run leaves a placeholder sigma. */
mercer_kernel mercer_resolve(mercer_job *job, mercer_kernel kernel, mercer_points points);

/* The gamma of a resolved kernel. */
mercer_real mercer_gamma(const mercer_kernel *kernel);

/* The matrix k(x_i, y_j), prepared so that any block of it can be computed. */
typedef struct mercer_pairs mercer_pairs;

/* The result lives in the job's memory, O(rows + cols) of it, until the caller releases it. It is
 * a struct of the caller's so that a dry run can read its shapes: include gram/pairs.h for that.
 * Fails on input that is not finite. */
void mercer_pairs_prepare(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                          mercer_points x, mercer_points y, mercer_type precision);

/* Writes the block of the shape of `out` that starts at (row, col). `out` has the prepared
 * precision and a column step of 1. A fill other than ALL needs x = y and row = col. */
void mercer_pairs_store(mercer_job *job, const mercer_pairs *pairs, size_t row, size_t col,
                        mercer_array out, mercer_fill fill);

/* Prepares, stores the whole matrix in the precision of `out`, and releases. */
void mercer_kernel_matrix(mercer_job *job, const mercer_kernel *resolved, mercer_points x,
                          mercer_points y, mercer_array out, mercer_fill fill);

/* For x = y: sets each row of `out` to K times that row of `in` (both b x n), computing one
 * triangle of K once, a block at a time. */
void mercer_pairs_apply(mercer_job *job, const mercer_pairs *pairs, mercer_array in,
                        mercer_array out);

/* The row means of a symmetric matrix given by its lower triangle. */
void mercer_row_means(mercer_job *job, mercer_array lower, mercer_real *means);

/* K_ij += mean(means) - means_i - means_j on the lower triangle. */
void mercer_centre_lower(mercer_job *job, mercer_array lower, const mercer_real *means);

/* mercer_nearest() on arrays with a column step of 1. With `groups` (NULL, or one per gallery row)
 * only the nearest row of each group counts. Missing neighbours have the index MERCER_NONE. */
void mercer_find_nearest(mercer_job *job, mercer_array probes, mercer_array gallery,
                         const uint32_t *groups, size_t count, mercer_neighbour *out);

#endif
