/* Plans a call's memory, and hands it out. */
#include "core/job.h"

#include "core/context.h"
#include "core/numbers.h"

#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MERCER_ASAN
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(MERCER_ASAN)
/* Each take is followed by a gap that AddressSanitizer watches. */
#include <sanitizer/asan_interface.h>
#define TAKE_GAP 16
#define FORBID_MEMORY ASAN_POISON_MEMORY_REGION
#define ALLOW_MEMORY ASAN_UNPOISON_MEMORY_REGION
#else
#define TAKE_GAP 0
#define FORBID_MEMORY(start, size) ((void)0)
#define ALLOW_MEMORY(start, size) ((void)0)
#endif

#define MEBIBYTE ((size_t)1 << 20)

void *mercer_take(mercer_job *job, size_t count, size_t size) {
    const size_t start = job->used, bytes = mercer_times(count, size);
    const size_t end = mercer_plus(mercer_plus(start, bytes), TAKE_GAP + MERCER_ALIGNMENT - 1);
    job->used = end - end % MERCER_ALIGNMENT;
    job->peak = mercer_max(job->peak, job->used);
    if (mercer_live(job) && job->used > job->capacity)
        mercer_fail(job, MERCER_ERROR_MEMORY, "internal error: more memory taken than planned");
    if (!mercer_live(job))
        return NULL;
    FORBID_MEMORY(job->memory + start, job->used - start);
    ALLOW_MEMORY(job->memory + start, bytes);
    return job->memory + start;
}

void mercer_release(mercer_job *job, size_t mark) {
    if (mercer_live(job))
        FORBID_MEMORY(job->memory + mark, job->used - mark);
    job->used = mark;
}

mercer_job mercer_side_job(const mercer_job *job) {
    mercer_job side = *job;
    side.dry = true;
    side.threads = 1;
    side.used = side.peak = side.allocated = 0;
    return side;
}

void mercer_job_place(mercer_job *job, void *memory, size_t capacity) {
    ALLOW_MEMORY(memory, capacity);
    job->dry = false;
    job->memory = memory;
    job->capacity = capacity;
    job->used = job->peak = 0;
}

void *mercer_buffer_reserve(mercer_job *job, mercer_buffer *buffer, size_t size) {
    if (!buffer)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the output buffer is NULL");
    if (!buffer || !mercer_ok(job))
        return NULL;
    if (job->dry && !job->context->measure && buffer->data && buffer->owned)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the output buffer is in use: free it first");
    else
        buffer->size = size;
    if (!buffer->data)
        job->allocated = size;
    if (!mercer_live(job))
        return NULL;
    if (!buffer->data) {
        buffer->data = mercer_allocate(job->context, size);
        buffer->owned = buffer->data != NULL;
        buffer->capacity = buffer->owned ? size : 0;
    }
    if (size > buffer->capacity)
        mercer_fail(job, MERCER_ERROR_MEMORY, "the output needs %zu bytes, and its buffer has %zu",
                    size, buffer->capacity);
    else if ((uintptr_t)buffer->data % 8)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the output buffer is not aligned to 8 bytes");
    return mercer_ok(job) ? buffer->data : NULL;
}

void mercer_move_to_front(mercer_job *job, const void *result, size_t size) {
    ALLOW_MEMORY(job->memory, job->capacity);
    memmove(job->context->workspace, result, size);
}

typedef struct {
    mercer_job job;
    mercer_body *body;
    void *argument;
    size_t limit; /* 0 until it matters, as finding the default means reading files */
} job_plan;

/* Returns the workspace that the body needs with these settings, at any alignment. */
static size_t plan_rehearse(job_plan *plan, mercer_thrift thrift, size_t threads) {
    mercer_job *const job = &plan->job;
    job->thrift = thrift;
    job->threads = thrift == MERCER_THRIFT_LEAST ? 1 : threads;
    job->used = job->peak = job->allocated = 0;
    plan->body(job, plan->argument);
    return job->peak ? mercer_plus(job->peak, MERCER_ALIGNMENT - 1) : 0;
}

static size_t plan_need(job_plan *plan, mercer_thrift thrift, size_t threads) {
    const size_t workspace = plan_rehearse(plan, thrift, threads);
    return plan->job.context->workspace ? workspace : mercer_plus(workspace, plan->job.allocated);
}

