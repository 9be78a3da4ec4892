/* The largest eigenpairs of diag(d) - z z^T, for divide and conquer and for the downdate.
 *
 * Each entry of d gives one eigenpair. Where z is negligible it is d itself, with a unit vector.
 * Entries of d that nearly coincide form a group, whose last entry stands for it as a pole of the
 * secular equation, and gives the root below that pole. The group's other entries give the vectors
 * within it that are orthogonal to z. */
#ifndef MERCER_EIGEN_SECULAR_H
#define MERCER_EIGEN_SECULAR_H

#include "eigen/direct.h"

typedef struct {
    /* Given to mercer_secular_solve(), which changes them. d descends, and the matrix's norm is
     * not far from 1, or else `norm` is, and serves as the scale for what is negligible. */
    size_t count;
    mercer_real *d, *z;
    mercer_real norm;

    /* Results. The i-th largest eigenvalue is values[i], and is that of entry ranked[i]. */
    mercer_real *values;
    size_t *ranked;
    size_t *pole; /* of each entry's group, or MERCER_NONE if its vector is a unit vector */

    /* Given to mercer_secular_arrange(): the place in the vectors of each entry with a pole. */
    size_t *column;

    const mercer_dense_kernels *kernels;
    size_t *last_entry; /* of each pole's group */
    size_t pole_count, columns;
    mercer_array typed; /* the kernels' operands, in the working precision */
} mercer_secular;

/* Room for up to `capacity` entries. */
mercer_secular mercer_secular_take(mercer_job *job, size_t capacity, mercer_type type);

/* Finds the `wanted` largest eigenvalues. */
void mercer_secular_solve(mercer_secular *secular, size_t wanted, bool with_vectors);

/* Prepares for vectors of this length. Places that belong to no entry with a pole are zero. */
void mercer_secular_arrange(mercer_secular *secular, size_t columns);

/* Writes the eigenvector of a ranked entry that has a pole into a row of `vectors`. */
void mercer_secular_vector(const mercer_secular *secular, size_t entry, mercer_array vectors,
                           size_t row);

#endif
