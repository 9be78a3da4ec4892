/* Finds what a kernel needs to know of each sample: its sums, scale and norm. */
#include "gram/pairs.h"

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

/* Work on one side's samples, which threads share in bands. */
typedef struct {
    const mercer_variant *simd;
    const mercer_pairs *pairs;
    const mercer_side *side, *twin; /* the twin is NULL, or x with the same samples as y */
    uint64_t bias;
    mercer_array scratch; /* a row for each worker */
} side_work;

enum { SIDE_BAND = 16 };

/* Reading a byte takes about as long as two multiply-adds do in a tile. */
static size_t side_workers(const mercer_job *job, mercer_array values) {
    return mercer_workers(
        job, mercer_times(values.rows * values.cols, 2 * mercer_type_size(values.type)));
}

static void find_largest_offset(const mercer_job *job, const mercer_pairs *pairs,
                                mercer_side *side) {
    if (!side || !side->offsets || !mercer_live(job))
        return;
    const mercer_moments moments =
        mercer_reals(job, pairs->precision)
            ->moments(side->offsets, pairs->precision, side->operand.values.rows, 0, 1);
    side->largest_offset = isfinite(moments.total) ? moments.largest : (mercer_real)INFINITY;
}

/* ---- Bytes ---- */

typedef struct {
    uint64_t total, squares;
} byte_moments;

static byte_moments byte_moments_of(const mercer_variant *simd, mercer_array values, size_t i) {
    byte_moments moments = {0, 0};
    for (size_t k = 0; k < values.cols; k += MERCER_BYTE_RUN) {
        uint32_t total, squares;
        simd->u8->moments(mercer_at(values, i, k), mercer_min(MERCER_BYTE_RUN, values.cols - k),
                          &total, &squares);
        moments.total += total;
        moments.squares += squares;
    }
    return moments;
}

/* With zscore, d x.y - total(x) total(y) is d times the product of the centred samples. */
static void describe_byte_row(const mercer_pairs *pairs, const mercer_side *side, size_t i,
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
        set_per_row(pairs, side->offsets, i, moments.squares ? pairs->weight : 0);
}

static void take_byte_side(mercer_job *job, const mercer_pairs *pairs, mercer_side *side,
                           bool biased) {
    const size_t size = mercer_type_size(pairs->precision);
    const bool has_terms = !pairs->direct && (pairs->sums_distances || biased);
    side->terms = take_per_row(job, side, has_terms, pairs->wide_sums ? 8 : 4);
    side->totals = take_per_row(job, side, mercer_is_zscore(pairs), sizeof *side->totals);
    side->scales = take_per_row(job, side, mercer_is_normalised(pairs), size);
    side->offsets =
        take_per_row(job, side, mercer_is_normalised(pairs) && pairs->of_distance, size);
    if (mercer_is_normalised(pairs) && pairs->of_distance)
        side->normalisers =
            mercer_normalisers_of(job, side->operand.values, pairs->kernel.normalize);
}

static void describe_byte_band(void *argument, size_t band, size_t worker) {
    const side_work *const work = argument;
    const mercer_array values = work->side->operand.values;
    (void)worker;
    for (size_t i = band * SIDE_BAND; i < mercer_min(values.rows, (band + 1) * SIDE_BAND); i++) {
        const byte_moments moments = byte_moments_of(work->simd, values, i);
        describe_byte_row(work->pairs, work->side, i, moments, work->bias);
        if (work->twin)
            describe_byte_row(work->pairs, work->twin, i, moments, 0);
    }
}

/* Describes `side`, and with it `twin`, which is NULL or x with the same samples as y. */
static void describe_bytes(mercer_job *job, const mercer_pairs *pairs, mercer_side *side,
                           mercer_side *twin) {
    const bool biased = side == &pairs->y && job->simd->u8->biased && !pairs->direct;
    take_byte_side(job, pairs, side, biased);
    if (twin)
        take_byte_side(job, pairs, twin, false);
    const mercer_array values = side->operand.values;
    side_work work = {job->simd, pairs, side, twin, biased ? 128 : 0, {0}};
    if (side->terms || side->scales)
        mercer_parallel(job, side_workers(job, values), mercer_ceil_div(values.rows, SIDE_BAND),
                        describe_byte_band, &work);
    find_largest_offset(job, pairs, side);
    find_largest_offset(job, pairs, twin);
}

