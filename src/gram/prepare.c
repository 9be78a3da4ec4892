/* Turns a kernel and its samples into the scales, offsets and error bounds of gram/pairs.h. */
#include "gram/pack.h"
#include "gram/pairs.h"

static bool is_normalised(const mercer_pairs *pairs) {
    return pairs->kernel.normalize > MERCER_NORMALIZE_NONE;
}

static bool is_zscore(const mercer_pairs *pairs) {
    return pairs->kernel.normalize == MERCER_NORMALIZE_ZSCORE;
}

static void *take_per_row(mercer_job *job, const mercer_side *side, bool wanted, size_t size) {
    enum { VECTOR = 16 }; /* integer terms are read in whole vectors */
    const size_t rows = side->operand.values.rows;
    char *const data = wanted ? mercer_take(job, mercer_plus(rows, VECTOR), size) : NULL;
    if (data)
        memset(data + rows * size, 0, VECTOR * size);
    return data;
}

static void set_per_row(const mercer_pairs *pairs, void *data, size_t i, mercer_real value) {
    mercer_set(mercer_dense(data, 1, i + 1, pairs->precision), 0, i, value);
}

static void set_offset(const mercer_pairs *pairs, mercer_side *side, size_t i, mercer_real norm) {
    const mercer_real offset = pairs->weight * norm, size = REAL_MATH(fabs)(offset);
    set_per_row(pairs, side->offsets, i, offset);
    if (!(size <= side->largest_offset))
        side->largest_offset = isfinite(size) ? size : (mercer_real)INFINITY;
}

/* ---- Bytes ---- */

typedef struct {
    uint64_t total, squares;
} byte_moments;

static byte_moments byte_moments_of(const mercer_job *job, mercer_array values, size_t i) {
    byte_moments moments = {0, 0};
    for (size_t k = 0; k < values.cols; k += MERCER_BYTE_RUN) {
        uint32_t total, squares;
        job->simd->u8->moments(mercer_at(values, i, k),
                               mercer_min(MERCER_BYTE_RUN, values.cols - k), &total, &squares);
        moments.total += total;
        moments.squares += squares;
    }
    return moments;
}

/* With zscore, d x.y - total(x) total(y) is d times the product of the centred samples. */
static void describe_byte_row(const mercer_pairs *pairs, mercer_side *side, size_t i,
                              byte_moments moments, uint64_t bias) {
    const uint64_t term =
        (pairs->sums_distances ? moments.squares : 0) + pairs->factor * bias * moments.total;
    if (side->terms && pairs->wide_sums)
        ((uint64_t *)side->terms)[i] = term;
    else if (side->terms)
        ((uint32_t *)side->terms)[i] = (uint32_t)term;
    if (side->totals) {
        side->totals[i] = moments.total;
        moments.squares = pairs->factor * moments.squares - moments.total * moments.total;
    }
    if (side->scales)
        set_per_row(pairs, side->scales, i,
                    moments.squares ? 1 / REAL_MATH(sqrt)(mercer_real_of(moments.squares)) : 0);
    if (side->offsets)
        set_offset(pairs, side, i, moments.squares != 0);
}

static void take_byte_side(mercer_job *job, const mercer_pairs *pairs, mercer_side *side,
                           bool biased) {
    const size_t size = mercer_type_size(pairs->precision);
    const bool has_terms = !pairs->direct && (pairs->sums_distances || biased);
    side->terms = take_per_row(job, side, has_terms, pairs->wide_sums ? 8 : 4);
    side->totals = take_per_row(job, side, is_zscore(pairs), sizeof *side->totals);
    side->scales = take_per_row(job, side, is_normalised(pairs), size);
    side->offsets = take_per_row(job, side, is_normalised(pairs) && pairs->of_distance, size);
    if (is_normalised(pairs) && pairs->of_distance)
        side->normalisers =
            mercer_normalisers_of(job, side->operand.values, pairs->kernel.normalize);
}

/* Describes `side`, and with it `twin`, which is NULL or x with the same samples as y. */
static void describe_bytes(mercer_job *job, const mercer_pairs *pairs, mercer_side *side,
                           mercer_side *twin) {
    const bool biased = side == &pairs->y && job->simd->u8->biased && !pairs->direct;
    take_byte_side(job, pairs, side, biased);
    if (twin)
        take_byte_side(job, pairs, twin, false);
    const mercer_array values = side->operand.values;
    for (size_t i = 0; mercer_live(job) && (side->terms || side->scales) && i < values.rows; i++) {
        const byte_moments moments = byte_moments_of(job, values, i);
        describe_byte_row(pairs, side, i, moments, biased ? 128 : 0);
        if (twin)
            describe_byte_row(pairs, twin, i, moments, 0);
    }
}

