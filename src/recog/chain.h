/* A chain is a fitted map from samples to features: a few steps, each of which is plain data.
 * Models store chains and prediction runs them, so nothing here refers to the code that fits one.
 * All functions follow the rules of core/job.h. */
#ifndef MERCER_RECOG_CHAIN_H
#define MERCER_RECOG_CHAIN_H

#include "gram/gram.h"

/* Samples, or what some steps made of them: one per row, with a column step of 1. */
typedef struct {
    mercer_array values;
    mercer_real unit;     /* what a stored 1 stands for: 1/255 in u8, else 1 */
    size_t width, height; /* each row is such a matrix; both 0 for plain vectors */
} mercer_batch;

static inline mercer_batch mercer_batch_of(mercer_array values, size_t width, size_t height) {
    return (mercer_batch){values, values.type == MERCER_U8 ? 1 / REAL(255) : 1, width, height};
}

static inline mercer_batch mercer_batch_rows(mercer_batch batch, size_t first, size_t count) {
    batch.values = mercer_rows(batch.values, first, count);
    return batch;
}

static inline mercer_points mercer_points_of(mercer_batch batch) {
    return (mercer_points){batch.values, batch.unit};
}

/* An array without gaps, cut into rows of another length. */
static inline mercer_array mercer_reshaped(mercer_array a, size_t cols) {
    return mercer_dense(a.data, cols ? mercer_times(a.rows, a.cols) / cols : 0, cols, a.type);
}

/* One row, `count` times over. */
static inline mercer_array mercer_repeated(mercer_array row, size_t count) {
    return (mercer_array){row.data, count, row.cols, 0, 1, row.type};
}

/* Sample `row` as a matrix. */
static inline mercer_array mercer_image_at(mercer_batch batch, size_t row) {
    return mercer_reshaped(mercer_rows(batch.values, row, 1), batch.width);
}

/* Of a row as stored. These need a live job. */
static inline mercer_moments mercer_row_moments(const mercer_job *job, mercer_array a, size_t row) {
    return mercer_reals(job, MERCER_WIDE)->moments(mercer_at(a, row, 0), a.type, a.cols, 0, 1);
}

mercer_real mercer_row_squares(const mercer_job *job, mercer_array a, size_t row);

/* to = from less one row. `to` may be from's values. */
void mercer_subtract_centre(mercer_job *job, mercer_array to, mercer_points from,
                            mercer_array centre);

/* The numbers of these three enumerations are stored in models. */
typedef enum {
    MERCER_STEP_LINEAR,  /* weights (x - centre) */
    MERCER_STEP_KERNEL,  /* weights k(anchors, x) - centre */
    MERCER_STEP_JOIN,    /* the output that was set aside, then the current one */
    MERCER_STEP_COMBINE, /* (A + a P(A) + b P(A o A)) / (1 + a + b); parameters a, b */
    MERCER_STEP_PERTURB, /* (A + a U S^p V^T) / (1 + a); parameters a, p */
    MERCER_STEP_FRONT,   /* the image front ends named by `features` */
    MERCER_STEP_KINDS
} mercer_step_kind;

/* The vectors x that a linear or kernel step maps. */
typedef enum {
    MERCER_AXIS_WHOLE,
    MERCER_AXIS_ROWS,   /* of each image; the output is `height` rows of components */
    MERCER_AXIS_COLUMNS /* the same on the transposed image */
} mercer_axis;

/* What a linear or kernel step adds to the squared novelty of a sample. A probe whose novelty is
 * past the model's limit is unknown, however near its features are to a class. */
typedef enum {
    MERCER_NOVELTY_NONE,
    /* The squared distance to the subspace; the components must be orthonormal. A kernel step on
     * whole samples then has one more row of weights, 1/n each, and one more entry in `centre`,
     * half the mean of the training Gram matrix. */
    MERCER_NOVELTY_RESIDUAL,
    MERCER_NOVELTY_NEAREST /* Gaussian kernel steps: 2 - 2 k(x, the nearest anchor) */
} mercer_novelty;

