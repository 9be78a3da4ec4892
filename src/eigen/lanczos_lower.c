/* A stored lower triangle as a block operator. The triangle is cut into bands of rows with equal
 * areas. Each band has its own sums, which are added in order, so threads do not change the bits.
 */
#include "eigen/lanczos.h"

#include "lanczos_kernels.h"

enum { LOWER_ORDER_PER_BAND = 480, LOWER_MAX_BANDS = 64 };

typedef struct {
    const mercer_lanczos_kernels *kernels;
    mercer_array lower;
    size_t count, bands;
    bool upwards;
    mercer_array woven; /* the input, then the sums of each band: a row each */
} lower_pass;

static size_t lower_band_count(const mercer_job *job, size_t n) {
    size_t bands = 1;
    while (job->thrift != MERCER_THRIFT_LEAST && bands < LOWER_MAX_BANDS &&
           2 * bands * LOWER_ORDER_PER_BAND <= n)
        bands *= 2;
    return bands;
}

/* The first row of a band. For the band after the last, that is n rounded up. */
static size_t lower_band_start(const lower_pass *pass, size_t band) {
    const mercer_real share = REAL_MATH(sqrt)((mercer_real)band / (mercer_real)pass->bands);
    const size_t steps = mercer_ceil_div(pass->lower.rows, MERCER_WEAVE_STEP);
    return (size_t)(share * (mercer_real)steps) * MERCER_WEAVE_STEP;
}

/* The part of a band's sums that it can reach. */
static mercer_array lower_band_sums(const lower_pass *pass, size_t band) {
    return mercer_slice(pass->woven, 1 + band, 0, 1,
                        lower_band_start(pass, band + 1) * pass->kernels->woven_width(pass->count));
}

static void lower_band_task(void *argument, size_t index, size_t worker) {
    (void)worker;
    const lower_pass *pass = argument;
    const size_t band = pass->upwards ? pass->bands - 1 - index : index;
    const size_t first = lower_band_start(pass, band);
    const size_t end = mercer_min(lower_band_start(pass, band + 1), pass->lower.rows);
    const mercer_array sums = lower_band_sums(pass, band);
    memset(sums.data, 0, sums.cols * mercer_type_size(sums.type));
    const mercer_sweep sweep = {.a = mercer_at(pass->lower, first, 0),
                                .a_stride = pass->lower.row_step,
                                .rows = end - first,
                                .cols = end,
                                .x = pass->woven.data,
                                .y = sums.data,
                                .count = pass->count};
    pass->kernels->symmetric(&sweep);
}

void mercer_lower_apply(mercer_job *job, const void *matrix, mercer_array in, mercer_array out) {
    const mercer_lower_operator *stored = matrix;
    const size_t mark = mercer_mark(job), n = in.cols;
    lower_pass pass = {.kernels = mercer_reals(job, in.type)->lanczos,
                       .lower = stored->lower,
                       .count = in.rows,
                       .bands = lower_band_count(job, n),
                       .upwards = *stored->upwards};
    const size_t length =
        mercer_times(mercer_round_up(n, MERCER_WEAVE_STEP), pass.kernels->woven_width(in.rows));
    pass.woven = mercer_take_padded(job, 1 + pass.bands, length, in.type);
    if (mercer_live(job)) {
        *stored->upwards = !pass.upwards;
        pass.kernels->weave(pass.woven.data, in.data, in.row_step, in.rows, n);
        const size_t work = mercer_times(n * mercer_type_size(in.type) / 4, length);
        mercer_parallel(job, mercer_workers(job, work), pass.bands, lower_band_task, &pass);
        const mercer_array total = lower_band_sums(&pass, pass.bands - 1);
        for (size_t band = 0; band + 1 < pass.bands; band++) {
            const mercer_array sums = lower_band_sums(&pass, band);
            mercer_blend(job, mercer_cols(total, 0, sums.cols), 1, sums, 1);
        }
        pass.kernels->unweave(out.data, out.row_step, total.data, in.rows, n);
    }
    mercer_release(job, mark);
}

void mercer_lanczos_lower(mercer_job *job, mercer_array lower, mercer_lanczos_problem *problem) {
    bool upwards = true;
    const mercer_lower_operator stored = {lower, &upwards};
    mercer_lanczos(job, mercer_lower_apply, &stored, problem);
}
