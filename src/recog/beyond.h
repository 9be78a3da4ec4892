/* The stages that go beyond the two papers. */
#ifndef MERCER_RECOG_BEYOND_H
#define MERCER_RECOG_BEYOND_H

#include "recog/method.h"

/* Doubles the input and the current batch, which must be the same: the samples, then their mirror
 * images. */
mercer_stage mercer_stage_mirror;

/* The front ends that options.features names. */
mercer_stage mercer_stage_front;

mercer_stage mercer_stage_fisher, mercer_stage_kfd, mercer_stage_ica;

/* Chooses a method and its options, records them in fitting->options, and fits it. */
mercer_stage mercer_stage_auto;

/* Whether the front ends can take the batch: images with values from 0 to 1e30. A job that is not
 * live goes by the shape alone. */
bool mercer_front_suits(const mercer_job *job, mercer_batch batch);

#endif
