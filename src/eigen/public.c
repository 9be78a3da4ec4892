/* The public eigen calls: checking their arguments, and reporting. */
#include "eigen/solve.h"

#include "core/context.h"

enum {
    EIGEN_SYMMETRY_ROUNDINGS = 100
}; /* of the largest entry, by which a_ij and a_ji may differ */

typedef struct {
    const mercer_eigen_options *options;
    const mercer_view *a, *b;
    const mercer_operator *action;
    mercer_eigenpairs *pairs;
} eigen_call;

static mercer_array square_input(mercer_job *job, mercer_view view, const char *name) {
    const mercer_array a = mercer_input(job, view, name);
    if (view.rows != view.cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s is %zu x %zu, but must be square", name,
                    view.rows, view.cols);
    if (view.type == MERCER_U8)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s is u8, but must be f32 or f64", name);
    return a;
}

/* Fails the job, naming the first entry that is not finite or is too far from its mirror image. */
static void blame_entry(mercer_job *job, mercer_array a, bool whole, mercer_real slack,
                        const char *name) {
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < (whole ? a.cols : i + 1); j++)
            if (!isfinite(mercer_get(a, i, j))) {
                mercer_fail(job, MERCER_ERROR_NOT_FINITE, "%s has %s at [%zu][%zu]", name,
                            isnan(mercer_get(a, i, j)) ? "a NaN" : "an infinity", i, j);
                return;
            }
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < i; j++)
            if (REAL_MATH(fabs)(mercer_get(a, i, j) - mercer_get(a, j, i)) > slack) {
                mercer_fail(job, MERCER_ERROR_ARGUMENT,
                            "%s is not symmetric: [%zu][%zu] differs from [%zu][%zu]", name, i, j,
                            j, i);
                return;
            }
}

/* Returns the largest magnitude. */
static mercer_real check_entries(mercer_job *job, mercer_array a, bool whole, const char *name) {
    if (!mercer_live(job))
        return 0;
    const mercer_survey survey =
        mercer_dense_of(job, a.type)->survey(a.data, a.row_step, a.rows, whole);
    const mercer_real slack = EIGEN_SYMMETRY_ROUNDINGS * mercer_epsilon(a.type) * survey.largest;
    if (!survey.finite || survey.asymmetry > slack)
        blame_entry(job, a, whole, slack, name);
    return survey.largest;
}

/* Checks the options and outputs for a matrix of order n. */
static void read_request(mercer_job *job, const eigen_call *call, size_t n, mercer_type type,
                         mercer_eigen_request *request) {
    const mercer_eigenpairs *pairs = call->pairs;
    request->options = call->options ? *call->options : (mercer_eigen_options){0};
    request->values = pairs->values;
    request->residuals = pairs->residuals;
    request->largest = 0;
    if ((unsigned)request->options.solver > MERCER_SOLVER_DENSE)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "the solver must be auto, lanczos, jacobi or dense");
    if (!(request->options.tolerance >= 0 && request->options.tolerance < 1))
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the tolerance must be from 0 to less than 1");
    if (pairs->k < 1 || pairs->k > n)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "k is %zu, but must be from 1 to the matrix's order, %zu", pairs->k, n);
    if (!pairs->values && !job->context->measure)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "there is no room for the eigenvalues");

    /* While measuring, a shape without data stands for vectors that will be wanted. */
    if (pairs->vectors.data || (job->context->measure && pairs->vectors.rows > 0)) {
        request->vectors =
            mercer_transposed(mercer_output(job, pairs->vectors, n, pairs->k, "the vectors"));
        if (pairs->vectors.type != type)
            mercer_fail(job, MERCER_ERROR_ARGUMENT, "the vectors must be %s, as the matrix is",
                        mercer_type_name(type));
    } else if (pairs->residuals && mercer_ok(job)) {
        request->vectors = mercer_take_array(job, pairs->k, n, type);
    } else {
        request->vectors = mercer_dense(NULL, pairs->k, 0, type);
    }
}

static void report_pairs(const mercer_job *job, mercer_eigenpairs *pairs,
                         mercer_eigen_report report) {
    if (!job->dry) {
        pairs->solver = report.solver;
        pairs->passes = report.passes;
    }
}

static mercer_solver solver_for(const mercer_job *job, const mercer_eigen_options *options,
                                size_t n, size_t k) {
    return options && options->solver ? options->solver : mercer_pick_solver(job, n, k);
}

