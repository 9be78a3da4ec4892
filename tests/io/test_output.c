#include "scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

SCRATCH_SUITE(output);

static void expect_text(const char *path, const char *text) {
    size_t size = 0;
    char *data = (char *)get_bytes(path, &size);
    cr_assert_str_eq(data, text);
    free(data);
}

static mode_t mode_of(const char *path) {
    struct stat facts = {0};
    cr_assert_eq(lstat(path, &facts), 0);
    return facts.st_mode;
}

Test(output, replacing_keeps_permissions_and_links) {
    umask(027);
    cr_assert(mkdir("d", 0777) == 0 && symlink("real", "d/link") == 0);
    SUCCEEDS(mercer_file_write(&context, "d/link", "old", 3));
    cr_assert_eq(mode_of("d/real") & 0777, 0640);
    chmod("d/real", 0604);
    SUCCEEDS(mercer_file_write(&context, "d/link", "new", 3));
    expect_text("d/real", "new");
    cr_assert((mode_of("d/real") & 0777) == 0604 && S_ISLNK(mode_of("d/link")));
    cr_assert(count_files("d") == 2 && mercer_same_file("d/link", "d/../d/real"));
    PUT("other", "new");
    cr_assert_not(mercer_same_file("other", "d/real"));
}

Test(output, pipes_and_open_descriptors_are_written_not_replaced) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    SUCCEEDS(mercer_file_write(&context, "pipe", "abc", 3));
    char text[32] = "";
    cr_assert(read(reader, text, sizeof text) == 3 && S_ISFIFO(mode_of("pipe")));

    PUT("log", "before ");
    snprintf(text, sizeof text, "/dev/fd/%d", open("log", O_WRONLY | O_APPEND));
    SUCCEEDS(mercer_file_write(&context, text, "after", 5));
    expect_text("log", "before after");

    SUCCEEDS(mercer_file_write(&context, "/dev/null", "abc", 3));
    cr_assert(S_ISCHR(mode_of("/dev/null")));
}

Test(output, a_failure_leaves_the_old_file_and_nothing_else) {
    PUT("file", "old");
    mercer_output_file file;
    SUCCEEDS(mercer_file_create(&context, "file", &file));
    fputs("new", file.stream);
    mercer_file_discard(&file);

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
    const mercer_status status = mercer_file_write(&context, "file", "too long", 8);
    setrlimit(RLIMIT_FSIZE, &limit);
    FAILS_WITH(status, "file: File too large");

    FAILS_WITH(mercer_file_write(&context, "no/folder", "", 0), "no/folder: No such file");
    FAILS_WITH(mercer_file_write(&context, ".", "", 0), "Is a directory");
    expect_text("file", "old");
    cr_assert_eq(count_files("."), 1);
}

Test(output, a_killed_writer_leaves_the_old_file) {
    PUT("file", "old");
    const pid_t child = fork();
    if (child == 0) {
        mercer_output_file file;
        if (mercer_file_create(NULL, "file", &file) == MERCER_OK && fputs("new", file.stream) >= 0)
            fflush(file.stream);
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    expect_text("file", "old");
#ifdef O_TMPFILE
    if (open(".", O_TMPFILE | O_WRONLY, 0600) >= 0)
        cr_assert_eq(count_files("."), 1);
#endif
}
