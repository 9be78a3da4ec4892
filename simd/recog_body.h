/* The kernels of recog_kernels.h. */

#include "recog_kernels.h"

INLINE size_t TYPED(lanes_left)(size_t k, size_t count) {
    return count - k < LANES ? count - k : LANES;
}

static void TYPED(roots)(void *to, const void *from, size_t count, bool add) {
    for (size_t k = 0; k < count; k += LANES) {
        const size_t some = TYPED(lanes_left)(k, count);
        const vec root = vsqrt(TYPED(fetch)(from, REAL_TYPE, k, some));
        TYPED(put)(to, k, add ? root + TYPED(fetch)(to, REAL_TYPE, k, some) : root, some);
    }
}

#ifndef MERCER_NO_TRAINING

/* Adds up to 256 rows, whose sums fit 16 bits. A constant `cols` lets the compiler vectorise. */
INLINE void TYPED(add_byte_block)(real *to, const uint8_t *from, size_t stride, size_t rows,
                                  size_t cols) {
    uint16_t sums[64] = {0};
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++)
            sums[j] = (uint16_t)(sums[j] + from[i * stride + j]);
    for (size_t j = 0; j < cols; j++)
        to[j] += (real)sums[j];
}

static void TYPED(byte_totals)(void *to, const uint8_t *from, size_t stride, size_t rows,
                               size_t cols) {
    real *const totals = memset(to, 0, cols * sizeof(real));
    for (size_t first = 0; first < rows; first += 256) {
        const uint8_t *const band = from + first * stride;
        const size_t some = rows - first < 256 ? rows - first : 256;
        size_t j = 0;
        for (; j + 64 <= cols; j += 64)
            TYPED(add_byte_block)(totals + j, band + j, stride, some, 64);
        for (; j + 16 <= cols; j += 16)
            TYPED(add_byte_block)(totals + j, band + j, stride, some, 16);
        TYPED(add_byte_block)(totals + j, band + j, stride, some, cols - j);
    }
}

#endif

/* ---- project ----
 * Lanes run over the lines, since there are too few components to fill them. */

#ifndef MERCER_NO_TRAINING

/* sums[j] = scale * the sum over k of rows[j][k] strip[k], for a group of j. Rows of `strip` and
 * `sums` are two vectors, of which the first `halves` are used. */
INLINE void TYPED(project_group)(mercer_vectors rows, const real *strip, real scale, real *sums,
                                 size_t first, size_t group, size_t halves) {
    const void *weights[10];
    vec low[10], high[10];
    UNROLL
    for (size_t j = 0; j < group; j++) {
        const size_t row = first + j < rows.count ? first + j : first;
        weights[j] = mercer_source_at(rows.data, REAL_TYPE, row * rows.length);
        low[j] = high[j] = vzero();
    }
    for (size_t k = 0; k < rows.length; k++, strip += 2 * LANES) {
        const vec left = vload(strip), right = vload(strip + LANES);
        UNROLL
        for (size_t j = 0; j < group; j++) {
            const vec weight = vbroadcast(mercer_source_at(weights[j], REAL_TYPE, k));
            low[j] = vfma(weight, left, low[j]);
            if (halves > 1)
                high[j] = vfma(weight, right, high[j]);
        }
    }
    UNROLL
    for (size_t j = 0; j < group; j++) {
        vstore(sums + (first + j) * 2 * LANES, low[j] * vsplat(scale));
        vstore(sums + (first + j) * 2 * LANES + LANES, high[j] * vsplat(scale));
    }
}

/* Either way there are 8 or 10 sums in flight. */
INLINE void TYPED(project_halves)(mercer_vectors rows, const real *strip, real scale, real *sums,
                                  size_t halves) {
    const size_t small = 8 / halves, large = 10 / halves;
    if ((rows.count + large - 1) / large * large <= (rows.count + small - 1) / small * small)
        for (size_t j = 0; j < rows.count; j += large)
            TYPED(project_group)(rows, strip, scale, sums, j, large, halves);
    else
        for (size_t j = 0; j < rows.count; j += small)
            TYPED(project_group)(rows, strip, scale, sums, j, small, halves);
}

static void TYPED(project_lines)(mercer_vectors rows, const real *strip, real scale, real *sums,
                                 size_t lines) {
    if (lines > LANES)
        TYPED(project_halves)(rows, strip, scale, sums, 2);
    else
        TYPED(project_halves)(rows, strip, scale, sums, 1);
}

