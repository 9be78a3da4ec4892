/* The kernel table and its contracts. It drives dispatch, tests, benchmarks and the tuner.
 *
 * Pointers may have any alignment, strides count elements, and no kernel touches memory outside
 * the ranges that it is given. A `void *` holds the table's own type unless a type comes with it.
 */
#ifndef MERCER_SIMD_SIMD_H
#define MERCER_SIMD_SIMD_H

#include "mercer.h"

/* A source type for kernels only: the sums of the u8 tiles. */
#define MERCER_I32 ((mercer_type)0)

enum {
    MERCER_MAX_TILE_ROWS = 8,
    MERCER_MAX_TILE_VECTORS = 4,
    MERCER_MAX_SHAPES = 3,
    MERCER_MAX_VARIANTS = 5,
    MERCER_BYTE_SQUARE = 16,
    /* Up to this length, sums of products of bytes fit in an int32_t. */
    MERCER_BYTE_RUN = 32768
};

/* ---- Register tiles -------------------------------------------------------------------------- */

/* An element is a float, a double, or a 32-bit group of staged bytes whose sums are int32_t. */
typedef struct {
    size_t depth;  /* elements per row of x, and rows of y */
    const void *x; /* `rows` rows, from 1 to the shape's */
    size_t x_stride, rows;
    const void *y; /* y[k][j], whole vectors */
    size_t y_stride;
    void *sums; /* has room for all the shape's rows */
    size_t sums_stride;
    bool add; /* sums += x y, not sums = x y */
    /* Fetched into L2 as the tile runs, and never read: a row as long as those of x, and about a
     * tile's worth of sums. Spread out like this, the fetches stall nothing. */
    const void *later_x, *later_sums;
} mercer_tile_work;

typedef struct {
    size_t rows, vectors;
    /* multiply[v - 1] is the tile that is v vectors wide. */
    void (*multiply[MERCER_MAX_TILE_VECTORS])(const mercer_tile_work *work);
} mercer_tile_shape;

typedef struct {
    size_t lanes, shape_count;
    mercer_tile_shape shapes[MERCER_MAX_SHAPES];
    /* Runs the tile's multiply-add from registers alone, to measure the hardware's peak. Returns
     * the number of vector multiply-adds done, and leaves one vector in `sink`. */
    size_t (*spin)(size_t rounds, void *sink);
} mercer_tiles;

/* ---- Bytes ----------------------------------------------------------------------------------- */

typedef struct {
    const mercer_tiles *tiles;
    size_t group; /* bytes of a row in one element: 4, or 2 where they are widened */
    bool biased;  /* x is staged as x - 128, so a sum lacks 128 times the total of its y */

    /* Turns `count` bytes of a row of x or y into elements, zero-padded to whole vectors. */
    void (*stage)(void *to, const uint8_t *from, size_t count, bool is_x);

    /* The total of up to MERCER_BYTE_RUN bytes, and of their squares. */
    void (*moments)(const uint8_t *row, size_t count, uint32_t *total, uint32_t *squares);

    /* out[j] += x.y_j, or |x - y_j|^2, for `rows` rows of y of up to MERCER_BYTE_RUN bytes. */
    void (*dots)(uint64_t *out, const uint8_t *x, const uint8_t *y, size_t y_stride, size_t rows,
                 size_t count, bool distance);

    /* to[j][i] = from[i][j] for a square of MERCER_BYTE_SQUARE rows. NULL in a build for size. */
    void (*transpose)(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride);
} mercer_byte_kernels;

/* ---- Floating point -------------------------------------------------------------------------- */

/* to[i][k] = (from[i][k] - centres[i]) * scales[i] - shifts[k]. */
typedef struct {
    const void *centres, *scales; /* both or neither; without them, `scale` serves every row */
    mercer_real scale;
    const void *shifts; /* may be NULL */
} mercer_adjustment;

typedef struct {
    mercer_real total, squares, largest; /* of the values, their squares and their magnitudes */
} mercer_moments;

typedef enum {
    MERCER_FINISH_POWER,   /* a^degree; doubtful if not finite */
    MERCER_FINISH_EXP,     /* exp(a); doubtful if -offsets * that > doubt > 0, or if close */
    MERCER_FINISH_DISTANCE /* max(a, 0); doubtful if close */
} mercer_finish_function;

