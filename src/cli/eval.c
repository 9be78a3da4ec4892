/* mercer eval */
#include "cli/eval.h"
#include "cli/values.h"
#include "cli/write.h"
#include "recog/method.h"

#include <stdlib.h>

enum { MOST_DIMS = 10000 };

/* ---- Scoring --------------------------------------------------------------------------------- */

cli_dims cli_dim_range(size_t first, size_t last) {
    size_t *values = cli_allocate(last - first + 1, sizeof *values);
    for (size_t dim = first; dim <= last; dim++)
        values[dim - first] = dim;
    return (cli_dims){values, last - first + 1};
}

cli_scores cli_score_method(cli_session *session, const cli_experiment *experiment,
                            mercer_fit_options options, cli_dims dims) {
    const size_t probes = experiment->probes->samples.values.rows;
    mercer_score *scores = cli_allocate(dims.count, sizeof *scores);
    cli_reserve(session, mercer_times(dims.count * sizeof(mercer_outcome), probes),
                "the list of outcomes", "ask for fewer dimensions");
    for (size_t i = 0; i < dims.count; i++) {
        scores[i].dim = dims.values[i];
        scores[i].outcomes = cli_allocate(probes, sizeof(mercer_outcome));
    }
    if (strcmp(options.method, "auto") == 0)
        scores->choices = cli_allocate(probes, sizeof *scores->choices); /* a fold has a probe */

    cli_start_clock(session);
    cli_check_options(session,
                      mercer_evaluate(&session->context, &options, &experiment->data->samples,
                                      &experiment->protocol, scores, dims.count));
    cli_stop_clock(session);

    size_t count = 1;
    while (count < dims.count && scores[count].dim > scores[count - 1].dim)
        count++;
    return (cli_scores){options, scores, count, dims.values[dims.count - 1]};
}

const mercer_score *cli_best_score(const cli_scores *scores) {
    const mercer_score *best = scores->scores;
    for (size_t i = 1; i < scores->count; i++)
        if (scores->scores[i].errors < best->errors)
            best = scores->scores + i;
    return best;
}

void cli_remark_on_uncropped_yale(const mercer_dataset *data) {
    enum { PEOPLE = 15, WIDTH = 320, HEIGHT = 243 };
    mercer_matrix image;
    if (data->classes != PEOPLE || !data->names ||
        mercer_image_read(NULL, data->names[0], 0, 0, &image) != MERCER_OK)
        return;
    if (image.cols == WIDTH && image.rows == HEIGHT)
        cli_note("these look like the uncropped Yale faces, whose outlines and backgrounds help; "
                 "the results are not comparable with those of Yang et al. on close crops");
    free(image.data);
}

/* ---- Options --------------------------------------------------------------------------------- */

static int compare_sizes(const void *a, const void *b) {
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return (first > second) - (first < second);
}

static cli_dims read_dims(const cli_session *session) {
    if (!session->given[OPTION_DIM])
        return cli_dim_range(0, 0);
    const cli_list items = cli_split(session->given[OPTION_DIM], ',');
    size_t *values = cli_allocate(MOST_DIMS, sizeof *values), count = 0;
    for (size_t i = 0; i < items.count; i++) {
        const cli_list ends = cli_split(items.items[i], ':');
        const size_t first = cli_parse_whole(session, OPTION_DIM, ends.items[0], 1, INT32_MAX);
        const size_t last =
            cli_parse_whole(session, OPTION_DIM, ends.items[ends.count - 1], 1, INT32_MAX);
        if (ends.count > 2 || last < first || last - first >= MOST_DIMS - count)
            cli_refuse_value(session, OPTION_DIM,
                             cli_format("up to %d dimensions, as 10,20,50 or 1:19", MOST_DIMS));
        for (size_t dim = first; dim <= last; dim++)
            values[count++] = dim;
    }
    qsort(values, count, sizeof *values, compare_sizes);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    return (cli_dims){values, distinct};
}

