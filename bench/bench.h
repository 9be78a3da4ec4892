/* What the benchmark's suites share. A suite times Mercer and its peers together with
 * timer_compare(), and reports a row for each case. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "core/array.h"
#include "timer.h"

typedef struct {
    char name[96]; /* such as gram/f32/gaussian/1440x4096; filters match this */
    timer_entry ours;
    double operations; /* or 0 */
    double peak;       /* operations per second, or 0 */
    double error;      /* against a reference, or the true residual */
    const char *peer;  /* the fastest one, or NULL */
    double peer_seconds, peer_error;
    const char *group; /* NULL, or a name under which the speed-ups are averaged at the end */
} bench_row;

/* Names the row, and says whether to run it. Without a filter, only `usual` rows run. */
bool bench_select(bench_row *row, bool usual, const char *format, ...) MERCER_PRINTF(3);

/* Makes `entry` the row's peer if it is the fastest so far. */
void bench_offer_peer(bench_row *row, const char *name, const timer_entry *entry, double error);

void bench_report(const bench_row *row);

/* The time to give each case. */
double bench_seconds(void);

/* A one-thread context under the --isa cap. Release it afterwards. */
mercer_context bench_context(void);

/* Exits with the context's message unless `status` is MERCER_OK. */
void bench_require(mercer_status status, const mercer_context *context);

/* Aligned, zeroed memory; exits if there is none. Release with free(). */
void *bench_allocate(size_t size);
mercer_matrix bench_matrix(size_t rows, size_t cols, mercer_type type);

/* The same with seeded values: any bytes, or non-integers in [0, 1). */
mercer_matrix bench_random_matrix(size_t rows, size_t cols, mercer_type type, uint64_t seed);

/* Operations per second that the variant's multiply-add reaches from registers, measured now. */
double bench_peak(const mercer_variant *variant, mercer_type type);

/* The same as an entry, to time in turn with others, as the clock rate drifts. */
typedef struct {
    const mercer_tiles *tiles;
    double each, operations; /* in an instruction, and in a run */
    uint64_t sink[8];
} bench_spinner;

timer_entry bench_spinner_start(bench_spinner *spinner, const mercer_variant *variant,
                                mercer_type type);

typedef enum { PEER_OPENBLAS, PEER_MKL, PEER_ONEDNN, PEER_ARPACK, PEER_COUNT } bench_peer;

/* A function of a peer, which runs on one thread; NULL without --peers or if it is absent. Cast it
 * to its type. BLAS and LAPACK have 32-bit integers. */
typedef void (*bench_function)(void);
bench_function bench_peer_function(bench_peer peer, const char *name);
const char *bench_peer_name(bench_peer peer);

/* The suites, which main.c lists. */
void bench_kernel_suite(void);
void bench_gram_suite(void);
void bench_eigen_suite(void);
void bench_lanczos_suite(void);

#endif
