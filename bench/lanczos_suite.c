/* The top pairs of centred Gaussian Gram matrices of Fashion-MNIST images.
 *
 * ARPACK gets its fastest symv, basis size and tolerance that keep Mercer's promised residual.
 * It tests only at restarts, so it often goes further than that. In the `top` rows Mercer's
 * tolerance is then the residual that ARPACK reached; in the `top-default` rows it is the default.
 */
#include "eigen_case.h"
#include "lanczos_peers.h"

#include <stdlib.h>

/* LAPACK's n^3 steps are out of the running above this order. */
enum { LAPACK_MOST_ORDER = 2000, MOST_PAIRS = 50 };

typedef struct {
    mercer_context context;
    mercer_matrix a;
    mercer_eigen_options options;
    mercer_eigenpairs pairs;
    mercer_real values[MOST_PAIRS];
} our_way;

static void run_ours(void *state) {
    our_way *way = state;
    way->pairs.values = way->values;
    bench_require(mercer_eigen(&way->context, &way->options, mercer_view_of(way->a), &way->pairs),
                  &way->context);
}

static our_way our_way_new(mercer_matrix a, size_t k) {
    return (our_way){.context = bench_context(),
                     .a = a,
                     .options = {.lower = true},
                     .pairs = {.k = k, .vectors = bench_matrix(a.rows, k, a.type)}};
}

static void our_way_free(our_way *way) {
    mercer_context_release(&way->context);
    free(way->pairs.vectors.data);
}

static mercer_array whole(mercer_matrix matrix) {
    return mercer_dense(matrix.data, matrix.rows, matrix.cols, matrix.type);
}

static double our_residual(const our_way *way) {
    return eigen_case_residual(way->a, mercer_dense(way->values, 1, way->pairs.k, MERCER_WIDE),
                               mercer_transposed(whole(way->pairs.vectors)));
}

/* Leaves ARPACK with its best settings, and returns their residual. `spread` is the largest value
 * over the k-th, by which its measure of a residual is stricter than Mercer's. */
static double tune_arpack(top_peer *arpack, double spread) {
    const double promise = arpack->a.type == MERCER_F32 ? 1e-5 : 1e-10;
    const int k = (int)arpack->vectors.rows;
    const int bases[] = {k + k / 2 + 5, 2 * k + 1, 2 * k + k / 2 + 5, 3 * k + 5};
    top_peer best = *arpack;
    double best_seconds = INFINITY, best_residual = NAN;
    for (size_t i = 0; i < MERCER_COUNT(bases); i++) {
        arpack->basis = bases[i];
        arpack->tolerance = promise * spread;
        double seconds = INFINITY;
        for (double spent = 0; spent < bench_seconds() / 4;) {
            const double start = timer_now();
            top_peer_arpack(arpack);
            const double elapsed = timer_now() - start;
            seconds = fmin(seconds, elapsed);
            spent += elapsed;
        }
        const double residual =
            seconds < best_seconds ? eigen_case_residual(arpack->a, arpack->values, arpack->vectors)
                                   : 1;
        if (residual <= promise) {
            best = *arpack;
            best_seconds = seconds;
            best_residual = residual;
        }
    }
    *arpack = best;
    return best_residual;
}

typedef struct {
    top_peer peer; /* first, so that this is also the state of top_peer_syevr() */
    mercer_matrix original;
} lapack_way;

static void restore_matrix(void *state) {
    const lapack_way *way = state;
    const mercer_matrix a = way->original;
    memcpy(way->peer.a.data, a.data, a.rows * a.cols * mercer_type_size(a.type));
}

static void offer_lapack(bench_row *row, mercer_matrix a, size_t k, bench_peer library) {
    if (a.rows > LAPACK_MOST_ORDER || !bench_peer_function(library, "dsyevr_"))
        return;
    lapack_way way = {top_peer_new(bench_matrix(a.rows, a.rows, a.type), k, 0), a};
    way.peer.blas = library;
    timer_entry entry = {.run = top_peer_syevr, .state = &way, .reset = restore_matrix};
    timer_compare(&entry, 1, bench_seconds() / 4);
    bench_offer_peer(row, "LAPACK syevr", &entry,
                     eigen_case_residual(a, way.peer.values, way.peer.vectors));
    free(way.peer.a.data);
    top_peer_free(&way.peer);
}

