/* A method is a row of a table: a short list of stages, then nearest neighbour. A stage learns from
 * the training batch, appends steps to the chain, and replaces the batch by their output. */
#ifndef MERCER_RECOG_METHOD_H
#define MERCER_RECOG_METHOD_H

#include "recog/samples.h"

/* A fit in progress, and then its result. All that it points to is in the job's memory, or is the
 * training samples. */
typedef struct {
    mercer_fit_options options; /* stages fill in what the data decides: dim, sigma */
    mercer_batch input;         /* the training samples, then their mirror images if asked for */
    mercer_labelled current;    /* the next stage's input; in the end, the features of `input` */
    mercer_batch aside;         /* the first branch's output, until the join */
    mercer_chain chain;
    mercer_array eigenvalues; /* one row of mercer_real, from the last PCA or KPCA */
    bool near_identity;

    /* The output of each PCA or KPCA in the chain, and when calibrating each row's squared distance
     * to its subspace. */
    struct mercer_reduction {
        mercer_array scores;
        const mercer_real *values, *residuals;
    } reductions[2];
    size_t reduction_count;

    /* Only a fit that will set a threshold has `novelty` and `strangers`, one entry per row of
     * `input`. Stages add each row's squared novelty to the first. A stage that can tell in closed
     * form how each row would fare if its class were left out (or only the row, with one class)
     * says so in the second and sets `strangers_known`; otherwise, unless the chain ends in a
     * projection, the threshold costs a few refits. */
    bool calibrating, strangers_known;
    mercer_real *novelty;
    struct mercer_stranger {
        mercer_real distance; /* to the nearest row that is left; negative if not worked out */
        mercer_real novelty;  /* squared */
    } * strangers;
} mercer_fitting;

/* Takes its results from the job first, so that it can release the rest. Where the data's rank is
 * below the dimension asked for, a dry run's shapes are the larger ones. */
typedef void mercer_stage(mercer_job *job, mercer_fitting *fitting);

/* The options that a method takes, and what it needs. */
enum {
    MERCER_TAKES_DIM = 1 << 0,
    MERCER_TAKES_DIM2D = 1 << 1,
    MERCER_TAKES_KERNEL = 1 << 2,
    MERCER_TAKES_NORMALIZE = 1 << 3,
    MERCER_TAKES_SIGMA_COLUMNS = 1 << 4,
    MERCER_TAKES_SIDE = 1 << 5, /* and the columns metric */
    MERCER_TAKES_LANDMARKS = 1 << 6,
    MERCER_TAKES_METRIC = 1 << 7,
    MERCER_TAKES_FEATURES = 1 << 8,
    MERCER_TAKES_ALPHA = 1 << 9,
    MERCER_TAKES_BETA = 1 << 10,
    MERCER_TAKES_POWER = 1 << 11,
    MERCER_TAKES_RIDGE = 1 << 12,
    MERCER_TAKES_SEED = 1 << 13, /* even without landmarks */
    MERCER_NEEDS_IMAGES = 1 << 14,
    MERCER_NEEDS_LABELS = 1 << 15, /* it is supervised */
    MERCER_CHOOSES = 1 << 16       /* its stage picks another method, so no default is filled in */
};

/* How the features at a smaller dimension lie within those at a larger one. */
typedef enum {
    MERCER_NESTING_NONE,    /* they do not: each dimension needs its own fit */
    MERCER_NESTING_PREFIX,  /* the first dim */
    MERCER_NESTING_HALVES,  /* the first dim of each of two joined parts */
    MERCER_NESTING_COLUMNS, /* the first dim columns of a matrix */
    MERCER_NESTING_CORNER   /* its top left dim x dim */
} mercer_nesting;

#define MERCER_MAX_STAGES 6

typedef struct {
    const char *name;
    unsigned traits;
    mercer_metric metric; /* the default */
    size_t dim;           /* the default; 0 leaves it to the stages */
    mercer_nesting nesting;
    mercer_stage *stages[MERCER_MAX_STAGES];
} mercer_method;

/* The table, ended by a row with no name. */
extern const mercer_method mercer_methods[];

/* NULL if there is none of that name. */
const mercer_method *mercer_method_named(const char *name);

/* Checks `given` (or NULL) against its method and the samples' shape, and writes it to `resolved`
 * with the defaults that need no data. Resolving again changes nothing. It always returns a row and
 * usable options, so that a failed job can go on. */
const mercer_method *mercer_options_resolve(mercer_job *job, const mercer_fit_options *given,
                                            const mercer_labelled *samples,
                                            mercer_fit_options *resolved);

/* For a fit to `count` samples of that type. The options must name their method. */
mercer_type mercer_default_precision(const mercer_fit_options *o, mercer_type type, size_t count);

/* Resolves the options and fits their method. Afterwards fitting->current holds the gallery, whose
 * row i comes from sample i % samples, and fitting->options repeat the fit: their dim is lowered to
 * the rank. Probes go through mercer_chain_apply(). Parallel jobs can each run one. */
void mercer_fit_chain(mercer_job *job, const mercer_fit_options *options,
                      const mercer_labelled *samples, bool calibrating, mercer_fitting *fitting);

/* Runs now, on any samples, what a method does before it learns anything (front ends without
 * mirroring, and the enrichment of pc2a, epc2a and spca). Rewrites the resolved options to those
 * that do the rest on the result, so that folds can share this work. */
mercer_batch mercer_apply_fixed(mercer_job *job, mercer_fit_options *resolved, mercer_batch batch);

/* The features that a fit with the smaller `dim` would give, from the gallery's or probes' features
 * of this one: a view, or a copy in the job's memory. With dim 0, or one that is not smaller, or
 * MERCER_NESTING_NONE, they stay as they are. */
mercer_batch mercer_features_at(mercer_job *job, const mercer_fitting *fitting,
                                mercer_batch features, size_t dim);

#endif
