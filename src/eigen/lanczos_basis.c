#include "eigen/lanczos_basis.h"

#include "gram/gram.h"
#include "lanczos_kernels.h"

enum {
    KRYLOV_ROW_STEP = 4,     /* threads share the basis by whole strips of the kernels, */
    KRYLOV_COLUMN_STEP = 64, /* or by whole cache lines */
    KRYLOV_PANEL = 2048,     /* columns that a restart rewrites at a time */
    KRYLOV_SMALL_PANEL = 32,
    KRYLOV_PATIENT_ROUNDS = 3
};

void mercer_krylov_take(mercer_krylov *basis, size_t n, mercer_type type) {
    mercer_job *job = basis->job;
    const size_t rows = basis->capacity + basis->block;
    basis->rows = mercer_take_padded(job, rows, n, type);
    basis->coefficients = mercer_take_array(job, basis->block, rows, type);
    basis->projected =
        mercer_take(job, mercer_times(basis->capacity, basis->capacity), sizeof(mercer_real));
    basis->coupling =
        mercer_take(job, mercer_times(basis->block, basis->block), sizeof(mercer_real));
}

/* ---- Gram-Schmidt ---------------------------------------------------------------------------- */

typedef struct {
    const mercer_lanczos_kernels *kernels;
    mercer_array against, block, coefficients;
    size_t share; /* rows or columns per task */
} krylov_projection;

static mercer_sweep krylov_sweep(mercer_array a, mercer_array x, mercer_array y) {
    return (mercer_sweep){a.data,     a.row_step, a.rows,     a.cols, x.data,
                          x.row_step, y.data,     y.row_step, x.rows};
}

static void krylov_dots_task(void *argument, size_t index, size_t worker) {
    (void)worker;
    const krylov_projection *work = argument;
    const size_t first = index * work->share;
    const size_t count = mercer_min(work->share, work->against.rows - first);
    const mercer_sweep sweep = krylov_sweep(mercer_rows(work->against, first, count), work->block,
                                            mercer_cols(work->coefficients, first, count));
    work->kernels->dots(&sweep);
}

static void krylov_subtract_task(void *argument, size_t index, size_t worker) {
    (void)worker;
    const krylov_projection *work = argument;
    const size_t first = index * work->share;
    const size_t count = mercer_min(work->share, work->against.cols - first);
    const mercer_sweep sweep =
        krylov_sweep(mercer_cols(work->against, first, count), work->coefficients,
                     mercer_cols(work->block, first, count));
    work->kernels->subtract(&sweep);
}

/* Takes from `block` its part in the span of the orthonormal rows `against`, and leaves the
 * coefficients of that part in the basis's scratch. */
static void krylov_project(const mercer_krylov *basis, mercer_array block, mercer_array against) {
    if (against.rows == 0)
        return;
    mercer_job *job = basis->job;
    krylov_projection work = {mercer_reals(job, block.type)->lanczos, against, block,
                              mercer_slice(basis->coefficients, 0, 0, block.rows, against.rows), 0};
    mercer_zero(job, work.coefficients);
    /* The pass has pushed the basis out of cache, so a multiply-add costs about four. */
    const size_t workers = mercer_workers(
        job, mercer_times(against.rows * against.cols, block.rows * mercer_type_size(block.type)));
    work.share = KRYLOV_ROW_STEP * (1 + (against.rows - 1) / workers / KRYLOV_ROW_STEP);
    mercer_parallel(job, workers, 1 + (against.rows - 1) / work.share, krylov_dots_task, &work);
    work.share = KRYLOV_COLUMN_STEP * (1 + (against.cols - 1) / workers / KRYLOV_COLUMN_STEP);
    mercer_parallel(job, workers, 1 + (against.cols - 1) / work.share, krylov_subtract_task, &work);
}

static mercer_moments krylov_moments(const mercer_job *job, mercer_array row) {
    return mercer_reals(job, row.type)->moments(row.data, row.type, row.cols, 0, 1);
}

static void krylov_fill(mercer_krylov *basis, mercer_array row, mercer_real length) {
    const mercer_real scale = length * REAL_MATH(sqrt)(12 / (mercer_real)row.cols);
    for (size_t j = 0; j < row.cols; j++)
        mercer_set(row, 0, j, (mercer_random_unit(&basis->random) - REAL(0.5)) * scale);
}