static mercer_protocol read_protocol(const cli_session *session) {
    const char *text = session->given[OPTION_PROTOCOL];
    if (session->given[OPTION_TEST_LABELS] && !session->given[OPTION_TEST])
        cli_wrong_usage(session, "--test-labels needs --test");
    if (session->given[OPTION_TEST] && text)
        cli_wrong_usage(session, "give --protocol or --test, not both");
    if (!text)
        return (mercer_protocol){.type = session->given[OPTION_TEST] ? MERCER_PROTOCOL_TEST
                                                                     : MERCER_PROTOCOL_KFOLD};
    if (strcmp(text, "loo") == 0)
        return (mercer_protocol){.type = MERCER_PROTOCOL_LOO};
    const cli_list parts = cli_split(text, ':');
    const bool first = strcmp(parts.items[0], "first") == 0;
    if (parts.count != 2 || (!first && strcmp(parts.items[0], "kfold") != 0))
        cli_refuse_value(session, OPTION_PROTOCOL, "loo, first:K or kfold:K");
    return (mercer_protocol){.type = first ? MERCER_PROTOCOL_FIRST : MERCER_PROTOCOL_KFOLD,
                             .count = cli_parse_whole(session, OPTION_PROTOCOL, parts.items[1],
                                                      first ? 1 : 2, INT32_MAX)};
}

static unsigned traits_of(const char *name) {
    const mercer_method *method = mercer_method_named(name);
    return method ? method->traits : 0;
}

/* Takes away the options with these traits. */
static mercer_fit_options without(mercer_fit_options options, unsigned traits) {
    if (traits & MERCER_TAKES_KERNEL)
        options.kernel = (mercer_kernel){.normalize = options.kernel.normalize};
    if (traits & MERCER_TAKES_NORMALIZE)
        options.kernel.normalize = MERCER_NORMALIZE_DEFAULT;
    if (traits & MERCER_TAKES_METRIC)
        options.metric = MERCER_METRIC_DEFAULT;
    options.dim2d = traits & MERCER_TAKES_DIM2D ? 0 : options.dim2d;
    options.sigma_columns = traits & MERCER_TAKES_SIGMA_COLUMNS ? 0 : options.sigma_columns;
    options.columns = options.columns && !(traits & MERCER_TAKES_SIDE);
    options.landmarks = traits & MERCER_TAKES_LANDMARKS ? 0 : options.landmarks;
    options.features = traits & MERCER_TAKES_FEATURES ? 0 : options.features;
    options.alpha = traits & MERCER_TAKES_ALPHA ? 0 : options.alpha;
    options.beta = traits & MERCER_TAKES_BETA ? 0 : options.beta;
    options.power = traits & MERCER_TAKES_POWER ? 0 : options.power;
    options.ridge = traits & MERCER_TAKES_RIDGE ? 0 : options.ridge;
    return options;
}

typedef struct {
    mercer_protocol protocol;
    size_t count;
    mercer_fit_options *options; /* one per method */
    cli_dims *dims;
} eval_request;

/* Each method gets the options that it takes. One that no method takes is refused. */
static eval_request read_request(cli_session *session) {
    const mercer_fit_options given = cli_fit_options(session);
    const cli_list names = cli_split(given.method ? given.method : "auto", ',');
    const cli_dims dims = read_dims(session);
    eval_request request = {read_protocol(session), names.count,
                            cli_allocate(names.count, sizeof *request.options),
                            cli_allocate(names.count, sizeof *request.dims)};
    request.protocol.seed = given.seed;
    unsigned taken = 0;
    for (size_t i = 0; i < names.count; i++)
        taken |= traits_of(names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        const unsigned traits = traits_of(names.items[i]), for_others = taken & ~traits;
        mercer_fit_options *options = request.options + i;
        *options = without(given, for_others);
        options->method = names.items[i];
        options->seed = options->landmarks || traits & MERCER_TAKES_SEED ? given.seed : 0;
        request.dims[i] = for_others & MERCER_TAKES_DIM ? cli_dim_range(0, 0) : dims;
        mercer_fit_options with_dim = *options;
        with_dim.dim = request.dims[i].values[0];
        cli_check_method(session, with_dim);
    }
    if (session->given[OPTION_SEED] && request.protocol.type != MERCER_PROTOCOL_KFOLD &&
        !given.landmarks && !(taken & MERCER_TAKES_SEED))
        cli_wrong_usage(session, "--seed has no use here; it is for kfold, --landmarks and ica");
    cli_count(session, OPTION_TOP);
    return request;
}