/* ---- Floats ---- */

/* Whether a Gaussian's error bound has room for the mean, so that rows can be read in place. */
static bool is_near_origin(const mercer_job *job, const mercer_pairs *pairs, mercer_array mean) {
    if (mercer_is_normalised(pairs) || pairs->rescale != 1 || pairs->x.ratio != 1 ||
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

static void measure_band(void *argument, size_t band, size_t worker) {
    const side_work *const work = argument;
    const mercer_operand *const operand = &work->side->operand;
    const size_t first = band * SIDE_BAND,
                 count = mercer_min(SIDE_BAND, operand->values.rows - first);
    mercer_real norms[SIDE_BAND] = {0};
    if (!mercer_is_normalised(work->pairs) && operand->adjustment.scale == 1) {
        mercer_dots(work->simd, operand->adjusted_in, norms, operand->adjustment.shifts,
                    mercer_rows(operand->values, first, count), true);
    } else {
        const mercer_array row = mercer_rows(work->scratch, worker, 1);
        for (size_t i = 0; i < count; i++) {
            mercer_operand_read(work->simd, operand, first + i, 0, row);
            mercer_dots(work->simd, row.type, &norms[i], row.data, row, false);
        }
    }
    for (size_t i = 0; i < count; i++)
        set_per_row(work->pairs, work->side->offsets, first + i, work->pairs->weight * norms[i]);
}

static void measure_norms(mercer_job *job, const mercer_pairs *pairs, mercer_side *side) {
    const mercer_array values = side->operand.values;
    side->offsets = take_per_row(job, side, true, mercer_type_size(pairs->precision));
    const size_t mark = mercer_mark(job), workers = side_workers(job, values);
    side_work work = {.simd = job->simd, .pairs = pairs, .side = side};
    work.scratch = mercer_take_padded(job, workers, values.cols, pairs->precision);
    mercer_parallel(job, workers, mercer_ceil_div(values.rows, SIDE_BAND), measure_band, &work);
    mercer_release(job, mark);
    find_largest_offset(job, pairs, side);
    if (!isfinite(side->largest_offset))
        mercer_require_finite(job, values, side == &pairs->y ? "the input" : "the first input");
}

/* Values are adjusted in the working precision only if that loses nothing before the shift. */
static mercer_type adjustment_type(const mercer_pairs *pairs) {
    const bool plain = !mercer_is_normalised(pairs) && pairs->rescale == 1 && pairs->x.ratio == 1 &&
                       pairs->x.operand.values.type != MERCER_F64 &&
                       pairs->y.operand.values.type != MERCER_F64;
    return plain ? pairs->precision : MERCER_WIDE;
}

static void describe_floats(mercer_job *job, mercer_pairs *pairs, mercer_side *side) {
    mercer_operand *const operand = &side->operand;
    operand->adjustment.scale = pairs->rescale * side->ratio;
    if (mercer_is_normalised(pairs))
        side->normalisers = mercer_normalisers_of(job, operand->values, pairs->kernel.normalize);
    if (pairs->direct && side == &pairs->y) { /* y is read as it is, so its scales come last */
        side->scales = take_per_row(job, side, mercer_is_normalised(pairs),
                                    mercer_type_size(pairs->precision));
        for (size_t i = 0; side->scales && i < operand->values.rows; i++)
            set_per_row(pairs, side->scales, i, side->normalisers.scales[i]);
        return;
    }
    operand->adjustment.centres = side->normalisers.centres;
    operand->adjustment.scales = side->normalisers.scales;
    const bool shifted = pairs->of_distance && !pairs->direct;
    if (shifted || mercer_is_normalised(pairs) || side->ratio != 1)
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

void mercer_describe_side(mercer_job *job, mercer_pairs *pairs, mercer_side *side) {
    if (pairs->type == MERCER_U8)
        describe_bytes(job, pairs, side, NULL);
    else
        describe_floats(job, pairs, side);
}

void mercer_describe_both_sides(mercer_job *job, mercer_pairs *pairs) {
    if (pairs->type == MERCER_U8) {
        pairs->x.operand = pairs->y.operand;
        describe_bytes(job, pairs, &pairs->y, &pairs->x);
    } else {
        describe_floats(job, pairs, &pairs->y);
        pairs->x = pairs->y;
    }
}
