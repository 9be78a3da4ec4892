/* The k algebraically largest eigenpairs by block Lanczos with thick restart, for any 1 <= k <= n,
 * signed by mercer_fix_signs(). Both calls follow the rules of core/job.h, release what they take,
 * and give the same bits on every run and for any number of threads. */
#ifndef MERCER_EIGEN_LANCZOS_H
#define MERCER_EIGEN_LANCZOS_H

#include "core/array.h"

/* Sets each row of `out` to A times that row of `in`. Both have a column step of 1. It is a job
 * function: it is also called in a dry run, and may take memory and fail. */
typedef void mercer_block_apply(mercer_job *job, const void *matrix, mercer_array in,
                                mercer_array out);

typedef struct {
    /* Given. Zero means default, except in `values` and `vectors`. */
    mercer_real *values;    /* room for k, written in descending order */
    mercer_array vectors;   /* k x n with any steps, in the working precision */
    mercer_real *residuals; /* room for the k true |A v - lambda v|; not counted in `passes` */
    mercer_real tolerance;  /* residual over the norm of A */
    mercer_real noise;      /* a residual that is small enough whatever the norm */
    size_t block, max_passes;
    mercer_array start; /* unit rows of length n near the wanted vectors; may be `vectors` */

    /* Set in a live job. Running out of passes does not fail the job, so that the caller can still
     * hand on the best estimates before it reports MERCER_ERROR_NOT_CONVERGED. */
    size_t passes;
    bool converged;
} mercer_lanczos_problem;

/* For a symmetric matrix known by its action. Fails if a product is not finite. */
void mercer_lanczos(mercer_job *job, mercer_block_apply *apply, const void *matrix,
                    mercer_lanczos_problem *problem);

/* For a stored matrix of the type of problem->vectors, with a column step of 1 and any alignment.
 * Only its lower triangle is read. */
void mercer_lanczos_lower(mercer_job *job, mercer_array lower, mercer_lanczos_problem *problem);

#endif
