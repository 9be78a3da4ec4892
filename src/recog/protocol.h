/* How a protocol divides samples into training sets and probes. */
#ifndef MERCER_RECOG_PROTOCOL_H
#define MERCER_RECOG_PROTOCOL_H

#include "recog/samples.h"

typedef struct {
    mercer_protocol_type type;
    size_t folds;
    mercer_labelled samples;
    mercer_batch probes;           /* the test set, or else the samples again */
    const uint32_t *probe_classes; /* samples.class_count or more for a class that is not trained */
    size_t *fold_of;               /* where each sample is a probe; MERCER_NONE if nowhere */
    size_t held_out;               /* the samples that are a probe in some fold */
} mercer_plan;

typedef struct {
    size_t index;
    size_t *training, training_count; /* rows of plan->samples, ascending */
    size_t *probes, probe_count;      /* rows of plan->probes, ascending */
} mercer_fold;

/* Checks the protocol and the labels. The counts are exact in a dry run too. */
mercer_plan mercer_plan_make(mercer_job *job, const mercer_samples *samples,
                             const mercer_protocol *protocol);

/* The rows of one fold, in the job's memory. The first fold has the most probes, and the last the
 * most training samples; any other has the shape of one of those. */
mercer_fold mercer_fold_take(mercer_job *job, const mercer_plan *plan, size_t index);

/* The fold in which a row of plan->probes is a probe, or MERCER_NONE. */
static inline size_t mercer_probe_fold(const mercer_plan *plan, size_t probe) {
    return plan->type == MERCER_PROTOCOL_TEST ? 0 : plan->fold_of[probe];
}

#endif
