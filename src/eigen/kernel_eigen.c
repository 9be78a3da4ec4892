/* With P = I - 1 1^T / n, the centred matrix is P K P. The dense solver gets it in place of K.
 * Lanczos centres the vectors instead, before and after each product, which adds no more error than
 * the rounding of K's entries does. */
#include "eigen/kernel_eigen.h"

#include "eigen/eigen.h"
#include "eigen/lanczos_lower.h"
#include "gram/pairs.h"

/* A pass that recomputes K costs so much that it pays to carry many vectors. */
enum { SPECTRUM_RECOMPUTING_BLOCK = 32 };

typedef struct {
    mercer_kernel_type kernel;
    mercer_spectrum *spectrum;
    mercer_real largest; /* magnitude on the diagonal of K */

    /* For Lanczos: */
    mercer_block_apply *apply;
    const void *matrix;
    size_t block;
    mercer_array start;
    bool *means_pending;

    mercer_array lower; /* for the dense solver, if there is no `apply` */
} spectrum_work;

/* K is this times what the engine computes. */
static mercer_real spectrum_factor(const spectrum_work *work) {
    return work->kernel == MERCER_KERNEL_DISTANCE ? REAL(-0.5) : 1;
}

/* Each row of `to` becomes `scale` times that of `from`, less its mean. */
static void spectrum_centre_rows(mercer_job *job, mercer_array to, mercer_array from,
                                 mercer_real scale) {
    const mercer_real_kernels *kernels = mercer_reals(job, to.type);
    for (size_t v = 0; v < to.rows && mercer_live(job); v++) {
        const void *row = mercer_at(from, v, 0);
        const mercer_real mean =
            kernels->moments(row, from.type, from.cols, 0, 1 / (mercer_real)from.cols).total;
        kernels->blend(mercer_at(to, v, 0), 0, row, from.type, scale, -scale * mean, to.cols);
    }
}

static mercer_array spectrum_means(const spectrum_work *work) {
    return mercer_dense(work->spectrum->means, 1, work->spectrum->vectors.cols, MERCER_WIDE);
}

/* The first pass carries one more vector, 1 / n, and so finds the row means. */
static void spectrum_apply(mercer_job *job, const void *matrix, mercer_array in, mercer_array out) {
    const spectrum_work *work = matrix;
    const size_t mark = mercer_mark(job), count = in.rows, n = in.cols;
    const bool with_means = *work->means_pending;
    const mercer_array centred = mercer_take_padded(job, count + with_means, n, in.type);
    const mercer_array products = with_means ? mercer_take_padded(job, count + 1, n, in.type) : out;
    spectrum_centre_rows(job, mercer_rows(centred, 0, count), in, 1);
    for (size_t j = 0; j < n && with_means && mercer_live(job); j++)
        mercer_set(centred, count, j, 1 / (mercer_real)n);
    work->apply(job, work->matrix, centred, products);
    spectrum_centre_rows(job, out, products, spectrum_factor(work));
    if (with_means) {
        mercer_copy(job, spectrum_means(work), mercer_rows(products, count, 1));
        *work->means_pending = false;
    }
    mercer_release(job, mark);
}

static void spectrum_by_lanczos(mercer_job *job, spectrum_work work, mercer_array vectors) {
    const size_t n = vectors.cols;
    bool means_pending = true;
    work.means_pending = &means_pending;
    mercer_lanczos_problem problem = {.values = work.spectrum->values,
                                      .vectors = vectors,
                                      .block = work.block,
                                      .start = work.start};
    /* Centring cancels most of a K that is nearly constant, but none of its rounding errors. */
    problem.noise = mercer_epsilon(vectors.type) * REAL_MATH(sqrt)((mercer_real)n) * work.largest;
    mercer_lanczos(job, spectrum_apply, &work, &problem);
    if (mercer_live(job) && !problem.converged)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the components did not converge in %zu passes over the Gram matrix, as its "
                    "eigenvalues are too close together; try a wider kernel or fewer components",
                    problem.passes);
}

