#include "recog/fit.h"

#include "recog/front.h"
#include "recog/metric.h"
#include "recog/trial.h"

/* Identical samples get identical features, so that the first wins their tie, not rounding. */
static void equalise_twins(mercer_job *job, const mercer_labelled *samples, mercer_array features) {
    const size_t mark = mercer_mark(job);
    const size_t *eldest = mercer_twins_find(job, &(mercer_plan){.samples = *samples}).eldest;
    for (size_t i = 0; i < samples->batch.values.rows && mercer_live(job); i++)
        if (eldest[i] != i)
            mercer_copy(job, mercer_rows(features, i, 1), mercer_rows(features, eldest[i], 1));
    mercer_release(job, mark);
}

void mercer_fit_contents(mercer_job *job, const mercer_labelled *samples,
                         mercer_contents *contents) {
    const bool labelled = samples->class_count > 0;
    mercer_fitting fitting;
    mercer_fit_chain(job, &contents->requested, samples, labelled, &fitting);
    if (!mercer_ok(job))
        return;
    const size_t rows = fitting.input.values.rows;
    if (labelled)
        equalise_twins(job, samples, fitting.current.batch.values);
    const mercer_batch gallery = mercer_metric_prepare(
        job, mercer_metric_or_euclidean(fitting.options.metric), fitting.current.batch);
    mercer_batch base = {0};
    if (mercer_step_holding_base(&fitting.chain, rows) ||
        (labelled && samples->class_count < MERCER_LEAST_CALIBRATED))
        base = mercer_fitted_base(job, &fitting);

    /* An export is refitted to features, of which only the old model knows the source. */
    const mercer_real apart =
        samples->batch.width ? mercer_front_apart(fitting.options.features, samples->batch)
                             : mercer_front_apart(contents->resolved.features, contents->samples);

    contents->resolved = fitting.options;
    contents->chain = fitting.chain;
    contents->limits = labelled ? mercer_calibrate(job, samples, &fitting, gallery, base, apart)
                                : (mercer_verdict_limits){0};
    contents->samples = samples->batch;
    contents->base = base.values;
    contents->gallery = gallery.values;
    /* Other methods' PCA is of something other than the samples. */
    const bool plain =
        fitting.chain.count == 1u + (fitting.chain.steps[0].kind == MERCER_STEP_FRONT);
    contents->eigenvalues = plain ? fitting.eigenvalues : (mercer_array){0};
    contents->mirrored = rows - samples->batch.values.rows;
    contents->flags &= MERCER_MODEL_EXPORTED;
    contents->flags |= fitting.near_identity ? MERCER_MODEL_NEAR_IDENTITY : 0;
    contents->classes = fitting.current.classes;
    contents->class_count = samples->class_count;
}

void mercer_name_classes(mercer_job *job, const char *const *labels, const uint32_t *classes,
                         size_t count, mercer_contents *contents) {
    contents->labels = mercer_take(job, contents->class_count, sizeof *contents->labels);
    for (size_t i = 0; i < count && mercer_live(job); i++)
        contents->labels[classes[i]] = labels[i];
}

size_t mercer_longest_label(const char *const *labels, size_t count) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = mercer_max(longest, strlen(labels[i]));
    return longest;
}

mercer_status mercer_run_into(mercer_context *context, mercer_body *body, void *argument,
                              mercer_buffer *out) {
    const bool was_empty = out && !out->data;
    const mercer_status status = mercer_run(context, body, argument);
    if (status != MERCER_OK && was_empty)
        mercer_buffer_free(context, out);
    return status;
}

typedef struct {
    const mercer_fit_options *options;
    const mercer_samples *samples;
    mercer_buffer *out;
} fit_call;

static void fit_body(mercer_job *job, void *argument) {
    const fit_call *call = argument;
    const mercer_labelled samples = mercer_samples_read(job, call->samples, "the training set");
    mercer_contents contents = {0};
    if (call->options)
        contents.requested = *call->options;
    if (!mercer_ok(job))
        return;
    mercer_fit_contents(job, &samples, &contents);
    if (samples.class_count > 0) {
        const size_t count = samples.batch.values.rows;
        mercer_name_classes(job, call->samples->labels, samples.classes, count, &contents);
        contents.longest_label = mercer_longest_label(call->samples->labels, count);
    }
    mercer_contents_write(job, &contents, call->out);
}

mercer_status mercer_fit(mercer_context *context, const mercer_fit_options *options,
                         const mercer_samples *samples, mercer_buffer *out) {
    fit_call call = {options, samples, out};
    return mercer_run_into(context, fit_body, &call, out);
}
