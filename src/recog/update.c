/* Makes a new model from an old one: enrolment, removal and export. */
#include "recog/beyond.h"
#include "recog/fit.h"
#include "recog/metric.h"

typedef struct {
    const mercer_model *model;
    const mercer_samples *samples;
    const char *label;
    mercer_buffer *out;
} update_call;

/* Reads the old model; false if the job has failed. */
static bool update_start(mercer_job *job, const update_call *call, mercer_contents *contents) {
    const mercer_model_header *header = mercer_model_enter(job, call->model);
    if (!header)
        return false;
    const uintptr_t old = (uintptr_t)header, out = call->out ? (uintptr_t)call->out->data : 0;
    if (out && out < old + call->model->size && old < out + call->out->capacity)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the output buffer overlaps the old model");
    mercer_contents_read(header, contents);
    for (size_t c = 0; c < contents->class_count; c++)
        contents->longest_label =
            mercer_max(contents->longest_label, strlen(mercer_model_label(call->model, c)));
    return mercer_ok(job);
}

/* MERCER_NONE if the model has no such class. */
static size_t find_class(const mercer_model *model, const char *label) {
    const char *name;
    for (size_t c = 0; (name = mercer_model_label(model, c)) != NULL; c++)
        if (strcmp(name, label) == 0)
            return c;
    return MERCER_NONE;
}

/* The classes of the old rows but those of class `dropped`, followed by `added`'s. */
typedef struct {
    const char **labels;
    uint32_t *classes;
    size_t count;
} row_labels;

static row_labels label_rows(mercer_job *job, const mercer_model *model, const mercer_contents *old,
                             size_t old_rows, size_t dropped, const mercer_samples *added,
                             size_t added_rows) {
    row_labels rows = {mercer_take(job, old_rows + added_rows, sizeof *rows.labels),
                       mercer_take(job, old_rows + added_rows, sizeof *rows.classes), 0};
    const bool live = mercer_live(job);
    for (size_t i = 0; i < old_rows + added_rows; i++) {
        if (i < old_rows && old->classes[i] == dropped)
            continue;
        if (live)
            rows.labels[rows.count] = i < old_rows
                                          ? mercer_model_label(model, old->classes[i])
                                          : added->labels[(i - old_rows) % added->values.rows];
        rows.count++;
    }
    if (live && mercer_number_labels(rows.labels, rows.count, rows.classes) != old->class_count)
        mercer_fail(job, MERCER_ERROR_FORMAT, "the model is damaged: a class is empty or repeated");
    return rows;
}

/* ---- Refitting ------------------------------------------------------------------------------- */

/* An export with a front end has no samples, but may have their features. */
static bool refits_from_base(const mercer_contents *contents) {
    return contents->samples.values.rows == 0 && contents->base.rows > 0 &&
           contents->chain.steps[0].kind == MERCER_STEP_FRONT;
}

static void stack_rows(mercer_job *job, mercer_array to, mercer_batch from) {
    if (to.type == from.values.type)
        mercer_copy(job, to, from.values);
    else
        mercer_blend(job, to, 0, from.values, from.unit);
}

/* Fits to front-end features as if they were the samples, then puts the front end back. */
static void refit_behind_front(mercer_job *job, const mercer_labelled *features,
                               mercer_contents *contents) {
    const mercer_fit_options requested = contents->requested;
    const mercer_step front = contents->chain.steps[0];
    const mercer_batch input = contents->samples;
    mercer_chain *chain = &contents->chain;
    contents->requested.features = 0;
    contents->requested.mirror = false;
    mercer_fit_contents(job, features, contents);
    if (!mercer_ok(job))
        return;
    memmove(chain->steps + 1, chain->steps, chain->count++ * sizeof *chain->steps);
    chain->steps[0] = front;
    contents->requested = requested;
    contents->resolved.features = front.features;
    contents->resolved.mirror = requested.mirror;
    contents->samples = input;
    contents->base = features->batch.values;
}

/* Refits to the old rows but those of class `dropped`, and `added`. */
static void refit(mercer_job *job, const update_call *call, size_t dropped, mercer_batch added,
                  mercer_contents *contents) {
    const bool from_base = refits_from_base(contents);
    const mercer_batch old = from_base ? mercer_batch_of(contents->base, 0, 0) : contents->samples;
    const row_labels rows = label_rows(job, call->model, contents, old.values.rows, dropped,
                                       call->samples, added.values.rows);
    const mercer_type type = (mercer_type)mercer_max(old.values.type, added.values.type);
    const mercer_array all = mercer_take_array(job, rows.count, old.values.cols, type);
    size_t kept = 0;
    for (size_t i = 0; i < old.values.rows; i++)
        if (contents->classes[i] != dropped)
            stack_rows(job, mercer_rows(all, kept++, 1), mercer_batch_rows(old, i, 1));
    if (added.values.rows > 0)
        stack_rows(job, mercer_rows(all, kept, added.values.rows), added);

    const mercer_labelled samples = {mercer_batch_of(all, old.width, old.height), rows.classes,
                                     contents->class_count};
    mercer_name_classes(job, rows.labels, rows.classes, rows.count, contents);
    if (from_base)
        refit_behind_front(job, &samples, contents);
    else
        mercer_fit_contents(job, &samples, contents);
}

/* ---- Enrolment ------------------------------------------------------------------------------- */

