/* How `auto` compares candidates: by closed-form leave-one-out of kfd, within the training set. */
#ifndef MERCER_RECOG_CHOICE_H
#define MERCER_RECOG_CHOICE_H

#include "recog/samples.h"

/* The front ends that bear changes of light and pose best. */
enum { MERCER_ROBUST_FEATURES = MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION };

/* Rows of this many values or more behave like images: far apart, and nearly linearly separable. */
enum { MERCER_LONG_ROW = 100 };

typedef struct {
    unsigned features; /* 0: the samples as they are */
    mercer_real width; /* sigma, as a multiple of the default one */
    mercer_real ridge;
} mercer_choice;

/* `samples` are what the kernel would see by default. If other front ends are to be tried, they are
 * the robust features of `images`, which is otherwise NULL. A dry run returns the default. */
mercer_choice mercer_choose(mercer_job *job, const mercer_labelled *samples,
                            const mercer_batch *images, mercer_type precision);

#endif
