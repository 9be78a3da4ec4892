/* The direct solvers from end to end: scale, solve, sort, and write out. */
#include "eigen/direct.h"

void mercer_rank_values(mercer_real *values, size_t *order, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const mercer_real value = values[i];
        const size_t index = order[i];
        size_t place = i;
        for (; place > 0 && values[place - 1] < value; place--) {
            values[place] = values[place - 1];
            order[place] = order[place - 1];
        }
        values[place] = value;
        order[place] = index;
    }
}

static mercer_ranking solve_by_jacobi(mercer_job *job, mercer_array lower, mercer_real root_scale) {
    const mercer_dense_kernels *kernels = mercer_dense_of(job, lower.type);
    const size_t n = lower.rows, stride = mercer_pad(n + 1, kernels->block);
    const size_t height = mercer_pad(n, kernels->block) + 1;
    /* Two matrices with a border row above, between and below them, then the rotations. */
    const mercer_array room = mercer_take_array(job, 2 * height + 4, stride, lower.type);
    const mercer_array rows = mercer_take_array(job, n, stride, lower.type);
    mercer_real *values = mercer_take(job, n, sizeof *values);
    size_t *order = mercer_take(job, n, sizeof *order);
    if (mercer_live(job)) {
        const mercer_jacobi_work work = {.n = n,
                                         .stride = stride,
                                         .matrix = mercer_at(room, 1, 0),
                                         .spare = mercer_at(room, height + 1, 0),
                                         .rotations = mercer_at(room, 2 * height + 1, 0),
                                         .vectors = rows.data,
                                         .values = values};
        memset(room.data, 0, room.rows * stride * mercer_type_size(room.type));
        kernels->load(work.matrix, stride, lower.data, lower.row_step, n, root_scale, true);
        if (!kernels->jacobi(&work))
            mercer_fail(job, MERCER_ERROR_NOT_CONVERGED, "the Jacobi sweeps did not converge");
        for (size_t i = 0; i < n; i++)
            order[i] = i;
        mercer_rank_values(values, order, n);
    }
    return (mercer_ranking){values, order, rows};
}

static void unscale_values(mercer_job *job, const mercer_real *scaled, mercer_real root_scale,
                           mercer_real *values, size_t count) {
    const mercer_real factor = 1 / root_scale;
    for (size_t i = 0; i < count && mercer_live(job); i++) {
        values[i] = scaled[i] * factor * factor;
        if (!isfinite(values[i]))
            mercer_fail(job, MERCER_ERROR_OVERFLOW,
                        "eigenvalue %zu is too large for %s; scale the matrix down", i + 1,
                        mercer_type_name(MERCER_WIDE));
    }
}

void mercer_solve_direct(mercer_job *job, mercer_solver solver, mercer_array lower,
                         mercer_input_use use, mercer_real largest, mercer_real *values,
                         mercer_array vectors) {
    const size_t mark = mercer_mark(job), n = lower.rows, k = vectors.rows;
    const mercer_real root_scale = mercer_live(job) ? mercer_root_scale(largest) : 1;
    mercer_ranking ranking;
    if (solver == MERCER_SOLVER_JACOBI && n <= MERCER_TINY_ORDER) {
        mercer_real scaled[MERCER_TINY_ORDER];
        if (mercer_live(job)) {
            mercer_solve_tiny(&lower, root_scale, scaled, &vectors);
            unscale_values(job, scaled, root_scale, values, k);
        }
        return;
    }
    if (solver == MERCER_SOLVER_JACOBI) {
        ranking = solve_by_jacobi(job, lower, root_scale);
        mercer_emit_vectors(job, &ranking, NULL, vectors);
    } else {
        const mercer_reduction reduction = mercer_tridiagonalise(job, lower, root_scale);
        const mercer_array spare = mercer_rows(lower, 0, use == MERCER_INPUT_OVERWRITE ? n : 0);
        ranking = mercer_divide_and_conquer(job, reduction.diagonal,
                                            mercer_live(job) ? reduction.off + 1 : NULL, n, k,
                                            vectors.cols > 0, spare);
        mercer_emit_vectors(job, &ranking, n > 2 ? &reduction : NULL, vectors);
    }
    unscale_values(job, ranking.values, root_scale, values, k);
    mercer_release(job, mark);
}
