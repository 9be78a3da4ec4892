/* A run's context, messages and failures. */
#include "cli/print.h"
#include "cli/values.h"

#include <stdlib.h>

void cli_set_up_context(cli_session *session) {
    mercer_context *context = &session->context;
    const size_t threads = cli_count(session, OPTION_THREADS);
    session->json = session->given[OPTION_JSON] != NULL;
    context->threads = threads ? threads : MERCER_ALL_THREADS;
    context->memory = cli_memory(session);
    context->isa = (mercer_isa)cli_choice(session, OPTION_ISA);
    context->progress = cli_progress;
    mercer_info info;
    if (context->isa != MERCER_ISA_BEST && mercer_get_info(context, &info) != MERCER_OK)
        cli_wrong_usage(session, "--isa: %s", context->message);
}

static void say(const char *prefix, const char *text) {
    cli_progress_clear();
    fflush(stdout); /* keeps the order when both streams go to one place */
    fprintf(stderr, "%s%s\n", prefix, cli_harmless(text));
}

void cli_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", cli_format_list(format, arguments));
    va_end(arguments);
}

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("mercer: ", cli_format_list(format, arguments));
    va_end(arguments);
    _Exit(CLI_FAILED);
}

void cli_wrong_usage(const cli_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("mercer: ", cli_format_list(format, arguments));
    va_end(arguments);
    const cli_command *command = session->command;
    if (command)
        fprintf(stderr, "usage: mercer %s %s\nTry 'mercer %s --help'.\n", command->name,
                command->synopsis, command->name);
    else
        fputs("Try 'mercer --help'.\n", stderr);
    _Exit(CLI_WRONG_USAGE);
}

static const char *reason(const cli_session *session, mercer_status status) {
    return *session->context.message ? session->context.message : mercer_status_text(status);
}

void cli_check(const cli_session *session, mercer_status status) {
    if (status != MERCER_OK)
        cli_fail("%s", reason(session, status));
}

void cli_check_options(const cli_session *session, mercer_status status) {
    if (status == MERCER_ERROR_ARGUMENT)
        cli_wrong_usage(session, "%s", reason(session, status));
    cli_check(session, status);
}
