/* The blocked loops. A task is a block of rows of x against a block of rows of y. For each depth
 * block it packs its part of y, which stays in L2, and passes the strips of x over it.
 *
 * An entry's bits depend on the depth blocks alone, so tasks may be cut to suit the threads. */
#include "gram/engine.h"

#include "gram/direct.h"
#include "gram/pack.h"

enum {
    STRIP_BYTES = 1536, /* of each row of sums that a consumer gets at once */
    MIRROR_BAND = 64,
    NEAR_BYTES = 512 << 10, /* a smaller input is taken to be in L2 */
    FAR_BYTES = 16 << 20    /* and a larger output to be in no cache */
};

typedef struct {
    char *y, *x, *sums, *spare; /* x also stages rows of y */
    uint64_t *totals;
} engine_scratch;

typedef struct {
    const mercer_multiplication *work;
    mercer_layout layout;
    size_t rows, cols, row_blocks, col_blocks; /* a task's size, and their numbers */
    size_t span;                               /* columns in a consumer's strip */
    size_t blocks_per_flush;                   /* depth blocks that int32_t sums can hold */
    bool keeps_sums;                           /* from one depth block to the next */
    bool x_in_place, y_in_place;
    bool input_is_far, output_is_far;
    char *memory;
    struct {
        size_t y, x, sums, spare, total;
    } sizes; /* in bytes, per worker */
} engine_plan;

typedef struct {
    const engine_plan *plan;
    engine_scratch scratch;
    size_t row, rows, col, cols;

    size_t block; /* the current one of depth, and what follows from it */
    mercer_depth_block x, y, next_x;
    char *panels;
    size_t packed; /* the columns that are ready */
    bool last, adds, flushes;
} engine_task;

/* ---- One task ---- */

/* `lanes` is a power of two. */
static size_t whole_vectors(const mercer_layout *layout, size_t count) {
    return (count + layout->lanes - 1) & ~(layout->lanes - 1);
}

static bool panel_in_place(const engine_plan *plan, size_t width) {
    return plan->y_in_place && whole_vectors(&plan->layout, width) == width;
}

static char *packed_panel(const engine_task *task, size_t j) {
    const mercer_layout *const layout = &task->plan->layout;
    return task->panels + (task->plan->y_in_place ? 0 : j) * layout->depth * layout->element_size;
}

