/* The steps that mix an image with a function of itself. `out` is without gaps. */
#ifndef MERCER_RECOG_ENRICH_H
#define MERCER_RECOG_ENRICH_H

#include "recog/chain.h"

#define MERCER_MAX_POWER 16

void mercer_combine_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out);
void mercer_perturb_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out);

#endif
