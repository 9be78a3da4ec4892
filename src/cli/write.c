#include "cli/write.h"

#include "cli/print.h"
#include "core/array.h"
#include "io/files.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *extension;
    unsigned kind;  /* 0 for a format that is never written */
    char separator; /* of a text matrix */
} file_format;

static const file_format formats[] = {
    {".npy", CLI_MATRIX, 0},
    {".csv", CLI_MATRIX, ','},
    {".tsv", CLI_MATRIX, '\t'},
    {".txt", CLI_MATRIX, ' '},
    {".pgm", CLI_PGM, 0},
    {".png", CLI_PNG, 0},
    {".svg", CLI_SVG, 0},
    {".c", CLI_SOURCE, 0},
    {".h", CLI_SOURCE, 0},
    {".model", CLI_MODEL, 0},
    {".jpg", 0, 0},
    {".jpeg", 0, 0},
    {".gif", 0, 0},
    {".bmp", 0, 0},
    {".tif", 0, 0},
    {".tiff", 0, 0},
    {".pdf", 0, 0},
    {".npz", 0, 0},
    {".gz", 0, 0},
};

static const file_format *format_of(const char *path) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; extension && i < MERCER_COUNT(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    return NULL;
}

cli_file_kind cli_output_kind(const cli_session *session, cli_option option, unsigned kinds,
                              cli_file_kind usual) {
    const file_format *format = format_of(session->given[option]);
    if (!format)
        return usual;
    if (format->kind & kinds)
        return (cli_file_kind)format->kind;
    const char *accepted = "";
    for (size_t i = 0; i < MERCER_COUNT(formats); i++)
        if (formats[i].kind & kinds)
            accepted = cli_format("%s %s", accepted, formats[i].extension);
    cli_wrong_usage(session, "this output cannot be a %s file; it can be:%s", format->extension,
                    accepted);
}

static mercer_status write_text(mercer_context *context, const char *path, mercer_view values,
                                char separator) {
    const mercer_array array = mercer_dense(values.data, values.rows, values.cols, values.type);
    mercer_output_file file;
    const mercer_status status = mercer_file_create(context, path, &file);
    if (status != MERCER_OK)
        return status;
    for (size_t row = 0; row < array.rows; row++)
        for (size_t col = 0; col < array.cols; col++)
            fprintf(file.stream, "%s%c", cli_exact(mercer_get(array, row, col), array.type).text,
                    col + 1 < array.cols ? separator : '\n');
    return mercer_file_commit(context, &file);
}

void cli_write(cli_session *session, cli_option option, cli_file_kind kind, mercer_view values) {
    const char *path = session->given[option];
    const file_format *format = format_of(path);
    mercer_context *context = &session->context;
    if (kind == CLI_PNG)
        cli_check(session, mercer_png_write(context, path, values));
    else if (kind == CLI_PGM)
        cli_check(session, mercer_pgm_write(context, path, values));
    else if (format && format->separator)
        cli_check(session, write_text(context, path, values, format->separator));
    else
        cli_check(session, mercer_matrix_write(context, path, values));
    cli_step_aside(path);
}

void cli_step_aside(const char *path) {
    struct stat file;
    struct stat output;
    if (stat(path, &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 && !S_ISCHR(file.st_mode) &&
        file.st_dev == output.st_dev && file.st_ino == output.st_ino)
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

void cli_report_output(const cli_session *session, mercer_view values) {
    const char *path = session->given[OPTION_OUTPUT];
    const char *type = mercer_type_name(values.type);
    if (!session->json) {
        cli_note("wrote %s: %zu row%s of %zu, %s", path, values.rows, cli_plural(values.rows),
                 values.cols, type);
        return;
    }
    cli_json_text("output", path);
    cli_json_whole("rows", values.rows);
    cli_json_whole("columns", values.cols);
    cli_json_text("type", type);
}
