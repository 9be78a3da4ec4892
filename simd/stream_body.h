/* Kernels that pass once over rows: conversion, transposition, sums and unpacked products. */

/* Calls function(type, ...) with the source type as a constant. */
#define FOR_SOURCE(type, function, ...)                                                            \
    ((type) == MERCER_U8    ? function(MERCER_U8, __VA_ARGS__)                                     \
     : (type) == MERCER_F32 ? function(MERCER_F32, __VA_ARGS__)                                    \
                            : function(MERCER_F64, __VA_ARGS__))

INLINE void *TYPED(place)(void *data, size_t index) {
    return (char *)data + index * sizeof(real);
}

INLINE vec TYPED(fetch)(const void *data, mercer_type type, size_t index, size_t count) {
    return vload_part(mercer_source_at(data, type, index), type, count);
}

INLINE void TYPED(put)(void *data, size_t index, vec v, size_t count) {
    if (count == LANES)
        vstore(TYPED(place)(data, index), v);
    else
        vstore_first(TYPED(place)(data, index), v, count);
}

/* ---- stage ---- */

typedef struct {
    vec centre, scale;
    const void *shifts;
    bool adjusted;
} TYPED(row_adjustment);

/* `count` vectors of `width` values. */
INLINE void TYPED(stage_some)(void *to, const void *from, mercer_type type, size_t k, size_t count,
                              size_t width, const TYPED(row_adjustment) * row) {
    vec values[TYPED(batch)];
    EACH(v, count, values[v] = TYPED(fetch)(from, type, k + v * LANES, width));
    if (row->shifts)
        EACH(v, count,
             values[v] = vfma(values[v] - row->centre, row->scale,
                              -TYPED(fetch)(row->shifts, REAL_TYPE, k + v * LANES, width)));
    else if (row->adjusted)
        EACH(v, count, values[v] = (values[v] - row->centre) * row->scale);
    EACH(v, count, TYPED(put)(to, k + v * LANES, values[v], width));
}

INLINE void TYPED(stage_block)(mercer_type type, void *to, size_t to_stride, const void *from,
                               size_t from_stride, size_t rows, size_t cols,
                               const mercer_adjustment *adjustment) {
    const mercer_adjustment how = adjustment ? *adjustment : (mercer_adjustment){0};
    const size_t batch = (size_t)TYPED(batch) * LANES;
    TYPED(row_adjustment) row = {vzero(), vsplat((real)how.scale), how.shifts, adjustment != NULL};
    for (size_t i = 0; i < rows; i++) {
        if (how.scales) {
            row.centre = vbroadcast(mercer_source_at(how.centres, REAL_TYPE, i));
            row.scale = vbroadcast(mercer_source_at(how.scales, REAL_TYPE, i));
        }
        size_t k = 0;
        for (; BATCHED && k + batch <= cols; k += batch)
            TYPED(stage_some)(to, from, type, k, TYPED(batch), LANES, &row);
        for (; k + LANES <= cols; k += LANES)
            TYPED(stage_some)(to, from, type, k, 1, LANES, &row);
        if (k < cols)
            TYPED(stage_some)(to, from, type, k, 1, cols - k, &row);
        to = TYPED(place)(to, to_stride);
        from = mercer_source_at(from, type, from_stride);
    }
}

static void TYPED(stage)(void *to, size_t to_stride, const void *from, size_t from_stride,
                         mercer_type type, size_t rows, size_t cols,
                         const mercer_adjustment *adjustment) {
    FOR_SOURCE(type, TYPED(stage_block), to, to_stride, from, from_stride, rows, cols, adjustment);
}

/* ---- transpose ---- */

