#include "gram/plan.h"

enum {
    STRIP_BYTES = 1536,     /* of each row of sums that a consumer gets at once */
    NEAR_BYTES = 512 << 10, /* a smaller input is taken to be in L2 */
    FAR_BYTES = 16 << 20    /* and a larger output to be in no cache */
};

/* The size, a multiple of `unit`, of equal parts of `total` that are about `most` at most. */
static size_t equal_part(size_t total, size_t most, size_t unit) {
    const size_t parts = mercer_ceil_div(total, mercer_round_up(most, unit));
    return mercer_round_up(mercer_ceil_div(total, parts), unit);
}

static void plan_blocks(mercer_product_plan *plan, const mercer_blocking *blocking) {
    const mercer_layout *const layout = &plan->layout;
    const size_t m = plan->work->x.values.rows;
    const size_t n =
        plan->work->lower ? mercer_min(m, plan->work->y.values.rows) : plan->work->y.values.rows;
    /* A shallow block of y can be wider for the same cache. */
    const size_t shallowness =
        plan->keeps_sums ? 1 : mercer_max(1, blocking->depth / (layout->depth * layout->group));
    size_t cols = blocking->cols * shallowness, rows = plan->keeps_sums ? blocking->rows : m;
    /* A small triangle has too few columns to share evenly among a few threads. */
    plan->cut_by_area = plan->work->lower && plan->workers <= 4 && m == n && m <= rows &&
                        m <= mercer_min(cols, blocking->cols);
    if (plan->workers > 1 && !plan->cut_by_area) {
        /* Columns are cut first, as that repeats no packing of y. A triangle's tasks shrink, so the
         * last ones even out the load; a rectangle's are equal, and come in whole rounds. */
        const size_t tasks = 4 * plan->workers, narrowest = 3 * layout->panel;
        cols = mercer_min(cols, mercer_max(mercer_ceil_div(n, tasks), narrowest));
        const size_t cuts = mercer_ceil_div(tasks, mercer_ceil_div(n, cols));
        rows = mercer_min(rows, mercer_ceil_div(m, cuts));
    }
    plan->cols = equal_part(n, cols, layout->panel);
    plan->rows = equal_part(m, rows, layout->shape->rows);
    plan->col_blocks = mercer_ceil_div(n, plan->cols);
    plan->row_blocks = plan->cut_by_area ? plan->workers : mercer_ceil_div(m, plan->rows);
    plan->span = equal_part(plan->cols, STRIP_BYTES / layout->element_size, layout->panel);
}

static size_t part_bound(size_t total, size_t most, size_t unit) {
    return mercer_round_up(mercer_min(total, most), unit);
}

/* Sizes that also suffice for any smaller product, so that callers can plan for their largest. */
static void plan_scratch(mercer_product_plan *plan, const mercer_blocking *blocking) {
    const mercer_layout *const layout = &plan->layout;
    const size_t m = plan->work->x.values.rows, n = plan->work->y.values.rows;
    const size_t height = layout->shape->rows, size = layout->element_size;
    const size_t deepest = mercer_round_up(blocking->depth / layout->group, layout->lanes);
    const size_t depth = part_bound(layout->elements, deepest, layout->lanes);
    const size_t y = mercer_min(mercer_times(mercer_round_up(n, layout->panel), depth),
                                (blocking->cols + layout->panel) * deepest);
    const size_t strip = height * part_bound(n, STRIP_BYTES / size, layout->panel);
    const size_t kept =
        part_bound(m, blocking->rows, height) * part_bound(n, blocking->cols, layout->panel);
    const size_t sums = mercer_max(strip, plan->keeps_sums ? kept : 0);

    plan->sizes.y = plan->work->packed ? 0 : mercer_round_up(y * size, MERCER_ALIGNMENT);
    plan->sizes.x =
        mercer_round_up(mercer_max(height, layout->lanes) * depth * size, MERCER_ALIGNMENT);
    plan->sizes.sums = mercer_round_up(sums * size, MERCER_ALIGNMENT);
    plan->sizes.spare =
        plan->work->wide_sums ? mercer_round_up(strip * sizeof(mercer_real), MERCER_ALIGNMENT) : 0;
    plan->sizes.total =
        plan->sizes.y + plan->sizes.x + plan->sizes.sums + plan->sizes.spare +
        (plan->work->wide_sums ? mercer_round_up(sums * sizeof(uint64_t), MERCER_ALIGNMENT) : 0);
}

