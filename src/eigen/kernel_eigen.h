/* The top eigenpairs of a Gram matrix centred in feature space: the core of PCA and kernel PCA.
 * Both calls follow the rules of core/job.h and release what they take. */
#ifndef MERCER_EIGEN_KERNEL_EIGEN_H
#define MERCER_EIGEN_KERNEL_EIGEN_H

#include "gram/gram.h"

typedef struct {
    /* The caller's memory, for n samples and 1 <= k <= n components. */
    mercer_array vectors; /* k x n with any steps. Its type, f32 or f64, is the working precision */
    mercer_real *values;  /* k, descending, not divided by n */
    mercer_real *means;   /* n row means of the Gram matrix before centring */

    /* Set in a live job. */
    mercer_real grand_mean;
    size_t rank;        /* components kept, at least 1; later values and vectors are zero */
    bool near_identity; /* a Gaussian so narrow that most samples look unrelated */
} mercer_spectrum;

/* Vectors have length 1, sum to 0, and follow the sign rule of mercer_eigenpairs. Components at or
 * below max(1e-10 largest, 4 n eps max|K|) are dropped, and none left is MERCER_ERROR_DATA.
 *
 * MERCER_KERNEL_DISTANCE stands for K = -|x-y|^2 / 2, and the means are those of that K. Centred,
 * it equals the linear kernel, but it loses no digits to the data's offset: use it for PCA.
 *
 * From MERCER_THRIFT_RECOMPUTE on, the Gram matrix is recomputed on each pass and never stored. */
void mercer_kernel_eigen(mercer_job *job, const mercer_kernel *resolved, mercer_points points,
                         mercer_spectrum *spectrum);

/* The same from the lower triangle of the uncentred matrix that the engine gives for a kernel of
 * this type. `lower` has the working precision and a column step of 1, and is overwritten. `start`
 * has no rows, or rows of length n near the wanted vectors; it may be spectrum->vectors. */
void mercer_gram_eigen(mercer_job *job, mercer_kernel_type kernel, mercer_array lower,
                       mercer_array start, mercer_spectrum *spectrum);

#endif
