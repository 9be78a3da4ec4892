/* mercer gram */
#include "cli/print.h"
#include "cli/write.h"
#include "core/array.h"
#include "io/files.h"

/* Whether every pair of different samples has a negligible entry. Any other matrix ends the search
 * almost at once. */
static bool nearly_identity(mercer_matrix gram) {
    const double negligible = 1e-6;
    const mercer_array entries = mercer_dense(gram.data, gram.rows, gram.cols, gram.type);
    bool unrelated_pair = false;
    for (size_t row = 0; row < gram.rows; row++)
        for (size_t col = 0; col < gram.cols; col++) {
            const double entry = mercer_get(entries, row, col);
            if (entry > negligible && entry < 1)
                return false;
            unrelated_pair = unrelated_pair || entry < 1;
        }
    return unrelated_pair;
}

static void report(const cli_session *session, const mercer_kernel *kernel, mercer_matrix gram) {
    const char *options = cli_fit_options_text(&(mercer_fit_options){.kernel = *kernel});
    if (kernel->type == MERCER_KERNEL_GAUSSIAN && nearly_identity(gram))
        cli_warn_of_narrow_kernel();
    cli_json_start(session);
    if (session->json) {
        cli_json_text("options", options);
        if (kernel->sigma != 0)
            cli_json_real("sigma", kernel->sigma);
    } else {
        cli_note("%s", options);
    }
    cli_report_output(session, mercer_view_of(gram));
    cli_json_finish(session);
}

static void run_gram(cli_session *session) {
    mercer_context *context = &session->context;
    const mercer_fit_options options = cli_fit_options(session);
    cli_output_kind(session, OPTION_OUTPUT, CLI_MATRIX, CLI_MATRIX);
    cli_guard_output(session, OPTION_OUTPUT, NULL);
    const size_t count = session->argument_count;
    mercer_dataset inputs[2] = {0};
    for (size_t i = 0; i < count; i++)
        cli_check(session, mercer_matrix_map(context, session->arguments[i], &inputs[i]));
    const mercer_view x = inputs[0].samples.values;
    const mercer_view y = inputs[count - 1].samples.values;
    if (x.cols != y.cols)
        cli_fail("the rows of %s have %zu values, and those of %s have %zu", session->arguments[0],
                 x.cols, session->arguments[1], y.cols);
    for (size_t i = 0; i < count; i++)
        cli_bring_in(inputs[i].samples.values);

    cli_start_clock(session);
    const bool narrow = options.precision == MERCER_F32;
    const mercer_matrix gram =
        cli_result(session, x.rows, y.rows, narrow ? MERCER_F32 : MERCER_F64,
                   narrow ? "give fewer rows" : "give fewer rows or --precision f32");
    mercer_kernel kernel = options.kernel;
    cli_check_options(session, mercer_kernel_resolve(context, &kernel, y));
    cli_check_options(session, count == 1 ? mercer_gram(context, &kernel, x, gram)
                                          : mercer_gram_cross(context, &kernel, x, y, gram));
    cli_stop_clock(session);

    cli_write(session, OPTION_OUTPUT, CLI_MATRIX, mercer_view_of(gram));
    report(session, &kernel, gram);
    for (size_t i = 0; i < count; i++)
        mercer_dataset_free(&inputs[i]);
}

const cli_command cli_gram = {
    .name = "gram",
    .synopsis = "X [Y] -o K.npy [OPTION...]",
    .summary = "compute a Gram (kernel) matrix",
    .description =
        "Writes K[i][j] = k(row i of X, row j of Y); Y defaults to X. X and Y are NPY,\n"
        "IDX or delimited text, taken at face value: a u8 200 is 200. The default sigma\n"
        "is the root mean squared distance of Y's rows to their mean. The kernel\n"
        "'distance' is the squared Euclidean distance.\n",
    .example = "gram points.npy -o K.npy --kernel gaussian --sigma 2",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = TAKES(OPTION_OUTPUT) | TAKES_KERNEL,
    .required = TAKES(OPTION_OUTPUT),
    .run = run_gram,
};