/* Adds features to the gallery, and widens the limit on novelty to take them in. */
static void append_to_gallery(mercer_job *job, const update_call *call, mercer_batch added,
                              mercer_contents *contents) {
    const size_t count = added.values.rows;
    const row_labels rows = label_rows(job, call->model, contents, contents->gallery.rows,
                                       MERCER_NONE, call->samples, count);
    mercer_real *const novelty = mercer_take(job, count, sizeof *novelty);
    const mercer_batch features = mercer_chain_apply(job, &contents->chain, added, novelty);
    contents->appended =
        mercer_metric_prepare(job, mercer_metric_or_euclidean(contents->resolved.metric), features)
            .values;
    for (size_t i = 0; i < count && mercer_live(job); i++)
        contents->limits.novelty =
            REAL_MATH(fmax)(contents->limits.novelty, REAL(1.1) * novelty[i]);
    contents->classes = rows.classes;
    mercer_name_classes(job, rows.labels, rows.classes, rows.count, contents);
}

static mercer_batch front_features(mercer_job *job, const mercer_contents *contents,
                                   mercer_batch images) {
    mercer_fitting fitting = {.input = images, .current = {images, NULL, 0}};
    if (contents->requested.mirror && images.width > 0)
        mercer_stage_mirror(job, &fitting);
    return mercer_step_apply(job, &contents->chain.steps[0], fitting.input,
                             contents->chain.precision, NULL);
}

/* Checks the new samples, and counts their classes and labels into `contents`. */
static mercer_batch admit_samples(mercer_job *job, const update_call *call,
                                  mercer_contents *contents) {
    const mercer_labelled added = mercer_samples_read(job, call->samples, "the input");
    const mercer_batch input = contents->samples;
    if (contents->class_count == 0)
        mercer_fail(job, MERCER_ERROR_DATA, "the model has no labels, so it cannot enrol");
    if (added.class_count == 0)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "samples to enrol need labels");
    if (added.batch.width && input.width && added.batch.width != input.width)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "the images are %zux%zu, and the model takes %zux%zu", added.batch.width,
                    added.batch.height, input.width, input.height);
    if (!mercer_ok(job))
        return added.batch;
    const size_t count = added.batch.values.rows, known = contents->class_count;
    contents->class_count += added.class_count;
    for (size_t c = 0; c < known; c++) {
        size_t i = 0;
        while (i < count &&
               strcmp(call->samples->labels[i], mercer_model_label(call->model, c)) != 0)
            i++;
        contents->class_count -= i < count;
    }
    contents->longest_label =
        mercer_max(contents->longest_label, mercer_longest_label(call->samples->labels, count));
    contents->enrolled += count;
    return mercer_model_accept(job, call->model->data, added.batch.values, "the input");
}

static void enroll_body(mercer_job *job, void *argument) {
    const update_call *call = argument;
    mercer_contents contents;
    if (!update_start(job, call, &contents))
        return;
    const mercer_batch added = admit_samples(job, call, &contents);
    if (!mercer_ok(job))
        return;
    if (refits_from_base(&contents))
        refit(job, call, MERCER_NONE, front_features(job, &contents, added), &contents);
    else if (contents.samples.values.rows > 0)
        refit(job, call, MERCER_NONE, added, &contents);
    else
        append_to_gallery(job, call, added, &contents);
    mercer_contents_write(job, &contents, call->out);
}

mercer_status mercer_enroll(mercer_context *context, const mercer_model *model,
                            const mercer_samples *samples, mercer_buffer *out) {
    update_call call = {model, samples, NULL, out};
    return mercer_run_into(context, enroll_body, &call, out);
}

/* ---- Removal and export ---------------------------------------------------------------------- */

static void remove_body(mercer_job *job, void *argument) {
    const update_call *call = argument;
    mercer_contents contents;
    if (!update_start(job, call, &contents))
        return;
    const size_t dropped = call->label ? find_class(call->model, call->label) : MERCER_NONE;
    if (dropped == MERCER_NONE)
        mercer_fail(job, MERCER_ERROR_DATA, "the model has no class '%s'",
                    call->label ? call->label : "");
    else if (contents.class_count == 1)
        mercer_fail(job, MERCER_ERROR_DATA, "'%s' is the last class: delete the model instead",
                    call->label);
    else if (contents.samples.values.rows == 0 && !refits_from_base(&contents))
        mercer_fail(job, MERCER_ERROR_DATA,
                    "this export has no samples to refit from: remove the class from the model "
                    "that it was made from");
    if (!mercer_ok(job))
        return;
    /* Enrolled samples are the last ones. */
    const size_t rows = contents.gallery.rows - contents.mirrored;
    for (size_t i = rows - mercer_min(rows, contents.enrolled); i < rows; i++)
        contents.enrolled -= contents.classes[i] == dropped;
    contents.class_count--;
    refit(job, call, dropped, (mercer_batch){0}, &contents);
    mercer_contents_write(job, &contents, call->out);
}

mercer_status mercer_remove(mercer_context *context, const mercer_model *model, const char *label,
                            mercer_buffer *out) {
    update_call call = {model, NULL, label, out};
    return mercer_run_into(context, remove_body, &call, out);
}

static void export_body(mercer_job *job, void *argument) {
    const update_call *call = argument;
    mercer_contents contents;
    if (!update_start(job, call, &contents))
        return;
    contents.flags |= MERCER_MODEL_EXPORTED;
    contents.labels = mercer_take(job, contents.class_count, sizeof *contents.labels);
    for (size_t c = 0; c < contents.class_count && mercer_live(job); c++)
        contents.labels[c] = mercer_model_label(call->model, c);
    mercer_contents_write(job, &contents, call->out);
}

mercer_status mercer_export(mercer_context *context, const mercer_model *model,
                            mercer_buffer *out) {
    update_call call = {model, NULL, NULL, out};
    return mercer_run_into(context, export_body, &call, out);
}