static bool is_tile_ready(const mercer_operand *operand, mercer_type type) {
    return type != MERCER_U8 && operand->values.type == type && !operand->adjusted_in;
}

/* An operand is read in place when it is used too few times to repay a copy. */
static void plan_copies(mercer_product_plan *plan) {
    const mercer_multiplication *const work = plan->work;
    const mercer_layout *const layout = &plan->layout;
    const bool rows_collide = work->x.values.row_step * layout->element_size % 1024 == 0;
    plan->x_in_place = is_tile_ready(&work->x, work->type) && work->x.values.col_step == 1 &&
                       (!rows_collide || work->y.values.rows <= 2 * layout->panel);
    plan->y_in_place = is_tile_ready(&work->y, work->type) && work->y.values.row_step == 1 &&
                       work->x.values.rows <= 2 * layout->shape->rows && !work->packed;
}

/* In f32 multiply-adds, counting 32 for what the consumer does with each entry. */
static size_t work_of(const mercer_product_plan *plan) {
    const mercer_multiplication *const work = plan->work;
    const size_t entries = mercer_times(work->x.values.rows, work->y.values.rows);
    return mercer_times(work->lower ? entries / 2 : entries,
                        (plan->layout.elements + 32) * (plan->layout.element_size / 4));
}

void mercer_plan_product(const mercer_job *job, const mercer_multiplication *work,
                         mercer_product_plan *plan) {
    const mercer_array *const x = &work->x.values, *const out = work->out;
    mercer_blocking blocking = mercer_blocking_for(job, work->type);
    if (work->packed) {
        blocking.shape = work->packed->blocking.shape;
        blocking.depth = work->packed->blocking.depth;
    }
    *plan = (mercer_product_plan){.work = work,
                                  .layout = mercer_layout_for(job, &blocking, work->type, x->cols),
                                  .blocks_per_flush = SIZE_MAX};
    plan->keeps_sums = plan->layout.depth_blocks > 1;
    if (work->wide_sums)
        plan->blocks_per_flush = MERCER_BYTE_RUN / (plan->layout.depth * plan->layout.group);
    plan->workers = mercer_workers(job, work_of(plan));
    plan->input_is_far =
        x->col_step == 1 && x->rows * x->cols * mercer_type_size(x->type) > NEAR_BYTES;
    plan->output_is_far =
        out->col_step == 1 && out->rows * out->cols * mercer_type_size(out->type) > FAR_BYTES;
    plan_blocks(plan, &blocking);
    plan_copies(plan);
    plan_scratch(plan, &blocking);
}

/* The first row of band `index` in the columns from `col`. */
static size_t band_start(const mercer_product_plan *plan, size_t col, size_t index) {
    const size_t m = plan->work->x.values.rows, strip = plan->layout.shape->rows;
    if (plan->cut_by_area) {
        const float share = sqrtf((float)index / (float)plan->row_blocks);
        return index == plan->row_blocks
                   ? m
                   : mercer_min(m, mercer_round_up((size_t)(share * (float)m), strip));
    }
    const size_t top = plan->work->lower ? col : 0;
    return mercer_min(m, top + index * equal_part(m - top, plan->rows, strip));
}

mercer_block_of_pairs mercer_plan_task(const mercer_product_plan *plan, size_t index) {
    const size_t col = index / plan->row_blocks * plan->cols, band = index % plan->row_blocks;
    const size_t row = band_start(plan, col, band);
    return (mercer_block_of_pairs){row, band_start(plan, col, band + 1) - row, col,
                                   mercer_min(plan->cols, plan->work->y.values.rows - col)};
}
