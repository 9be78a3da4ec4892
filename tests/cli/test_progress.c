/* The display is compiled in, so that a test can age it and need not wait. */
#include "cli/progress.c" // NOLINT(bugprone-suspicious-include)

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>

static int screen; /* gives what was written to standard error */

static void use_terminal(void) {
    screen = posix_openpt(O_RDWR | O_NOCTTY);
    if (screen < 0 || grantpt(screen) != 0 || unlockpt(screen) != 0)
        cr_skip_test("there is no pseudo-terminal");
    const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
    cr_assert(terminal >= 0 && dup2(terminal, STDERR_FILENO) >= 0);
}

static void use_pipe(void) {
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    screen = ends[0];
}

/* What was written since the last call. */
static const char *shown(void) {
    static char text[256];
    size_t length = 0;
    fputc('$', stderr);
    while (length + 1 < sizeof text && read(screen, text + length, 1) == 1 && text[length] != '$')
        length++;
    text[length] = '\0';
    return text;
}

static void report_after(double seconds, const char *step, size_t done, size_t total) {
    display.began = display.next = now() - seconds;
    cr_assert(cli_progress(NULL, step, done, total));
}

Test(progress, the_first_report_shows_nothing) {
    use_terminal();
    cr_assert(cli_progress(NULL, "folds", 1, 4));
    cli_progress_clear();
    cr_assert_str_empty(shown());
}

Test(progress, a_terminal_gets_a_bar_that_is_covered_and_then_cleared) {
    use_terminal();
    report_after(3, "folds", 1, 4);
    const char *const start = "\r[######                  ]  25%  ";
    const char *bar = shown();
    cr_assert(strstr(bar, start) == bar && strstr(bar, " s  folds"), "%s", bar);
    const size_t length = strlen(bar);

    report_after(3, "passes", 7, 0);
    const char *shorter = shown();
    cr_assert(strstr(shorter, "passes, step 7") && strlen(shorter) == length, "%s", shorter);

    cli_progress_clear();
    const char *blank = shown();
    cr_assert(strlen(blank) == length + 1 && strspn(blank, "\r ") == length + 1);
}

Test(progress, a_log_gets_plain_lines_and_only_of_long_work) {
    use_pipe();
    report_after(1, "folds", 1, 4);
    cr_assert_str_empty(shown());
    report_after(12, "folds", 2, 4);
    cli_progress(NULL, "folds", 3, 4);
    cli_progress_clear();
    const char *line = shown();
    cr_assert_str_eq(line + strspn(line, "0123456789"), " s: folds, 2 of 4\n");
}
