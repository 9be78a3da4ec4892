/* The shape and the arithmetic of each kind of step. */
#include "recog/enrich.h"
#include "recog/front.h"

/* Kernel values are made and used a block of lines at a time. */
enum { KERNEL_BLOCK_BYTES = 1 << 19, KERNEL_BLOCK_LINES = 256, KERNEL_THRIFTY_LINES = 4 };

/* ---- Shapes ---------------------------------------------------------------------------------- */

static bool step_has_mean_row(const mercer_step *step) {
    return step->kind == MERCER_STEP_KERNEL && step->axis == MERCER_AXIS_WHOLE &&
           step->novelty == MERCER_NOVELTY_RESIDUAL;
}

static size_t line_length(mercer_batch batch, mercer_axis axis) {
    if (axis == MERCER_AXIS_WHOLE)
        return batch.values.cols;
    return axis == MERCER_AXIS_ROWS ? batch.width : batch.height;
}

static bool map_takes(const mercer_step *step, size_t length, mercer_type precision) {
    const bool kernel = step->kind == MERCER_STEP_KERNEL, whole = step->axis == MERCER_AXIS_WHOLE;
    const mercer_array centre = step->centre, weights = step->weights;
    if (length == 0 || weights.rows == 0 || weights.type != precision)
        return false;
    if (centre.rows > 0 && (!whole || centre.rows != 1 || centre.type != precision ||
                            centre.cols != (kernel ? weights.rows : length)))
        return false;
    if (step->novelty == MERCER_NOVELTY_NEAREST && !(kernel && whole))
        return false;
    return kernel ? step->anchors.cols == length && step->anchors.rows > 0 &&
                        weights.cols == step->anchors.rows
                  : weights.cols == length;
}

mercer_batch mercer_step_shape(const mercer_step *step, mercer_batch in, mercer_type precision) {
    size_t cols = 0, width = 0, height = 0;
#ifndef MERCER_NO_FILTERS
    if (step->kind == MERCER_STEP_FRONT)
        return mercer_front_shape(step, in, precision);
#endif
    if (step->kind == MERCER_STEP_COMBINE || step->kind == MERCER_STEP_PERTURB) {
        const mercer_real power = step->parameters[1];
        width = in.width;
        height = in.height;
        if (step->kind == MERCER_STEP_COMBINE || (power > 0 && power <= MERCER_MAX_POWER))
            cols = width * height;
    } else if (step->kind != MERCER_STEP_JOIN &&
               map_takes(step, line_length(in, step->axis), precision)) {
        cols = step->weights.rows - step_has_mean_row(step);
        if (step->axis != MERCER_AXIS_WHOLE) {
            width = cols;
            height = in.values.cols / line_length(in, step->axis);
            cols = mercer_times(width, height);
        }
    }
    return mercer_batch_of(mercer_dense(NULL, in.values.rows, cols, precision), width, height);
}

mercer_points mercer_lines(mercer_job *job, mercer_batch batch, mercer_axis axis) {
    if (axis == MERCER_AXIS_WHOLE)
        return mercer_points_of(batch);
    mercer_batch lines = batch;
    if (axis == MERCER_AXIS_COLUMNS) {
        lines = mercer_take_batch(job, batch);
        lines.width = batch.height;
        for (size_t i = 0; i < batch.values.rows && mercer_live(job); i++)
            mercer_copy(job, mercer_image_at(lines, i),
                        mercer_transposed(mercer_image_at(batch, i)));
    } else if (batch.values.row_step != batch.values.cols) {
        lines = mercer_take_batch(job, batch);
        mercer_copy(job, lines.values, batch.values);
    }
    return (mercer_points){mercer_reshaped(lines.values, lines.width), batch.unit};
}

/* ---- Linear and kernel maps ------------------------------------------------------------------ */

mercer_real mercer_self_kernel(const mercer_job *job, const mercer_kernel *kernel,
                               mercer_points points, size_t row) {
    if (kernel->type == MERCER_KERNEL_GAUSSIAN)
        return 1;
    const mercer_real squares =
        kernel->normalize > MERCER_NORMALIZE_NONE
            ? 1
            : mercer_row_squares(job, points.values, row) * points.unit * points.unit;
    if (kernel->type != MERCER_KERNEL_POLY)
        return squares;
    mercer_real base = kernel->gamma * squares + kernel->coef0, value = 1;
    for (unsigned left = kernel->degree; left > 0; left /= 2, base *= base)
        value *= left % 2 ? base : 1;
    return value;
}

/* Adds |x|^2 - |features|^2 over each sample's lines, with |x| taken in the kernel's space. */
static void add_residuals(const mercer_job *job, const mercer_kernel *kernel, mercer_points lines,
                          mercer_array out, mercer_real *novelty) {
    size_t per_sample = lines.values.rows / out.rows;
    if (kernel->type == MERCER_KERNEL_DEFAULT && per_sample > 1) { /* one long sum is quicker */
        lines.values = mercer_reshaped(lines.values, per_sample * lines.values.cols);
        per_sample = 1;
    }
    for (size_t i = 0; i < out.rows; i++) {
        novelty[i] -= mercer_row_squares(job, out, i);
        for (size_t line = 0; line < per_sample; line++)
            novelty[i] += mercer_self_kernel(job, kernel, lines, i * per_sample + line);
    }
}