static void versus_peers(bench_row *row, mercer_matrix a, size_t k, bool matched) {
    our_way way = our_way_new(a, k);
    top_peer arpack = top_peer_new(a, k, 3 * (int)k + 5);
    timer_entry entries[] = {{.run = run_ours, .state = &way},
                             {.run = top_peer_arpack, .state = &arpack}};
    double residual = NAN;
    if (bench_peer_function(PEER_ARPACK, "dsaupd_") && top_peer_choose_symv(&arpack)) {
        run_ours(&way);
        residual = tune_arpack(&arpack, way.values[0] / way.values[k - 1]);
    }
    const bool with_arpack = !isnan(residual);
    if (with_arpack && matched)
        way.options.tolerance = (mercer_real)residual;
    timer_compare(entries, with_arpack ? 2 : 1, bench_seconds());
    row->ours = entries[0];
    row->error = our_residual(&way);
    if (with_arpack)
        bench_offer_peer(row, "ARPACK", &entries[1], residual);
    offer_lapack(row, a, k, PEER_OPENBLAS);
    offer_lapack(row, a, k, PEER_MKL);
    bench_report(row);
    top_peer_free(&arpack);
    our_way_free(&way);
}

static void versus_one_thread(bench_row *row, mercer_matrix a, size_t k) {
    our_way two = our_way_new(a, k), one = our_way_new(a, k);
    two.context.threads = 2;
    timer_entry entries[] = {{.run = run_ours, .state = &two}, {.run = run_ours, .state = &one}};
    timer_compare(entries, 2, bench_seconds());
    row->ours = entries[0];
    row->error = our_residual(&two);
    const bool same = memcmp(one.pairs.vectors.data, two.pairs.vectors.data,
                             a.rows * k * mercer_type_size(a.type)) == 0;
    bench_offer_peer(row, same ? "one thread, same bits" : "one thread, DIFFERENT BITS",
                     &entries[1], our_residual(&one));
    bench_report(row);
    our_way_free(&two);
    our_way_free(&one);
}

/* Makes `gram` unless it has data already. Returns false without the images. */
static bool ensure_gram(mercer_matrix *gram) {
    if (gram->data)
        return true;
    const mercer_matrix made = bench_matrix(gram->rows, gram->rows, gram->type);
    if (eigen_case_gram(made, 0))
        *gram = made;
    else
        free(made.data);
    return gram->data != NULL;
}

static void time_order(size_t n, mercer_type type) {
    static const char *const groups[2][2] = {{"top-default f32", "top-default f64"},
                                             {"top f32", "top f64"}};
    const char *name = mercer_type_name(type);
    mercer_matrix gram = {.rows = n, .type = type};
    bench_row row;
    for (size_t k = 10; k <= MOST_PAIRS; k += MOST_PAIRS - 10) {
        for (int matched = 1; matched >= 0; matched--) {
            if (!bench_select(&row, !matched && n < 10000, "lanczos/%s/%s/%zu/%zu",
                              matched ? "top" : "top-default", name, n, k) ||
                !ensure_gram(&gram))
                continue;
            row.group = groups[matched][type == MERCER_F64];
            versus_peers(&row, gram, k, matched);
        }
        if (n == 4000 && bench_select(&row, false, "lanczos/threads/%s/%zu/%zu", name, n, k) &&
            ensure_gram(&gram))
            versus_one_thread(&row, gram, k);
    }
    free(gram.data);
}

void bench_lanczos_suite(void) {
    const size_t orders[] = {1440, 4000, 10000};
    for (mercer_type type = MERCER_F32; type <= MERCER_WIDE; type++)
        for (size_t i = 0; i < MERCER_COUNT(orders); i++)
            time_order(orders[i], type);
}
