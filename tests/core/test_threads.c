#include "core/context.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t rows = 700;

static mercer_matrix gram_with(mercer_context *context, mercer_type type) {
    uint64_t seed = 1;
    const mercer_matrix x = guarded_matrix(rows, 1100, 0, type),
                        out = guarded_matrix(rows, rows, 0, MERCER_F32);
    fill_uniform(x, &seed, 0, 1);
    if (mercer_gram(context, NULL, mercer_view_of(x), out) != MERCER_OK)
        _exit(2);
    guarded_matrix_free(x);
    return out;
}

static bool same_bytes(mercer_matrix a, mercer_matrix b) {
    return memcmp((char *)a.data, (char *)b.data, a.rows * a.cols * mercer_type_size(a.type)) == 0;
}

Test(threads, any_number_gives_the_same_bits) {
    for (mercer_type type = MERCER_U8; type <= MERCER_F64; type++) {
        rows = type == MERCER_F32 ? 250 : 700; /* a small triangle is shared in another way */
        const mercer_matrix expected = gram_with(NULL, type);
        mercer_context context = {0};
        for (context.threads = 2; context.threads < 9; context.threads += 3)
            cr_expect(same_bytes(gram_with(&context, type), expected));
        mercer_context_release(&context);
    }
}

static void run_backwards(void *user, size_t count, void (*task)(void *, size_t), void *argument) {
    *(size_t *)user += count;
    while (count--)
        task(argument, count);
}

Test(threads, the_callers_parallel_for_replaces_the_pool) {
    size_t tasks = 0;
    mercer_context context = {.threads = 3, .parallel_for = run_backwards, .user = &tasks};
    cr_expect(same_bytes(gram_with(&context, MERCER_U8), gram_with(NULL, MERCER_U8)));
    cr_expect_geq(tasks, 3);
    cr_expect_null(context.internal.pool);
    mercer_context_release(&context);
}

Test(threads, the_pool_survives_fork) {
    mercer_context context = {.threads = 3};
    const mercer_matrix before = gram_with(&context, MERCER_U8);
    cr_assert_not_null(context.internal.pool);
    const pid_t child = fork();
    const bool same = same_bytes(gram_with(&context, MERCER_U8), before);
    mercer_context_release(&context);
    if (child == 0)
        _exit(!same);
    int status = -1;
    waitpid(child, &status, 0);
    cr_expect(same);
    cr_expect_eq(status, 0);
}

static void fail_from_seven(mercer_job *job, void *argument, size_t index) {
    (void)argument;
    if (index >= 7)
        mercer_fail(job, MERCER_ERROR_DATA, "task %zu of %s", index, "many");
}

static void failing_body(mercer_job *job, void *argument) {
    mercer_parallel_jobs(job, 4, 100, fail_from_seven, argument, "step");
}

static bool cancel(void *user, const char *step, size_t done, size_t total) {
    (void)user;
    (void)step;
    return done > total;
}

Test(threads, the_first_failure_is_the_one_reported) {
    mercer_context context = {.threads = 4};
    for (int trial = 0; trial < 200; trial++) {
        cr_assert_eq(mercer_run(&context, failing_body, NULL), MERCER_ERROR_DATA);
        cr_assert_str_eq(context.message, "task 7 of many");
    }
    context.threads = 1;
    context.progress = cancel;
    cr_expect_eq(mercer_run(&context, failing_body, NULL), MERCER_ERROR_CANCELLED);
    mercer_context_release(&context);
}
