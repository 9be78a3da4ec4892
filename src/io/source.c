#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SOURCE_MAP_FROM = 128 << 10, /* smaller files are quicker to copy than to map */
    SOURCE_PIPE_STEP = 64 << 10,
    SOURCE_PIPE_LIMIT = 1 << 30,
    SOURCE_PATH_SHOWN = 110
};

const char *mercer_path_tail(const char *path) {
    const size_t length = strlen(path);
    if (length <= SOURCE_PATH_SHOWN)
        return path;
    const char *tail = path + length - SOURCE_PATH_SHOWN;
    const char *slash = strchr(tail, '/');
    while (((unsigned char)*tail & 0xc0) == 0x80) /* not inside a UTF-8 character */
        tail++;
    return slash ? slash + 1 : tail;
}

void mercer_source_fail(const mercer_source *source, mercer_status status, const char *format,
                        ...) {
    char cause[MERCER_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *path = mercer_path_tail(source->path);
    if (source->list)
        mercer_fail(source->job, status, "%s, line %zu: %s: %s", mercer_path_tail(source->list),
                    source->line, path, cause);
    else
        mercer_fail(source->job, status, "%s: %s", path, cause);
}

static bool source_system_error(const mercer_source *source) {
    mercer_source_fail(source, MERCER_ERROR_IO, "%s", strerror(errno));
    return false;
}

/* Reads until `capacity` bytes are held, or to the end of the file. */
static bool source_fill(mercer_source *source, int file, size_t capacity) {
    while (source->size < capacity) {
        const ssize_t got = read(file, source->data + source->size, capacity - source->size);
        if (got == 0)
            break;
        if (got > 0)
            source->size += (size_t)got;
        else if (errno != EINTR)
            return source_system_error(source);
    }
    return true;
}

static bool source_read_pipe(mercer_source *source, int file) {
    source->piped = true;
    for (size_t capacity = 0; source->size == capacity;) {
        if (capacity >= SOURCE_PIPE_LIMIT)
            return MERCER_BAD_FILE(source, "over the limit of 1 GiB for a pipe; save it to a file");
        uint8_t *data =
            mercer_heap_grow(source->job, source->data, &capacity, capacity + SOURCE_PIPE_STEP, 1);
        if (!data)
            return false;
        source->data = data;
        if (!source_fill(source, file, capacity))
            return false;
    }
    return true;
}

static bool source_read(mercer_source *source, int file) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return source_system_error(source);
    if (!S_ISREG(facts.st_mode))
        return source_read_pipe(source, file);
    const size_t size = (uint64_t)facts.st_size < SIZE_MAX ? (size_t)facts.st_size : SIZE_MAX;
    if (size < SOURCE_MAP_FROM) {
        source->data = mercer_heap(source->job, size, 1);
        return source->data && source_fill(source, file, size);
    }
    void *map = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (map == MAP_FAILED)
        return source_system_error(source);
    source->data = map;
    source->size = size;
    source->mapped = true;
    return true;
}

bool mercer_source_open(mercer_source *source) {
    if (source->data)
        return true;
    const int file = open(source->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return source_system_error(source);
    const bool ok = source_read(source, file);
    close(file);
    if (!ok)
        mercer_source_close(source);
    return ok;
}

void mercer_source_replace(mercer_source *source, void *data, size_t size) {
    if (source->mapped)
        munmap(source->data, source->size);
    else
        free(source->data);
    source->data = data;
    source->size = size;
    source->mapped = false;
}

void mercer_source_close(mercer_source *source) {
    mercer_source_replace(source, NULL, 0);
}

void *mercer_source_detach(mercer_source *source, const void *from, size_t size) {
    void *block = source->mapped ? mercer_heap(source->job, size, 1) : source->data;
    if (block && block != from)
        memmove(block, from, size);
    if (!source->mapped)
        source->data = NULL;
    mercer_source_close(source);
    return block;
}

typedef struct {
    mercer_body *body;
    void *argument;
} source_call;

static void source_no_task(mercer_job *job, void *argument, size_t index) {
    (void)job, (void)argument, (void)index;
}

static void source_call_if_live(mercer_job *job, void *argument) {
    const source_call *call = argument;
    if (mercer_live(job))
        call->body(job, call->argument);
    else /* all that a reader takes from the job is the state of its threads */
        mercer_parallel_jobs(job, job->threads, job->threads, source_no_task, NULL, NULL);
}

mercer_status mercer_run_files(mercer_context *context, mercer_body *body, void *argument) {
    source_call call = {body, argument};
    return mercer_run(context, source_call_if_live, &call);
}
