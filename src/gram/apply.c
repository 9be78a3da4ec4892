/* Multiplies by a kernel matrix that is never stored: each block is used while it is in cache. */
#include "gram/pairs.h"

/* The side of a square block. It depends on the shape and thrift alone, as the sums' order does. */
static size_t block_side(const mercer_job *job, const mercer_pairs *pairs) {
    if (job->thrift == MERCER_THRIFT_LEAST)
        return 16;
    return pairs->y.operand.values.cols > 128 ? 768 : 192;
}

static size_t pairs_workers(const mercer_job *job, const mercer_pairs *pairs, size_t rows,
                            size_t vectors) {
    const mercer_array y = pairs->y.operand.values;
    const size_t depth = pairs->type == MERCER_U8 ? y.cols / 4 : y.cols;
    return mercer_workers(job, mercer_times(mercer_times(rows, y.rows), depth + vectors + 32));
}

/* One band of rows of the lower triangle. Block (I, J) adds to the output's part J, which is its
 * own, and to part I, which is shared: those shares are kept apart, and added in order. */
typedef struct {
    const mercer_pairs *pairs;
    mercer_array in, out, shares;
    size_t side, row, rows;
} symmetric_band;

static void apply_block(mercer_job *job, void *argument, size_t index) {
    const symmetric_band *const band = argument;
    const size_t col = index * band->side, cols = mercer_min(band->side, band->in.cols - col);
    const mercer_array block = mercer_take_padded(job, band->rows, cols, band->pairs->precision);
    const bool diagonal = col == band->row;
    mercer_pairs_store(job, band->pairs, band->row, col, block,
                       diagonal ? MERCER_FILL_SYMMETRIC : MERCER_FILL_ALL);
    mercer_product(job, 1, block, mercer_cols(band->in, col, cols), 0,
                   mercer_rows(band->shares, col, band->rows), MERCER_FILL_ALL);
    if (!diagonal)
        mercer_product(job, 1, mercer_cols(band->in, band->row, band->rows),
                       mercer_transposed(block), 1, mercer_cols(band->out, col, cols),
                       MERCER_FILL_ALL);
}

static void apply_band(mercer_job *job, symmetric_band *band, size_t blocks) {
    const size_t workers = pairs_workers(job, band->pairs, band->rows, 2 * band->in.rows);
    mercer_parallel_jobs(job, workers, blocks, apply_block, band, NULL);
    const mercer_array total = mercer_rows(band->shares, 0, band->rows);
    for (size_t block = 1; block < blocks; block++)
        mercer_blend(job, total, 1, mercer_rows(band->shares, block * band->side, band->rows), 1);
    mercer_copy(job, mercer_cols(band->out, band->row, band->rows), mercer_transposed(total));
}

void mercer_pairs_apply(mercer_job *job, const mercer_pairs *pairs, mercer_array in,
                        mercer_array out) {
    const size_t mark = mercer_mark(job), n = in.cols, side = mercer_min(n, block_side(job, pairs));
    symmetric_band band = {pairs, in, out, mercer_take_array(job, n, in.rows, out.type),
                           side,  0,  side};
    if (job->dry) { /* a whole block off the diagonal, in one thread and in all */
        band.row = side < n;
        apply_band(job, &band, 1);
        apply_band(job, &band, mercer_ceil_div(n, side));
    }
    for (band.row = 0; mercer_live(job) && band.row < n; band.row += side) {
        band.rows = mercer_min(side, n - band.row);
        apply_band(job, &band, band.row / side + 1);
    }
    mercer_release(job, mark);
}