/* values[j] = exp(2 gamma x.a_j - gamma |x|^2 - gamma |a_j|^2), for the lines x of the strip. */
static void TYPED(project_gaussians)(const mercer_projection *work, const real *strip, real *values,
                                     size_t lines) {
    const real gamma = (real)work->gamma, scale = (real)work->scale;
    TYPED(project_lines)(work->anchors, strip, 2 * gamma * scale, values, lines);
    vec squares[2] = {vzero(), vzero()};
    for (size_t k = 0; k < work->length; k++) {
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            const vec x = vload(strip + (2 * k + half) * LANES);
            squares[half] = vfma(x, x, squares[half]);
        }
    }
    for (size_t j = 0; j < work->anchors.count; j++) {
        const vec anchor = vsplat(gamma * (real)work->anchor_squares[j]);
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            real *const at = values + (2 * j + half) * LANES;
            const vec offset = vfma(vsplat(gamma * scale * scale), squares[half], anchor);
            vstore(at, vexp(vmin(vload(at) - offset, vzero())));
        }
    }
}

/* strip[k][i] = element k of line first + i, for the one vector of lines that starts there. */
INLINE void TYPED(project_gather)(mercer_type type, const mercer_projection *work, real *strip,
                                  size_t first) {
    const size_t length = work->length, lines = work->lines, some = TYPED(lanes_left)(first, lines);
    const void *const image = work->image;
    if (work->columns && some == LANES) {
        for (size_t k = 0; k < length; k++)
            vstore(strip + k * 2 * LANES, TYPED(fetch)(image, type, k * lines + first, LANES));
    } else if (work->columns) {
        for (size_t k = 0; k < length; k++)
            vstore(strip + k * 2 * LANES, TYPED(fetch)(image, type, k * lines + first, some));
    } else {
        for (size_t k = 0; k < length; k += LANES) {
            const size_t run = TYPED(lanes_left)(k, length);
            vec square[LANES];
            UNROLL
            for (size_t i = 0; i < LANES; i++) {
                const size_t at = (first + (i < some ? i : 0)) * length + k;
                square[i] = run == LANES ? TYPED(fetch)(image, type, at, LANES)
                                         : TYPED(fetch)(image, type, at, run);
            }
            vtranspose(square);
            UNROLL
            for (size_t i = 0; i < LANES; i++) /* a surplus lands in rows yet to be written */
                vstore(strip + (k + i) * 2 * LANES, square[i]);
        }
    }
}

static void TYPED(project)(const mercer_projection *work) {
    const size_t count = work->weights.count, wide = 2 * LANES;
    real *const strip = work->scratch, *const values = strip + work->length * wide;
    real *const sums = values + work->anchors.count * wide;
    for (size_t first = 0; first < work->lines; first += wide) {
        const size_t lines = work->lines - first < wide ? work->lines - first : wide;
        for (size_t i = 0; i < lines; i += LANES) {
            if (work->type == MERCER_U8)
                TYPED(project_gather)(MERCER_U8, work, strip + i, first + i);
            else
                TYPED(project_gather)(REAL_TYPE, work, strip + i, first + i);
        }
        if (work->anchors.count > 0) {
            TYPED(project_gaussians)(work, strip, values, lines);
            TYPED(project_lines)(work->weights, values, 1, sums, lines);
        } else {
            TYPED(project_lines)(work->weights, strip, (real)work->scale, sums, lines);
        }
        TYPED(transpose)(TYPED(place)(work->out, first * count), count, sums, wide, count, lines);
    }
}

#endif

/* ---- combine ---- */

#ifndef MERCER_NO_FILTERS

/* Sums of the values, and of their squares. */
typedef struct {
    real *values, *squares;
} TYPED(line_sums);

INLINE void TYPED(combine_add)(vec v, size_t c, TYPED(line_sums) cols, vec *sum, vec *squares) {
    *sum += v;
    *squares = vfma(v, v, *squares);
    vstore(cols.values + c, vload(cols.values + c) + v);
    vstore(cols.squares + c, vfma(v, v, vload(cols.squares + c)));
}

