/* The image front ends: fixed maps from an image to bytes, so that what follows them runs on the
 * integer path. Joined front ends lie side by side, in the order gradients, illumination, pixels.
 * Their squared distances then add, and their Gaussian kernels multiply. */
#ifndef MERCER_RECOG_FRONT_H
#define MERCER_RECOG_FRONT_H

#include "recog/chain.h"

/* mercer_step_shape() for MERCER_STEP_FRONT. */
mercer_batch mercer_front_shape(const mercer_step *step, mercer_batch in, mercer_type precision);

/* `out` has that shape. */
void mercer_front_apply(mercer_job *job, const mercer_step *step, mercer_batch in,
                        mercer_batch out);

/* A distance between features that images of different people or objects seldom come within, or 0
 * where none is known. Gradients have one, because their length is fixed. */
mercer_real mercer_front_apart(unsigned features, mercer_batch images);

#endif
