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

/* ---- combine ---- */

#ifndef MERCER_NO_FILTERS

static void TYPED(combine)(const mercer_combination *work) {
    const size_t width = work->width, height = work->height;
    real *const rows = work->scratch, *const square_rows = rows + height;
    real *const cols = square_rows + height, *const square_cols = cols + width;

    real total = 0, square_total = 0;
    for (size_t r = 0; r < height; r++) {
        vec sum = vzero(), squares = vzero();
        for (size_t c = 0; c < width; c += LANES) {
            const vec v =
                TYPED(fetch)(work->image, REAL_TYPE, r * width + c, TYPED(lanes_left)(c, width));
            sum += v;
            squares = vfma(v, v, squares);
        }
        total += rows[r] = vsum(sum);
        square_total += square_rows[r] = vsum(squares);
    }
    const vec keep = vsplat((real)work->keep);
    const vec first = vsplat((real)work->first / (total > 0 ? total : 1));
    const vec second = vsplat((real)work->second / (square_total > 0 ? square_total : 1));

    for (size_t c = 0; c < width; c += LANES) {
        const size_t some = TYPED(lanes_left)(c, width);
        vec sum = vzero(), squares = vzero();
        for (size_t r = 0; r < height; r++) {
            const vec v = TYPED(fetch)(work->image, REAL_TYPE, r * width + c, some);
            sum += v;
            squares = vfma(v, v, squares);
        }
        TYPED(put)(cols, c, sum * first, some);
        TYPED(put)(square_cols, c, squares * second, some);
    }
    for (size_t r = 0; r < height; r++) {
        for (size_t c = 0; c < width; c += LANES) {
            const size_t some = TYPED(lanes_left)(c, width), at = r * width + c;
            vec v = keep * TYPED(fetch)(work->image, REAL_TYPE, at, some);
            v = vfma(vsplat(rows[r]), TYPED(fetch)(cols, REAL_TYPE, c, some), v);
            v = vfma(vsplat(square_rows[r]), TYPED(fetch)(square_cols, REAL_TYPE, c, some), v);
            TYPED(put)(work->image, at, v, some);
        }
    }
}

/* ---- apply_function ----
 * Reflections I - v v^T make g = Q T Q^T with T tridiagonal. Then f(g) x = Q f(T) Q^T x, and each
 * pole of f costs one tridiagonal solve. No eigenvector is needed. */

/* The sum of v[i] times a vector of row i, for first <= i < end. */
INLINE vec TYPED(weigh_rows)(const real *rows, size_t stride, const real *v, size_t first,
                             size_t end) {
    vec even = vzero(), odd = vzero();
    size_t i = first;
    for (; i + 1 < end; i += 2) {
        even = vfma(vsplat(v[i]), vload(rows + i * stride), even);
        odd = vfma(vsplat(v[i + 1]), vload(rows + (i + 1) * stride), odd);
    }
    return i < end ? vfma(vsplat(v[i]), vload(rows + i * stride), even) + odd : even + odd;
}

/* to = keep * to + scale * from, over whole vectors. */
INLINE void TYPED(mix_rows)(real *to, real keep, const real *from, real scale, size_t count) {
    for (size_t c = 0; c < count; c += LANES)
        vstore(to + c, vfma(vsplat(scale), vload(from + c), vsplat(keep) * vload(to + c)));
}

/* Applies the reflection in row k of g to x. */
static void TYPED(reflect_image)(const mercer_matrix_function *work, size_t k) {
    const size_t n = work->order, stride = work->x_stride;
    const real *const v = (const real *)work->g + k * work->g_stride;
    for (size_t c = 0; c < stride; c += LANES) {
        real *const x = (real *)work->x + c;
        const vec along = TYPED(weigh_rows)(x, stride, v, k + 1, n);
        for (size_t i = k + 1; i < n; i++)
            vstore(x + i * stride, vfnma(vsplat(v[i]), along, vload(x + i * stride)));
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
    real *diagonal, *off; /* of T */
    real *inverse_pivots, *row;
    real *solution, *sum; /* each the size of x */
} TYPED(function_space);

/* sum += weight (T + pole I)^-1 x, by L D L^T. */
static void TYPED(add_pole)(const mercer_matrix_function *work, TYPED(function_space) space,
                            real pole, real weight) {
    const size_t n = work->order, stride = work->x_stride;
    const real *const x = work->x;
    real *const y = space.solution;
    real factor = 0;
    for (size_t i = 0; i < n; i++) {
        const real pivot = space.diagonal[i] + pole - (i > 0 ? factor * space.off[i - 1] : 0);
        space.inverse_pivots[i] = 1 / (pivot > pole ? pivot : pole); /* less only by rounding */
        const real *const above = i > 0 ? y + (i - 1) * stride : x;
        for (size_t c = 0; c < stride; c += LANES)
            vstore(y + i * stride + c,
                   vfnma(vsplat(factor), vload(above + c), vload(x + i * stride + c)));
        factor = space.off[i] * space.inverse_pivots[i];
    }
    for (size_t i = n; i-- > 0;) {
        const real *const below = i + 1 < n ? y + (i + 1) * stride : x;
        const vec off = vsplat(space.off[i]), inverse = vsplat(space.inverse_pivots[i]);
        for (size_t c = 0, at = i * stride; c < stride; c += LANES, at += LANES) {
            const vec solved = vfnma(off, vload(below + c), vload(y + at)) * inverse;
            vstore(y + at, solved);
            vstore(space.sum + at, vfma(vsplat(weight), solved, vload(space.sum + at)));
        }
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
    const size_t n = work->order, row = work->g_stride, size = n * work->x_stride;
    real *const scratch = work->scratch;
    const TYPED(function_space)
        space = {scratch,           scratch + row,     scratch + 2 * row,
                 scratch + 3 * row, scratch + 4 * row, scratch + 4 * row + size};
    for (size_t k = 0; k < n; k++) {
        space.diagonal[k] = ((const real *)work->g)[k * row + k];
        space.off[k] = 0;
        if (k + 1 < n) {
            space.off[k] = TYPED(reflect_gram)(work, k, space.row);
            TYPED(reflect_image)(work, k);
        }
    }
    if (work->f.count > 0) {
        memset(space.sum, 0, size * sizeof(real));
        for (size_t j = 0; j < work->f.count; j++)
            TYPED(add_pole)(work, space, (real)work->f.poles[j], (real)work->f.weights[j]);
        memcpy(work->x, space.sum, size * sizeof(real));
    }
    for (size_t power = 0; power < work->f.whole; power++)
        TYPED(times_tridiagonal)(work, space);
    for (size_t k = n - 1; k-- > 0;)
        TYPED(reflect_image)(work, k);
}

#endif

static const mercer_recog_kernels TYPED(recog_kernels) = {
    .roots = TYPED(roots),
#ifndef MERCER_NO_FILTERS
    .combine = TYPED(combine),
    .apply_function = TYPED(apply_function),
#endif
};
