/* Works out what one path holds, and reads it if it is an array. */
#include "io/dataset.h"
#include "io/files.h"
#include "io/inflate.h"
#include "io/tensor.h"

#include <sys/stat.h>

bool mercer_dataset_start(mercer_job *job, mercer_dataset *dataset) {
    *dataset = (mercer_dataset){.storage = mercer_heap_zeroed(job, 1, sizeof *dataset->storage)};
    return dataset->storage != NULL;
}

void mercer_dataset_free(mercer_dataset *dataset) {
    if (!dataset)
        return;
    if (dataset->storage) {
        mercer_source_close(&dataset->storage->bytes);
        mercer_strings_free(&dataset->storage->names);
        mercer_strings_free(&dataset->storage->labels);
        free(dataset->storage);
    }
    *dataset = (mercer_dataset){0};
}

bool mercer_check_size(mercer_job *job, const mercer_dataset_options *options) {
    const size_t width = options->width, height = options->height;
    if (!width != !height || mercer_max(width, height) > MERCER_MAX_SIDE ||
        mercer_times(width, height) > MERCER_MAX_PIXELS)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "cannot resize to %zux%zu: the limit is 1 to %zu a side, and %zu pixels in all",
                    width, height, (size_t)MERCER_MAX_SIDE, (size_t)MERCER_MAX_PIXELS);
    return mercer_ok(job);
}

/* Resizes the layers of an n x h x w array. */
static void input_resize(mercer_source *source, const mercer_dataset_options *options,
                         mercer_dataset *array) {
    const mercer_samples old = array->samples;
    const mercer_shape shape =
        mercer_working_shape(options, (mercer_shape){old.width, old.height, false});
    if (old.width == 0 || (shape.width == old.width && shape.height == old.height))
        return;
    const mercer_type type = old.values.type;
    const size_t rows = old.values.rows, cols = shape.width * shape.height;
    const size_t size = mercer_type_size(type);
    uint8_t *values = mercer_heap(source->job, rows, cols * size);
    uint32_t *sums = mercer_heap(source->job, old.width, sizeof *sums);
    for (size_t i = 0; i < rows && mercer_ok(source->job); i++) {
        const mercer_rectangle whole = {0, 0, old.width, old.height};
        const mercer_matrix out = {values + i * cols * size, shape.height, shape.width, 0, type};
        const uint8_t *row = (const uint8_t *)old.values.data + i * old.values.cols * size;
        mercer_resizer resizer;
        if (mercer_resizer_start(&resizer, whole, out, sums) != MERCER_OK)
            mercer_source_fail(source, MERCER_ERROR_FORMAT,
                               "its images are over the limit of %d a side", MERCER_MAX_SIDE);
        else
            while (!mercer_resizer_push(&resizer, row))
                row += old.width * size;
    }
    free(sums);
    mercer_source_replace(source, values, rows * cols * size);
    array->samples =
        (mercer_samples){{values, rows, cols, cols, type}, shape.width, shape.height, 0};
    array->resized = rows;
}

/* Reads an array, or a list if there are `entries` for it. Leaves the source to the caller. */
static mercer_input_kind input_parse(mercer_source *source, bool need_labels,
                                     mercer_entries *entries, mercer_samples *samples) {
    if (!mercer_gunzip(source))
        return MERCER_INPUT_ARRAY;
    if (mercer_is_binary_array(source)) {
        mercer_binary_array_read(source, samples);
        return MERCER_INPUT_ARRAY;
    }
    mercer_table table;
    if (!mercer_table_open(&table, source))
        return MERCER_INPUT_ARRAY;
    const bool list = entries && mercer_table_is_list(&table);
    if (list)
        mercer_list_read(&table, need_labels, entries);
    else
        mercer_text_array_read(&table, samples);
    mercer_table_close(&table);
    return list ? MERCER_INPUT_LIST : MERCER_INPUT_ARRAY;
}

/* Hands the source over to the array whose values lie in it. */
static void input_keep(mercer_source *source, mercer_samples samples, mercer_dataset *array) {
    if (mercer_ok(source->job) && mercer_dataset_start(source->job, array)) {
        array->samples = samples;
        array->storage->bytes = *source;
    } else {
        mercer_source_close(source);
    }
}

mercer_input_kind mercer_input_open(mercer_job *job, const char *path,
                                    const mercer_dataset_options *options, mercer_entries *entries,
                                    mercer_dataset *array) {
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        mercer_folder_walk(job, path, entries);
        return MERCER_INPUT_FOLDER;
    }
    /* What is named as an image is left for the threads to open. */
    mercer_source source = {.job = job, .path = path};
    if (mercer_image_extension(path) || !mercer_source_open(&source) || mercer_is_image(&source)) {
        mercer_entry *entry =
            mercer_entries_add(job, entries, mercer_heap_text(job, path, strlen(path)));
        if (entry && source.piped) {
            source.path = entry->file.path;
            entry->file = source;
        } else {
            mercer_source_close(&source);
        }
        return MERCER_INPUT_IMAGE;
    }
    mercer_samples samples = {0};
    if (input_parse(&source, !options->unlabelled, entries, &samples) == MERCER_INPUT_LIST) {
        mercer_source_close(&source);
        return MERCER_INPUT_LIST;
    }
    input_keep(&source, samples, array);
    if (mercer_ok(job))
        input_resize(&array->storage->bytes, options, array);
    return MERCER_INPUT_ARRAY;
}

typedef struct {
    const char *path;
    mercer_dataset *array;
    mercer_matrix *copy; /* NULL to leave the values in `array` */
} input_matrix_call;

static void input_matrix_body(mercer_job *job, void *argument) {
    const input_matrix_call *call = argument;
    mercer_source source = {.job = job, .path = call->path};
    mercer_samples samples = {0};
    if (mercer_source_open(&source)) {
        if (mercer_is_image(&source))
            mercer_source_fail(&source, MERCER_ERROR_FORMAT,
                               "an image, not an NPY, IDX or text matrix");
        else
            input_parse(&source, false, NULL, &samples);
    }
    input_keep(&source, samples, call->array);
    if (!call->copy || !mercer_ok(job))
        return;
    const mercer_view view = samples.values;
    void *data = mercer_source_detach(&call->array->storage->bytes, view.data,
                                      view.rows * view.cols * mercer_type_size(view.type));
    if (data)
        *call->copy = (mercer_matrix){data, view.rows, view.cols, view.cols, view.type};
}

mercer_status mercer_matrix_map(mercer_context *context, const char *path, mercer_dataset *matrix) {
    *matrix = (mercer_dataset){0};
    input_matrix_call call = {path, matrix, NULL};
    return mercer_run_files(context, input_matrix_body, &call);
}

mercer_status mercer_matrix_read(mercer_context *context, const char *path, mercer_matrix *matrix) {
    if (!path || !matrix)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the path or the matrix is NULL");
    *matrix = (mercer_matrix){0};
    mercer_dataset array = {0};
    input_matrix_call call = {path, &array, matrix};
    const mercer_status status = mercer_run_files(context, input_matrix_body, &call);
    mercer_dataset_free(&array);
    return status;
}
