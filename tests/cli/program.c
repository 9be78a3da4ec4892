#include "cli/program.h"

#include "core/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

char *printed, *complained;

static char folder[4096];
static char command[4096];

void enter_folder(void) {
    cr_assert_not_null(getenv("MERCER_PROGRAM"), "set MERCER_PROGRAM, as make check does");
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/mercer-cli-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && setenv("FOLDER", folder, 1) == 0);
}

void leave_folder(void) {
    cr_expect_eq(system("rm -rf -- \"$FOLDER\""), 0);
    free(printed);
    free(complained);
}

static void read_text(const char *path, char **text) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        abort();
    free(*text);
    *text = calloc((size_t)status.st_size + 1, 1);
    if (!*text || fread(*text, 1, (size_t)status.st_size, file) != (size_t)status.st_size)
        abort();
    fclose(file);
}

__attribute__((format(printf, 2, 0))) static void run(int expected, const char *format,
                                                      va_list arguments) {
    char script[sizeof command + 128];
    vsnprintf(command, sizeof command, format, arguments);
    snprintf(script, sizeof script,
             "mercer() { \"$MERCER_PROGRAM\" \"$@\"; }; exec >.out 2>.err </dev/null; set -e\n%s",
             command);
    const int status = system(script);
    read_text(".out", &printed);
    read_text(".err", &complained);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == expected,
              "%s\ngave status %d, not %d:\n%.2000s%.2000s", command, WEXITSTATUS(status), expected,
              printed, complained);
}

void exits(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    run(status, format, arguments);
    va_end(arguments);
}

void assert_holds(const char *text, const char *part) {
    cr_assert_not_null(strstr(text, part), "%s\ndid not print '%s':\n%.2000s", command, part, text);
}

void refused(int status, const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    run(status, format, arguments);
    va_end(arguments);
    assert_holds(complained, reason);
    cr_assert_str_empty(printed, "%s\nprinted a result: %.2000s", command, printed);
}

size_t times_printed(const char *part) {
    size_t count = 0;
    for (const char *next = strstr(printed, part); next; next = strstr(next + 1, part))
        count++;
    return count;
}

static FILE *create(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    return file;
}

void write_text(const char *path, const char *text) {
    FILE *file = create(path);
    fputs(text, file);
    fclose(file);
}

void write_npy(const char *path, const char *type, const char *shape, const void *data,
               size_t size) {
    enum { HEADER = 118 }; /* 128 with what precedes it */
    char header[HEADER];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }",
             type, shape);
    FILE *file = create(path);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER, 0, HEADER - 1, header);
    fwrite(data, 1, size, file);
    fclose(file);
}

void assert_matrix(const char *path, size_t rows, size_t cols, const double *values,
                   double tolerance) {
    mercer_matrix matrix;
    cr_assert_eq(mercer_matrix_read(NULL, path, &matrix), MERCER_OK);
    cr_assert(matrix.rows == rows && matrix.cols == cols, "%s: %zu x %zu", command, matrix.rows,
              matrix.cols);
    for (size_t i = 0; i < rows * cols; i++) {
        const double value = mercer_get(mercer_dense(matrix.data, 1, i + 1, matrix.type), 0, i);
        cr_assert(fabs(value - values[i]) <= tolerance, "%s: entry %zu is %.17g, not %.17g",
                  command, i, value, values[i]);
    }
    free(matrix.data);
}

void write_face(const char *path, unsigned person, unsigned shot, size_t width, size_t height) {
    enum { WAVES = 4 };
    uint64_t identity = person;
    uint64_t noise = (uint64_t)person << 32 | shot;
    double waves[WAVES][3];
    for (size_t i = 0; i < WAVES; i++)
        for (size_t j = 0; j < 3; j++)
            waves[i][j] = 30 * (mercer_random_unit(&identity) - 0.5);
    FILE *file = create(path);
    fprintf(file, "P5\n%zu %zu\n255\n", width, height);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            double grey = 120 + 16 * mercer_random_unit(&noise);
            for (size_t i = 0; i < WAVES; i++)
                grey += 28 * sin(waves[i][0] * (double)x / (double)width +
                                 waves[i][1] * (double)y / (double)height + waves[i][2]);
            fputc((int)grey, file);
        }
    fclose(file);
}

void write_people(const char *parent, unsigned first, unsigned people, unsigned shots) {
    char path[256];
    mkdir(parent, 0700);
    for (unsigned person = first; person < first + people; person++) {
        snprintf(path, sizeof path, "%s/p%u", parent, person);
        mkdir(path, 0700);
        for (unsigned shot = 1; shot <= shots; shot++) {
            snprintf(path, sizeof path, "%s/p%u/%u.pgm", parent, person, shot);
            write_face(path, person, shot, FACE_WIDTH, FACE_HEIGHT);
        }
    }
}
