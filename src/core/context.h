/* What a context resolves to: kernels, profile, threads and memory. */
#ifndef MERCER_CORE_CONTEXT_H
#define MERCER_CORE_CONTEXT_H

#include "core/job.h"

/* This processor, detected once. */
const mercer_cpu *mercer_this_cpu(void);

/* Starts a dry job with the context's kernels, profile and threads, or a failed one. */
mercer_job mercer_job_start(mercer_context *context);

/* From the context's allocator; NULL if there is no memory. */
void *mercer_allocate(mercer_context *context, size_t size);
void mercer_deallocate(mercer_context *context, void *block);

#endif
