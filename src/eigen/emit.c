/* The last step of the direct solvers: sorting, back-transformation and signs, a strip of
 * eigenvectors at a time while it is in cache. */
#include "eigen/direct.h"

enum { EMIT_BATCH = 32 }; /* strips for each thread between reports of progress */

typedef struct {
    const mercer_real_kernels *kernels;
    const mercer_ranking *ranking;
    const mercer_reduction *reduction;
    mercer_array vectors;
    mercer_array strips; /* one in each row, for each worker */
    const void *couplings;
    size_t width;       /* eigenvectors in a whole strip */
    size_t first_strip; /* of this batch */
} emit_work;

static void emit_strip(void *argument, size_t index, size_t worker) {
    const emit_work *work = argument;
    const mercer_dense_kernels *dense = work->kernels->dense;
    const mercer_array vectors = work->vectors, rows = work->ranking->rows;
    const size_t first = (work->first_strip + index) * work->width;
    const size_t count = mercer_min(work->width, vectors.rows - first);
    const mercer_emit_strip strip = {mercer_at(work->strips, worker, 0), vectors.cols, count,
                                     mercer_pad(count, dense->lanes)};
    void *to = mercer_at(vectors, first, 0);

    dense->gather(&strip, rows.data, rows.row_step, work->ranking->order + first);
    if (work->reduction)
        dense->transform(&strip, work->reduction, work->couplings);
    if (vectors.row_step == 1) {
        dense->sign(&strip, to, vectors.col_step);
    } else {
        dense->sign(&strip, strip.data, strip.stride);
        work->kernels->transpose(to, vectors.row_step, strip.data, strip.stride, strip.length,
                                 count);
    }
}

static void emit_batches(mercer_job *job, emit_work *work, size_t workers) {
    const size_t strips = mercer_ceil_div(work->vectors.rows, work->width);
    const size_t batch = EMIT_BATCH * workers;
    for (; work->first_strip < strips && mercer_live(job); work->first_strip += batch) {
        if (strips > batch)
            mercer_progress(job, "forming eigenvectors", work->first_strip, strips);
        mercer_parallel(job, workers, mercer_min(batch, strips - work->first_strip), emit_strip,
                        work);
    }
}

void mercer_emit_vectors(mercer_job *job, const mercer_ranking *ranking,
                         const mercer_reduction *reduction, mercer_array vectors) {
    const size_t mark = mercer_mark(job), k = vectors.rows, n = vectors.cols;
    if (n == 0)
        return;
    const mercer_real_kernels *kernels = mercer_reals(job, vectors.type);
    const size_t lanes = kernels->dense->lanes, padded = mercer_pad(n, kernels->dense->block);
    const size_t width = mercer_min(MERCER_STRIP_VECTORS * lanes, mercer_pad(k, lanes));
    const size_t workers =
        k <= width ? 1
                   : mercer_min(mercer_workers(job, mercer_times(mercer_times(n, n), k)),
                                mercer_ceil_div(k, width));
    void *couplings =
        mercer_take(job, reduction ? padded : 0, MERCER_MAX_GROUP * mercer_type_size(vectors.type));
    const mercer_array strips =
        mercer_take_array(job, workers, mercer_times(padded, width), vectors.type);
    if (mercer_live(job)) {
        emit_work work = {kernels, ranking, reduction, vectors, strips, couplings, width, 0};
        if (reduction)
            kernels->dense->couple(couplings, reduction, n);
        if (k <= width)
            emit_strip(&work, 0, 0);
        else
            emit_batches(job, &work, workers);
    }
    mercer_release(job, mark);
}
