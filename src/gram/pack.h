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

/* The elements in depth block `block`; only the last may have fewer than layout->depth. */
static inline size_t mercer_block_depth(const mercer_layout *layout, size_t block) {
    return mercer_min(layout->depth, layout->elements - block * layout->depth);
}

/* Writes one depth block of some rows at a stride of layout->depth. */
void mercer_pack_rows(const mercer_layout *layout, const mercer_operand *operand, bool is_x,
                      size_t first, size_t rows, size_t block, void *to);

/* Writes one depth block of a panel of `rows` rows, at a stride of `rows` rounded up to whole
 * vectors. `staging` has room for layout->lanes rows. */
void mercer_pack_panel(const mercer_layout *layout, const mercer_operand *y, size_t first,
                       size_t rows, size_t block, void *to, void *staging);

/* Asks the cache for one depth block of some rows, as far as the operand has them. */
void mercer_prefetch_rows(const mercer_layout *layout, const mercer_operand *operand, size_t first,
                          size_t rows, size_t block);

/* Where a panel starts in a mercer_packed of `rows` rows. */
static inline size_t mercer_packed_offset(const mercer_layout *layout, size_t rows, size_t first,
                                          size_t block) {
    return (block * mercer_round_up(rows, layout->lanes) + first) * layout->depth *
           layout->element_size;
}

#endif
