/* The secular equation f(x) = 1 + sum_i w_i / (x - d_i) = 0, with a different root in each lane.
 *
 * A root is held as origin + offset, where the origin is its nearer pole, so that its distance to
 * every pole is known to full relative accuracy. All sums are written in the ratios
 * r_i = offset / (x - d_i), which lie in [-1, 1], and so cannot overflow however near a pole is. */

typedef struct {
    vec value;          /* offset f(x) = offset + sum w r */
    vec size;           /* the same in magnitudes, which bounds its rounding error */
    vec squares, cubes; /* sum w r^2 and sum w r^3: the first two derivatives */
} TYPED(secular_sums);

INLINE TYPED(secular_sums) TYPED(evaluate_secular)(const real *poles, const real *weights,
                                                   size_t count, vec origin, vec offset) {
    TYPED(secular_sums) sums = {offset, vabs(offset), vzero(), vzero()};
    /* Two poles share a division. The extra, weightless pole completes an odd count. */
    for (size_t i = 0; i < count; i += 2) {
        const vec gap = origin - vsplat(poles[i]) + offset;
        const vec next_gap = origin - vsplat(poles[i + 1]) + offset;
        const vec shared = offset / (gap * next_gap);
        const vec ratio = shared * next_gap, next_ratio = shared * gap;
        const vec term = vsplat(weights[i]) * ratio;
        const vec next_term = vsplat(weights[i + 1]) * next_ratio;
        const vec square = term * ratio, next_square = next_term * next_ratio;
        sums.value = sums.value + (term + next_term);
        sums.size = sums.size + (vabs(term) + vabs(next_term));
        sums.squares = sums.squares + (square + next_square);
        sums.cubes = sums.cubes + vfma(square, ratio, next_square * next_ratio);
    }
    return sums;
}

/* Gragg's step, which converges monotonically and cubically: the root of the function with only the
 * two enclosing poles that matches f and two derivatives. Returns the factor y for the offset.
 * With `far` the other pole's ratio, that function, times the offset, is
 * value - near_part (y - 1) / y - far_part (y - 1) / (1 - far + far y). */
INLINE vec TYPED(secular_step)(TYPED(secular_sums) sums, vec far, vec weight) {
    const vec rest = vsplat(1) - far;
    const vec near_part = vmax(vfnma(far, sums.squares, sums.cubes) / rest, weight);
    const vec far_part = vmax((sums.squares - sums.cubes) / rest, vzero());
    const vec constant = sums.value - near_part;
    const vec a = vfma(constant, far, -far_part);
    const vec b = vfma(constant, rest, vfma(near_part, far, far_part));
    const vec c = near_part * rest;
    const vec sum = vabs(b) + vsqrt(vabs(vfnma(vsplat(4) * a, c, b * b)));
    return vselect_less(vzero(), b, sum, c + c) / vselect_less(vzero(), b, -(a + a), sum);
}

/* Entries `first` onward, with the first of them again in the lanes past `count`. */
INLINE vec TYPED(fetch_repeating)(const real *first, size_t count) {
    return TYPED(split_at)(0, count, vload_first(first, count), vsplat(*first));
}

