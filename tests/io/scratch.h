/* Each test works in an empty folder of its own, with a context of its own. */
#ifndef MERCER_TESTS_IO_SCRATCH_H
#define MERCER_TESTS_IO_SCRATCH_H

#include "core/array.h"
#include "io/files.h"

#include <criterion/criterion.h>
#include <stdlib.h>

extern mercer_context context;

void scratch_enter(void);
void scratch_leave(void);
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave)

/* Writes a file, and the folders that lead to it. PUT takes a literal, which may hold zeros. */
void put_bytes(const char *path, const void *data, size_t size);
#define PUT(path, literal) put_bytes(path, literal, sizeof(literal) - 1)

/* A PGM of one grey. */
void put_flat(const char *path, size_t width, size_t height, uint8_t grey);

/* A PGM or PPM with ramps, edges, flat parts and noise. */
void put_scene(const char *path, size_t width, size_t height, size_t channels, unsigned maximum);

/* `fields` are the header's, without the braces. */
void put_npy(const char *path, int version, const char *fields, const void *data, size_t size);

/* The caller frees the result, which ends with an extra zero. */
uint8_t *get_bytes(const char *path, size_t *size);
size_t count_files(const char *folder);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) MERCER_PRINTF(1);

/* Skips the test if a program is not installed. */
void need_program(const char *name);

/* The path of a real data set. Skips the test if MERCER_DATA is not set. */
const char *real_data(const char *name);

#define SUCCEEDS(call) cr_assert_eq(call, MERCER_OK, "%s", context.message)
#define FAILS_WITH(call, words)                                                                    \
    do {                                                                                           \
        cr_assert_neq(call, MERCER_OK, "expected \"%s\"", words);                                  \
        cr_assert_not_null(strstr(context.message, words), "\"%s\" lacks \"%s\"", context.message, \
                           words);                                                                 \
    } while (0)

static inline mercer_real value_at(mercer_view view, size_t index) {
    return mercer_get(mercer_dense(view.data, 1, view.rows * view.cols, view.type), 0, index);
}

#endif
