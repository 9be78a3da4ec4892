#include "recog/samples.h"

/* By length and then by bytes, which is the natural order of s1, s2... s10. */
static bool label_follows(const char *label, const char *other) {
    const size_t length = strlen(label), other_length = strlen(other);
    return length != other_length ? length > other_length : strcmp(label, other) > 0;
}

/* A dry run has no memory for a table, so this searches the earlier labels. It seldom has to look
 * far: labels come in runs, or in order, or are few. */
size_t mercer_number_labels(const char *const *labels, size_t count, uint32_t *classes) {
    size_t distinct = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t twin = 0;
        if (i > 0 && strcmp(labels[i], labels[i - 1]) == 0)
            twin = i - 1;
        else if (label_follows(labels[i], labels[greatest]))
            twin = greatest = i;
        else
            while (labels[twin] != labels[i] && strcmp(labels[twin], labels[i]) != 0)
                twin++;
        if (classes)
            classes[i] = twin == i ? (uint32_t)distinct : classes[twin];
        distinct += twin == i;
    }
    return distinct;
}

mercer_labelled mercer_samples_read(mercer_job *job, const mercer_samples *samples,
                                    const char *name) {
    mercer_labelled read = {mercer_batch_of(mercer_dense(NULL, 0, 0, MERCER_U8), 0, 0), NULL, 0};
    if (!samples) {
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s: a null pointer", name);
        return read;
    }
    const mercer_array values = mercer_input(job, samples->values, name);
    if ((samples->width || samples->height) &&
        mercer_times(samples->width, samples->height) != values.cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s: rows of %zu values are not %zux%zu images",
                    name, values.cols, samples->width, samples->height);
    if (values.rows > INT32_MAX || values.cols > INT32_MAX)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s: the limit is %zu rows or columns", name,
                    (size_t)INT32_MAX);
    for (size_t i = 0; samples->labels && i < values.rows && mercer_ok(job); i++) {
        if (!samples->labels[i] || !samples->labels[i][0]) {
            mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s: row %zu has an empty label", name, i);
            return read;
        }
    }
    if (!mercer_ok(job))
        return read;

    read.batch = mercer_batch_of(values, samples->width, samples->height);
    mercer_require_finite(job, values, name);
    if (samples->labels) {
        uint32_t *const classes = mercer_take(job, values.rows, sizeof *classes);
        read.class_count = mercer_number_labels(samples->labels, values.rows, classes);
        read.classes = classes;
    }
    return read;
}

mercer_batch mercer_batch_select(mercer_job *job, mercer_batch batch, const size_t *rows,
                                 size_t count) {
    const mercer_batch chosen = mercer_take_batch(job, mercer_batch_rows(batch, 0, count));
    for (size_t i = 0; i < count && mercer_live(job); i++)
        mercer_copy(job, mercer_rows(chosen.values, i, 1), mercer_rows(batch.values, rows[i], 1));
    return chosen;
}

mercer_labelled mercer_labelled_select(mercer_job *job, const mercer_labelled *samples,
                                       const size_t *rows, size_t count) {
    mercer_labelled chosen = {mercer_batch_select(job, samples->batch, rows, count), NULL,
                              mercer_min(samples->class_count, count)};
    if (samples->class_count == 0)
        return chosen;
    uint32_t *const classes = mercer_take(job, count, sizeof *classes);
    const size_t mark = mercer_mark(job);
    uint32_t *const numbers = mercer_take(job, samples->class_count, sizeof *numbers); /* from 1 */
    if (mercer_live(job)) {
        memset(numbers, 0, samples->class_count * sizeof *numbers);
        chosen.class_count = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t *const number = &numbers[samples->classes[rows[i]]];
            if (*number == 0)
                *number = (uint32_t)++chosen.class_count;
            classes[i] = *number - 1;
        }
        chosen.classes = classes;
    }
    mercer_release(job, mark);
    return chosen;
}
