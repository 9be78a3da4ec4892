/* The kernel functions, applied to a strip of sums while it is in the nearest cache. */

/* What the loop is specialised for. */
typedef struct {
    mercer_finish_function function;
    unsigned degree;
    mercer_type source;
} TYPED(finish_kind);

typedef struct {
    const void *sums, *col_scales, *col_offsets;
    void *out;
    vec scale, offset, doubt, closeness;
} TYPED(finish_row);

/* By squaring; degree >= 1. */
INLINE vec TYPED(power)(vec base, unsigned degree) {
    for (; degree % 2 == 0; degree /= 2)
        base *= base;
    vec result = base;
    while ((degree /= 2) != 0) {
        base *= base;
        if (degree % 2)
            result *= base;
    }
    return result;
}

/* Writes `count` entries, and returns `risk` with theirs included: above 0 or NaN if doubtful. */
INLINE vec TYPED(finish_some)(TYPED(finish_kind) kind, TYPED(finish_row) row, size_t k,
                              size_t count, vec risk) {
    vec scale = row.scale, offsets = row.offset;
    if (row.col_scales)
        scale *= TYPED(fetch)(row.col_scales, REAL_TYPE, k, count);
    if (row.col_offsets)
        offsets += TYPED(fetch)(row.col_offsets, REAL_TYPE, k, count);
    const vec a = vfma(TYPED(fetch)(row.sums, kind.source, k, LANES), scale, offsets);
    vec value, excess;
    if (kind.function == MERCER_FINISH_EXP) {
        value = vexp(vmin(a, vzero()));
        excess = vmax(vfnma(offsets, value, -row.doubt), vfnma(offsets, row.closeness, a));
    } else if (kind.function == MERCER_FINISH_DISTANCE) {
        value = vmax(a, vzero());
        excess = vfma(offsets, row.closeness, -value);
    } else {
        value = TYPED(power)(a, kind.degree);
        excess = value * vzero();
    }
    TYPED(put)(row.out, k, value, count);
    if (count < LANES)
        excess = vselect_less(vindices(), vsplat((real)count), excess, vzero());
    return kind.function == MERCER_FINISH_POWER ? risk + excess : vmax(risk, excess);
}

INLINE TYPED(finish_row)
    TYPED(finish_row_at)(const mercer_finish *work, mercer_type source, size_t i) {
    TYPED(finish_row)
    row = {mercer_source_at(work->sums, source, i * work->sums_stride),
           work->col_scales,
           work->col_offsets,
           TYPED(place)(work->out, i * work->out_stride),
           vsplat((real)work->scale),
           vsplat((real)work->offset),
           vsplat((real)work->doubt),
           vsplat((real)work->closeness)};
    if (work->row_scales)
        row.scale *= vbroadcast(mercer_source_at(work->row_scales, REAL_TYPE, i));
    if (work->row_offsets)
        row.offset += vbroadcast(mercer_source_at(work->row_offsets, REAL_TYPE, i));
    return row;
}

INLINE uint32_t TYPED(finish_strip)(const mercer_finish *work, TYPED(finish_kind) kind) {
    uint32_t doubtful = 0;
    for (size_t i = 0; i < work->rows; i++) {
        const ptrdiff_t reach = work->reach + (ptrdiff_t)i;
        if (reach <= 0)
            continue;
        const size_t cols = (size_t)reach < work->cols ? (size_t)reach : work->cols;
        const TYPED(finish_row) row = TYPED(finish_row_at)(work, kind.source, i);
        vec risk = vzero();
        size_t k = 0;
        for (; k + LANES <= cols; k += LANES)
            risk = TYPED(finish_some)(kind, row, k, LANES, risk);
        if (k < cols)
            risk = TYPED(finish_some)(kind, row, k, cols - k, risk);
        const vec tiny = vsplat(REAL_BITS == 32 ? (real)FLT_MIN : (real)DBL_MIN);
        const vec safe = vselect_less(risk, tiny, vsplat(1), vzero());
        doubtful |= (uint32_t)vany_at_most(safe, vzero()) << i;
    }
    return doubtful;
}

INLINE uint32_t TYPED(finish_from)(const mercer_finish *work, mercer_type source) {
    typedef TYPED(finish_kind) kind;
    if (work->function == MERCER_FINISH_EXP)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_EXP, 0, source});
    if (work->function == MERCER_FINISH_DISTANCE)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_DISTANCE, 0, source});
    if (work->degree == 1)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, 1, source});
    if (work->degree == 3)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, 3, source});
    return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, work->degree, source});
}

static uint32_t TYPED(finish)(const mercer_finish *work) {
    return work->integers ? TYPED(finish_from)(work, MERCER_I32)
                          : TYPED(finish_from)(work, REAL_TYPE);
}
