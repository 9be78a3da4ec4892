/* The clock, and progress on standard error: a bar on a terminal, and a rare line elsewhere. */
#include "cli/cli.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#define BAR_DELAY 0.5 /* seconds, as are the next two */
#define BAR_INTERVAL 0.1
#define LINE_INTERVAL 10.0

static struct {
    double began;      /* the first report, or 0 */
    double next;       /* when to show the next */
    int shown_columns; /* of the bar on the screen */
} display;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void cli_start_clock(cli_session *session) {
    session->compute_seconds -= now();
}

void cli_stop_clock(cli_session *session) {
    session->compute_seconds += now();
    cli_progress_clear();
}

void cli_progress_clear(void) {
    if (display.shown_columns)
        fprintf(stderr, "\r%*s\r", display.shown_columns, "");
    display.shown_columns = 0;
}

static void draw_bar(const char *step, size_t done, size_t total, double seconds) {
    static const char full[] = "########################";
    const int length = (int)strlen(full);
    char line[80];
    if (total) {
        const double share = fmin((double)done / (double)total, 1);
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %.0f s  %s", length, (int)(share * length),
                 full, 100 * share, seconds, step);
    } else {
        snprintf(line, sizeof line, "%.0f s  %s, step %zu", seconds, step, done);
    }
    /* Padding covers what is left of a longer line, and needs no escape sequence. */
    display.shown_columns = fprintf(stderr, "\r%-*s", display.shown_columns, line) - 1;
}

bool cli_progress(void *user, const char *step, size_t done, size_t total) {
    (void)user;
    const double time = now();
    if (display.began == 0) {
        display.began = time;
        display.next = time + BAR_DELAY;
    }
    if (time < display.next)
        return true;
    const double seconds = time - display.began;
    const bool terminal = isatty(STDERR_FILENO);
    display.next = time + (terminal ? BAR_INTERVAL : LINE_INTERVAL);
    if (terminal)
        draw_bar(step, done, total, seconds);
    else if (seconds >= LINE_INTERVAL && total)
        fprintf(stderr, "%.0f s: %s, %zu of %zu\n", seconds, step, done, total);
    else if (seconds >= LINE_INTERVAL)
        fprintf(stderr, "%.0f s: %s, step %zu\n", seconds, step, done);
    return true;
}
