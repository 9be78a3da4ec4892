#include "timer.h"

#include <stdlib.h>
#include <time.h>

enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 101 };

double timer_now(void) {
    static int chosen = -1;
    if (chosen < 0)
        chosen = getenv("MERCER_BENCH_CPU_TIME") ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    struct timespec now;
    clock_gettime((clockid_t)chosen, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_runs(const timer_entry *entry, size_t runs) {
    double total = 0;
    const size_t batch = entry->reset ? 1 : runs;
    for (size_t done = 0; done < runs; done += batch) {
        if (entry->reset)
            entry->reset(entry->state);
        const double start = timer_now();
        for (size_t i = 0; i < batch; i++)
            entry->run(entry->state);
        total += timer_now() - start;
    }
    return total / (double)runs;
}

typedef struct {
    size_t runs; /* in a sample */
    double seconds[MOST_ROUNDS];
} samples;

/* Short work is repeated within a sample, which then outlasts the clock's own cost. */
static size_t runs_per_sample(const timer_entry *entry) {
    const double sample_seconds = 1e-3;
    size_t runs = 1;
    if (time_runs(entry, 1) > 20 * sample_seconds)
        return runs;
    while (time_runs(entry, runs) * (double)runs < sample_seconds / 2)
        runs *= 2;
    return runs;
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void timer_compare(timer_entry *entries, size_t count, double seconds) {
    samples *const all = calloc(count, sizeof *all);
    if (!all)
        abort();
    for (size_t i = 0; i < count; i++)
        all[i].runs = runs_per_sample(&entries[i]);
    const double end = timer_now() + seconds;
    size_t rounds = 0;
    for (; rounds < LEAST_ROUNDS || (rounds < MOST_ROUNDS && timer_now() < end); rounds++)
        for (size_t i = 0; i < count; i++)
            all[i].seconds[rounds] = time_runs(&entries[i], all[i].runs);
    for (size_t i = 0; i < count; i++) {
        double *const sorted = all[i].seconds;
        qsort(sorted, rounds, sizeof *sorted, ascending);
        entries[i].fastest = sorted[0];
        entries[i].median = (sorted[(rounds - 1) / 2] + sorted[rounds / 2]) / 2;
        entries[i].spread = (sorted[3 * rounds / 4] - sorted[rounds / 4]) / entries[i].median;
    }
    free(all);
}
