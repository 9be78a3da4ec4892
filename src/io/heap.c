/* malloc with the job's error reporting. */
#include "core/system.h"
#include "io/source.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum { HEAP_SURELY_FITS = 64 << 20 };

static void *heap_checked(mercer_job *job, void *block, size_t bytes) {
    if (!block)
        mercer_fail(job, MERCER_ERROR_MEMORY, "out of memory: reading the input needs %zu MB",
                    mercer_ceil_div(bytes, 1000000));
#ifdef MADV_HUGEPAGE
    /* Page faults would otherwise cost about as much as filling a large array. */
    const size_t huge = (size_t)2 << 20, lead = (huge - (uintptr_t)block % huge) % huge;
    if (block && bytes >= 2 * huge)
        madvise((char *)block + lead, (bytes - lead) / huge * huge, MADV_HUGEPAGE);
#endif
    return block;
}

/* malloc may promise more than the machine has, and the process is then killed as it fills it. */
static void *heap_resize(mercer_job *job, void *block, size_t bytes) {
    const bool fits = bytes <= HEAP_SURELY_FITS || bytes / 2 <= mercer_default_memory();
    return heap_checked(
        job, fits && bytes <= PTRDIFF_MAX ? realloc(block, bytes ? bytes : 1) : NULL, bytes);
}

void *mercer_heap(mercer_job *job, size_t count, size_t size) {
    return heap_resize(job, NULL, mercer_times(count, size));
}

void *mercer_heap_zeroed(mercer_job *job, size_t count, size_t size) {
    return heap_checked(job, calloc(count, size), mercer_times(count, size));
}

void *mercer_heap_grow(mercer_job *job, void *block, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity)
        return block;
    const size_t room = mercer_max(count, mercer_times(*capacity, 2));
    block = heap_resize(job, block, mercer_times(room, size));
    if (block)
        *capacity = room;
    return block;
}

char *mercer_heap_text(mercer_job *job, const char *text, size_t length) {
    return heap_checked(job, strndup(text, length), length + 1);
}

char *mercer_heap_printf(mercer_job *job, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return heap_checked(job, length < 0 ? NULL : text, 1);
}

bool mercer_strings_add(mercer_job *job, mercer_strings *strings, char *text) {
    char **items = text ? (char **)mercer_heap_grow(job, (void *)strings->items, &strings->capacity,
                                                    strings->count + 1, sizeof *items)
                        : NULL;
    if (!items) {
        free(text);
        return false;
    }
    strings->items = items;
    items[strings->count++] = text;
    return true;
}

void mercer_strings_free(mercer_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free((void *)strings->items);
    *strings = (mercer_strings){0};
}
