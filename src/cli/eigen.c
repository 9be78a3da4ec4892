/* mercer eigen */
#include "cli/print.h"
#include "cli/values.h"
#include "cli/write.h"
#include "io/files.h"

static mercer_eigen_options read_options(const cli_session *session) {
    const size_t place = cli_choice(session, OPTION_SOLVER);
    const mercer_eigen_options options = {
        .solver = (mercer_solver)(place ? place - 1 : 0),
        .tolerance = cli_positive(session, OPTION_TOLERANCE),
        .block = cli_count(session, OPTION_BLOCK),
        .max_passes = cli_count(session, OPTION_MAX_PASSES),
    };
    if (options.solver != MERCER_SOLVER_LANCZOS &&
        (options.tolerance != 0 || options.block || options.max_passes))
        cli_wrong_usage(session, "--tolerance, --block and --max-passes need --solver lanczos");
    if (options.tolerance >= 1)
        cli_refuse_value(session, OPTION_TOLERANCE, "a number above 0 and below 1");
    return options;
}

/* The solvers take floats, so bytes become f64. */
static mercer_view as_floats(cli_session *session, mercer_view a) {
    if (a.type != MERCER_U8)
        return a;
    const mercer_matrix wide = cli_result(session, a.rows, a.cols, MERCER_F64, "store it as f32");
    for (size_t i = 0; i < a.rows * a.cols; i++)
        ((double *)wide.data)[i] = ((const uint8_t *)a.data)[i];
    return mercer_view_of(wide);
}

static mercer_eigenpairs room_for_pairs(cli_session *session, mercer_view a, size_t k) {
    mercer_eigenpairs pairs = {.k = k, .values = cli_allocate(k, sizeof(mercer_real))};
    if (session->given[OPTION_VECTORS])
        pairs.vectors = cli_result(session, a.rows, k, a.type, "lower -k");
    if (session->given[OPTION_RESIDUALS] || session->given[OPTION_MAX_PASSES])
        pairs.residuals = cli_allocate(k, sizeof(mercer_real));
    return pairs;
}

static void json_reals(const char *key, const mercer_real *values, size_t count) {
    cli_json_list(key);
    for (size_t i = 0; i < count; i++)
        cli_json_real(NULL, values[i]);
    cli_json_close();
}

static void print_pairs(const cli_session *session, const mercer_eigenpairs *pairs,
                        mercer_type precision, bool converged) {
    if (session->json) {
        cli_json_start(session);
        json_reals("values", pairs->values, pairs->k);
        if (pairs->residuals)
            json_reals("residuals", pairs->residuals, pairs->k);
        cli_json_text("solver", cli_word(OPTION_SOLVER, pairs->solver + 1U));
        cli_json_whole("passes", pairs->passes);
        cli_json_bool("converged", converged);
        cli_json_text("precision", mercer_type_name(precision));
        cli_json_finish(session);
        return;
    }
    for (size_t i = 0; i < pairs->k; i++) {
        const cli_digits value = cli_exact(pairs->values[i], precision);
        if (pairs->residuals)
            printf("%-24s  %.3e\n", value.text, pairs->residuals[i]);
        else
            puts(value.text);
    }
    if (pairs->passes)
        cli_note("lanczos: %zu pass%s over the matrix", pairs->passes,
                 pairs->passes == 1 ? "" : "es");
}

static void run_eigen(cli_session *session) {
    const char *path = session->arguments[0];
    const mercer_eigen_options options = read_options(session);
    const size_t k = cli_count(session, OPTION_PAIRS);
    cli_output_kind(session, OPTION_VECTORS, CLI_MATRIX, CLI_MATRIX);
    cli_guard_output(session, OPTION_VECTORS, NULL);
    mercer_dataset input;
    cli_check(session, mercer_matrix_map(&session->context, path, &input));
    const size_t n = input.samples.values.rows;
    if (input.samples.values.cols != n)
        cli_fail("%s is %zu x %zu, not square; 'mercer gram' makes a symmetric matrix of samples",
                 path, n, input.samples.values.cols);
    if (k > n)
        cli_wrong_usage(session, "-k accepts 1 to %zu, the order of %s, not %zu", n, path, k);
    cli_bring_in(input.samples.values);

    cli_start_clock(session);
    const mercer_view a = as_floats(session, input.samples.values);
    mercer_eigenpairs pairs = room_for_pairs(session, a, k ? k : n);
    const mercer_status status = mercer_eigen(&session->context, &options, a, &pairs);
    cli_stop_clock(session);

    if (status == MERCER_OK && pairs.vectors.data)
        cli_write(session, OPTION_VECTORS, CLI_MATRIX, mercer_view_of(pairs.vectors));
    if (status == MERCER_OK || status == MERCER_ERROR_NOT_CONVERGED)
        print_pairs(session, &pairs, a.type, status == MERCER_OK);
    cli_check(session, status);
    mercer_dataset_free(&input);
}

const cli_command cli_eigen = {
    .name = "eigen",
    .synopsis = "A [-k K] [OPTION...]",
    .summary = "find the largest eigenpairs of a symmetric matrix",
    .description =
        "Prints the K algebraically largest eigenvalues of A, descending, one to a line.\n"
        "A is NPY or delimited text. The precision is f32 for an f32 file, else f64.\n",
    .example = "eigen K.npy -k 10 --vectors V.npy",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = TAKES_RANGE(OPTION_PAIRS, OPTION_MAX_PASSES),
    .run = run_eigen,
};
