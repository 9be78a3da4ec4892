/* What the writers share besides the calls in files.h. */
#ifndef MERCER_IO_OUTPUT_H
#define MERCER_IO_OUTPUT_H

#include "io/files.h"

#include <sys/types.h>

/* Reports errno as "PATH: reason". */
mercer_status mercer_system_error(mercer_context *context, const char *path);

/* open() on the folder that holds `path`. */
int mercer_open_folder_of(const char *path, int flags, mode_t mode);

#endif
