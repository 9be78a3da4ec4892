/* The mercer program: finds the command, runs it, and checks that its results were written. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* In the order of --help. */
static const cli_command *const commands[] = {
    &cli_fit,         &cli_predict, &cli_enroll, &cli_remove, &cli_transform,
    &cli_reconstruct, &cli_eval,    &cli_show,   &cli_export, &cli_convert,
    &cli_gram,        &cli_eigen,   &cli_info,   &cli_demo,   &cli_reproduce,
};

static const cli_command *find_command(const cli_session *session, const char *name) {
    for (size_t i = 0; i < MERCER_COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    const char *names = "";
    for (size_t i = 0; i < MERCER_COUNT(commands); i++)
        names = cli_format("%s %s", names, commands[i]->name);
    cli_wrong_usage(session, "'%s' is not a command; the first word is one of:%s", name, names);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static void run(cli_session *session, int count, char **words) {
    if (strcmp(words[0], "--version") == 0) {
        puts("mercer " MERCER_VERSION);
    } else if (asks_for_help(words[0]) && count == 1) {
        cli_print_overview(stdout, commands, MERCER_COUNT(commands));
    } else if (asks_for_help(words[0])) {
        cli_print_help(find_command(session, words[1]));
    } else {
        cli_parse(session, find_command(session, words[0]), count, words);
        if (session->given[OPTION_HELP])
            cli_print_help(session->command);
        else
            session->command->run(session);
    }
}

/* A file opened while a standard stream is closed would take its number, and with it our messages.
 * The stand-in is read-only, so that writing still fails. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            cli_fail("a standard stream is closed");
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    if (argc < 2) {
        cli_print_overview(stderr, commands, MERCER_COUNT(commands));
        return CLI_WRONG_USAGE;
    }
    cli_session session = {0};
    run(&session, argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write to standard output: %s", strerror(errno));
    mercer_context_release(&session.context);
    cli_free_all();
    return CLI_DONE;
}
