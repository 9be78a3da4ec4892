/* A trial scores one method at dimensions that can share each fit. Its folds write to separate
 * places, which are summed in order afterwards, so they can run on any number of threads.
 * All functions follow the rules of core/job.h. */
#ifndef MERCER_RECOG_TRIAL_H
#define MERCER_RECOG_TRIAL_H

#include "recog/method.h"
#include "recog/protocol.h"

/* One of the dimensions. */
typedef struct {
    mercer_score *score;
    mercer_outcome *outcomes; /* one per row of plan.probes */
} mercer_level;

typedef struct {
    mercer_plan plan;           /* its samples have been through mercer_apply_fixed() */
    mercer_fit_options options; /* resolved, with the largest dimension */
    mercer_score *scores;       /* in the caller's order */
    mercer_level *levels;       /* by ascending dimension */
    size_t level_count;
    size_t *reached; /* the dimension that each fold's fit had */
} mercer_trial;

/* A dry run has no levels. It sees the same dimensions, but in the caller's order. */
static inline size_t mercer_level_dim(const mercer_job *job, const mercer_trial *trial,
                                      size_t level) {
    return mercer_live(job) ? trial->levels[level].score->dim : trial->scores[level].dim;
}

/* How many probes share a pass over the gallery. */
static inline size_t mercer_probe_block(const mercer_job *job) {
    return job->thrift == MERCER_THRIFT_NONE ? 32 : 4;
}

/* ---- Scoring (score.c) ----------------------------------------------------------------------- */

/* Writes the outcomes of the fold's probes at every level. fitting->current.batch holds the
 * features of the fold's training rows, and `probes` those of its probes. For the Euclidean metric
 * and a nesting by prefix, the first may be a transposed array. */
void mercer_score_fold(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                       const mercer_fitting *fitting, mercer_batch probes);

/* The same for principal components that were found without a chain; `gallery` has one per row. */
void mercer_score_components(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                             mercer_array gallery, mercer_array probes);

/* ---- Ways to run the folds ------------------------------------------------------------------- */

typedef void mercer_fold_task(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                              const void *shared);

/* Runs the task on every fold, in parallel where that pays. */
void mercer_each_fold(mercer_job *job, const mercer_trial *trial, mercer_fold_task *task,
                      const void *shared);

/* Fits the method afresh. `shared` is not used. */
mercer_fold_task mercer_refit_fold;

/* These give the answers of refitting, for PCA and kernel PCA with nothing before them and without
 * landmarks. Each returns false, having done nothing, where it does not apply or would not pay. */
bool mercer_folds_by_downdate(mercer_job *job, const mercer_trial *trial);
bool mercer_folds_by_shared_gram(mercer_job *job, const mercer_trial *trial);

/* Whether the kernel's width is left to each fold's training samples. */
static inline bool mercer_width_from_data(const mercer_kernel *kernel) {
    return kernel->type == MERCER_KERNEL_GAUSSIAN && kernel->sigma == 0 && kernel->gamma == 0;
}

/* ---- Identical samples (twins.c) ------------------------------------------------------------- */

typedef struct {
    size_t *first;  /* for each probe, the first sample that is identical to it, or MERCER_NONE */
    size_t *eldest; /* the same for each sample, which may be itself */
    size_t *next;   /* for each sample, the next that is identical to it, or MERCER_NONE */
} mercer_twins;

mercer_twins mercer_twins_find(mercer_job *job, const mercer_plan *plan);

/* Marks a probe that has a twin in training. Among identical training samples rounding picks the
 * nearest, so this also moves the outcome to the first of them, as for any other tie. */
void mercer_twins_settle(const mercer_twins *twins, const mercer_plan *plan, size_t probe,
                         mercer_outcome *outcome);

#endif
