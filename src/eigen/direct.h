/* The parts of the direct solvers. All follow the rules of core/job.h. */
#ifndef MERCER_EIGEN_DIRECT_H
#define MERCER_EIGEN_DIRECT_H

#include "dense_kernels.h"
#include "eigen/eigen.h"

static inline const mercer_dense_kernels *mercer_dense_of(const mercer_job *job, mercer_type type) {
    return mercer_reals(job, type)->dense;
}

/* fmax() without its rules for NaN, which make it a call. */
static inline mercer_real mercer_larger(mercer_real a, mercer_real b) {
    return a > b ? a : b;
}

/* Rounds up to a power of two without dividing, which would show in the smallest problems. */
static inline size_t mercer_pad(size_t count, size_t power_of_two) {
    return mercer_plus(count, power_of_two - 1) & ~(power_of_two - 1);
}

/* The power of two whose square brings `largest` into [1/2, 2). The square itself may not exist. */
static inline mercer_real mercer_root_scale(mercer_real largest) {
    mercer_real root_scale = 1;
    /* For ordinary magnitudes, this is quicker than frexp() and ldexp(). */
    while (largest >= 2 && largest <= REAL_MAX) {
        largest /= 4;
        root_scale /= 2;
    }
    while (largest < REAL(0.5) && largest > 0) {
        largest *= 4;
        root_scale *= 2;
    }
    return root_scale;
}

/* The largest eigenvalues in descending order. The vector of values[i] is row order[i] of `rows`.
 */
typedef struct {
    mercer_real *values;
    size_t *order;
    mercer_array rows;
} mercer_ranking;

/* Sorts `values` into descending order, and `order` with them. Quick if few are out of place. */
void mercer_rank_values(mercer_real *values, size_t *order, size_t count);

/* mercer_top_pairs() by Jacobi or the dense solver, given the largest magnitude in `lower`. Either
 * step of `vectors` may be the one that is 1. */
void mercer_solve_direct(mercer_job *job, mercer_solver solver, mercer_array lower,
                         mercer_input_use use, mercer_real largest, mercer_real *values,
                         mercer_array vectors);

enum {
    MERCER_TINY_ORDER = 4, /* up to which Jacobi takes no memory */
    MERCER_LEAF_ORDER = 24 /* the largest that divide and conquer leaves to QL */
};

/* Jacobi on root_scale^2 times a matrix of tiny order. Writes all the eigenvalues. */
void mercer_solve_tiny(const mercer_array *lower, mercer_real root_scale, mercer_real *values,
                       const mercer_array *vectors);

/* Reduces root_scale^2 times the matrix. The result stays in the job's memory. */
mercer_reduction mercer_tridiagonalise(mercer_job *job, mercer_array lower, mercer_real root_scale);

/* The k largest pairs of a tridiagonal matrix, which is destroyed; off[i] couples i and i + 1. The
 * result stays in the job's memory, or in `spare`, which is n x n or empty and gives the type. */
mercer_ranking mercer_divide_and_conquer(mercer_job *job, mercer_real *diagonal, mercer_real *off,
                                         size_t n, size_t k, bool with_vectors, mercer_array spare);

/* Writes the ranked vectors, transformed back unless `reduction` is NULL, and signed. */
void mercer_emit_vectors(mercer_job *job, const mercer_ranking *ranking,
                         const mercer_reduction *reduction, mercer_array vectors);

#endif
