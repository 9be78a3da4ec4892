/* The two solvers that work by plane rotations: implicit QL and Jacobi. Angles are computed in
 * mercer_real, which for f32 costs little and keeps the vectors closer to orthogonal. */

INLINE void TYPED(set_identity)(real *rows, size_t stride, size_t n) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j += LANES)
            vstore(rows + i * stride + j,
                   TYPED(split_at)(j, i, vzero(), TYPED(split_at)(j, i + 1, vsplat(1), vzero())));
}

/* ---- QL -------------------------------------------------------------------------------------- */

/* (x, y) = (c x - s y, s x + c y). */
INLINE void TYPED(rotate_rows)(real *x, real *y, size_t length, real cosine, real sine) {
    const vec c = vsplat(cosine), s = vsplat(sine);
    for (size_t j = 0; j < length; j += LANES) {
        const vec old_x = vload(x + j), old_y = vload(y + j);
        vstore(x + j, vfnma(s, old_y, c * old_x));
        vstore(y + j, vfma(s, old_x, c * old_y));
    }
}

/* The eigenvalue of [a b; b c] that is nearer to a, less a: in a cluster, adding a would round it
 * away. */
INLINE mercer_real TYPED(wilkinson_shift)(mercer_real a, mercer_real b, mercer_real c) {
    const mercer_real half_gap = (c - a) / 2;
    return -b * b / (half_gap + WITH_SIGN(SCALAR_ROOT(half_gap * half_gap + b * b), half_gap));
}

/* One shifted step on rows first to last: rotations chase a bulge from the bottom to the top. Its
 * time is the latency from one rotation to the next, so everything is written in terms of the
 * root and the reciprocal of one square, which are computed side by side. */
INLINE void TYPED(ql_step)(mercer_real *d, mercer_real *e, size_t first, size_t last,
                           mercer_real tolerance, real *vectors, size_t stride, size_t n) {
    mercer_real pivot =
        (d[last] - d[first]) - TYPED(wilkinson_shift)(d[first], e[first], d[first + 1]);
    mercer_real bulge = e[last - 1], coupling = bulge, lower = d[last];
    for (size_t i = last; i-- > first;) {
        const mercer_real square = bulge * bulge + pivot * pivot;
        if (square < tolerance * tolerance / 1024) { /* the matrix has split here */
            d[i + 1] = lower;
            e[i] = coupling;
            e[i + 1] = 0;
            return;
        }
        const mercer_real length = SCALAR_ROOT(square), inverse = 1 / square;
        const mercer_real sine_part = bulge * inverse, cosine_part = pivot * inverse;
        const mercer_real mixed = (d[i] - lower) * bulge + 2 * coupling * pivot;
        const mercer_real moved = sine_part * mixed, next = i > first ? e[i - 1] : 0;
        if (i + 1 < last)
            e[i + 1] = length;
        d[i + 1] = lower + moved;
        lower = d[i] - moved;
        pivot = cosine_part * mixed - coupling;
        bulge = sine_part * next * length;
        coupling = cosine_part * next * length;
        TYPED(rotate_rows)
        (vectors + i * stride, vectors + (i + 1) * stride, n, (real)(cosine_part * length),
         (real)(sine_part * length));
    }
    d[first] = lower;
    e[first] = pivot;
}

static bool TYPED(dense_ql)(mercer_real *diagonal, mercer_real *off, size_t n,
                            mercer_real tolerance, void *vectors, size_t stride) {
    TYPED(set_identity)(vectors, stride, n);
    size_t steps_left = 60 * n;
    for (size_t first = 0; first + 1 < n;) {
        size_t last = first;
        while (last + 1 < n && SCALAR_SIZE(off[last]) > tolerance)
            last++;
        if (last == first)
            first++;
        else if (steps_left-- > 0)
            TYPED(ql_step)(diagonal, off, first, last, tolerance, vectors, stride, n);
        else
            return false;
    }
    return true;
}

/* ---- Jacobi ---------------------------------------------------------------------------------- */

/* A round rotates and exchanges the neighbours (0, 1), (2, 3)... or (1, 2), (3, 4)..., so that in
 * n rounds every two indices meet, and columns can be rotated by shifted loads. The diagonal is
 * kept apart, and zero in the matrix.
 *
 * Index j becomes partner + (sine_j own - versine_j partner). The versine, 1 - cosine, keeps small
 * angles exact. An index without a partner is paired with the zero border. */
INLINE vec TYPED(exchange)(vec own, vec partner, vec sine, vec versine) {
    return partner + vfnma(versine, partner, sine * own);
}

