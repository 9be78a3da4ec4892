/* Turns the engine's strips into kernel values, and repairs the few that rounding spoils. */
#include "gram/pairs.h"

typedef struct {
    const mercer_variant *simd;
    const mercer_pairs *pairs;
    size_t row, col; /* of `out` in the whole matrix */
    mercer_array out;
    bool sets_diagonal; /* its distances are 0, whatever the sums say */
    bool not_finite;    /* written by any thread */
} store_sink;

static const void *entry_of(const void *data, size_t size, size_t index) {
    return data ? (const char *)data + index * size : NULL;
}

static mercer_real real_at(const void *data, mercer_type type, size_t index, mercer_real absent) {
    return data ? mercer_get(mercer_dense(data, 1, index + 1, type), 0, index) : absent;
}

static void note_not_finite(store_sink *sink) {
    __atomic_store_n(&sink->not_finite, true, __ATOMIC_RELAXED);
}

/* ---- Single entries ---- */

static void read_exactly(const mercer_variant *simd, const mercer_side *side, mercer_real scale,
                         size_t row, size_t col, mercer_array to) {
    const mercer_operand operand = {
        side->operand.values,
        MERCER_WIDE,
        {side->normalisers.centres, side->normalisers.scales, scale * side->ratio, NULL}};
    mercer_operand_read(simd, &operand, row, col, to);
}

mercer_real mercer_pairs_distance(const mercer_variant *simd, const mercer_pairs *pairs, size_t i,
                                  size_t j) {
    enum { RUN = MERCER_ALIGNMENT * 4 };
    const mercer_real_kernels *const kernels = mercer_reals_of(simd, MERCER_WIDE);
    /* Shrinking comes before the subtraction and growing after it, so that neither overflows. */
    const mercer_real before = pairs->rescale < 1 ? pairs->rescale : 1;
    const size_t length = pairs->y.operand.values.cols;
    mercer_real x[RUN], y[RUN], total = 0;
    for (size_t k = 0; k < length; k += RUN) {
        const size_t count = mercer_min(RUN, length - k);
        read_exactly(simd, &pairs->x, before, i, k, mercer_dense(x, 1, count, MERCER_WIDE));
        read_exactly(simd, &pairs->y, before, j, k, mercer_dense(y, 1, count, MERCER_WIDE));
        kernels->blend(x, 1, y, MERCER_WIDE, -1, 0, count);
        total += kernels->moments(x, MERCER_WIDE, count, 0, pairs->rescale / before).squares;
    }
    return total;
}

static mercer_real recomputed(const store_sink *sink, size_t i, size_t j) {
    const mercer_pairs *const pairs = sink->pairs;
    mercer_real value[MERCER_ALIGNMENT / sizeof(mercer_real)] = {
        mercer_pairs_distance(sink->simd, pairs, sink->row + i, sink->col + j)};
    const mercer_finish one = {.function = pairs->finish.function,
                               .scale = pairs->weight,
                               .sums = value,
                               .out = value,
                               .rows = 1,
                               .cols = 1,
                               .reach = 1};
    mercer_reals_of(sink->simd, MERCER_WIDE)->finish(&one);
    return value[0];
}

/* As the finish kernel decides, but also right when the error in `a` is large or not finite. */
static bool is_doubtful(const mercer_pairs *pairs, mercer_real a, mercer_real offsets,
                        mercer_real value) {
    const mercer_real size = REAL_MATH(fabs)(offsets), error = pairs->rounding * size;
    if (pairs->finish.function == MERCER_FINISH_DISTANCE)
        return !(a >= pairs->finish.closeness * size) || !isfinite(a);
    const mercer_real negligible = -40;
    if (a + error < negligible)
        return false;
    return !(error < REAL(0.05) && size * value <= pairs->finish.doubt && a <= -error);
}

static mercer_real sum_at(const mercer_finish *finish, mercer_type type, size_t i, size_t j) {
    const size_t index = i * finish->sums_stride + j;
    if (!finish->integers)
        return real_at(finish->sums, type, index, 0);
    /* Only normalised bytes can be doubtful, and their one term is that of the bias. */
    const uint32_t term = finish->col_terms ? finish->col_terms[j] : 0;
    return (mercer_real)(((const uint32_t *)finish->sums)[index] + term);
}

