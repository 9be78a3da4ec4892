#include "core/system.h"

#include "core/numbers.h"

#ifdef MERCER_NO_HEAP

size_t mercer_allowed_threads(void) {
    return 1;
}

size_t mercer_default_memory(void) {
    return SIZE_MAX / 2;
}

#else

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CGROUP_TEXT_SIZE = 2048 };

/* Reads the start of a file as a string, which is empty if there is no such file. */
static void read_small_file(const char *path, char *text, size_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[length < 0 ? 0 : length] = '\0';
    if (file >= 0)
        close(file);
}

/* Number `index` of the file folder/name; 0 if it is missing, "max" or negative. */
static size_t cgroup_number(char *folder, const char *name, int index) {
    char text[64], *rest = text, *const end = folder + strlen(folder);
    stpcpy(end, name);
    read_small_file(folder, text, sizeof text);
    *end = '\0';
    long long number = 0;
    for (int i = 0; i <= index; i++)
        number = strtoll(rest, &rest, 10);
    return number > 0 && (unsigned long long)number < SIZE_MAX ? (size_t)number : 0;
}

static void tighten_limits(mercer_limits *limits, char *folder, bool unified) {
    const size_t quota = cgroup_number(folder, unified ? "/cpu.max" : "/cpu.cfs_quota_us", 0);
    const size_t period =
        quota ? cgroup_number(folder, unified ? "/cpu.max" : "/cpu.cfs_period_us", unified) : 0;
    if (period)
        limits->processors = mercer_min(limits->processors, mercer_ceil_div(quota, period));
    const size_t memory =
        cgroup_number(folder, unified ? "/memory.max" : "/memory.limit_in_bytes", 0);
    if (memory)
        limits->memory = mercer_min(limits->memory, memory);
}

/* Walks from root/controllers/path up to root/controllers. */
static void walk_cgroup(mercer_limits *limits, const char *root, const char *controllers,
                        const char *path) {
    char folder[CGROUP_TEXT_SIZE];
    const size_t room_for_names = 32;
    if (strlen(root) + strlen(controllers) + strlen(path) + room_for_names > sizeof folder)
        return;
    char *const top = stpcpy(stpcpy(stpcpy(folder, root), "/"), controllers);
    stpcpy(top, strcmp(path, "/") ? path : "");
    for (char *end = top + strlen(top); end; end = strrchr(top, '/')) {
        *end = '\0';
        tighten_limits(limits, folder, !*controllers);
    }
}

mercer_limits mercer_cgroup_limits(const char *membership, const char *root) {
    mercer_limits limits = {SIZE_MAX, SIZE_MAX};
    char text[CGROUP_TEXT_SIZE], *rest = text, *line;
    read_small_file(membership, text, sizeof text);
    while ((line = strsep(&rest, "\n")) != NULL) { /* id:controllers:path */
        strsep(&line, ":");
        const char *const controllers = strsep(&line, ":");
        if (line && (!*controllers || !strcmp(controllers, "memory") ||
                     !strcmp(controllers, "cpu") || !strcmp(controllers, "cpu,cpuacct")))
            walk_cgroup(&limits, root, controllers, line);
    }
    return limits;
}

static mercer_limits own_limits(void) {
    return mercer_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

size_t mercer_allowed_threads(void) {
    long processors = 0;
#ifdef __linux__
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        processors = CPU_COUNT(&mask);
#endif
    if (!processors)
        processors = sysconf(_SC_NPROCESSORS_ONLN);
    return processors > 1 ? mercer_min((size_t)processors, own_limits().processors) : 1;
}

size_t mercer_default_memory(void) {
    const size_t total =
        mercer_times((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    return mercer_min(total, own_limits().memory) / 2;
}

/* A huge page usually costs a tenth of the faults of its small pages. But a hypervisor may have to
 * back all of it first, which takes milliseconds, so a small block is not worth the risk. */
void *mercer_allocate_large(size_t size) {
    const size_t huge_page = (size_t)2 << 20;
    const bool huge = size >= huge_page / 4 && size < SIZE_MAX - huge_page;
    const size_t alignment = huge ? huge_page : 64;
    void *block = NULL;
    if (huge)
        size = mercer_round_up(size, huge_page);
    if (posix_memalign(&block, alignment, mercer_max(size, 1)) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge)
        madvise(block, size, MADV_HUGEPAGE);
#endif
    return block;
}

#endif
