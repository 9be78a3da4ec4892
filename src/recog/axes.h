/* Principal axes from a scatter matrix: PCA through the covariance matrix, 2D-PCA, and with a
 * kernel, 2D-KPCA and the Nystrom approximation. */
#ifndef MERCER_RECOG_AXES_H
#define MERCER_RECOG_AXES_H

#include "recog/method.h"

/* Writes the top axes of `batch` to the rows of `axes`, with their eigenvalues, and returns how
 * many count; the rest are zero. `step` gives the vectors: the lines along its axis, or for a
 * kernel step their kernel values with its anchors, and then the axes have length 1 in the kernel's
 * space. The vectors are centred at each position over the samples. `mean` has no rows, or receives
 * those centres as one row. */
size_t mercer_principal_axes(mercer_job *job, const mercer_step *step, mercer_batch batch,
                             mercer_real *values, mercer_array axes, mercer_array mean);

/* Fails if a sum of squares is past the precision's range, or NaN. */
void mercer_require_in_range(mercer_job *job, mercer_real squares, mercer_type precision);

/* The samples that serve as landmarks: all, or a seeded uniform choice in the job's memory. */
mercer_batch mercer_choose_landmarks(mercer_job *job, const mercer_fit_options *options,
                                     mercer_batch batch);

/* mercer_resolve(), with sigma rounded as a model will store it. */
mercer_kernel mercer_resolve_stored(mercer_job *job, mercer_kernel kernel, mercer_points points,
                                    mercer_type precision);

#endif
