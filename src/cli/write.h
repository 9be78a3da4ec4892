/* Result files, in the format that their names ask for. */
#ifndef MERCER_CLI_WRITE_H
#define MERCER_CLI_WRITE_H

#include "cli/cli.h"

typedef enum {
    CLI_MATRIX = 1,
    CLI_PGM = 2,
    CLI_PNG = 4,
    CLI_SVG = 8,
    CLI_SOURCE = 16,
    CLI_MODEL = 32
} cli_file_kind;

/* What the option's file name asks for among `kinds`, or `usual` if it does not say. A name that
 * promises another format is wrong usage. */
cli_file_kind cli_output_kind(const cli_session *session, cli_option option, unsigned kinds,
                              cli_file_kind usual);

/* Writes an image, or a matrix: as text if the name ends in .csv, .tsv or .txt, else as NPY.
 * The rows have no gaps between them. */
void cli_write(cli_session *session, cli_option option, cli_file_kind kind, mercer_view values);

/* Call after writing a file: if that was standard output, the report moves to standard error. */
void cli_step_aside(const char *path);

/* Says what was written to --output, as a note or as members of the open JSON object. */
void cli_report_output(const cli_session *session, mercer_view values);

#endif
