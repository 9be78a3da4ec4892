/* The symmetric product of lanczos_kernels.h.
 *
 * A register of woven vectors is a row of runs: `run` consecutive entries of one vector, then the
 * same entries of the next. One load that repeats a run of row i of the matrix then feeds both
 * y_i += a_ij x_j and y_j += a_ij x_i, for all those vectors. Runs of 2 or 4 let a few vectors fill
 * a wide register. */

#define BAND_ROWS (REGISTERS / 4) /* each takes two registers */
#define BAND_LENGTH (2048 / sizeof(real))
#define BAND_LINE (64 / sizeof(real))

#if LANES < 8

INLINE vec TYPED(run_repeat)(const void *from, size_t run) {
    (void)run;
    return vbroadcast(from);
}

INLINE vec TYPED(run_totals)(vec v, size_t run) {
    (void)run;
    return v;
}

#else

/* `run` values from memory, again and again. */
INLINE vec TYPED(run_repeat)(const void *from, size_t run) {
    if (run == 1)
        return vbroadcast(from);
#if LANES * REAL_BITS == 512
    if (run * sizeof(real) == 16)
        return (vec)_mm512_broadcast_f32x4(_mm_loadu_ps(from));
    return (vec)_mm512_broadcastsd_pd((__m128d)_mm_loadl_epi64(from));
#else
    return (vec)_mm256_broadcastsd_pd((__m128d)_mm_loadl_epi64(from));
#endif
}

/* Each lane becomes the total of its run. */
INLINE vec TYPED(run_totals)(vec v, size_t run) {
    if (run == 1)
        return v;
#if REAL_BITS == 64
    return v + _mm512_shuffle_pd(v, v, 0x55);
#elif LANES == 16
    v += _mm512_permute_ps(v, _MM_SHUFFLE(2, 3, 0, 1));
    return run == 2 ? v : v + _mm512_permute_ps(v, _MM_SHUFFLE(1, 0, 3, 2));
#else
    return v + _mm256_permute_ps(v, _MM_SHUFFLE(2, 3, 0, 1));
#endif
}

#endif

/* Zeroes all but entry `index` of each run. */
INLINE vec TYPED(run_keep)(vec v, size_t index, size_t run) {
    static const real others[] = {0, 1, 1, 1, 0, 1, 1, 1};
    static const real other[] = {0, 1, 0};
    if (run == 1)
        return v;
    const vec unwanted = TYPED(run_repeat)(run == 4 ? others + 4 - index : other + index, run);
    return vselect_less(vzero(), unwanted, vzero(), v);
}

/* The longest run that leaves room for `count` vectors, and for four at least. */
INLINE size_t TYPED(run_length)(size_t count) {
    return LANES >= 16 && count <= LANES / 4 ? 4 : LANES >= 8 && count <= LANES / 2 ? 2 : 1;
}

static size_t TYPED(woven_width)(size_t count) {
    const size_t run = TYPED(run_length)(count);
    return run > 1 ? LANES / run : (count + LANES - 1) / LANES * LANES;
}

/* Copies between plain rows and woven vectors, in either direction. */
INLINE void TYPED(weave_runs)(char *woven, char *rows, size_t stride, size_t count, size_t length,
                              size_t run, bool weaving) {
    const size_t width = TYPED(woven_width)(count);
    for (size_t j = 0; j < length; j += run) {
        const size_t held = TYPED(sweep_least)(length - j, run);
        for (size_t v = 0; v < count; v++) {
            char *plain = rows + (v * stride + j) * sizeof(real);
            char *mixed = woven + (j * width + v * run) * sizeof(real);
            if (held == run)
                memcpy(weaving ? mixed : plain, weaving ? plain : mixed, run * sizeof(real));
            else
                memcpy(weaving ? mixed : plain, weaving ? plain : mixed, held * sizeof(real));
        }
    }
}

INLINE void TYPED(weave_any)(char *woven, char *rows, size_t stride, size_t count, size_t length,
                             bool weaving) {
    const size_t run = TYPED(run_length)(count);
    if (run == 4)
        TYPED(weave_runs)(woven, rows, stride, count, length, 4, weaving);
    else if (run == 2)
        TYPED(weave_runs)(woven, rows, stride, count, length, 2, weaving);
    else if (weaving)
        TYPED(transpose)(woven, TYPED(woven_width)(count), rows, stride, count, length);
    else
        TYPED(transpose)(rows, stride, woven, TYPED(woven_width)(count), length, count);
}

static void TYPED(weave)(void *woven, const void *rows, size_t stride, size_t count,
                         size_t length) {
    const size_t padded = (length + MERCER_WEAVE_STEP - 1) / MERCER_WEAVE_STEP * MERCER_WEAVE_STEP;
    memset(woven, 0, padded * TYPED(woven_width)(count) * sizeof(real));
    TYPED(weave_any)(woven, (char *)rows, stride, count, length, true);
}

static void TYPED(unweave)(void *rows, size_t stride, const void *woven, size_t count,
                           size_t length) {
    TYPED(weave_any)((char *)woven, rows, stride, count, length, false);
}

