/* Compares Mercer's pixels with those of another decoder. */
#ifndef MERCER_TESTS_IO_REFERENCE_H
#define MERCER_TESTS_IO_REFERENCE_H

#include "scratch.h"

/* `decoder` is a shell command that turns the image on its input into PNM. */
void expect_like_decoder(const char *path, const char *decoder, double levels);

/* Every shorter copy of the file is refused or gives the same pixels, and no changed byte does
 * harm. With `checksummed`, a changed byte never gives other pixels either. */
void expect_damage_is_noticed(const char *path, bool checksummed);

#endif
