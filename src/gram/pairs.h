/* A prepared kernel matrix. Every kernel is a function of
 *     a = scale * r_i * c_j * (x_i . y_j) + offset + u_i + v_j,
 * where r and c normalise the samples, and u and v are their squared norms for the kernels of
 * distance. For bytes, the parts that cancel are first summed exactly, as integers. */
#ifndef MERCER_GRAM_PAIRS_H
#define MERCER_GRAM_PAIRS_H

#include "gram/engine.h"

/* One sample's normalisation: (values - centre) * scale. */
typedef struct {
    mercer_real *centres, *scales;
} mercer_normalisers;

/* What is known of x or of y. Each array has an entry per sample, or is NULL. */
typedef struct {
    mercer_operand operand;
    mercer_real ratio;              /* of its unit to that of y */
    mercer_normalisers normalisers; /* to recompute single entries */
    void *scales, *offsets;         /* r and u, in the working precision */
    mercer_real largest_offset;     /* in magnitude */
    void *terms;                    /* bytes: uint32_t or, with wide sums, uint64_t to add */
    uint64_t *totals;               /* bytes, zscore: the product of two is subtracted */
} mercer_side;

struct mercer_pairs {
    mercer_side x, y;
    mercer_kernel kernel;
    mercer_type precision;
    mercer_type type; /* of the products */
    bool direct, wide_sums;
    bool of_distance;    /* the kernel is a function of |x - y| */
    bool sums_distances; /* and the sums are already that, so nothing cancels */
    bool needs_no_shift;
    uint64_t factor;      /* bytes: multiplies each sum */
    mercer_real rescale;  /* floats: a power of two that brings 1 / sigma near 1 */
    mercer_real weight;   /* a = weight |x - y|^2, after rescaling */
    mercer_real rounding; /* the error of a is within this times |u + v| */
    mercer_finish finish;
    const mercer_packed *packed;
};

static inline bool mercer_is_normalised(const mercer_pairs *pairs) {
    return pairs->kernel.normalize > MERCER_NORMALIZE_NONE;
}

static inline bool mercer_is_zscore(const mercer_pairs *pairs) {
    return pairs->kernel.normalize == MERCER_NORMALIZE_ZSCORE;
}

/* Takes and fills the arrays of one side, y before x; or of both, if they have the same samples. */
void mercer_describe_side(mercer_job *job, mercer_pairs *pairs, mercer_side *side);
void mercer_describe_both_sides(mercer_job *job, mercer_pairs *pairs);

/* mercer_pairs_prepare() in two steps, so that y can serve many x. The first needs only the type,
 * unit and number of rows of x. */
void mercer_pairs_prepare_y(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                            mercer_points x, mercer_points y, mercer_type precision);
void mercer_pairs_prepare_x(mercer_job *job, mercer_pairs *pairs, mercer_array x);

/* |x_i - y_j|^2 times rescale^2, without cancellation, in the widest type. */
mercer_real mercer_pairs_distance(const mercer_variant *simd, const mercer_pairs *pairs, size_t i,
                                  size_t j);

/* Takes and fills the normalisers of `values`, which has a column step of 1. */
mercer_normalisers mercer_normalisers_of(mercer_job *job, mercer_array values,
                                         mercer_normalize how);

/* `values` itself if its rows are contiguous, else such a copy. */
mercer_array mercer_contiguous(mercer_job *job, mercer_array values);

/* The square root of a resolved Gaussian's gamma, which fits where gamma itself may not. */
static inline mercer_real mercer_root_gamma(const mercer_kernel *kernel) {
    return kernel->gamma != 0 ? REAL_MATH(sqrt)(kernel->gamma)
                              : REAL(0.7071067811865476) / kernel->sigma;
}

/* The greatest power of two that is at most `value`, kept within the normal range. */
mercer_real mercer_power_of_two(mercer_real value);

#endif
