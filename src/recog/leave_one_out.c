/* Exact leave-one-out for PCA and kernel PCA from one decomposition.
 *
 * Let z_i be the coordinates of sample i on all components of the full set. Without that sample
 * the scatter is diag(lambda) - n/(n-1) z_i z_i^T, whose top eigenvectors V are the fold's
 * components. The distance from the probe to sample j is then |V (z_j - z_i)|.
 *
 * Projecting every sample in every fold would cost n^3 q, so most are ruled out first. Let P
 * project onto the fold's first q components, and E onto the full set's first h <= q. With s the
 * norm of (1 - P) E, every d has d^T P d >= d^T E d - s |d|^2. A sample whose bound is past both
 * the nearest of the probe's class and the nearest of the others cannot change the outcome. */
#include "eigen/eigen.h"
#include "recog/trial.h"
#include "score_kernels.h"

/* A sample that holds nearly all the variance leaves too few digits for its fold, which is refitted
 * if its top eigenvalue is less than this share of the full set's. */
#define LEAST_SHARE_LEFT REAL(0.01)

typedef struct {
    const mercer_trial *trial;
    mercer_array coordinates; /* n x rank */
    mercer_array axes;        /* the same, transposed */
    mercer_array classes;     /* one row, in the working precision */
    const mercer_real *eigenvalues;
    mercer_real noise; /* the least eigenvalue that rounding cannot explain */
    bool *refit;       /* a flag per fold */
} full_fit;

/* One probe's fold. Rows have an entry per sample. */
typedef struct {
    const full_fit *full;
    size_t probe;
    mercer_array components; /* the fold's, one per row, in the full set's coordinates */
    mercer_array whole;      /* |z_j - z_i|^2 */
    mercer_array part;       /* the same over the leading coordinates */
    mercer_array margins;    /* at most 0 for the samples to project */
    mercer_array coverage;   /* |P e_m|^2 for each leading axis m; then a row of zeros */
    size_t *chosen;          /* room for n */
} left_out;

static size_t level_components(const left_out *fold, size_t level) {
    const size_t dim = fold->full->trial->levels[level].score->dim;
    return dim ? mercer_min(dim, fold->components.rows) : fold->components.rows;
}

/* Adds (rows[k][j] - point[k])^2 to sums[j], for first <= k < last. */
static void add_squares(const mercer_job *job, mercer_array sums, mercer_array rows,
                        const void *point, size_t first, size_t last) {
    const mercer_running_distances work = {.distances = sums.data,
                                           .probes = point,
                                           .gallery = rows.data,
                                           .gallery_stride = rows.row_step,
                                           .probe_count = 1,
                                           .gallery_count = sums.cols,
                                           .first = first,
                                           .last = last,
                                           .add = true};
    mercer_reals(job, sums.type)->score->accumulate(&work);
}

/* Starts the running distances, with the probe out of its own reach. */
static void restart_part(mercer_job *job, const left_out *fold) {
    mercer_zero(job, fold->part);
    mercer_set(fold->part, 0, fold->probe, INFINITY);
}

static void extend_part(const mercer_job *job, const left_out *fold, size_t first, size_t last) {
    add_squares(job, fold->part, fold->full->axes,
                mercer_at(fold->full->coordinates, fold->probe, 0), first, last);
}

/* Marks the first sample of the probe's class (or of another) at `distance`, if there is one. */
static void mark_nearest(const mercer_job *job, const left_out *fold, mercer_real distance,
                         bool own) {
    const uint32_t *const classes = fold->full->trial->plan.samples.classes;
    const size_t count = fold->part.cols;
    for (size_t row = 0; isfinite(distance); row++) {
        row += mercer_reals(job, fold->part.type)
                   ->find_at_most(mercer_at(fold->part, 0, row), count - row, distance);
        if ((classes[row] == classes[fold->probe]) == own) {
            mercer_set(fold->margins, 0, row, 0);
            return;
        }
    }
}

