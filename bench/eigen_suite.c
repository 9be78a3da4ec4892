/* All eigenpairs of centred Gram matrices of images, against the fastest of LAPACK's syevd and
 * syevr on either triangle. Both sides have their workspace ready, and LAPACK's input is restored
 * outside the timing. Small orders run a batch of different matrices, so that neither the clock's
 * cost nor memorised branches count. */
#include "eigen_case.h"

#include <stdio.h>
#include <stdlib.h>

/* Fortran takes everything by address, and the lengths of strings last. */
typedef void syevd_routine(const char *, const char *, const int *, void *, const int *, void *,
                           void *, const int *, int *, const int *, int *, size_t, size_t);
typedef void syevr_routine(const char *, const char *, const char *, const int *, void *,
                           const int *, const void *, const void *, const int *, const int *,
                           const void *, int *, void *, void *, const int *, int *, void *,
                           const int *, int *, const int *, int *, size_t, size_t, size_t);

enum { LAPACK_WAYS = 8 }; /* two each of libraries, routines and triangles */

/* The matrices of a batch are stacked, and so are their results. */
typedef struct {
    size_t n, batch;
    mercer_array input, copy, vectors;
    mercer_array values; /* has room for the widest type */
    mercer_context context;
    void *work;
    int *integers;
    int work_size, integer_size;
} all_pairs_case;

typedef struct {
    all_pairs_case *problem;
    bench_function routine;
    bool is_syevd;
    const char *triangle, *library;
} lapack_call;

static mercer_matrix batch_member(mercer_array stack, size_t index) {
    const size_t n = stack.cols;
    return (mercer_matrix){mercer_at(stack, index * n, 0), n, n, n, stack.type};
}

static mercer_status call_mercer(all_pairs_case *problem, size_t index) {
    mercer_eigenpairs pairs = {.k = problem->n,
                               .values = mercer_at(problem->values, index, 0),
                               .vectors = batch_member(problem->vectors, index)};
    return mercer_eigen(&problem->context, &(mercer_eigen_options){.lower = true},
                        mercer_view_of(batch_member(problem->input, index)), &pairs);
}

static void run_mercer(void *state) {
    all_pairs_case *problem = state;
    for (size_t i = 0; i < problem->batch; i++)
        bench_require(call_mercer(problem, i), &problem->context);
}

static void restore_input(void *state) {
    const all_pairs_case *problem = ((const lapack_call *)state)->problem;
    const mercer_array input = problem->input;
    memcpy(problem->copy.data, input.data, input.rows * input.cols * mercer_type_size(input.type));
}

static void run_lapack(void *state) {
    const lapack_call *call = state;
    const all_pairs_case *problem = call->problem;
    const int n = (int)problem->n, support_size = 2 * n;
    const double zero = 0; /* in either precision */
    for (size_t i = 0; i < problem->batch; i++) {
        void *a = batch_member(problem->copy, i).data, *values = mercer_at(problem->values, i, 0);
        int info, found;
        if (call->is_syevd)
            ((syevd_routine *)call->routine)("V", call->triangle, &n, a, &n, values, problem->work,
                                             &problem->work_size, problem->integers,
                                             &problem->integer_size, &info, 1, 1);
        else
            ((syevr_routine *)call->routine)(
                "V", "A", call->triangle, &n, a, &n, &zero, &zero, &n, &n, &zero, &found, values,
                batch_member(problem->vectors, i).data, &n, problem->integers, problem->work,
                &problem->work_size, problem->integers + support_size, &problem->integer_size,
                &info, 1, 1, 1);
        if (info != 0) {
            fprintf(stderr, "mercer-bench: LAPACK failed with code %d\n", info);
            exit(EXIT_FAILURE);
        }
    }
}

/* Of the last run: Mercer's if `call` is NULL. */
static double batch_residual(const all_pairs_case *problem, const lapack_call *call) {
    const size_t n = problem->n;
    double worst = 0;
    for (size_t i = 0; i < problem->batch; i++) {
        const mercer_array vectors =
            mercer_rows(call && call->is_syevd ? problem->copy : problem->vectors, i * n, n);
        const mercer_array values =
            mercer_dense(mercer_at(problem->values, i, 0), 1, n, call ? vectors.type : MERCER_WIDE);
        const double residual = eigen_case_residual(batch_member(problem->input, i), values,
                                                    call ? vectors : mercer_transposed(vectors));
        worst = residual <= worst ? worst : residual;
    }
    return worst;
}

static mercer_array new_stack(size_t rows, size_t cols, mercer_type type) {
    return mercer_dense(bench_matrix(rows, cols, type).data, rows, cols, type);
}

