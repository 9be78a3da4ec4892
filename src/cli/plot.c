/* Charts of accuracy against dimension, as SVG. Each is drawn in coordinates of its own. */
#include "cli/eval.h"
#include "io/files.h"

#include <string.h>

enum {
    PANEL_WIDTH = 540,
    PLOT_LEFT = 64,
    PLOT_RIGHT = 516,
    PLOT_TOP = 44,
    PLOT_BOTTOM = 294,
    LEGEND_TOP = 358,
    LEGEND_COLUMNS = 4,
    LEGEND_ROW = 20,
    MOST_TICKS = 8,
    MOST_MARKERS = 40,
    LONGEST_TITLE = 52
};

/* Okabe and Ito's colours, which stay distinct for colour-blind readers; dashes extend them. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "7 4", "2 3"};

typedef struct {
    double low, high, step;
} plot_axis;

/* Covers [low, high] with whole ticks of 1, 2 or 5 times a power of ten. */
static plot_axis axis_over(double low, double high) {
    double step = 1;
    for (unsigned i = 0; (high - low) / step > MOST_TICKS; i++)
        step *= i % 3 == 1 ? 2.5 : 2;
    plot_axis axis = {floor(low / step) * step, ceil(high / step) * step, step};
    if (axis.low == axis.high && axis.low > 0)
        axis.low -= step;
    else if (axis.low == axis.high)
        axis.high += step;
    return axis;
}

static double along(plot_axis axis, double value, double from, double to) {
    return from + (value - axis.low) / (axis.high - axis.low) * (to - from);
}

static double accuracy(const mercer_score *score) {
    return cli_percent(score->total - score->errors, score->total);
}

/* A long title, which is a path, keeps its end. */
static void write_title(FILE *out, const char *title) {
    const char *text = cli_harmless(title);
    if (cli_text_width(text) > LONGEST_TITLE)
        fputs("...", out);
    while (cli_text_width(text) > LONGEST_TITLE)
        cli_next_character(&text);
    while (*text) {
        const uint32_t character = cli_next_character(&text);
        if (character < 0x80 && !strchr("<>&\"", (int)character))
            fputc((int)character, out);
        else /* XML forbids U+FFFE and U+FFFF */
            fprintf(out, "&#%u;", (character | 1) == 0xffff ? 0xfffd : (unsigned)character);
    }
}

static void write_axes(FILE *out, plot_axis x, plot_axis y) {
    for (int tick = 0; y.low + tick * y.step <= y.high; tick++) {
        const double value = y.low + tick * y.step, at = along(y, value, PLOT_BOTTOM, PLOT_TOP);
        fprintf(out, "<path d=\"M%d %.1fH%d\" stroke=\"%s\"/>\n", PLOT_LEFT, at, PLOT_RIGHT,
                tick ? "#e2e2e2" : "#555");
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.0f</text>\n", PLOT_LEFT - 8,
                at + 4, value);
    }
    for (int tick = 0; x.low + tick * x.step <= x.high; tick++) {
        const double value = x.low + tick * x.step, at = along(x, value, PLOT_LEFT, PLOT_RIGHT);
        fprintf(out, "<path d=\"M%.1f %dv5\" stroke=\"#555\"/>\n", at, PLOT_BOTTOM);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.0f</text>\n", at,
                PLOT_BOTTOM + 19, value);
    }
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">Dimension</text>\n",
            (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_BOTTOM + 39);
    fprintf(out,
            "<text transform=\"translate(22 %d) rotate(-90)\" text-anchor=\"middle\">"
            "Accuracy (%%)</text>\n",
            (PLOT_TOP + PLOT_BOTTOM) / 2);
}

/* The line, its markers and its entry in the legend. A method with no dimension is a level line. */
static void write_line(FILE *out, const cli_scores *method, size_t index, plot_axis x,
                       plot_axis y) {
    const char *colour = colours[index % MERCER_COUNT(colours)];
    const size_t key_x = PLOT_LEFT + index % LEGEND_COLUMNS * 116;
    const size_t key_y = LEGEND_TOP + index / LEGEND_COLUMNS * LEGEND_ROW;
    fprintf(out,
            "<text x=\"%zu\" y=\"%zu\">%s</text>\n<path fill=\"none\" stroke=\"%s\" "
            "stroke-width=\"2\" stroke-linejoin=\"round\" stroke-dasharray=\"%s\" d=\"M%zu %zuh22",
            key_x + 28, key_y + 4, method->options.method, colour,
            dashes[index / MERCER_COUNT(colours) % MERCER_COUNT(dashes)], key_x, key_y);
    for (size_t i = 0; i < method->count; i++) {
        const mercer_score *score = method->scores + i;
        fprintf(out, "%c%.1f %.1f", i ? 'L' : 'M',
                score->dim ? along(x, (double)score->dim, PLOT_LEFT, PLOT_RIGHT) : PLOT_LEFT,
                along(y, accuracy(score), PLOT_BOTTOM, PLOT_TOP));
        if (score->dim == 0)
            fprintf(out, "H%d", PLOT_RIGHT);
    }
    fputs("\"/>\n", out);
    for (size_t i = 0; method->scores->dim && method->count <= MOST_MARKERS && i < method->count;
         i++)
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n",
                along(x, (double)method->scores[i].dim, PLOT_LEFT, PLOT_RIGHT),
                along(y, accuracy(method->scores + i), PLOT_BOTTOM, PLOT_TOP), colour);
}

static void write_panel(FILE *out, const cli_panel *panel) {
    size_t highest_dim = 0;
    double worst = 100, best = 0;
    for (const cli_scores *method = panel->methods; method < panel->methods + panel->count;
         method++)
        for (size_t i = 0; i < method->count; i++) {
            highest_dim = mercer_max(highest_dim, method->scores[i].dim);
            worst = fmin(worst, accuracy(method->scores + i));
            best = fmax(best, accuracy(method->scores + i));
        }
    const plot_axis x = axis_over(0, (double)highest_dim), y = axis_over(worst, best);
    fprintf(out, "<text x=\"%d\" y=\"26\" font-size=\"14\" font-weight=\"bold\">", PLOT_LEFT);
    write_title(out, panel->title);
    fputs("</text>\n", out);
    write_axes(out, x, y);
    for (size_t i = 0; i < panel->count; i++)
        write_line(out, panel->methods + i, i, x, y);
}

void cli_plot(cli_session *session, const char *path, const cli_panel *panels, size_t count) {
    const size_t columns = mercer_min(count, 2), width = columns * PANEL_WIDTH;
    const size_t panel_height =
        LEGEND_TOP + mercer_ceil_div(panels->count, LEGEND_COLUMNS) * LEGEND_ROW;
    const size_t height = mercer_ceil_div(count, 2) * panel_height;
    mercer_output_file file;
    cli_check(session, mercer_file_create(&session->context, path, &file));
    fprintf(file.stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
            "viewBox=\"0 0 %zu %zu\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
            "<title>Accuracy against dimension</title>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            width, height, width, height);
    for (size_t i = 0; i < count; i++) {
        fprintf(file.stream, "<g transform=\"translate(%zu %zu)\">\n", i % 2 * PANEL_WIDTH,
                i / 2 * panel_height);
        write_panel(file.stream, panels + i);
        fputs("</g>\n", file.stream);
    }
    fputs("</svg>\n", file.stream);
    cli_check(session, mercer_file_commit(&session->context, &file));
}
