/* The bytes of an input file, and the heap helpers that all readers share.
 *
 * Readers run as the body of a job, for its kernels, threads and first error, but take their memory
 * from malloc, as sizes come from the files. A function that returns false or NULL has failed the
 * job. */
#ifndef MERCER_IO_SOURCE_H
#define MERCER_IO_SOURCE_H

#include "core/array.h"
#include "io/bytes.h"

#include <stdlib.h>

typedef struct {
    mercer_job *job;
    const char *path;
    const char *list; /* the list that named this file, or NULL, */
    size_t line;      /* and on which line */
    uint8_t *data;    /* read-only if mapped, else from malloc; NULL while closed */
    size_t size;
    bool mapped;
    bool piped; /* it cannot be opened a second time */
} mercer_source;

/* Needs `job` and `path`. Does nothing if the source is open already. */
bool mercer_source_open(mercer_source *source);
void mercer_source_close(mercer_source *source);

/* Frees the bytes and takes over a block from malloc in their place. */
void mercer_source_replace(mercer_source *source, void *data, size_t size);

/* Moves `size` bytes at `from`, within the source, to a block that the caller frees. */
void *mercer_source_detach(mercer_source *source, const void *from, size_t size);

static inline bool mercer_source_has(const mercer_source *source, size_t offset, const char *text) {
    const size_t length = strlen(text);
    return source->size >= offset + length && memcmp(source->data + offset, text, length) == 0;
}

/* Fails the job with "PATH: " and a printf message. */
void mercer_source_fail(const mercer_source *source, mercer_status status, const char *format, ...)
    MERCER_PRINTF(3);

/* The same for a fault in the contents, as an expression that is false. */
#define MERCER_BAD_FILE(source, ...)                                                               \
    (mercer_source_fail(source, MERCER_ERROR_FORMAT, __VA_ARGS__), false)

/* The end of a long path, so that a message has room for its cause. */
const char *mercer_path_tail(const char *path);

/* mercer_run() for a body that has no dry run. */
mercer_status mercer_run_files(mercer_context *context, mercer_body *body, void *argument);

void *mercer_heap(mercer_job *job, size_t count, size_t size);
void *mercer_heap_zeroed(mercer_job *job, size_t count, size_t size);

/* Returns `block`, perhaps moved, with room for `count` items. On failure it is left as it was. */
void *mercer_heap_grow(mercer_job *job, void *block, size_t *capacity, size_t count, size_t size);

char *mercer_heap_text(mercer_job *job, const char *text, size_t length);
char *mercer_heap_printf(mercer_job *job, const char *format, ...) MERCER_PRINTF(2);

typedef struct {
    char **items;
    size_t count, capacity;
} mercer_strings;

/* Takes over `text`, which is NULL if its allocation failed. */
bool mercer_strings_add(mercer_job *job, mercer_strings *strings, char *text);
void mercer_strings_free(mercer_strings *strings);

#endif
