/* The results of eval, as a table or JSON. */
#include "cli/eval.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 5 };

/* Rates are shares from 0 to 1. */
typedef struct {
    double error_rate, low, high; /* with its 95% interval */
    double top_accuracy, equal_error_rate;
    size_t duplicates, strangers;
} score_summary;

typedef struct {
    const cli_session *session;
    const cli_experiment *experiment;
    size_t probes, top;
    double *own, *other; /* room for a distance per probe */
} score_report;

/* ---- Statistics ------------------------------------------------------------------------------ */

/* Wilson's interval, which stays sensible with few errors or none. */
static void set_interval(score_summary *summary, double n) {
    const double z = 1.959963984540054, p = summary->error_rate;
    const double middle = p + z * z / (2 * n), scale = 1 + z * z / n;
    const double half = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n));
    summary->low = p == 0 ? 0 : (middle - half) / scale;
    summary->high = p == 1 ? 1 : (middle + half) / scale;
}

static int compare_reals(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A threshold refuses the `own` distances above it, and accepts the `other` distances that are not.
 * Returns the mean of the two rates where they are closest. */
static double equal_error_rate(double *own, size_t owns, double *other, size_t others) {
    qsort(own, owns, sizeof *own, compare_reals);
    qsort(other, others, sizeof *other, compare_reals);
    double refused = 1, accepted = 0, gap = 1, rate = 0.5;
    for (size_t i = 0, j = 0; i < owns && j < others && refused > accepted;) {
        const double threshold = fmin(own[i], other[j]);
        while (i < owns && own[i] <= threshold)
            i++;
        while (j < others && other[j] <= threshold)
            j++;
        refused = (double)(owns - i) / (double)owns;
        accepted = (double)j / (double)others;
        if (fabs(refused - accepted) < gap) {
            gap = fabs(refused - accepted);
            rate = (refused + accepted) / 2;
        }
    }
    return owns && others ? rate : NAN;
}

static score_summary summarise_score(const score_report *report, const mercer_score *score) {
    score_summary summary = {.error_rate = (double)score->errors / (double)score->total};
    size_t within_top = 0, owns = 0, others = 0;
    for (size_t probe = 0; probe < report->probes; probe++) {
        const mercer_outcome *outcome = score->outcomes + probe;
        if (outcome->nearest == MERCER_NONE)
            continue;
        within_top += outcome->rank <= report->top;
        summary.duplicates += outcome->duplicate;
        summary.strangers += outcome->rank == MERCER_NONE;
        if (isfinite(outcome->own_distance))
            report->own[owns++] = outcome->own_distance;
        if (isfinite(outcome->other_distance))
            report->other[others++] = outcome->other_distance;
    }
    set_interval(&summary, (double)score->total);
    summary.top_accuracy = (double)within_top / (double)score->total;
    summary.equal_error_rate = equal_error_rate(report->own, owns, report->other, others);
    return summary;
}

/* ---- Names ----------------------------------------------------------------------------------- */

static const char *protocol_name(mercer_protocol protocol, size_t folds) {
    if (protocol.type == MERCER_PROTOCOL_KFOLD)
        return cli_format("kfold:%zu", folds);
    if (protocol.type == MERCER_PROTOCOL_FIRST)
        return cli_format("first:%zu", protocol.count);
    return protocol.type == MERCER_PROTOCOL_LOO ? "loo" : "test";
}

static const char *sample_name(const mercer_dataset *data, size_t row) {
    return data->names ? data->names[row] : cli_format("row %zu", row);
}

static bool is_misnamed(const mercer_outcome *outcome) {
    return outcome->nearest != MERCER_NONE && outcome->rank != 1;
}

/* Options for `eval` that repeat one fold's choice. */
static const char *choice_text(const mercer_score *score, size_t fold, bool with_sigma) {
    mercer_fit_options choice = score->choices[fold];
    choice.false_accept = 0;
    choice.kernel.sigma = with_sigma ? choice.kernel.sigma : 0;
    return cli_fit_options_text(&choice);
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static void json_misnamed(const score_report *report, const mercer_score *score) {
    const mercer_dataset *data = report->experiment->data, *probes = report->experiment->probes;
    cli_json_list("misnamed");
    for (size_t probe = 0; probe < report->probes; probe++) {
        const mercer_outcome *outcome = score->outcomes + probe;
        if (!is_misnamed(outcome))
            continue;
        cli_json_object(NULL);
        cli_json_text("input", sample_name(probes, probe));
        cli_json_text("label", probes->samples.labels[probe]);
        cli_json_text("named", data->samples.labels[outcome->nearest]);
        cli_json_text("nearest", sample_name(data, outcome->nearest));
        cli_json_real("distance", outcome->distance);
        cli_json_close();
    }
    cli_json_close();
}

static void json_score(const score_report *report, const char *method, const mercer_score *score,
                       const score_summary *summary) {
    cli_json_object(NULL);
    cli_json_text("method", method);
    cli_json_whole("dim", score->dim);
    cli_json_whole("errors", score->errors);
    cli_json_whole("total", score->total);
    cli_json_real("mean_distance", score->mean_distance);
    cli_json_real("error_rate", summary->error_rate);
    cli_json_list("interval");
    cli_json_real(NULL, summary->low);
    cli_json_real(NULL, summary->high);
    cli_json_close();
    cli_json_real("top_accuracy", summary->top_accuracy);
    cli_json_real("equal_error_rate", summary->equal_error_rate);
    if (score->choices) {
        cli_json_list("choices");
        for (size_t fold = 0; fold < score->folds; fold++)
            cli_json_text(NULL, choice_text(score, fold, true));
        cli_json_close();
    }
    if (report->session->given[OPTION_MISNAMED])
        json_misnamed(report, score);
    cli_json_close();
}

static void print_json(const score_report *report, const cli_scores *methods, size_t count,
                       const score_summary *summaries) {
    cli_json_start(report->session);
    cli_json_text("protocol", protocol_name(report->experiment->protocol, methods->scores->folds));
    cli_json_whole("top", report->top);
    cli_json_whole("duplicates", summaries->duplicates);
    cli_json_list("results");
    for (size_t i = 0; i < count; i++)
        for (size_t level = 0; level < methods[i].count; level++)
            json_score(report, methods[i].options.method, methods[i].scores + level, summaries++);
    cli_json_close();
    cli_json_finish(report->session);
}

/* ---- Text ------------------------------------------------------------------------------------ */

static void print_table(const score_report *report, const cli_scores *methods, size_t count,
                        const score_summary *summary) {
    cli_table table = {.alignment = "lrrrrrr"};
    cli_titles(&table, cli_format("method,dim,errors,error rate,95%% interval,rank-%zu accuracy,"
                                  "equal error rate",
                                  report->top));
    for (size_t i = 0; i < count; i++)
        for (size_t level = 0; level < methods[i].count; level++, summary++) {
            const mercer_score *score = methods[i].scores + level;
            cli_cell(&table, "%s", methods[i].options.method);
            cli_cell(&table, "%s", score->dim ? cli_format("%zu", score->dim) : "-");
            cli_cell(&table, "%zu of %zu", score->errors, score->total);
            cli_cell(&table, "%.2f%%", 100 * summary->error_rate);
            cli_cell(&table, "%.1f-%.1f%%", 100 * summary->low, 100 * summary->high);
            cli_cell(&table, "%.2f%%", 100 * summary->top_accuracy);
            if (isnan(summary->equal_error_rate))
                cli_cell(&table, "-");
            else
                cli_cell(&table, "%.2f%%", 100 * summary->equal_error_rate);
        }
    cli_table_print(&table);
}

static void print_misnamed(const score_report *report, const cli_scores *method) {
    const mercer_dataset *data = report->experiment->data, *probes = report->experiment->probes;
    const mercer_score *score = cli_best_score(method);
    if (score->errors == 0)
        return;
    printf("\nMisnamed by %s%s:\n", method->options.method,
           method->count > 1 ? cli_format(" at its best dimension, %zu", score->dim) : "");
    cli_table table = {.alignment = "llllr"};
    cli_titles(&table, "input,label,named,nearest,distance");
    for (size_t probe = 0; probe < report->probes; probe++) {
        const mercer_outcome *outcome = score->outcomes + probe;
        if (!is_misnamed(outcome))
            continue;
        cli_cell(&table, "%s", sample_name(probes, probe));
        cli_cell(&table, "%s", probes->samples.labels[probe]);
        cli_cell(&table, "%s", data->samples.labels[outcome->nearest]);
        cli_cell(&table, "%s", sample_name(data, outcome->nearest));
        cli_cell(&table, "%.4g", outcome->distance);
    }
    cli_table_print(&table);
}

/* Sigma is left out where there are several folds, as each derives its own. */
static void note_choices(const mercer_score *score) {
    const char **texts = cli_allocate(score->folds, sizeof *texts);
    for (size_t fold = 0; fold < score->folds; fold++)
        texts[fold] = choice_text(score, fold, score->folds == 1);
    for (size_t fold = 0; fold < score->folds; fold++) {
        const char *text = texts[fold];
        size_t times = 0;
        for (size_t later = fold; text && later < score->folds; later++)
            if (texts[later] && strcmp(texts[later], text) == 0) {
                texts[later] = NULL;
                times++;
            }
        if (text && score->folds == 1)
            cli_note("auto chose: %s", text);
        else if (text)
            cli_note("auto chose, in %zu of %zu folds: %s", times, score->folds, text);
    }
}

static void note_method(const cli_scores *method) {
    const mercer_score *best = cli_best_score(method);
    const size_t highest = method->scores[method->count - 1].dim;
    if (highest < method->highest_asked)
        cli_note("%s: --dim %zu is lowered to %zu, the rank of the training data",
                 method->options.method, method->highest_asked, highest);
    if (method->count > 1)
        cli_note("%s: best at dim %zu, with %zu error%s (%.2f%%)", method->options.method,
                 best->dim, best->errors, cli_plural(best->errors),
                 cli_percent(best->errors, best->total));
    if (best->near_identity)
        cli_warn_of_narrow_kernel();
    if (best->choices)
        note_choices(best);
}

static void print_notes(const cli_scores *methods, size_t count, const score_summary *summary) {
    bool picked = false;
    for (size_t i = 0; i < count; i++) {
        note_method(methods + i);
        picked |= methods[i].count > 1;
    }
    if (picked)
        cli_note("a best figure is optimistic, as its dimension was picked on these same probes");
    if (summary->duplicates)
        cli_note("%zu of the probes %s identical to a training sample", summary->duplicates,
                 summary->duplicates == 1 ? "is" : "are");
    if (summary->strangers)
        cli_note("%zu of the probes had no training sample of their class, and count as errors",
                 summary->strangers);
}

void cli_report_scores(cli_session *session, const cli_experiment *experiment,
                       const cli_scores *methods, size_t count) {
    score_report report = {session,
                           experiment,
                           experiment->probes->samples.values.rows,
                           cli_count(session, OPTION_TOP),
                           NULL,
                           NULL};
    if (report.top == 0)
        report.top = mercer_min(DEFAULT_TOP, experiment->data->classes - 1);
    report.own = cli_allocate(report.probes, sizeof *report.own);
    report.other = cli_allocate(report.probes, sizeof *report.other);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += methods[i].count;
    score_summary *summaries = cli_allocate(rows, sizeof *summaries), *next = summaries;
    cli_start_clock(session);
    for (size_t i = 0; i < count; i++)
        for (size_t level = 0; level < methods[i].count; level++)
            *next++ = summarise_score(&report, methods[i].scores + level);
    cli_stop_clock(session);

    if (!session->given[OPTION_PROTOCOL] && !experiment->protocol.test)
        cli_note("protocol %s; --protocol sets another",
                 protocol_name(experiment->protocol, methods->scores->folds));
    if (session->json)
        print_json(&report, methods, count, summaries);
    else
        print_table(&report, methods, count, summaries);
    for (size_t i = 0; !session->json && session->given[OPTION_MISNAMED] && i < count; i++)
        print_misnamed(&report, methods + i);
    print_notes(methods, count, summaries);
}
