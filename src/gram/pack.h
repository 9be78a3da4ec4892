/* How the engine lays out its operands for the register tile.
 *
 * A strip is a tile's rows of x. A panel is a tile's width of rows of y, transposed, so that each
 * step of depth is whole vectors. Depth counts elements, which for u8 are groups of bytes. */
#ifndef MERCER_GRAM_PACK_H
#define MERCER_GRAM_PACK_H

#include "gram/engine.h"

typedef struct {
    const mercer_variant *simd;
    const mercer_tile_shape *shape;
    mercer_type type;
    size_t element_size, group, lanes;
    size_t panel;               /* rows of y in one */
    size_t elements;            /* in a whole row */
    size_t depth, depth_blocks; /* elements in a block, a multiple of `lanes`, and their number */
} mercer_layout;

mercer_layout mercer_layout_for(const mercer_job *job, const mercer_blocking *blocking,
                                mercer_type type, size_t length);

/* The columns of an operand that one depth block covers. */
typedef struct {
    const mercer_layout *layout;
    mercer_operand operand;
    size_t depth;     /* in elements; only the last block may have fewer than layout->depth */
    size_t row_step;  /* in bytes */
    size_t row_bytes; /* or 0 if a row is not contiguous */
    bool prefetches;  /* packing asks the cache for the rows that come next */
} mercer_depth_block;

mercer_depth_block mercer_depth_block_of(const mercer_layout *layout, const mercer_operand *operand,
                                         size_t block);

static inline const void *mercer_block_row(const mercer_depth_block *part, size_t row) {
    return (const char *)part->operand.values.data + row * part->row_step;
}

/* Writes some rows at a stride of layout->depth. */
void mercer_pack_rows(const mercer_depth_block *part, bool is_x, size_t first, size_t rows,
                      void *to);

/* Writes a panel of `rows` rows, at a stride of `rows` rounded up to whole vectors. `staging` has
 * room for layout->lanes rows. */
void mercer_pack_panel(const mercer_depth_block *y, size_t first, size_t rows, void *to,
                       void *staging);

/* Asks the cache for `rows` runs of `bytes`. */
static inline void mercer_prefetch(const void *start, size_t step, size_t rows, size_t bytes) {
    enum { LINE = 64 };
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < bytes; k += LINE)
            __builtin_prefetch((const char *)start + i * step + k, 0, 2);
    __asm__ volatile(""); /* or GCC finds that the function does nothing, and drops its calls */
}

/* The same for some rows, as far as the operand has them. */
static inline void mercer_prefetch_rows(const mercer_depth_block *part, size_t first, size_t rows) {
    if (first < part->operand.values.rows && part->row_bytes)
        mercer_prefetch(mercer_block_row(part, first), part->row_step,
                        mercer_min(rows, part->operand.values.rows - first), part->row_bytes + 63);
}

/* Where a panel starts in a mercer_packed of `rows` rows. */
static inline size_t mercer_packed_offset(const mercer_layout *layout, size_t rows, size_t first,
                                          size_t block) {
    return (block * mercer_round_up(rows, layout->lanes) + first) * layout->depth *
           layout->element_size;
}

#endif
