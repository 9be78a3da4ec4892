/* Makes the C library's allocations fail on demand, through the linker's --wrap. One thread only.
 */
#ifndef TESTS_PLATFORM_HEAP_H
#define TESTS_PLATFORM_HEAP_H

#include <stddef.h>

typedef struct {
    size_t requests, live;
} heap_usage;

/* Starts counting. The request with the number `refuse`, counting from 1, fails. */
void heap_watch(size_t refuse);

/* Stops, and tells what happened since. */
heap_usage heap_unwatch(void);

#endif
