/* Turns a kernel and its samples into the scales, offsets and error bounds of gram/pairs.h. */
#include "gram/pack.h"
#include "gram/pairs.h"

/* Sets rescale and weight so that weight * rescale^2 * |x - y|^2 is the kernel's argument. */
static void weigh_distances(mercer_pairs *pairs, mercer_real unit) {
    const mercer_kernel *const kernel = &pairs->kernel;
    pairs->weight = unit * unit;
    if (kernel->type != MERCER_KERNEL_GAUSSIAN)
        return;
    const mercer_real root = unit * mercer_root_gamma(kernel);
    if (root > REAL(1e-6) && root < REAL(1e6)) {
        pairs->weight *= -mercer_gamma(kernel);
        return;
    }
    if (pairs->type != MERCER_U8 && !mercer_is_normalised(pairs))
        pairs->rescale = mercer_power_of_two(root);
    /* The cap keeps 0 times the weight at 0. It is past where any other distance gives 0. */
    const mercer_real cap =
        pairs->precision == MERCER_F32 ? REAL(1e18) : REAL_MATH(sqrt)(REAL_MAX) / 4;
    const mercer_real rest = root / pairs->rescale < cap ? root / pairs->rescale : cap;
    pairs->weight = -rest * rest;
}

static void choose_path(const mercer_job *job, mercer_pairs *pairs, mercer_points x,
                        mercer_points y) {
    const size_t longest_zscore = 1 << 24; /* keeps d^2 times a variance within 63 bits */
    const size_t length = y.values.cols;
    const bool bytes = x.values.type == MERCER_U8 && y.values.type == MERCER_U8 &&
                       pairs->x.ratio == 1 && !(mercer_is_zscore(pairs) && length > longest_zscore);
    pairs->type = bytes ? MERCER_U8 : pairs->precision;
    if (pairs->of_distance)
        weigh_distances(pairs, mercer_is_normalised(pairs) ? 1 : y.unit);
    const bool needs_adjusting =
        mercer_is_zscore(pairs) || (mercer_is_normalised(pairs) && pairs->of_distance);
    pairs->direct = x.values.rows <= mercer_blocking_for(job, pairs->type).direct_rows &&
                    (bytes || !needs_adjusting);
    if (pairs->direct && !bytes && (x.values.type == MERCER_F64 || y.values.type == MERCER_F64))
        pairs->type = MERCER_WIDE;
    pairs->sums_distances =
        pairs->of_distance && !mercer_is_normalised(pairs) && (bytes || pairs->direct);
    pairs->wide_sums =
        bytes && (pairs->direct || mercer_is_zscore(pairs) || length > MERCER_BYTE_RUN);
    pairs->factor = mercer_is_zscore(pairs)                   ? length
                    : pairs->sums_distances && !pairs->direct ? 0 - UINT64_C(2)
                                                              : 1;
}

/* A sum of n like terms loses up to about n / 4 units of roundoff: here once within a depth block,
 * once across the blocks, and once in the norms. */
static void bound_rounding(const mercer_job *job, mercer_pairs *pairs) {
    const mercer_real roundoff = mercer_epsilon(pairs->precision) / 2;
    size_t terms = 0;
    if (pairs->type != MERCER_U8) {
        const mercer_blocking blocking = mercer_blocking_for(job, pairs->type);
        const mercer_layout layout =
            mercer_layout_for(job, &blocking, pairs->type, pairs->y.operand.values.cols);
        terms = layout.depth + layout.depth_blocks + mercer_min(layout.depth, MERCER_DOT_CHAIN);
    }
    pairs->rounding = (6 + (mercer_real)terms / 4) * roundoff;
    if (pairs->kernel.type == MERCER_KERNEL_DISTANCE) {
        pairs->finish.closeness = 256 * pairs->rounding; /* keeps a distance's first digits right */
        return;
    }
    const mercer_real promise = pairs->precision == MERCER_F32 ? REAL(1e-5) : REAL(1e-12);
    pairs->finish.closeness = pairs->rounding;
    pairs->finish.doubt = REAL(0.9) * promise / pairs->rounding;
}

static void describe_function(const mercer_job *job, mercer_pairs *pairs, mercer_real unit) {
    const mercer_kernel *const kernel = &pairs->kernel;
    mercer_finish *const finish = &pairs->finish;
    if (pairs->of_distance) {
        finish->function =
            kernel->type == MERCER_KERNEL_GAUSSIAN ? MERCER_FINISH_EXP : MERCER_FINISH_DISTANCE;
        finish->scale = pairs->sums_distances ? pairs->weight : -2 * pairs->weight;
        if (!pairs->sums_distances)
            bound_rounding(job, pairs);
        return;
    }
    const bool poly = kernel->type == MERCER_KERNEL_POLY;
    finish->function = MERCER_FINISH_POWER;
    finish->degree = poly && kernel->degree ? kernel->degree : 1;
    finish->scale = (poly ? kernel->gamma : 1) * (mercer_is_normalised(pairs) ? 1 : unit * unit);
    finish->offset = poly ? kernel->coef0 : 0;
}

static void plan_pairs(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                       mercer_points x, mercer_points y, mercer_type precision) {
    *pairs = (mercer_pairs){.kernel = *resolved, .precision = precision, .rescale = 1};
    pairs->of_distance =
        resolved->type == MERCER_KERNEL_GAUSSIAN || resolved->type == MERCER_KERNEL_DISTANCE;
    pairs->x.operand.values = x.values;
    pairs->y.operand.values = mercer_contiguous(job, y.values);
    pairs->x.ratio = mercer_is_normalised(pairs) || x.unit == y.unit ? 1 : x.unit / y.unit;
    pairs->y.ratio = 1;
    choose_path(job, pairs, x, y);
    describe_function(job, pairs, y.unit);
}

void mercer_pairs_prepare_y(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                            mercer_points x, mercer_points y, mercer_type precision) {
    plan_pairs(job, pairs, resolved, x, y, precision);
    mercer_describe_side(job, pairs, &pairs->y);
}

void mercer_pairs_prepare_x(mercer_job *job, mercer_pairs *pairs, mercer_array x) {
    pairs->x.operand.values = mercer_contiguous(job, x);
    mercer_describe_side(job, pairs, &pairs->x);
}

static bool are_the_same(mercer_points x, mercer_points y) {
    const mercer_array a = x.values, b = y.values;
    return a.data == b.data && a.rows == b.rows && a.row_step == b.row_step &&
           a.col_step == b.col_step && a.type == b.type && x.unit == y.unit;
}

void mercer_pairs_prepare(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                          mercer_points x, mercer_points y, mercer_type precision) {
    plan_pairs(job, pairs, resolved, x, y, precision);
    /* A dry run has no pointers to compare, so it plans for two sides. */
    if (job->dry || pairs->direct || !are_the_same(x, y)) {
        mercer_describe_side(job, pairs, &pairs->y);
        mercer_pairs_prepare_x(job, pairs, x.values);
    } else {
        mercer_describe_both_sides(job, pairs);
    }
}