/* Makes row v of Q orthogonal to the rows before it and of length 1, and changes C so that C Q
 * stays the same. A row no longer than `noise` is lost, and a random one replaces it. Returns the
 * length that it had. */
static mercer_real krylov_normalise(mercer_krylov *basis, size_t v, mercer_real noise) {
    const mercer_array row = mercer_rows(basis->rows, basis->size + v, 1);
    krylov_project(basis, row, mercer_rows(basis->rows, basis->size, v));
    mercer_real length = REAL_MATH(sqrt)(krylov_moments(basis->job, row).squares);
    if (length > noise) {
        mercer_blend(basis->job, row, 0, row, 1 / length);
    } else {
        krylov_fill(basis, row, 1);
        length = 0;
    }
    for (size_t i = v; i < basis->block; i++) {
        mercer_real *coupling = basis->coupling + i * basis->block;
        for (size_t u = 0; u < v; u++)
            coupling[u] += coupling[v] * mercer_get(basis->coefficients, 0, u);
        coupling[v] *= length;
    }
    return length;
}

/* Factors the block at Q, which has entries of at most about 1 and stands for `scale` times
 * itself, into C Q. The first round works within the block. Later ones also work against V, until
 * no row loses much of its length, which is when Gram-Schmidt is accurate. One is the rule. */
static void krylov_orthonormalise(mercer_krylov *basis, mercer_real scale) {
    for (size_t i = 0; i < basis->block * basis->block; i++)
        basis->coupling[i] = i % (basis->block + 1) == 0 ? scale : 0;
    const mercer_array block = mercer_rows(basis->rows, basis->size, basis->next);
    bool settled = basis->next == 0;
    for (size_t round = 0; !settled && mercer_live(basis->job); round++) {
        if (round > 0)
            krylov_project(basis, block, mercer_rows(basis->rows, 0, basis->size));
        /* Rounding errors that keep falling back into the span of V never make a new direction. */
        const mercer_real noise =
            round < KRYLOV_PATIENT_ROUNDS ? mercer_epsilon(block.type) : REAL(1e-3);
        settled = round > 0;
        for (size_t v = 0; v < basis->next; v++)
            settled &= krylov_normalise(basis, v, noise) > REAL(0.7);
    }
}

static void krylov_overflow(mercer_job *job, mercer_type type) {
    mercer_fail(job, MERCER_ERROR_OVERFLOW,
                "a product of the matrix with a unit vector is NaN or too large for %s",
                mercer_type_name(type));
}

/* Scales a block by a power of two so that its squares can be summed, and returns the factor that
 * undoes this. */
