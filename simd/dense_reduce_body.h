/* Householder reduction to tridiagonal form. See mercer_reduction for the layout. */

/* x -= a u + b w, for the pair (u, w) at `pair`. */
INLINE void TYPED(subtract_pair)(real *x, const real *pair, size_t stride, real a, real b,
                                 size_t length) {
    const vec of_u = vsplat(a), of_w = vsplat(b);
    for (size_t j = 0; j < length; j += LANES)
        vstore(x + j,
               vfnma(of_w, vload(pair + stride + j), vfnma(of_u, vload(pair + j), vload(x + j))));
}

/* Turns x, the part of a row before the diagonal, into u = x + sign |x| e, which maps x onto its
 * last axis e. u is not normalised, which keeps a division out of the chain from row to row. */
INLINE void TYPED(make_reflector)(const mercer_reduction *reduction, size_t row) {
    real *const x = (real *)reduction->matrix + row * reduction->stride;
    const size_t last = row - 1, whole = last / LANES * LANES;
    const vec end = vload(x + whole);
    const vec tail = TYPED(split_at)(whole, last, end, vzero());

    /* A rest far below rounding is dropped, before powers of it can underflow. */
    const mercer_real rest = TYPED(long_dot)(x, x, whole, tail * tail), entry = x[last];
    const bool needed = rest > ROUNDOFF * ROUNDOFF * ROUNDOFF * ROUNDOFF;
    const mercer_real length = needed ? WITH_SIGN(SCALAR_ROOT(rest + entry * entry), entry) : 0;
    const real pivot = (real)(entry + length);
    reduction->off[row] = needed ? -length : entry;
    reduction->taus[row] = needed ? 2 / (rest + (mercer_real)pivot * pivot) : 0;

    vstore(x + whole,
           TYPED(split_at)(whole, last, end, TYPED(split_at)(whole, row, vsplat(pivot), vzero())));
    for (size_t j = whole + LANES; j < TYPED(whole_blocks)(row + 1); j += LANES)
        vstore(x + j, vzero());
}

INLINE void TYPED(dense_reflect)(const mercer_reduction *reduction, size_t row, size_t pending) {
    const size_t stride = reduction->stride;
    real *const x = (real *)reduction->matrix + row * stride;
    const real *pair = reduction->pairs;
    for (size_t t = 0; t < pending; t++, pair += 2 * stride)
        TYPED(subtract_pair)(x, pair, stride, pair[stride + row], pair[row], row + 1);
    reduction->diagonal[row] = x[row];
    if (row > 0)
        TYPED(make_reflector)(reduction, row);
    else
        reduction->off[0] = reduction->taus[0] = 0;
}

/* The operands of one pass over the triangle, which computes A u = sums + dots. */
typedef struct {
    real *matrix;
    size_t stride;
    const real *u;
    const real *old_u, *old_w; /* a pair that the pass applies first */
    real *sums, *dots;
} TYPED(dense_pass);

/* Columns `start` to `end` - 1 of `count` rows. Each entry left of the diagonal block counts twice:
 * for its row, and for its column. */
INLINE void TYPED(pass_tile)(const TYPED(dense_pass) pass, size_t first, size_t count, size_t start,
                             size_t end, bool update) {
    real *const rows = pass.matrix + first * pass.stride;
    const size_t diagonal = first / BLOCK * BLOCK;
    vec u[GROUP], old_u[GROUP], old_w[GROUP], dots[GROUP];
    UNROLL
    for (size_t i = 0; i < count; i++) {
        u[i] = vsplat(pass.u[first + i]);
        old_u[i] = update ? vsplat(pass.old_u[first + i]) : vzero();
        old_w[i] = update ? vsplat(pass.old_w[first + i]) : vzero();
        dots[i] = vzero();
    }
    for (size_t j = start; j < end; j += LANES) {
        const vec u_j = j < diagonal ? vload(pass.u + j) : vzero();
        const vec old_u_j = update ? vload(pass.old_u + j) : vzero();
        const vec old_w_j = update ? vload(pass.old_w + j) : vzero();
        vec sum = vload(pass.sums + j);
        UNROLL
        for (size_t i = 0; i < count; i++) {
            vec a = vload(rows + i * pass.stride + j);
            if (update) {
                a = vfnma(old_w[i], old_u_j, vfnma(old_u[i], old_w_j, a));
                vstore(rows + i * pass.stride + j, a);
            }
            sum = vfma(a, u[i], sum);
            dots[i] = vfma(a, u_j, dots[i]);
        }
        vstore(pass.sums + j, sum);
    }
    if (diagonal > 0) {
        UNROLL
        for (size_t i = 0; i < count; i++)
            pass.dots[first + i] = start ? pass.dots[first + i] + vsum(dots[i]) : vsum(dots[i]);
    }
}