/* ---- Floats ---- */

/* Whether a Gaussian's error bound has room for the mean, so that rows can be read in place. */
static bool is_near_origin(const mercer_job *job, const mercer_pairs *pairs, mercer_array mean) {
    if (is_normalised(pairs) || pairs->rescale != 1 || pairs->x.ratio != 1 ||
        mean.type != pairs->precision)
        return false;
    const mercer_real norm =
        mercer_reals(job, mean.type)->moments(mean.data, mean.type, mean.cols, 0, 1).squares;
    return 2 * REAL_MATH(fabs)(pairs->weight) * norm < pairs->finish.doubt / 4;
}

/* Distances do not change with a shift, and cancel least about the mean. That of a few samples is
 * nearly as good. */
static void choose_shift(mercer_job *job, mercer_pairs *pairs, mercer_operand *y) {
    enum { SAMPLES = 8 };
    const size_t count = mercer_min(SAMPLES, y->values.rows);
    /* Sized for either type, as that may follow from a sigma which a dry run does not know. */
    mercer_array shift = mercer_take_array(job, 1, y->values.cols, MERCER_WIDE);
    const size_t mark = mercer_mark(job);
    mercer_array row = mercer_take_array(job, 1, shift.cols, MERCER_WIDE);
    shift.type = row.type = y->adjusted_in;
    mercer_zero(job, shift);
    for (size_t i = 0; mercer_live(job) && i < count; i++) {
        mercer_operand_read(job->simd, y, i * (y->values.rows / count), 0, row);
        mercer_blend(job, shift, 1, row, 1 / (mercer_real)count);
    }
    mercer_release(job, mark);
    y->adjustment.shifts = shift.data;
    pairs->needs_no_shift = mercer_live(job) && is_near_origin(job, pairs, shift);
    if (pairs->needs_no_shift)
        mercer_zero(job, shift);
}

static void measure_norms(mercer_job *job, const mercer_pairs *pairs, mercer_side *side) {
    enum { BAND = 16 };
    const mercer_operand *const operand = &side->operand;
    const mercer_array values = operand->values;
    const bool only_shifted = !is_normalised(pairs) && operand->adjustment.scale == 1;
    side->offsets = take_per_row(job, side, true, mercer_type_size(pairs->precision));
    const size_t mark = mercer_mark(job);
    const mercer_array row = mercer_take_array(job, 1, values.cols, pairs->precision);
    for (size_t first = 0; mercer_live(job) && first < values.rows; first += BAND) {
        const size_t count = mercer_min(BAND, values.rows - first);
        mercer_real norms[BAND] = {0};
        if (only_shifted)
            mercer_dots(job->simd, operand->adjusted_in, norms, operand->adjustment.shifts,
                        mercer_rows(values, first, count), true);
        for (size_t i = 0; !only_shifted && i < count; i++) {
            mercer_operand_read(job->simd, operand, first + i, 0, row);
            mercer_dots(job->simd, row.type, &norms[i], row.data, row, false);
        }
        for (size_t i = 0; i < count; i++)
            set_offset(pairs, side, first + i, norms[i]);
    }
    mercer_release(job, mark);
    if (!isfinite(side->largest_offset))
        mercer_require_finite(job, values, side == &pairs->y ? "the input" : "the first input");
}

/* Values are adjusted in the working precision only if that loses nothing before the shift. */
static mercer_type adjustment_type(const mercer_pairs *pairs) {
    const bool plain = !is_normalised(pairs) && pairs->rescale == 1 && pairs->x.ratio == 1 &&
                       pairs->x.operand.values.type != MERCER_F64 &&
                       pairs->y.operand.values.type != MERCER_F64;
    return plain ? pairs->precision : MERCER_WIDE;
}

