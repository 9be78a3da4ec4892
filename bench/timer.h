/* Times pieces of work against each other. The tuner shares this with the benchmarks. */
#ifndef BENCH_TIMER_H
#define BENCH_TIMER_H

#include <stddef.h>

typedef struct {
    void (*run)(void *state);
    void *state;
    void (*reset)(void *state); /* NULL, or called before each run and not timed */
    double median, fastest;     /* seconds per run */
    double spread;              /* the interquartile range, over the median */
} timer_entry;

/* Wall time; or this thread's processor time if MERCER_BENCH_CPU_TIME is set, which steadies
 * one-thread figures on a busy machine. */
double timer_now(void);

/* Warms each entry up, then runs them in turn, for about `seconds` in all and at least three
 * rounds, so that all see the same noise. */
void timer_compare(timer_entry *entries, size_t count, double seconds);

#endif
