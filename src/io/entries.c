/* Decodes many image files into one matrix.
 *
 * Its shape and type depend on all the headers, but opening each small file twice would nearly
 * double the time. So the first pass assumes that all are like the first image, and a second pass
 * happens only where that proves wrong. */
#include "io/dataset.h"

enum {
    ENTRIES_GUESS_PIXELS = 1 << 16, /* above this, a pass over the headers costs next to nothing */
    ENTRIES_FILE_WORK = 1 << 20     /* the least that a file costs, in multiply-adds */
};

mercer_entry *mercer_entries_add(mercer_job *job, mercer_entries *entries, char *path) {
    mercer_entry *items = path ? mercer_heap_grow(job, entries->items, &entries->capacity,
                                                  entries->count + 1, sizeof *items)
                               : NULL;
    if (!items) {
        free(path);
        return NULL;
    }
    entries->items = items;
    items[entries->count] = (mercer_entry){.file = {.path = path}};
    return &items[entries->count++];
}

void mercer_entries_free(mercer_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        mercer_source_close(&entries->items[i].file);
        free((void *)entries->items[i].file.path);
        free(entries->items[i].label);
    }
    free(entries->items);
    *entries = (mercer_entries){0};
}

typedef struct {
    mercer_entries *entries;
    mercer_shape shape;
    uint8_t *values; /* a row per entry; NULL to read only headers */
    bool guessing;   /* decode only images that have the shape already */
} entries_pass;

static size_t entries_row_size(mercer_shape shape) {
    return shape.width * shape.height * (shape.deep ? sizeof(float) : 1);
}

static void entries_visit(mercer_job *job, void *argument, size_t index) {
    const entries_pass *pass = argument;
    mercer_entry *entry = &pass->entries->items[index];
    entry->file.job = job;
    if (!mercer_live(job) || entry->skipped || entry->decoded || !mercer_source_open(&entry->file))
        return;
    entry->skipped = entry->uncertain && !mercer_is_image(&entry->file);
    const mercer_shape shape = pass->shape;
    mercer_picture picture = {
        .source = &entry->file,
        .out = {pass->values ? pass->values + index * entries_row_size(shape) : NULL, shape.height,
                shape.width, shape.width, shape.deep ? MERCER_F32 : MERCER_U8},
        .same_size = pass->guessing};
    if (!entry->skipped && mercer_picture_read(&picture)) {
        entry->shape = picture.shape;
        entry->decoded = picture.decoded;
    }
    if (!entry->file.piped)
        mercer_source_close(&entry->file);
}

static bool entries_allocate(mercer_job *job, entries_pass *pass, mercer_shape shape) {
    free(pass->values);
    pass->shape = shape;
    pass->values = mercer_heap(job, pass->entries->count, entries_row_size(shape));
    for (size_t i = 0; i < pass->entries->count; i++)
        pass->entries->items[i].decoded = false;
    return pass->values != NULL;
}

static bool entries_run(mercer_job *job, entries_pass *pass) {
    const size_t count = pass->entries->count;
    const size_t workers = mercer_workers(job, mercer_times(count, ENTRIES_FILE_WORK));
    mercer_parallel_jobs(job, mercer_min(workers, count), count, entries_visit, pass, "reading");
    return mercer_ok(job);
}

mercer_shape mercer_working_shape(const mercer_dataset_options *options, mercer_shape shape) {
    if (options->width)
        return (mercer_shape){options->width, options->height, shape.deep};
    const size_t most = options->max_pixels;
    if (most == 0 || shape.width * shape.height <= most)
        return shape;
    const double scale = sqrt((double)most / (double)(shape.width * shape.height));
    const size_t width = (size_t)lround(scale * (double)shape.width);
    const size_t height = (size_t)lround(scale * (double)shape.height);
    shape.width = mercer_min(mercer_max(width, 1), most);
    shape.height = mercer_min(mercer_max(height, 1), most / shape.width);
    return shape;
}

static int entries_by_size(const void *left, const void *right) {
    const mercer_shape *a = left, *b = right;
    const size_t area = a->width * a->height, other = b->width * b->height;
    if (area != other)
        return area < other ? -1 : 1;
    return (a->width > b->width) - (a->width < b->width);
}

