/* The model's layout, which docs/model-format.md specifies, and its reading and writing. */
#ifndef MERCER_RECOG_MODEL_H
#define MERCER_RECOG_MODEL_H

#include "recog/threshold.h"

#define MERCER_MODEL_MAGIC "\x89MERCER\n"
#define MERCER_MODEL_VERSION 1

/* A number in the model's precision; an f32 is followed by four zero bytes. */
typedef uint64_t mercer_stored_real;

typedef struct {
    uint64_t offset;
    uint32_t rows, cols, type, zero;
} mercer_stored_array;

typedef struct {
    uint32_t type, degree, normalize, zero;
    mercer_stored_real gamma, coef0, sigma;
} mercer_stored_kernel;

typedef struct {
    uint16_t kind, axis, novelty, forks;
    uint32_t features, zero;
    mercer_stored_real parameters[MERCER_STEP_PARAMETERS];
    mercer_stored_kernel kernel;
    mercer_stored_array anchors, weights, centre;
} mercer_stored_step;

typedef struct {
    char method[16]; /* empty for the default */
    uint32_t dim, dim2d, landmarks, metric, features, seed, columns, mirror;
    mercer_stored_kernel kernel;
    mercer_stored_real sigma_columns, alpha, beta, power, ridge, false_accept;
} mercer_stored_options;

enum { MERCER_MODEL_EXPORTED = 1, MERCER_MODEL_NEAR_IDENTITY = 2 };

typedef struct {
    char magic[8];
    uint64_t checksum; /* of all that follows it */
    uint32_t version, precision;
    uint64_t size;
    uint32_t width, height;
    uint32_t mirrored; /* gallery rows from this to twice this are mirror images */
    uint32_t enrolled, flags, rule;
    uint32_t step_count, zero;
    mercer_stored_real threshold, novelty, guard;
    mercer_stored_array samples; /* has the input's length and type even without rows */
    mercer_stored_array base, gallery, eigenvalues;
    mercer_stored_array classes, label_starts; /* u8 arrays with a uint32_t in each row */
    mercer_stored_array label_text;
    mercer_stored_options requested, resolved;
    mercer_stored_step steps[];
} mercer_model_header;

_Static_assert(sizeof(mercer_stored_step) == 160 && sizeof(mercer_model_header) == 528,
               "the model's layout has no padding");

/* Of a whole model, whose size is a multiple of 8. Any change within one word changes it. */
uint64_t mercer_model_checksum(const void *data, size_t size);

/* ---- Parts of an opened model ---------------------------------------------------------------- */

/* NULL, with the job failed, if the model has not been opened. */
const mercer_model_header *mercer_model_enter(mercer_job *job, const mercer_model *model);

mercer_array mercer_model_array(const mercer_model_header *header,
                                const mercer_stored_array *array);
mercer_real mercer_model_real(const mercer_model_header *header, const mercer_stored_real *real);
mercer_kernel mercer_model_kernel(const mercer_model_header *header,
                                  const mercer_stored_kernel *kernel);
mercer_step_list mercer_model_steps(const mercer_model_header *header);
mercer_batch mercer_model_input(const mercer_model_header *header);

/* The gallery, as mercer_metric_prepare() left it. */
mercer_batch mercer_model_gallery(const mercer_model_header *header);

static inline mercer_metric mercer_metric_or_euclidean(uint32_t metric) {
    return metric ? (mercer_metric)metric : MERCER_METRIC_EUCLIDEAN;
}

/* Checks that samples of the caller's, which errors call `name`, suit the model. */
mercer_batch mercer_model_accept(mercer_job *job, const mercer_model_header *header,
                                 mercer_array values, const char *name);

/* ---- A whole model --------------------------------------------------------------------------- */

typedef struct {
    mercer_fit_options requested, resolved;
    mercer_chain chain;
    mercer_verdict_limits limits;
    mercer_batch samples;
    mercer_array base;              /* see threshold.h; no rows where it is not needed */
    mercer_array gallery, appended; /* stored as one */
    mercer_array eigenvalues;
    size_t mirrored, enrolled;
    unsigned flags;

    const uint32_t *classes; /* of the gallery's rows */
    const char **labels;     /* of the classes; like `classes`, NULL unless the job is live */
    size_t class_count;
    size_t longest_label; /* at least */
} mercer_contents;

/* All but `labels` and `longest_label`. It points into the model. */
void mercer_contents_read(const mercer_model_header *header, mercer_contents *contents);

/* Writes a model, in f32 and stripped if its flags say that it is an export. */
void mercer_contents_write(mercer_job *job, const mercer_contents *contents, mercer_buffer *out);

#endif
