/* Checking and copying a symmetric matrix, in square tiles of LANES rows. */

/* The tile at (row, col) of an n x n matrix. Entries outside the matrix, and with `lower` those
 * above its diagonal, are zero and are not read. */
INLINE void TYPED(fetch_square)(vec tile[LANES], const void *matrix, size_t stride, size_t n,
                                size_t row, size_t col, bool lower) {
    const bool inside = row + LANES <= n && col + LANES <= (lower ? row : n);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        const size_t end = row + i >= n ? 0 : lower ? row + i + 1 : n;
        const size_t at = (row + i) * stride + col;
        if (inside)
            tile[i] = vload(mercer_source_at(matrix, REAL_TYPE, at));
        else if (end > col)
            tile[i] =
                vload_first(mercer_source_at(matrix, REAL_TYPE, at), TYPED(lanes_before)(col, end));
        else
            tile[i] = vzero();
    }
}

/* In the surveys, `poison` sums 0 x, and so becomes NaN once an x is not finite. */
INLINE mercer_survey TYPED(survey_lower)(const void *matrix, size_t stride, size_t n) {
    vec largest = vzero(), poison = vzero();
    for (size_t i = 0; i < n; i++) {
        const void *row = mercer_source_at(matrix, REAL_TYPE, i * stride);
        const size_t whole = i / LANES * LANES;
        const vec tail = vload_first(mercer_source_at(row, REAL_TYPE, whole), i + 1 - whole);
        vec row_largest = vabs(tail), row_poison = tail * vzero();
        for (size_t j = 0; j < whole; j += LANES) {
            const vec x = vload(mercer_source_at(row, REAL_TYPE, j));
            row_largest = vmax(row_largest, vabs(x));
            row_poison = row_poison + x * vzero();
        }
        largest = vmax(largest, row_largest);
        poison = poison + row_poison;
    }
    return (mercer_survey){.largest = vhighest(largest), .finite = vsum(poison) == 0};
}

INLINE void TYPED(compare_squares)(const void *matrix, size_t stride, size_t n, size_t row,
                                   size_t col, vec *largest, vec *asymmetry, vec *poison) {
    vec below[LANES], above[LANES];
    TYPED(fetch_square)(above, matrix, stride, n, col, row, false);
    vtranspose(above);
    TYPED(fetch_square)(below, matrix, stride, n, row, col, false);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        *largest = vmax(*largest, TYPED(split_at)(col, row + i + 1, vabs(below[i]), vzero()));
        *asymmetry = vmax(*asymmetry, vabs(below[i] - above[i]));
        *poison = *poison + vfma(below[i], vzero(), above[i] * vzero());
    }
}

static mercer_survey TYPED(dense_survey)(const void *matrix, size_t stride, size_t n, bool whole) {
    if (!whole)
        return TYPED(survey_lower)(matrix, stride, n);
    /* A band of rows at a time, so that the upper triangle is also read in long runs. */
    enum { BAND = 64 };
    vec largest = vzero(), asymmetry = vzero(), poison = vzero();
    for (size_t band = 0; band < n; band += BAND) {
        const size_t end = n - band < BAND ? n : band + BAND;
        for (size_t col = 0; col < end; col += LANES)
            for (size_t row = col > band ? col : band; row < end; row += LANES)
                TYPED(compare_squares)(matrix, stride, n, row, col, &largest, &asymmetry, &poison);
    }
    return (mercer_survey){vhighest(largest), vhighest(asymmetry), vsum(poison) == 0};
}

/* Stores the transpose of a tile. On the diagonal, where the tile is a lower triangle, it stores
 * the two joined. */
INLINE void TYPED(put_mirror)(real *to, size_t stride, const vec tile[LANES], bool diagonal) {
    vec mirror[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        mirror[i] = tile[i];
    vtranspose(mirror);
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        vstore(to + i * stride, diagonal ? TYPED(split_at)(0, i, tile[i], mirror[i]) : mirror[i]);
}

static void TYPED(dense_load)(void *to, size_t to_stride, const void *from, size_t from_stride,
                              size_t n, mercer_real root_scale, bool whole) {
    real *const matrix = to;
    const vec factor = vsplat((real)root_scale);
    for (size_t row = 0; row < TYPED(whole_blocks)(n); row += LANES)
        for (size_t col = 0; col <= row; col += LANES) {
            vec tile[LANES];
            TYPED(fetch_square)(tile, from, from_stride, n, row, col, true);
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                tile[i] = tile[i] * factor * factor;
            if (col < row) {
                UNROLL
                for (size_t i = 0; i < LANES; i++)
                    vstore(matrix + (row + i) * to_stride + col, tile[i]);
            }
            if (whole || col / BLOCK == row / BLOCK)
                TYPED(put_mirror)(matrix + col * to_stride + row, to_stride, tile, col == row);
        }
}