static void spectrum_directly(mercer_job *job, const spectrum_work *work, mercer_array vectors) {
    const mercer_array lower = work->lower;
    mercer_row_means(job, lower, work->spectrum->means);
    mercer_centre_lower(job, lower, work->spectrum->means);
    /* An error in the means would make a component n times its size, so what is left goes too. */
    const size_t mark = mercer_mark(job);
    mercer_real *left = mercer_take(job, lower.rows, sizeof *left);
    mercer_row_means(job, lower, left);
    mercer_centre_lower(job, lower, left);
    mercer_release(job, mark);
    for (size_t i = 0; i < lower.rows && spectrum_factor(work) != 1; i++) {
        const mercer_array row = mercer_slice(lower, i, 0, 1, i + 1);
        mercer_blend(job, row, 0, row, spectrum_factor(work));
    }
    mercer_direct_pairs(job, lower, MERCER_INPUT_OVERWRITE, work->spectrum->values, vectors);
}

/* Scales the means to those of K, and returns about the largest magnitude in K. That is on the
 * diagonal if K is positive semi-definite; for distances, it is the largest squared distance to the
 * mean, which is what the linear kernel would hold after centring the data. */
static mercer_real spectrum_summarise(const spectrum_work *work) {
    mercer_spectrum *spectrum = work->spectrum;
    const size_t n = spectrum->vectors.cols;
    mercer_real grand_mean = 0, largest = 0;
    size_t isolated = 0;
    for (size_t i = 0; i < n; i++) {
        spectrum->means[i] *= spectrum_factor(work);
        grand_mean += spectrum->means[i] / (mercer_real)n;
        largest = REAL_MATH(fmax)(largest, REAL_MATH(fabs)(spectrum->means[i]));
        /* For a Gaussian, this is how much a sample resembles all the others together. */
        isolated += (mercer_real)n * spectrum->means[i] - 1 < REAL(0.01);
    }
    spectrum->grand_mean = grand_mean;
    spectrum->near_identity = work->kernel == MERCER_KERNEL_GAUSSIAN && isolated > n / 2;
    if (work->kernel == MERCER_KERNEL_DISTANCE)
        return largest + (largest + grand_mean);
    return REAL_MATH(fmax)(largest, work->largest);
}

static void spectrum_refuse(mercer_job *job, mercer_kernel_type kernel) {
    const char *cause = "";
    if (kernel == MERCER_KERNEL_POLY)
        cause = ", or the kernel is not positive definite on them, as with a negative coef0";
    else if (kernel == MERCER_KERNEL_GAUSSIAN)
        cause = ", or sigma is too large to tell them apart";
    mercer_fail(job, MERCER_ERROR_DATA, "there is no positive component: the samples do not vary%s",
                cause);
}

/* Drops the components that may be rounding errors, and hands over the rest. */
static void spectrum_finish(mercer_job *job, const spectrum_work *work, mercer_array vectors) {
    if (!mercer_live(job))
        return;
    mercer_spectrum *spectrum = work->spectrum;
    const size_t k = vectors.rows, n = vectors.cols;
    const mercer_real rounding =
        4 * (mercer_real)n * mercer_epsilon(vectors.type) * spectrum_summarise(work);
    const mercer_real cut = REAL_MATH(fmax)(REAL(1e-10) * spectrum->values[0], rounding);
    size_t rank = 0;
    while (rank < mercer_min(k, n - 1) && spectrum->values[rank] > cut)
        rank++;
    spectrum->rank = rank;
    if (rank == 0)
        spectrum_refuse(job, work->kernel);

    /* A small component may have strayed towards 1, whose eigenvalue of 0 is so near. */
    const mercer_array kept = mercer_rows(vectors, 0, rank);
    spectrum_centre_rows(job, kept, kept, 1);
    for (size_t i = 0; i < rank; i++) {
        const mercer_array row = mercer_rows(kept, i, 1);
        const mercer_moments moments =
            mercer_reals(job, row.type)->moments(row.data, row.type, n, 0, 1);
        mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(moments.squares));
    }
    mercer_fix_signs(job, kept);
    mercer_zero(job, mercer_rows(vectors, rank, k - rank));
    for (size_t i = rank; i < k; i++)
        spectrum->values[i] = 0;
}

static void spectrum_solve(mercer_job *job, const spectrum_work *work) {
    const mercer_array wanted = work->spectrum->vectors;
    const size_t mark = mercer_mark(job), k = wanted.rows, n = wanted.cols;
    const bool in_place = wanted.col_step == 1;
    const mercer_array vectors = in_place ? wanted : mercer_take_array(job, k, n, wanted.type);
    if (work->apply)
        spectrum_by_lanczos(job, *work, vectors);
    else
        spectrum_directly(job, work, vectors);
    spectrum_finish(job, work, vectors);
    if (!in_place)
        mercer_copy(job, wanted, vectors);
    mercer_release(job, mark);
}

