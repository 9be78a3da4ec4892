#include "platform/heap.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 1024 };

static struct {
    size_t refuse; /* 0 while not watching */
    heap_usage usage;
    void *blocks[MOST_BLOCKS];
} heap;

void heap_watch(size_t refuse) {
    heap.refuse = refuse;
    heap.usage = (heap_usage){0};
}

heap_usage heap_unwatch(void) {
    heap.refuse = 0;
    return heap.usage;
}

#ifndef __APPLE__

static bool granted(void) {
    if (heap.refuse == 0 || ++heap.usage.requests != heap.refuse)
        return true;
    errno = ENOMEM;
    return false;
}

static void *remember(void *block) {
    if (heap.refuse > 0 && block) {
        if (heap.usage.live == MOST_BLOCKS)
            abort();
        heap.blocks[heap.usage.live++] = block;
    }
    return block;
}

static void forget(const void *block) {
    for (size_t i = 0; heap.refuse > 0 && i < heap.usage.live; i++)
        if (heap.blocks[i] == block)
            heap.blocks[i] = heap.blocks[--heap.usage.live];
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t length);
int __real_vasprintf(char **text, const char *format, va_list arguments);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
    return granted() ? remember(__real_malloc(size)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return granted() ? remember(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
    if (!granted())
        return NULL;
    forget(block);
    return remember(__real_realloc(block, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    const int error = granted() ? __real_posix_memalign(block, alignment, size) : ENOMEM;
    if (error == 0)
        remember(*block);
    return error;
}

char *__wrap_strdup(const char *text) {
    return granted() ? remember(__real_strdup(text)) : NULL;
}

char *__wrap_strndup(const char *text, size_t length) {
    return granted() ? remember(__real_strndup(text, length)) : NULL;
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments) {
    const int length = granted() ? __real_vasprintf(text, format, arguments) : -1;
    if (length >= 0)
        remember(*text);
    return length;
}

int __wrap_asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}

#endif
