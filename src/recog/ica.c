/* Symmetric FastICA with tanh, on the whitened PCA features x (Hyvarinen and Oja):
 * W <- mean(tanh(W x) x^T) - diag(mean(1 - tanh(W x)^2)) W, and then W <- (W W^T)^-1/2 W. */
#include "eigen/eigen.h"
#include "image_kernels.h"
#include "recog/beyond.h"
#include "recog/stages.h"

/* Sources that are nearly Gaussian never settle. Stopping then is harmless, as every rotation gives
 * the same distances. */
enum { ICA_MOST_ROUNDS = 200 };
#define ICA_TOLERANCE REAL(1e-4)

/* to = (W W^T)^-1/2 W. Returns false, and leaves `to`, if W is nearly singular. */
static bool ica_orthonormalise(mercer_job *job, mercer_array to, mercer_array w) {
    const size_t mark = mercer_mark(job), n = w.rows;
    const mercer_array square = mercer_take_array(job, n, n, w.type);
    const mercer_array vectors = mercer_take_array(job, n, n, w.type);
    mercer_real *values = mercer_take(job, n, sizeof *values);
    mercer_product(job, 1, w, w, 0, square, MERCER_FILL_LOWER);
    mercer_direct_pairs(job, square, MERCER_INPUT_OVERWRITE, values, vectors);
    const bool regular =
        !mercer_live(job) || values[n - 1] > 16 * mercer_epsilon(w.type) * values[0];
    if (regular) {
        mercer_multiply(job, vectors, w, square);
        for (size_t i = 0; mercer_live(job) && i < n; i++) {
            const mercer_array row = mercer_rows(square, i, 1);
            mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(values[i]));
        }
        mercer_multiply(job, mercer_transposed(vectors), square, to);
    }
    mercer_release(job, mark);
    return regular;
}

/* The fixed-point update of `w`, before it is made orthonormal. `white` has a sample per column. */
static void ica_update(mercer_job *job, mercer_array white, mercer_array w, mercer_array next) {
    const size_t mark = mercer_mark(job);
    const mercer_real count = (mercer_real)white.cols;
    const mercer_array sources = mercer_take_array(job, w.rows, white.cols, MERCER_F32);
    mercer_multiply(job, w, white, sources);
    for (size_t i = 0; mercer_live(job) && i < w.rows; i++) {
        float *row = mercer_at(sources, i, 0);
        job->simd->f32->image->squash(row, row, sources.cols, 1, 1);
        const mercer_moments moments = job->simd->f32->moments(row, MERCER_F32, sources.cols, 0, 1);
        mercer_blend(job, mercer_rows(next, i, 1), 0, mercer_rows(w, i, 1),
                     moments.squares / count - 1);
    }
    mercer_product(job, 1 / count, sources, white, 1, next, MERCER_FILL_ALL);
    mercer_release(job, mark);
}

/* Whether each unit row is the one from before, but for its sign. */
static bool ica_settled(const mercer_job *job, mercer_array now, mercer_array before) {
    for (size_t i = 0; mercer_live(job) && i < now.rows; i++) {
        mercer_real cosine = 0;
        mercer_reals(job, now.type)
            ->dots(&cosine, mercer_at(now, i, 0), mercer_at(before, i, 0), now.type, 0, 1, now.cols,
                   false);
        if (1 - REAL_MATH(fabs)(cosine) > ICA_TOLERANCE)
            return false;
    }
    return true;
}

static void ica_rotation(mercer_job *job, mercer_array white, uint64_t seed, mercer_array w) {
    const size_t mark = mercer_mark(job), n = w.rows;
    const mercer_array next = mercer_take_array(job, n, n, w.type);
    const mercer_array before = mercer_take_array(job, n, n, w.type);
    for (size_t i = 0; mercer_live(job) && i < n; i++)
        for (size_t j = 0; j < n; j++) {
            mercer_set(w, i, j, i == j ? 1 : 0);
            mercer_set(next, i, j, mercer_random_unit(&seed) - REAL(0.5));
        }
    ica_orthonormalise(job, w, next);
    for (size_t round = 0; round < ICA_MOST_ROUNDS; round++) {
        mercer_progress(job, "ICA", round, 0);
        mercer_copy(job, before, w);
        ica_update(job, white, w, next);
        if (!ica_orthonormalise(job, w, next) || ica_settled(job, w, before))
            break;
    }
    /* Once more, as W W^T squares the condition of an update. */
    mercer_copy(job, next, w);
    ica_orthonormalise(job, w, next);
    mercer_fix_signs(job, w);
    mercer_release(job, mark);
}

/* Divides row j by the standard deviation of component j. */
static void ica_whiten(mercer_job *job, const mercer_fitting *fitting, mercer_array rows) {
    const mercer_real count = (mercer_real)fitting->current.batch.values.rows;
    for (size_t j = 0; mercer_live(job) && j < rows.rows; j++) {
        const mercer_array row = mercer_rows(rows, j, 1);
        const mercer_real variance = mercer_get(fitting->eigenvalues, 0, j) / count;
        mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(variance));
    }
}

void mercer_stage_ica(mercer_job *job, mercer_fitting *fitting) {
    mercer_stage_pca(job, fitting);
    const mercer_array scores = fitting->current.batch.values;
    mercer_step step = {.kind = MERCER_STEP_LINEAR};
    step.weights = mercer_take_array(job, scores.cols, scores.cols, scores.type);

    const size_t mark = mercer_mark(job);
    const mercer_array white = mercer_take_array(job, scores.cols, scores.rows, scores.type);
    mercer_copy(job, white, mercer_transposed(scores));
    ica_whiten(job, fitting, white);
    ica_rotation(job, white, fitting->options.seed, step.weights);
    mercer_release(job, mark);

    ica_whiten(job, fitting, mercer_transposed(step.weights));

    mercer_apply_step(job, fitting, &step);
}
