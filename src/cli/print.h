/* Results on standard output, as text, tables or JSON. main() checks the stream at the end. */
#ifndef MERCER_CLI_PRINT_H
#define MERCER_CLI_PRINT_H

#include "cli/cli.h"

/* ---- Text ------------------------------------------------------------------------------------ */

/* Decodes the character at *text, which is not the terminator, and moves past it. A byte that is
 * not part of valid UTF-8 gives CLI_BAD_BYTE. */
#define CLI_BAD_BYTE UINT32_MAX
uint32_t cli_next_character(const char **text);

/* Whether a terminal would act on the character instead of showing it. */
bool cli_is_control(uint32_t code);

/* `text`, or a copy in which bad bytes and control characters are written as \x1b. */
const char *cli_harmless(const char *text);

/* The columns that harmless text takes on a terminal. */
size_t cli_text_width(const char *text);

/* The fewest digits that read back as `value` in that precision. */
typedef struct {
    char text[32];
} cli_digits;
cli_digits cli_exact(double value, mercer_type precision);

/* As "1.5 GiB". */
cli_digits cli_bytes(size_t bytes);

/* "s" unless `count` is 1. */
const char *cli_plural(size_t count);

/* ---- Tables ---------------------------------------------------------------------------------- */

/* Start from {.alignment = "lrr"}: a letter for each column, left or right. */
typedef struct {
    const char *alignment;
    const char **cells;
    size_t count, capacity;
} cli_table;

/* Adds the next cell, row by row, and makes it harmless. */
void cli_cell(cli_table *table, const char *format, ...) MERCER_PRINTF(2);

/* Adds a cell for each of the comma-separated titles. */
void cli_titles(cli_table *table, const char *titles);

/* Prints the table, and empties it. */
void cli_table_print(cli_table *table);

/* ---- JSON ------------------------------------------------------------------------------------ */

/* Open the run's one object, with compute_seconds, and close it. Without --json they do nothing. */
void cli_json_start(const cli_session *session);
void cli_json_finish(const cli_session *session);

/* `key` is NULL inside a list. */
void cli_json_object(const char *key);
void cli_json_list(const char *key);
void cli_json_close(void);
void cli_json_text(const char *key, const char *text); /* NULL is null; a bad byte is U+FFFD */
void cli_json_real(const char *key, double value);     /* null unless finite */
void cli_json_whole(const char *key, size_t value);
void cli_json_bool(const char *key, bool value);

#endif
