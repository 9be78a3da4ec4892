/* What the upper layers use of the eigen-solvers. Every function follows the rules of core/job.h
 * and gives the same bits for any number of threads.
 *
 * A symmetric matrix is given by its lower triangle: f32 or f64, finite, of any magnitude, with a
 * column step of 1. Eigenvalues come in descending order. Eigenvectors are the k ROWS of `vectors`,
 * which is k x n, of the matrix's type and with a column step of 1; a k x 0 array skips them. */
#ifndef MERCER_EIGEN_EIGEN_H
#define MERCER_EIGEN_EIGEN_H

#include "core/array.h"

/* Whether a solver may use its input, both triangles, as working memory. That saves a copy. */
typedef enum { MERCER_INPUT_KEEP, MERCER_INPUT_OVERWRITE } mercer_input_use;

typedef struct {
    mercer_solver solver; /* the one that gave the result */
    size_t passes;        /* of Lanczos over the matrix */
} mercer_eigen_report;

/* What `auto` picks for k pairs of a matrix of order n. */
mercer_solver mercer_pick_solver(const mercer_job *job, size_t n, size_t k);

/* The k = vectors.rows largest pairs, 1 <= k <= n, signed by mercer_fix_signs(). `options` may be
 * NULL. Under `auto`, the dense solver takes over if Lanczos stalls and memory allows. */
mercer_eigen_report mercer_top_pairs(mercer_job *job, const mercer_eigen_options *options,
                                     mercer_array lower, mercer_input_use use, mercer_real *values,
                                     mercer_array vectors);

/* The same without Lanczos. */
void mercer_direct_pairs(mercer_job *job, mercer_array lower, mercer_input_use use,
                         mercer_real *values, mercer_array vectors);

/* The largest pairs of A v = lambda B v with v^T B v = 1, outside the null space of B, which must
 * be positive semi-definite. Returns how many there are: the lesser of vectors.rows and B's rank
 * (vectors.rows in a dry run). The remaining values and vectors are zero. Both inputs are kept. */
size_t mercer_general_pairs(mercer_job *job, const mercer_eigen_options *options, mercer_array a,
                            mercer_array b, mercer_real *values, mercer_array vectors);

/* The sign rule: negates each row whose first entry of (nearly) greatest magnitude is negative. */
void mercer_fix_signs(mercer_job *job, mercer_array vectors);

/* The q = vectors.rows largest pairs of diag(lambda) - rho z z^T in O(n q), on one thread, where
 * n = vectors.cols >= q, lambda descends and rho >= 0. It works in the type of `vectors`, whose
 * signs are arbitrary. Repeated lambda and zero z are fine. */
void mercer_downdate(mercer_job *job, const mercer_real *lambda, const mercer_real *z,
                     mercer_real rho, mercer_real *values, mercer_array vectors);

#endif
