/* Shares a job's tasks among its threads. */
#include "core/job.h"
#include "core/numbers.h"
#include "core/pool.h"

#include <string.h>

size_t mercer_workers(const mercer_job *job, size_t work) {
    if (job->threads == 1)
        return 1;
    return mercer_max(1, mercer_min(job->threads, work / job->profile->thread_work));
}

static void run_jobs_in_turn(mercer_job *job, size_t count, mercer_job_task *task, void *argument,
                             const char *step) {
    const bool nested = job->nested;
    const size_t mark = mercer_mark(job);
    for (size_t index = 0; index < count && (index == 0 || mercer_live(job)); index++) {
        job->nested = nested || count > 1;
        task(job, argument, index);
        job->nested = nested;
        mercer_release(job, mark);
        if (step && count > 1)
            mercer_progress(job, step, index + 1, count);
    }
}

#ifndef MERCER_NO_THREADS

#include <stdatomic.h>

typedef struct {
    mercer_task *task;
    void *argument;
    size_t count;
    atomic_size_t next;
} task_queue;

static void drain_tasks(void *argument, size_t worker) {
    task_queue *const queue = argument;
    for (size_t index; (index = queue->next++) < queue->count;)
        queue->task(queue->argument, index, worker);
}

static void run_lanes(mercer_job *job, size_t count, void (*lane)(void *, size_t), void *argument) {
    mercer_context *const context = job->context;
    if (context->parallel_for)
        context->parallel_for(context->user, count, lane, argument);
    else
        mercer_pool_run(context, count, lane, argument);
}

typedef struct {
    mercer_job job;
    size_t index; /* of its latest task */
    char message[MERCER_MESSAGE_SIZE];
} job_lane;

typedef struct {
    mercer_job *parent;
    mercer_job_task *task;
    void *argument;
    const char *step;
    job_lane *lanes;
    size_t count;
    atomic_size_t next, done;
    atomic_bool failed;
} job_queue;

/* A task that has been drawn always runs, so the failure with the lowest index is always seen. */
static void drain_jobs(void *argument, size_t worker) {
    job_queue *const queue = argument;
    job_lane *const lane = &queue->lanes[worker];
    while (!queue->failed && (lane->index = queue->next++) < queue->count) {
        queue->task(&lane->job, queue->argument, lane->index);
        mercer_release(&lane->job, 0);
        const size_t done = ++queue->done;
        if (worker == 0 && queue->step)
            mercer_progress(queue->parent, queue->step, done, queue->count);
        if (!mercer_ok(&lane->job) || (worker == 0 && !mercer_ok(queue->parent)))
            queue->failed = true;
    }
}

static void adopt_first_failure(mercer_job *job, const job_lane *lanes, size_t workers) {
    const job_lane *first = NULL;
    for (const job_lane *lane = lanes; lane < lanes + workers; lane++)
        if (!mercer_ok(&lane->job) && (!first || lane->index < first->index))
            first = lane;
    if (first)
        mercer_fail(job, first->job.status, "%s", first->message);
}

static void run_jobs_together(job_queue *queue, size_t workers) {
    mercer_job *const job = queue->parent;
    const size_t mark = mercer_mark(job);
    mercer_job model = mercer_side_job(job);
    model.nested = true;
    queue->task(&model, queue->argument, 0);
    job->status = model.status;
    job->hint = model.hint;
    unsigned char *const memory = mercer_take(job, workers, model.peak);
    queue->lanes = mercer_take(job, workers, sizeof *queue->lanes);
    if (mercer_live(job)) {
        for (size_t i = 0; i < workers; i++) {
            job_lane *const lane = &queue->lanes[i];
            lane->job = model;
            lane->job.message = lane->message;
            mercer_job_place(&lane->job, memory + i * model.peak, model.peak);
        }
        run_lanes(job, workers, drain_jobs, queue);
        adopt_first_failure(job, queue->lanes, workers);
    }
    if (queue->step)
        mercer_progress(job, queue->step, queue->count, queue->count);
    mercer_release(job, mark);
}

#endif

void mercer_parallel(mercer_job *job, size_t workers, size_t count, mercer_task *task,
                     void *argument) {
    if (!mercer_live(job))
        return;
    workers = mercer_min(mercer_min(workers, job->threads), count);
#ifndef MERCER_NO_THREADS
    if (workers > 1) {
        task_queue queue = {.task = task, .argument = argument, .count = count};
        run_lanes(job, workers, drain_tasks, &queue);
        return;
    }
#endif
    for (size_t index = 0; workers && index < count; index++)
        task(argument, index, 0);
}

void mercer_parallel_jobs(mercer_job *job, size_t workers, size_t count, mercer_job_task *task,
                          void *argument, const char *step) {
    workers = mercer_min(mercer_min(workers, job->threads), count);
#ifndef MERCER_NO_THREADS
    if (workers > 1) {
        job_queue queue = {
            .parent = job, .task = task, .argument = argument, .step = step, .count = count};
        run_jobs_together(&queue, workers);
        return;
    }
#endif
    run_jobs_in_turn(job, workers ? count : 0, task, argument, step);
}
