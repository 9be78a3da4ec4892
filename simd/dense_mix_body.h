/* The product of small merges, for which planning and packing would cost more than they save. */

/* GROUP rows and `width` vectors of the product. Rows past the end repeat the last. */
INLINE void TYPED(mix_tile)(const mercer_mix_work *work, size_t row, size_t col, size_t width) {
    const size_t rows = work->rows - row, stride = work->out_stride;
    const size_t tail = TYPED(lanes_before)(col + (width - 1) * LANES, work->cols);
    const real *x[GROUP], *y = (const real *)work->y + col;
    vec sums[GROUP][3], entries[3];
    UNROLL
    for (size_t i = 0; i < GROUP; i++) {
        x[i] = (const real *)work->x + (row + (i < rows ? i : rows - 1)) * work->x_stride;
        sums[i][0] = sums[i][1] = sums[i][2] = vzero();
    }
    for (size_t k = 0; k < work->depth; k++, y += work->y_stride) {
        UNROLL
        for (size_t v = 0; v < width; v++)
            entries[v] = vload(y + v * LANES);
        UNROLL
        for (size_t i = 0; i < GROUP; i++) {
            UNROLL
            for (size_t v = 0; v < width; v++)
                sums[i][v] = vfma(vsplat(x[i][k]), entries[v], sums[i][v]);
        }
    }
    real *const out = (real *)work->out + row * stride + col;
    UNROLL
    for (size_t i = 0; i < GROUP; i++) {
        UNROLL
        for (size_t v = 0; v < width; v++)
            if (i < rows)
                vstore_first(out + i * stride + v * LANES, sums[i][v],
                             v + 1 < width ? LANES : tail);
    }
}

static void TYPED(dense_mix)(const mercer_mix_work *work) {
    for (size_t col = 0; col < work->cols; col += (size_t)3 * LANES)
        for (size_t row = 0; row < work->rows; row += GROUP) {
            if (work->cols - col <= LANES)
                TYPED(mix_tile)(work, row, col, 1);
            else if (work->cols - col <= (size_t)2 * LANES)
                TYPED(mix_tile)(work, row, col, 2);
            else
                TYPED(mix_tile)(work, row, col, 3);
        }
}
