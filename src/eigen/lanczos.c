/* The iteration: when to solve the projected problem, restart, search again and stop. */
#include "eigen/lanczos.h"

#include "eigen/eigen.h"
#include "eigen/lanczos_basis.h"

enum { LANCZOS_CYCLE = 4 }; /* restarts before their sizes repeat */

typedef struct {
    mercer_krylov basis;
    mercer_lanczos_problem *problem;
    mercer_real tolerance;
    size_t max_passes;
    size_t wanted;       /* pairs that must converge: k, or k + 1 in a further search */
    size_t slowest;      /* the one of them that is expected to be last */
    size_t next_probe;   /* the pass before which it cannot have converged */
    mercer_real *values; /* of the last projected problem */
} lanczos_run;

/* A small block needs the least arithmetic, and a large one the fewest passes. Passes matter when
 * the matrix is not in cache, and they fall much only if many pairs are wanted. But far from the
 * cache, 512-bit registers do the arithmetic of 8 vectors in about the time that memory takes. */
static size_t lanczos_block(const mercer_job *job, size_t n, size_t k, mercer_type type) {
    const size_t cached_bytes = (size_t)16 << 20;
    const size_t bytes = mercer_times(mercer_times(n, n), mercer_type_size(type)) / 2;
    const size_t lanes = mercer_reals(job, type)->tiles->lanes;
    const bool starved = bytes > 8 * cached_bytes && lanes * mercer_type_size(type) >= 64;
    size_t block = starved && k >= 8 ? 8 : 4;
    while (bytes > cached_bytes && block < lanes && 3 * block * block / 2 <= k)
        block *= 2;
    return block;
}

/* Rows of V. With memory to spare, the Gram matrices of images converge before any restart. */
static size_t lanczos_capacity(const mercer_job *job, size_t n, size_t k, size_t block) {
    size_t capacity = 3 * k + 20 * block;
    if (job->thrift == MERCER_THRIFT_LEAST)
        capacity = k + k / 2 + 4 * block + 4;
    else if (job->thrift != MERCER_THRIFT_NONE)
        capacity = 2 * k + 8 * block;
    return capacity + block > n ? n : capacity;
}

/* Rows that a restart keeps: the spare ones stop the wanted pairs from sliding back. Their number
 * varies, as restarts that always cut the same cluster in the same place stall. */
static size_t lanczos_kept(const lanczos_run *run, size_t restart) {
    const size_t wanted = run->wanted, capacity = run->basis.capacity;
    const size_t room = capacity - mercer_min(capacity, wanted + run->basis.block);
    return wanted + room * (2 + restart % LANCZOS_CYCLE) / (2 + LANCZOS_CYCLE);
}

/* The tolerance as a share of the norm. */
static mercer_real lanczos_allowance(const lanczos_run *run) {
    return REAL_MATH(fmax)(run->tolerance, run->problem->noise / run->basis.norm);
}

/* The passes that it will take at least to shrink the residual by `factor`. On Gram matrices a pass
 * gains about 3 block / sqrt(k) bits in the end. Others can be quicker, so the wait is limited. */
static size_t lanczos_passes_left(const lanczos_run *run, mercer_real factor) {
    const mercer_real bits =
        4 * (mercer_real)run->basis.block / REAL_MATH(sqrt)((mercer_real)run->wanted);
    return (size_t)REAL_MATH(fmin)(REAL_MATH(log2)(factor) / bits,
                                   (mercer_real)run->problem->passes / 4);
}

/* Whether the pairs are likely to have converged, so that T is worth solving. */
static bool lanczos_promising(lanczos_run *run) {
    const mercer_krylov *basis = &run->basis;
    const mercer_real goal = REAL(0.7) * lanczos_allowance(run);
    mercer_real coupling = 0;
    for (size_t i = 0; i < basis->block * basis->block; i++)
        coupling += REAL_MATH(fabs)(basis->coupling[i]);
    if (coupling / basis->norm <= goal)
        return true;
    if (run->problem->passes < run->next_probe)
        return false;
    const mercer_real residual = mercer_krylov_probe(basis, run->slowest);
    if (residual > goal)
        run->next_probe = run->problem->passes + lanczos_passes_left(run, residual / goal);
    return residual <= goal;
}

/* Whether the wanted pairs meet the tolerance. Their residuals count together, which bounds that
 * of any mix of them, and leave room for rounding. */
