#include "recog/project.h"

#include "recog_kernels.h"

/* A Gaussian's exponent loses about gamma |x|^2 units of roundoff, and for bytes |x|^2 is at most
 * the length of a line. */
enum { PROJECT_MOST_CANCELLATION = 200 };

static bool projects_gaussians(const mercer_step *step, mercer_batch in) {
    return step->kernel.type == MERCER_KERNEL_GAUSSIAN &&
           step->kernel.normalize <= MERCER_NORMALIZE_NONE && in.values.type == MERCER_U8 &&
           step->weights.type == MERCER_F64 && step->anchors.type == MERCER_F64;
}

static mercer_vectors vectors_of(mercer_array a) {
    return (mercer_vectors){a.data, a.rows, a.cols};
}

static void project_each(mercer_job *job, const mercer_step *step, mercer_batch in,
                         mercer_batch out, mercer_real *novelty) {
    const size_t mark = mercer_mark(job);
    const mercer_real_kernels *kernels = mercer_reals(job, out.values.type);
    const bool gaussian = step->kind == MERCER_STEP_KERNEL;
    const size_t lanes = kernels->tiles->lanes, length = in.values.cols / out.height;
    const size_t anchors = gaussian ? step->anchors.rows : 0;
    const mercer_array scratch = mercer_take_array(job, length + anchors + out.width + lanes + 9,
                                                   2 * lanes, out.values.type);
    mercer_real *const squares = mercer_take(job, anchors, sizeof *squares);
    mercer_projection work = {.type = in.values.type,
                              .columns = step->axis == MERCER_AXIS_COLUMNS,
                              .lines = out.height,
                              .length = length,
                              .scale = in.unit,
                              .gamma = gaussian ? mercer_gamma(&step->kernel) : 0,
                              .anchors = vectors_of(mercer_rows(step->anchors, 0, anchors)),
                              .weights = vectors_of(step->weights),
                              .anchor_squares = squares,
                              .scratch = scratch.data};
    mercer_zero(job, scratch);
    for (size_t j = 0; j < anchors && mercer_live(job); j++)
        squares[j] = mercer_row_squares(job, step->anchors, j);
    for (size_t i = 0; i < in.values.rows && mercer_live(job); i++) {
        work.image = mercer_at(in.values, i, 0);
        work.out = mercer_at(out.values, i, 0);
        kernels->recog->project(&work);
        if (novelty && step->novelty == MERCER_NOVELTY_RESIDUAL)
            novelty[i] += (gaussian ? (mercer_real)work.lines
                                    : mercer_row_squares(job, in.values, i) * in.unit * in.unit) -
                          mercer_row_squares(job, out.values, i);
    }
    mercer_release(job, mark);
}

bool mercer_project_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out, mercer_real *novelty) {
    const bool linear = step->kind == MERCER_STEP_LINEAR &&
                        (in.values.type == MERCER_U8 || in.values.type == out.values.type);
    if (step->axis == MERCER_AXIS_WHOLE || out.height == 0 ||
        !(linear || projects_gaussians(step, in)))
        return false;
    if (!linear && !job->dry &&
        mercer_gamma(&step->kernel) * (mercer_real)step->anchors.cols > PROJECT_MOST_CANCELLATION)
        return false;
    project_each(job, step, in, out, novelty);
    return linear || !job->dry;
}