/* Marks the samples that the full set's components find nearest, as a first guess. */
static void mark_guesses(mercer_job *job, const left_out *fold) {
    const full_fit *const full = fold->full;
    const mercer_real own_class = mercer_get(full->classes, 0, fold->probe);
    restart_part(job, fold);
    for (size_t level = 0, done = 0; level < full->trial->level_count; level++) {
        extend_part(job, fold, done, level_components(fold, level));
        done = level_components(fold, level);
        const mercer_class_minima least =
            mercer_reals(job, fold->part.type)
                ->score->minima(fold->part.data, full->classes.data, fold->part.cols, own_class);
        mark_nearest(job, fold, least.own, true);
        mark_nearest(job, fold, least.other, false);
    }
}

/* Marks every sample that the bound leaves in doubt, given the outcomes among the guesses. */
static void mark_rivals(mercer_job *job, const left_out *fold) {
    const full_fit *const full = fold->full;
    const mercer_real_kernels *const reals = mercer_reals(job, fold->part.type);
    const mercer_real epsilon = mercer_epsilon(fold->part.type);
    restart_part(job, fold);
    mercer_zero(job, fold->coverage);
    for (size_t level = 0, q = 0, h = 0; level < full->trial->level_count; level++) {
        /* The last few axes mix freely with those just past the cut, and would loosen the bound. */
        const size_t next_q = level_components(fold, level), next_h = next_q - (next_q + 4) / 8;
        extend_part(job, fold, h, next_h);
        add_squares(job, mercer_rows(fold->coverage, 0, 1), fold->components,
                    mercer_at(fold->coverage, 1, 0), q, next_q);
        q = next_q;
        h = next_h;
        /* s^2 <= sum (1 - |P e_m|^2) over m < h, with room for the rounding of each term. */
        const mercer_real missed =
            -reals->moments(fold->coverage.data, fold->coverage.type, h, 1, 1).total;
        const mercer_real share =
            REAL_MATH(sqrt)(REAL_MATH(fabs)(missed) + 16 * epsilon * (mercer_real)(uint32_t)h);

        const mercer_outcome *const guess = full->trial->levels[level].outcomes + fold->probe;
        const mercer_real reach = isfinite(guess->own_distance)
                                      ? REAL_MATH(fmax)(guess->own_distance, guess->other_distance)
                                      : guess->other_distance;
        reals->score->lower_margins(fold->margins.data, fold->part.data, fold->whole.data,
                                    fold->part.cols, share,
                                    reach * reach + epsilon * full->eigenvalues[0]);
    }
}

static size_t list_marked(const mercer_job *job, const left_out *fold) {
    const size_t rows = fold->margins.cols;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        row += mercer_reals(job, fold->margins.type)
                   ->find_at_most(mercer_at(fold->margins, 0, row), rows - row, 0);
        if (row < rows && row != fold->probe)
            fold->chosen[count++] = row;
    }
    return count;
}

/* Projects the marked samples and the probe, and scores it against those. A dry run takes
 * `assumed` samples. */
static void score_marked(mercer_job *job, const left_out *fold, size_t assumed) {
    const full_fit *const full = fold->full;
    const size_t mark = mercer_mark(job), dim = fold->components.rows;
    const size_t count = mercer_live(job) ? list_marked(job, fold) : assumed;
    if (mercer_live(job))
        fold->chosen[count] = fold->probe;
    const mercer_batch rows =
        mercer_batch_select(job, mercer_batch_of(full->coordinates, 0, 0), fold->chosen, count + 1);
    const mercer_array features = mercer_take_padded(job, count + 1, dim, rows.values.type);
    mercer_product(job, 1, rows.values, fold->components, 0, features, MERCER_FILL_ALL);

    /* The fold's mean is -z_i / (n - 1). Only angles depend on it. */
    const mercer_array gallery = mercer_rows(features, 0, count);
    const mercer_array probe = mercer_rows(features, count, 1);
    if (full->trial->options.metric != MERCER_METRIC_EUCLIDEAN)
        mercer_blend(job, gallery, 1, mercer_repeated(probe, count),
                     1 / (mercer_real)(uint32_t)(fold->part.cols - 1));
    size_t probe_row = fold->probe;
    const mercer_fold marked = {fold->probe, fold->chosen, count, &probe_row, 1};
    mercer_score_components(job, full->trial, &marked, mercer_transposed(gallery), probe);
    mercer_release(job, mark);
}