static void repair_entries(store_sink *sink, const mercer_strip *strip, const mercer_finish *finish,
                           size_t i, size_t start, size_t end) {
    const mercer_pairs *const pairs = sink->pairs;
    const mercer_type type = pairs->precision;
    const mercer_real scale = finish->scale * real_at(finish->row_scales, type, i, 1);
    const mercer_real offset = real_at(finish->row_offsets, type, i, 0);
    const size_t row = strip->row + i;
    for (size_t j = start; j < end; j++) {
        const mercer_real offsets = offset + real_at(finish->col_offsets, type, j, 0);
        const mercer_real a =
            sum_at(finish, type, i, j) * scale * real_at(finish->col_scales, type, j, 1) + offsets;
        if (!is_doubtful(pairs, a, offsets, mercer_get(sink->out, row, strip->col + j)))
            continue;
        mercer_set(sink->out, row, strip->col + j, recomputed(sink, row, strip->col + j));
        if (!isfinite(mercer_get(sink->out, row, strip->col + j)))
            note_not_finite(sink);
    }
}

/* Finishes a flagged row again in short runs, to find the few that need a closer look. */
static void repair_row(store_sink *sink, const mercer_strip *strip, const mercer_finish *finish,
                       size_t i) {
    enum { RUN = 32 };
    const size_t size = mercer_type_size(sink->pairs->precision),
                 width = mercer_strip_width(strip, i);
    mercer_finish run = *finish;
    run.rows = 1;
    run.reach = RUN;
    run.row_scales = entry_of(finish->row_scales, size, i);
    run.row_offsets = entry_of(finish->row_offsets, size, i);
    for (size_t j = 0; j < width; j += RUN) {
        run.cols = mercer_min(RUN, width - j);
        run.col_scales = entry_of(finish->col_scales, size, j);
        run.col_terms = entry_of(finish->col_terms, sizeof(uint32_t), j);
        run.col_offsets = entry_of(finish->col_offsets, size, j);
        run.sums = entry_of(finish->sums, finish->integers ? sizeof(int32_t) : size,
                            i * finish->sums_stride + j);
        run.out = mercer_at(sink->out, strip->row + i, strip->col + j);
        if (mercer_reals_of(sink->simd, sink->pairs->precision)->finish(&run))
            repair_entries(sink, strip, finish, i, j, j + run.cols);
    }
}

/* The finish kernel cannot judge a row whose offsets are so large that `a` may be far out. */
static void repair_strip(store_sink *sink, const mercer_strip *strip, const mercer_finish *finish,
                         uint32_t doubtful) {
    const mercer_pairs *const pairs = sink->pairs;
    const mercer_real limit =
        finish->function == MERCER_FINISH_EXP ? REAL(0.05) / pairs->rounding : REAL(FLT_MAX / 4);
    const bool all_safe = pairs->x.largest_offset + pairs->y.largest_offset < limit;
    for (size_t i = 0; (doubtful || !all_safe) && i < strip->rows; i++) {
        const mercer_real offset = real_at(finish->row_offsets, pairs->precision, i, 0);
        if (!(REAL_MATH(fabs)(offset) + pairs->y.largest_offset < limit))
            repair_entries(sink, strip, finish, i, 0, mercer_strip_width(strip, i));
        else if (doubtful >> i & 1)
            repair_row(sink, strip, finish, i);
    }
}

/* The direct path cannot rescale, so at an extreme sigma its one row of sums is of no use. */
static void recompute_strip(const store_sink *sink, const mercer_strip *strip) {
    for (size_t j = strip->col; j < strip->col + mercer_strip_width(strip, 0); j++)
        mercer_set(sink->out, strip->row, j, recomputed(sink, strip->row, j));
}

/* ---- Strips ---- */

static void add_wide_terms(const store_sink *sink, const mercer_strip *strip, mercer_array to) {
    const mercer_pairs *const pairs = sink->pairs;
    const uint64_t *const x = pairs->x.terms, *const y = pairs->y.terms;
    const size_t row = sink->row + strip->row, col = sink->col + strip->col;
    for (size_t i = 0; i < strip->rows; i++) {
        const uint64_t *const sums = (const uint64_t *)strip->sums + i * strip->stride;
        for (size_t j = 0; j < strip->cols; j++) {
            uint64_t sum = pairs->factor * sums[j] + (x ? x[row + i] : 0) + (y ? y[col + j] : 0);
            if (pairs->x.totals)
                sum -= pairs->x.totals[row + i] * pairs->y.totals[col + j];
            mercer_set(to, i, j, mercer_real_of(sum));
        }
    }
}