static bool plan_admits(job_plan *plan, size_t need) {
    const mercer_context *const context = plan->job.context;
    if (context->workspace)
        plan->limit = context->workspace_size;
    else if (context->memory)
        plan->limit = context->memory;
    else if (need <= 16 * MEBIBYTE)
        return true;
    else if (!plan->limit)
        plan->limit = mercer_default_memory();
    return need <= mercer_min(plan->limit, SIZE_MAX / 2);
}

static void plan_refuse(job_plan *plan, size_t need) {
    mercer_job *const job = &plan->job;
    const bool large = !job->context->workspace && plan->limit >= 4 * MEBIBYTE;
    const size_t unit = large ? MEBIBYTE : 1;
    const char *const unit_name = large ? "MiB" : "bytes";
    mercer_fail(job, MERCER_ERROR_MEMORY, "this needs %zu %s of memory, and the %s is %zu %s%s%s",
                mercer_ceil_div(need, unit), unit_name,
                job->context->workspace ? "workspace" : "memory budget", plan->limit / unit,
                unit_name, job->hint ? "; " : "", job->hint ? job->hint : "");
}

/* Leaves the job at the first level that fits. The level is chosen for one thread, as it changes
 * rounding and the number of threads must not. */
static void plan_choose(job_plan *plan) {
    size_t threads = plan->job.threads, least = SIZE_MAX;
    if (plan_admits(plan, plan_need(plan, MERCER_THRIFT_NONE, threads)))
        return;
    for (int level = 0; level <= MERCER_THRIFT_LEAST && mercer_ok(&plan->job); level++) {
        const size_t need = plan_need(plan, (mercer_thrift)level, 1);
        least = mercer_min(least, need);
        if (plan_admits(plan, need)) {
            while (!plan_admits(plan, plan_need(plan, (mercer_thrift)level, threads)))
                threads /= 2;
            return;
        }
    }
    plan_refuse(plan, least);
}

static void plan_measure(job_plan *plan) {
    mercer_context *const context = plan->job.context;
    context->workspace_best = plan_rehearse(plan, MERCER_THRIFT_NONE, plan->job.threads);
    context->workspace_least = context->workspace_best;
    for (int level = 0; level <= MERCER_THRIFT_LEAST && mercer_ok(&plan->job); level++)
        context->workspace_least =
            mercer_min(context->workspace_least, plan_rehearse(plan, (mercer_thrift)level, 1));
}

static void plan_perform(job_plan *plan, void *memory) {
    mercer_job *const job = &plan->job;
    mercer_job_place(job, job->peak ? mercer_align(memory) : (void *)job, job->peak);
    plan->body(job, plan->argument);
    ALLOW_MEMORY(job->memory, job->capacity);
}

/* The context keeps a block of moderate size, so that repeated calls do not allocate. */
static void plan_perform_on_heap(job_plan *plan) {
    mercer_context *const context = plan->job.context;
    const size_t need = plan->job.peak + MERCER_ALIGNMENT - 1;
    void *block = context->internal.block;
    size_t size = context->internal.block_size;
    context->internal.block = NULL; /* a callback may use the context too */
    context->internal.block_size = 0;
    if (size < need) {
        mercer_deallocate(context, block);
        block = mercer_allocate(context, size = need);
    }
    if (!block) {
        mercer_fail(&plan->job, MERCER_ERROR_MEMORY, "cannot allocate %zu bytes", need);
        return;
    }
    plan_perform(plan, block);
    if (size > 64 * MEBIBYTE || context->internal.block) {
        mercer_deallocate(context, block);
        return;
    }
    context->internal.block = block;
    context->internal.block_size = size;
}

static mercer_status run_in_context(mercer_context *context, mercer_body *body, void *argument) {
    job_plan plan = {mercer_job_start(context), body, argument, 0};
    if (!mercer_ok(&plan.job))
        return plan.job.status;
    if (context->measure) {
        plan_measure(&plan);
        return plan.job.status;
    }
    plan_choose(&plan);
    if (!mercer_ok(&plan.job))
        return plan.job.status;
    if (context->workspace || !plan.job.peak)
        plan_perform(&plan, context->workspace);
    else
        plan_perform_on_heap(&plan);
    return plan.job.status;
}

/* Not inlined, so that callers with a context do not pay for this one's stack. */
MERCER_NOINLINE static mercer_status run_with_defaults(mercer_body *body, void *argument) {
    mercer_context context = {0};
    const mercer_status status = run_in_context(&context, body, argument);
    mercer_context_release(&context);
    return status;
}

mercer_status mercer_run(mercer_context *context, mercer_body *body, void *argument) {
    return context ? run_in_context(context, body, argument) : run_with_defaults(body, argument);
}
