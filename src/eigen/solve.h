/* What the public eigen calls need beyond eigen.h. */
#ifndef MERCER_EIGEN_SOLVE_H
#define MERCER_EIGEN_SOLVE_H

#include "eigen/direct.h"
#include "eigen/lanczos.h"

typedef struct {
    mercer_eigen_options options;
    mercer_real *values;
    mercer_array vectors;   /* as in eigen.h, but either step may be the one that is 1 */
    mercer_real *residuals; /* may be NULL; needs the vectors and a kept input */
    mercer_real largest;    /* magnitude in the matrix, or 0 if it has not been surveyed */
} mercer_eigen_request;

mercer_eigen_report mercer_solve_lower(mercer_job *job, const mercer_eigen_request *request,
                                       mercer_array lower, mercer_input_use use);

/* Lanczos on an operator of order n. */
mercer_eigen_report mercer_solve_operator(mercer_job *job, const mercer_eigen_request *request,
                                          mercer_block_apply *apply, const void *matrix, size_t n);

/* mercer_general_pairs(), with a report. */
size_t mercer_solve_general(mercer_job *job, const mercer_eigen_request *request, mercer_array a,
                            mercer_array b, mercer_eigen_report *report);

/* Sets each row of `out` to the symmetric matrix times that row of `rows`. */
void mercer_symmetric_apply(mercer_job *job, mercer_array lower, mercer_array rows,
                            mercer_array out);

/* Sets request->residuals to |A v - lambda B v|. A NULL `b` is the identity. */
void mercer_find_residuals(mercer_job *job, const mercer_eigen_request *request, mercer_array a,
                           const mercer_array *b);

#endif
