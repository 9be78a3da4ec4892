/* What the examples need from a board: a console, and a way to stop. */
#ifndef BOARD_H
#define BOARD_H

#include <mercer.h>

void board_print(const char *text);

/* Prints a line such as "workspace 4096". */
void board_report(const char *name, size_t value);

/* Prints a line such as "Ann known". */
void board_report_match(const mercer_match *match);

/* Unless the status is MERCER_OK, says why and stops. */
void board_require(const mercer_context *context, mercer_status status);

#endif
