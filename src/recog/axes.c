#include "recog/axes.h"

#include "eigen/eigen.h"
#include "recog_kernels.h"

enum { SCATTER_BLOCK_BYTES = 1 << 19, SCATTER_DEPTH = 256, SCATTER_THRIFTY_DEPTH = 16 };

/* Bytes need no centring before a product, which is exact. */
static bool scatter_of_bytes(const mercer_step *step, mercer_batch batch) {
    return step->kind == MERCER_STEP_LINEAR && batch.values.type == MERCER_U8;
}

/* The vectors of some samples, one per row. Unless they are bytes, they are a copy. */
static mercer_points scatter_vectors(mercer_job *job, const mercer_step *step, mercer_batch block,
                                     size_t order, mercer_type type) {
    const mercer_points lines = mercer_lines(job, block, step->axis);
    if (scatter_of_bytes(step, block))
        return lines;
    const mercer_array vectors = mercer_take_array(job, lines.values.rows, order, type);
    if (step->kind == MERCER_STEP_LINEAR)
        mercer_copy(job, vectors, lines.values);
    else
        mercer_kernel_matrix(job, &step->kernel, lines, mercer_anchor_points(step), vectors,
                             MERCER_FILL_ALL);
    return (mercer_points){vectors, 1};
}

static size_t scatter_block(const mercer_job *job, size_t lines, size_t sample_bytes) {
    if (job->thrift != MERCER_THRIFT_NONE)
        return mercer_ceil_div(SCATTER_THRIFTY_DEPTH, lines);
    return mercer_max(mercer_ceil_div(SCATTER_DEPTH, lines), SCATTER_BLOCK_BYTES / sample_bytes);
}

static mercer_real scatter_trace(const mercer_job *job, mercer_array lower) {
    mercer_real trace = 0;
    for (size_t i = 0; i < lower.rows && mercer_live(job); i++)
        trace += mercer_get(lower, i, i);
    return trace;
}

/* The sum of (v - mean)(v - mean)^T, added up block by block in order, so that memory does not grow
 * with the samples. With s the first block's mean, it is the sum of (v - s)(v - s)^T less
 * n (mean - s)(mean - s)^T, which cancels little. Returns the trace before that correction. */
static mercer_real accumulate_scatter(mercer_job *job, const mercer_step *step, mercer_batch batch,
                                      size_t lines, mercer_array lower, mercer_array mean) {
    const size_t mark = mercer_mark(job), n = batch.values.rows, order = lower.rows;
    const size_t length = mercer_times(lines, order);
    const bool bytes = scatter_of_bytes(step, batch);
    const size_t block =
        scatter_block(job, lines, mercer_times(length, bytes ? 1 : mercer_type_size(lower.type)));
    const mercer_array shift = mercer_take_array(job, 1, length, lower.type);
    const mercer_array offset = mercer_take_array(job, 1, length, MERCER_WIDE);
    const mercer_array block_mean = mercer_take_array(job, 1, length, MERCER_WIDE);
    mercer_zero(job, shift);

    for (size_t first = 0; first < (mercer_live(job) ? n : 1); first += block) {
        const size_t block_mark = mercer_mark(job), rows = mercer_min(block, n - first);
        const mercer_points vectors =
            scatter_vectors(job, step, mercer_batch_rows(batch, first, rows), order, lower.type);
        const mercer_array samples =
            lines > 1 ? mercer_reshaped(vectors.values, length) : vectors.values;
        if (!bytes && first == 0) {
            mercer_mean_row(job, samples, block_mean.data);
            mercer_copy(job, shift, block_mean);
        }
        if (!bytes) {
            mercer_blend(job, samples, 1, mercer_repeated(shift, rows), -1);
            mercer_mean_row(job, samples, block_mean.data);
        } else if (mercer_live(job)) { /* the block's total, not its mean */
            mercer_reals(job, MERCER_WIDE)
                ->recog->byte_totals(block_mean.data, samples.data, samples.row_step, rows, length);
        }
        mercer_blend(job, offset, first > 0, block_mean,
                     (bytes ? vectors.unit : (mercer_real)rows) / (mercer_real)n);
        const mercer_array across = mercer_transposed(vectors.values);
        const bool adds = first > 0 || job->dry; /* adding to a byte product takes more memory */
        mercer_product(job, vectors.unit * vectors.unit, across, across, adds, lower,
                       MERCER_FILL_LOWER);
        mercer_release(job, block_mark);
        mercer_progress(job, "scatter matrix", first + rows, n);
    }
    const mercer_real trace = scatter_trace(job, lower);
    const mercer_array offsets = mercer_transposed(mercer_reshaped(offset, order));
    mercer_product(job, -(mercer_real)n, offsets, offsets, 1, lower, MERCER_FILL_LOWER);
    if (mean.rows > 0) {
        mercer_blend(job, offset, 1, shift, 1);
        mercer_copy(job, mean, offset);
    }
    mercer_release(job, mark);
    return trace;
}

