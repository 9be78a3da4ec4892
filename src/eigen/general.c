/* The generalised problem A v = lambda B v. The rows of W = diag(mu)^(-1/2) U, from the eigenpairs
 * of B outside its null space, turn it into the ordinary problem for W A W^T. */
#include "eigen/solve.h"

#include "gram/gram.h"

/* Writes W into the first rows of `basis`, and returns how many they are. */
static size_t whiten_metric(mercer_job *job, mercer_array b, mercer_array basis) {
    const size_t mark = mercer_mark(job), n = b.rows;
    mercer_real *mu = mercer_take(job, n, sizeof *mu);
    mercer_direct_pairs(job, b, MERCER_INPUT_KEEP, mu, basis);
    size_t rank = n;
    if (mercer_live(job)) {
        const mercer_real epsilon = mercer_epsilon(b.type);
        const mercer_real noise = mu[0] * epsilon * (mercer_real)mercer_max(n, 8);
        if (-mu[n - 1] > mercer_larger(noise, mu[0] * REAL_MATH(sqrt)(epsilon)))
            mercer_fail(job, MERCER_ERROR_DATA,
                        "B has a negative eigenvalue, but must be positive semi-definite");
        for (rank = 0; rank < n && mu[rank] > noise; rank++) {
            const mercer_array row = mercer_rows(basis, rank, 1);
            mercer_blend(job, row, 0, row, 1 / REAL_MATH(sqrt)(mu[rank]));
        }
    }
    mercer_release(job, mark);
    return rank;
}

static void project_onto_basis(mercer_job *job, mercer_array a, mercer_array basis,
                               mercer_array reduced) {
    const size_t mark = mercer_mark(job);
    const mercer_array images = mercer_take_array(job, basis.rows, basis.cols, basis.type);
    mercer_symmetric_apply(job, a, basis, images);
    mercer_product(job, 1, images, basis, 0, reduced, MERCER_FILL_LOWER);
    mercer_release(job, mark);
}

static mercer_eigen_report solve_whitened(mercer_job *job, const mercer_eigen_request *request,
                                          mercer_array a, mercer_array basis) {
    const size_t rank = basis.rows;
    const mercer_array vectors = request->vectors;
    const mercer_array reduced = mercer_take_array(job, rank, rank, a.type);
    project_onto_basis(job, a, basis, reduced);
    const mercer_array turned =
        mercer_take_array(job, vectors.rows, vectors.cols ? rank : 0, a.type);
    /* With less than full rank, `auto` may prefer a direct solver. */
    if (job->dry && request->options.solver == MERCER_SOLVER_AUTO)
        mercer_direct_pairs(job, reduced, MERCER_INPUT_OVERWRITE, request->values, turned);
    const mercer_eigen_report report = mercer_top_pairs(
        job, &request->options, reduced, MERCER_INPUT_OVERWRITE, request->values, turned);
    if (vectors.cols > 0)
        mercer_multiply(job, turned, basis, vectors);
    mercer_fix_signs(job, vectors);
    return report;
}

size_t mercer_solve_general(mercer_job *job, const mercer_eigen_request *request, mercer_array a,
                            mercer_array b, mercer_eigen_report *report) {
    const size_t mark = mercer_mark(job), k = request->vectors.rows;
    const mercer_array basis = mercer_take_array(job, b.rows, b.rows, b.type);
    const size_t rank = whiten_metric(job, b, basis), count = mercer_min(k, rank);
    if (count > 0) {
        mercer_eigen_request kept = *request;
        kept.vectors.rows = count;
        *report = solve_whitened(job, &kept, a, mercer_rows(basis, 0, rank));
    }
    mercer_release(job, mark);
    if (count < k && mercer_live(job)) {
        memset(request->values + count, 0, (k - count) * sizeof *request->values);
        mercer_zero(job, mercer_rows(request->vectors, count, k - count));
    }
    if (request->residuals)
        mercer_find_residuals(job, request, a, &b);
    return count;
}

size_t mercer_general_pairs(mercer_job *job, const mercer_eigen_options *options, mercer_array a,
                            mercer_array b, mercer_real *values, mercer_array vectors) {
    mercer_eigen_request request = {.vectors = vectors};
    mercer_eigen_report report;
    request.values = values;
    if (options)
        request.options = *options;
    return mercer_solve_general(job, &request, a, b, &report);
}
