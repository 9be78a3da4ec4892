/* One Gram matrix to time, and the ways of computing it. */
#ifndef BENCH_GRAM_CASE_H
#define BENCH_GRAM_CASE_H

#include "bench.h"

typedef struct {
    mercer_kernel kernel; /* Gaussian with gamma set, or cubic */
    mercer_matrix x, y;   /* y has no data for K(x, x) */
    mercer_matrix out;
    bool full; /* K(x, x) is mirrored, not just a triangle */
} gram_case;

/* The most ways that peers have. */
enum { MOST_GRAM_PEERS = 8 };

/* Adds an entry and its name for each way that the loaded peers have. Returns their number. */
size_t gram_peers_start(const gram_case *problem, timer_entry *entries, const char **names);
void gram_peers_stop(timer_entry *entries, size_t count);

/* oneDNN's product of bytes, with no kernel function. Returns false if it is not loaded. */
bool byte_peer_start(const gram_case *problem, timer_entry *entry);

#endif
