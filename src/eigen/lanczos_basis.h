/* The Krylov basis V and the projected matrix T = V A V^T, which the parts of the solver share.
 * With Q the next block,  V A = T V + (the last block's rows only) C Q.  */
#ifndef MERCER_EIGEN_LANCZOS_BASIS_H
#define MERCER_EIGEN_LANCZOS_BASIS_H

#include "eigen/lanczos.h"

typedef struct {
    mercer_job *job;
    mercer_block_apply *apply;
    const void *matrix;
    size_t block, capacity;

    mercer_array rows; /* capacity + block orthonormal rows: V, then Q, then room for Q A */
    size_t size;       /* rows of V */
    size_t kept;       /* its first rows, which are Ritz vectors from before a restart */
    size_t last;       /* rows of its last block */
    size_t next;       /* rows of Q: fewer than `block` only when the space runs out */

    /* The lower triangle of T, `capacity` wide. It is diagonal for the kept rows, full for the
     * block after them, and then a band of `block` entries below the diagonal. */
    mercer_real *projected;
    mercer_real *coupling; /* C, lower triangular and `block` wide */
    mercer_real norm;      /* a lower bound on that of A */

    mercer_array coefficients; /* scratch, block x (capacity + block) */
    uint64_t random;
} mercer_krylov;

/* Takes the arrays of a basis whose job, operator, block and capacity are set. */
void mercer_krylov_take(mercer_krylov *basis, size_t n, mercer_type type);

/* Makes Q a random block that is orthogonal to V. If `near` has rows, Q is close to their span. */
void mercer_krylov_seed(mercer_krylov *basis, mercer_array near);

/* One pass: moves Q into V, and finds the next Q. */
void mercer_krylov_extend(mercer_krylov *basis);

/* Replaces V with its Ritz vectors `mix` V, whose values are given, and keeps Q. */
void mercer_krylov_restart(mercer_krylov *basis, mercer_array mix, const mercer_real *values);

/* The residual, over basis->norm, of the Ritz vector whose mix of V is row `row` of `mix`. */
mercer_real mercer_krylov_residual(const mercer_krylov *basis, mercer_array mix, size_t row);

/* An estimate of the same for the Ritz pair `index`, counted from the largest. It takes
 * O(size block^2) steps, where solving T takes O(size^3). */
mercer_real mercer_krylov_probe(const mercer_krylov *basis, size_t index);

#endif
