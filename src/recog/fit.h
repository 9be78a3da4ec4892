/* What fitting a new model and updating one share. */
#ifndef MERCER_RECOG_FIT_H
#define MERCER_RECOG_FIT_H

#include "recog/model.h"

/* Fits contents->requested to the samples, and sets all of `contents` that comes from that: all but
 * its labels, `enrolled` and the export flag. */
void mercer_fit_contents(mercer_job *job, const mercer_labelled *samples,
                         mercer_contents *contents);

/* Sets contents->labels, in the job's memory, from the labels of `count` rows and their classes. */
void mercer_name_classes(mercer_job *job, const char *const *labels, const uint32_t *classes,
                         size_t count, mercer_contents *contents);

size_t mercer_longest_label(const char *const *labels, size_t count);

/* mercer_run() for a call that fills `out`, which a failure leaves as it was found, but for its
 * size. */
mercer_status mercer_run_into(mercer_context *context, mercer_body *body, void *argument,
                              mercer_buffer *out);

#endif