static void start_block(engine_task *task) {
    const engine_plan *const plan = task->plan;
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
    const engine_plan *const plan = task->plan;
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
    const engine_plan *const plan = task->plan;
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
    const engine_plan *const plan = task->plan;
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

static engine_scratch scratch_of(const engine_plan *plan, size_t worker) {
    char *const y = plan->memory + worker * plan->sizes.total;
    char *const x = y + plan->sizes.y, *const sums = x + plan->sizes.x;
    char *const spare = sums + plan->sizes.sums;
    return (engine_scratch){y, x, sums, spare, (void *)(spare + plan->sizes.spare)};
}

static void run_task(void *argument, size_t index, size_t worker) {
    const engine_plan *const plan = argument;
    const mercer_multiplication *const work = plan->work;
    engine_task task = {.plan = plan, .col = index / plan->row_blocks * plan->cols};
    const size_t top = work->lower ? task.col : 0, height = work->x.values.rows - top;
    const size_t blocks = mercer_ceil_div(height, plan->rows);
    const size_t rows = mercer_round_up(mercer_ceil_div(height, blocks), plan->layout.shape->rows);
    task.row = top + index % plan->row_blocks * rows;
    if (task.row >= work->x.values.rows)
        return;
    task.rows = mercer_min(rows, work->x.values.rows - task.row);
    task.cols = mercer_min(plan->cols, work->y.values.rows - task.col);
    task.scratch = scratch_of(plan, worker);
    for (; task.block < plan->layout.depth_blocks; task.block++) {
        start_block(&task);
        multiply_block(&task);
    }
}

/* ---- Planning ---- */

/* The size, a multiple of `unit`, of equal parts of `total` that are about `most` at most. */
static size_t equal_part(size_t total, size_t most, size_t unit) {
    const size_t parts = mercer_ceil_div(total, mercer_round_up(most, unit));
    return mercer_round_up(mercer_ceil_div(total, parts), unit);
}

static void plan_blocks(engine_plan *plan, const mercer_blocking *blocking, size_t workers) {
    const mercer_layout *const layout = &plan->layout;
    const size_t m = plan->work->x.values.rows;
    const size_t n =
        plan->work->lower ? mercer_min(m, plan->work->y.values.rows) : plan->work->y.values.rows;
    /* A shallow block of y can be wider for the same cache. */
    const size_t shallowness =
        plan->keeps_sums ? 1 : mercer_max(1, blocking->depth / (layout->depth * layout->group));
    size_t cols = blocking->cols * shallowness, rows = plan->keeps_sums ? blocking->rows : m;
    if (workers > 1) {
        /* Columns are cut first, as that repeats no packing of y. A triangle's tasks shrink, so the
         * last ones even out the load; a rectangle's are equal, and come in whole rounds. */
        const size_t tasks = 4 * workers, narrowest = 3 * layout->panel;
        cols = mercer_min(cols, mercer_max(mercer_ceil_div(n, tasks), narrowest));
        const size_t cuts = mercer_ceil_div(tasks, mercer_ceil_div(n, cols));
        rows = mercer_min(rows, mercer_ceil_div(m, cuts));
    }
    plan->cols = equal_part(n, cols, layout->panel);
    plan->rows = equal_part(m, rows, layout->shape->rows);
    plan->col_blocks = mercer_ceil_div(n, plan->cols);
    plan->row_blocks = mercer_ceil_div(m, plan->rows);
    plan->span = equal_part(plan->cols, STRIP_BYTES / layout->element_size, layout->panel);
}

static size_t part_bound(size_t total, size_t most, size_t unit) {
    return mercer_round_up(mercer_min(total, most), unit);
}

/* Sizes that also suffice for any smaller product, so that callers can plan for their largest. */
static void plan_scratch(engine_plan *plan, const mercer_blocking *blocking) {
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
static void plan_copies(engine_plan *plan) {
    const mercer_multiplication *const work = plan->work;
    const mercer_layout *const layout = &plan->layout;
    const bool rows_collide = work->x.values.row_step * layout->element_size % 1024 == 0;
    plan->x_in_place = is_tile_ready(&work->x, work->type) && work->x.values.col_step == 1 &&
                       (!rows_collide || work->y.values.rows <= 2 * layout->panel);
    plan->y_in_place = is_tile_ready(&work->y, work->type) && work->y.values.row_step == 1 &&
                       work->x.values.rows <= 2 * layout->shape->rows && !work->packed;
}

/* In f32 multiply-adds, counting 32 for what the consumer does with each entry. */
static size_t work_of(const engine_plan *plan) {
    const mercer_multiplication *const work = plan->work;
    const size_t entries = mercer_times(work->x.values.rows, work->y.values.rows);
    return mercer_times(work->lower ? entries / 2 : entries,
                        (plan->layout.elements + 32) * (plan->layout.element_size / 4));
}

static void run_blocked(mercer_job *job, const mercer_multiplication *work) {
    const mercer_blocking blocking =
        work->packed ? work->packed->blocking : mercer_blocking_for(job, work->type);
    engine_plan plan = {.work = work,
                        .layout =
                            mercer_layout_for(job, &blocking, work->type, work->x.values.cols),
                        .blocks_per_flush = SIZE_MAX};
    plan.keeps_sums = plan.layout.depth_blocks > 1;
    if (work->wide_sums)
        plan.blocks_per_flush = MERCER_BYTE_RUN / (plan.layout.depth * plan.layout.group);
    const size_t workers = mercer_workers(job, work_of(&plan)), mark = mercer_mark(job);
    mercer_blocking sizes = mercer_blocking_for(job, work->type);
    sizes.depth = blocking.depth;
    plan_blocks(&plan, &sizes, workers);
    plan_copies(&plan);
    plan.input_is_far =
        work->x.values.col_step == 1 && work->x.values.rows * work->x.values.cols >
                                            NEAR_BYTES / mercer_type_size(work->x.values.type);
    plan.output_is_far =
        work->out->col_step == 1 &&
        work->out->rows > FAR_BYTES / mercer_type_size(work->out->type) / work->out->cols;

    plan_scratch(&plan, &sizes);
    plan.memory = mercer_take(job, workers, plan.sizes.total);
    mercer_parallel(job, workers, plan.row_blocks * plan.col_blocks, run_task, &plan);
    mercer_release(job, mark);
}

void mercer_engine_run(mercer_job *job, const mercer_multiplication *work) {
    if (!mercer_ok(job) || !work->x.values.rows || !work->y.values.rows)
        return;
    mercer_direct_reserve(job, work->x, work->type);
    if (work->direct)
        mercer_direct_run(job, work);
    else
        run_blocked(job, work);
}
