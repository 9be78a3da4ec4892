/* The blocked loops. A task is a block of rows of x against a block of rows of y. For each depth
 * block it packs its part of y, which stays in L2, and passes the strips of x over it.
 *
 * An entry's bits depend on the depth blocks alone, so tasks may be cut to suit the threads. */
#include "gram/engine.h"

#include "gram/direct.h"
#include "gram/plan.h"

enum { MIRROR_BAND = 64 };

typedef struct {
    char *y, *x, *sums, *spare; /* x also stages rows of y */
    uint64_t *totals;
} engine_scratch;

typedef struct {
    const mercer_product_plan *plan;
    engine_scratch scratch;
    size_t row, rows, col, cols;

    size_t block; /* the current one of depth, and what follows from it */
    mercer_depth_block x, y, next_x;
    char *panels;
    size_t packed; /* the columns that are ready */
    bool last, adds, flushes;
} engine_task;

/* `lanes` is a power of two. */
static size_t whole_vectors(const mercer_layout *layout, size_t count) {
    return (count + layout->lanes - 1) & ~(layout->lanes - 1);
}

static bool panel_in_place(const mercer_product_plan *plan, size_t width) {
    return plan->y_in_place && whole_vectors(&plan->layout, width) == width;
}

static char *packed_panel(const engine_task *task, size_t j) {
    const mercer_layout *const layout = &task->plan->layout;
    return task->panels + (task->plan->y_in_place ? 0 : j) * layout->depth * layout->element_size;
}

static void start_block(engine_task *task) {
    const mercer_product_plan *const plan = task->plan;
    const mercer_layout *const layout = &plan->layout;
    const mercer_multiplication *const work = plan->work;
    task->x = mercer_depth_block_of(layout, &work->x, task->block);
    task->y = mercer_depth_block_of(layout, &work->y, task->block);
    task->y.prefetches = plan->keeps_sums && !(work->lower && task->row == task->col);
    task->last = task->block + 1 == layout->depth_blocks;
    task->adds = task->block % plan->blocks_per_flush != 0;
    task->flushes =
        work->wide_sums && (task->last || (task->block + 1) % plan->blocks_per_flush == 0);
    task->next_x = mercer_depth_block_of(layout, &work->x, task->block + !task->last);
    task->packed = work->packed ? task->cols : 0;
    task->panels =
        work->packed ? (char *)work->packed->data +
                           mercer_packed_offset(layout, work->y.values.rows, task->col, task->block)
                     : task->scratch.y;
}

/* A panel is packed when a strip first needs it. Along the diagonal of K(x, x), the strips then
 * find their own rows still in cache. */
static void pack_up_to(engine_task *task, size_t cols) {
    const size_t panel = task->plan->layout.panel;
    for (; task->packed < cols; task->packed += panel) {
        const size_t j = task->packed, width = mercer_min(panel, task->cols - j);
        if (!panel_in_place(task->plan, width))
            mercer_pack_panel(&task->y, task->col + j, width, packed_panel(task, j),
                              task->scratch.x);
    }
}

/* The row of x that comes a panel after `row`, which may be in the next depth block. */
static const void *row_ahead(const engine_task *task, size_t row) {
    const size_t ahead = row + task->plan->layout.panel;
    if (ahead < task->row + task->rows)
        return mercer_block_row(&task->x, ahead);
    return mercer_block_row(&task->next_x, mercer_min(ahead - task->rows, row));
}

/* Multiplies the strip of x in `tile` by the first `needed` columns of the panel at column j. */
static void multiply_panel(const engine_task *task, mercer_tile_work *tile, size_t j,
                           size_t needed) {
    const mercer_layout *const layout = &task->plan->layout;
    const size_t width = mercer_min(layout->panel, task->cols - j);
    if (panel_in_place(task->plan, width)) {
        tile->y = mercer_block_row(&task->y, task->col + j);
        tile->y_stride = task->y.operand.values.col_step;
    } else {
        tile->y = packed_panel(task, j);
        tile->y_stride = whole_vectors(layout, width);
    }
    size_t vectors = layout->shape->vectors;
    while ((vectors - 1) * layout->lanes >= needed)
        vectors--;
    layout->shape->multiply[vectors - 1](tile);
}

/* Moves a strip's 32-bit sums into its 64-bit totals, and makes the strip show those. */
static void flush_sums(const engine_task *task, mercer_strip *strip, size_t offset) {
    const bool first = task->block < task->plan->blocks_per_flush;
    uint64_t *const totals = task->scratch.totals + offset;
    const int32_t *const sums = strip->sums;
    for (size_t i = 0; i < strip->rows; i++)
        for (size_t j = i * strip->stride; j < i * strip->stride + strip->cols; j++)
            totals[j] = (first ? 0 : totals[j]) + (uint64_t)sums[j];
    strip->sums = totals;
    strip->type = MERCER_U64;
}

static mercer_tile_work load_strip(const engine_task *task, size_t row, size_t rows) {
    const mercer_product_plan *const plan = task->plan;
    if (!plan->x_in_place)
        mercer_pack_rows(&task->x, true, row, rows, task->scratch.x);
    return (mercer_tile_work){
        .depth = task->x.depth,
        .x = plan->x_in_place ? mercer_block_row(&task->x, row) : task->scratch.x,
        .x_stride = plan->x_in_place ? task->x.operand.values.row_step : plan->layout.depth,
        .rows = rows,
        .sums_stride = plan->keeps_sums ? plan->cols : plan->span,
        .add = task->adds};
}

