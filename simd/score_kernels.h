/* Kernels that score probes against a gallery at many dimensions in one pass. */
#ifndef MERCER_SIMD_SCORE_KERNELS_H
#define MERCER_SIMD_SCORE_KERNELS_H

#include "simd.h"

/* distances[i][j] (+)= the sum of (gallery[f][j] - probes[i][f])^2 over the features f, which are
 * order[first] to order[last - 1], or first to last - 1 if `order` is NULL. */
typedef struct {
    void *distances;
    const void *probes, *gallery;
    size_t distance_stride, probe_stride, gallery_stride;
    size_t probe_count, gallery_count;
    const size_t *order;
    size_t first, last;
    bool add;
} mercer_running_distances;

/* Infinite where there is none. */
typedef struct {
    mercer_real own, other;
} mercer_class_minima;

typedef struct mercer_score_kernels {
    void (*accumulate)(const mercer_running_distances *work);

    /* The least distance whose class, a whole number, is `own`, and the least of the others. */
    mercer_class_minima (*minima)(const void *distances, const void *classes, size_t count,
                                  mercer_real own);

    /* margins = min(margins, part - share * whole - limit). */
    void (*lower_margins)(void *margins, const void *part, const void *whole, size_t count,
                          mercer_real share, mercer_real limit);
} mercer_score_kernels;

#endif
