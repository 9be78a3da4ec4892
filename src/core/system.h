/* What the operating system offers: processors and memory. */
#ifndef MERCER_CORE_SYSTEM_H
#define MERCER_CORE_SYSTEM_H

#include <stddef.h>

/* The processors that the affinity mask and the cgroup's quota allow: at least 1. */
size_t mercer_allowed_threads(void);

/* Half of the machine's or the cgroup's memory. It never depends on what is free. */
size_t mercer_default_memory(void);

#ifndef MERCER_NO_HEAP

/* malloc(), but aligned for vectors and, if large, on huge pages. Release with free(). */
void *mercer_allocate_large(size_t size);

/* The tightest limits of a process's cgroup and its ancestors; SIZE_MAX where there is none. */
typedef struct {
    size_t processors, memory;
} mercer_limits;

/* `membership` is /proc/self/cgroup and `root` /sys/fs/cgroup, except in tests. */
mercer_limits mercer_cgroup_limits(const char *membership, const char *root);

#endif

#endif