void mercer_require_in_range(mercer_job *job, mercer_real squares, mercer_type precision) {
    if (!(squares <= (precision == MERCER_F32 ? FLT_MAX : REAL_MAX)))
        mercer_fail(job, MERCER_ERROR_OVERFLOW,
                    "the samples' variance overflows %s; normalise or rescale them%s",
                    mercer_type_name(precision), precision == MERCER_WIDE ? "" : ", or use f64");
}

/* Both solvers return the level at which an eigenvalue is rounding noise. */

static mercer_real solve_linear_axes(mercer_job *job, mercer_array lower, mercer_real raw_trace,
                                     mercer_real *values, mercer_array axes) {
    const mercer_real noise = 4 * (mercer_epsilon(lower.type) * raw_trace +
                                   mercer_epsilon(axes.type) * scatter_trace(job, lower));
    const mercer_array vectors = mercer_take_array(job, axes.rows, axes.cols, lower.type);
    mercer_top_pairs(job, NULL, lower, MERCER_INPUT_OVERWRITE, values, vectors);
    mercer_copy(job, axes, vectors);
    return noise;
}

/* lambda Km q = K^T K q, with Km the landmarks' own Gram matrix. */
static mercer_real solve_kernel_axes(mercer_job *job, const mercer_step *step, mercer_array lower,
                                     size_t n, mercer_real *values, mercer_array axes) {
    const mercer_points landmarks = mercer_anchor_points(step);
    const mercer_array gram = mercer_take_padded(job, lower.rows, lower.rows, lower.type);
    mercer_kernel_matrix(job, &step->kernel, landmarks, landmarks, gram, MERCER_FILL_LOWER);
    mercer_general_pairs(job, NULL, lower, gram, values, axes);
    const mercer_real typical = scatter_trace(job, gram) / (mercer_real)gram.rows;
    return 4 * (mercer_real)n * mercer_epsilon(gram.type) * REAL_MATH(fabs)(typical);
}

size_t mercer_principal_axes(mercer_job *job, const mercer_step *step, mercer_batch batch,
                             mercer_real *values, mercer_array axes, mercer_array mean) {
    const size_t mark = mercer_mark(job);
    const size_t lines = step->axis == MERCER_AXIS_WHOLE  ? 1
                         : step->axis == MERCER_AXIS_ROWS ? batch.height
                                                          : batch.width;
    const bool linear = step->kind == MERCER_STEP_LINEAR;
    const bool wide = linear && batch.values.type != MERCER_F32;
    const mercer_array lower =
        mercer_take_padded(job, axes.cols, axes.cols, wide ? MERCER_WIDE : axes.type);
    const mercer_real raw_trace = accumulate_scatter(job, step, batch, lines, lower, mean);
    mercer_require_in_range(job, scatter_trace(job, lower), axes.type);
    const mercer_real noise =
        linear ? solve_linear_axes(job, lower, raw_trace, values, axes)
               : solve_kernel_axes(job, step, lower, batch.values.rows, values, axes);
    mercer_release(job, mark);
    if (!mercer_live(job))
        return axes.rows;

    size_t rank = 0;
    while (rank < axes.rows && values[rank] > noise && values[rank] > REAL(1e-10) * values[0])
        rank++;
    if (rank == 0)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "no positive component: the samples do not vary, as this method sees them");
    mercer_zero(job, mercer_rows(axes, rank, axes.rows - rank));
    return mercer_ok(job) ? rank : axes.rows;
}

mercer_batch mercer_choose_landmarks(mercer_job *job, const mercer_fit_options *options,
                                     mercer_batch batch) {
    const size_t n = batch.values.rows, count = options->landmarks;
    if (count == 0 || count >= n)
        return batch;
    size_t *const rows = mercer_take(job, count, sizeof *rows);
    uint64_t state = options->seed;
    /* Each row is taken with probability (still wanted) / (still to come). */
    for (size_t i = 0, taken = 0; taken < count && mercer_live(job); i++)
        if (mercer_random(&state) % (n - i) < count - taken)
            rows[taken++] = i;
    return mercer_batch_select(job, batch, rows, count);
}

mercer_kernel mercer_resolve_stored(mercer_job *job, mercer_kernel kernel, mercer_points points,
                                    mercer_type precision) {
    kernel = mercer_resolve(job, kernel, points);
    if (precision == MERCER_F32 && kernel.sigma >= FLT_MIN && kernel.sigma <= FLT_MAX)
        kernel.sigma = (float)kernel.sigma;
    return kernel;
}