static bool lanczos_converged(lanczos_run *run, mercer_array mix) {
    mercer_krylov *basis = &run->basis;
    basis->norm = REAL_MATH(fmax)(basis->norm, REAL_MATH(fabs)(run->values[0]));
    if (basis->next < basis->last)
        return basis->next == 0;
    mercer_real squares = 0, worst = 0;
    for (size_t i = 0; i < run->wanted; i++) {
        const mercer_real residual = mercer_krylov_residual(basis, mix, i);
        squares += residual * residual;
        if (residual > worst) {
            worst = residual;
            run->slowest = i;
        }
    }
    return REAL_MATH(sqrt)(squares) <= REAL(0.8) * lanczos_allowance(run);
}

/* Solves T for `count` pairs. If they have converged, or this is the end, V becomes the k best;
 * else, if `count` includes spare pairs, the basis restarts from them. */
static bool lanczos_solve(lanczos_run *run, size_t count, bool end) {
    mercer_krylov *basis = &run->basis;
    mercer_job *job = basis->job;
    const size_t mark = mercer_mark(job), size = basis->size;
    /* In f32, the rounding of the kept values would add up over restarts. */
    const mercer_array lower = mercer_take_padded(job, size, size, MERCER_WIDE);
    const mercer_array mix = mercer_take_padded(job, count, size, MERCER_WIDE);
    const mercer_array projected =
        mercer_dense(basis->projected, size, basis->capacity, MERCER_WIDE);
    for (size_t i = 0; i < size && mercer_live(job); i++)
        mercer_copy(job, mercer_slice(lower, i, 0, 1, i + 1),
                    mercer_slice(projected, i, 0, 1, i + 1));
    mercer_direct_pairs(job, lower, MERCER_INPUT_OVERWRITE, run->values, mix);
    const bool converged = mercer_live(job) && lanczos_converged(run, mix);
    if (converged || end)
        mercer_krylov_restart(basis, mercer_rows(mix, 0, run->problem->vectors.rows), run->values);
    else if (count > run->wanted)
        mercer_krylov_restart(basis, mix, run->values);
    mercer_release(job, mark);
    return converged;
}

/* Extends the basis until the wanted pairs converge, which it returns, or the passes run out.
 * Either way V ends as the k best vectors. */
static bool lanczos_search(lanczos_run *run) {
    mercer_krylov *basis = &run->basis;
    mercer_lanczos_problem *problem = run->problem;
    run->slowest = run->wanted - 1;
    for (size_t restarts = 0;;) {
        mercer_progress(basis->job, "eigenvectors", problem->passes, 0);
        mercer_krylov_extend(basis);
        if (!mercer_live(basis->job))
            return false;
        problem->passes++;
        if (basis->size < run->wanted)
            continue;
        const bool end = basis->next == 0 || problem->passes >= run->max_passes;
        const bool full = basis->size + basis->next > basis->capacity;
        if (!end && !full && !lanczos_promising(run))
            continue;
        const size_t count = full ? lanczos_kept(run, restarts++) : run->wanted;
        const bool converged = lanczos_solve(run, count, end);
        if (converged || end)
            return converged;
    }
}

/* A block finds at most `block` copies of an eigenvalue, and the last of those only faintly from an
 * unlucky start. So if block - 1 values agree, and another copy would displace a smaller value,
 * one may be missing. */
static bool lanczos_cluster_fills_block(const lanczos_run *run, mercer_real resolution) {
    const size_t k = run->problem->vectors.rows, copies = mercer_max(run->basis.block - 1, 1);
    const mercer_real *values = run->values;
    for (size_t i = 0; i + copies < k; i++)
        if (values[i] - values[i + copies - 1] <= 4 * resolution &&
            values[i] - values[k - 1] > resolution)
            return true;
    return false;
}

