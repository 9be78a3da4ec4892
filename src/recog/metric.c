#include "recog/metric.h"

#include "gram/neighbours.h"
#include "recog_kernels.h"

enum { METRIC_BLOCK_ROWS = 128 };

mercer_batch mercer_metric_prepare(mercer_job *job, mercer_metric metric, mercer_batch features) {
    const mercer_array from = features.values;
    if (metric == MERCER_METRIC_COLUMNS) { /* each component becomes one run of values */
        const mercer_points lines = mercer_lines(job, features, MERCER_AXIS_COLUMNS);
        return mercer_batch_of(mercer_reshaped(lines.values, from.cols), features.height,
                               features.width);
    }
    if (metric != MERCER_METRIC_COSINE)
        return features;
    const mercer_batch units = mercer_take_batch(job, features);
    for (size_t i = 0; i < from.rows && mercer_live(job); i++) {
        const mercer_real length = REAL_MATH(sqrt)(mercer_row_squares(job, from, i));
        mercer_blend(job, mercer_rows(units.values, i, 1), 0, mercer_rows(from, i, 1),
                     length > 0 ? 1 / length : 0);
    }
    return units;
}

void mercer_squared_distances(mercer_job *job, mercer_normalize normalize, mercer_batch probes,
                              mercer_batch gallery, mercer_array out) {
    const mercer_kernel kernel = {.type = MERCER_KERNEL_DISTANCE,
                                  .normalize = normalize ? normalize : MERCER_NORMALIZE_NONE};
    mercer_kernel_matrix(job, &kernel, mercer_points_of(probes), mercer_points_of(gallery), out,
                         MERCER_FILL_ALL);
}

static void metric_roots(const mercer_job *job, mercer_array to, mercer_array from, bool add) {
    for (size_t i = 0; i < to.rows && mercer_live(job); i++)
        mercer_reals(job, to.type)
            ->recog->roots(mercer_at(to, i, 0), mercer_at(from, i, 0), to.cols, add);
}

static void column_distances(mercer_job *job, mercer_batch probes, mercer_batch gallery,
                             mercer_array out) {
    const size_t mark = mercer_mark(job), length = probes.width;
    const mercer_array squares = mercer_take_array(job, out.rows, out.cols, out.type);
    for (size_t first = 0; length > 0 && first < probes.values.cols; first += length) {
        mercer_squared_distances(job, MERCER_NORMALIZE_NONE,
                                 mercer_batch_of(mercer_cols(probes.values, first, length), 0, 0),
                                 mercer_batch_of(mercer_cols(gallery.values, first, length), 0, 0),
                                 squares);
        metric_roots(job, out, squares, first > 0);
    }
    mercer_release(job, mark);
}

void mercer_metric_distances(mercer_job *job, mercer_metric metric, mercer_batch probes,
                             mercer_batch gallery, mercer_array out) {
    if (metric == MERCER_METRIC_COLUMNS) {
        column_distances(job, probes, gallery, out);
        return;
    }
    mercer_squared_distances(job, MERCER_NORMALIZE_NONE, probes, gallery, out);
    if (metric == MERCER_METRIC_COSINE) /* between unit vectors, 1 - cos = |x - y|^2 / 2 */
        mercer_blend(job, out, 0, out, REAL(0.5));
    else
        metric_roots(job, out, out, false);
}

/* The `count` least of one row of distances, at most one per group. */
static void rank_row(mercer_array distances, const uint32_t *groups, size_t count,
                     mercer_neighbour *best) {
    for (size_t k = 0; k < count; k++)
        best[k] = (mercer_neighbour){MERCER_NONE, REAL_MAX};
    for (size_t j = 0; j < distances.cols; j++) {
        const mercer_real distance = mercer_get(distances, 0, j);
        if (distance < best[count - 1].distance)
            mercer_offer((mercer_neighbour_list){best, count, groups}, j, distance);
    }
}

MERCER_NOINLINE static void nearest_by_columns(mercer_job *job, mercer_batch probes,
                                               mercer_batch gallery, const uint32_t *groups,
                                               size_t count, mercer_neighbour *out) {
    const size_t mark = mercer_mark(job), total = probes.values.rows;
    const size_t block = job->thrift == MERCER_THRIFT_NONE ? METRIC_BLOCK_ROWS : 1;
    const mercer_array distances =
        mercer_take_array(job, mercer_min(block, total), gallery.values.rows, probes.values.type);
    for (size_t first = 0; first < (mercer_live(job) ? total : 1); first += block) {
        const size_t rows = mercer_min(block, total - first);
        column_distances(job, mercer_batch_rows(probes, first, rows), gallery,
                         mercer_rows(distances, 0, rows));
        for (size_t i = 0; i < rows && mercer_live(job); i++)
            rank_row(mercer_rows(distances, i, 1), groups, count, out + (first + i) * count);
    }
    mercer_release(job, mark);
}

void mercer_metric_nearest(mercer_job *job, mercer_metric metric, mercer_batch probes,
                           mercer_batch gallery, const uint32_t *groups, size_t count,
                           mercer_neighbour *out) {
    if (metric == MERCER_METRIC_COLUMNS) {
        nearest_by_columns(job, probes, gallery, groups, count, out);
        return;
    }
    mercer_find_nearest(job, probes.values, gallery.values, groups, count, out);
    if (metric == MERCER_METRIC_COSINE && mercer_live(job))
        for (size_t i = 0; i < probes.values.rows * count; i++)
            out[i].distance *= out[i].distance / 2;
}