static void eigen_body(mercer_job *job, void *argument) {
    const eigen_call *call = argument;
    const mercer_array a = square_input(job, *call->a, "the matrix");
    mercer_eigen_request request;
    read_request(job, call, a.rows, a.type, &request);
    if (!mercer_ok(job))
        return;
    /* Lanczos meets every entry of the triangle in its first pass, so the search for a bad one can
     * wait until that fails. */
    const mercer_solver solver = solver_for(job, call->options, a.rows, call->pairs->k);
    const bool check_later = request.options.lower && solver == MERCER_SOLVER_LANCZOS;
    if (!check_later)
        request.largest = check_entries(job, a, !request.options.lower, "the matrix");
    report_pairs(job, call->pairs, mercer_solve_lower(job, &request, a, MERCER_INPUT_KEEP));

    const mercer_status status = job->status;
    if (check_later && (status == MERCER_ERROR_NOT_FINITE || status == MERCER_ERROR_OVERFLOW)) {
        job->status = MERCER_OK;
        check_entries(job, a, false, "the matrix");
        job->status = mercer_ok(job) ? status : job->status;
    }
}

static void apply_operator(mercer_job *job, const void *matrix, mercer_array in, mercer_array out) {
    const mercer_operator *action = matrix;
    const mercer_view vectors = {in.data, in.rows, in.cols, in.row_step, in.type};
    const mercer_matrix images = {out.data, out.rows, out.cols, out.row_step, out.type};
    if (mercer_live(job) && !action->apply(action->user, vectors, images))
        mercer_fail(job, MERCER_ERROR_CANCELLED, "cancelled by the operator");
}

static void operator_body(mercer_job *job, void *argument) {
    const eigen_call *call = argument;
    const mercer_operator *action = call->action;
    if (action->type != MERCER_F32 && action->type != MERCER_WIDE)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the operator must be f32, or f64 if built in");
    if (!action->apply && !job->context->measure)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the operator has no function");
    mercer_eigen_request request;
    read_request(job, call, action->n, action->type, &request);
    if (request.options.solver > MERCER_SOLVER_LANCZOS)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "an operator can only be solved by Lanczos");
    if (mercer_ok(job))
        report_pairs(job, call->pairs,
                     mercer_solve_operator(job, &request, apply_operator, action, action->n));
}

static void general_body(mercer_job *job, void *argument) {
    const eigen_call *call = argument;
    const mercer_array a = square_input(job, *call->a, "A"), b = square_input(job, *call->b, "B");
    if (a.rows != b.rows || a.type != b.type)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "A and B must have the same order and type");
    mercer_eigen_request request;
    read_request(job, call, a.rows, a.type, &request);
    if (!mercer_ok(job))
        return;
    check_entries(job, a, !request.options.lower, "A");
    check_entries(job, b, !request.options.lower, "B");
    mercer_eigen_report report = {request.options.solver, 0};
    const size_t count = mercer_solve_general(job, &request, a, b, &report);
    if (count == 0)
        mercer_fail(job, MERCER_ERROR_DATA, "B is zero, so there are no eigenpairs");
    report_pairs(job, call->pairs, report);
    if (mercer_live(job))
        call->pairs->k = count;
}

static mercer_status run_eigen_call(mercer_context *context, mercer_body *body, eigen_call call) {
    if (!call.pairs)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the eigenpairs are NULL");
    return mercer_run(context, body, &call);
}

mercer_status mercer_eigen(mercer_context *context, const mercer_eigen_options *options,
                           mercer_view a, mercer_eigenpairs *pairs) {
    eigen_call call = {options, &a, NULL, NULL, pairs};
    /* A tiny problem takes no memory, and a dry run would be a third of its time. */
    if (a.rows <= MERCER_TINY_ORDER && context && !context->measure && pairs && !pairs->residuals) {
        mercer_job job = mercer_job_start(context);
        if (mercer_ok(&job) &&
            solver_for(&job, options, a.rows, pairs->k) == MERCER_SOLVER_JACOBI) {
            job.dry = false;
            eigen_body(&job, &call);
            return job.status;
        }
    }
    return run_eigen_call(context, eigen_body, call);
}

mercer_status mercer_eigen_operator(mercer_context *context, const mercer_eigen_options *options,
                                    const mercer_operator *a, mercer_eigenpairs *pairs) {
    if (!a)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the operator is NULL");
    return run_eigen_call(context, operator_body, (eigen_call){options, NULL, NULL, a, pairs});
}

mercer_status mercer_eigen_general(mercer_context *context, const mercer_eigen_options *options,
                                   mercer_view a, mercer_view b, mercer_eigenpairs *pairs) {
    return run_eigen_call(context, general_body, (eigen_call){options, &a, &b, NULL, pairs});
}