INLINE vec TYPED(combine_mix)(vec v, size_t c, TYPED(line_sums) cols, const vec factors[3]) {
    return vfma(factors[2], vload(cols.squares + c),
                vfma(factors[1], vload(cols.values + c), factors[0] * v));
}

INLINE void TYPED(combine_from)(mercer_type type, const mercer_combination *work) {
    const size_t width = work->width, height = work->height;
    const size_t whole = width / LANES * LANES, padded = whole + LANES;
    real *const scratch = work->scratch;
    const TYPED(line_sums) cols = {scratch, scratch + padded};
    const TYPED(line_sums) rows = {scratch + 2 * padded, scratch + 2 * padded + height};
    memset(scratch, 0, 2 * padded * sizeof(real));

    real total = 0, square_total = 0;
    for (size_t r = 0; r < height; r++) {
        const void *const row = mercer_source_at(work->image, type, r * width);
        vec sum = vzero(), squares = vzero();
        for (size_t c = 0; c < whole; c += LANES)
            TYPED(combine_add)(TYPED(fetch)(row, type, c, LANES), c, cols, &sum, &squares);
        if (whole < width)
            TYPED(combine_add)
        (TYPED(fetch)(row, type, whole, width - whole), whole, cols, &sum, &squares);
        total += rows.values[r] = vsum(sum);
        square_total += rows.squares[r] = vsum(squares);
    }
    const real keep = (real)work->keep, first = (real)work->first / (total > 0 ? total : 1);
    const real second = (real)work->second / (square_total > 0 ? square_total : 1);
    /* Last row first: a load just after a partial store that it overlaps would stall. */
    for (size_t r = height; r-- > 0;) {
        const void *const row = mercer_source_at(work->image, type, r * width);
        void *const out = TYPED(place)(work->out, r * width);
        const vec factors[3] = {vsplat(keep), vsplat(first * rows.values[r]),
                                vsplat(second * rows.squares[r])};
        for (size_t c = 0; c < whole; c += LANES)
            TYPED(put)
        (out, c, TYPED(combine_mix)(TYPED(fetch)(row, type, c, LANES), c, cols, factors), LANES);
        if (whole < width) {
            const vec rest = TYPED(fetch)(row, type, whole, width - whole);
            TYPED(put)(out, whole, TYPED(combine_mix)(rest, whole, cols, factors), width - whole);
        }
    }
}

static void TYPED(combine)(const mercer_combination *work) {
    if (work->type == MERCER_U8)
        TYPED(combine_from)(MERCER_U8, work);
    else
        TYPED(combine_from)(REAL_TYPE, work);
}

/* ---- apply_function ----
 * Reflections I - v v^T make g = Q T Q^T with T tridiagonal. Then f(g) x = Q f(T) Q^T x, and each
 * pole of f costs one tridiagonal solve. No eigenvector is needed. */