static all_pairs_case new_case(size_t n, mercer_type type) {
    const size_t batch = mercer_min(mercer_ceil_div(20000, n * n), 1000);
    const size_t work_size = 2 * n * n + 200 * n + 5000;
    all_pairs_case problem = {.n = n,
                              .batch = batch,
                              .input = new_stack(batch * n, n, type),
                              .copy = new_stack(batch * n, n, type),
                              .vectors = new_stack(batch * n, n, type),
                              .values = new_stack(batch, n, MERCER_WIDE),
                              .context = bench_context(),
                              .work = bench_allocate(work_size * mercer_type_size(type)),
                              .integers = bench_allocate(12 * n * sizeof(int)),
                              .work_size = (int)work_size,
                              .integer_size = (int)(10 * n)};
    problem.context.measure = true;
    bench_require(call_mercer(&problem, 0), &problem.context);
    problem.context.measure = false;
    problem.context.workspace_size = problem.context.workspace_best + 1;
    problem.context.workspace = bench_allocate(problem.context.workspace_size);
    return problem;
}

static void free_case(all_pairs_case *problem) {
    mercer_context_release(&problem->context);
    void *const blocks[] = {problem->input.data,       problem->copy.data, problem->vectors.data,
                            problem->values.data,      problem->work,      problem->integers,
                            problem->context.workspace};
    for (size_t i = 0; i < MERCER_COUNT(blocks); i++)
        free(blocks[i]);
}

/* Returns how many there are. */
static size_t list_lapack_calls(all_pairs_case *problem, lapack_call *calls) {
    static const char *const names[2][2] = {{"ssyevr_", "ssyevd_"}, {"dsyevr_", "dsyevd_"}};
    size_t count = 0;
    for (size_t way = 0; way < LAPACK_WAYS; way++) {
        const bench_peer library = way < LAPACK_WAYS / 2 ? PEER_OPENBLAS : PEER_MKL;
        const char *name = names[problem->input.type == MERCER_F64][way % 2];
        calls[count] = (lapack_call){problem, bench_peer_function(library, name), way % 2,
                                     way / 2 % 2 ? "U" : "L", bench_peer_name(library)};
        count += calls[count].routine != NULL;
    }
    return count;
}

static timer_entry per_matrix(timer_entry entry, size_t batch) {
    entry.median /= (double)batch;
    entry.fastest /= (double)batch;
    return entry;
}

static void compare_all_pairs(bench_row *row, all_pairs_case *problem) {
    lapack_call calls[LAPACK_WAYS];
    timer_entry entries[1 + LAPACK_WAYS] = {{.run = run_mercer, .state = problem}};
    const size_t count = list_lapack_calls(problem, calls);
    for (size_t i = 0; i < count; i++)
        entries[1 + i] =
            (timer_entry){.run = run_lapack, .state = &calls[i], .reset = restore_input};
    timer_compare(entries, 1 + count, bench_seconds());
    run_mercer(problem);
    row->ours = per_matrix(entries[0], problem->batch);
    row->error = batch_residual(problem, NULL);

    char name[64];
    if (count > 0) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = entries[1 + i].median < entries[1 + best].median ? i : best;
        const timer_entry fastest = per_matrix(entries[1 + best], problem->batch);
        restore_input(&calls[best]);
        run_lapack(&calls[best]);
        snprintf(name, sizeof name, "%s %s", calls[best].library,
                 calls[best].is_syevd ? "syevd" : "syevr");
        bench_offer_peer(row, name, &fastest, batch_residual(problem, &calls[best]));
    }
    bench_report(row);
}

static void time_all_pairs(size_t n, mercer_type type) {
    bench_row row;
    if (!bench_select(&row, n <= 512, "eigen/all/%s/%zu", mercer_type_name(type), n))
        return;
    row.group = type == MERCER_F32 ? "all pairs f32" : "all pairs f64";
    all_pairs_case problem = new_case(n, type);
    bool ready = true;
    for (size_t i = 0; i < problem.batch && ready; i++)
        ready = eigen_case_gram(batch_member(problem.input, i), i * n);
    if (ready)
        compare_all_pairs(&row, &problem);
    free_case(&problem);
}

void bench_eigen_suite(void) {
    static const size_t orders[] = {2,  3,  4,   5,   6,   8,   12,   16,  24,
                                    32, 64, 128, 256, 400, 512, 1000, 2000};
    for (mercer_type type = MERCER_F32; type <= MERCER_WIDE; type++)
        for (size_t i = 0; i < MERCER_COUNT(orders); i++)
            time_all_pairs(orders[i], type);
}
