/* Folds of PCA and kernel PCA that cut their Gram matrices from one matrix of all samples. Where
 * the Gaussian's width comes from the training samples, that matrix holds squared distances. */
#include "eigen/eigen.h"
#include "eigen/kernel_eigen.h"
#include "recog/trial.h"

/* Sharing saves n^2 d work and costs n^2 memory, which pays while n is at most this many d. */
enum { SAMPLES_PER_LENGTH = 8, FINISH_ROWS = 32 };

typedef struct {
    mercer_array matrix;
    mercer_kernel_type type; /* of the folds' matrices */
    bool distances;          /* `matrix` still needs each fold's Gaussian */
    mercer_array start;      /* eigenvectors of all samples to start each fold from, or no rows */
} shared_gram;

/* out[i][j] = matrix[rows[i]][training[j]], only for j <= i if `lower`. Training rows come in runs
 * between the probes, and each run is one copy. */
static void cut_rows(mercer_array matrix, const mercer_fold *fold, const size_t *rows,
                     mercer_array out, bool lower) {
    const size_t size = mercer_type_size(out.type);
    for (size_t i = 0; i < out.rows; i++) {
        const char *const from = mercer_at(matrix, rows ? rows[i] : i, 0);
        char *const to = mercer_at(out, i, 0);
        const size_t cols = lower ? i + 1 : out.cols;
        for (size_t passed = 0, col = 0; col < cols; passed++) {
            const size_t end =
                passed < fold->probe_count ? mercer_min(fold->probes[passed] - passed, cols) : cols;
            memcpy(to + col * size, from + (col + passed) * size, (end - col) * size);
            col = end;
        }
    }
}

/* Replaces squared distances by exp(-gamma d). */
static void apply_gaussian(const mercer_job *job, mercer_array a, mercer_real gamma, bool lower) {
    for (size_t row = 0; row < a.rows; row += FINISH_ROWS) {
        const size_t rows = mercer_min(FINISH_ROWS, a.rows - row);
        const mercer_finish work = {.function = MERCER_FINISH_EXP,
                                    .scale = -gamma,
                                    .sums = mercer_at(a, row, 0),
                                    .sums_stride = a.row_step,
                                    .out = mercer_at(a, row, 0),
                                    .out_stride = a.row_step,
                                    .rows = rows,
                                    .cols = lower ? row + rows : a.cols,
                                    .reach = (ptrdiff_t)(lower ? row + 1 : a.cols)};
        mercer_reals(job, a.type)->finish(&work);
    }
}

/* The mean of all squared distances is twice that to the samples' mean, which is sigma^2. */
static mercer_real gamma_of_distances(mercer_job *job, mercer_array lower, mercer_real *means) {
    mercer_row_means(job, lower, means);
    mercer_real total = 0;
    for (size_t row = 0; mercer_live(job) && row < lower.rows; row++)
        total += means[row];
    return total > 0 ? (mercer_real)(uint32_t)lower.rows / total : 1;
}

static mercer_spectrum spectrum_room(mercer_job *job, size_t dim, size_t count, mercer_type type) {
    mercer_spectrum spectrum = {.rank = dim};
    spectrum.vectors = mercer_take_padded(job, dim, count, type);
    spectrum.values = mercer_take(job, dim, sizeof *spectrum.values);
    spectrum.means = mercer_take(job, count, sizeof *spectrum.means);
    return spectrum;
}

static void solve_fold(mercer_job *job, const shared_gram *shared, const mercer_fold *fold,
                       mercer_array cross, mercer_spectrum *spectrum) {
    const size_t mark = mercer_mark(job), count = fold->training_count;
    const mercer_array lower = mercer_take_padded(job, count, count, cross.type);
    const mercer_array start = mercer_rows(spectrum->vectors, 0, shared->start.rows);
    if (mercer_live(job)) {
        cut_rows(shared->matrix, fold, fold->training, lower, true);
        cut_rows(shared->matrix, fold, fold->probes, cross, false);
        cut_rows(shared->start, fold, NULL, start, false);
    }
    if (shared->distances) {
        const mercer_real gamma = gamma_of_distances(job, lower, spectrum->means);
        if (mercer_live(job)) {
            apply_gaussian(job, lower, gamma, true);
            apply_gaussian(job, cross, gamma, false);
        }
    }
    mercer_gram_eigen(job, shared->type, lower, start, spectrum);
    mercer_release(job, mark);
}