static mercer_real rank_cut(const full_fit *full, mercer_real largest) {
    return REAL_MATH(fmax)(REAL(1e-10) * largest, full->noise);
}

/* Finds the fold's components, and drops those that a fit would. False if it needs a refit. */
static bool find_components(mercer_job *job, left_out *fold) {
    const full_fit *const full = fold->full;
    const size_t mark = mercer_mark(job), rank = full->coordinates.cols;
    const mercer_real count = (mercer_real)(uint32_t)full->coordinates.rows;
    const mercer_array z = mercer_take_array(job, 1, rank, MERCER_WIDE);
    mercer_real *const values = mercer_take(job, fold->components.rows, sizeof *values);
    mercer_copy(job, z, mercer_rows(full->coordinates, fold->probe, 1));
    mercer_downdate(job, full->eigenvalues, z.data, count / (count - 1), values, fold->components);
    bool usable = true;
    if (mercer_live(job)) {
        const mercer_real cut = rank_cut(full, values[0]);
        usable = values[0] > REAL_MATH(fmax)(LEAST_SHARE_LEFT * full->eigenvalues[0], cut);
        while (usable && values[fold->components.rows - 1] <= cut)
            fold->components.rows--;
        full->refit[fold->probe] = !usable;
    }
    mercer_release(job, mark);
    return usable;
}

static void leave_out(mercer_job *job, left_out fold) {
    const size_t others = fold.part.cols - 1;
    if (!find_components(job, &fold))
        return;
    mercer_zero(job, fold.margins);
    if (fold.full->trial->options.metric == MERCER_METRIC_EUCLIDEAN) {
        if (mercer_live(job)) {
            mercer_reals(job, fold.part.type)
                ->blend(fold.margins.data, 1, fold.margins.data, fold.part.type, 0, 1, others + 1);
            mark_guesses(job, &fold);
        }
        score_marked(job, &fold, 1);
        if (mercer_live(job))
            mark_rivals(job, &fold);
    }
    score_marked(job, &fold, others);
}

static void leave_out_block(mercer_job *job, void *argument, size_t index) {
    const full_fit *const full = argument;
    const mercer_type type = full->coordinates.type;
    const size_t mark = mercer_mark(job), count = full->coordinates.rows;
    const size_t rank = full->coordinates.cols, dim = mercer_min(full->trial->options.dim, rank);
    const size_t first = index * mercer_probe_block(job);
    const size_t probes = mercer_min(mercer_probe_block(job), count - first);
    left_out fold = {.full = full};
    fold.components = mercer_take_padded(job, dim, rank, type);
    fold.part = mercer_take_array(job, 1, count, type);
    fold.margins = mercer_take_array(job, 1, count, type);
    fold.coverage = mercer_take_padded(job, 2, dim, type);
    fold.chosen = mercer_take(job, count, sizeof *fold.chosen);
    const mercer_array whole = mercer_take_padded(job, probes, count, type);
    if (mercer_live(job))
        mercer_reals(job, type)->score->accumulate(
            &(mercer_running_distances){.distances = whole.data,
                                        .probes = mercer_at(full->coordinates, first, 0),
                                        .gallery = full->axes.data,
                                        .distance_stride = whole.row_step,
                                        .probe_stride = full->coordinates.row_step,
                                        .gallery_stride = full->axes.row_step,
                                        .probe_count = probes,
                                        .gallery_count = count,
                                        .last = rank});
    for (size_t i = 0; i < (job->dry ? 1 : probes) && mercer_ok(job); i++) {
        fold.probe = first + i;
        fold.whole = mercer_rows(whole, i, 1);
        leave_out(job, fold);
    }
    mercer_release(job, mark);
}

