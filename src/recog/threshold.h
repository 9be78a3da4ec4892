/* Sets the limits that tell a stranger from a known class, from the training samples alone. */
#ifndef MERCER_RECOG_THRESHOLD_H
#define MERCER_RECOG_THRESHOLD_H

#include "recog/method.h"

/* The numbers are stored in models. */
typedef enum {
    MERCER_RULE_NONE,
    MERCER_RULE_HELD_OUT,
    MERCER_RULE_FEW_CLASSES,
    MERCER_RULE_FEW_SAMPLES,
    MERCER_RULE_ONE_CLASS,
    MERCER_RULES
} mercer_rule;

/* Fewer classes than this are too few to stand in for strangers. */
#define MERCER_LEAST_CALIBRATED 8

typedef struct {
    mercer_rule rule;
    mercer_real threshold; /* on the distance between features */
    mercer_real novelty;   /* on the squared novelty */
    /* Under the rules for few classes, the limit on the squared distance to the nearest base row.
     */
    mercer_real guard;
} mercer_verdict_limits;

static inline bool mercer_guarded(mercer_rule rule) {
    return rule > MERCER_RULE_HELD_OUT;
}

/* The normalisation under which base rows are compared, given the first step that learned. */
static inline mercer_normalize mercer_guard_normalize(mercer_axis axis,
                                                      mercer_normalize normalize) {
    return axis == MERCER_AXIS_WHOLE ? normalize : MERCER_NORMALIZE_NONE;
}

/* The base rows are the training samples as the first learning step saw them: after mirroring and
 * the front end. Returns that step if its anchors are exactly those rows, else NULL. */
const mercer_step *mercer_step_holding_base(const mercer_chain *chain, size_t rows);

/* The base rows of a fit: a view, or in the job's memory. */
mercer_batch mercer_fitted_base(mercer_job *job, const mercer_fitting *fitting);

/* `fitting` is a calibrating fit to labelled `samples`, and `gallery` its features as prepared for
 * the metric. `base` is needed only with few classes or when a step holds it. `apart` is 0, or a
 * distance that base rows of different classes seldom come within. */
mercer_verdict_limits mercer_calibrate(mercer_job *job, const mercer_labelled *samples,
                                       const mercer_fitting *fitting, mercer_batch gallery,
                                       mercer_batch base, mercer_real apart);

/* Estimates in closed form what a PCA or KPCA fitted without its class (with one class, without
 * itself) would make of every `stride`th training row. Writes one row of `scores` for each, and
 * adds to its `novelty` the rise in its squared distance to the subspace. */
void mercer_hold_out(mercer_job *job, const struct mercer_reduction *reduction,
                     const mercer_labelled *rows, size_t stride, mercer_array scores,
                     mercer_real *novelty);

#endif
