/* What the mercer program needs from src/io beyond the public interface. Every failure leaves a
 * message in the context that names the file. */
#ifndef MERCER_IO_FILES_H
#define MERCER_IO_FILES_H

#include "mercer.h"

#include <stdio.h>

/* ---- Writing --------------------------------------------------------------------------------- */

/* An output that replaces its path whole or not at all, and keeps its permissions. A symbolic link
 * is followed. A device or pipe is written to directly. */
typedef struct {
    FILE *stream;
    const char *path;
    char *target;    /* the regular file to replace, or NULL when writing directly */
    char *temporary; /* the name of the unfinished file, if it has one */
} mercer_output_file;

/* After success, write to file->stream, then call mercer_file_commit() or mercer_file_discard(). */
mercer_status mercer_file_create(mercer_context *context, const char *path,
                                 mercer_output_file *file);

/* Reports any error of the stream, so single writes need no check. */
mercer_status mercer_file_commit(mercer_context *context, mercer_output_file *file);
void mercer_file_discard(mercer_output_file *file);

/* The three steps in one. */
mercer_status mercer_file_write(mercer_context *context, const char *path, const void *data,
                                size_t size);

/* Whether both paths lead to one regular file. */
bool mercer_same_file(const char *path, const char *other);

/* Grey images: u8, or floats in [0, 1], which are clamped and written with 16 bits. */
mercer_status mercer_pgm_write(mercer_context *context, const char *path, mercer_view image);
mercer_status mercer_png_write(mercer_context *context, const char *path, mercer_view image);

/* Locks the model file, opens it, calls `change` to fill `out`, replaces the file and unlocks it.
 * Concurrent updates take turns, each seeing the result of the one before. */
typedef mercer_status mercer_model_change(mercer_context *context, const mercer_model *model,
                                          void *argument, mercer_buffer *out);
mercer_status mercer_model_update(mercer_context *context, const char *path,
                                  mercer_model_change *change, void *argument);

/* ---- Reading --------------------------------------------------------------------------------- */

/* Reads images, folders, lists and arrays as one set, in the order given. Images, and the layers of
 * n x h x w arrays, are resized to width x height unless those are 0; n x d rows never are.
 *
 * samples.labels is NULL. `names` is always set, with "FILE[ROW]" for the rows of an array. If the
 * inputs' types differ, u8 values become value / 255. Release with mercer_dataset_free(). */
mercer_status mercer_inputs_read(mercer_context *context, const char *const *paths, size_t count,
                                 size_t width, size_t height, mercer_dataset *inputs);

/* mercer_matrix_read() without the copy, where the file already holds the values as needed. The
 * matrix is in matrix->samples.values. Release with mercer_dataset_free(). */
mercer_status mercer_matrix_map(mercer_context *context, const char *path, mercer_dataset *matrix);

#endif
