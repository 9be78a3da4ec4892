/* Fortran takes everything by address, so one prototype serves both precisions. The lengths of
 * strings follow the other arguments. */
#include "lanczos_peers.h"

#include <stdio.h>
#include <stdlib.h>

typedef void symv_function(const char *, const int *, const void *, const void *, const int *,
                           const void *, const int *, const void *, void *, const int *, size_t);
typedef void saupd_function(int *, const char *, const int *, const char *, const int *, void *,
                            void *, const int *, void *, const int *, int *, int *, void *, void *,
                            const int *, int *, size_t, size_t);
typedef void seupd_function(const int *, const char *, int *, void *, void *, const int *,
                            const void *, const char *, const int *, const char *, const int *,
                            void *, void *, const int *, void *, const int *, int *, int *, void *,
                            void *, const int *, int *, size_t, size_t, size_t);
typedef void syevr_function(const char *, const char *, const char *, const int *, void *,
                            const int *, const void *, const void *, const int *, const int *,
                            const void *, int *, void *, void *, const int *, int *, void *,
                            const int *, int *, const int *, int *, size_t, size_t, size_t);

enum { SYEVR_WORK = 80, SYEVR_INTEGERS = 10 }; /* per row */

typedef union {
    float narrow;
    double wide;
} any_real;

static any_real real_for(const top_peer *peer, double value) {
    return peer->a.type == MERCER_F32 ? (any_real){.narrow = (float)value}
                                      : (any_real){.wide = value};
}

static bench_function routine(const top_peer *peer, bench_peer library, const char *name) {
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%c%s_", peer->a.type == MERCER_F32 ? 's' : 'd', name);
    return bench_peer_function(library, symbol);
}

static void *work_at(const top_peer *peer, size_t index) {
    return (char *)peer->work + index * mercer_type_size(peer->a.type);
}

static void require_success(const char *name, int info) {
    if (info == 0)
        return;
    fprintf(stderr, "mercer-bench: %s failed with code %d\n", name, info);
    exit(EXIT_FAILURE);
}

top_peer top_peer_new(mercer_matrix a, size_t k, int largest_basis) {
    const size_t n = a.rows, basis = (size_t)largest_basis, size = mercer_type_size(a.type);
    return (top_peer){.a = a,
                      .values = mercer_dense(bench_allocate(n * size), 1, k, a.type),
                      .vectors = mercer_dense(bench_allocate(k * n * size), k, n, a.type),
                      .work =
                          bench_allocate(((basis + SYEVR_WORK) * n + basis * (basis + 8)) * size),
                      .integers = bench_allocate((SYEVR_INTEGERS + 2) * n * sizeof(int))};
}

void top_peer_free(top_peer *peer) {
    free(peer->values.data);
    free(peer->vectors.data);
    free(peer->work);
    free(peer->integers);
}

static void multiply(const top_peer *peer, symv_function *symv, const void *x, void *y) {
    const int n = (int)peer->a.rows, step = 1;
    const any_real one = real_for(peer, 1), zero = real_for(peer, 0);
    symv(peer->triangle, &n, &one, peer->a.data, &n, x, &step, &zero, y, &step, 1);
}

static void multiply_once(void *state) {
    const top_peer *peer = state;
    multiply(peer, (symv_function *)routine(peer, peer->blas, "symv"), peer->a.data, peer->work);
}

bool top_peer_choose_symv(top_peer *peer) {
    top_peer ways[4];
    timer_entry entries[4];
    size_t count = 0, best = 0;
    for (size_t i = 0; i < MERCER_COUNT(ways); i++) {
        ways[count] = *peer;
        ways[count].blas = i < 2 ? PEER_OPENBLAS : PEER_MKL;
        ways[count].triangle = i % 2 ? "U" : "L";
        entries[count] = (timer_entry){.run = multiply_once, .state = &ways[count]};
        count += routine(peer, ways[count].blas, "symv") != NULL;
    }
    if (count == 0)
        return false;
    /* One at a time, so that each finds its own triangle in cache. */
    for (size_t i = 0; i < count; i++) {
        timer_compare(&entries[i], 1, bench_seconds() / 8);
        best = entries[i].median < entries[best].median ? i : best;
    }
    *peer = ways[best];
    return true;
}

void top_peer_arpack(void *state) {
    const top_peer *peer = state;
    saupd_function *saupd = (saupd_function *)routine(peer, PEER_ARPACK, "saupd");
    seupd_function *seupd = (seupd_function *)routine(peer, PEER_ARPACK, "seupd");
    symv_function *symv = (symv_function *)routine(peer, peer->blas, "symv");
    const size_t order = peer->a.rows;
    const int n = (int)order, k = (int)peer->vectors.rows, yes = 1;
    const int small_size = peer->basis * (peer->basis + 8);
    void *start = work_at(peer, 3 * order), *basis = work_at(peer, 4 * order);
    void *small = work_at(peer, (size_t)(4 + peer->basis) * order);
    any_real tolerance = real_for(peer, peer->tolerance), unused = {0};

    uint64_t seed = 1;
    for (size_t j = 0; j < order; j++)
        mercer_set(mercer_dense(start, 1, order, peer->a.type), 0, j,
                   mercer_random_unit(&seed) - REAL(0.5));
    enum { EXACT_SHIFTS = 0, MOST_RESTARTS = 2, MODE = 6, DONE = 99, START_IS_GIVEN = 1 };
    int settings[11] = {[EXACT_SHIFTS] = 1, [MOST_RESTARTS] = 1000, [MODE] = 1}, places[11];
    int request = 0, info = START_IS_GIVEN;
    for (;;) {
        saupd(&request, "I", &n, "LA", &k, &tolerance, start, &peer->basis, basis, &n, settings,
              places, peer->work, small, &small_size, &info, 1, 2);
        if (request == DONE)
            break;
        multiply(peer, symv, work_at(peer, (size_t)places[0] - 1),
                 work_at(peer, (size_t)places[1] - 1));
    }
    require_success("saupd", info);
    seupd(&yes, "A", peer->integers, peer->values.data, peer->vectors.data, &n, &unused, "I", &n,
          "LA", &k, &tolerance, start, &peer->basis, basis, &n, settings, places, peer->work, small,
          &small_size, &info, 1, 1, 2);
    require_success("seupd", info);
}

/* Overwrites the matrix. */
void top_peer_syevr(void *state) {
    const top_peer *peer = state;
    const int n = (int)peer->a.rows, first = n - (int)peer->vectors.rows + 1;
    const int work_size = SYEVR_WORK * n, integer_count = SYEVR_INTEGERS * n;
    const any_real zero = real_for(peer, 0);
    int found, info;
    ((syevr_function *)routine(peer, peer->blas, "syevr"))(
        "V", "I", "L", &n, peer->a.data, &n, &zero, &zero, &first, &n, &zero, &found,
        peer->values.data, peer->vectors.data, &n, peer->integers + integer_count, peer->work,
        &work_size, peer->integers, &integer_count, &info, 1, 1, 1);
    require_success("syevr", info);
}
