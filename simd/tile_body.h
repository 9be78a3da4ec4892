/* The register tile, for every element type. Its includer defines ELEMENT_SIZE, TILE_SHAPES, the
 * types tile_vec (LANES elements) and tile_sum (their running sums), and tile_zero(),
 * tile_load(y), tile_broadcast(x), tile_multiply_add(sum, x, y) and tile_store(to, sum, add).
 * An ISA that multiplies by lane also defines TILE_STEP and tile_step(sum, y, x, lane). */

typedef TYPED(tile_sum) TYPED(tile_sums)[MERCER_MAX_TILE_ROWS][MERCER_MAX_TILE_VECTORS];

#ifdef TILE_STEP
#define TILE_BY_LANE true
#else
#define TILE_BY_LANE false
#define TILE_STEP (LANES > 1 ? 4 : 1)

INLINE TYPED(tile_sum)
    TYPED(tile_step)(TYPED(tile_sum) sum, TYPED(tile_vec) y, const void *x, size_t lane) {
    return TYPED(tile_multiply_add)(
        sum, TYPED(tile_broadcast)((const char *)x + lane * ELEMENT_SIZE), y);
}
#endif

/* Adds the outer product of one row of y and the elements at `offset` bytes into the rows of x, or
 * with `by_lane`, those that are `lane` elements further on. */
INLINE void TYPED(tile_update)(TYPED(tile_sums) sums, const char *const *x, size_t offset,
                               const char *y, bool by_lane, size_t lane, size_t rows,
                               size_t vectors) {
    TYPED(tile_vec) columns[MERCER_MAX_TILE_VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        columns[v] = TYPED(tile_load)(y + v * LANES * ELEMENT_SIZE);
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        const TYPED(tile_vec) element = TYPED(tile_broadcast)(x[i] + offset);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[i][v] = by_lane ? TYPED(tile_step)(sums[i][v], columns[v], x[i] + offset, lane)
                                 : TYPED(tile_multiply_add)(sums[i][v], element, columns[v]);
    }
}

INLINE void TYPED(tile_clear)(TYPED(tile_sums) sums, size_t rows, size_t vectors) {
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[i][v] = TYPED(tile_zero)();
    }
}

INLINE void TYPED(tile_write)(const mercer_tile_work *work, TYPED(tile_sums) sums, bool add,
                              size_t rows, size_t vectors) {
    char *const to = work->sums;
    const size_t stride = work->sums_stride;
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            TYPED(tile_store)(to + (i * stride + v * LANES) * ELEMENT_SIZE, sums[i][v], add);
    }
}

/* An integer, as it may run past any object. A scalar loop has no slot to spare for it. */
INLINE void TYPED(tile_prefetch)(uintptr_t address) {
    enum { INTO_L2 = 2 };
    if (TILE_STEP > 1)
        __builtin_prefetch((const void *)address, 0, INTO_L2);
}

INLINE void TYPED(tile)(const mercer_tile_work *work, size_t rows, size_t vectors) {
    /* Missing rows repeat the last one, so that edges need no other code. */
    const char *x[MERCER_MAX_TILE_ROWS];
    x[0] = work->x;
    UNROLL
    for (size_t i = 1; i < rows; i++)
        x[i] = x[i - 1] + (i < work->rows ? work->x_stride * ELEMENT_SIZE : 0);
    TYPED(tile_sums) sums;
    TYPED(tile_clear)(sums, rows, vectors);

    const char *y = work->y;
    const size_t y_step = work->y_stride * ELEMENT_SIZE, end = work->depth * ELEMENT_SIZE;
    const size_t step = (size_t)TILE_STEP * ELEMENT_SIZE;
    const size_t usual_depth = 192, sums_step = rows * vectors * LANES * step / usual_depth;
    const uintptr_t later_x = (uintptr_t)work->later_x;
    uintptr_t later_sums = (uintptr_t)work->later_sums;
    size_t offset = 0;
    for (; offset < end - end % step; offset += step, later_sums += sums_step) {
        TYPED(tile_prefetch)(later_x + offset);
        TYPED(tile_prefetch)(later_sums);
        UNROLL
        for (size_t lane = 0; lane < TILE_STEP; lane++, y += y_step) {
            TYPED(tile_update)(sums, x, offset, y, true, lane, rows, vectors);

#if TILE_BY_LANE && !defined(__clang__) /* GCC would hoist every step's loads, and spill sums */
            __asm__ volatile("");
#endif
        }
    }
    for (; TILE_STEP > 1 && offset < end; offset += ELEMENT_SIZE, y += y_step)
        TYPED(tile_update)(sums, x, offset, y, false, 0, rows, vectors);

    if (work->add)
        TYPED(tile_write)(work, sums, true, rows, vectors);
    else
        TYPED(tile_write)(work, sums, false, rows, vectors);
}

#define DEFINE_TILE(rows, vectors)                                                                 \
    static void TYPED(tile_##rows##x##vectors)(const mercer_tile_work *work) {                     \
        TYPED(tile)(work, rows, vectors);                                                          \
    }
#define DEFINE_TILES(rows, vectors)                                                                \
    DEFINE_TILE(rows, 1) DEFINE_TILE(rows, 2) DEFINE_TILE(rows, 3) DEFINE_TILE(rows, 4)
#define TILE_IF(rows, vectors, most) ((vectors) <= (most) ? TYPED(tile_##rows##x##vectors) : NULL)
#define LIST_SHAPE(rows, vectors)                                                                  \
    {rows,                                                                                         \
     vectors,                                                                                      \
     {TILE_IF(rows, 1, vectors), TILE_IF(rows, 2, vectors), TILE_IF(rows, 3, vectors),             \
      TILE_IF(rows, 4, vectors)}},
#define NAME_SHAPE(rows, vectors) TYPED(shape_##rows##x##vectors),

TILE_SHAPES(DEFINE_TILES)

static size_t TYPED(spin)(size_t rounds, void *sink) {
    enum { CHAINS = sizeof(TYPED(tile_vec)) * (REGISTERS * 3 / 4) / sizeof(TYPED(tile_sum)) };
    TYPED(tile_vec) x = TYPED(tile_load)(sink);
    TYPED(tile_sum) sums[CHAINS];
    UNROLL
    for (size_t i = 0; i < CHAINS; i++)
        sums[i] = TYPED(tile_zero)();
    for (size_t round = 0; round < rounds; round++) {
        UNROLL
        for (size_t i = 0; i < CHAINS; i++) {
            OPAQUE(x);
            sums[i] = TYPED(tile_multiply_add)(sums[i], x, x);
        }
    }
    UNROLL
    for (size_t i = 0; i < CHAINS; i++)
        TYPED(tile_store)(sink, sums[i], true);
    return rounds * CHAINS;
}

enum { TILE_SHAPES(NAME_SHAPE) TYPED(shape_count) };

static const mercer_tiles TYPED(tiles) = {
    LANES, TYPED(shape_count), {TILE_SHAPES(LIST_SHAPE)}, TYPED(spin)};

#undef DEFINE_TILE
#undef DEFINE_TILES
#undef TILE_IF
#undef LIST_SHAPE
#undef NAME_SHAPE
#undef TILE_STEP
#undef TILE_BY_LANE
#undef TILE_SHAPES
#undef ELEMENT_SIZE
