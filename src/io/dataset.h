/* The parts of reading a data set: finding the files, naming their classes, and decoding them. */
#ifndef MERCER_IO_DATASET_H
#define MERCER_IO_DATASET_H

#include "io/picture.h"
#include "io/table.h"

struct mercer_dataset_storage {
    mercer_source bytes; /* holds the values */
    mercer_strings names, labels;
};

typedef struct {
    mercer_source file; /* owns its path; open between passes only if piped */
    char *label;
    bool uncertain; /* found in a folder without an image's extension: it may be something else */
    bool skipped, decoded;
    mercer_shape shape;
} mercer_entry;

typedef struct {
    mercer_entry *items;
    size_t count, capacity;
    size_t skipped; /* files that never became entries */
} mercer_entries;

/* Takes over `path`, which is NULL if its allocation failed. */
mercer_entry *mercer_entries_add(mercer_job *job, mercer_entries *entries, char *path);
void mercer_entries_free(mercer_entries *entries);

/* Decodes the entries in parallel. Fills all of `dataset` but its classes and label rule. */
bool mercer_entries_read(mercer_job *job, mercer_entries *entries,
                         const mercer_dataset_options *options, mercer_dataset *dataset);

/* The size that `options` asks for, given images of this shape. */
mercer_shape mercer_working_shape(const mercer_dataset_options *options, mercer_shape shape);

/* Adds every file under a folder, in natural order. */
bool mercer_folder_walk(mercer_job *job, const char *folder, mercer_entries *entries);

/* Labels files under `folder` by their paths, and returns the rule in words. If the layout gives no
 * labels, returns NULL, and fails the job unless options->unlabelled. */
const char *mercer_folder_label(mercer_job *job, const char *folder, const mercer_strings *paths,
                                const mercer_dataset_options *options, mercer_strings *labels);

/* Adds the files of a path;label list. */
bool mercer_list_read(mercer_table *table, bool need_labels, mercer_entries *entries);

typedef enum {
    MERCER_INPUT_FOLDER,
    MERCER_INPUT_LIST,
    MERCER_INPUT_IMAGE,
    MERCER_INPUT_ARRAY
} mercer_input_kind;

/* Reads an array into `array` at the size that `options` asks for, or else adds the images that
 * `path` stands for to `entries`. The result means nothing if the job has failed. */
mercer_input_kind mercer_input_open(mercer_job *job, const char *path,
                                    const mercer_dataset_options *options, mercer_entries *entries,
                                    mercer_dataset *array);

/* Gives `dataset` empty storage. */
bool mercer_dataset_start(mercer_job *job, mercer_dataset *dataset);

/* Checks the size in `options`. */
bool mercer_check_size(mercer_job *job, const mercer_dataset_options *options);

#endif
