/* 2D-PCA and Gaussian 2D-KPCA an image at a time. Their lines are short and their components few,
 * so the engine would spend longer packing than multiplying. */
#ifndef MERCER_RECOG_PROJECT_H
#define MERCER_RECOG_PROJECT_H

#include "recog/chain.h"

/* mercer_step_write() for the steps that suit. Returns false if the work is still to be done, and
 * also in a dry run that cannot yet tell. */
bool mercer_project_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out, mercer_real *novelty);

#endif
