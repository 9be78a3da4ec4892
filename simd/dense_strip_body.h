/* Back-transformation. With a different eigenvector in each lane, it needs no sum across lanes and
 * no packing, and does no more arithmetic than applying the reflectors one by one. */

/* Row i of the couplings holds u_i.u_j for each earlier j of its group, then tau_i. */
static void TYPED(dense_couple)(void *couplings, const mercer_reduction *reduction, size_t n) {
    const size_t stride = reduction->stride;
    for (size_t row = 0; row < n; row++) {
        real *const to = (real *)couplings + row * GROUP;
        const size_t first = row / GROUP * GROUP;
        const real *const u = (const real *)reduction->matrix + row * stride;
        const real *other = (const real *)reduction->matrix + first * stride;
        for (size_t i = first; i < row; i++, other += stride)
            to[i - first] = (real)TYPED(long_dot)(u, other, i, vzero());
        to[row - first] = (real)reduction->taus[row];
    }
}

static void TYPED(dense_gather)(const mercer_emit_strip *strip, const void *rows, size_t stride,
                                const size_t *order) {
    const size_t length = strip->length, count = strip->count, to_stride = strip->stride;
    real *const to = strip->data;
    for (size_t first = 0; first < count; first += LANES)
        for (size_t j = 0; j < length; j += LANES) {
            const size_t present = TYPED(lanes_before)(j, length);
            vec tile[LANES];
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                tile[i] =
                    first + i < count
                        ? vload_first((const real *)rows + order[first + i] * stride + j, present)
                        : vzero();
            vtranspose(tile);
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                vstore(to + (j + i) * to_stride + first, tile[i]);
        }
}

typedef vec TYPED(strip_sums)[GROUP][MERCER_STRIP_VECTORS];

/* dots[a] = u_a.y over rows `start` to `end` - 1. */
INLINE void TYPED(project_strip)(TYPED(strip_sums) dots, const real *y, size_t width, const real *u,
                                 size_t stride, size_t count, size_t start, size_t end) {
    UNROLL
    for (size_t i = 0; i < count * width; i++)
        dots[i / width][i % width] = vzero();
    for (size_t j = start; j < end; j++) {
        vec entries[MERCER_STRIP_VECTORS];
        UNROLL
        for (size_t v = 0; v < width; v++)
            entries[v] = vload(y + (j * width + v) * LANES);
        UNROLL
        for (size_t a = 0; a < count; a++) {
            UNROLL
            for (size_t v = 0; v < width; v++)
                dots[a][v] = vfma(vsplat(u[a * stride + j]), entries[v], dots[a][v]);
        }
    }
}

/* y -= sum_a c_a u_a, with c_a = tau_a (u_a.y - sum_(b < a) c_b u_a.u_b), for `count` reflectors
 * of at most `length` entries and a strip that is `width` vectors wide. */
INLINE void TYPED(reflect_strip)(real *y, size_t width, const real *u, size_t stride, size_t count,
                                 size_t length, const real *couplings) {
    TYPED(strip_sums) c, more;
    vec entries[MERCER_STRIP_VECTORS];
    size_t end = TYPED(run_end)(0, CHAIN, length);
    TYPED(project_strip)(c, y, width, u, stride, count, 0, end);
    for (size_t start = end; start < length; start = end) {
        end = TYPED(run_end)(start, CHAIN, length);
        TYPED(project_strip)(more, y, width, u, stride, count, start, end);
        UNROLL
        for (size_t i = 0; i < count * width; i++)
            c[i / width][i % width] += more[i / width][i % width];
    }
    UNROLL
    for (size_t a = 0; a < count; a++) {
        UNROLL
        for (size_t v = 0; v < width; v++) {
            UNROLL
            for (size_t b = 0; b < a; b++)
                c[a][v] = vfnma(vsplat(couplings[a * GROUP + b]), c[b][v], c[a][v]);
            c[a][v] = c[a][v] * vsplat(couplings[a * GROUP + a]);
        }
    }
    for (size_t j = 0; j < length; j++) {
        UNROLL
        for (size_t v = 0; v < width; v++)
            entries[v] = vload(y + (j * width + v) * LANES);
        UNROLL
        for (size_t a = 0; a < count; a++) {
            UNROLL
            for (size_t v = 0; v < width; v++)
                entries[v] = vfnma(vsplat(u[a * stride + j]), c[a][v], entries[v]);
        }
        UNROLL
        for (size_t v = 0; v < width; v++)
            vstore(y + (j * width + v) * LANES, entries[v]);
    }
}

/* Deflation leaves the leading eigenvectors zero at the top, where reflectors would do nothing. */
INLINE size_t TYPED(zero_rows)(const real *y, size_t width, size_t n) {
    size_t i = 0;
    while (i < n * width && !vany_at_most(vsplat(ROUNDOFF * ROUNDOFF), vabs(vload(y + i * LANES))))
        i++;
    return i / width;
}

INLINE void TYPED(transform_strip)(real *y, size_t width, size_t n, const real *u, size_t stride,
                                   const real *couplings) {
    size_t row = TYPED(zero_rows)(y, width, n) / GROUP * GROUP;
    for (; row + GROUP <= n; row += GROUP)
        TYPED(reflect_strip)
    (y, width, u + row * stride, stride, GROUP, row + GROUP - 1, couplings + row * GROUP);
    for (row = row < 2 ? 2 : row; row < n; row++)
        TYPED(reflect_strip)
    (y, width, u + row * stride, stride, 1, row, couplings + row * GROUP + row % GROUP);
}

static void TYPED(dense_transform)(const mercer_emit_strip *strip,
                                   const mercer_reduction *reduction, const void *couplings) {
    const size_t n = strip->length, stride = reduction->stride;
    if (strip->stride == LANES)
        TYPED(transform_strip)(strip->data, 1, n, reduction->matrix, stride, couplings);
    else if (strip->stride == (size_t)2 * LANES)
        TYPED(transform_strip)(strip->data, 2, n, reduction->matrix, stride, couplings);
    else
        TYPED(transform_strip)(strip->data, 3, n, reduction->matrix, stride, couplings);
}

static void TYPED(dense_sign)(const mercer_emit_strip *strip, void *to, size_t to_stride) {
    const size_t length = strip->length, count = strip->count, stride = strip->stride;
    for (size_t first = 0; first < count; first += LANES) {
        const real *const y = (const real *)strip->data + first;
        vec largest = vzero(), leader = vzero();
        for (size_t j = 0; j < length; j++)
            largest = vmax(largest, vabs(vload(y + j * stride)));
        const vec least = largest * vsplat((real)MERCER_SIGN_SHARE);
        for (size_t j = length; j-- > 0;) {
            const vec entry = vload(y + j * stride);
            leader = vselect_less(vabs(entry), least, leader, entry);
        }
        const vec sign = vselect_less(leader, vzero(), vsplat(-1), vsplat(1));
        const size_t present = TYPED(lanes_before)(first, count);
        /* Adding zero turns -0 into 0. */
        for (size_t j = 0; j < length; j++)
            vstore_first((char *)to + (j * to_stride + first) * sizeof(real),
                         vfma(vload(y + j * stride), sign, vzero()), present);
    }
}
