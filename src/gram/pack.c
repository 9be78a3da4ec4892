#include "gram/pack.h"

static const void *element_after(const void *data, mercer_type type, size_t index) {
    return data ? (const char *)data + index * mercer_type_size(type) : NULL;
}

static mercer_adjustment adjustment_from(const mercer_operand *operand, size_t row, size_t col) {
    mercer_adjustment adjustment = operand->adjustment;
    adjustment.centres = element_after(adjustment.centres, operand->adjusted_in, row);
    adjustment.scales = element_after(adjustment.scales, operand->adjusted_in, row);
    adjustment.shifts = element_after(adjustment.shifts, operand->adjusted_in, col);
    return adjustment;
}

mercer_operand mercer_operand_rows(mercer_operand operand, size_t first, size_t count) {
    operand.values = mercer_rows(operand.values, first, count);
    operand.adjustment = adjustment_from(&operand, first, 0);
    return operand;
}

static void read_adjusted(const mercer_variant *simd, const mercer_operand *operand, size_t row,
                          size_t col, mercer_array to) {
    const mercer_adjustment adjustment = adjustment_from(operand, row, col);
    const mercer_array *const from = &operand->values;
    mercer_reals_of(simd, to.type)
        ->stage(to.data, to.row_step, mercer_at(*from, row, col), from->row_step, from->type,
                to.rows, to.cols, &adjustment);
}

void mercer_operand_read(const mercer_variant *simd, const mercer_operand *operand, size_t row,
                         size_t col, mercer_array to) {
    if (!operand->adjusted_in) {
        mercer_convert(simd, to, mercer_slice(operand->values, row, col, to.rows, to.cols));
        return;
    }
    if (MERCER_WIDE == MERCER_F32 || operand->adjusted_in == to.type) {
        read_adjusted(simd, operand, row, col, to);
        return;
    }
    mercer_real run[256];
    for (size_t i = 0; i < to.rows; i++) {
        for (size_t k = 0; k < to.cols; k += MERCER_COUNT(run)) {
            const size_t count = mercer_min(MERCER_COUNT(run), to.cols - k);
            const mercer_array adjusted = mercer_dense(run, 1, count, operand->adjusted_in);
            read_adjusted(simd, operand, row + i, col + k, adjusted);
            mercer_convert(simd, mercer_slice(to, i, k, 1, count), adjusted);
        }
    }
}

mercer_blocking mercer_blocking_for(const mercer_job *job, mercer_type type) {
    mercer_blocking blocking = type == MERCER_U8    ? job->profile->u8
                               : type == MERCER_F32 ? job->profile->f32
                                                    : job->profile->f64;
    if (job->thrift == MERCER_THRIFT_LEAST) {
        blocking.depth = 32;
        blocking.rows = 16;
        blocking.cols = 8;
        blocking.direct_rows = 1;
    } else if (job->thrift != MERCER_THRIFT_NONE) {
        blocking.rows = mercer_min(blocking.rows, 512);
        blocking.cols = mercer_min(blocking.cols, 288);
    }
    return blocking;
}

mercer_layout mercer_layout_for(const mercer_job *job, const mercer_blocking *blocking,
                                mercer_type type, size_t length) {
    const bool bytes = type == MERCER_U8;
    const mercer_tiles *const tiles = bytes ? job->simd->u8->tiles : mercer_reals(job, type)->tiles;
    mercer_layout layout = {
        .simd = job->simd,
        .shape = &tiles->shapes[blocking->shape < tiles->shape_count ? blocking->shape : 0],
        .type = type,
        .element_size = bytes ? sizeof(uint32_t) : mercer_type_size(type),
        .group = bytes ? job->simd->u8->group : 1,
        .lanes = tiles->lanes,
    };
    layout.panel = layout.shape->vectors * layout.lanes;
    layout.elements = mercer_max(1, mercer_ceil_div(length, layout.group));
    /* Blocks of equal depth, as a short last one would cost a whole pass over the sums. */
    const size_t blocks = mercer_ceil_div(layout.elements, blocking->depth / layout.group);
    layout.depth = mercer_round_up(mercer_ceil_div(layout.elements, blocks), layout.lanes);
    layout.depth_blocks = mercer_ceil_div(layout.elements, layout.depth);
    return layout;
}

