/* Choosing a solver, and what follows any of them: signs and residuals. */
#include "eigen/solve.h"

#include "gram/gram.h"

static mercer_solver pick_direct(const mercer_job *job, size_t n) {
    return n <= job->profile->jacobi_limit ? MERCER_SOLVER_JACOBI : MERCER_SOLVER_DENSE;
}

mercer_solver mercer_pick_solver(const mercer_job *job, size_t n, size_t k) {
    const mercer_profile *profile = job->profile;
    if (n >= profile->lanczos_order && n >= mercer_times(k, profile->lanczos_ratio))
        return MERCER_SOLVER_LANCZOS;
    return pick_direct(job, n);
}

static mercer_real largest_magnitude(const mercer_job *job, mercer_array row) {
    if (row.col_step == 1)
        return mercer_reals(job, row.type)->moments(row.data, row.type, row.cols, 0, 1).largest;
    mercer_real largest = 0;
    for (size_t j = 0; j < row.cols; j++)
        largest = mercer_larger(largest, REAL_MATH(fabs)(mercer_get(row, 0, j)));
    return largest;
}

void mercer_fix_signs(mercer_job *job, mercer_array vectors) {
    for (size_t i = 0; i < vectors.rows && vectors.cols > 0 && mercer_live(job); i++) {
        const mercer_array row = mercer_rows(vectors, i, 1);
        const mercer_real largest = largest_magnitude(job, row);
        size_t leader = 0;
        while (REAL_MATH(fabs)(mercer_get(vectors, i, leader)) < largest * MERCER_SIGN_SHARE)
            leader++;
        if (mercer_get(vectors, i, leader) < 0)
            mercer_blend(job, row, 0, row, -1);
    }
}

void mercer_symmetric_apply(mercer_job *job, mercer_array lower, mercer_array rows,
                            mercer_array out) {
    const mercer_dense_kernels *kernels = mercer_dense_of(job, lower.type);
    const size_t mark = mercer_mark(job), n = lower.rows, padded = mercer_pad(n, kernels->block);
    const mercer_array whole = mercer_take_padded(job, padded, padded, lower.type);
    if (mercer_live(job))
        kernels->load(whole.data, whole.row_step, lower.data, lower.row_step, n, 1, true);
    mercer_multiply(job, rows, mercer_slice(whole, 0, 0, n, n), out);
    mercer_release(job, mark);
}

/* The length of a row whose squares may be out of range. */
static mercer_real safe_length(const mercer_job *job, mercer_array row) {
    const mercer_real_kernels *kernels = mercer_reals(job, row.type);
    const mercer_real largest = largest_magnitude(job, row);
    if (largest < REAL_MIN)
        return largest;
    return largest *
           REAL_MATH(sqrt)(kernels->moments(row.data, row.type, row.cols, 0, 1 / largest).squares);
}

void mercer_find_residuals(mercer_job *job, const mercer_eigen_request *request, mercer_array a,
                           const mercer_array *b) {
    const mercer_array vectors = request->vectors;
    const size_t mark = mercer_mark(job);
    const mercer_array left = mercer_take_array(job, vectors.rows, vectors.cols, MERCER_WIDE);
    const mercer_array right = mercer_take_array(job, vectors.rows, vectors.cols, MERCER_WIDE);
    mercer_symmetric_apply(job, a, vectors, left);
    if (b)
        mercer_symmetric_apply(job, *b, vectors, right);
    else
        mercer_copy(job, right, vectors);
    for (size_t i = 0; i < vectors.rows && mercer_live(job); i++) {
        const mercer_array residual = mercer_rows(left, i, 1);
        mercer_blend(job, residual, 1, mercer_rows(right, i, 1), -request->values[i]);
        request->residuals[i] = safe_length(job, residual);
    }
    mercer_release(job, mark);
}

/* A caller whose order depends on the data plans for the largest. But just below the order at which
 * the method changes, a smaller matrix can take more memory, so a dry run plans for that too. */
static void plan_smaller(mercer_job *job, mercer_solver solver, size_t order,
                         const mercer_array *vectors, mercer_type type) {
    mercer_solve_direct(job, solver, mercer_dense(NULL, order, order, type), MERCER_INPUT_KEEP, 0,
                        NULL,
                        mercer_dense(NULL, mercer_min(vectors->rows, order),
                                     mercer_min(vectors->cols, order), type));
}