static void shared_gram_fold(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                             const void *argument) {
    const shared_gram *const shared = argument;
    const mercer_type type = shared->matrix.type;
    const size_t count = fold->training_count, dim = mercer_min(trial->options.dim, count);
    mercer_spectrum spectrum = spectrum_room(job, dim, count, type);
    const mercer_array cross = mercer_take_padded(job, fold->probe_count, count, type);
    solve_fold(job, shared, fold, cross, &spectrum);
    const size_t rank = mercer_live(job) ? spectrum.rank : dim;
    if (mercer_live(job) && fold->index == 0)
        trial->scores->near_identity = spectrum.near_identity;

    /* A probe has (k - means) v / sqrt(lambda), as v sums to 0; a sample has sqrt(lambda) v. */
    const mercer_array means =
        mercer_repeated(mercer_dense(spectrum.means, 1, count, MERCER_WIDE), cross.rows);
    mercer_blend(job, cross, shared->type == MERCER_KERNEL_DISTANCE ? -REAL(0.5) : 1, means, -1);
    const mercer_array gallery = mercer_rows(spectrum.vectors, 0, rank);
    const mercer_array weights = mercer_take_padded(job, rank, count, type);
    for (size_t k = 0; mercer_live(job) && k < rank; k++) {
        const mercer_array vector = mercer_rows(gallery, k, 1);
        const mercer_real length = REAL_MATH(sqrt)(spectrum.values[k]);
        mercer_blend(job, mercer_rows(weights, k, 1), 0, vector, 1 / length);
        mercer_blend(job, vector, 0, vector, length);
    }
    const mercer_array probes = mercer_take_padded(job, cross.rows, rank, type);
    mercer_product(job, 1, cross, weights, 0, probes, MERCER_FILL_ALL);
    mercer_score_components(job, trial, fold, gallery, probes);
}

/* Leaving one sample out hardly moves the eigenvectors. A start changes only the solver's path. */
static mercer_array solve_all(mercer_job *job, const mercer_trial *trial,
                              const shared_gram *shared) {
    const size_t count = shared->matrix.rows;
    mercer_spectrum spectrum =
        spectrum_room(job, mercer_min(trial->options.dim, count - 1), count, shared->matrix.type);
    const mercer_fold all = {.training_count = count};
    solve_fold(job, shared, &all, mercer_rows(shared->matrix, 0, 0), &spectrum);
    return mercer_rows(spectrum.vectors, 0, spectrum.rank);
}

bool mercer_folds_by_shared_gram(mercer_job *job, const mercer_trial *trial) {
    const mercer_points points = mercer_points_of(trial->plan.samples.batch);
    const size_t count = points.values.rows, length = points.values.cols;
    mercer_kernel kernel = trial->options.kernel;
    const bool linear = kernel.type == MERCER_KERNEL_DEFAULT || kernel.type == MERCER_KERNEL_LINEAR;
    const bool many_folds = trial->plan.type == MERCER_PROTOCOL_LOO;
    if (job->thrift != MERCER_THRIFT_NONE ||
        (linear ? count > length : !many_folds && count / SAMPLES_PER_LENGTH > length))
        return false;

    const size_t mark = mercer_mark(job);
    shared_gram shared = {.type = linear ? MERCER_KERNEL_DISTANCE : kernel.type,
                          .distances = mercer_width_from_data(&kernel)};
    if (linear || shared.distances)
        kernel = (mercer_kernel){.type = MERCER_KERNEL_DISTANCE, .normalize = kernel.normalize};
    kernel = mercer_resolve(job, kernel, points);
    shared.matrix = mercer_take_padded(job, count, count, trial->options.precision);
    mercer_kernel_matrix(job, &kernel, points, points, shared.matrix, MERCER_FILL_SYMMETRIC);
    if (many_folds &&
        mercer_pick_solver(job, count - 1, trial->options.dim) == MERCER_SOLVER_LANCZOS)
        shared.start = solve_all(job, trial, &shared);
    mercer_each_fold(job, trial, shared_gram_fold, &shared);
    mercer_release(job, mark);
    return true;
}