static void subtract_row(mercer_job *job, mercer_array from, mercer_array row) {
    if (row.rows > 0)
        mercer_blend(job, from, 1, mercer_repeated(row, from.rows), -1);
}

/* Returns the lines less the centre. */
static mercer_points map_linear(mercer_job *job, const mercer_step *step, mercer_points lines,
                                mercer_array out) {
    if (step->centre.rows > 0) {
        /* The wider type, so that a large offset goes before any rounding. */
        const mercer_type type = lines.values.type == MERCER_F64 ? MERCER_F64 : out.type;
        const mercer_array centred = mercer_take_array(job, out.rows, lines.values.cols, type);
        mercer_blend(job, centred, 0, lines.values, lines.unit);
        subtract_row(job, centred, step->centre);
        lines = (mercer_points){centred, 1};
    }
    mercer_product(job, lines.unit, lines.values, step->weights, 0, out, MERCER_FILL_ALL);
    return lines;
}

/* sums = k(lines, anchors) weights^T. `nearest` is NULL, or gains 2 - 2 max k for each line. */
static void weigh_kernel_values(mercer_job *job, const mercer_step *step, mercer_points lines,
                                mercer_array sums, mercer_real *nearest) {
    const size_t total = sums.rows, anchors = step->anchors.rows;
    const size_t block =
        job->thrift != MERCER_THRIFT_NONE
            ? KERNEL_THRIFTY_LINES
            : mercer_max(KERNEL_BLOCK_LINES,
                         KERNEL_BLOCK_BYTES / mercer_type_size(sums.type) / anchors);
    mercer_array k = mercer_take_array(job, mercer_min(block, total), anchors, sums.type);
    for (size_t first = 0; first < (mercer_live(job) ? total : 1); first += block) {
        k.rows = mercer_min(block, total - first);
        mercer_kernel_matrix(job, &step->kernel,
                             (mercer_points){mercer_rows(lines.values, first, k.rows), lines.unit},
                             mercer_anchor_points(step), k, MERCER_FILL_ALL);
        mercer_product(job, 1, k, step->weights, 0, mercer_rows(sums, first, k.rows),
                       MERCER_FILL_ALL);
        for (size_t i = 0; nearest && i < k.rows && mercer_live(job); i++)
            nearest[first + i] += 2 - 2 * mercer_row_moments(job, k, i).largest;
    }
}

static void map_kernel(mercer_job *job, const mercer_step *step, mercer_points lines,
                       mercer_array out, mercer_real *novelty) {
    const bool mean_row = step_has_mean_row(step);
    const mercer_array sums =
        mean_row ? mercer_take_array(job, out.rows, out.cols + 1, out.type) : out;
    weigh_kernel_values(job, step, lines, sums,
                        step->novelty == MERCER_NOVELTY_NEAREST ? novelty : NULL);
    subtract_row(job, sums, step->centre);
    if (!mean_row)
        return;
    /* |x - mean|^2 = k(x, x) - 2 (mean k(x, anchors) - half the mean of the Gram matrix). */
    mercer_copy(job, out, mercer_cols(sums, 0, out.cols));
    for (size_t i = 0; novelty && i < out.rows && mercer_live(job); i++)
        novelty[i] -= 2 * mercer_get(sums, i, out.cols);
}

static void step_map(mercer_job *job, const mercer_step *step, mercer_batch in, mercer_batch out,
                     mercer_real *novelty) {
    const size_t mark = mercer_mark(job);
    const mercer_array per_line = out.width ? mercer_reshaped(out.values, out.width) : out.values;
    mercer_points lines = mercer_lines(job, in, step->axis);
    if (step->kind == MERCER_STEP_LINEAR)
        lines = map_linear(job, step, lines, per_line);
    else
        map_kernel(job, step, lines, per_line, novelty);
    if (novelty && step->novelty == MERCER_NOVELTY_RESIDUAL && mercer_live(job))
        add_residuals(job, &step->kernel, lines, out.values, novelty);
    mercer_release(job, mark);
}

void mercer_step_write(mercer_job *job, const mercer_step *step, mercer_batch in, mercer_batch out,
                       mercer_real *novelty) {
#ifndef MERCER_NO_FILTERS
    if (step->kind == MERCER_STEP_FRONT)
        mercer_front_apply(job, step, in, out);
    else if (step->kind == MERCER_STEP_COMBINE)
        mercer_combine_images(job, step, in, out);
    else if (step->kind == MERCER_STEP_PERTURB)
        mercer_perturb_images(job, step, in, out);
    else
#endif
        step_map(job, step, in, out, novelty);
}
