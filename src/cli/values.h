/* The parts of value reading that only the shared code needs. Commands use those in cli.h. */
#ifndef MERCER_CLI_VALUES_H
#define MERCER_CLI_VALUES_H

#include "cli/cli.h"

/* Wrong usage: "--option accepts WANTED, not 'what was given'". */
_Noreturn void cli_refuse_value(const cli_session *session, cli_option option, const char *wanted);

/* A finite number, or else NaN. Text may follow the number only if `rest` is there to take it. */
double cli_read_real(const char *text, const char **rest);

/* The place of `word` among the option's words, from 1; and the word at a place. */
size_t cli_parse_word(const cli_session *session, cli_option option, const char *word);
const char *cli_word(cli_option option, size_t place);

/* --memory in bytes, or 0. */
size_t cli_memory(const cli_session *session);

#endif
