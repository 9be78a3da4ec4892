/* A cheap look at one Ritz pair, to tell when solving T is worthwhile. It bisects on the inertia of
 * T - shift = L D L^T, which has no fill outside the profile of T, and then does inverse iteration.
 * There is no pivoting: a bad estimate costs time, but never decides a result. */
#include "eigen/lanczos_basis.h"

enum { PROBE_BISECTIONS = 22, PROBE_NORM_BISECTIONS = 4, PROBE_ITERATIONS = 4 };

typedef struct {
    const mercer_krylov *basis;
    mercer_real *factor; /* row i has L from probe_first(i), and 1 / D on the diagonal */
    mercer_real *vector;
} probe_work;

/* The first column of a row of T that need not be zero. */
static size_t probe_first(const mercer_krylov *basis, size_t row) {
    return row < basis->kept ? row : row < basis->kept + basis->block ? 0 : row - basis->block;
}

/* Factors T / norm - shift, and returns how many eigenvalues of that are positive. */
static size_t probe_factor(const probe_work *work, mercer_real shift) {
    const mercer_krylov *basis = work->basis;
    const size_t size = basis->size;
    const mercer_real scale = 1 / basis->norm;
    mercer_real *scaled = work->vector; /* a row of L D */
    size_t positive = 0;
    for (size_t i = 0; i < size; i++) {
        const mercer_real *given = basis->projected + i * basis->capacity;
        mercer_real *row = work->factor + i * size;
        mercer_real pivot = given[i] * scale - shift;
        const size_t first = probe_first(basis, i);
        for (size_t j = first; j < i; j++) {
            const mercer_real *above = work->factor + j * size;
            mercer_real sum = given[j] * scale;
            for (size_t l = j < basis->kept ? j : first; l < j; l++)
                sum -= scaled[l] * above[l];
            scaled[j] = sum;
            row[j] = sum * above[j];
            pivot -= sum * row[j];
        }
        row[i] = 1 / (REAL_MATH(fabs)(pivot) > REAL_EPSILON ? pivot : REAL_EPSILON);
        positive += row[i] > 0;
    }
    return positive;
}

/* Solves L D L^T x = vector in place, and gives x length 1. */
static void probe_solve(const probe_work *work) {
    const size_t size = work->basis->size;
    mercer_real *x = work->vector, squares = 0;
    for (size_t i = 0; i < size; i++)
        for (size_t j = probe_first(work->basis, i); j < i; j++)
            x[i] -= work->factor[i * size + j] * x[j];
    for (size_t i = 0; i < size; i++)
        x[i] *= work->factor[i * size + i];
    for (size_t i = size; i-- > 0;) {
        for (size_t j = probe_first(work->basis, i); j < i; j++)
            x[j] -= work->factor[i * size + j] * x[i];
        squares += x[i] * x[i];
    }
    const mercer_real scale = 1 / REAL_MATH(sqrt)(squares);
    for (size_t i = 0; i < size; i++)
        x[i] *= scale;
}

/* Gershgorin's bounds on the eigenvalues of T / norm. */
static void probe_bounds(const probe_work *work, mercer_real *low, mercer_real *high) {
    const mercer_krylov *basis = work->basis;
    mercer_real *radii = work->vector;
    memset(radii, 0, basis->size * sizeof *radii);
    *low = REAL_MAX;
    *high = -REAL_MAX;
    for (size_t i = basis->size; i-- > 0;) {
        const mercer_real *row = basis->projected + i * basis->capacity;
        for (size_t j = probe_first(basis, i); j < i; j++) {
            const mercer_real entry = REAL_MATH(fabs)(row[j]) / basis->norm;
            radii[i] += entry;
            radii[j] += entry;
        }
        *low = REAL_MATH(fmin)(*low, row[i] / basis->norm - radii[i]);
        *high = REAL_MATH(fmax)(*high, row[i] / basis->norm + radii[i]);
    }
}

/* A lower bound on eigenvalue `index` of T / norm. It leaves the factors for a shift near that. */
static mercer_real probe_bisect(const probe_work *work, size_t index, mercer_real low,
                                mercer_real high, size_t steps) {
    for (size_t step = 0; step < steps; step++) {
        const mercer_real middle = (low + high) / 2;
        *(probe_factor(work, middle) > index ? &low : &high) = middle;
    }
    return low;
}

static mercer_real probe_residual(const probe_work *work, size_t index) {
    const mercer_krylov *basis = work->basis;
    mercer_real low, high;
    probe_bounds(work, &low, &high);
    /* Until T is solved, basis->norm is only its largest entry, which would cost a pass. */
    const mercer_real growth = probe_bisect(work, 0, 1, high, PROBE_NORM_BISECTIONS);
    (void)probe_bisect(work, index, low, high, PROBE_BISECTIONS);
    uint64_t random = 0;
    for (size_t i = 0; i < basis->size; i++)
        work->vector[i] = mercer_random_unit(&random) - REAL(0.5);
    for (size_t step = 0; step < PROBE_ITERATIONS; step++)
        probe_solve(work);
    return mercer_krylov_residual(basis, mercer_dense(work->vector, 1, basis->size, MERCER_WIDE),
                                  0) /
           growth;
}

mercer_real mercer_krylov_probe(const mercer_krylov *basis, size_t index) {
    mercer_job *job = basis->job;
    const size_t mark = mercer_mark(job);
    probe_work work = {.basis = basis};
    work.factor = mercer_take(job, mercer_times(basis->size, basis->size), sizeof(mercer_real));
    work.vector = mercer_take(job, basis->size, sizeof(mercer_real));
    const mercer_real residual = mercer_live(job) ? probe_residual(&work, index) : 0;
    mercer_release(job, mark);
    return residual;
}