/* Leaves the sums as the finish kernel takes them: int32_t, or the working precision. */
static void settle_sums(store_sink *sink, const mercer_strip *strip, mercer_finish *finish) {
    const mercer_type precision = sink->pairs->precision;
    const mercer_array spare = {strip->spare,        strip->rows, strip->cols,
                                strip->spare_stride, 1,           precision};
    finish->sums = strip->sums;
    finish->sums_stride = strip->stride;
    finish->integers = strip->type == MERCER_I32;
    if (finish->integers) {
        finish->factor = (uint32_t)sink->pairs->factor;
        finish->row_terms =
            entry_of(sink->pairs->x.terms, sizeof(uint32_t), sink->row + strip->row);
        finish->col_terms =
            entry_of(sink->pairs->y.terms, sizeof(uint32_t), sink->col + strip->col);
    } else if (strip->type != precision) {
        if (strip->type == MERCER_U64)
            add_wide_terms(sink, strip, spare);
        else
            mercer_convert(sink->simd, spare,
                           mercer_dense(strip->sums, 1, strip->cols, strip->type));
        finish->sums = spare.data;
        finish->sums_stride = spare.row_step;
    }
    /* These have had no norms in which a NaN would have shown. */
    if (sink->pairs->sums_distances && sink->pairs->type != MERCER_U8 &&
        mercer_reals_of(sink->simd, precision)
                ->moments(finish->sums, precision, strip->cols, 0, 0)
                .total != 0)
        note_not_finite(sink);
}

static void set_diagonal(const store_sink *sink, const mercer_strip *strip) {
    const size_t end = mercer_min(strip->row + strip->rows, strip->col + strip->cols);
    for (size_t i = mercer_max(strip->row, strip->col); i < end; i++)
        mercer_set(sink->out, i, i, sink->pairs->finish.function == MERCER_FINISH_EXP);
}

static void store_strip(void *state, const mercer_strip *whole) {
    store_sink *const sink = state;
    const mercer_pairs *const pairs = sink->pairs;
    mercer_strip strip = *whole;
    strip.reach -= sink->sets_diagonal;
    const size_t size = mercer_type_size(pairs->precision);
    mercer_finish finish = pairs->finish;
    finish.row_scales = entry_of(pairs->x.scales, size, sink->row + strip.row);
    finish.row_offsets = entry_of(pairs->x.offsets, size, sink->row + strip.row);
    finish.col_scales = entry_of(pairs->y.scales, size, sink->col + strip.col);
    finish.col_offsets = entry_of(pairs->y.offsets, size, sink->col + strip.col);
    finish.out = mercer_at(sink->out, strip.row, strip.col);
    finish.out_stride = sink->out.row_step;
    if (pairs->x.largest_offset + pairs->y.largest_offset <= finish.doubt)
        finish.doubt = 0; /* no entry can be past it */
    finish.rows = strip.rows;
    finish.cols = strip.cols;
    finish.reach = strip.reach;
    settle_sums(sink, &strip, &finish);

    const uint32_t doubtful = mercer_reals_of(sink->simd, pairs->precision)->finish(&finish);
    if (pairs->of_distance && !pairs->sums_distances)
        repair_strip(sink, &strip, &finish, doubtful);
    else if (pairs->rescale != 1)
        recompute_strip(sink, &strip);
    else if (doubtful && !pairs->of_distance)
        note_not_finite(sink);
    if (sink->sets_diagonal)
        set_diagonal(sink, &strip);
}

static void explain_not_finite(mercer_job *job, const mercer_pairs *pairs) {
    mercer_require_finite(job, pairs->y.operand.values, "the input");
    mercer_require_finite(job, pairs->x.operand.values, "the first input");
    if (pairs->finish.function != MERCER_FINISH_EXP) /* where an infinite distance gives 0 */
        mercer_fail(job, MERCER_ERROR_OVERFLOW,
                    "the kernel's values overflow %s: normalise the samples (--normalize unit)%s",
                    mercer_type_name(pairs->precision),
                    pairs->precision == MERCER_F32 ? " or use f64" : " or scale them down");
}

void mercer_pairs_store(mercer_job *job, const mercer_pairs *pairs, size_t row, size_t col,
                        mercer_array out, mercer_fill fill) {
    const bool lower = fill != MERCER_FILL_ALL;
    store_sink sink = {job->simd, pairs, row, col, out, lower && pairs->of_distance, false};
    const mercer_multiplication work = {
        .x = mercer_operand_rows(pairs->x.operand, row, out.rows),
        .y = mercer_operand_rows(pairs->y.operand, col, out.cols),
        .type = pairs->type,
        .wide_sums = pairs->wide_sums,
        .lower = lower,
        .direct = pairs->direct,
        .distance = pairs->sums_distances,
        .packed = pairs->packed,
        .out = &out,
        .mirror = fill == MERCER_FILL_SYMMETRIC,
        .consume = store_strip,
        .state = &sink,
    };
    mercer_engine_run(job, &work);
    if (sink.not_finite)
        explain_not_finite(job, pairs);
}

void mercer_kernel_matrix(mercer_job *job, const mercer_kernel *resolved, mercer_points x,
                          mercer_points y, mercer_array out, mercer_fill fill) {
    const size_t mark = mercer_mark(job);
    mercer_pairs pairs;
    mercer_pairs_prepare(job, &pairs, resolved, x, y, out.type);
    mercer_pairs_store(job, &pairs, 0, 0, out, fill);
    mercer_release(job, mark);
}
