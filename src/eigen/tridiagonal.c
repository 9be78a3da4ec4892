/* Householder reduction to tridiagonal form.
 *
 * While the remaining triangle fits in cache, one pass over it applies a reflector and multiplies
 * by the next. A larger one is only read for each reflector, by all threads, and is updated once
 * for a whole panel of them by a matrix product. */
#include "eigen/direct.h"

#include "gram/gram.h"

enum {
    REDUCE_FUSED_BYTES = 2 << 20, /* the largest triangle that takes the fused pass */
    REDUCE_PANEL = 32,            /* a multiple of every block */
    REDUCE_CHUNKS = 8             /* fixed, so that sums do not depend on the number of threads */
};

typedef struct {
    const mercer_dense_kernels *kernels;
    const mercer_reduction *reduction;
    size_t row;
} reduce_pass;

static bool needs_panels(size_t n, mercer_type type) {
    return mercer_times(n, n) / 2 > REDUCE_FUSED_BYTES / mercer_type_size(type);
}

/* Chunks have equal areas. */
static size_t chunk_start(const reduce_pass *pass, size_t chunk) {
    const mercer_real share = REAL_MATH(sqrt)((mercer_real)chunk / REDUCE_CHUNKS);
    const size_t start = (size_t)(share * (mercer_real)pass->row);
    return mercer_min(mercer_pad(start, pass->kernels->block), pass->row);
}

static void multiply_chunk(void *argument, size_t index, size_t worker) {
    const reduce_pass *pass = argument;
    /* Each pass starts where the last one ended, which is still in cache. */
    const size_t chunk = pass->row % 2 ? index : REDUCE_CHUNKS - 1 - index;
    (void)worker;
    pass->kernels->multiply(pass->reduction, pass->row, chunk, chunk_start(pass, chunk),
                            chunk_start(pass, chunk + 1));
}

/* A -= sum (u w^T + w u^T), as one product of the pairs with their exchanged copies. */
static void apply_pairs(mercer_job *job, mercer_array matrix, mercer_array pairs,
                        mercer_array exchanged) {
    const mercer_dense_kernels *kernels = mercer_dense_of(job, matrix.type);
    const size_t row_bytes = pairs.cols * mercer_type_size(pairs.type);
    for (size_t i = 0; i < pairs.rows && mercer_live(job); i++)
        memcpy(mercer_at(exchanged, i, 0), mercer_at(pairs, i ^ 1, 0), row_bytes);
    mercer_product(job, -1, mercer_transposed(pairs), mercer_transposed(exchanged), 1, matrix,
                   MERCER_FILL_LOWER);
    for (size_t i = 0; i < matrix.rows && mercer_live(job); i += kernels->block) {
        void *block = mercer_at(matrix, i, i);
        kernels->load(block, matrix.row_step, block, matrix.row_step, kernels->block, 1, true);
    }
}

/* Reduces rows `first` to `end` - 1. */
static void reduce_panel(mercer_job *job, const mercer_reduction *reduction, mercer_array matrix,
                         mercer_array pairs, size_t first, size_t end) {
    reduce_pass pass = {mercer_dense_of(job, matrix.type), reduction, 0};
    /* An entry from memory takes about as long as 16 multiply-adds. */
    const size_t workers = mercer_workers(job, mercer_times(8 * first, first));
    const size_t count = end - first;
    for (size_t pending = 0; pending < count && mercer_live(job); pending++) {
        pass.row = end - 1 - pending;
        pass.kernels->reflect(reduction, pass.row, pending);
        mercer_parallel(job, mercer_min(workers, REDUCE_CHUNKS), REDUCE_CHUNKS, multiply_chunk,
                        &pass);
        pass.kernels->pair(reduction, pass.row, pending, REDUCE_CHUNKS);
    }
    apply_pairs(job, mercer_slice(matrix, 0, 0, first, first),
                mercer_slice(pairs, 0, 0, 2 * count, first),
                mercer_slice(pairs, pairs.rows / 2, 0, 2 * count, first));
}

mercer_reduction mercer_tridiagonalise(mercer_job *job, mercer_array lower,
                                       mercer_real root_scale) {
    const mercer_dense_kernels *kernels = mercer_dense_of(job, lower.type);
    const size_t n = lower.rows, padded = mercer_pad(n, kernels->block);
    const bool panels = needs_panels(n, lower.type);
    const mercer_array matrix = mercer_take_padded(job, padded, padded, lower.type);
    mercer_real *numbers = mercer_take(job, n, 3 * sizeof *numbers);
    mercer_reduction reduction = {.matrix = matrix.data, .stride = matrix.row_step};

    const size_t mark = mercer_mark(job), pair_rows = panels ? 4 * REDUCE_PANEL : 2;
    const mercer_array scratch = mercer_take_array(
        job, pair_rows + 1 + (panels ? REDUCE_CHUNKS : 1), matrix.row_step, lower.type);
    if (mercer_live(job)) {
        reduction.diagonal = numbers;
        reduction.off = numbers + n;
        reduction.taus = numbers + 2 * n;
        reduction.pairs = scratch.data;
        reduction.sums = mercer_at(scratch, pair_rows, 0);
        kernels->load(matrix.data, matrix.row_step, lower.data, lower.row_step, n, root_scale,
                      false);
    }
    if (panels && job->dry)
        reduce_panel(job, &reduction, matrix, mercer_rows(scratch, 0, pair_rows), n,
                     n + REDUCE_PANEL);
    size_t end = n;
    while (needs_panels(end, lower.type) && mercer_live(job)) {
        const size_t first = (end - 1) / REDUCE_PANEL * REDUCE_PANEL;
        reduce_panel(job, &reduction, matrix, mercer_rows(scratch, 0, pair_rows), first, end);
        mercer_progress(job, "reducing the matrix", n - first, n);
        end = first;
    }
    if (mercer_live(job))
        kernels->reduce(&reduction, end);
    mercer_release(job, mark);
    return reduction;
}