INLINE void TYPED(transpose_square)(char *to, size_t to_step, const char *from, size_t from_step,
                                    size_t rows, size_t cols) {
    if (LANES == 1) { /* a float register may alter the bits of a NaN */
        memcpy(to, from, sizeof(real));
        return;
    }
    vec square[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        square[i] = i < rows ? vload_part(from + i * from_step, REAL_TYPE, cols) : vzero();
    vtranspose(square);
    UNROLL
    for (size_t j = 0; j < LANES; j++)
        if (j < cols)
            TYPED(put)(to + j * to_step, 0, square[j], rows);
}

static void TYPED(transpose)(void *to, size_t to_stride, const void *from, size_t from_stride,
                             size_t rows, size_t cols) {
    const size_t to_step = to_stride * sizeof(real), from_step = from_stride * sizeof(real);
    for (size_t j = 0; j < cols; j += LANES) {
        for (size_t i = 0; i < rows; i += LANES) {
            char *const target = TYPED(place)(to, j * to_stride + i);
            const char *const source = mercer_source_at(from, REAL_TYPE, i * from_stride + j);
            const size_t height = rows - i < LANES ? rows - i : LANES;
            const size_t width = cols - j < LANES ? cols - j : LANES;
            if (height == LANES && width == LANES)
                TYPED(transpose_square)(target, to_step, source, from_step, LANES, LANES);
            else
                TYPED(transpose_square)(target, to_step, source, from_step, height, width);
        }
    }
}

/* ---- blend ---- */

typedef struct {
    bool kept;
    vec keep, scale, offset;
} TYPED(blend_weights);

INLINE void TYPED(blend_some)(void *to, const void *from, mercer_type type, size_t k, size_t count,
                              TYPED(blend_weights) weights) {
    const vec base = weights.kept
                         ? vfma(TYPED(fetch)(to, REAL_TYPE, k, count), weights.keep, weights.offset)
                         : weights.offset;
    TYPED(put)(to, k, vfma(TYPED(fetch)(from, type, k, count), weights.scale, base), count);
}

INLINE void TYPED(blend_row)(mercer_type type, void *to, const void *from, size_t count,
                             TYPED(blend_weights) weights) {
    size_t k = 0;
    for (; k + LANES <= count; k += LANES)
        TYPED(blend_some)(to, from, type, k, LANES, weights);
    if (k < count)
        TYPED(blend_some)(to, from, type, k, count - k, weights);
}

static void TYPED(blend)(void *to, mercer_real keep, const void *from, mercer_type type,
                         mercer_real scale, mercer_real offset, size_t count) {
    const TYPED(blend_weights)
        weights = {keep != 0, vsplat((real)keep), vsplat((real)scale), vsplat((real)offset)};
    if (type == MERCER_I32)
        TYPED(blend_row)(MERCER_I32, to, from, count, weights);
    else
        FOR_SOURCE(type, TYPED(blend_row), to, from, count, weights);
}

/* ---- moments ---- */

typedef struct {
    vec total, squares, largest;
} TYPED(running_moments);

INLINE void TYPED(moments_add)(TYPED(running_moments) * running, vec v) {
    running->total += v;
    running->squares = vfma(v, v, running->squares);
    running->largest = vmax(running->largest, vabs(v));
}

INLINE mercer_moments TYPED(moments_of)(mercer_type type, const void *row, size_t count, vec centre,
                                        vec scale) {
    TYPED(running_moments) even = {vzero(), vzero(), vzero()}, odd = even;
    size_t k = 0;
    for (; k + (size_t)2 * LANES <= count; k += (size_t)2 * LANES) {
        TYPED(moments_add)(&even, (TYPED(fetch)(row, type, k, LANES) - centre) * scale);
        TYPED(moments_add)(&odd, (TYPED(fetch)(row, type, k + LANES, LANES) - centre) * scale);
    }
    for (; k < count; k += LANES) {
        const size_t left = count - k < LANES ? count - k : LANES;
        const vec v = (TYPED(fetch)(row, type, k, left) - centre) * scale;
        TYPED(moments_add)(&even, vselect_less(vindices(), vsplat((real)left), v, vzero()));
    }
    return (mercer_moments){vsum(even.total + odd.total), vsum(even.squares + odd.squares),
                            vhighest(vmax(even.largest, odd.largest))};
}

static mercer_moments TYPED(moments)(const void *row, mercer_type type, size_t count,
                                     mercer_real centre, mercer_real scale) {
    return FOR_SOURCE(type, TYPED(moments_of), row, count, vsplat((real)centre),
                      vsplat((real)scale));
}

/* ---- dots ---- */

enum { TYPED(dot_rows) = 4 };

INLINE void TYPED(dots_some)(vec sums[TYPED(dot_rows)], const void *x, const void *const *y,
                             mercer_type type, size_t k, size_t count, bool distance) {
    const vec probe = TYPED(fetch)(x, REAL_TYPE, k, count);
    UNROLL
    for (size_t j = 0; j < TYPED(dot_rows); j++) {
        const vec v = TYPED(fetch)(y[j], type, k, count);
        sums[j] = distance ? vfma(v - probe, v - probe, sums[j]) : vfma(v, probe, sums[j]);
    }
}

INLINE void TYPED(dots_group)(mercer_type type, vec sums[TYPED(dot_rows)], const void *x,
                              const void *const *y, size_t count, bool distance) {
    size_t k = 0;
    for (; k + LANES <= count; k += LANES)
        TYPED(dots_some)(sums, x, y, type, k, LANES, distance);
    if (k < count)
        TYPED(dots_some)(sums, x, y, type, k, count - k, distance);
}

static void TYPED(dots)(mercer_real *out, const void *x, const void *y, mercer_type type,
                        size_t y_stride, size_t rows, size_t count, bool distance) {
    for (size_t first = 0; first < rows; first += TYPED(dot_rows)) {
        const void *group[TYPED(dot_rows)];
        vec sums[TYPED(dot_rows)];
        UNROLL
        for (size_t j = 0; j < TYPED(dot_rows); j++) {
            const size_t row = first + j < rows ? first + j : first;
            group[j] = mercer_source_at(y, type, row * y_stride);
            sums[j] = vzero();
        }
        if (distance)
            FOR_SOURCE(type, TYPED(dots_group), sums, x, group, count, true);
        else
            FOR_SOURCE(type, TYPED(dots_group), sums, x, group, count, false);
        UNROLL
        for (size_t j = 0; j < TYPED(dot_rows); j++)
            if (first + j < rows)
                out[first + j] += vsum(sums[j]);
    }
}

static size_t TYPED(find_at_most)(const void *values, size_t count, mercer_real limit) {
    const vec limits = vsplat((real)limit);
    size_t k = 0;
    while (k + LANES <= count && !vany_at_most(TYPED(fetch)(values, REAL_TYPE, k, LANES), limits))
        k += LANES;
    while (k < count && !vany_at_most(vbroadcast(mercer_source_at(values, REAL_TYPE, k)), limits))
        k++;
    return k;
}

static mercer_real TYPED(least)(const void *values, size_t count) {
    vec least = vbroadcast(values);
    size_t k = 0;
    for (; k + LANES <= count; k += LANES)
        least = vmin(least, TYPED(fetch)(values, REAL_TYPE, k, LANES));
    if (k < count)
        least = vselect_less(vindices(), vsplat((real)(count - k)),
                             vmin(least, TYPED(fetch)(values, REAL_TYPE, k, count - k)), least);
    return -vhighest(-least);
}

#undef FOR_SOURCE
