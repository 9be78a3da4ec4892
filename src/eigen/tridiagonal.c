/* Householder reduction to tridiagonal form.
 *
 * While the remaining triangle fits in cache, one pass over it applies a reflector and multiplies
 * by the next. A larger one is only read for each reflector, and is updated once for a whole panel
 * of them by a matrix product. */
#include "eigen/direct.h"

#include "gram/gram.h"

enum {
    REDUCE_SHARED_BYTES = 1 << 20, /* a larger triangle is shared among threads */
    REDUCE_PANEL_BYTES = 6 << 20,  /* and one larger than this is updated by panels */
    REDUCE_PANEL = 32,             /* a multiple of every block */
    REDUCE_CHUNKS = 8              /* fixed, so that sums do not depend on the number of threads */
};

typedef struct {
    const mercer_dense_kernels *kernels;
    const mercer_reduction *reduction;
    size_t row;
    bool update;
} reduce_pass;

static bool triangle_exceeds(size_t n, mercer_type type, size_t bytes) {
    return mercer_times(mercer_times(n, n), mercer_type_size(type)) > 2 * bytes;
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
                            chunk_start(pass, chunk + 1), pass->update);
}

/* Makes a row's reflector and its pair. With `update`, the pass applies the one pending pair. */
static void reduce_row(mercer_job *job, const mercer_reduction *reduction, mercer_type type,
                       size_t row, size_t pending, bool update) {
    reduce_pass pass = {mercer_dense_of(job, type), reduction, row, update};
    /* A byte takes about as long as four multiply-adds do in a tile. */
    const size_t workers = mercer_workers(job, mercer_times(2 * row * mercer_type_size(type), row));
    pass.kernels->reflect(reduction, row, pending);
    mercer_parallel(job, mercer_min(workers, REDUCE_CHUNKS), REDUCE_CHUNKS, multiply_chunk, &pass);
    pass.kernels->pair(reduction, row, update ? 0 : pending, REDUCE_CHUNKS);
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
    const size_t count = end - first;
    for (size_t pending = 0; pending < count && mercer_live(job); pending++)
        reduce_row(job, reduction, matrix.type, end - 1 - pending, pending, false);
    apply_pairs(job, mercer_slice(matrix, 0, 0, first, first),
                mercer_slice(pairs, 0, 0, 2 * count, first),
                mercer_slice(pairs, pairs.rows / 2, 0, 2 * count, first));
}

static void reduce_all_rows(mercer_job *job, const mercer_reduction *reduction, mercer_array matrix,
                            mercer_array pairs, size_t n) {
    const mercer_type type = matrix.type;
    size_t end = n;
    while (triangle_exceeds(end, type, REDUCE_PANEL_BYTES) && mercer_live(job)) {
        const size_t first = (end - 1) / REDUCE_PANEL * REDUCE_PANEL;
        reduce_panel(job, reduction, matrix, pairs, first, end);
        mercer_progress(job, "reducing the matrix", n - first, n);
        end = first;
    }
    if (!mercer_live(job))
        return;
    /* From here on one pair is always pending, and the first is zero. */
    memset(pairs.data, 0, 2 * pairs.row_step * mercer_type_size(type));
    while (triangle_exceeds(end, type, REDUCE_SHARED_BYTES))
        reduce_row(job, reduction, type, --end, 1, true);
    mercer_dense_of(job, type)->reduce(reduction, end);
}

mercer_reduction mercer_tridiagonalise(mercer_job *job, mercer_array lower,
                                       mercer_real root_scale) {
    const mercer_dense_kernels *kernels = mercer_dense_of(job, lower.type);
    const size_t n = lower.rows, padded = mercer_pad(n, kernels->block);
    const bool panels = triangle_exceeds(n, lower.type, REDUCE_PANEL_BYTES);
    const size_t chunks = triangle_exceeds(n, lower.type, REDUCE_SHARED_BYTES) ? REDUCE_CHUNKS : 1;
    const mercer_array matrix = mercer_take_padded(job, padded, padded, lower.type);
    const size_t stride = matrix.row_step;
    mercer_real *numbers = mercer_take(job, n, 3 * sizeof *numbers);

    const size_t mark = mercer_mark(job);
    const mercer_array pairs =
        mercer_take_array(job, panels ? 4 * REDUCE_PANEL : 2, stride, lower.type);
    void *sums =
        mercer_take(job, 1 + 2 * chunks, mercer_times(stride, mercer_type_size(lower.type)));
    mercer_reduction reduction = {matrix.data, stride, NULL, NULL, NULL, pairs.data, sums};
    if (mercer_live(job)) {
        reduction.diagonal = numbers;
        reduction.off = numbers + n;
        reduction.taus = numbers + 2 * n;
        kernels->load(matrix.data, stride, lower.data, lower.row_step, n, root_scale, false);
        reduce_all_rows(job, &reduction, matrix, pairs, n);
    } else if (panels) {
        reduce_panel(job, &reduction, matrix, pairs, n, n + REDUCE_PANEL);
    }
    mercer_release(job, mark);
    return reduction;
}
