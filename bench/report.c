/* Prints the results as a table, CSV or JSON. */
#include "harness.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_GROUPS = 64, MOST_FACTS = 32, FACT_SIZE = 200 };

static struct {
    bench_format format;
    size_t rows, group_count, fact_count;
    struct group {
        char name[96];
        size_t count;
        double log_sum, least;
    } groups[MOST_GROUPS];
    struct {
        const char *name;
        char text[FACT_SIZE];
    } facts[MOST_FACTS];
} report;

void report_start(bench_format format) {
    report.format = format;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (format == FORMAT_JSON)
        printf("{\"rows\": [");
}

void report_fact(const char *name, const char *format, ...) {
    char *const text = report.facts[report.fact_count].text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, FACT_SIZE, format, arguments);
    va_end(arguments);
    report.facts[report.fact_count].name = name;
    report.fact_count += report.fact_count + 1 < MOST_FACTS;
    if (report.format != FORMAT_JSON)
        printf("# %s: %s\n", name, text);
}

static void add_to_group(const char *name, double speed_up) {
    struct group *group = report.groups;
    while (group < report.groups + report.group_count && strcmp(group->name, name) != 0)
        group++;
    if (group == report.groups + MOST_GROUPS)
        return;
    if (group->count++ == 0) {
        snprintf(group->name, sizeof group->name, "%s", name);
        group->least = speed_up;
        report.group_count++;
    }
    group->log_sum += log(speed_up);
    group->least = fmin(group->least, speed_up);
}

typedef struct {
    const char *key, *heading, *format;
    double value; /* NaN if there is none */
    double shown_scale;
} cell;

static void print_heading(const cell *cells, size_t count) {
    const bool table = report.format == FORMAT_TABLE;
    printf(table ? "%-44s" : "%s", "name");
    for (size_t i = 0; i < count; i++)
        printf(table ? " %10s" : ",%s", table ? cells[i].heading : cells[i].key);
    printf(table ? "  peer\n" : ",peer\n");
}

static void print_cell(const cell *entry) {
    const bool known = isfinite(entry->value);
    char text[32] = "";
    if (known && report.format == FORMAT_TABLE)
        snprintf(text, sizeof text, entry->format, entry->value * entry->shown_scale);
    else if (known)
        snprintf(text, sizeof text, "%.6g", entry->value);
    if (report.format != FORMAT_JSON)
        printf(report.format == FORMAT_TABLE ? " %10s" : ",%s", text);
    else if (known)
        printf(", \"%s\": %s", entry->key, text);
}

void bench_report(const bench_row *row) {
    const double seconds = row->ours.median, none = NAN;
    const double rate = row->operations > 0 ? row->operations / seconds : none;
    const cell cells[] = {
        {"seconds", "median us", "%.2f", seconds, 1e6},
        {"spread", "spread", "%.1f%%", row->ours.spread, 100},
        {"rate", "Gop/s", "%.1f", rate, 1e-9},
        {"share_of_peak", "of peak", "%.1f%%", row->peak > 0 ? rate / row->peak : none, 100},
        {"error", "error", "%.1e", row->error, 1},
        {"peer_seconds", "peer us", "%.2f", row->peer ? row->peer_seconds : none, 1e6},
        {"peer_error", "its error", "%.1e", row->peer ? row->peer_error : none, 1},
        {"speed_up", "speed-up", "%.2fx", row->peer ? row->peer_seconds / seconds : none, 1},
    };
    const char *const peer = row->peer ? row->peer : "";
    if (report.format == FORMAT_JSON)
        printf("%s\n{\"name\": \"%s\"", report.rows ? "," : "", row->name);
    else if (!report.rows)
        print_heading(cells, MERCER_COUNT(cells));
    if (report.format != FORMAT_JSON)
        printf(report.format == FORMAT_TABLE ? "%-44s" : "%s", row->name);
    for (size_t i = 0; i < MERCER_COUNT(cells); i++)
        print_cell(&cells[i]);
    if (report.format == FORMAT_JSON)
        printf(", \"peer\": \"%s\"}", peer);
    else
        printf(report.format == FORMAT_TABLE ? "  %s\n" : ",%s\n", peer);
    report.rows++;
    if (row->peer && row->group)
        add_to_group(row->group, row->peer_seconds / seconds);
}

static void print_json_fact(const char *name, const char *text) {
    printf(",\n\"%s\": \"", name);
    for (; *text; text++)
        printf(*text == '"' || *text == '\\' || (unsigned char)*text < ' ' ? "\\u%04x" : "%c",
               *text);
    putchar('"');
}

void report_finish(void) {
    const bool json = report.format == FORMAT_JSON;
    if (json)
        printf("],\n\"groups\": [");
    for (size_t i = 0; i < report.group_count; i++) {
        const struct group *const group = &report.groups[i];
        printf(
            json ? "%s{\"name\": \"%s\", \"geometric_mean\": %.4g, \"least\": %.4g, \"cases\": %zu}"
                 : "%s# %s: geometric mean %.2fx, least %.2fx, over %zu cases\n",
            json && i ? ",\n" : "", group->name, exp(group->log_sum / (double)group->count),
            group->least, group->count);
    }
    if (!json)
        return;
    putchar(']');
    for (size_t i = 0; i < report.fact_count; i++)
        print_json_fact(report.facts[i].name, report.facts[i].text);
    puts("}");
}
