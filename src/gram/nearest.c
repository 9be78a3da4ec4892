/* Nearest neighbours. The engine's distances may have lost digits to cancellation, so they only
 * pick candidates, which are then measured directly. */
#include "gram/neighbours.h"
#include "gram/pairs.h"

/* Distances are squared until the end. */
static mercer_real list_limit(mercer_neighbour_list list) {
    return list.entries[list.count - 1].distance;
}

typedef struct {
    mercer_pairs pairs;
    const uint32_t *groups;
    mercer_neighbour *out;
    size_t count, rows, cols;
} nearest_search;

static size_t next_within(const mercer_job *job, mercer_array row, size_t start,
                          mercer_real limit) {
    return start + mercer_reals(job, row.type)
                       ->find_at_most(mercer_at(row, 0, start), row.cols - start, limit);
}

static void offer_row(const mercer_job *job, mercer_neighbour_list list, mercer_array row,
                      size_t col) {
    if (list.count == 1) { /* one search, where a falling limit would stop at each new record */
        const mercer_real least = mercer_reals(job, row.type)->least(row.data, row.cols);
        if (least < list_limit(list))
            mercer_offer(list, col + next_within(job, row, 0, least), least);
        return;
    }
    for (size_t j = 0; (j = next_within(job, row, j, list_limit(list))) < row.cols; j++)
        mercer_offer(list, col + j, mercer_get(row, 0, j));
}

static mercer_real measured(const mercer_job *job, const mercer_pairs *pairs, size_t i, size_t j) {
    const mercer_array x = pairs->x.operand.values;
    if (x.type != pairs->precision)
        return mercer_pairs_distance(job->simd, pairs, i, j);
    mercer_real distance = 0;
    mercer_dots(job->simd, x.type, &distance, mercer_at(x, i, 0),
                mercer_rows(pairs->y.operand.values, j, 1), true);
    return distance;
}

static void search_row(const mercer_job *job, const nearest_search *search, size_t probe,
                       mercer_array row, size_t col, mercer_neighbour *trial) {
    const mercer_pairs *const pairs = &search->pairs;
    const mercer_neighbour_list list = {search->out + probe * search->count, search->count,
                                        search->groups};
    if (pairs->sums_distances) {
        offer_row(job, list, row, col);
        return;
    }
    const mercer_neighbour_list rough = {memcpy(trial, list.entries, list.count * sizeof *trial),
                                         list.count, list.groups};
    offer_row(job, rough, row, col);
    const mercer_real norm =
        mercer_get(mercer_dense(pairs->x.offsets, 1, probe + 1, row.type), 0, probe);
    const mercer_real limit =
        list_limit(rough) + 2 * pairs->rounding * (norm + pairs->y.largest_offset);
    for (size_t j = 0; (j = next_within(job, row, j, limit)) < row.cols; j++)
        mercer_offer(list, col + j, measured(job, pairs, probe, col + j));
}

static void search_block(mercer_job *job, void *argument, size_t index) {
    const nearest_search *const search = argument;
    const size_t m = search->pairs.x.operand.values.rows, n = search->pairs.y.operand.values.rows;
    const size_t first = index * search->rows, rows = mercer_min(search->rows, m - first);
    const mercer_array room = mercer_take_padded(job, rows, search->cols, search->pairs.precision);
    mercer_neighbour *const trial = mercer_take(job, search->count, sizeof *trial);
    const size_t start = first * search->count, end = start + rows * search->count;
    for (size_t i = start; mercer_live(job) && i < end; i++)
        search->out[i] = (mercer_neighbour){MERCER_NONE, (mercer_real)INFINITY};
    for (size_t col = 0; col < n && (col == 0 || mercer_live(job)); col += search->cols) {
        const mercer_array block = mercer_cols(room, 0, mercer_min(search->cols, n - col));
        mercer_pairs_store(job, &search->pairs, first, col, block, MERCER_FILL_ALL);
        for (size_t i = 0; mercer_live(job) && i < rows; i++)
            search_row(job, search, first + i, mercer_rows(block, i, 1), col, trial);
    }
    for (size_t i = start; mercer_live(job) && i < end; i++)
        search->out[i].distance = REAL_MATH(sqrt)(search->out[i].distance);
}

void mercer_find_nearest(mercer_job *job, mercer_array probes, mercer_array gallery,
                         const uint32_t *groups, size_t count, mercer_neighbour *out) {
    const mercer_kernel kernel = {.type = MERCER_KERNEL_DISTANCE,
                                  .normalize = MERCER_NORMALIZE_NONE};
    const mercer_type widest = probes.type > gallery.type ? probes.type : gallery.type;
    const size_t mark = mercer_mark(job), side = job->thrift == MERCER_THRIFT_LEAST ? 16 : 256;
    if (!probes.rows || !count)
        return;
    nearest_search search = {.groups = groups, .out = out, .count = count};
    search.rows = mercer_min(probes.rows, side);
    search.cols = mercer_min(gallery.rows, 2 * side);
    mercer_pairs_prepare(job, &search.pairs, &kernel, (mercer_points){probes, 1},
                         (mercer_points){gallery, 1}, widest == MERCER_U8 ? MERCER_WIDE : widest);
    search.pairs.finish.closeness = -1; /* candidates are measured anyway */
    const size_t blocks = mercer_ceil_div(probes.rows, search.rows);
    const size_t workers = mercer_workers(
        job, mercer_times(mercer_times(probes.rows, gallery.rows), gallery.cols + 32));
    mercer_parallel_jobs(job, blocks < 2 * workers ? 1 : workers, blocks, search_block, &search,
                         NULL);
    mercer_release(job, mark);
}
