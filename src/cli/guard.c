/* Checks that an output destroys no input, made before any long work. */
#include "cli/cli.h"
#include "io/files.h"

#include <sys/stat.h>

static void refuse_if_same(const char *output, const char *input) {
    if (input && mercer_same_file(output, input))
        cli_fail("%s is an input of this command, and is not overwritten", output);
}

/* Opening a pipe and closing it again would tell its reader that the output is over. */
static void try_creating(const cli_session *session, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return;
    mercer_context context = {.isa = session->context.isa};
    mercer_output_file file;
    if (mercer_file_create(&context, path, &file) != MERCER_OK)
        cli_fail("%s", context.message);
    mercer_file_discard(&file);
}

void cli_guard_output(const cli_session *session, cli_option option, const mercer_dataset *data) {
    const char *path = session->given[option];
    if (!path)
        return;
    struct stat status;
    if (stat(path, &status) == 0) {
        for (size_t i = 0; i < session->argument_count; i++)
            refuse_if_same(path, session->arguments[i]);
        for (size_t i = 0; i < MERCER_COUNT(cli_input_options); i++)
            refuse_if_same(path, session->given[cli_input_options[i]]);
        for (size_t i = 0; data && data->names && i < data->samples.values.rows; i++)
            refuse_if_same(path, data->names[i]);
    }
    try_creating(session, path);
}
