/* What eval, demo and reproduce share: scoring a method, and showing the results. */
#ifndef MERCER_CLI_EVAL_H
#define MERCER_CLI_EVAL_H

#include "cli/print.h"

typedef struct {
    const size_t *values; /* ascending; a lone 0 is the method's default */
    size_t count;
} cli_dims;

/* Every dimension from `first` to `last`. */
cli_dims cli_dim_range(size_t first, size_t last);

/* Labelled data, and how to divide it. */
typedef struct {
    const mercer_dataset *data;
    const mercer_dataset *probes; /* the test set, or `data` again */
    mercer_protocol protocol;
} cli_experiment;

/* One method's scores, with their outcomes. Dimensions lowered to the same rank appear once. */
typedef struct {
    mercer_fit_options options;
    mercer_score *scores;
    size_t count;
    size_t highest_asked;
} cli_scores;

cli_scores cli_score_method(cli_session *session, const cli_experiment *experiment,
                            mercer_fit_options options, cli_dims dims);

/* The score with the fewest errors; of equals, the lowest dimension. */
const mercer_score *cli_best_score(const cli_scores *scores);

static inline double cli_percent(size_t part, size_t whole) {
    return 100 * (double)part / (double)whole;
}

/* If these are the Yale faces as distributed, says that they flatter every method. */
void cli_remark_on_uncropped_yale(const mercer_dataset *data);

/* The rest of `eval` once its data is in memory: reads the options, scores and reports. */
void cli_evaluate(cli_session *session, const mercer_dataset *data, const mercer_dataset *test);

/* Prints the table or the JSON object, and notes on them. */
void cli_report_scores(cli_session *session, const cli_experiment *experiment,
                       const cli_scores *methods, size_t count);

/* A chart of accuracy against dimension, with a line for each method. */
typedef struct {
    const char *title;
    const cli_scores *methods;
    size_t count;
} cli_panel;

/* Writes the panels as SVG, two to a row. */
void cli_plot(cli_session *session, const char *path, const cli_panel *panels, size_t count);

#endif