/* Turns a strip of sums into kernel values, through
 * a = sums[i][j] * scale * row_scales[i] * col_scales[j] + offsets,
 * where offsets = offset + row_offsets[i] + col_offsets[j]. Any array may be NULL. Only with
 * col_offsets, which a power never has, may `a` have the wrong sign or a distance be doubtful. It
 * is close if cancellation has left less than `closeness` times its offsets. */
typedef struct {
    mercer_finish_function function;
    unsigned degree;
    mercer_real scale, offset, doubt, closeness;
    const void *row_scales, *col_scales, *row_offsets, *col_offsets;

    const void *sums; /* rows are readable up to a whole vector */
    size_t sums_stride;
    bool integers; /* the sums are int32_t */
    /* With col_terms, which are readable up to a whole vector, each integer sum first becomes
     * factor * sum + row_terms[i] + col_terms[j], modulo 2^32. */
    uint32_t factor;
    const uint32_t *row_terms, *col_terms;
    void *out; /* may be `sums` */
    size_t out_stride;
    size_t rows, cols; /* at most 32 rows */
    ptrdiff_t reach;   /* row i stops after reach + i columns, if that is less than `cols` */
} mercer_finish;

typedef struct {
    const mercer_tiles *tiles;

    /* Converts a block from any type, through `adjustment` unless that is NULL. */
    void (*stage)(void *to, size_t to_stride, const void *from, size_t from_stride,
                  mercer_type type, size_t rows, size_t cols, const mercer_adjustment *adjustment);

    /* to[j][i] = from[i][j], bit for bit, for a rows x cols source. */
    void (*transpose)(void *to, size_t to_stride, const void *from, size_t from_stride, size_t rows,
                      size_t cols);

    /* to = keep * to + scale * from + offset, for any source type. With keep = 0, `to` is not
     * read. */
    void (*blend)(void *to, mercer_real keep, const void *from, mercer_type type, mercer_real scale,
                  mercer_real offset, size_t count);

    /* Of (row - centre) * scale. `squares` is NaN or infinite if any value is. */
    mercer_moments (*moments)(const void *row, mercer_type type, size_t count, mercer_real centre,
                              mercer_real scale);

    /* out[j] += x.y_j, or |x - y_j|^2, for `rows` rows of y, which has any type. */
    void (*dots)(mercer_real *out, const void *x, const void *y, mercer_type type, size_t y_stride,
                 size_t rows, size_t count, bool distance);

    /* Returns a bit for each row with a doubtful entry. */
    uint32_t (*finish)(const mercer_finish *work);

    /* The index of the first value that is at most `limit`, or `count`. */
    size_t (*find_at_most)(const void *values, size_t count, mercer_real limit);

    /* The least of count >= 1 values. */
    mercer_real (*least)(const void *values, size_t count);

    /* Each has its contracts in <name>_kernels.h. */
    const struct mercer_dense_kernels *dense;
    const struct mercer_lanczos_kernels *lanczos;
    const struct mercer_image_kernels *image;
    const struct mercer_pixel_kernels *pixel;
    const struct mercer_recog_kernels *recog;
    const struct mercer_score_kernels *score;
} mercer_real_kernels;

/* ---- Variants -------------------------------------------------------------------------------- */

/* What a CPU and its operating system can run. */
enum {
    MERCER_CPU_AVX2 = 1 << 0,
    MERCER_CPU_AVX2_VNNI = 1 << 1,
    MERCER_CPU_AVX512 = 1 << 2,
    MERCER_CPU_AVX512_VNNI = 1 << 3,
    MERCER_CPU_NEON = 1 << 4,
    MERCER_CPU_NEON_DOT = 1 << 5
};

typedef struct mercer_variant {
    const char *name;
    mercer_isa isa;
    unsigned features; /* that it needs */
    const mercer_byte_kernels *u8;
    const mercer_real_kernels *f32, *f64; /* no f64 under MERCER_NO_F64 */
} mercer_variant;

/* The variants of this build, slowest first; NULL past the last. To force one, set a context's
 * internal.variant. */
const mercer_variant *mercer_variant_at(size_t index);

bool mercer_variant_runs(const mercer_variant *variant, unsigned features);

/* The fastest variant of `isa` (of any, for MERCER_ISA_BEST) that runs with `features`. A cap that
 * is wider than the CPU gives the next narrower one; that of another architecture gives NULL. */
const mercer_variant *mercer_variant_best(mercer_isa isa, unsigned features);

const char *mercer_isa_name(mercer_isa isa);

#endif