/* Searches again from new random blocks, orthogonal to the k best, while that finds more. */
static void lanczos_iterate(lanczos_run *run) {
    mercer_krylov *basis = &run->basis;
    mercer_lanczos_problem *problem = run->problem;
    const size_t k = problem->vectors.rows;
    for (bool first = true;; first = false) {
        problem->converged = lanczos_search(run);
        if (!mercer_live(basis->job))
            return;
        const mercer_real resolution =
            basis->norm *
            REAL_MATH(fmax)(lanczos_allowance(run), 32 * mercer_epsilon(basis->rows.type));
        bool gained = first;
        for (size_t i = 0; i < k; i++) {
            gained = gained || run->values[i] > problem->values[i] + resolution;
            problem->values[i] = run->values[i];
        }
        const bool exhausted = basis->next == 0;
        if (!problem->converged || exhausted || !gained ||
            !lanczos_cluster_fills_block(run, resolution))
            return;
        problem->converged = false;
        if (problem->passes >= run->max_passes)
            return;
        run->wanted = k + 1;
        mercer_krylov_seed(basis, (mercer_array){0});
    }
}

/* The steps of lanczos_iterate() that take memory, at their largest. A small problem may need more
 * than the next larger, as the direct solvers change method, so each size of a small basis runs. */
static void lanczos_rehearse(lanczos_run *run) {
    enum { SMALL_BASIS = 48 };
    mercer_krylov *basis = &run->basis;
    mercer_krylov_extend(basis);
    const size_t first = basis->capacity <= SMALL_BASIS ? run->wanted : basis->capacity;
    run->wanted = mercer_min(run->wanted + 1, basis->capacity);
    for (basis->size = first; basis->size <= basis->capacity; basis->size++) {
        const size_t count = mercer_min(lanczos_kept(run, LANCZOS_CYCLE - 1), basis->size);
        (void)mercer_krylov_probe(basis, 0);
        (void)lanczos_solve(run, count, count <= run->wanted);
    }
}

/* |A v - lambda v| for the k vectors in V. */
static void lanczos_true_residuals(const lanczos_run *run) {
    const mercer_krylov *basis = &run->basis;
    mercer_job *job = basis->job;
    const size_t k = run->problem->vectors.rows;
    const mercer_type type = basis->rows.type;
    for (size_t first = 0; first < k; first += basis->block) {
        const size_t count = mercer_min(basis->block, k - first);
        const mercer_array products = mercer_rows(basis->rows, k, count);
        basis->apply(job, basis->matrix, mercer_rows(basis->rows, first, count), products);
        for (size_t v = 0; v < count && mercer_live(job); v++) {
            const mercer_array row = mercer_rows(products, v, 1);
            mercer_blend(job, row, 1, mercer_rows(basis->rows, first + v, 1),
                         -run->values[first + v]);
            const mercer_moments moments =
                mercer_reals(job, type)->moments(row.data, type, row.cols, 0, 1 / basis->norm);
            run->problem->residuals[first + v] = REAL_MATH(sqrt)(moments.squares) * basis->norm;
        }
    }
}

void mercer_lanczos(mercer_job *job, mercer_block_apply *apply, const void *matrix,
                    mercer_lanczos_problem *problem) {
    const size_t mark = mercer_mark(job), k = problem->vectors.rows, n = problem->vectors.cols;
    const mercer_type type = problem->vectors.type;
    const size_t block =
        mercer_min(n, problem->block ? problem->block : lanczos_block(job, n, k, type));
    lanczos_run run = {.basis = {.job = job, .apply = apply, .matrix = matrix, .block = block},
                       .problem = problem,
                       .tolerance = type == MERCER_F32 ? REAL(1e-5) : REAL(1e-10),
                       .max_passes = problem->max_passes,
                       .wanted = k};
    if (problem->tolerance > 0)
        run.tolerance = REAL_MATH(fmax)(problem->tolerance, mercer_epsilon(type));
    if (run.max_passes == 0)
        run.max_passes = 2000 + 40 * (n / block);
    run.basis.capacity = lanczos_capacity(job, n, k, block);
    run.basis.norm = type == MERCER_F32 ? REAL(FLT_MIN) : REAL_MIN;
    mercer_krylov_take(&run.basis, n, type);
    run.values = mercer_take(job, run.basis.capacity, sizeof(mercer_real));

    problem->passes = 0;
    problem->converged = false;
    mercer_krylov_seed(&run.basis, problem->start);
    if (mercer_live(job))
        lanczos_iterate(&run);
    else
        lanczos_rehearse(&run);
    mercer_fix_signs(job, mercer_rows(run.basis.rows, 0, k));
    mercer_copy(job, problem->vectors, mercer_rows(run.basis.rows, 0, k));
    if (problem->residuals)
        lanczos_true_residuals(&run);
    mercer_release(job, mark);
}