/* The sum of v[i] times a vector of row i, for first <= i < end. */
INLINE vec TYPED(weigh_rows)(const real *rows, size_t stride, const real *v, size_t first,
                             size_t end) {
    vec sums[4] = {vzero(), vzero(), vzero(), vzero()};
    size_t i = first;
    for (; i + 4 <= end; i += 4) {
        UNROLL
        for (size_t j = 0; j < 4; j++)
            sums[j] = vfma(vsplat(v[i + j]), vload(rows + (i + j) * stride), sums[j]);
    }
    for (; i < end; i++)
        sums[0] = vfma(vsplat(v[i]), vload(rows + i * stride), sums[0]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* to = keep * to + scale * from, over whole vectors. */
INLINE void TYPED(mix_rows)(real *to, real keep, const real *from, real scale, size_t count) {
    for (size_t c = 0; c < count; c += LANES)
        vstore(to + c, vfma(vsplat(scale), vload(from + c), vsplat(keep) * vload(to + c)));
}

/* Applies the reflection in row k of g to the `vectors` vectors that start each row of x. */
INLINE void TYPED(reflect_band)(const mercer_matrix_function *work, size_t k, real *x,
                                size_t vectors) {
    const size_t n = work->order, stride = work->x_stride;
    const real *const v = (const real *)work->g + k * work->g_stride;
    vec along[4] = {vzero(), vzero(), vzero(), vzero()};
    for (size_t i = k + 1; i < n; i++) {
        UNROLL
        for (size_t c = 0; c < vectors; c++)
            along[c] = vfma(vsplat(v[i]), vload(x + i * stride + c * LANES), along[c]);
    }
    for (size_t i = k + 1; i < n; i++) {
        const vec factor = vsplat(v[i]);
        UNROLL
        for (size_t c = 0; c < vectors; c++) {
            real *const at = x + i * stride + c * LANES;
            vstore(at, vfnma(factor, along[c], vload(at)));
        }
    }
}

/* x = Q^T x, or Q x. */
static void TYPED(reflect_image)(const mercer_matrix_function *work, bool back) {
    const size_t count = work->order - 1, vectors = work->x_stride / LANES;
    for (size_t turn = 0; turn < count; turn++) {
        const size_t k = back ? count - 1 - turn : turn;
        size_t c = 0;
        for (; c + 4 <= vectors; c += 4)
            TYPED(reflect_band)(work, k, (real *)work->x + c * LANES, 4);
        for (; c + 2 <= vectors; c += 2)
            TYPED(reflect_band)(work, k, (real *)work->x + c * LANES, 2);
        if (c < vectors)
            TYPED(reflect_band)(work, k, (real *)work->x + c * LANES, 1);
    }
}

/* Turns row k of g into the v that clears it beyond column k + 1, and reflects the rows below on
 * both sides. Returns T[k][k + 1]. `w` is room for a row. */
static real TYPED(reflect_gram)(const mercer_matrix_function *work, size_t k, real *w) {
    const size_t n = work->order, stride = work->g_stride, start = (k + 1) / LANES * LANES;
    real *const g = work->g, *const v = g + k * stride;
    vec squares = vzero();
    for (size_t c = start; c < stride; c += LANES) {
        const vec kept =
            vselect_less(vsplat((real)k), vindices() + vsplat((real)c), vload(v + c), vzero());
        vstore(v + c, kept);
        squares = vfma(kept, kept, squares);
    }
    const real norm = vhighest(vsqrt(vsplat(vsum(squares)))), off = v[k + 1] < 0 ? norm : -norm;
    v[k + 1] -= off;
    const real half_length = -off * v[k + 1]; /* |v|^2 / 2; when tiny, the row counts as 0 */
    const real scale = half_length > FLT_MIN ? 1 / vhighest(vsqrt(vsplat(half_length))) : 0;
    TYPED(mix_rows)(v + start, scale, v + start, 0, stride - start);

    /* g -= v w^T + w v^T, with w = g v - (v^T g v / 2) v. */
    vec overlap = vzero();
    for (size_t c = start; c < stride; c += LANES) {
        const vec product = TYPED(weigh_rows)(g + c, stride, v, k + 1, n);
        vstore(w + c, product);
        overlap = vfma(product, vload(v + c), overlap);
    }
    TYPED(mix_rows)(w + start, 1, v + start, -vsum(overlap) / 2, stride - start);
    for (size_t c = start; c < stride; c += LANES) {
        const vec v_part = vload(v + c), w_part = vload(w + c);
        for (size_t i = k + 1; i < n; i++) {
            real *const at = g + i * stride + c;
            vstore(at, vfnma(vsplat(v[i]), w_part, vfnma(vsplat(w[i]), v_part, vload(at))));
        }
    }
    return off;
}

typedef struct {
    real *row;
    real *forward, *sum;      /* MERCER_POLE_GROUP vectors for each row of x, and one */
    real *diagonal, *off;     /* of T */
    real *factors, *inverses; /* L[i + 1][i], and weight / D[i], at [i][pole] */
} TYPED(function_space);

/* T + pole I = L D L^T, for every pole. */
static void TYPED(factor_poles)(const mercer_matrix_function *work, TYPED(function_space) space) {
    const size_t count = work->f.count;
    for (size_t j = 0; j < count; j += LANES) {
        const size_t some = TYPED(lanes_left)(j, count);
        const mercer_type wide = sizeof(mercer_real) == 8 ? MERCER_F64 : MERCER_F32;
        const vec poles = vmax(TYPED(fetch)(work->f.poles, wide, j, some), vsplat(FLT_MIN));
        const vec weights = TYPED(fetch)(work->f.weights, wide, j, some);
        vec taken = vzero();
        for (size_t i = 0; i < work->order; i++) { /* a pivot is below its pole only by rounding */
            const vec inverse = vsplat(1) / vmax(vsplat(space.diagonal[i]) + poles - taken, poles);
            const vec factor = vsplat(space.off[i]) * inverse;
            TYPED(put)(space.factors, i * count + j, factor, some);
            TYPED(put)(space.inverses, i * count + j, weights * inverse, some);
            taken = factor * vsplat(space.off[i]);
        }
    }
}

/* sum += weight (T + pole I)^-1 x for a group of poles, whose recurrences hide each other's
 * latency, and one vector of each row of x. */
static void TYPED(add_poles)(const mercer_matrix_function *work, TYPED(function_space) space,
                             const real *x, size_t first) {
    enum { GROUP = MERCER_POLE_GROUP };
    const size_t n = work->order, count = work->f.count, stride = work->x_stride;
    vec carried[GROUP];
    UNROLL
    for (size_t j = 0; j < GROUP; j++)
        vstore(space.forward + j * LANES, carried[j] = vload(x));
    for (size_t i = 1; i < n; i++) {
        const vec given = vload(x + i * stride);
        UNROLL
        for (size_t j = 0; j < GROUP; j++) {
            carried[j] =
                vfnma(vsplat(space.factors[(i - 1) * count + first + j]), carried[j], given);
            vstore(space.forward + (i * GROUP + j) * LANES, carried[j]);
        }
    }
    for (size_t i = n; i-- > 0;) { /* the last row's factors are 0 */
        vec sum = vload(space.sum + i * LANES);
        UNROLL
        for (size_t j = 0; j < GROUP; j++) {
            const size_t at = i * count + first + j;
            carried[j] =
                vfnma(vsplat(space.factors[at]), carried[j],
                      vsplat(space.inverses[at]) * vload(space.forward + (i * GROUP + j) * LANES));
            sum += carried[j];
        }
        vstore(space.sum + i * LANES, sum);
    }
}

/* x = T x. */
static void TYPED(times_tridiagonal)(const mercer_matrix_function *work,
                                     TYPED(function_space) space) {
    const size_t n = work->order, stride = work->x_stride;
    for (size_t c = 0; c < stride; c += LANES) {
        vec from_above = vzero();
        for (size_t i = 0; i < n; i++) {
            real *const at = (real *)work->x + i * stride + c;
            const vec here = vload(at), below = i + 1 < n ? vload(at + stride) : vzero();
            const vec off = vsplat(space.off[i]);
            vstore(at, vfma(vsplat(space.diagonal[i]), here, vfma(off, below, from_above)));
            from_above = off * here;
        }
    }
}

static void TYPED(apply_function)(const mercer_matrix_function *work) {
    const size_t n = work->order;
    TYPED(function_space) space = {.row = work->scratch};
    space.forward = space.row + work->g_stride;
    space.sum = space.forward + n * MERCER_POLE_GROUP * LANES;
    space.diagonal = space.sum + n * LANES;
    space.off = space.diagonal + n;
    space.factors = space.off + n;
    space.inverses = space.factors + n * work->f.count;
    for (size_t k = 0; k < n; k++) {
        space.diagonal[k] = ((const real *)work->g)[k * work->g_stride + k];
        space.off[k] = k + 1 < n ? TYPED(reflect_gram)(work, k, space.row) : 0;
    }
    TYPED(reflect_image)(work, false);
    TYPED(factor_poles)(work, space);
    for (size_t c = 0; c < work->x_stride && work->f.count > 0; c += LANES) {
        real *const x = (real *)work->x + c;
        memset(space.sum, 0, n * LANES * sizeof(real));
        for (size_t first = 0; first < work->f.count; first += MERCER_POLE_GROUP)
            TYPED(add_poles)(work, space, x, first);
        for (size_t i = 0; i < n; i++)
            vstore(x + i * work->x_stride, vload(space.sum + i * LANES));
    }
    for (size_t power = 0; power < work->f.whole; power++)
        TYPED(times_tridiagonal)(work, space);
    TYPED(reflect_image)(work, true);
}

#endif

static const mercer_recog_kernels TYPED(recog_kernels) = {
    .roots = TYPED(roots),
#ifndef MERCER_NO_TRAINING
    .byte_totals = TYPED(byte_totals),
    .project = TYPED(project),
#endif
#ifndef MERCER_NO_FILTERS
    .combine = TYPED(combine),
    .apply_function = TYPED(apply_function),
#endif
};