INLINE void TYPED(pass_rows)(const TYPED(dense_pass) pass, size_t first, size_t count,
                             bool update) {
    const size_t length = TYPED(whole_blocks)(first + 1), run = CHAIN * LANES;
    for (size_t start = 0; start < length; start += run)
        TYPED(pass_tile)(pass, first, count, start, TYPED(run_end)(start, run, length), update);
}

INLINE void TYPED(run_pass)(const mercer_reduction *reduction, size_t row, size_t chunk,
                            size_t first, size_t last, bool update) {
    const size_t stride = reduction->stride, count = update ? GROUP / 2 : GROUP;
    real *const matrix = reduction->matrix, *const dots = reduction->sums;
    real *const total = dots + (2 * chunk + 1) * stride, *const part = total + stride;
    const real *const pair = reduction->pairs;
    TYPED(dense_pass)
    pass = {matrix, stride, matrix + row * stride, pair, pair + stride, total, dots};
    for (size_t j = 0; j < TYPED(whole_blocks)(row); j += LANES) {
        vstore(total + j, vzero());
        if (last - first > CHAIN)
            vstore(part + j, vzero());
    }
    for (size_t i = first; i < last; pass.sums = part) {
        const size_t end = TYPED(run_end)(i, CHAIN, last);
        for (; i + count <= end; i += count)
            TYPED(pass_rows)(pass, i, count, update);
        for (; i < end; i++)
            TYPED(pass_rows)(pass, i, 1, update);
        for (size_t j = 0; pass.sums == part && j < TYPED(whole_blocks)(end); j += LANES) {
            vstore(total + j, vload(total + j) + vload(part + j));
            vstore(part + j, vzero());
        }
    }
}

static void TYPED(dense_multiply)(const mercer_reduction *reduction, size_t row, size_t chunk,
                                  size_t first, size_t last, bool update) {
    if (update)
        TYPED(run_pass)(reduction, row, chunk, first, last, true);
    else
        TYPED(run_pass)(reduction, row, chunk, first, last, false);
}

/* Corrects p = A u for a pair that A has not yet seen. */
INLINE void TYPED(correct_product)(real *p, const real *u, const real *pair, size_t stride,
                                   size_t length) {
    const real with_u = (real)TYPED(long_dot)(pair, u, length, vzero());
    const real with_w = (real)TYPED(long_dot)(pair + stride, u, length, vzero());
    TYPED(subtract_pair)(p, pair, stride, with_w, with_u, length);
}

/* w = p - (tau / 2) (p.u) u, where p = tau A u. */
INLINE void TYPED(dense_pair)(const mercer_reduction *reduction, size_t row, size_t pending,
                              size_t chunks) {
    const size_t stride = reduction->stride, length = TYPED(whole_blocks)(row);
    const real *const u = (const real *)reduction->matrix + row * stride;
    const real *const sums = reduction->sums;
    real *const pairs = reduction->pairs;
    real *const pair = pairs + 2 * pending * stride, *const w = pair + stride;
    for (size_t j = 0; j < length; j += LANES) {
        vec sum = j < BLOCK ? vzero() : vload(sums + j);
        for (size_t chunk = 0; chunk < chunks; chunk++)
            sum = sum + vload(sums + (2 * chunk + 1) * stride + j);
        vstore(w + j, sum);
    }
    for (size_t t = 0; t < pending; t++)
        TYPED(correct_product)(w, u, pairs + 2 * t * stride, stride, length);

    const real tau = (real)reduction->taus[row];
    for (size_t j = 0; j < length; j += LANES)
        vstore(w + j, TYPED(split_at)(j, row, vload(w + j) * vsplat(tau), vzero()));
    const vec along = vsplat(tau / 2 * (real)TYPED(long_dot)(w, u, length, vzero()));
    for (size_t j = 0; j < length; j += LANES) {
        vstore(w + j, vfnma(along, vload(u + j), vload(w + j)));
        vstore(pair + j, vload(u + j));
    }
}

static void TYPED(dense_reduce)(const mercer_reduction *shared, size_t n) {
    /* A copy that the vector stores cannot alias stays in registers. */
    const mercer_reduction reduction = *shared;
    for (size_t row = n; row-- > 0;) {
        TYPED(dense_reflect)(&reduction, row, 1);
        if (row < 2)
            continue;
        TYPED(run_pass)(&reduction, row, 0, 0, row, true);
        TYPED(dense_pair)(&reduction, row, 0, 1);
    }
}