/* A far output is fetched while the tile that becomes it runs. */
static void prefetch_output(const engine_task *task, const mercer_strip *strip, size_t j) {
    const mercer_array *const out = task->plan->work->out;
    const size_t size = mercer_type_size(out->type);
    mercer_prefetch(mercer_at(*out, strip->row, strip->col + j), out->row_step * size, strip->rows,
                    mercer_min(task->plan->layout.panel, strip->cols - j) * size);
}

static void multiply_strip(engine_task *task, size_t row, size_t rows) {
    const mercer_product_plan *const plan = task->plan;
    const mercer_layout *const layout = &plan->layout;
    const bool lower = plan->work->lower;
    const size_t cols = lower ? mercer_min(task->cols, row + rows - task->col) : task->cols;
    pack_up_to(task, cols);
    mercer_tile_work tile = load_strip(task, row, rows);
    const size_t tile_size = layout->shape->rows * layout->panel * layout->element_size;
    const size_t next_strip = mercer_min(row - task->row + rows, task->rows - 1);
    char *later_sums = task->scratch.sums +
                       (plan->keeps_sums ? next_strip * plan->cols * layout->element_size : 0);
    size_t fetched = plan->input_is_far ? 0 : rows; /* a row per tile */

    for (size_t start = 0; start < cols; start += plan->span) {
        const size_t offset = plan->keeps_sums ? (row - task->row) * plan->cols + start : 0;
        mercer_strip strip = {.row = row,
                              .col = task->col + start,
                              .rows = rows,
                              .cols = mercer_min(plan->span, cols - start),
                              .reach = lower ? (ptrdiff_t)(row + 1) - (ptrdiff_t)(task->col + start)
                                             : (ptrdiff_t)cols,
                              .sums = task->scratch.sums + offset * layout->element_size,
                              .stride = tile.sums_stride,
                              .type = layout->type == MERCER_U8 ? MERCER_I32 : layout->type,
                              .spare = task->scratch.spare,
                              .spare_stride = plan->span};
        for (size_t j = 0; j < strip.cols; j += layout->panel) {
            tile.sums = (char *)strip.sums + j * layout->element_size;
            tile.later_x = fetched < rows ? row_ahead(task, row + fetched++) : tile.x;
            tile.later_sums = plan->keeps_sums ? later_sums : tile.sums;
            later_sums += plan->keeps_sums ? tile_size : 0;
            if (task->last && plan->output_is_far)
                prefetch_output(task, &strip, j);
            multiply_panel(task, &tile, start + j, strip.cols - j);
        }
        if (task->flushes)
            flush_sums(task, &strip, offset);
        if (task->last)
            plan->work->consume(plan->work->state, &strip);
    }
    while (fetched < rows)
        mercer_prefetch(row_ahead(task, row + fetched++), 0, 1, task->x.row_bytes);
}

static void multiply_block(engine_task *task) {
    const mercer_product_plan *const plan = task->plan;
    const bool mirrors = task->last && plan->work->mirror;
    const size_t end = task->row + task->rows;
    size_t mirrored = task->row;
    for (size_t row = task->row; row < end;) {
        const size_t rows = mercer_min(plan->layout.shape->rows, end - row);
        multiply_strip(task, row, rows);
        row += rows;
        if (mirrors && (row == end || row - mirrored >= MIRROR_BAND)) {
            const size_t band = row == end ? end - mirrored : MIRROR_BAND;
            mercer_mirror_block(plan->layout.simd, *plan->work->out, mirrored, band, task->col,
                                task->cols);
            mirrored += band;
        }
    }
}

static engine_scratch scratch_of(const mercer_product_plan *plan, size_t worker) {
    char *const y = plan->memory + worker * plan->sizes.total;
    char *const x = y + plan->sizes.y, *const sums = x + plan->sizes.x;
    char *const spare = sums + plan->sizes.sums;
    return (engine_scratch){y, x, sums, spare, (void *)(spare + plan->sizes.spare)};
}

static void run_task(void *argument, size_t index, size_t worker) {
    const mercer_product_plan *const plan = argument;
    const mercer_block_of_pairs block = mercer_plan_task(plan, index);
    engine_task task = {
        .plan = plan, .row = block.row, .rows = block.rows, .col = block.col, .cols = block.cols};
    if (!task.rows)
        return;
    task.scratch = scratch_of(plan, worker);
    for (; task.block < plan->layout.depth_blocks; task.block++) {
        start_block(&task);
        multiply_block(&task);
    }
}

void mercer_engine_run(mercer_job *job, const mercer_multiplication *work) {
    if (!mercer_ok(job) || !work->x.values.rows || !work->y.values.rows)
        return;
    mercer_direct_reserve(job, work->x, work->type);
    if (work->direct) {
        mercer_direct_run(job, work);
        return;
    }
    const size_t mark = mercer_mark(job);
    mercer_product_plan plan;
    mercer_plan_product(job, work, &plan);
    plan.memory = mercer_take(job, plan.workers, plan.sizes.total);
    mercer_parallel(job, plan.workers, plan.row_blocks * plan.col_blocks, run_task, &plan);
    mercer_release(job, mark);
}
