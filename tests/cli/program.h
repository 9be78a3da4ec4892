/* Runs the program at MERCER_PROGRAM as a user would: from a shell, in a folder of the test's own.
 */
#ifndef MERCER_TESTS_CLI_PROGRAM_H
#define MERCER_TESTS_CLI_PROGRAM_H

#include "core/job.h"
#include "core/numbers.h"

#include <criterion/criterion.h>

void enter_folder(void);
void leave_folder(void);
#define PROGRAM_SUITE(name) TestSuite(name, .init = enter_folder, .fini = leave_folder)

/* What the last command printed. */
extern char *printed, *complained;

/* Runs shell commands, in which `mercer` is the program, and checks their exit status. */
void exits(int status, const char *format, ...) MERCER_PRINTF(2);
#define succeeds(...) exits(0, __VA_ARGS__)

void assert_holds(const char *text, const char *part);

/* The command must exit with `status`, print no result, and say `reason`. */
void refused(int status, const char *reason, const char *format, ...) MERCER_PRINTF(3);

void write_text(const char *path, const char *text);

/* `type` is NumPy's, as "<f4"; `shape` is as "3, 2". */
void write_npy(const char *path, const char *type, const char *shape, const void *data,
               size_t size);

/* The matrix in the file must have these rows x cols values. */
void assert_matrix(const char *path, size_t rows, size_t cols, const double *values,
                   double tolerance);

enum { FACE_WIDTH = 20, FACE_HEIGHT = 24 };

/* A PGM of a pattern that is particular to `person`, with a little noise for each `shot`. */
void write_face(const char *path, unsigned person, unsigned shot, size_t width, size_t height);

/* Writes PARENT/pP/S.pgm for `people` from `first` on, with shots from 1. */
void write_people(const char *parent, unsigned first, unsigned people, unsigned shots);

/* The last command's output must be one JSON object, valid UTF-8 included, with compute_seconds. */
void assert_json(void);

/* What follows the `index`th member named `key` in it, at any depth. */
const char *json_member(const char *key, size_t index);
double json_number(const char *key, size_t index);

/* The member must be a list of exactly these numbers. */
void assert_json_list(const char *key, size_t count, const double *values, double tolerance);

/* How often `part` occurs in the last command's output. */
size_t times_printed(const char *part);

#endif
