/* A caller's samples, checked, with labels turned into class numbers. */
#ifndef MERCER_RECOG_SAMPLES_H
#define MERCER_RECOG_SAMPLES_H

#include "recog/chain.h"

typedef struct {
    mercer_batch batch;
    const uint32_t *classes; /* one per row, each below class_count; NULL unless the job is live */
    size_t class_count;      /* 0 without labels. A dry run knows it too */
} mercer_labelled;

/* Checks the shape, and that floats are finite. Classes are numbered in order of first appearance.
 * Errors call the samples `name`. */
mercer_labelled mercer_samples_read(mercer_job *job, const mercer_samples *samples,
                                    const char *name);

/* Numbers `count` labels in that way into `classes` (NULL to only count); returns how many differ.
 */
size_t mercer_number_labels(const char *const *labels, size_t count, uint32_t *classes);

/* A copy of `count` rows in the job's memory. `rows` may be NULL unless the job is live. */
mercer_batch mercer_batch_select(mercer_job *job, mercer_batch batch, const size_t *rows,
                                 size_t count);

/* The same with their classes, renumbered so that none is empty. A dry run assumes that as many
 * classes remain as can. */
mercer_labelled mercer_labelled_select(mercer_job *job, const mercer_labelled *samples,
                                       const size_t *rows, size_t count);

#endif
