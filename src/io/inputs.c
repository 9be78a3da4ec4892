/* Joins any mix of images, folders, lists and arrays into one set of probes. */
#include "io/dataset.h"
#include "io/files.h"

typedef struct {
    const char *const *paths;
    size_t count;
    mercer_dataset_options options;
    mercer_dataset *joined;

    mercer_dataset *parts; /* each an array, or a run of images that were decoded together */
    size_t part_count;
} inputs_call;

static void inputs_flush(mercer_job *job, inputs_call *call, mercer_entries *entries) {
    if (mercer_ok(job) && entries->count > 0)
        mercer_entries_read(job, entries, &call->options, &call->parts[call->part_count++]);
    mercer_entries_free(entries);
}

static void inputs_read_parts(mercer_job *job, inputs_call *call) {
    mercer_entries entries = {0};
    for (size_t i = 0; i < call->count && mercer_ok(job); i++) {
        const char *path = call->paths[i];
        const size_t before = entries.count;
        mercer_dataset array = {0};
        mercer_input_open(job, path, &call->options, &entries, &array);
        if (array.storage) {
            inputs_flush(job, call, &entries);
            call->parts[call->part_count++] = array;
            for (size_t row = 0; row < array.samples.values.rows && mercer_ok(job); row++)
                mercer_strings_add(job, &array.storage->names,
                                   mercer_heap_printf(job, "%s[%zu]", path, row));
        } else if (entries.count == before) {
            mercer_fail(job, MERCER_ERROR_DATA, "%s: no images found", mercer_path_tail(path));
        }
    }
    inputs_flush(job, call, &entries);
}

/* The shape and type that hold every part. */
static mercer_samples inputs_joint_shape(mercer_job *job, const inputs_call *call) {
    mercer_samples joint = {0};
    for (size_t i = 0; i < call->part_count; i++) {
        const mercer_samples *part = &call->parts[i].samples;
        if (part->values.rows == 0)
            continue;
        const bool other_width = joint.width && part->width && joint.width != part->width;
        if (joint.values.rows > 0 && (part->values.cols != joint.values.cols || other_width))
            mercer_fail(
                job, MERCER_ERROR_ARGUMENT,
                "%s: its shape (%zu values) differs from that of the inputs before it (%zu)",
                mercer_path_tail(call->parts[i].storage->names.items[0]), part->values.cols,
                joint.values.cols);
        joint.values.rows += part->values.rows;
        joint.values.cols = joint.values.stride = part->values.cols;
        if (part->values.type > joint.values.type)
            joint.values.type = part->values.type;
        joint.width = part->width ? part->width : joint.width;
        joint.height = part->width ? part->height : joint.height;
    }
    if (joint.values.rows == 0)
        mercer_fail(job, MERCER_ERROR_DATA, "no images found among the inputs");
    return joint;
}

static void inputs_append(mercer_job *job, mercer_dataset *joined, mercer_array all,
                          mercer_dataset *part) {
    const mercer_view view = part->samples.values;
    const mercer_array from = mercer_dense(view.data, view.rows, view.cols, view.type);
    const mercer_array to = mercer_rows(all, joined->storage->names.count, view.rows);
    if (view.type == all.type)
        mercer_copy(job, to, from);
    else
        for (size_t row = 0; row < view.rows; row++)
            for (size_t col = 0; col < view.cols; col++)
                mercer_set(to, row, col,
                           mercer_get(from, row, col) / (view.type == MERCER_U8 ? 255 : 1));
    for (size_t row = 0; row < view.rows; row++) {
        mercer_strings_add(job, &joined->storage->names, part->storage->names.items[row]);
        part->storage->names.items[row] = NULL;
    }
    joined->skipped += part->skipped;
    joined->resized += part->resized;
}

static void inputs_join(mercer_job *job, const inputs_call *call) {
    mercer_dataset *joined = call->joined;
    mercer_samples joint = inputs_joint_shape(job, call);
    if (mercer_ok(job) && call->part_count == 1) {
        *joined = call->parts[0];
        call->parts[0] = (mercer_dataset){0};
    } else if (mercer_ok(job) && mercer_dataset_start(job, joined)) {
        const mercer_view view = joint.values;
        const size_t size = mercer_times(view.rows, view.cols * mercer_type_size(view.type));
        void *values = mercer_heap(job, size, 1);
        mercer_source_replace(&joined->storage->bytes, values, size);
        joint.values.data = values;
        joined->samples = joint;
        for (size_t i = 0; i < call->part_count && mercer_ok(job); i++)
            inputs_append(job, joined, mercer_dense(values, view.rows, view.cols, view.type),
                          &call->parts[i]);
    }
    if (mercer_ok(job))
        joined->names = (const char *const *)joined->storage->names.items;
    else
        mercer_dataset_free(joined);
}

static void inputs_body(mercer_job *job, void *argument) {
    inputs_call *call = argument;
    call->parts = mercer_heap(job, call->count, sizeof *call->parts);
    if (mercer_check_size(job, &call->options))
        inputs_read_parts(job, call);
    if (mercer_ok(job))
        inputs_join(job, call);
    for (size_t i = 0; i < call->part_count; i++)
        mercer_dataset_free(&call->parts[i]);
    free(call->parts);
}

mercer_status mercer_inputs_read(mercer_context *context, const char *const *paths, size_t count,
                                 size_t width, size_t height, mercer_dataset *inputs) {
    *inputs = (mercer_dataset){0};
    inputs_call call = {.paths = paths,
                        .count = count,
                        .options = {.width = width, .height = height, .unlabelled = true},
                        .joined = inputs};
    return mercer_run_files(context, inputs_body, &call);
}