#define MERCER_STEP_PARAMETERS 4

/* Arrays have a column step of 1, and are absent when they have no rows. All but the anchors are in
 * the chain's precision. */
typedef struct {
    mercer_step_kind kind;
    mercer_axis axis;
    mercer_novelty novelty;
    bool forks; /* sets the current output aside for a join, and reads the chain's input */
    unsigned features;
    mercer_real parameters[MERCER_STEP_PARAMETERS];
    mercer_kernel kernel; /* resolved */
    mercer_array anchors; /* one per row; u8 stands for value / 255 */
    mercer_array weights; /* one component per row */
    mercer_array centre;  /* one row */
} mercer_step;

static inline mercer_points mercer_anchor_points(const mercer_step *step) {
    return mercer_points_of(mercer_batch_of(step->anchors, 0, 0));
}

#define MERCER_MAX_STEPS 6

typedef struct {
    mercer_step steps[MERCER_MAX_STEPS];
    size_t count;
    mercer_type precision;
} mercer_chain;

/* What a step makes of `in`, but with no data; no columns if the step cannot take that input. This
 * is also how a model's steps are validated, so it checks all that applying the step relies on. */
mercer_batch mercer_step_shape(const mercer_step *step, mercer_batch in, mercer_type precision);

/* The same for a join. */
static inline mercer_batch mercer_join_shape(mercer_batch first, mercer_batch second) {
    const size_t cols = mercer_plus(first.values.cols, second.values.cols);
    return mercer_batch_of(mercer_dense(NULL, second.values.rows, cols, second.values.type), 0, 0);
}

static inline void mercer_join(mercer_job *job, mercer_array first, mercer_array second,
                               mercer_array out) {
    mercer_copy(job, mercer_cols(out, 0, first.cols), first);
    mercer_copy(job, mercer_cols(out, first.cols, second.cols), second);
}

/* A batch of that shape in the job's memory. */
mercer_batch mercer_take_batch(mercer_job *job, mercer_batch shape);

/* Applies any step but a join, to all of `in` at once. `out` is without gaps. `novelty` is NULL,
 * or one value per sample to add to. */
void mercer_step_write(mercer_job *job, const mercer_step *step, mercer_batch in, mercer_batch out,
                       mercer_real *novelty);

/* The same in blocks, with the result left in the job's memory. */
mercer_batch mercer_step_apply(mercer_job *job, const mercer_step *step, mercer_batch in,
                               mercer_type precision, mercer_real *novelty);

/* The vectors that a step maps, one per row: a view if possible, else in the job's memory. */
mercer_points mercer_lines(mercer_job *job, mercer_batch batch, mercer_axis axis);

/* k(x, x) for a row of `points`. Needs a live job. */
mercer_real mercer_self_kernel(const mercer_job *job, const mercer_kernel *kernel,
                               mercer_points points, size_t row);

/* A chain kept in any form. A model's is decoded a step at a time, to spare a device's stack. */
typedef struct {
    void (*read)(const void *store, size_t index, mercer_step *step);
    const void *store;
    size_t count;
    mercer_type precision;
} mercer_step_list;

/* mercer_step_shape() for a whole chain. */
mercer_batch mercer_steps_shape(const mercer_step_list *steps, mercer_batch in);

/* mercer_chain_apply(), but adding to `novelty`. */
mercer_batch mercer_steps_apply(mercer_job *job, const mercer_step_list *steps, mercer_batch in,
                                mercer_real *novelty);

/* The features of `probes`, left in the job's memory. `novelty` is NULL, or receives each probe's
 * squared novelty. Long batches go through in blocks, so other memory is bounded. */
mercer_batch mercer_chain_apply(mercer_job *job, const mercer_chain *chain, mercer_batch probes,
                                mercer_real *novelty);

#endif