/* The commonest size, or of several such the middle one. Its width is 0 if there is no image. */
static mercer_shape entries_commonest(mercer_job *job, const mercer_entries *entries) {
    mercer_shape *shapes = mercer_heap(job, entries->count, sizeof *shapes), result = {0};
    if (!shapes)
        return result;
    size_t count = 0, ties = 0;
    bool deep = false;
    for (size_t i = 0; i < entries->count; i++) {
        deep |= entries->items[i].shape.deep;
        if (!entries->items[i].skipped)
            shapes[count++] = entries->items[i].shape;
    }
    qsort(shapes, count, sizeof *shapes, entries_by_size);
    for (size_t first = 0, end = 0, most = 0; first < count; first = end) {
        while (end < count && entries_by_size(shapes + first, shapes + end) == 0)
            end++;
        ties = end - first > most ? 0 : ties;
        most = mercer_max(most, end - first);
        if (end - first == most)
            shapes[ties++] = shapes[first];
    }
    if (ties > 0)
        result = (mercer_shape){shapes[(ties - 1) / 2].width, shapes[(ties - 1) / 2].height, deep};
    free(shapes);
    return result;
}

static bool entries_first_pass(mercer_job *job, entries_pass *pass,
                               const mercer_dataset_options *options) {
    mercer_shape guess = {options->width, options->height, false};
    for (size_t i = 0; !guess.width && i < pass->entries->count && mercer_ok(job); i++) {
        entries_visit(job, pass, i);
        guess = pass->entries->items[i].shape;
    }
    pass->guessing = !options->width;
    const size_t pixels = guess.width * guess.height;
    const bool plausible = pixels > 0 && pixels <= ENTRIES_GUESS_PIXELS &&
                           mercer_working_shape(options, guess).height == guess.height;
    if (mercer_ok(job) && (options->width || plausible))
        entries_allocate(job, pass, guess);
    return entries_run(job, pass);
}

static bool entries_decode(mercer_job *job, entries_pass *pass,
                           const mercer_dataset_options *options) {
    if (!entries_first_pass(job, pass, options))
        return false;
    const mercer_shape commonest = entries_commonest(job, pass->entries);
    if (commonest.width == 0)
        return mercer_ok(job);
    const mercer_shape shape = mercer_working_shape(options, commonest);
    if ((entries_by_size(&shape, &pass->shape) != 0 || shape.deep != pass->shape.deep) &&
        !entries_allocate(job, pass, shape))
        return false;
    pass->guessing = false;
    for (size_t i = 0; i < pass->entries->count; i++)
        if (!pass->entries->items[i].decoded && !pass->entries->items[i].skipped)
            return entries_run(job, pass);
    return true;
}

/* Closes the gaps that skipped files left, and moves the names and labels. */
static void entries_collect(mercer_job *job, const entries_pass *pass, mercer_dataset *dataset) {
    struct mercer_dataset_storage *storage = dataset->storage;
    const mercer_shape shape = pass->shape;
    const size_t size = entries_row_size(shape), cols = shape.width * shape.height;
    size_t rows = 0;
    dataset->skipped = pass->entries->skipped;
    for (size_t i = 0; i < pass->entries->count && mercer_ok(job); i++) {
        mercer_entry *entry = &pass->entries->items[i];
        dataset->skipped += entry->skipped;
        if (entry->skipped)
            continue;
        entry->file.job = job;
        if (!entry->decoded)
            mercer_source_fail(&entry->file, MERCER_ERROR_IO, "it changed while it was being read");
        else if (rows++ < i)
            memcpy(pass->values + (rows - 1) * size, pass->values + i * size, size);
        dataset->resized += entries_by_size(&entry->shape, &shape) != 0;
        mercer_strings_add(job, &storage->names, (char *)entry->file.path);
        if (entry->label)
            mercer_strings_add(job, &storage->labels, entry->label);
        entry->file.path = entry->label = NULL;
    }
    dataset->names = (const char *const *)storage->names.items;
    dataset->samples =
        (mercer_samples){{pass->values, rows, cols, cols, shape.deep ? MERCER_F32 : MERCER_U8},
                         shape.width,
                         shape.height,
                         NULL};
}

bool mercer_entries_read(mercer_job *job, mercer_entries *entries,
                         const mercer_dataset_options *options, mercer_dataset *dataset) {
    entries_pass pass = {.entries = entries};
    if (!mercer_dataset_start(job, dataset))
        return false;
    if (entries->count == 0 || entries_decode(job, &pass, options))
        entries_collect(job, &pass, dataset);
    mercer_source_replace(&dataset->storage->bytes, pass.values,
                          entries->count * entries_row_size(pass.shape));
    return mercer_ok(job);
}