INLINE void TYPED(choose_angles)(const mercer_jacobi_work *work, real *matrix, size_t parity) {
    const size_t n = work->n, stride = work->stride;
    real *const sines = work->rotations, *const versines = sines + stride;
    mercer_real *const d = work->values;
    sines[0] = sines[n - 1] = 1;
    versines[0] = versines[n - 1] = 0;
    for (size_t p = parity; p + 1 < n; p += 2) {
        const mercer_real pivot = matrix[p * stride + p + 1], gap = d[p + 1] - d[p], upper = d[p];
        mercer_real tangent = 0;
        /* A pivot that could not change the diagonal is dropped: in a cluster, it would stall. */
        if (SCALAR_SIZE(pivot) > ROUNDOFF * ROUNDOFF && upper + pivot != upper)
            tangent =
                2 * pivot / (gap + WITH_SIGN(SCALAR_ROOT(gap * gap + 4 * pivot * pivot), gap));
        const mercer_real secant = SCALAR_ROOT(1 + tangent * tangent);
        sines[p] = (real)(tangent / secant);
        sines[p + 1] = -sines[p];
        versines[p] = versines[p + 1] = (real)(tangent * tangent / (secant * (1 + secant)));
        d[p] = d[p + 1] + tangent * pivot;
        d[p + 1] = upper - tangent * pivot;
        matrix[p * stride + p + 1] = matrix[(p + 1) * stride + p] = 0;
    }
}

/* The columns at j of a row, after the round's rotations. */
INLINE vec TYPED(exchange_columns)(const real *row, size_t j, const real *rotations, size_t stride,
                                   size_t parity) {
    const vec odd = vload(rotations + 2 * stride + j);
    const vec before = vload(row + j - 1), after = vload(row + j + 1);
    const vec partner = parity ? vselect_less(vzero(), odd, after, before)
                               : vselect_less(vzero(), odd, before, after);
    return TYPED(exchange)(vload(row + j), partner, vload(rotations + j),
                           vload(rotations + stride + j));
}

/* Returns the sum of the squares off the diagonal afterwards. */
INLINE real TYPED(jacobi_round)(const mercer_jacobi_work *work, real *to, const real *from,
                                size_t parity) {
    const size_t n = work->n, stride = work->stride;
    const real *const rotations = work->rotations;
    vec squares = vzero();
    for (size_t p = 0; p < n;) {
        const bool paired = p >= parity && p + 1 < n;
        const vec sine = vsplat(rotations[p]), versine = vsplat(rotations[stride + p]);
        const real *const row = from + p * stride;
        real *const vector = (real *)work->vectors + p * stride;
        for (size_t j = 0; j < n; j += LANES) {
            vec x = TYPED(exchange_columns)(row, j, rotations, stride, parity), y = vzero();
            if (paired) {
                const vec old_x = x, vector_x = vload(vector + j);
                const vec old_y =
                    TYPED(exchange_columns)(row + stride, j, rotations, stride, parity);
                const vec vector_y = vload(vector + stride + j);
                x = TYPED(exchange)(old_x, old_y, sine, versine);
                y = TYPED(exchange)(old_y, old_x, -sine, versine);
                vstore(to + (p + 1) * stride + j, y);
                vstore(vector + j, TYPED(exchange)(vector_x, vector_y, sine, versine));
                vstore(vector + stride + j, TYPED(exchange)(vector_y, vector_x, -sine, versine));
            }
            vstore(to + p * stride + j, x);
            squares = squares + vfma(x, x, y * y);
        }
        p += paired ? 2 : 1;
    }
    return vsum(squares);
}

static bool TYPED(dense_jacobi)(const mercer_jacobi_work *shared) {
    enum { MAX_SWEEPS = 60 };
    const mercer_jacobi_work work = *shared;
    real *matrix = work.matrix, *spare = work.spare, *const rotations = work.rotations;
    TYPED(set_identity)(work.vectors, work.stride, work.n);
    for (size_t j = 0; j < work.stride; j++) {
        rotations[j] = 0;
        rotations[work.stride + j] = 1;
        rotations[2 * work.stride + j] = (real)(int32_t)(j % 2);
    }
    for (size_t i = 0; i < work.n; i++) {
        work.values[i] = matrix[i * work.stride + i];
        matrix[i * work.stride + i] = 0;
    }
    for (size_t round = 0; round < MAX_SWEEPS * work.n; round++) {
        TYPED(choose_angles)(&work, matrix, round % 2);
        if (TYPED(jacobi_round)(&work, spare, matrix, round % 2) <= ROUNDOFF * ROUNDOFF / 16)
            return true;
        real *const rotated = spare;
        spare = matrix;
        matrix = rotated;
    }
    return false;
}
