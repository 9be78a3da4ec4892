/* Memory budgets and cgroup limits. */
#include "core/context.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/mercer-cgroup-XXXXXX";

static void enter_folder(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_text(const char *path, const char *text) {
    FILE *const file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

TestSuite(cgroup, .init = enter_folder, .fini = remove_folder);

Test(cgroup, version_2_takes_the_tightest_ancestor) {
    cr_assert(mkdir("pod", 0700) == 0 && mkdir("pod/app", 0700) == 0);
    write_text("self", "0::/pod/app\n");
    write_text("pod/cpu.max", "150000 100000\n");
    write_text("pod/app/cpu.max", "max 100000\n");
    write_text("pod/memory.max", "max\n");
    write_text("pod/app/memory.max", "1073741824\n");
    const mercer_limits limits = mercer_cgroup_limits("self", ".");
    cr_expect_eq(limits.processors, 2);
    cr_expect_eq(limits.memory, 1073741824);
}

Test(cgroup, version_1_in_a_container_that_hides_its_path) {
    cr_assert(mkdir("cpu,cpuacct", 0700) == 0 && mkdir("memory", 0700) == 0);
    write_text("self", "5:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n1:name=systemd:/\n");
    write_text("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    write_text("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_text("memory/memory.limit_in_bytes", "4096000\n");
    const mercer_limits limits = mercer_cgroup_limits("self", ".");
    cr_expect_eq(limits.processors, 1);
    cr_expect_eq(limits.memory, 4096000);
}

Test(cgroup, no_files_mean_no_limits) {
    const mercer_limits limits = mercer_cgroup_limits("self", ".");
    cr_expect(limits.processors == SIZE_MAX && limits.memory == SIZE_MAX);
}

/* Needs 8 MiB, less at each level of thrift, and records the level that ran. */
static void thrifty_body(mercer_job *job, void *argument) {
    job->hint = "try less";
    char *const memory = mercer_take(job, (size_t)8 << 20 >> job->thrift, 1);
    if (memory)
        *(mercer_thrift *)argument = job->thrift;
}

Test(budget, picks_the_first_level_that_fits_or_says_what_is_needed) {
    mercer_thrift level = MERCER_THRIFT_NONE;
    mercer_context context = {.memory = 3 << 20};
    cr_expect_eq(mercer_run(&context, thrifty_body, &level), MERCER_OK);
    cr_expect_eq(level, MERCER_THRIFT_RECOMPUTE);
    context.memory = 1000;
    cr_expect_eq(mercer_run(&context, thrifty_body, &level), MERCER_ERROR_MEMORY);
    cr_expect(strstr(context.message, "needs 1048") &&
                  strstr(context.message, "is 1000 bytes; try less"),
              "%s", context.message);
    mercer_context_release(&context);
}

static void overflowing_body(mercer_job *job, void *argument) {
    (void)argument;
    mercer_take(job, SIZE_MAX / 2, 4);
    mercer_take(job, 100, 1);
}

Test(budget, a_size_that_overflows_is_refused) {
    cr_expect_eq(mercer_run(NULL, overflowing_body, NULL), MERCER_ERROR_MEMORY);
}