/* Solves `count` roots from `first`, and returns the sensitivity of their eigenvectors. */
INLINE vec TYPED(solve_roots)(const mercer_secular_equation *equation, size_t first, size_t count) {
    enum { MAX_STEPS = 100 };
    /* After a step of this relative size, the next would be below rounding. */
    const vec last_step = vsplat(REAL_BITS == 32 ? (real)2e-3F : (real)2e-6F);
    const real *const poles = equation->poles, *const weights = equation->weights;
    const vec upper = TYPED(fetch_repeating)(poles + first, count);
    const vec lower = TYPED(fetch_repeating)(poles + first + 1, count);
    const vec half = (upper - lower) * vsplat((real)0.5F), zero = vzero(), one = vsplat(1);

    /* The sign of f halfway between the poles tells which is nearer. */
    TYPED(secular_sums)
    sums = TYPED(evaluate_secular)(poles, weights, equation->count, upper, -half);
    const vec side = vselect_less(zero, sums.value, -one, one);
    const vec origin = vselect_less(side, zero, lower, upper);
    const vec weight = vselect_less(side, zero, TYPED(fetch_repeating)(weights + first + 1, count),
                                    TYPED(fetch_repeating)(weights + first, count));
    const vec other_pole = side * (upper - lower); /* its distance below the origin */
    vec offset = -side * half, busy = one;
    sums.value = sums.value * side;
    sums.cubes = sums.cubes * side;

    for (size_t step = 0;; step++) {
        vec factor = TYPED(secular_step)(sums, offset / (other_pole + offset), weight);
        factor = vselect_less(zero, busy, factor, one);
        offset = offset * factor;
        busy = vselect_less(vabs(factor - one), last_step, zero, busy);
        busy = vselect_less(vabs(sums.value), sums.size * vsplat(2 * ROUNDOFF), zero, busy);
        if (!vany_at_most(one, busy) || step == MAX_STEPS)
            break;
        sums = TYPED(evaluate_secular)(poles, weights, equation->count, origin, offset);
    }
    vstore_first((real *)equation->origins + first, origin, count);
    vstore_first((real *)equation->offsets + first, offset, count);

    /* The offset's relative error turns the vector only as far as it lies off its origin's axis. */
    return sums.size / sums.squares * vsqrt(vabs(one - weight / sums.squares));
}

static mercer_real TYPED(dense_roots)(const mercer_secular_equation *equation, size_t wanted) {
    vec worst = vzero();
    for (size_t first = 0; first < wanted; first += LANES)
        worst =
            vmax(worst, TYPED(solve_roots)(equation, first, TYPED(lanes_before)(first, wanted)));
    return vhighest(worst);
}

/* Loewner's formula, as Gu and Eisenstat use it: the roots x are exact for the weights
 * prod_j (d_i - x_j) / prod_(j != i) (d_i - d_j). */
static void TYPED(dense_refit)(const mercer_secular_equation *equation, void *factors) {
    const size_t count = equation->count;
    const real *const poles = equation->poles, *const weights = equation->weights;
    const real *const origins = equation->origins, *const offsets = equation->offsets;
    for (size_t first = 0; first < count; first += LANES) {
        const size_t present = TYPED(lanes_before)(first, count);
        const vec pole = TYPED(fetch_repeating)(poles + first, present);
        const vec weight = TYPED(fetch_repeating)(weights + first, present);
        vec product = vsplat(1);
        for (size_t j = 0; j < count; j++) {
            const vec to_root = pole - vsplat(origins[j]) - vsplat(offsets[j]);
            const vec to_pole = pole - vsplat(poles[j]);
            product = product * (to_root / vselect_less(vzero(), vabs(to_pole), to_pole, weight));
        }
        vstore_first((real *)factors + first, vsqrt(product), present);
    }
}

static void TYPED(dense_direction)(void *to, const void *poles, const void *z, size_t count,
                                   mercer_real origin, mercer_real offset) {
    const vec from = vsplat((real)origin), step = vsplat((real)offset);
    real *const entries = to;
    vec squares = vzero(), entry;
    size_t j = 0;
    for (;; j += LANES) {
        entry = vload((const real *)z + j) * step / (from - vload((const real *)poles + j) + step);
        squares = vfma(entry, entry, squares);
        if (j + LANES >= count)
            break;
        vstore(entries + j, entry);
    }
    const vec scale = vsplat((real)(1 / SCALAR_ROOT((mercer_real)vsum(squares))));
    vstore_first(entries + j, entry * scale, count - j);
    for (size_t i = 0; i < j; i += LANES)
        vstore(entries + i, vload(entries + i) * scale);
}
