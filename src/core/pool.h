/* The context's threads. */
#ifndef MERCER_CORE_POOL_H
#define MERCER_CORE_POOL_H

#include "mercer.h"

enum { MERCER_MAX_THREADS = 256 };

/* Runs lane(argument, 0) on this thread, and offers lanes 1 to count - 1 to the pool until that
 * returns. So lanes must share out their work as they go, and a thread that is late, or that could
 * not be started, holds nothing up. */
void mercer_pool_run(mercer_context *context, size_t count,
                     void (*lane)(void *argument, size_t index), void *argument);

void mercer_pool_stop(mercer_context *context);

#endif
