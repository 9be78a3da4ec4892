/* A job is one public call: its kernels, its working memory, its threads and its first error.
 *
 * mercer_run() runs the call's body twice. The first run is dry: mercer_take() only counts, and
 * returns NULL. The second runs in one block of exactly that size. So the workspace query, the
 * memory budget and the heap-free build all come from the code that does the work.
 *
 * Errors stick. After mercer_fail() the job behaves as in a dry run, so a function that takes a job
 * returns nothing, and follows three rules:
 *   1. Take memory, and call other job functions, whether or not mercer_live().
 *   2. Touch memory only if mercer_live(), asked after the last take or call that could fail.
 *   3. Let sizes depend on shapes and options. Where data decides, the dry run takes the worst
 *      case, and runs a repeated step once. */
#ifndef MERCER_CORE_JOB_H
#define MERCER_CORE_JOB_H

#include "core/system.h"
#include "mercer.h"
#include "profile.h"
#include "simd.h"

/* The alignment of what mercer_take() returns: a cache line, if the build has vectors. */
#if defined(MERCER_HAVE_AVX2) || defined(MERCER_HAVE_AVX512) || defined(MERCER_HAVE_NEON)
#define MERCER_ALIGNMENT ((size_t)64)
#else
#define MERCER_ALIGNMENT ((size_t)8)
#endif

static inline void *mercer_align(void *memory) {
    return (char *)memory + (0 - (uintptr_t)memory) % MERCER_ALIGNMENT;
}

/* How hard a job saves memory. mercer_run() picks the first level that fits. */
typedef enum {
    MERCER_THRIFT_NONE,
    MERCER_THRIFT_SCRATCH,   /* smaller blocks; no copy that only buys speed */
    MERCER_THRIFT_RECOMPUTE, /* also recompute large matrices instead of storing them */
    MERCER_THRIFT_LEAST      /* also one thread, and the smallest blocks and bases that work */
} mercer_thrift;

typedef struct {
    mercer_context *context; /* never NULL */
    const mercer_variant *simd;
    const mercer_profile *profile;
    size_t threads;
    mercer_thrift thrift;
    bool dry;
    bool nested; /* one of several tasks of mercer_parallel_jobs(), so it reports no progress */
    mercer_status status;
    char *message;
    const char *hint; /* set in a dry run: what would help if memory is short */
    unsigned char *memory;
    size_t capacity, used, peak;
    size_t allocated; /* bytes of output that the library allocates, which the budget counts too */
} mercer_job;

typedef void mercer_body(mercer_job *job, void *argument);

/* The whole of a public call. `context` may be NULL. The body runs at least twice, so it must not
 * change `argument` in a way that alters the next run. */
mercer_status mercer_run(mercer_context *context, mercer_body *body, void *argument);

static inline bool mercer_ok(const mercer_job *job) {
    return job->status == MERCER_OK;
}

static inline bool mercer_live(const mercer_job *job) {
    return mercer_ok(job) && !job->dry;
}

#if defined(__GNUC__)
#define MERCER_PRINTF(format_index)                                                                \
    __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define MERCER_PRINTF(format_index)
#endif

/* For a step whose stack should not be held while its caller goes deeper. A device has little. */
#define MERCER_NOINLINE __attribute__((noinline))

/* Records the job's first error. The format knows only %s and %zu, as there may be no stdio. */
void mercer_fail(mercer_job *job, mercer_status status, const char *format, ...) MERCER_PRINTF(3);

/* The same outside a job: writes the message if there is a context, and returns `status`. */
mercer_status mercer_refuse(mercer_context *context, mercer_status status, const char *format, ...)
    MERCER_PRINTF(3);

/* Uninitialised, vector-aligned memory, or NULL if the job is not live. It is a stack:
 * mercer_release() frees all that was taken since the mark. */
void *mercer_take(mercer_job *job, size_t count, size_t size);
void mercer_release(mercer_job *job, size_t mark);

static inline size_t mercer_mark(const mercer_job *job) {
    return job->used;
}

/* A job that starts dry, with no memory and one thread. It shares the message of `job`. */
mercer_job mercer_side_job(const mercer_job *job);

/* Makes a side job live, in `memory`, which is aligned and holds its dry run's peak. */
void mercer_job_place(mercer_job *job, void *memory, size_t capacity);

/* Sets buffer->size, and in a live job returns that much memory: the caller's, or a new block.
 * After a later failure the public call must mercer_buffer_free() it. */
void *mercer_buffer_reserve(mercer_job *job, mercer_buffer *buffer, size_t size);

/* The last act of a live job: moves a result to the start of the caller's workspace. */
void mercer_move_to_front(mercer_job *job, const void *result, size_t size);

/* Tells the progress callback, which may cancel the job. */
void mercer_progress(mercer_job *job, const char *step, size_t done, size_t total);

/* The threads worth using for about `work` multiply-adds: at least 1. */
size_t mercer_workers(const mercer_job *job, size_t work);

/* Runs task(argument, index, worker) for each index < count, with worker < workers. Indices start
 * in order. Does nothing unless the job is live. */
typedef void mercer_task(void *argument, size_t index, size_t worker);
void mercer_parallel(mercer_job *job, size_t workers, size_t count, mercer_task *task,
                     void *argument);

/* The same for tasks that need a job of their own. The dry run measures index 0, which must need
 * the most memory. The failure with the lowest index becomes the job's. A `step` that is not NULL
 * is reported as progress. With one worker, tasks may use all of the job's threads. */
typedef void mercer_job_task(mercer_job *job, void *argument, size_t index);
void mercer_parallel_jobs(mercer_job *job, size_t workers, size_t count, mercer_job_task *task,
                          void *argument, const char *step);

#endif