static void describe_floats(mercer_job *job, mercer_pairs *pairs, mercer_side *side) {
    mercer_operand *const operand = &side->operand;
    operand->adjustment.scale = pairs->rescale * side->ratio;
    if (is_normalised(pairs))
        side->normalisers = mercer_normalisers_of(job, operand->values, pairs->kernel.normalize);
    if (pairs->direct && side == &pairs->y) { /* y is read as it is, so its scales come last */
        side->scales =
            take_per_row(job, side, is_normalised(pairs), mercer_type_size(pairs->precision));
        for (size_t i = 0; side->scales && i < operand->values.rows; i++)
            set_per_row(pairs, side->scales, i, side->normalisers.scales[i]);
        return;
    }
    operand->adjustment.centres = side->normalisers.centres;
    operand->adjustment.scales = side->normalisers.scales;
    const bool shifted = pairs->of_distance && !pairs->direct;
    if (shifted || is_normalised(pairs) || side->ratio != 1)
        operand->adjusted_in = adjustment_type(pairs);
    if (!shifted)
        return;
    if (side == &pairs->y)
        choose_shift(job, pairs, operand);
    operand->adjustment.shifts = pairs->y.operand.adjustment.shifts;
    measure_norms(job, pairs, side);
    if (pairs->needs_no_shift)
        operand->adjusted_in = 0;
}

/* ---- The plan ---- */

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
    if (pairs->type != MERCER_U8 && !is_normalised(pairs))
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
                       pairs->x.ratio == 1 && !(is_zscore(pairs) && length > longest_zscore);
    pairs->type = bytes ? MERCER_U8 : pairs->precision;
    if (pairs->of_distance)
        weigh_distances(pairs, is_normalised(pairs) ? 1 : y.unit);
    const bool needs_adjusting = is_zscore(pairs) || (is_normalised(pairs) && pairs->of_distance);
    pairs->direct = x.values.rows <= mercer_blocking_for(job, pairs->type).direct_rows &&
                    (bytes || !needs_adjusting);
    if (pairs->direct && !bytes && (x.values.type == MERCER_F64 || y.values.type == MERCER_F64))
        pairs->type = MERCER_WIDE;
    pairs->sums_distances = pairs->of_distance && !is_normalised(pairs) && (bytes || pairs->direct);
    pairs->wide_sums = bytes && (pairs->direct || is_zscore(pairs) || length > MERCER_BYTE_RUN);
    pairs->factor = is_zscore(pairs)                          ? length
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
    finish->scale = (poly ? kernel->gamma : 1) * (is_normalised(pairs) ? 1 : unit * unit);
    finish->offset = poly ? kernel->coef0 : 0;
}

static void plan_pairs(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                       mercer_points x, mercer_points y, mercer_type precision) {
    *pairs = (mercer_pairs){.kernel = *resolved, .precision = precision, .rescale = 1};
    pairs->of_distance =
        resolved->type == MERCER_KERNEL_GAUSSIAN || resolved->type == MERCER_KERNEL_DISTANCE;
    pairs->x.operand.values = x.values;
    pairs->y.operand.values = mercer_contiguous(job, y.values);
    pairs->x.ratio = is_normalised(pairs) || x.unit == y.unit ? 1 : x.unit / y.unit;
    pairs->y.ratio = 1;
    choose_path(job, pairs, x, y);
    describe_function(job, pairs, y.unit);
}

static void describe_side(mercer_job *job, mercer_pairs *pairs, mercer_side *side) {
    if (pairs->type == MERCER_U8)
        describe_bytes(job, pairs, side, NULL);
    else
        describe_floats(job, pairs, side);
}

void mercer_pairs_prepare_y(mercer_job *job, mercer_pairs *pairs, const mercer_kernel *resolved,
                            mercer_points x, mercer_points y, mercer_type precision) {
    plan_pairs(job, pairs, resolved, x, y, precision);
    describe_side(job, pairs, &pairs->y);
}

void mercer_pairs_prepare_x(mercer_job *job, mercer_pairs *pairs, mercer_array x) {
    pairs->x.operand.values = mercer_contiguous(job, x);
    describe_side(job, pairs, &pairs->x);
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
        describe_side(job, pairs, &pairs->y);
        mercer_pairs_prepare_x(job, pairs, x.values);
    } else if (pairs->type == MERCER_U8) {
        pairs->x.operand = pairs->y.operand;
        describe_bytes(job, pairs, &pairs->y, &pairs->x);
    } else {
        describe_floats(job, pairs, &pairs->y);
        pairs->x = pairs->y;
    }
}
