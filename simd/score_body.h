/* The kernels of score_kernels.h. */
#include "score_kernels.h"

#define SCORE_PROBES 4
#define SCORE_VECTORS (REGISTERS / 8)

/* `rows` probes from `row` against `vectors` vectors of `lanes` gallery entries from `col`. */
INLINE void TYPED(accumulate_tile)(const mercer_running_distances *work, size_t row, size_t rows,
                                   size_t col, size_t vectors, size_t lanes) {
    const size_t stride = work->distance_stride;
    void *const out = TYPED(place)(work->distances, row * stride + col);
    const void *const probes = mercer_source_at(work->probes, REAL_TYPE, row * work->probe_stride);
    vec sums[SCORE_PROBES][SCORE_VECTORS];
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[i][v] =
                work->add ? TYPED(fetch)(out, REAL_TYPE, i * stride + v * LANES, lanes) : vzero();
    }
    for (size_t k = work->first; k < work->last; k++) {
        const size_t feature = work->order ? work->order[k] : k;
        const size_t start = feature * work->gallery_stride + col;
        vec entries[SCORE_VECTORS];
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            entries[v] = TYPED(fetch)(work->gallery, REAL_TYPE, start + v * LANES, lanes);
        UNROLL
        for (size_t i = 0; i < rows; i++) {
            const vec probe =
                vbroadcast(mercer_source_at(probes, REAL_TYPE, i * work->probe_stride + feature));
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[i][v] = vfma(entries[v] - probe, entries[v] - probe, sums[i][v]);
        }
    }
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            TYPED(put)(out, i * stride + v * LANES, sums[i][v], lanes);
    }
}

/* Every probe passes over one strip of the gallery while that is in the cache. */
INLINE void TYPED(accumulate_strip)(const mercer_running_distances *work, size_t col,
                                    size_t vectors, size_t lanes) {
    size_t row = 0;
    for (; row + SCORE_PROBES <= work->probe_count; row += SCORE_PROBES)
        TYPED(accumulate_tile)(work, row, SCORE_PROBES, col, vectors, lanes);
    for (; row < work->probe_count; row++)
        TYPED(accumulate_tile)(work, row, 1, col, vectors, lanes);
}

static void TYPED(accumulate_distances)(const mercer_running_distances *given) {
    const mercer_running_distances work = *given; /* so that no store can alias it */
    const size_t count = work.gallery_count, strip = (size_t)SCORE_VECTORS * LANES;
    size_t col = 0;
    for (; col + strip <= count; col += strip)
        TYPED(accumulate_strip)(&work, col, SCORE_VECTORS, LANES);
    for (; col < count; col += LANES)
        TYPED(accumulate_strip)(&work, col, 1, count - col < LANES ? count - col : LANES);
}

/* `gaps` are the classes less the probe's own. */
INLINE void TYPED(minima_add)(vec *own, vec *other, vec distances, vec gaps) {
    const vec half = vsplat((real)0.5), far = vsplat((real)INFINITY);
    *own = vmin(*own, vselect_less(vabs(gaps), half, distances, far));
    *other = vmin(*other, vselect_less(vabs(gaps), half, far, distances));
}

static mercer_class_minima TYPED(class_minima)(const void *distances, const void *classes,
                                               size_t count, mercer_real own_class) {
    const vec wanted = vsplat((real)own_class), far = vsplat((real)INFINITY);
    vec own = far, other = far;
    size_t k = 0;
    for (; k + LANES <= count; k += LANES) {
        const vec gaps = TYPED(fetch)(classes, REAL_TYPE, k, LANES) - wanted;
        TYPED(minima_add)(&own, &other, TYPED(fetch)(distances, REAL_TYPE, k, LANES), gaps);
    }
    if (k < count) {
        const size_t left = count - k;
        const vec gaps = TYPED(fetch)(classes, REAL_TYPE, k, left) - wanted;
        const vec tail = vselect_less(vindices(), vsplat((real)left),
                                      TYPED(fetch)(distances, REAL_TYPE, k, left), far);
        TYPED(minima_add)(&own, &other, tail, gaps);
    }
    return (mercer_class_minima){-vhighest(-own), -vhighest(-other)};
}

static void TYPED(lower_margins)(void *margins, const void *part, const void *whole, size_t count,
                                 mercer_real share, mercer_real limit) {
    const vec shares = vsplat((real)share), limits = vsplat((real)limit);
    for (size_t k = 0; k < count; k += LANES) {
        const size_t lanes = count - k < LANES ? count - k : LANES;
        const vec margin = vfnma(shares, TYPED(fetch)(whole, REAL_TYPE, k, lanes),
                                 TYPED(fetch)(part, REAL_TYPE, k, lanes) - limits);
        TYPED(put)(margins, k, vmin(TYPED(fetch)(margins, REAL_TYPE, k, lanes), margin), lanes);
    }
}

static const mercer_score_kernels TYPED(score_kernels) = {
    .accumulate = TYPED(accumulate_distances),
    .minima = TYPED(class_minima),
    .lower_margins = TYPED(lower_margins),
};

#undef SCORE_PROBES
#undef SCORE_VECTORS
