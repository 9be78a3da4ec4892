/* Takes a class out of a PCA without refitting it.
 *
 * Let Z be the class's scores, U = Z diag(lambda)^-1, and T = I - U Z^T - 1/n the part of the class
 * that the components miss. With all components, U U^T is the class's block of the centred Gram
 * matrix's pseudo-inverse; the missing ones are stood in for by one eigenvalue, tau. For
 * M = U U^T + T / tau, the other samples leave diag(M^-1) unexplained, and explain Z - M^-1 U. */
#include "recog/ridge.h"
#include "recog/threshold.h"

enum { HELD_OUT_MOST = 96 }; /* rows of a class taken out together */

typedef struct {
    const struct mercer_reduction *reduction;
    const mercer_labelled *samples;
    size_t stride;
    mercer_array scores;
    mercer_real *novelty;
    bool *done; /* for each row that is asked for */
    size_t *rows, most;
} hold_out_work;

/* Lists the class of row `first`: the rows that are asked for, then others while there is room. */
static size_t gather_class(const hold_out_work *work, size_t first, size_t *asked) {
    const uint32_t *classes = work->samples->classes;
    const size_t n = work->reduction->scores.rows;
    size_t count = 0;
    for (size_t i = first; i < n && count < work->most; i += work->stride) {
        if (classes[i] == classes[first]) {
            work->done[i / work->stride] = true;
            work->rows[count++] = i;
        }
    }
    *asked = count;
    for (size_t i = 0; work->stride > 1 && i < n && count < work->most; i++)
        if (classes[i] == classes[first] && i % work->stride != 0)
            work->rows[count++] = i;
    return count;
}

/* Turns -U Z^T into T, and returns 1 / tau, such that tau T has the class's residuals as trace. */
static mercer_real complete_missed(const hold_out_work *work, mercer_array missed) {
    const struct mercer_reduction *reduction = work->reduction;
    const mercer_real share = 1 / (mercer_real)reduction->scores.rows;
    mercer_real *const t = missed.data, trace = 0, residual = 0;
    for (size_t i = 0; i < missed.rows; i++) {
        for (size_t j = 0; j < missed.cols; j++)
            t[i * missed.row_step + j] += (mercer_real)(i == j) - share;
        trace += t[i * missed.row_step + i];
        residual += reduction->residuals[work->rows[i]];
    }
    if (trace < REAL(1e-3) * (mercer_real)missed.rows)
        return 0;
    const mercer_real least = REAL(1e-3) * reduction->values[reduction->scores.cols - 1];
    return 1 / REAL_MATH(fmax)(residual / trace, least);
}

/* The sums are scaled by the largest eigenvalue, so that no magnitude of data overflows them. */
static void hold_out_rows(mercer_job *job, const hold_out_work *work, size_t count, size_t asked) {
    const struct mercer_reduction *reduction = work->reduction;
    const size_t mark = mercer_mark(job), k = reduction->scores.cols;
    const mercer_array z = mercer_take_array(job, count, k, MERCER_WIDE);
    const mercer_array u = mercer_take_array(job, count, k, MERCER_WIDE);
    const mercer_array m = mercer_take_array(job, count, count, MERCER_WIDE);
    const mercer_real top = mercer_live(job) ? reduction->values[0] : 1;
    for (size_t i = 0; i < count && mercer_live(job); i++) {
        mercer_copy(job, mercer_rows(z, i, 1), mercer_rows(reduction->scores, work->rows[i], 1));
        const mercer_real *from = mercer_at(z, i, 0);
        mercer_real *to = mercer_at(u, i, 0);
        for (size_t j = 0; j < k; j++)
            to[j] = from[j] / reduction->values[j];
    }
    mercer_product(job, -1, u, z, 0, m, MERCER_FILL_ALL);
    const mercer_real tail = mercer_live(job) ? complete_missed(work, m) : 0;
    mercer_product(job, top, u, u, top * tail, m, MERCER_FILL_ALL);
    for (size_t i = 0; i < count && mercer_live(job); i++)
        mercer_set(m, i, i, mercer_get(m, i, i) * REAL(1.0001) + REAL(1e-4));
    mercer_invert(job, m);
    mercer_product(job, -top, mercer_rows(m, 0, asked), mercer_transposed(u), 1,
                   mercer_rows(z, 0, asked), MERCER_FILL_ALL);
    for (size_t i = 0; i < asked && mercer_live(job); i++) {
        const size_t row = work->rows[i], place = row / work->stride;
        mercer_copy(job, mercer_rows(work->scores, place, 1), mercer_rows(z, i, 1));
        work->novelty[place] +=
            REAL_MATH(fmax)(top * mercer_get(m, i, i) - reduction->residuals[row], 0);
    }
    mercer_release(job, mark);
}

void mercer_hold_out(mercer_job *job, const struct mercer_reduction *reduction,
                     const mercer_labelled *rows, size_t stride, mercer_array scores,
                     mercer_real *novelty) {
    const size_t mark = mercer_mark(job), n = reduction->scores.rows;
    hold_out_work work = {reduction, rows, stride, scores, novelty, NULL, NULL, 1};
    if (rows->class_count > 1)
        work.most =
            mercer_min(n - rows->class_count + 1,
                       mercer_min(HELD_OUT_MOST, 2 * mercer_ceil_div(n, rows->class_count)));
    work.done = mercer_take(job, scores.rows, sizeof *work.done);
    work.rows = mercer_take(job, work.most, sizeof *work.rows);
    if (mercer_live(job))
        memset(work.done, 0, scores.rows * sizeof *work.done);
    else
        hold_out_rows(job, &work, work.most, work.most);
    for (size_t place = 0; place < scores.rows && mercer_live(job); place++) {
        size_t asked = 0;
        if (work.done[place])
            continue;
        const size_t count = gather_class(&work, place * stride, &asked);
        hold_out_rows(job, &work, count, asked);
    }
    mercer_release(job, mark);
}