static mercer_real krylov_rescale(mercer_job *job, mercer_array block) {
    mercer_real largest = 0;
    bool finite = true;
    for (size_t v = 0; v < block.rows; v++) {
        const mercer_moments moments = krylov_moments(job, mercer_rows(block, v, 1));
        finite &= !isnan(moments.squares) && isfinite(moments.largest);
        largest = REAL_MATH(fmax)(largest, moments.largest);
    }
    if (!finite) {
        krylov_overflow(job, block.type);
        return 1;
    }
    int exponent;
    (void)REAL_MATH(frexp)(largest, &exponent);
    const int limit = (block.type == MERCER_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    exponent = exponent > limit ? limit : exponent < -limit ? -limit : exponent;
    mercer_blend(job, block, 0, block, REAL_MATH(ldexp)(1, -exponent));
    return REAL_MATH(ldexp)(1, exponent);
}

/* ---- The three ways in which the basis changes ----------------------------------------------- */

void mercer_krylov_seed(mercer_krylov *basis, mercer_array near) {
    mercer_job *job = basis->job;
    basis->next = mercer_min(basis->block, basis->rows.cols - basis->size);
    if (!mercer_live(job))
        return;
    const mercer_array block = mercer_rows(basis->rows, basis->size, basis->next);
    /* Some noise remains, as a wanted vector may be orthogonal to all of `near`. */
    for (size_t v = 0; v < block.rows; v++)
        krylov_fill(basis, mercer_rows(block, v, 1), near.rows ? REAL(0.01) : 1);
    for (size_t i = 0; i < near.rows; i++)
        for (size_t v = 0; v < block.rows; v++)
            mercer_blend(job, mercer_rows(block, v, 1), 1, mercer_rows(near, i, 1),
                         mercer_random_unit(&basis->random) - REAL(0.5));
    krylov_orthonormalise(basis, 0);
}

/* Copies the coefficients of Q A along rows `first` and up into T. */
static void krylov_record(mercer_krylov *basis, size_t first, mercer_real scale) {
    for (size_t v = 0; v < basis->last; v++) {
        const size_t i = basis->size - basis->last + v;
        mercer_real *row = basis->projected + i * basis->capacity;
        for (size_t j = 0; j <= i; j++) {
            row[j] = j < first ? 0 : scale * mercer_get(basis->coefficients, v, j - first);
            if (REAL_MATH(fabs)(row[j]) > basis->norm)
                basis->norm = REAL_MATH(fabs)(row[j]);
        }
    }
    if (basis->norm > (basis->rows.type == MERCER_F32 ? REAL(FLT_MAX) : REAL_MAX))
        krylov_overflow(basis->job, basis->rows.type);
}

void mercer_krylov_extend(mercer_krylov *basis) {
    mercer_job *job = basis->job;
    const size_t first = basis->size == basis->kept ? 0 : basis->size - basis->last;
    const mercer_array product = mercer_rows(basis->rows, basis->size + basis->next, basis->next);
    basis->apply(job, basis->matrix, mercer_rows(basis->rows, basis->size, basis->next), product);
    if (!mercer_live(job))
        return;
    basis->last = basis->next;
    basis->size += basis->last;
    basis->next = mercer_min(basis->block, basis->rows.cols - basis->size);

    /* But for rounding, the product has no part along the rows before `first`. */
    const mercer_real scale = krylov_rescale(job, product);
    krylov_project(basis, product, mercer_rows(basis->rows, first, basis->size - first));
    if (!mercer_live(job))
        return;
    krylov_record(basis, first, scale);
    krylov_orthonormalise(basis, scale);
}

void mercer_krylov_restart(mercer_krylov *basis, mercer_array mix, const mercer_real *values) {
    mercer_job *job = basis->job;
    const size_t mark = mercer_mark(job), n = basis->rows.cols, kept = mix.rows;
    const size_t panel =
        mercer_min(n, job->thrift == MERCER_THRIFT_LEAST ? KRYLOV_SMALL_PANEL : KRYLOV_PANEL);
    const mercer_array mixed = mercer_take_padded(job, kept, panel, mix.type);
    for (size_t j = 0; j < n; j += panel) {
        const size_t cols = mercer_min(panel, n - j);
        mercer_multiply(job, mix, mercer_slice(basis->rows, 0, j, mix.cols, cols),
                        mercer_cols(mixed, 0, cols));
        mercer_copy(job, mercer_slice(basis->rows, 0, j, kept, cols), mercer_cols(mixed, 0, cols));
    }
    mercer_release(job, mark);
    if (!mercer_live(job))
        return;
    for (size_t v = 0; v < basis->next && kept < basis->size; v++)
        mercer_copy(job, mercer_rows(basis->rows, kept + v, 1),
                    mercer_rows(basis->rows, basis->size + v, 1));
    for (size_t i = 0; i < kept; i++) {
        /* Over many restarts, lengths and angles would drift. */
        const mercer_array row = mercer_rows(basis->rows, i, 1);
        if (basis->kept > 0)
            krylov_project(basis, row, mercer_rows(basis->rows, 0, i));
        mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(krylov_moments(job, row).squares));
        memset(basis->projected + i * basis->capacity, 0, i * sizeof(mercer_real));
        basis->projected[i * basis->capacity + i] = values[i];
    }
    basis->size = basis->kept = kept;
}

mercer_real mercer_krylov_residual(const mercer_krylov *basis, mercer_array mix, size_t row) {
    mercer_real squares = 0;
    for (size_t u = 0; u < basis->next; u++) {
        mercer_real sum = 0;
        for (size_t v = u; v < basis->last; v++)
            sum += mercer_get(mix, row, basis->size - basis->last + v) *
                   (basis->coupling[v * basis->block + u] / basis->norm);
        squares += sum * sum;
    }
    return REAL_MATH(sqrt)(squares);
}
