/* Converts between a model's bytes and mercer_contents, and describes a model. */
#include "recog/model.h"

/* ---- Reading --------------------------------------------------------------------------------- */

static mercer_fit_options load_options(const mercer_model_header *header,
                                       const mercer_stored_options *stored) {
    return (mercer_fit_options){.method = stored->method[0] ? stored->method : NULL,
                                .dim = stored->dim,
                                .dim2d = stored->dim2d,
                                .kernel = mercer_model_kernel(header, &stored->kernel),
                                .sigma_columns = mercer_model_real(header, &stored->sigma_columns),
                                .columns = stored->columns != 0,
                                .landmarks = stored->landmarks,
                                .metric = (mercer_metric)stored->metric,
                                .features = stored->features,
                                .mirror = stored->mirror != 0,
                                .alpha = mercer_model_real(header, &stored->alpha),
                                .beta = mercer_model_real(header, &stored->beta),
                                .power = mercer_model_real(header, &stored->power),
                                .ridge = mercer_model_real(header, &stored->ridge),
                                .false_accept = mercer_model_real(header, &stored->false_accept),
                                .seed = stored->seed,
                                .precision = (mercer_type)header->precision};
}

void mercer_contents_read(const mercer_model_header *header, mercer_contents *contents) {
    *contents = (mercer_contents){.requested = load_options(header, &header->requested),
                                  .resolved = load_options(header, &header->resolved),
                                  .limits = {(mercer_rule)header->rule,
                                             mercer_model_real(header, &header->threshold),
                                             mercer_model_real(header, &header->novelty),
                                             mercer_model_real(header, &header->guard)},
                                  .samples = mercer_model_input(header),
                                  .base = mercer_model_array(header, &header->base),
                                  .gallery = mercer_model_array(header, &header->gallery),
                                  .eigenvalues = mercer_model_array(header, &header->eigenvalues),
                                  .mirrored = header->mirrored,
                                  .enrolled = header->enrolled,
                                  .flags = header->flags,
                                  .classes = mercer_model_array(header, &header->classes).data,
                                  .class_count = header->label_starts.rows};
    const mercer_step_list steps = mercer_model_steps(header);
    contents->chain.count = steps.count;
    contents->chain.precision = steps.precision;
    for (size_t i = 0; i < steps.count; i++)
        steps.read(header, i, &contents->chain.steps[i]);
}

static mercer_view model_view(const mercer_model_header *header,
                              const mercer_stored_array *stored) {
    const mercer_array a = mercer_model_array(header, stored);
    return (mercer_view){a.rows ? a.data : NULL, a.rows, a.cols, a.cols, a.type};
}

mercer_view mercer_model_samples(const mercer_model *model) {
    const mercer_model_header *header = model ? model->data : NULL;
    return header ? model_view(header, &header->samples) : (mercer_view){0};
}

mercer_status mercer_model_describe(mercer_context *context, const mercer_model *model,
                                    mercer_model_info *info) {
    static const char *const rules[MERCER_RULES] = {
        [MERCER_RULE_NONE] = "none, as the samples have no labels",
        [MERCER_RULE_HELD_OUT] = "calibrated with held-out classes as strangers",
        [MERCER_RULE_FEW_CLASSES] =
            "too few classes to calibrate, so by a fallback rule a probe must also be as near to a "
            "training sample as the samples of one class are to each other",
        [MERCER_RULE_FEW_SAMPLES] =
            "too few classes to calibrate, so by a fallback rule a probe must also be nearer to a "
            "training sample than 85% of the distance between classes",
        [MERCER_RULE_ONE_CLASS] =
            "one class cannot be calibrated, so by a fallback rule a probe must also be as near to "
            "a training sample as they are to each other"};
    if (!model || !model->data || !info)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT,
                             "the model is not open, or info is NULL");
    const mercer_model_header *header = model->data;
    *info = (mercer_model_info){.version = header->version,
                                .options = load_options(header, &header->resolved),
                                .input_type = (mercer_type)header->samples.type,
                                .width = header->width,
                                .height = header->height,
                                .input_length = header->samples.cols,
                                .samples = header->gallery.rows - header->mirrored,
                                .classes = header->label_starts.rows,
                                .enrolled = header->enrolled,
                                .feature_length = header->gallery.cols,
                                .threshold = mercer_model_real(header, &header->threshold),
                                .threshold_rule = rules[header->rule],
                                .eigenvalues = model_view(header, &header->eigenvalues),
                                .near_identity = header->flags & MERCER_MODEL_NEAR_IDENTITY,
                                .exported = header->flags & MERCER_MODEL_EXPORTED};
    return MERCER_OK;
}