/* 4 n eps max|K|, below which a fit drops components. The largest entry is on the diagonal. */
static mercer_real rounding_level(mercer_job *job, const mercer_fitting *fitting) {
    const mercer_step *const step = fitting->chain.steps;
    const mercer_array scores = fitting->current.batch.values;
    mercer_real largest = 0;
    for (size_t row = 0; mercer_live(job) && row < scores.rows; row++)
        largest =
            REAL_MATH(fmax)(largest, step->kind == MERCER_STEP_KERNEL
                                         ? mercer_self_kernel(job, &step->kernel,
                                                              mercer_points_of(fitting->input), row)
                                         : mercer_row_squares(job, scores, row));
    return 4 * (mercer_real)(uint32_t)scores.rows * mercer_epsilon(scores.type) * largest;
}

/* Components that the full fit dropped are missing from every fold's coordinates. That matters if
 * the spectrum runs on through the cut, and a wanted component is not far above it. */
static bool misses_components(const full_fit *full) {
    const mercer_real *const values = full->eigenvalues;
    const size_t rank = full->coordinates.cols, dim = mercer_min(full->trial->options.dim, rank);
    const mercer_real cut = rank_cut(full, values[0]);
    const mercer_real tolerance =
        REAL_MATH(sqrt)(REAL_MATH(sqrt)(mercer_epsilon(full->coordinates.type)));
    return rank + 1 < full->coordinates.rows && values[rank - 1] < 1000 * cut &&
           cut > tolerance * values[dim - 1];
}

static void downdate_folds(mercer_job *job, const mercer_trial *trial, bool *refit) {
    const mercer_labelled *const samples = &trial->plan.samples;
    const size_t mark = mercer_mark(job), count = samples->batch.values.rows;
    mercer_fit_options every_component = trial->options;
    every_component.dim = count;
    mercer_fitting fitting;
    mercer_fit_chain(job, &every_component, samples, false, &fitting);
    if (mercer_live(job))
        trial->scores->near_identity = fitting.near_identity;

    full_fit full = {.trial = trial,
                     .coordinates = fitting.current.batch.values,
                     .eigenvalues = fitting.eigenvalues.data,
                     .noise = rounding_level(job, &fitting),
                     .refit = refit};
    const size_t rank = full.coordinates.cols;
    full.axes = mercer_take_padded(job, rank, count, full.coordinates.type);
    mercer_copy(job, full.axes, mercer_transposed(full.coordinates));
    full.classes = mercer_take_array(job, 1, count, full.coordinates.type);
    for (size_t row = 0; mercer_live(job) && row < count; row++)
        mercer_set(full.classes, 0, row, (mercer_real)samples->classes[row]);

    const size_t blocks = mercer_ceil_div(count, mercer_probe_block(job));
    const size_t work =
        mercer_times(mercer_times(count, rank), 64 * mercer_min(trial->options.dim, rank));
    if (mercer_live(job) && misses_components(&full))
        memset(refit, true, count * sizeof *refit);
    else if (mercer_ok(job))
        mercer_parallel_jobs(job, mercer_min(mercer_workers(job, work), blocks), blocks,
                             leave_out_block, &full, "folds");
    mercer_release(job, mark);
}

static void refit_if_flagged(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                             const void *flags) {
    if (job->dry || ((const bool *)flags)[fold->index])
        mercer_refit_fold(job, trial, fold, NULL);
}

bool mercer_folds_by_downdate(mercer_job *job, const mercer_trial *trial) {
    /* A negative coef0 can give negative eigenvalues, which have no coordinates. */
    const mercer_kernel *const kernel = &trial->options.kernel;
    const size_t count = trial->plan.samples.batch.values.rows;
    if (trial->plan.type != MERCER_PROTOCOL_LOO || mercer_width_from_data(kernel) ||
        kernel->coef0 < 0 || job->thrift >= MERCER_THRIFT_RECOMPUTE)
        return false;

    const size_t mark = mercer_mark(job);
    bool *const refit = mercer_take(job, count, sizeof *refit);
    downdate_folds(job, trial, refit);
    if (mercer_ok(job) && (job->dry || memchr(refit, true, count)))
        mercer_each_fold(job, trial, refit_if_flagged, refit);
    mercer_release(job, mark);
    return true;
}