static inline void run_direct(mercer_job *job, const mercer_eigen_request *request,
                              mercer_solver solver, mercer_array lower, mercer_input_use use) {
    mercer_real largest = request->largest;
    if (largest == 0 && mercer_live(job)) {
        const mercer_survey survey =
            mercer_dense_of(job, lower.type)->survey(lower.data, lower.row_step, lower.rows, false);
        largest = survey.largest;
        if (!survey.finite)
            mercer_fail(job, MERCER_ERROR_OVERFLOW,
                        "the eigenproblem's matrix overflows %s; scale the data down",
                        mercer_type_name(lower.type));
    }
    const size_t jacobi_limit = job->profile->jacobi_limit;
    if (job->dry && lower.rows > jacobi_limit && jacobi_limit > MERCER_TINY_ORDER)
        plan_smaller(job, MERCER_SOLVER_JACOBI, jacobi_limit, &request->vectors, lower.type);
    if (job->dry && lower.rows > MERCER_LEAF_ORDER)
        plan_smaller(job, MERCER_SOLVER_DENSE, MERCER_LEAF_ORDER, &request->vectors, lower.type);
    mercer_solve_direct(job, solver, lower, use, largest, request->values, request->vectors);
    if (request->residuals)
        mercer_find_residuals(job, request, lower, NULL);
}

/* Takes memory for the vectors if the caller wants none. */
static mercer_lanczos_problem pose_lanczos(mercer_job *job, const mercer_eigen_request *request,
                                           size_t n) {
    const mercer_array vectors = request->vectors;
    return (mercer_lanczos_problem){
        .values = request->values,
        .vectors = vectors.cols ? vectors : mercer_take_array(job, vectors.rows, n, vectors.type),
        .residuals = request->residuals,
        .tolerance = request->options.tolerance,
        .block = request->options.block,
        .max_passes = request->options.max_passes};
}

static mercer_eigen_report conclude_lanczos(mercer_job *job,
                                            const mercer_lanczos_problem *problem) {
    if (mercer_live(job) && !problem->converged)
        mercer_fail(job, MERCER_ERROR_NOT_CONVERGED,
                    "Lanczos has not converged after %zu passes; allow more passes or memory, or "
                    "use the dense solver",
                    problem->passes);
    return (mercer_eigen_report){MERCER_SOLVER_LANCZOS, problem->passes};
}

mercer_eigen_report mercer_solve_operator(mercer_job *job, const mercer_eigen_request *request,
                                          mercer_block_apply *apply, const void *matrix, size_t n) {
    const size_t mark = mercer_mark(job);
    mercer_lanczos_problem problem = pose_lanczos(job, request, n);
    mercer_lanczos(job, apply, matrix, &problem);
    mercer_release(job, mark);
    return conclude_lanczos(job, &problem);
}

mercer_eigen_report mercer_solve_lower(mercer_job *job, const mercer_eigen_request *request,
                                       mercer_array lower, mercer_input_use use) {
    const size_t mark = mercer_mark(job), n = lower.rows;
    const bool automatic = request->options.solver == MERCER_SOLVER_AUTO;
    mercer_eigen_report report = {request->options.solver, 0};
    if (automatic)
        report.solver = mercer_pick_solver(job, n, request->vectors.rows);
    if (report.solver == MERCER_SOLVER_LANCZOS) {
        mercer_lanczos_problem problem = pose_lanczos(job, request, n);
        const bool can_fall_back = automatic && job->thrift == MERCER_THRIFT_NONE;
        /* Stop when the passes have cost about as much as the dense solver will. */
        if (can_fall_back && problem.max_passes == 0)
            problem.max_passes = 50 + n / 4;
        mercer_lanczos_lower(job, lower, &problem);
        mercer_release(job, mark);
        if (!can_fall_back || (mercer_live(job) && problem.converged))
            return conclude_lanczos(job, &problem);
        report = (mercer_eigen_report){pick_direct(job, n), problem.passes};
    }
    run_direct(job, request, report.solver, lower, use);
    return report;
}

mercer_eigen_report mercer_top_pairs(mercer_job *job, const mercer_eigen_options *options,
                                     mercer_array lower, mercer_input_use use, mercer_real *values,
                                     mercer_array vectors) {
    mercer_eigen_request request = {.vectors = vectors};
    request.values = values;
    if (options)
        request.options = *options;
    return mercer_solve_lower(job, &request, lower, use);
}

void mercer_direct_pairs(mercer_job *job, mercer_array lower, mercer_input_use use,
                         mercer_real *values, mercer_array vectors) {
    const mercer_eigen_options options = {.solver = pick_direct(job, lower.rows)};
    mercer_top_pairs(job, &options, lower, use, values, vectors);
}
