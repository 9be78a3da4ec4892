/* The benchmark program's own parts, which suites do not need. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "bench.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } bench_format;

void report_start(bench_format format);

/* A line about the run, such as the CPU's name. */
void report_fact(const char *name, const char *format, ...) MERCER_PRINTF(2);

void report_finish(void);

/* Loads the peers that are in `folder`, and reports their versions. */
void peers_load(const char *folder, mercer_isa cap);

/* Bytes per second that one thread reads from memory. */
double memory_peak(void);

#endif
