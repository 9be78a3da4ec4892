/* What the commands of the mercer program share. Nothing here returns an error: a failure is
 * reported, and ends the process. */
#ifndef MERCER_CLI_CLI_H
#define MERCER_CLI_CLI_H

#include "cli/options.h"
#include "core/job.h"
#include "core/numbers.h"

#include <stdarg.h>
#include <stdio.h>

enum { CLI_DONE, CLI_FAILED, CLI_WRONG_USAGE }; /* exit statuses */

typedef struct cli_command cli_command;

/* One run of a command. */
typedef struct {
    const cli_command *command;
    const char *given[OPTION_COUNT]; /* each option's text: NULL if absent, "" for a switch */
    const char *const *arguments;
    size_t argument_count;
    bool json;
    mercer_context context; /* set up from the common options, with a progress display */
    double compute_seconds;
} cli_session;

/* Each command's file defines one of these, and main.c lists them. */
struct cli_command {
    const char *name;
    const char *synopsis;    /* what follows the name */
    const char *summary;     /* one short line */
    const char *description; /* lines of at most 80 columns, each with its newline */
    const char *example;     /* what follows "mercer " */
    size_t least_arguments, most_arguments;
    bool takes_label;        /* the second argument is a label; all others are paths */
    cli_option_set options;  /* besides TAKES_COMMON */
    cli_option_set required; /* some of `options` */
    void (*run)(cli_session *session);
};

extern const cli_command cli_convert, cli_demo, cli_eigen, cli_enroll, cli_eval, cli_export,
    cli_fit, cli_gram, cli_info, cli_predict, cli_reconstruct, cli_remove, cli_reproduce, cli_show,
    cli_transform;

/* --help: for the program, given its commands, and for one command. */
void cli_print_overview(FILE *stream, const cli_command *const *commands, size_t count);
void cli_print_help(const cli_command *command);

/* ---- Messages (standard error; control characters are made harmless) ------------------------- */

void cli_note(const char *format, ...) MERCER_PRINTF(1);
_Noreturn void cli_fail(const char *format, ...) MERCER_PRINTF(1);
_Noreturn void cli_wrong_usage(const cli_session *session, const char *format, ...)
    MERCER_PRINTF(2);

/* Fails with the context's message unless `status` is MERCER_OK. */
void cli_check(const cli_session *session, mercer_status status);

/* The same for a call that was handed options: MERCER_ERROR_ARGUMENT is wrong usage. */
void cli_check_options(const cli_session *session, mercer_status status);

/* ---- Time, progress and memory --------------------------------------------------------------- */

/* Applies the common options. cli_parse() calls it. */
void cli_set_up_context(cli_session *session);

/* The time between each start and stop adds to compute_seconds. */
void cli_start_clock(cli_session *session);
void cli_stop_clock(cli_session *session);

/* The context's progress callback; `user` is not used. Shows nothing until work has been long. */
bool cli_progress(void *user, const char *step, size_t done, size_t total);

/* Erases the bar. Messages and cli_stop_clock() do so themselves. */
void cli_progress_clear(void);

/* Zeroed memory and formatted text. Both last until the process ends, and are not to be freed. */
void *cli_allocate(size_t count, size_t size);
char *cli_format(const char *format, ...) MERCER_PRINTF(1);
char *cli_format_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Frees what those and cli_result() gave, when the process is about to end. */
void cli_free_all(void);

/* Takes `bytes` for `what` out of the context's memory budget, or refuses and names `advice`. */
void cli_reserve(cli_session *session, size_t bytes, const char *what, const char *advice);

/* An uninitialised result, reserved as above. It lasts until the process ends. */
mercer_matrix cli_result(cli_session *session, size_t rows, size_t cols, mercer_type type,
                         const char *advice);

/* ---- Option values --------------------------------------------------------------------------- */

/* Fills in a zeroed session from a command's words; words[0] is its name. */
void cli_parse(cli_session *session, const cli_command *command, int count, char **words);

/* Reads a whole number in [least, most] from `text`, which is all or part of an option's value. */
size_t cli_parse_whole(const cli_session *session, cli_option option, const char *text,
                       size_t least, size_t most);

/* These return 0 if the option is absent, which the library takes as its default. */
size_t cli_count(const cli_session *session, cli_option option);    /* at least 1 */
double cli_positive(const cli_session *session, cli_option option); /* finite, above 0 */
size_t cli_choice(const cli_session *session, cli_option option);   /* the word's place, from 1 */

/* The same, but a given 0 becomes CLI_ZERO, which is not the default and is too small to count. */
#define CLI_ZERO ((double)FLT_MIN)
double cli_non_negative(const cli_session *session, cli_option option);

/* Cuts a copy of `text` at each `separator`. Empty pieces are kept. */
typedef struct {
    const char **items;
    size_t count;
} cli_list;
cli_list cli_split(const char *text, char separator);

/* --size, or zeros. */
void cli_size(const cli_session *session, size_t *width, size_t *height);

/* ---- Methods and data ------------------------------------------------------------------------ */

/* The options of TAKES_METHOD and --false-accept, but for --dim. `method` is the text as given. */
mercer_fit_options cli_fit_options(const cli_session *session);

/* Refuses, before any data is read, an unknown method or options that do not suit it. */
void cli_check_method(cli_session *session, mercer_fit_options options);

/* Options that repeat a fit exactly, as "--method kpca --dim 50 --sigma 3.25". */
char *cli_fit_options_text(const mercer_fit_options *options);

/* For a Gaussian kernel under which no two samples are related. */
void cli_warn_of_narrow_kernel(void);

/* Reads DATA with the options of TAKES_DATA, shrinks large images unless --size is given, and
 * prints a summary. Without `need_labels` there may be none. */
mercer_dataset cli_read_data(cli_session *session, const char *path, bool need_labels);

/* The same for --test and --test-labels, at the size of the training images. */
mercer_dataset cli_read_test(cli_session *session, const mercer_dataset *training);

/* Large arrays are mapped, and read from disk only when touched. This finishes reading one, so
 * that compute_seconds starts with the input in memory. */
void cli_bring_in(mercer_view values);

/* Refuses a file that the option names for output if it is one of the command's inputs, or a
 * file of `data` (which may be NULL), or cannot be created. Call it before the work. */
void cli_guard_output(const cli_session *session, cli_option option, const mercer_dataset *data);

#endif
