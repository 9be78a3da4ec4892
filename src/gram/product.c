/* Plain matrix products. */
#include "gram/direct.h"
#include "gram/pairs.h"

typedef struct {
    const mercer_real_kernels *kernels;
    mercer_array out;
    mercer_real alpha, beta;
} product_sink;

static void blend_strip(void *state, const mercer_strip *strip) {
    const product_sink *const sink = state;
    const size_t size = mercer_type_size(strip->type);
    for (size_t i = 0; i < strip->rows; i++) {
        const char *const sums = (const char *)strip->sums + i * strip->stride * size;
        const size_t width = mercer_strip_width(strip, i),
                     run = sink->out.col_step == 1 ? width : 1;
        for (size_t j = 0; j < width; j += run)
            sink->kernels->blend(mercer_at(sink->out, strip->row + i, strip->col + j), sink->beta,
                                 sums + j * size, strip->type, sink->alpha, 0, run);
    }
}

/* Exact sums need the bookkeeping of the linear kernel. */
static void byte_product(mercer_job *job, mercer_real alpha, mercer_array x, mercer_array y,
                         mercer_real beta, mercer_array out, mercer_fill fill) {
    const mercer_kernel linear = {.type = MERCER_KERNEL_LINEAR, .normalize = MERCER_NORMALIZE_NONE};
    const size_t mark = mercer_mark(job);
    const mercer_array sums =
        beta == 0 ? out : mercer_take_array(job, out.rows, out.cols, out.type);
    mercer_pairs pairs;
    mercer_pairs_prepare(job, &pairs, &linear, (mercer_points){x, 1}, (mercer_points){y, 1},
                         out.type);
    pairs.finish.scale = alpha;
    mercer_pairs_store(job, &pairs, 0, 0, sums, fill);
    for (size_t i = 0; beta != 0 && mercer_live(job) && i < out.rows; i++) {
        const size_t cols = fill == MERCER_FILL_ALL ? out.cols : mercer_min(i + 1, out.cols);
        mercer_blend(job, mercer_slice(out, i, 0, 1, cols), beta, mercer_slice(sums, i, 0, 1, cols),
                     1);
    }
    if (beta != 0 && fill == MERCER_FILL_SYMMETRIC)
        mercer_mirror(job, out);
    mercer_release(job, mark);
}

/* For a few rows of x and contiguous columns of y: each row of `out` is a sum of those columns. */
static void combine_columns(const product_sink *sink, mercer_array x, mercer_array y) {
    enum { BAND = 1024 };
    for (size_t j = 0; j < y.rows; j += BAND)
        for (size_t k = 0; k < x.cols; k++)
            for (size_t i = 0; i < x.rows; i++)
                sink->kernels->blend(mercer_at(sink->out, i, j), k ? 1 : sink->beta,
                                     mercer_at(y, j, k), y.type, sink->alpha * mercer_get(x, i, k),
                                     0, mercer_min(BAND, y.rows - j));
}

static void float_product(mercer_job *job, product_sink *sink, mercer_array x, mercer_array y,
                          mercer_fill fill) {
    const mercer_type type = sink->out.type;
    const size_t few = fill == MERCER_FILL_ALL ? mercer_blocking_for(job, type).direct_rows : 0;
    mercer_direct_reserve(job, (mercer_operand){.values = x}, type);
    mercer_direct_reserve(job, (mercer_operand){.values = y}, type);
    /* The sides swap only into an unpacked path, as the blocked one was planned this way round. */
    const bool suits_few = x.col_step == 1 || (x.row_step == 1 && sink->out.row_step == 1);
    if (y.rows <= few && y.rows < x.rows && suits_few) {
        const mercer_array many = x;
        x = y;
        y = many;
        sink->out = mercer_transposed(sink->out);
    }
    if (x.rows <= few && y.col_step != 1 && y.row_step == 1 && sink->out.col_step == 1) {
        if (mercer_live(job))
            combine_columns(sink, x, y);
        return;
    }
    const mercer_multiplication work = {
        .x = {.values = x},
        .y = {.values = y},
        .type = type,
        .lower = fill != MERCER_FILL_ALL,
        .direct = x.rows <= few && y.col_step == 1,
        .out = &sink->out,
        .mirror = fill == MERCER_FILL_SYMMETRIC,
        .consume = blend_strip,
        .state = sink,
    };
    mercer_engine_run(job, &work);
}

void mercer_product(mercer_job *job, mercer_real alpha, mercer_array x, mercer_array y,
                    mercer_real beta, mercer_array out, mercer_fill fill) {
    if (out.col_step != 1) { /* the transposed problem has contiguous output */
        const mercer_array left = x;
        x = y;
        y = left;
        out = mercer_transposed(out);
    }
    product_sink sink = {mercer_reals(job, out.type), out, alpha, beta};
    if (x.cols == 0 && beta == 0)
        mercer_zero(job, out);
    else if (x.cols == 0)
        mercer_blend(job, out, 0, out, beta);
    else if (x.type == MERCER_U8 && y.type == MERCER_U8)
        byte_product(job, alpha, x, y, beta, out, fill);
    else
        float_product(job, &sink, x, y, fill);
}