/* The columns of the operand that a depth block covers. */
static mercer_array block_source(const mercer_layout *layout, const mercer_operand *operand,
                                 size_t first, size_t rows, size_t block) {
    const size_t span = layout->depth * layout->group, start = block * span;
    return mercer_slice(operand->values, first, start, rows,
                        mercer_min(span, operand->values.cols - start));
}

void mercer_prefetch_rows(const mercer_layout *layout, const mercer_operand *operand, size_t first,
                          size_t rows, size_t block) {
    enum { LINE = 64, INTO_L2 = 2 };
    if (operand->values.col_step != 1 || first >= operand->values.rows)
        return;
    rows = mercer_min(rows, operand->values.rows - first);
    const mercer_array from = block_source(layout, operand, first, rows, block);
    const size_t bytes = from.cols * mercer_type_size(from.type);
    for (size_t i = 0; i < rows; i++) {
        const char *const row = mercer_at(from, i, 0);
        for (size_t k = 0; k < bytes; k += LINE)
            __builtin_prefetch(row + k, 0, INTO_L2);
        __builtin_prefetch(row + bytes - 1, 0, INTO_L2);
    }
}

/* Bytes that are not contiguous are first gathered at the end of their row's space, from where
 * staging, which may widen them, never overtakes its own reads. */
static void pack_byte_rows(const mercer_layout *layout, mercer_array from, bool is_x, uint8_t *to) {
    const size_t stride = layout->depth * layout->element_size;
    if (from.col_step != 1) {
        mercer_array gathered = mercer_dense(to + stride - layout->depth * layout->group, from.rows,
                                             from.cols, MERCER_U8);
        gathered.row_step = stride;
        mercer_convert(layout->simd, gathered, from);
        from = gathered;
    }
    for (size_t i = 0; i < from.rows; i++)
        layout->simd->u8->stage(to + i * stride, mercer_at(from, i, 0), from.cols, is_x);
}

void mercer_pack_rows(const mercer_layout *layout, const mercer_operand *operand, bool is_x,
                      size_t first, size_t rows, size_t block, void *to) {
    const mercer_array from = block_source(layout, operand, first, rows, block);
    if (layout->type == MERCER_U8)
        pack_byte_rows(layout, from, is_x, to);
    else
        mercer_operand_read(layout->simd, operand, first, block * layout->depth,
                            (mercer_array){to, rows, from.cols, layout->depth, 1, layout->type});
}

void mercer_pack_panel(const mercer_layout *layout, const mercer_operand *y, size_t first,
                       size_t rows, size_t block, void *to, void *staging) {
    const size_t width = mercer_round_up(rows, layout->lanes);
    const size_t depth = mercer_block_depth(layout, block);
    if (rows < width) /* stale bits might be slow subnormals */
        memset(to, 0, depth * width * layout->element_size);
    if (layout->type != MERCER_U8 && !y->adjusted_in &&
        (y->values.type == layout->type || y->values.col_step != 1)) {
        mercer_convert(layout->simd, (mercer_array){to, rows, depth, 1, width, layout->type},
                       block_source(layout, y, first, rows, block));
        return;
    }
    for (size_t i = 0; i < rows; i += layout->lanes) {
        const size_t count = mercer_min(layout->lanes, rows - i);
        mercer_pack_rows(layout, y, false, first + i, count, block, staging);
        mercer_reals_of(layout->simd, layout->type)
            ->transpose((char *)to + i * layout->element_size, width, staging, layout->depth, count,
                        depth);
    }
}

mercer_packed mercer_engine_pack(mercer_job *job, mercer_operand y, mercer_type type) {
    mercer_packed packed = {.blocking = mercer_blocking_for(job, type)};
    const mercer_layout layout = mercer_layout_for(job, &packed.blocking, type, y.values.cols);
    const size_t rows = y.values.rows, row_size = layout.depth * layout.element_size;
    packed.data = mercer_take(job, mercer_round_up(rows, layout.lanes),
                              mercer_times(layout.depth_blocks, row_size));
    const size_t mark = mercer_mark(job);
    void *const staging = mercer_take(job, layout.lanes, row_size);
    for (size_t first = 0; mercer_live(job) && first < rows; first += layout.panel)
        for (size_t block = 0; block < layout.depth_blocks; block++)
            mercer_pack_panel(
                &layout, &y, first, mercer_min(layout.panel, rows - first), block,
                (char *)packed.data + mercer_packed_offset(&layout, rows, first, block), staging);
    mercer_release(job, mark);
    return packed;
}
