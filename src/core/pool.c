#include "core/pool.h"

#include "core/context.h"

#ifndef MERCER_NO_THREADS

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct mercer_pool {
    pid_t process; /* a child of fork() has the struct, but none of the threads */
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    void (*lane)(void *argument, size_t index);
    void *argument;
    atomic_size_t on_offer, done, sleepers;
    atomic_bool stopping;
    size_t started;
    pthread_t threads[MERCER_MAX_THREADS];
} mercer_pool;

/* Waking a thread takes longer than many jobs, so a waiter polls for about 100 us first. */
static bool pool_keep_polling(unsigned *polls) {
    enum { POLLS_PER_YIELD = 2048, YIELDS = 128 };
    if (++*polls % POLLS_PER_YIELD == 0)
        sched_yield();
    return *polls < POLLS_PER_YIELD * YIELDS;
}

static void pool_wake(mercer_pool *pool, pthread_cond_t *condition) {
    if (!pool->sleepers)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(condition);
    pthread_mutex_unlock(&pool->lock);
}

static bool pool_has_news(const mercer_pool *pool, size_t unused) {
    (void)unused;
    return pool->on_offer || pool->stopping;
}

static bool pool_has_done(const mercer_pool *pool, size_t lanes) {
    return pool->done == lanes;
}

static void pool_wait(mercer_pool *pool, pthread_cond_t *condition,
                      bool (*ready)(const mercer_pool *, size_t), size_t lanes) {
    for (unsigned polls = 0; pool_keep_polling(&polls);)
        if (ready(pool, lanes))
            return;
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (!ready(pool, lanes))
        pthread_cond_wait(condition, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void *pool_serve(void *argument) {
    mercer_pool *const pool = argument;
    while (!pool->stopping) {
        size_t index = pool->on_offer;
        if (!index) {
            pool_wait(pool, &pool->offered, pool_has_news, 0);
        } else if (atomic_compare_exchange_weak(&pool->on_offer, &index, index - 1)) {
            pool->lane(pool->argument, index);
            pool->done++;
            pool_wake(pool, &pool->finished);
        }
    }
    return NULL;
}

/* The threads block all signals, which belong to the program's own threads. */
static void pool_grow(mercer_pool *pool, size_t threads) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < threads &&
           pthread_create(&pool->threads[pool->started], NULL, pool_serve, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static mercer_pool *pool_of(mercer_context *context) {
    if (context->internal.pool && context->internal.pool->process == getpid())
        return context->internal.pool;
    mercer_pool_stop(context);
    mercer_pool *const pool = context->internal.pool = mercer_allocate(context, sizeof *pool);
    if (pool)
        *pool = (mercer_pool){.process = getpid(),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .offered = PTHREAD_COND_INITIALIZER,
                              .finished = PTHREAD_COND_INITIALIZER};
    return pool;
}

void mercer_pool_run(mercer_context *context, size_t count,
                     void (*lane)(void *argument, size_t index), void *argument) {
    mercer_pool *const pool = pool_of(context);
    if (!pool) {
        lane(argument, 0);
        return;
    }
    pool->lane = lane;
    pool->argument = argument;
    pool->done = 0;
    pool->on_offer = count - 1;
    pool_wake(pool, &pool->offered);
    if (pool->started < count - 1)
        pool_grow(pool, count - 1);
    lane(argument, 0);
    const size_t taken = count - 1 - atomic_exchange(&pool->on_offer, 0);
    pool_wait(pool, &pool->finished, pool_has_done, taken);
}

void mercer_pool_stop(mercer_context *context) {
    mercer_pool *const pool = context->internal.pool;
    if (pool && pool->process == getpid()) {
        pool->stopping = true;
        pool_wake(pool, &pool->offered);
        for (size_t i = 0; i < pool->started; i++)
            pthread_join(pool->threads[i], NULL);
        pthread_cond_destroy(&pool->offered);
        pthread_cond_destroy(&pool->finished);
        pthread_mutex_destroy(&pool->lock);
    }
    mercer_deallocate(context, pool);
    context->internal.pool = NULL;
}

#endif
