/* Validates a model and gives access to its parts in place. */
#include "recog/model.h"

static uint64_t checksum_mix(uint64_t state, uint64_t word) {
    state += word;
    return (state << 29 | state >> 35) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Each mix is one-to-one in both arguments. Eight states keep the multiplier busy. */
uint64_t mercer_model_checksum(const void *data, size_t size) {
    enum { STATES = 8 };
    const uint64_t *words = (const uint64_t *)data + 2;
    size_t count = size / sizeof *words - 2;
    uint64_t states[STATES] = {0}, sum = size;
    for (; count >= STATES; count -= STATES, words += STATES) {
#ifndef __OPTIMIZE_SIZE__
#pragma GCC unroll 8
#endif
        for (size_t i = 0; i < STATES; i++)
            states[i] = checksum_mix(states[i], words[i]);
    }
    for (size_t i = 0; i < STATES + count; i++)
        sum = checksum_mix(sum, i < STATES ? states[i] : words[i - STATES]);
    return sum;
}

/* ---- Parts ----------------------------------------------------------------------------------- */

const mercer_model_header *mercer_model_enter(mercer_job *job, const mercer_model *model) {
    if (model && model->data)
        return model->data;
    mercer_fail(job, MERCER_ERROR_ARGUMENT, "the model is not open");
    return NULL;
}

mercer_array mercer_model_array(const mercer_model_header *header,
                                const mercer_stored_array *array) {
    return mercer_dense((const char *)header + array->offset, array->rows, array->cols,
                        (mercer_type)array->type);
}

mercer_real mercer_model_real(const mercer_model_header *header, const mercer_stored_real *real) {
    return mercer_get(mercer_dense(real, 1, 1, (mercer_type)header->precision), 0, 0);
}

mercer_kernel mercer_model_kernel(const mercer_model_header *header,
                                  const mercer_stored_kernel *kernel) {
    return (mercer_kernel){
        (mercer_kernel_type)kernel->type,          kernel->degree,
        mercer_model_real(header, &kernel->gamma), mercer_model_real(header, &kernel->coef0),
        mercer_model_real(header, &kernel->sigma), (mercer_normalize)kernel->normalize};
}

static void model_read_step(const void *store, size_t index, mercer_step *step) {
    const mercer_model_header *header = store;
    const mercer_stored_step *stored = &header->steps[index];
    step->kind = (mercer_step_kind)stored->kind;
    step->axis = (mercer_axis)stored->axis;
    step->novelty = (mercer_novelty)stored->novelty;
    step->forks = stored->forks != 0;
    step->features = stored->features;
    for (size_t i = 0; i < MERCER_STEP_PARAMETERS; i++)
        step->parameters[i] = mercer_model_real(header, &stored->parameters[i]);
    step->kernel = mercer_model_kernel(header, &stored->kernel);
    step->anchors = mercer_model_array(header, &stored->anchors);
    step->weights = mercer_model_array(header, &stored->weights);
    step->centre = mercer_model_array(header, &stored->centre);
}

mercer_step_list mercer_model_steps(const mercer_model_header *header) {
    return (mercer_step_list){model_read_step, header, header->step_count,
                              (mercer_type)header->precision};
}

mercer_batch mercer_model_input(const mercer_model_header *header) {
    return mercer_batch_of(mercer_model_array(header, &header->samples), header->width,
                           header->height);
}

mercer_batch mercer_model_gallery(const mercer_model_header *header) {
    /* Only the columns metric reads the shape, and it takes that from the probes. */
    return mercer_batch_of(mercer_model_array(header, &header->gallery), 0, 0);
}

const char *mercer_model_label(const mercer_model *model, size_t class_index) {
    const mercer_model_header *header = model ? model->data : NULL;
    if (!header || class_index >= header->label_starts.rows)
        return NULL;
    const uint32_t *starts = mercer_model_array(header, &header->label_starts).data;
    return (const char *)header + header->label_text.offset + starts[class_index];
}

/* ---- Validation: each function returns the name of what is wrong, or NULL ---------------------
 */

static bool stored_array_fits(const mercer_model_header *header, const mercer_stored_array *array) {
    const size_t bytes = mercer_times(mercer_times(array->rows, array->cols),
                                      mercer_type_size((mercer_type)array->type));
    return array->type >= MERCER_U8 && array->type <= MERCER_WIDE && array->offset % 8 == 0 &&
           (bytes > 0 || array->rows == 0) && array->offset <= header->size &&
           bytes <= header->size - array->offset;
}

/* Whether an array holds one number below `limit` in each row. */
static bool stored_numbers_below(const mercer_model_header *header,
                                 const mercer_stored_array *array, uint32_t limit) {
    const uint32_t *numbers = mercer_model_array(header, array).data;
    bool below = array->cols == sizeof *numbers;
    for (size_t i = 0; below && i < array->rows; i++)
        below = numbers[i] < limit;
    return below;
}

static bool stored_step_valid(const mercer_model_header *header, const mercer_stored_step *step) {
    const mercer_kernel kernel = mercer_model_kernel(header, &step->kernel);
    const bool has_kernel = step->kind == MERCER_STEP_KERNEL;
    return step->kind < MERCER_STEP_KINDS && step->axis <= MERCER_AXIS_COLUMNS &&
           step->novelty <= MERCER_NOVELTY_NEAREST && has_kernel == (step->kernel.type != 0) &&
           step->kernel.type < MERCER_KERNEL_DISTANCE &&
           step->kernel.normalize <= MERCER_NORMALIZE_ZSCORE &&
           (kernel.type != MERCER_KERNEL_POLY || kernel.degree > 0) &&
           (kernel.type != MERCER_KERNEL_GAUSSIAN || kernel.gamma > 0 || kernel.sigma > 0) &&
           stored_array_fits(header, &step->anchors) && stored_array_fits(header, &step->weights) &&
           stored_array_fits(header, &step->centre);
}

static bool stored_options_valid(const mercer_stored_options *options) {
    return options->method[sizeof options->method - 1] == '\0' &&
           options->metric <= MERCER_METRIC_COLUMNS &&
           options->features < 2 * MERCER_FEATURES_ILLUMINATION &&
           options->kernel.type < MERCER_KERNEL_DISTANCE &&
           options->kernel.normalize <= MERCER_NORMALIZE_ZSCORE;
}

static const char *model_fault_in_fields(const mercer_model_header *header) {
    const mercer_stored_array *const arrays[] = {
        &header->samples, &header->base,         &header->gallery,   &header->eigenvalues,
        &header->classes, &header->label_starts, &header->label_text};
    if ((header->precision != MERCER_F32 && header->precision != MERCER_F64) ||
        header->rule >= MERCER_RULES || header->step_count - 1 >= MERCER_MAX_STEPS ||
        sizeof *header + header->step_count * sizeof *header->steps > header->size ||
        !stored_options_valid(&header->requested) || !stored_options_valid(&header->resolved) ||
        header->resolved.method[0] == '\0')
        return "header";
    for (size_t i = 0; i < MERCER_COUNT(arrays); i++)
        if (!stored_array_fits(header, arrays[i]))
            return "offset";
    for (size_t i = 0; i < header->step_count; i++)
        if (!stored_step_valid(header, &header->steps[i]))
            return "step";
    const mercer_array text = mercer_model_array(header, &header->label_text);
    if (text.cols != 1 || (text.rows > 0 && ((const char *)text.data)[text.rows - 1] != '\0') ||
        !stored_numbers_below(header, &header->label_starts, header->label_text.rows) ||
        !stored_numbers_below(header, &header->classes, header->label_starts.rows))
        return "label";
    return NULL;
}

static const char *model_fault_in_shapes(const mercer_model_header *header) {
    const mercer_batch input = mercer_model_input(header);
    if ((input.width || input.height) &&
        mercer_times(input.width, input.height) != input.values.cols)
        return "image size";
    mercer_step_list steps = mercer_model_steps(header);
    const mercer_batch features = mercer_steps_shape(&steps, input);
    if (features.values.cols == 0 || features.values.type != steps.precision)
        return "step";

    const uint32_t rows = header->gallery.rows, originals = rows - header->mirrored;
    const bool labelled = header->label_starts.rows > 0;
    if (header->gallery.cols != features.values.cols || header->gallery.type != header->precision ||
        header->classes.rows != (labelled ? rows : 0) || header->label_starts.rows > rows ||
        header->mirrored > rows / 2 || (input.values.rows && input.values.rows != originals) ||
        (header->resolved.metric == MERCER_METRIC_COLUMNS && features.width == 0) ||
        header->eigenvalues.rows > 1)
        return "gallery";

    steps.count = header->steps[0].kind == MERCER_STEP_FRONT;
    const mercer_array base = mercer_steps_shape(&steps, input).values;
    if (steps.count == header->step_count ||
        (header->base.rows == 0 ? mercer_guarded((mercer_rule)header->rule)
                                : header->base.rows != rows || header->base.cols != base.cols ||
                                      header->base.type != base.type))
        return "base";
    return NULL;
}

mercer_status mercer_model_open(mercer_context *context, const void *data, size_t size,
                                mercer_model *model) {
    const mercer_model_header *header = data;
    if (!model)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the model is NULL");
    *model = (mercer_model){NULL, 0};
    if (!data || size < sizeof header->magic ||
        memcmp(data, MERCER_MODEL_MAGIC, sizeof header->magic) != 0)
        return mercer_refuse(context, MERCER_ERROR_FORMAT, "not a Mercer model, or a damaged one");
    if ((uintptr_t)data % 8 != 0)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT,
                             "the model is misaligned: it must be aligned to 8 bytes");
    if (size < sizeof *header || size % 8 != 0 || header->size != size)
        return mercer_refuse(context, MERCER_ERROR_FORMAT, "the model is damaged: wrong length");
    if (header->checksum != mercer_model_checksum(data, size))
        return mercer_refuse(context, MERCER_ERROR_FORMAT, "the model is damaged: wrong checksum");
    if (header->version != MERCER_MODEL_VERSION)
        return mercer_refuse(context, MERCER_ERROR_UNSUPPORTED,
                             "the model has version %zu, and this build reads version 1",
                             (size_t)header->version);
#ifdef MERCER_NO_F64
    if (header->precision == MERCER_F64 || header->samples.type == MERCER_F64)
        return mercer_refuse(context, MERCER_ERROR_UNSUPPORTED,
                             "the model needs f64, which this build leaves out: export it");
#endif
    const char *fault = model_fault_in_fields(header);
#ifdef MERCER_NO_FILTERS
    for (size_t i = 0; !fault && i < header->step_count; i++)
        if (header->steps[i].kind > MERCER_STEP_JOIN)
            return mercer_refuse(context, MERCER_ERROR_UNSUPPORTED,
                                 "the model needs image filters, which this build leaves out");
#endif
    fault = fault ? fault : model_fault_in_shapes(header);
    if (fault)
        return mercer_refuse(context, MERCER_ERROR_FORMAT, "the model is damaged: bad %s", fault);
    *model = (mercer_model){data, size};
    return MERCER_OK;
}
