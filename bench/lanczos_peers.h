/* ARPACK and LAPACK on the largest eigenpairs of a stored matrix. */
#ifndef BENCH_LANCZOS_PEERS_H
#define BENCH_LANCZOS_PEERS_H

#include "bench.h"

typedef struct {
    mercer_matrix a;      /* with both triangles */
    mercer_array values;  /* one row, ascending */
    mercer_array vectors; /* one per row */
    bench_peer blas;

    /* ARPACK's settings. */
    int basis;
    const char *triangle; /* "L" or "U", for symv */
    double tolerance;     /* of each residual, over its own eigenvalue */

    void *work;
    int *integers;
} top_peer;

top_peer top_peer_new(mercer_matrix a, size_t k, int largest_basis);
void top_peer_free(top_peer *peer);

/* Sets the BLAS and triangle to those whose symv is fastest. False if there is none. */
bool top_peer_choose_symv(top_peer *peer);

/* These take a top_peer, and exit if the solver fails. */
void top_peer_arpack(void *state);
void top_peer_syevr(void *state);

#endif
