#include "eigen/lanczos_lower.h"

#include "lanczos_kernels.h"

enum { BANDS_ORDER_PER_BAND = 480, BANDS_MOST = 64 };

static mercer_bands bands_take(mercer_job *job, size_t n) {
    mercer_bands stored = {.count = 1};
    while (job->thrift != MERCER_THRIFT_LEAST && stored.count < BANDS_MOST &&
           2 * stored.count * BANDS_ORDER_PER_BAND <= n)
        stored.count *= 2;
    stored.bands = mercer_take(job, stored.count, sizeof *stored.bands);
    stored.upwards = mercer_take(job, 1, sizeof *stored.upwards);
    if (mercer_live(job))
        *stored.upwards = true;
    return stored;
}

/* The first row of a band, or n for the one after the last. */
static size_t bands_start(size_t n, size_t count, size_t band) {
    if (band == count)
        return n;
    const mercer_real share = REAL_MATH(sqrt)((mercer_real)band / (mercer_real)count);
    return (size_t)(share * (mercer_real)n) / MERCER_WEAVE_STEP * MERCER_WEAVE_STEP;
}

mercer_bands mercer_bands_of(mercer_job *job, mercer_array lower) {
    const mercer_bands stored = bands_take(job, lower.rows);
    for (size_t i = 0; i < stored.count && mercer_live(job); i++) {
        const size_t first = bands_start(lower.rows, stored.count, i);
        const size_t end = bands_start(lower.rows, stored.count, i + 1);
        stored.bands[i] = mercer_slice(lower, first, 0, end - first, end);
    }
    return stored;
}

mercer_bands mercer_bands_make(mercer_job *job, size_t n, mercer_type type,
                               mercer_band_filler *fill, const void *source) {
    const mercer_bands stored = bands_take(job, n);
    for (size_t i = 0; i < stored.count; i++) {
        const size_t end = bands_start(n, stored.count, i + 1);
        const mercer_array band =
            mercer_take_padded(job, end - bands_start(n, stored.count, i), end, type);
        fill(job, source, band);
        if (mercer_live(job))
            stored.bands[i] = band;
    }
    return stored;
}

typedef struct {
    const mercer_lanczos_kernels *kernels;
    const mercer_bands *stored;
    size_t vectors;
    mercer_array woven; /* the input, then the sums of each band: a row each */
} bands_pass;

static size_t bands_woven_length(const bands_pass *pass, size_t n) {
    return mercer_times(mercer_round_up(n, MERCER_WEAVE_STEP),
                        pass->kernels->woven_width(pass->vectors));
}

/* The part of a band's sums that it can reach. */
static mercer_array bands_sums(const bands_pass *pass, size_t band) {
    return mercer_slice(pass->woven, 1 + band, 0, 1,
                        bands_woven_length(pass, pass->stored->bands[band].cols));
}

static void bands_task(void *argument, size_t index, size_t worker) {
    (void)worker;
    const bands_pass *pass = argument;
    const size_t turn = *pass->stored->upwards ? pass->stored->count - 1 - index : index;
    const mercer_array band = pass->stored->bands[turn], sums = bands_sums(pass, turn);
    memset(mercer_at(pass->woven, 1 + turn, 0), 0, sums.cols * mercer_type_size(sums.type));
    const mercer_sweep sweep = {.a = band.data,
                                .a_stride = band.row_step,
                                .rows = band.rows,
                                .cols = band.cols,
                                .x = pass->woven.data,
                                .y = sums.data,
                                .count = pass->vectors};
    pass->kernels->symmetric(&sweep);
}

void mercer_bands_apply(mercer_job *job, const void *matrix, mercer_array in, mercer_array out) {
    const mercer_bands *stored = matrix;
    const size_t mark = mercer_mark(job), n = in.cols;
    bands_pass pass = {mercer_reals(job, in.type)->lanczos, stored, in.rows, {0}};
    pass.woven = mercer_take_padded(job, 1 + stored->count, bands_woven_length(&pass, n), in.type);
    if (mercer_live(job)) {
        pass.kernels->weave(pass.woven.data, in.data, in.row_step, in.rows, n);
        const size_t work = mercer_times(n * mercer_type_size(in.type) / 4, pass.woven.cols);
        mercer_parallel(job, mercer_workers(job, work), stored->count, bands_task, &pass);
        *stored->upwards = !*stored->upwards;
        const mercer_array total = bands_sums(&pass, stored->count - 1);
        for (size_t band = 0; band + 1 < stored->count; band++) {
            const mercer_array sums = bands_sums(&pass, band);
            mercer_blend(job, mercer_cols(total, 0, sums.cols), 1, sums, 1);
        }
        pass.kernels->unweave(out.data, out.row_step, total.data, in.rows, n);
    }
    mercer_release(job, mark);
}

void mercer_lanczos_lower(mercer_job *job, mercer_array lower, mercer_lanczos_problem *problem) {
    const size_t mark = mercer_mark(job);
    const mercer_bands stored = mercer_bands_of(job, lower);
    mercer_lanczos(job, mercer_bands_apply, &stored, problem);
    mercer_release(job, mark);
}
