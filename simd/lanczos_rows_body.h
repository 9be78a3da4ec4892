/* The `dots` and `subtract` of lanczos_kernels.h. Both run along a strip of a few rows of the
 * matrix with a group of vectors, so that each loaded piece of the matrix serves the whole group.
 */

#define STRIP_ROWS 4
#define STRIP_GROUP (REGISTERS / 8)
#define STRIP_LENGTH (4096 / sizeof(real)) /* the group's part of it stays in the first cache */

typedef struct {
    const char *rows[STRIP_ROWS]; /* the last one is repeated if there are too few */
    size_t first, height;
    size_t begin, end; /* columns */
} TYPED(strip);

/* `held` has the sums of `dots`, or the weights of `subtract`. */
INLINE void TYPED(strip_step)(const TYPED(strip) * strip, char *const vectors[],
                              vec held[][STRIP_ROWS], size_t group, size_t column, size_t lanes,
                              bool subtract) {
    const size_t at = column * sizeof(real);
    vec a[STRIP_ROWS];
    UNROLL
    for (size_t r = 0; r < STRIP_ROWS; r++)
        a[r] = vload_part(strip->rows[r] + at, REAL_TYPE, lanes);
    UNROLL
    for (size_t v = 0; v < group; v++) {
        vec piece = vload_part(vectors[v] + at, REAL_TYPE, lanes);
        UNROLL
        for (size_t r = 0; r < STRIP_ROWS; r++) {
            if (subtract)
                piece = vfnma(a[r], held[v][r], piece);
            else
                held[v][r] = vfma(a[r], piece, held[v][r]);
        }
        if (subtract)
            TYPED(put)(vectors[v] + at, 0, piece, lanes);
    }
}

INLINE void TYPED(strip_run)(const mercer_sweep *sweep, TYPED(strip) strip, size_t first,
                             size_t group, bool subtract) {
    char *vectors[STRIP_GROUP], *coefficients[STRIP_GROUP];
    vec held[STRIP_GROUP][STRIP_ROWS];
    UNROLL
    for (size_t v = 0; v < group; v++) {
        char *x = (char *)sweep->x + (first + v) * sweep->x_stride * sizeof(real);
        char *y = (char *)sweep->y + (first + v) * sweep->y_stride * sizeof(real);
        vectors[v] = subtract ? y : x;
        coefficients[v] = (subtract ? x : y) + strip.first * sizeof(real);
        UNROLL
        for (size_t r = 0; r < STRIP_ROWS; r++)
            held[v][r] = subtract && r < strip.height
                             ? vbroadcast(coefficients[v] + r * sizeof(real))
                             : vzero();
    }

    size_t column = strip.begin;
    for (; column + LANES <= strip.end; column += LANES)
        TYPED(strip_step)(&strip, vectors, held, group, column, LANES, subtract);
    if (column < strip.end)
        TYPED(strip_step)(&strip, vectors, held, group, column, strip.end - column, subtract);
    if (subtract)
        return;

    UNROLL
    for (size_t v = 0; v < group; v++) {
        UNROLL
        for (size_t r = 0; r < STRIP_ROWS; r++) {
            if (r >= strip.height)
                continue;
            real sum;
            memcpy(&sum, coefficients[v] + r * sizeof sum, sizeof sum);
            sum += vsum(held[v][r]);
            memcpy(coefficients[v] + r * sizeof sum, &sum, sizeof sum);
        }
    }
}

INLINE void TYPED(strips_run)(const mercer_sweep *sweep, bool subtract) {
    TYPED(strip) strip;
    for (strip.begin = 0; strip.begin < sweep->cols; strip.begin = strip.end) {
        strip.end = TYPED(sweep_least)(sweep->cols, strip.begin + STRIP_LENGTH);
        for (strip.first = 0; strip.first < sweep->rows; strip.first += STRIP_ROWS) {
            strip.height = TYPED(sweep_least)(sweep->rows - strip.first, STRIP_ROWS);
            UNROLL
            for (size_t r = 0; r < STRIP_ROWS; r++)
                strip.rows[r] = TYPED(sweep_row)(sweep, strip.first + r);
            size_t done = 0;
            for (; done + STRIP_GROUP <= sweep->count; done += STRIP_GROUP)
                TYPED(strip_run)(sweep, strip, done, STRIP_GROUP, subtract);
            for (; done < sweep->count; done++)
                TYPED(strip_run)(sweep, strip, done, 1, subtract);
        }
    }
}

static void TYPED(sweep_dots)(const mercer_sweep *sweep) {
    TYPED(strips_run)(sweep, false);
}

static void TYPED(sweep_subtract)(const mercer_sweep *sweep) {
    TYPED(strips_run)(sweep, true);
}

#undef STRIP_ROWS
#undef STRIP_GROUP
#undef STRIP_LENGTH
