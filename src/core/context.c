#include "core/context.h"

#include "core/numbers.h"
#include "core/pool.h"

#ifndef MERCER_NO_HEAP
#include <stdlib.h>
#endif
#ifndef MERCER_NO_THREADS
#include <pthread.h>
#endif

/* The library's only global, written once. */
static struct {
    mercer_cpu cpu;
    struct machine_tuning {
        const mercer_variant *variant;
        mercer_profile profile;
        bool measured;
    } tunings[MERCER_MAX_VARIANTS];
    const mercer_variant *fastest;
} this_machine;

static void describe_machine(void) {
    mercer_cpu_detect(&this_machine.cpu);
    const mercer_variant *variant;
    for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++) {
        struct machine_tuning *const tuning = &this_machine.tunings[i];
        tuning->variant = variant;
        tuning->profile = mercer_profile_default(&this_machine.cpu, variant);
        tuning->measured =
            mercer_profile_parse(mercer_profile_text, &this_machine.cpu, variant, &tuning->profile);
    }
    this_machine.fastest = mercer_variant_best(MERCER_ISA_BEST, this_machine.cpu.features);
}

const mercer_cpu *mercer_this_cpu(void) {
#ifdef MERCER_NO_THREADS
    if (!this_machine.fastest)
        describe_machine();
#else
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_machine);
#endif
    return &this_machine.cpu;
}

static const struct machine_tuning *tuning_of(const mercer_variant *variant) {
    const struct machine_tuning *tuning = this_machine.tunings;
    while (tuning->variant != variant)
        tuning++;
    return tuning;
}

static size_t threads_of(mercer_context *context) {
#ifdef MERCER_NO_THREADS
    (void)context;
    return 1;
#else
    if (context->threads != MERCER_ALL_THREADS && (context->threads || !context->parallel_for))
        return mercer_min(mercer_max(context->threads, 1), MERCER_MAX_THREADS);
    if (!context->internal.allowed_threads)
        context->internal.allowed_threads = mercer_allowed_threads();
    return mercer_min(context->internal.allowed_threads, MERCER_MAX_THREADS);
#endif
}

mercer_job mercer_job_start(mercer_context *context) {
    const unsigned features = mercer_this_cpu()->features;
    mercer_job job = {.context = context,
                      .simd = context->internal.variant,
                      .profile = context->internal.profile,
                      .threads = threads_of(context),
                      .dry = true,
                      .message = context->message};
    context->message[0] = '\0';
    if (!job.simd)
        job.simd =
            context->isa ? mercer_variant_best(context->isa, features) : this_machine.fastest;
    if (!job.simd)
        mercer_fail(&job, MERCER_ERROR_UNSUPPORTED,
                    "%s is not an instruction set of this processor",
                    mercer_isa_name(context->isa));
    else if (!context->allocate != !context->deallocate)
        mercer_fail(&job, MERCER_ERROR_ARGUMENT, "set both allocate and deallocate, or neither");
    else if (!job.profile)
        job.profile = &tuning_of(job.simd)->profile;
    return job;
}

mercer_status mercer_get_info(mercer_context *context, mercer_info *info) {
    mercer_context defaults = {0};
    const mercer_job job = mercer_job_start(context ? context : &defaults);
    if (!mercer_ok(&job))
        return job.status;
    if (!info)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "info is NULL");
    *info = (mercer_info){
        .cpu = this_machine.cpu.name,
        .isa = mercer_isa_name(job.simd->isa),
        .variant = job.simd->name,
        .compiler = mercer_compiler,
        .tuned = tuning_of(job.simd)->measured,
        .threads = job.threads,
        .memory = job.context->memory ? job.context->memory : mercer_default_memory(),
    };
    return MERCER_OK;
}

void *mercer_allocate(mercer_context *context, size_t size) {
    if (context->allocate)
        return context->allocate(context->user, size);
#ifdef MERCER_NO_HEAP
    return NULL;
#else
    return mercer_allocate_large(size);
#endif
}

void mercer_deallocate(mercer_context *context, void *block) {
    if (block && context && context->deallocate)
        context->deallocate(context->user, block);
#ifndef MERCER_NO_HEAP
    else
        free(block);
#endif
}

void mercer_context_release(mercer_context *context) {
    if (!context)
        return;
#ifndef MERCER_NO_THREADS
    mercer_pool_stop(context);
#endif
    mercer_deallocate(context, context->internal.block);
    context->internal.block = NULL;
    context->internal.block_size = context->internal.allowed_threads = 0;
}

void mercer_buffer_free(mercer_context *context, mercer_buffer *buffer) {
    if (!buffer || !buffer->owned)
        return;
    mercer_deallocate(context, buffer->data);
    *buffer = (mercer_buffer){0};
}
