/* mercer fit */
#include "cli/model.h"
#include "cli/write.h"
#include "io/files.h"

#include <sys/stat.h>

/* Enrolled images may exist nowhere else. */
static void refuse_enrolments(const cli_session *session, const mercer_model *model) {
    mercer_model_info info;
    if (!session->given[OPTION_FORCE] && mercer_model_describe(NULL, model, &info) == MERCER_OK &&
        info.enrolled)
        cli_fail("%s holds enrolled samples (%zu), which a new fit would lose; --force replaces it",
                 session->given[OPTION_OUTPUT], info.enrolled);
}

/* Fails if the output is something that must not be lost. Returns whether it is a model. */
static bool check_replaceable(cli_session *session) {
    const char *path = session->given[OPTION_OUTPUT];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    mercer_model model;
    if (mercer_model_load(&session->context, path, &model) != MERCER_OK) {
        if (!session->given[OPTION_FORCE])
            cli_fail("%s; --force replaces it", session->context.message);
        return false;
    }
    refuse_enrolments(session, &model);
    mercer_model_unload(&model);
    return true;
}

typedef struct {
    const cli_session *session;
    mercer_buffer fitted;
} replacement;

static mercer_status hand_over(mercer_context *context, const mercer_model *model, void *argument,
                               mercer_buffer *out) {
    (void)context;
    const replacement *next = argument;
    refuse_enrolments(next->session, model);
    *out = next->fitted;
    out->owned = false;
    return MERCER_OK;
}

/* A model is replaced under its lock, as someone may have been enrolled during the fit. */
static void save(cli_session *session, const mercer_buffer *fitted) {
    const char *path = session->given[OPTION_OUTPUT];
    replacement next = {session, *fitted};
    cli_check(session, check_replaceable(session)
                           ? mercer_model_update(&session->context, path, hand_over, &next)
                           : mercer_model_save(&session->context, path, fitted));
    cli_step_aside(path);
}

/* An array comes without labels unless --labels is given. A folder without any is a mistake. */
static bool needs_labels(const cli_session *session) {
    const bool labelled = session->given[OPTION_LABELS] || session->given[OPTION_LABEL_REGEX];
    if (session->given[OPTION_UNLABELLED] && labelled)
        cli_wrong_usage(session, "--unlabelled leaves no use for --labels or --label-regex");
    struct stat status;
    const bool folder = stat(session->arguments[0], &status) == 0 && S_ISDIR(status.st_mode);
    return labelled || (folder && !session->given[OPTION_UNLABELLED]);
}

static void run_fit(cli_session *session) {
    mercer_fit_options options = cli_fit_options(session);
    options.dim = cli_count(session, OPTION_DIM);
    const bool labelled = needs_labels(session);
    if (options.method || labelled) /* otherwise the default method depends on the data */
        cli_check_method(session, options);
    cli_guard_output(session, OPTION_OUTPUT, NULL);
    check_replaceable(session);
    mercer_dataset data = cli_read_data(session, session->arguments[0], labelled);
    cli_guard_output(session, OPTION_OUTPUT, &data);
    if (data.samples.labels && data.classes == 1)
        cli_note("warning: all samples have one label; if that is wrong, use a folder for each "
                 "class, or --label-regex");

    mercer_buffer fitted = {0};
    cli_start_clock(session);
    cli_check_options(session, mercer_fit(&session->context, &options, &data.samples, &fitted));
    cli_stop_clock(session);

    const cli_model model = cli_open_model(session, &fitted);
    save(session, &fitted);
    if (model.info.options.dim < options.dim)
        cli_note("--dim %zu is lowered to %zu, the rank of the data", options.dim,
                 model.info.options.dim);
    cli_print_model(session, &model);
    cli_note("wrote %s; it holds recoverable copies of the training %s",
             session->given[OPTION_OUTPUT], data.samples.width ? "images" : "samples");
    mercer_buffer_free(&session->context, &fitted);
    mercer_dataset_free(&data);
}

const cli_command cli_fit = {
    .name = "fit",
    .synopsis = "DATA -o MODEL [OPTION...]",
    .summary = "learn a model from images or an array",
    .description =
        "Learns a model, and prints the options that repeat the fit. DATA is a folder\n"
        "with a subfolder per class, a flat folder (Ann_1.jpg), a list of path;label\n"
        "lines, or an NPY, IDX or text array. Images are crops of one face or object:\n"
        "Mercer does not find faces in a scene.\n\n"
        "Methods: auto, pca, kpca, u2d-pca, u2d-kpca, b2d-pca-1, b2d-pca-2, b2d-kpca-1,\n"
        "b2d-kpca-2, 2d2pca, pc2a, epc2a, spca, fisher, kfd, ica.\n",
    .example = "fit photos/ -o people.model",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_FORCE) | TAKES(OPTION_FALSE_ACCEPT) |
               TAKES(OPTION_UNLABELLED) | TAKES_DATA | TAKES_METHOD,
    .required = TAKES(OPTION_OUTPUT),
    .run = run_fit,
};
