/* A stored lower triangle as a block operator. The triangle is cut into bands of rows with equal
 * areas. Each band has its own sums, which are added in order, so threads do not change the bits.
 */
#ifndef MERCER_EIGEN_LANCZOS_LOWER_H
#define MERCER_EIGEN_LANCZOS_LOWER_H

#include "eigen/lanczos.h"

/* It lives in the job's memory until the caller releases that. */
typedef struct {
    size_t count;
    mercer_array *bands; /* each as wide as its last row, so it starts at row cols - rows */
    bool *upwards;       /* flips on each pass, which so starts on rows that are still in cache */
} mercer_bands;

/* The bands of a square array, in place. */
mercer_bands mercer_bands_of(mercer_job *job, mercer_array lower);

/* New bands, which take little more than half the memory of a square. `fill` is a job function
 * that writes the lower triangle's part of one. */
typedef void mercer_band_filler(mercer_job *job, const void *source, mercer_array band);
mercer_bands mercer_bands_make(mercer_job *job, size_t n, mercer_type type,
                               mercer_band_filler *fill, const void *source);

/* `matrix` is a mercer_bands. */
mercer_block_apply mercer_bands_apply;

#endif
