#include "gram/direct.h"

static void dots_in_chains(const mercer_variant *simd, mercer_type type, mercer_real *out,
                           const void *x, mercer_array y, bool distance, size_t chain) {
    const mercer_real_kernels *const kernels = mercer_reals_of(simd, type);
    const size_t run = chain * kernels->tiles->lanes;
    /* Few rows at a time, so that each is read from start to end. */
    const size_t band = y.cols > run ? 4 : y.rows;
    for (size_t j = 0; j < y.rows; j += band)
        for (size_t k = 0; k < y.cols; k += run)
            kernels->dots(out + j, (const char *)x + k * mercer_type_size(type), mercer_at(y, j, k),
                          y.type, y.row_step, mercer_min(band, y.rows - j),
                          mercer_min(run, y.cols - k), distance);
}

void mercer_dots(const mercer_variant *simd, mercer_type type, mercer_real *out, const void *x,
                 mercer_array y, bool distance) {
    dots_in_chains(simd, type, out, x, y, distance, MERCER_DOT_CHAIN);
}

/* A plain product feeds no Gaussian, so its chains can be longer, which is faster. */
enum { DIRECT_PRODUCT_CHAIN = 512 };

static void byte_dots(const mercer_variant *simd, uint64_t *out, const uint8_t *x, mercer_array y,
                      bool distance) {
    for (size_t k = 0; k < y.cols; k += MERCER_BYTE_RUN)
        simd->u8->dots(out, x + k, mercer_at(y, 0, k), y.row_step, y.rows,
                       mercer_min(MERCER_BYTE_RUN, y.cols - k), distance);
}

typedef struct {
    const mercer_variant *simd;
    const mercer_multiplication *work;
    mercer_array x; /* in the type of the arithmetic */
    size_t band;    /* rows of y in a task */
    uint64_t *scratch;
} direct_plan;

static void direct_band(void *argument, size_t index, size_t worker) {
    const direct_plan *const plan = argument;
    const mercer_multiplication *const work = plan->work;
    const size_t first = index * plan->band;
    const mercer_array y =
        mercer_rows(work->y.values, first, mercer_min(plan->band, work->y.values.rows - first));
    uint64_t *const sums = plan->scratch + 2 * plan->band * worker;
    mercer_strip strip = {.col = first,
                          .rows = 1,
                          .cols = y.rows,
                          .reach = (ptrdiff_t)y.rows,
                          .sums = sums,
                          .type = work->type == MERCER_U8 ? MERCER_U64 : MERCER_WIDE,
                          .spare = sums + plan->band};
    for (; strip.row < plan->x.rows; strip.row++) {
        const void *const x = mercer_at(plan->x, strip.row, 0);
        if (work->lower)
            strip.reach = (ptrdiff_t)(strip.row + 1) - (ptrdiff_t)first;
        memset(sums, 0, plan->band * sizeof *sums);
        if (work->type == MERCER_U8)
            byte_dots(plan->simd, sums, x, y, work->distance);
        else
            dots_in_chains(plan->simd, work->type, strip.sums, x, y, work->distance,
                           work->distance ? MERCER_DOT_CHAIN : DIRECT_PRODUCT_CHAIN);
        work->consume(work->state, &strip);
    }
}

static direct_plan plan_direct(mercer_job *job, const mercer_operand *x, mercer_type type) {
    direct_plan plan = {
        .simd = job->simd, .x = x->values, .band = job->thrift == MERCER_THRIFT_LEAST ? 16 : 64};
    if (plan.x.type != type || plan.x.col_step != 1 || x->adjusted_in) {
        plan.x = mercer_take_array(job, plan.x.rows, plan.x.cols, type);
        if (mercer_live(job))
            mercer_operand_read(job->simd, x, 0, 0, plan.x);
    }
    plan.scratch = mercer_take(job, job->threads * 2 * plan.band, sizeof *plan.scratch);
    return plan;
}

void mercer_direct_reserve(mercer_job *job, mercer_operand x, mercer_type type) {
    if (!job->dry)
        return;
    const size_t mark = mercer_mark(job);
    x.values.rows = mercer_min(x.values.rows, mercer_blocking_for(job, type).direct_rows);
    plan_direct(job, &x, type);
    mercer_release(job, mark);
}

void mercer_direct_run(mercer_job *job, const mercer_multiplication *work) {
    const size_t mark = mercer_mark(job);
    direct_plan plan = plan_direct(job, &work->x, work->type);
    plan.work = work;
    /* Reading a byte takes about as long as a multiply-add does in a tile. */
    const mercer_array y = work->y.values;
    const size_t bytes = mercer_times(mercer_times(y.rows, y.cols), mercer_type_size(y.type));
    mercer_parallel(job, mercer_workers(job, mercer_times(bytes, plan.x.rows)),
                    mercer_ceil_div(y.rows, plan.band), direct_band, &plan);
    if (work->mirror && mercer_live(job))
        mercer_mirror_block(job->simd, *work->out, 0, plan.x.rows, 0, y.rows);
    mercer_release(job, mark);
}