/* ---- Writing --------------------------------------------------------------------------------- */

#ifndef MERCER_NO_TRAINING

/* The layout is run twice: without `data` to find the size, and then with it. */
typedef struct {
    mercer_job *job;
    unsigned char *data;
    size_t size;
    mercer_type precision;
    bool exported;
} model_writer;

static uint32_t stored_count(size_t count) {
    return (uint32_t)mercer_min(count, UINT32_MAX);
}

static mercer_stored_real store_real(const model_writer *writer, mercer_real value) {
    mercer_stored_real stored = 0;
    mercer_set(mercer_dense(&stored, 1, 1, writer->precision), 0, 0, value);
    return stored;
}

static mercer_stored_kernel store_kernel(const model_writer *writer, const mercer_kernel *kernel) {
    return (mercer_stored_kernel){kernel->type,
                                  kernel->degree,
                                  kernel->normalize,
                                  0,
                                  store_real(writer, kernel->gamma),
                                  store_real(writer, kernel->coef0),
                                  store_real(writer, kernel->sigma)};
}

static mercer_stored_options store_options(const model_writer *writer,
                                           const mercer_fit_options *o) {
    mercer_stored_options stored = {.dim = stored_count(o->dim),
                                    .dim2d = stored_count(o->dim2d),
                                    .landmarks = stored_count(o->landmarks),
                                    .metric = o->metric,
                                    .features = o->features,
                                    .seed = o->seed,
                                    .columns = o->columns,
                                    .mirror = o->mirror,
                                    .kernel = store_kernel(writer, &o->kernel),
                                    .sigma_columns = store_real(writer, o->sigma_columns),
                                    .alpha = store_real(writer, o->alpha),
                                    .beta = store_real(writer, o->beta),
                                    .power = store_real(writer, o->power),
                                    .ridge = store_real(writer, o->ridge),
                                    .false_accept = store_real(writer, o->false_accept)};
    if (o->method)
        memcpy(stored.method, o->method, mercer_min(strlen(o->method), sizeof stored.method - 1));
    return stored;
}

/* Makes room for an array, and zeroes the padding after it. */
static mercer_stored_array store_room(model_writer *writer, size_t rows, size_t cols,
                                      mercer_type type) {
    type = !type ? MERCER_U8 : type == MERCER_F64 && writer->exported ? MERCER_F32 : type;
    const size_t start = writer->size;
    const size_t end =
        mercer_plus(start, mercer_times(mercer_times(rows, cols), mercer_type_size(type)));
    writer->size = mercer_plus(end, 7) / 8 * 8;
    if (writer->data)
        memset(writer->data + end, 0, writer->size - end);
    return (mercer_stored_array){rows ? start : 0, stored_count(rows), stored_count(cols), type, 0};
}

static void store_rows(model_writer *writer, const mercer_stored_array *room, size_t first,
                       mercer_array from) {
    if (!writer->data || from.rows == 0)
        return;
    const mercer_array to =
        mercer_rows(mercer_model_array((const void *)writer->data, room), first, from.rows);
    mercer_copy(writer->job, to, from);
    if (to.type != from.type)
        mercer_require_finite(writer->job, to, "the model, once narrowed to f32,");
    if (!mercer_ok(writer->job))
        writer->data = NULL;
}

static mercer_stored_array store_array(model_writer *writer, mercer_array from) {
    const mercer_stored_array room = store_room(writer, from.rows, from.cols, from.type);
    store_rows(writer, &room, 0, from);
    return room;
}

/* Without a front end the samples are the first base rows, and are stored once. */
static void store_samples(model_writer *writer, const mercer_contents *contents,
                          mercer_model_header *header) {
    const mercer_array samples = contents->samples.values;
    header->base = store_array(writer, contents->base);
    if (contents->base.rows > 0 && contents->chain.steps[0].kind != MERCER_STEP_FRONT) {
        header->samples = header->base;
        header->samples.rows = stored_count(samples.rows);
    } else {
        header->samples =
            store_array(writer, mercer_rows(samples, 0, writer->exported ? 0 : samples.rows));
    }
}