/* Notes the diagonal of some last rows of a lower triangle. */
static void spectrum_note_diagonal(const mercer_job *job, spectrum_work *work, mercer_array band) {
    for (size_t i = 0; i < band.rows && mercer_live(job); i++) {
        const mercer_real entry = mercer_get(band, i, band.cols - band.rows + i);
        work->largest = REAL_MATH(fmax)(work->largest, REAL_MATH(fabs)(entry));
    }
}

static bool spectrum_suits_lanczos(const mercer_job *job, const mercer_spectrum *spectrum) {
    return mercer_pick_solver(job, spectrum->vectors.cols, spectrum->vectors.rows) ==
           MERCER_SOLVER_LANCZOS;
}

void mercer_gram_eigen(mercer_job *job, mercer_kernel_type kernel, mercer_array lower,
                       mercer_array start, mercer_spectrum *spectrum) {
    const size_t mark = mercer_mark(job);
    const mercer_bands stored = mercer_bands_of(job, lower);
    spectrum_work work = {
        .kernel = kernel, .spectrum = spectrum, .matrix = &stored, .start = start, .lower = lower};
    if (spectrum_suits_lanczos(job, spectrum))
        work.apply = mercer_bands_apply;
    spectrum_note_diagonal(job, &work, lower);
    spectrum_solve(job, &work);
    mercer_release(job, mark);
}

static void spectrum_fill_band(mercer_job *job, const void *pairs, mercer_array band) {
    const size_t first = band.cols - band.rows;
    if (first > 0)
        mercer_pairs_store(job, pairs, first, 0, mercer_cols(band, 0, first), MERCER_FILL_ALL);
    mercer_pairs_store(job, pairs, first, first, mercer_cols(band, first, band.rows),
                       MERCER_FILL_LOWER);
}

static void spectrum_from_bands(mercer_job *job, const mercer_pairs *pairs, spectrum_work work) {
    const mercer_array vectors = work.spectrum->vectors;
    const mercer_bands stored =
        mercer_bands_make(job, vectors.cols, vectors.type, spectrum_fill_band, pairs);
    for (size_t i = 0; i < stored.count && mercer_live(job); i++)
        spectrum_note_diagonal(job, &work, stored.bands[i]);
    work.apply = mercer_bands_apply;
    work.matrix = &stored;
    spectrum_solve(job, &work);
}

static void spectrum_recompute(mercer_job *job, const void *pairs, mercer_array in,
                               mercer_array out) {
    mercer_pairs_apply(job, pairs, in, out);
}

static void spectrum_from_samples(mercer_job *job, const mercer_pairs *pairs, spectrum_work work) {
    const size_t n = work.spectrum->vectors.cols;
    const mercer_array entry = mercer_take_array(job, 1, 1, work.spectrum->vectors.type);
    for (size_t i = 0; i < n && (i == 0 || mercer_live(job)); i++) {
        mercer_pairs_store(job, pairs, i, i, entry, MERCER_FILL_LOWER);
        spectrum_note_diagonal(job, &work, entry);
    }
    if (job->thrift != MERCER_THRIFT_LEAST)
        work.block = mercer_min(SPECTRUM_RECOMPUTING_BLOCK, mercer_ceil_div(n, 256) * 4);
    work.apply = spectrum_recompute;
    work.matrix = pairs;
    spectrum_solve(job, &work);
}

void mercer_kernel_eigen(mercer_job *job, const mercer_kernel *resolved, mercer_points points,
                         mercer_spectrum *spectrum) {
    const size_t mark = mercer_mark(job), k = spectrum->vectors.rows, n = points.values.rows;
    const mercer_type type = spectrum->vectors.type;
    /* For more components than this, a basis would take as much memory as K. */
    const bool recompute = job->thrift >= MERCER_THRIFT_RECOMPUTE && n > 3 * k + 32;
    if (recompute || spectrum_suits_lanczos(job, spectrum)) {
        mercer_pairs pairs;
        mercer_pairs_prepare(job, &pairs, resolved, points, points, type);
        const spectrum_work work = {.kernel = resolved->type, .spectrum = spectrum};
        (recompute ? spectrum_from_samples : spectrum_from_bands)(job, &pairs, work);
    } else {
        const mercer_array lower = mercer_take_padded(job, n, n, type);
        mercer_kernel_matrix(job, resolved, points, points, lower, MERCER_FILL_LOWER);
        mercer_gram_eigen(job, resolved->type, lower, (mercer_array){0}, spectrum);
    }
    mercer_release(job, mark);
}