/* A measuring call does no work, so a mistake in the last method need not wait for the first. */
static void check_later_methods(cli_session *session, const cli_experiment *experiment,
                                const eval_request *request) {
    session->context.measure = true;
    for (size_t i = 1; i < request->count; i++) {
        mercer_score score = {.dim = request->dims[i].values[0]};
        cli_check_options(session, mercer_evaluate(&session->context, request->options + i,
                                                   &experiment->data->samples,
                                                   &experiment->protocol, &score, 1));
    }
    session->context.measure = false;
}

/* ---- The command ----------------------------------------------------------------------------- */

void cli_evaluate(cli_session *session, const mercer_dataset *data, const mercer_dataset *test) {
    const eval_request request = read_request(session);
    cli_experiment experiment = {data, test ? test : data, request.protocol};
    experiment.protocol.test = test ? &test->samples : NULL;
    check_later_methods(session, &experiment, &request);

    cli_scores *methods = cli_allocate(request.count, sizeof *methods);
    for (size_t i = 0; i < request.count; i++)
        methods[i] = cli_score_method(session, &experiment, request.options[i], request.dims[i]);
    if (session->given[OPTION_PLOT]) {
        const char *title = session->argument_count ? session->arguments[0] : "Synthetic objects";
        cli_plot(session, session->given[OPTION_PLOT], &(cli_panel){title, methods, request.count},
                 1);
        cli_step_aside(session->given[OPTION_PLOT]);
    }
    cli_report_scores(session, &experiment, methods, request.count);
}

static void run_eval(cli_session *session) {
    read_request(session); /* so that a mistake is refused before the data is read */
    cli_output_kind(session, OPTION_PLOT, CLI_SVG, CLI_SVG);
    cli_guard_output(session, OPTION_PLOT, NULL);
    mercer_dataset data = cli_read_data(session, session->arguments[0], true), test = {0};
    cli_guard_output(session, OPTION_PLOT, &data);
    if (session->given[OPTION_TEST]) {
        test = cli_read_test(session, &data);
        cli_guard_output(session, OPTION_PLOT, &test);
    }
    cli_remark_on_uncropped_yale(&data);
    cli_evaluate(session, &data, session->given[OPTION_TEST] ? &test : NULL);
    mercer_dataset_free(&test);
    mercer_dataset_free(&data);
}

const cli_command cli_eval = {
    .name = "eval",
    .synopsis = "DATA [OPTION...]",
    .summary = "measure how well methods name samples that they have not seen",
    .description =
        "Fits on one part of DATA, names the rest, and prints the errors. --method takes\n"
        "a list, and --dim a list or a range (10,20,50 or 1:19). The default protocol is\n"
        "kfold:5. Nothing is learned from a probe.\n",
    .example = "eval photos/ --method pca,kpca --dim 10,20,50 --protocol first:5",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = TAKES(OPTION_PROTOCOL) | TAKES(OPTION_TEST) | TAKES(OPTION_TEST_LABELS) |
               TAKES(OPTION_TOP) | TAKES(OPTION_MISNAMED) | TAKES(OPTION_PLOT) | TAKES_DATA |
               TAKES_METHOD,
    .run = run_eval,
};
