/* Checks of every kernel against wider arithmetic. They are plain C, so that they also run on
 * targets and emulators that have no Criterion. */
#ifndef TESTS_SIMD_CHECKS_H
#define TESTS_SIMD_CHECKS_H

#include "support/support.h"

/* Counts a failure, and prints the first few. */
#define CHECK(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
void check_failed(const char *file, int line, const char *format, ...) MERCER_PRINTF(3);

/* Each is called for every variant that runs here, with each precision. */
typedef void kernel_check(const mercer_variant *variant, mercer_type precision);

kernel_check check_tiles, check_bytes, check_streams, check_finish, check_engine;
kernel_check check_pixel;

kernel_check check_image;

kernel_check check_score;

kernel_check check_lanczos;

kernel_check check_recog;

/* Prints a line per variant: passed, failed or skipped. Returns the number of failures. */
int check_all_kernels(void);

#endif
