/* Kernel ridge regression from samples to their classes, which is what the kernel Fisher
 * discriminant comes to. All functions follow the rules of core/job.h. */
#ifndef MERCER_RECOG_RIDGE_H
#define MERCER_RECOG_RIDGE_H

#include "recog/samples.h"

/* Replaces a positive definite matrix, given by its lower triangle, by its whole inverse. */
void mercer_invert(mercer_job *job, mercer_array matrix);

/* The mean eigenvalue that a Gram matrix, given by its lower triangle, has once it is centred.
 * `means` receives its row means. Fails if the samples do not vary. */
mercer_real mercer_mean_eigenvalue(mercer_job *job, mercer_array gram, mercer_real *means);

mercer_real mercer_trace(const mercer_job *job, mercer_array square);
void mercer_add_to_diagonal(const mercer_job *job, mercer_array square, mercer_real value);

/* Replaces the lower triangle of a Gram matrix by the whole of G = (K + r I)^-1, where K is the
 * centred matrix and G is centred likewise. Returns r, which is `share` of K's mean eigenvalue.
 * `means` receives the row means from before.
 *
 * For centred targets T, the coefficients are A = G T and the fitted values T - r A. A fit without
 * the rows B gives them the values T_B - (G_BB)^-1 A_B. */
mercer_real mercer_ridge_inverse(mercer_job *job, mercer_array gram, mercer_real share,
                                 mercer_real *means);

/* One centred row per class, in the job's memory. Rows are one-hot. Past a limit on their length
 * they are fixed random signs, which keep nearly the same distances. */
mercer_array mercer_class_targets(mercer_job *job, const mercer_labelled *samples,
                                  mercer_type precision);

/* Sets row i of `out` to the target of classes[i]. */
void mercer_spread_targets(mercer_job *job, mercer_array targets, const uint32_t *classes,
                           mercer_array out);

#endif
