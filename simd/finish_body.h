/* The kernel functions, applied to a strip of sums while it is in the nearest cache. */

/* What the loop is specialised for. */
typedef struct {
    mercer_finish_function function;
    unsigned degree;
    mercer_type source;
    bool cancels; /* there are offsets for the columns */
} TYPED(finish_kind);

typedef uint32_t TYPED(integers) __attribute__((vector_size(sizeof(uint32_t) * LANES)));

typedef struct {
    vec scale, offset, doubt, closeness;
    const void *sums, *col_scales, *col_offsets;
    void *out;
    const uint32_t *col_terms;
    uint32_t factor, term;
    bool doubts;
} TYPED(finish_row);

/* In place, by squaring; degree >= 1. */
INLINE void TYPED(power_batch)(vec *x, size_t count, unsigned degree) {
    vec base[TYPED(batch)];
    for (; degree % 2 == 0; degree /= 2)
        EACH(v, count, x[v] *= x[v]);
    EACH(v, count, base[v] = x[v]);
    while ((degree /= 2) != 0) {
        EACH(v, count, base[v] *= base[v]);
        if (degree % 2)
            EACH(v, count, x[v] *= base[v]);
    }
}

INLINE vec TYPED(finish_with_terms)(const TYPED(finish_row) * row, size_t k) {
    TYPED(integers) sums, terms;
    memcpy(&sums, (const uint32_t *)row->sums + k, sizeof sums);
    memcpy(&terms, row->col_terms + k, sizeof terms);
    sums = sums * row->factor + (terms + row->term);
    return vload_as(&sums, MERCER_I32);
}

/* Includes `excess`, which is above 0 or NaN where an entry is doubtful, in `risk`. */
INLINE vec TYPED(finish_judge)(TYPED(finish_kind) kind, vec risk, vec excess, size_t width) {
    if (width < LANES)
        excess = vselect_less(vindices(), vsplat((real)width), excess, vzero());
    if (kind.function == MERCER_FINISH_POWER)
        return risk + excess;
    return kind.cancels ? vmax(risk, excess) : risk;
}

/* Writes `count` vectors of `width` entries, and returns `risk` with theirs included. */
INLINE vec TYPED(finish_some)(TYPED(finish_kind) kind, const TYPED(finish_row) * row, size_t k,
                              size_t count, size_t width, vec risk) {
    vec a[TYPED(batch)], offsets[TYPED(batch)];
    if (kind.source == MERCER_I32 && row->col_terms)
        EACH(v, count, a[v] = TYPED(finish_with_terms)(row, k + v * LANES));
    else
        EACH(v, count, a[v] = TYPED(fetch)(row->sums, kind.source, k + v * LANES, LANES));
    if (row->col_scales)
        EACH(v, count, a[v] *= TYPED(fetch)(row->col_scales, REAL_TYPE, k + v * LANES, width));
    EACH(v, count, offsets[v] = row->offset);
    if (kind.cancels)
        EACH(v, count,
             offsets[v] += TYPED(fetch)(row->col_offsets, REAL_TYPE, k + v * LANES, width));
    EACH(v, count, a[v] = vfma(a[v], row->scale, offsets[v]));

    if (kind.function == MERCER_FINISH_POWER) {
        TYPED(power_batch)(a, count, kind.degree);
        EACH(v, count, risk = TYPED(finish_judge)(kind, risk, a[v] - a[v], width));
    } else if (kind.function == MERCER_FINISH_DISTANCE) {
        EACH(v, count,
             risk =
                 TYPED(finish_judge)(kind, risk, vfma(offsets[v], row->closeness, -a[v]), width));
        EACH(v, count, a[v] = vmax(a[v], vzero()));
    } else { /* a positive `a` is close, so it needs no clamp */
        EACH(v, count,
             risk =
                 TYPED(finish_judge)(kind, risk, vfnma(offsets[v], row->closeness, a[v]), width));
        TYPED(exp_batch)(a, count);
        if (row->doubts)
            EACH(v, count,
                 risk =
                     TYPED(finish_judge)(kind, risk, vfnma(offsets[v], a[v], -row->doubt), width));
    }
    EACH(v, count, TYPED(put)(row->out, k + v * LANES, a[v], width));
    return risk;
}

INLINE TYPED(finish_row)
    TYPED(finish_row_at)(const mercer_finish *work, mercer_type source, size_t i) {
    TYPED(finish_row)
    row = {.scale = vsplat((real)work->scale),
           .offset = vsplat((real)work->offset),
           .doubt = vsplat((real)work->doubt),
           .closeness = vsplat((real)work->closeness),
           .sums = mercer_source_at(work->sums, source, i * work->sums_stride),
           .col_scales = work->col_scales,
           .col_offsets = work->col_offsets,
           .out = TYPED(place)(work->out, i * work->out_stride),
           .col_terms = work->col_terms,
           .factor = work->factor,
           .doubts = work->doubt != 0,
           .term = work->row_terms ? work->row_terms[i] : 0};
    if (work->row_scales)
        row.scale *= vbroadcast(mercer_source_at(work->row_scales, REAL_TYPE, i));
    if (work->row_offsets)
        row.offset += vbroadcast(mercer_source_at(work->row_offsets, REAL_TYPE, i));
    return row;
}

INLINE uint32_t TYPED(finish_strip)(const mercer_finish *work, TYPED(finish_kind) kind) {
    const size_t batch = (size_t)TYPED(batch) * LANES;
    uint32_t doubtful = 0;
    for (size_t i = 0; i < work->rows; i++) {
        const ptrdiff_t reach = work->reach + (ptrdiff_t)i;
        if (reach <= 0)
            continue;
        const size_t cols = (size_t)reach < work->cols ? (size_t)reach : work->cols;
        const TYPED(finish_row) row = TYPED(finish_row_at)(work, kind.source, i);
        vec risk = vzero();
        size_t k = 0;
        for (; BATCHED && k + batch <= cols; k += batch)
            risk = TYPED(finish_some)(kind, &row, k, TYPED(batch), LANES, risk);
        for (; k + LANES <= cols; k += LANES)
            risk = TYPED(finish_some)(kind, &row, k, 1, LANES, risk);
        if (k < cols)
            risk = TYPED(finish_some)(kind, &row, k, 1, cols - k, risk);
        const vec tiny = vsplat(REAL_BITS == 32 ? (real)FLT_MIN : (real)DBL_MIN);
        const vec safe = vselect_less(risk, tiny, vsplat(1), vzero());
        doubtful |= (uint32_t)vany_at_most(safe, vzero()) << i;
    }
    return doubtful;
}

INLINE uint32_t TYPED(finish_from)(const mercer_finish *work, mercer_type source) {
    typedef TYPED(finish_kind) kind;
    const bool cancels = work->col_offsets != NULL;
    if (!BATCHED)
        return TYPED(finish_strip)(work, (kind){work->function, work->degree, source, cancels});
    if (work->function == MERCER_FINISH_EXP && cancels)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_EXP, 0, source, true});
    if (work->function == MERCER_FINISH_EXP)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_EXP, 0, source, false});
    if (work->function == MERCER_FINISH_DISTANCE)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_DISTANCE, 0, source, cancels});
    if (work->degree == 1)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, 1, source, false});
    if (work->degree == 3)
        return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, 3, source, false});
    return TYPED(finish_strip)(work, (kind){MERCER_FINISH_POWER, work->degree, source, false});
}

static uint32_t TYPED(finish)(const mercer_finish *work) {
    return work->integers ? TYPED(finish_from)(work, MERCER_I32)
                          : TYPED(finish_from)(work, REAL_TYPE);
}
