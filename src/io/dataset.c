/* The public calls that read a labelled data set, or one image. */
#include "io/dataset.h"
#include "io/tensor.h"

typedef struct {
    const char *path;
    mercer_dataset_options options;
    mercer_dataset *dataset;
} dataset_call;

static int dataset_by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static size_t dataset_count_classes(mercer_job *job, const mercer_strings *labels) {
    const char **sorted = (const char **)mercer_heap(job, labels->count, sizeof *sorted);
    if (!sorted)
        return 0;
    size_t count = 0, classes = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (i == 0 || strcmp(labels->items[i], labels->items[i - 1]) != 0)
            sorted[count++] = labels->items[i];
    qsort((void *)sorted, count, sizeof *sorted, dataset_by_text);
    for (size_t i = 0; i < count; i++)
        classes += i == 0 || strcmp(sorted[i], sorted[i - 1]) != 0;
    free((void *)sorted);
    return classes;
}

/* Tries the labelling on the files that are named as images, so that a layout which cannot work is
 * refused before they are all decoded. */
static void dataset_check_layout(mercer_job *job, const dataset_call *call,
                                 const mercer_entries *entries) {
    mercer_strings paths = {(char **)mercer_heap(job, entries->count, sizeof(char *)), 0, 0};
    mercer_strings labels = {0};
    for (size_t i = 0; paths.items && i < entries->count; i++)
        if (!entries->items[i].uncertain)
            paths.items[paths.count++] = (char *)entries->items[i].file.path;
    mercer_folder_label(job, call->path, &paths, &call->options, &labels);
    mercer_strings_free(&labels);
    free((void *)paths.items);
}

static void dataset_check_options(mercer_job *job, const dataset_call *call,
                                  mercer_input_kind kind) {
    const mercer_dataset_options *options = &call->options;
    const bool array = kind == MERCER_INPUT_ARRAY;
    const mercer_source source = {.job = job, .path = call->path};
    const char *problem = NULL;
    if (options->labels && !array)
        problem = "a file of labels goes with an array, and this is not one";
    else if (options->label_regex && kind != MERCER_INPUT_FOLDER)
        problem = "--label-regex goes with a folder, and this is not one";
    else if (array && options->width && !call->dataset->samples.width)
        problem = "its rows are plain vectors (n x d), so --size does not apply; save images as "
                  "n x h x w";
    else if (array && !options->labels && !options->unlabelled)
        problem = "an array needs a file of labels: give --labels (--test-labels for --test)";
    else if (kind == MERCER_INPUT_IMAGE && !options->unlabelled)
        problem = "one image has no label; give a folder or a path;label list";
    if (problem)
        mercer_source_fail(&source, MERCER_ERROR_ARGUMENT, "%s", problem);
}

static const char *dataset_label(mercer_job *job, const dataset_call *call,
                                 mercer_input_kind kind) {
    struct mercer_dataset_storage *storage = call->dataset->storage;
    const size_t rows = call->dataset->samples.values.rows;
    if (rows == 0) {
        mercer_fail(job, MERCER_ERROR_DATA, "%s: no images found (%zu other files were skipped)",
                    mercer_path_tail(call->path), call->dataset->skipped);
        return NULL;
    }
    if (kind == MERCER_INPUT_FOLDER)
        return mercer_folder_label(job, call->path, &storage->names, &call->options,
                                   &storage->labels);
    if (!call->options.labels)
        return storage->labels.count == rows ? "the list" : NULL;
    mercer_source file = {.job = job, .path = call->options.labels};
    mercer_labels_read(&file, rows, &storage->labels);
    mercer_source_close(&file);
    return "the label file";
}

static void dataset_body(mercer_job *job, void *argument) {
    const dataset_call *call = argument;
    mercer_dataset *dataset = call->dataset;
    if (!mercer_check_size(job, &call->options))
        return;
    mercer_entries entries = {0};
    const mercer_input_kind kind =
        mercer_input_open(job, call->path, &call->options, &entries, dataset);
    dataset_check_options(job, call, kind);
    if (mercer_ok(job) && kind == MERCER_INPUT_FOLDER)
        dataset_check_layout(job, call, &entries);
    if (mercer_ok(job) && kind != MERCER_INPUT_ARRAY)
        mercer_entries_read(job, &entries, &call->options, dataset);
    mercer_entries_free(&entries);
    const char *rule = mercer_ok(job) ? dataset_label(job, call, kind) : NULL;
    dataset->label_rule = rule ? rule : "none";
    if (rule) {
        dataset->samples.labels = (const char *const *)dataset->storage->labels.items;
        dataset->classes = dataset_count_classes(job, &dataset->storage->labels);
    }
    if (!mercer_ok(job))
        mercer_dataset_free(dataset);
}

mercer_status mercer_dataset_read(mercer_context *context, const char *path,
                                  const mercer_dataset_options *options, mercer_dataset *dataset) {
    if (!path || !dataset)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the path or the data set is NULL");
    *dataset = (mercer_dataset){0};
    dataset_call call = {path, options ? *options : (mercer_dataset_options){0}, dataset};
    return mercer_run_files(context, dataset_body, &call);
}

static void dataset_image_body(mercer_job *job, void *argument) {
    const dataset_call *call = argument;
    mercer_entries entries = {0};
    if (mercer_check_size(job, &call->options) &&
        mercer_entries_add(job, &entries, mercer_heap_text(job, call->path, strlen(call->path))))
        mercer_entries_read(job, &entries, &call->options, call->dataset);
    mercer_entries_free(&entries);
}

mercer_status mercer_image_read(mercer_context *context, const char *path, size_t width,
                                size_t height, mercer_matrix *image) {
    if (!path || !image)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the path or the image is NULL");
    *image = (mercer_matrix){0};
    mercer_dataset one = {0};
    dataset_call call = {path, {.width = width, .height = height}, &one};
    const mercer_status status = mercer_run_files(context, dataset_image_body, &call);
    if (status == MERCER_OK && one.storage) {
        const mercer_samples samples = one.samples;
        *image = (mercer_matrix){mercer_source_detach(&one.storage->bytes, samples.values.data, 0),
                                 samples.height, samples.width, samples.width, samples.values.type};
    }
    mercer_dataset_free(&one);
    return status;
}
