/* Delimited text, a row at a time: the common ground of matrices, lists and label files. */
#ifndef MERCER_IO_TABLE_H
#define MERCER_IO_TABLE_H

#include "io/source.h"

typedef struct {
    mercer_source *source;
    char *next;
    char separator; /* a space stands for any run of spaces and tabs */
    bool comments;  /* lines that start with # are skipped */
    size_t next_line;

    /* The current row. Fields are unquoted and trimmed, and those empty at its end are dropped. */
    size_t line;
    char **fields;
    size_t count, capacity;
} mercer_table;

/* Replaces the source's bytes with their UTF-8 text, which the fields then point into. The
 * separator is that of the last row: tab, else semicolon, else comma, else none ('\n'). */
bool mercer_table_open(mercer_table *table, mercer_source *source);

/* Moves to the next row that is not blank. Returns false at the end, or if the job failed. */
bool mercer_table_next(mercer_table *table);

void mercer_table_close(mercer_table *table);

/* Whether a table that has just been opened looks like paths, and not like numbers. */
bool mercer_table_is_list(const mercer_table *table);

/* Checks that a label of the current row is UTF-8, and returns a copy. */
char *mercer_table_label(const mercer_table *table, const char *label);

/* Appends up to 4 bytes, and returns the new end. */
char *mercer_put_utf8(char *out, uint32_t character);

static inline bool mercer_is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

#endif
