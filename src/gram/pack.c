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

mercer_depth_block mercer_depth_block_of(const mercer_layout *layout, const mercer_operand *operand,
                                         size_t block) {
    const size_t span = layout->depth * layout->group, start = block * span;
    const size_t size = mercer_type_size(operand->values.type);
    mercer_depth_block part = {layout,
                               *operand,
                               mercer_min(layout->depth, layout->elements - block * layout->depth),
                               operand->values.row_step * size,
                               0,
                               false};
    part.operand.values =
        mercer_cols(operand->values, start, mercer_min(span, operand->values.cols - start));
    part.operand.adjustment = adjustment_from(operand, 0, start);
    part.row_bytes = operand->values.col_step == 1 ? part.operand.values.cols * size : 0;
    return part;
}

/* Bytes that are not contiguous are first gathered at the end of their row's space, from where
 * staging, which may widen them, never overtakes its own reads. */
static void pack_byte_rows(const mercer_depth_block *part, bool is_x, size_t first, size_t rows,
                           uint8_t *to) {
    const mercer_layout *const layout = part->layout;
    const size_t stride = layout->depth * layout->element_size, count = part->operand.values.cols;
    const uint8_t *from = mercer_block_row(part, first);
    size_t from_stride = part->row_step;
    if (!part->row_bytes) {
        uint8_t *const gathered = to + stride - layout->depth * layout->group;
        mercer_convert(layout->simd, (mercer_array){gathered, rows, count, stride, 1, MERCER_U8},
                       mercer_rows(part->operand.values, first, rows));
        from = gathered;
        from_stride = stride;
    }
    for (size_t i = 0; i < rows; i++)
        layout->simd->u8->stage(to + i * stride, from + i * from_stride, count, is_x);
}

void mercer_pack_rows(const mercer_depth_block *part, bool is_x, size_t first, size_t rows,
                      void *to) {
    const mercer_layout *const layout = part->layout;
    const mercer_operand *const operand = &part->operand;
    if (layout->type == MERCER_U8)
        pack_byte_rows(part, is_x, first, rows, to);
    else if (operand->adjusted_in == layout->type && !operand->adjustment.scales)
        /* The usual Gaussian, whose strips may be too short to bear the general route's cost. */
        mercer_reals_of(layout->simd, layout->type)
            ->stage(to, layout->depth, mercer_block_row(part, first), operand->values.row_step,
                    operand->values.type, rows, part->depth, &operand->adjustment);
    else
        mercer_operand_read(layout->simd, operand, first, 0,
                            (mercer_array){to, rows, part->depth, layout->depth, 1, layout->type});
}

/* Transposes up to a vector's width of rows into a panel. */
static void pack_lanes(const mercer_depth_block *y, size_t first, size_t rows, void *to,
                       size_t width, void *staging) {
    const mercer_layout *const layout = y->layout;
    const mercer_array *const values = &y->operand.values;
    const bool as_it_is = !y->operand.adjusted_in && values->type == layout->type &&
                          (layout->type != MERCER_U8 ||
                           (layout->group == 4 && (values->row_step | values->cols) % 4 == 0));
    const mercer_real_kernels *const kernels = mercer_reals_of(layout->simd, layout->type);
    if (y->prefetches)
        mercer_prefetch_rows(y, first + rows, layout->lanes);
    if (as_it_is && y->row_bytes) {
        kernels->transpose(to, width, mercer_block_row(y, first), values->row_step / layout->group,
                           rows, y->depth);
        return;
    }
    mercer_pack_rows(y, false, first, rows, staging);
    kernels->transpose(to, width, staging, layout->depth, rows, y->depth);
}

void mercer_pack_panel(const mercer_depth_block *y, size_t first, size_t rows, void *to,
                       void *staging) {
    const mercer_layout *const layout = y->layout;
    const size_t width = mercer_round_up(rows, layout->lanes);
    if (rows < width) /* stale bits might be slow subnormals */
        memset(to, 0, y->depth * width * layout->element_size);
    if (layout->type != MERCER_U8 && !y->row_bytes) {
        mercer_convert(layout->simd, (mercer_array){to, rows, y->depth, 1, width, layout->type},
                       mercer_rows(y->operand.values, first, rows));
        return;
    }
    for (size_t i = 0; i < rows; i += layout->lanes)
        pack_lanes(y, first + i, mercer_min(layout->lanes, rows - i),
                   (char *)to + i * layout->element_size, width, staging);
}

mercer_packed mercer_engine_pack(mercer_job *job, mercer_operand y, mercer_type type) {
    mercer_packed packed = {.blocking = mercer_blocking_for(job, type)};
    const mercer_layout layout = mercer_layout_for(job, &packed.blocking, type, y.values.cols);
    const size_t rows = y.values.rows, row_size = layout.depth * layout.element_size;
    packed.data = mercer_take(job, mercer_round_up(rows, layout.lanes),
                              mercer_times(layout.depth_blocks, row_size));
    const size_t mark = mercer_mark(job);
    void *const staging = mercer_take(job, layout.lanes, row_size);
    for (size_t block = 0; mercer_live(job) && block < layout.depth_blocks; block++) {
        const mercer_depth_block part = mercer_depth_block_of(&layout, &y, block);
        for (size_t first = 0; first < rows; first += layout.panel)
            mercer_pack_panel(
                &part, first, mercer_min(layout.panel, rows - first),
                (char *)packed.data + mercer_packed_offset(&layout, rows, first, block), staging);
    }
    mercer_release(job, mark);
    return packed;
}