/* Some columns of BAND_ROWS rows, and one register's worth of the vectors. */
typedef struct {
    const char *rows[BAND_ROWS]; /* each from the first of those columns */
    size_t row, column, length;
    size_t ahead; /* bytes from a row to the one that will next take its place */
    const char *x;
    char *y;
    size_t step; /* bytes of x or y per column */
} TYPED(band);

/* One run of columns, from the band's column j. */
INLINE void TYPED(band_step)(const TYPED(band) * band, size_t j, size_t step, const vec weights[],
                             vec sums[], size_t run) {
    const size_t woven = (band->column + j) * step;
    const vec x = vload(band->x + woven);
    vec y = vload(band->y + woven);
    UNROLL
    for (size_t r = 0; r < BAND_ROWS; r++) {
        const vec a = TYPED(run_repeat)(band->rows[r] + j * sizeof(real), run);
        sums[r] = vfma(a, x, sums[r]);
        y = vfma(a, weights[r], y);
    }
    vstore(band->y + woven, y);
}

INLINE void TYPED(band_run)(TYPED(band) band, size_t run) {
    const size_t step = run > 1 ? sizeof(vec) / run : band.step;
    vec weights[BAND_ROWS], sums[BAND_ROWS];
    UNROLL
    for (size_t r = 0; r < BAND_ROWS; r++) {
        const vec entries = vload(band.x + (band.row + r / run * run) * step);
        weights[r] = TYPED(run_totals)(TYPED(run_keep)(entries, r % run, run), run);
        sums[r] = vzero();
    }

    size_t j = 0;
    for (; j + BAND_LINE <= band.length; j += BAND_LINE) {
        /* Short pieces of many rows defeat the hardware's prefetcher, but fetched like this they
         * keep more of the memory system busy than long ones do. */
        UNROLL
        for (size_t r = 0; r < BAND_ROWS; r++)
            __builtin_prefetch(band.rows[r] + band.ahead + j * sizeof(real), 0, 3);
        for (size_t within = 0; within < BAND_LINE; within += run)
            TYPED(band_step)(&band, j + within, step, weights, sums, run);
    }
    for (; j < band.length; j += run)
        TYPED(band_step)(&band, j, step, weights, sums, run);

    UNROLL
    for (size_t r = 0; r < BAND_ROWS; r++) {
        char *to = band.y + (band.row + r / run * run) * step;
        vstore(to, vload(to) + TYPED(run_keep)(TYPED(run_totals)(sums[r], run), r % run, run));
    }
}

INLINE void TYPED(band_apply)(const mercer_sweep *sweep, TYPED(band) * band) {
    const size_t run = TYPED(run_length)(sweep->count);
    band->step = TYPED(woven_width)(sweep->count) * sizeof(real);
    for (size_t first = 0; first < sweep->count; first += LANES) {
        band->x = (const char *)sweep->x + first * sizeof(real);
        band->y = (char *)sweep->y + first * sizeof(real);
        if (run == 4)
            TYPED(band_run)(*band, 4);
        else if (run == 2)
            TYPED(band_run)(*band, 2);
        else
            TYPED(band_run)(*band, 1);
    }
}

/* The triangle on the diagonal goes through the same loop as a square copy. The loop uses each
 * entry twice, so the diagonal is halved. */
static void TYPED(band_corner)(const mercer_sweep *sweep, size_t row) {
    const size_t first = sweep->cols - sweep->rows;
    real square[BAND_ROWS][BAND_ROWS] = {{0}};
    TYPED(band) band = {.row = row, .column = row, .length = BAND_ROWS};
    for (size_t r = 0; r < BAND_ROWS; r++) {
        band.rows[r] = (const char *)square[r];
        if (row + r >= sweep->cols)
            continue;
        const char *from = TYPED(sweep_row)(sweep, row + r - first) + row * sizeof(real);
        UNROLL
        for (size_t j = 0; j < BAND_ROWS; j++)
            if (j <= r)
                memcpy(&square[r][j], from + j * sizeof(real), sizeof(real));
        square[r][r] /= 2;
    }
    TYPED(band_apply)(sweep, &band);
}

static void TYPED(sweep_symmetric)(const mercer_sweep *sweep) {
    const size_t first = sweep->cols - sweep->rows;
    for (size_t column = 0; column < sweep->cols; column += BAND_LENGTH) {
        for (size_t row = first > column ? first : column; row < sweep->cols; row += BAND_ROWS) {
            TYPED(band) band = {.row = row, .column = column};
            band.length = TYPED(sweep_least)(row - column, BAND_LENGTH);
            if (row + 2 * BAND_ROWS <= sweep->cols)
                band.ahead = BAND_ROWS * sweep->a_stride * sizeof(real);
            /* A repeated last row has a weight of zero, and its sums land in the padding. */
            UNROLL
            for (size_t r = 0; r < BAND_ROWS; r++)
                band.rows[r] = TYPED(sweep_row)(sweep, row + r - first) + column * sizeof(real);
            TYPED(band_apply)(sweep, &band);
            if (band.length < BAND_LENGTH)
                TYPED(band_corner)(sweep, row);
        }
    }
}

#undef BAND_ROWS
#undef BAND_LENGTH
#undef BAND_LINE