static void store_steps(model_writer *writer, const mercer_contents *contents,
                        const mercer_stored_array *base) {
    const mercer_step *holder = mercer_step_holding_base(&contents->chain, contents->base.rows);
    for (size_t i = 0; i < contents->chain.count; i++) {
        const mercer_step *step = &contents->chain.steps[i];
        mercer_stored_step stored = {
            (uint16_t)step->kind,    (uint16_t)step->axis,
            (uint16_t)step->novelty, step->forks,
            step->features,          .kernel = store_kernel(writer, &step->kernel)};
        for (size_t p = 0; p < MERCER_STEP_PARAMETERS; p++)
            stored.parameters[p] = store_real(writer, step->parameters[p]);
        stored.anchors = step == holder ? *base : store_array(writer, step->anchors);
        stored.weights = store_array(writer, step->weights);
        stored.centre = store_array(writer, step->centre);
        if (writer->data)
            ((mercer_model_header *)(void *)writer->data)->steps[i] = stored;
    }
}

static void store_labels(model_writer *writer, const mercer_contents *contents,
                         mercer_model_header *header) {
    const size_t count = contents->class_count, rows = count ? header->gallery.rows : 0;
    size_t bytes = mercer_live(writer->job) ? 0 : mercer_times(count, contents->longest_label + 1);
    for (size_t c = 0; c < count && mercer_live(writer->job); c++)
        bytes += strlen(contents->labels[c]) + 1;
    if (bytes > INT32_MAX)
        mercer_fail(writer->job, MERCER_ERROR_ARGUMENT, "the labels are past the limit of 2 GiB");
    header->classes =
        store_array(writer, mercer_dense(contents->classes, rows, sizeof(uint32_t), MERCER_U8));
    header->label_starts = store_room(writer, count, sizeof(uint32_t), MERCER_U8);
    header->label_text = store_room(writer, bytes, 1, MERCER_U8);
    uint32_t start = 0;
    for (size_t c = 0; c < count && writer->data; c++) {
        const size_t size = strlen(contents->labels[c]) + 1;
        memcpy(writer->data + header->label_starts.offset + c * sizeof start, &start, sizeof start);
        memcpy(writer->data + header->label_text.offset + start, contents->labels[c], size);
        start += (uint32_t)size;
    }
}

static void store_model(model_writer *writer, const mercer_contents *contents) {
    const mercer_array gallery = contents->gallery, values = contents->eigenvalues;
    mercer_model_header header = {.version = MERCER_MODEL_VERSION,
                                  .precision = writer->precision,
                                  .width = stored_count(contents->samples.width),
                                  .height = stored_count(contents->samples.height),
                                  .mirrored = stored_count(contents->mirrored),
                                  .enrolled = stored_count(contents->enrolled),
                                  .flags = contents->flags,
                                  .rule = contents->limits.rule,
                                  .step_count = stored_count(contents->chain.count),
                                  .threshold = store_real(writer, contents->limits.threshold),
                                  .novelty = store_real(writer, contents->limits.novelty),
                                  .guard = store_real(writer, contents->limits.guard),
                                  .requested = store_options(writer, &contents->requested),
                                  .resolved = store_options(writer, &contents->resolved)};
    memcpy(header.magic, MERCER_MODEL_MAGIC, sizeof header.magic);
    writer->size = sizeof header + contents->chain.count * sizeof *header.steps;
    store_samples(writer, contents, &header);
    store_steps(writer, contents, &header.base);
    header.gallery =
        store_room(writer, gallery.rows + contents->appended.rows, gallery.cols, gallery.type);
    store_rows(writer, &header.gallery, 0, gallery);
    store_rows(writer, &header.gallery, gallery.rows, contents->appended);
    header.eigenvalues = store_array(writer, writer->exported ? (mercer_array){0} : values);
    store_labels(writer, contents, &header);
    header.size = writer->size;
    if (!writer->data)
        return;
    memcpy(writer->data, &header, sizeof header);
    ((mercer_model_header *)(void *)writer->data)->checksum =
        mercer_model_checksum(writer->data, writer->size);
}

void mercer_contents_write(mercer_job *job, const mercer_contents *contents, mercer_buffer *out) {
    const bool exported = contents->flags & MERCER_MODEL_EXPORTED;
    model_writer writer = {job, NULL, 0, exported ? MERCER_F32 : contents->chain.precision,
                           exported};
    if (!mercer_ok(job))
        return;
    store_model(&writer, contents);
    writer.data = mercer_buffer_reserve(job, out, writer.size);
    const bool in_workspace = out && out->data && out->data == job->context->workspace;
    if (in_workspace) /* `contents` is still there, so the model is put together behind it */
        writer.data = mercer_take(job, writer.size, 1);
    if (!writer.data)
        return;
    store_model(&writer, contents);
    if (in_workspace)
        mercer_move_to_front(job, writer.data, out->size);
}

#endif
