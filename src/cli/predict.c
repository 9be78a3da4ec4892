/* mercer predict */
#include "cli/model.h"
#include "cli/print.h"
#include "io/picture.h"

cli_matches cli_match(cli_session *session, const cli_model *model, const mercer_dataset *inputs,
                      size_t usual_top) {
    const size_t top = cli_count(session, OPTION_TOP);
    const mercer_predict_options options = {
        .top = mercer_min(top ? top : usual_top, mercer_max(model->info.classes, 1)),
        .threshold = cli_non_negative(session, OPTION_THRESHOLD),
    };
    const mercer_view probes = inputs->samples.values;
    const size_t count = mercer_times(probes.rows, options.top);
    cli_reserve(session, mercer_times(count, sizeof(mercer_match)), "the list of matches",
                "lower --top");
    mercer_match *matches = cli_allocate(count, sizeof *matches);
    cli_check(session, mercer_predict(&session->context, &model->model, &options, probes, matches));
    const double given = options.threshold == CLI_ZERO ? 0 : options.threshold;
    return (cli_matches){matches, options.top,
                         options.threshold != 0 ? given : model->info.threshold};
}

static void json_match(const mercer_match *match) {
    cli_json_text("label", match->label);
    cli_json_real("distance", match->distance);
    cli_json_bool("known", match->known);
}

static void json_predictions(const mercer_dataset *inputs, const cli_matches *matches) {
    cli_json_real("threshold", matches->threshold);
    cli_json_list("predictions");
    for (size_t row = 0; row < inputs->samples.values.rows; row++) {
        const mercer_match *ranked = matches->matches + row * matches->top;
        cli_json_object(NULL);
        cli_json_text("input", inputs->names[row]);
        json_match(ranked);
        cli_json_list("matches");
        for (size_t rank = 0; rank < matches->top; rank++) {
            cli_json_object(NULL);
            json_match(&ranked[rank]);
            cli_json_close();
        }
        cli_json_close();
        cli_json_close();
    }
    cli_json_close();
}

void cli_print_matches(const cli_session *session, const mercer_dataset *inputs,
                       const cli_matches *matches) {
    if (session->json) {
        json_predictions(inputs, matches);
        return;
    }
    const bool ranked = matches->top > 1;
    cli_table table = {.alignment = ranked ? "lrlrl" : "llrl"};
    cli_titles(&table,
               ranked ? "input,rank,nearest,distance,verdict" : "input,nearest,distance,verdict");
    for (size_t i = 0; i < inputs->samples.values.rows * matches->top; i++) {
        const mercer_match *match = &matches->matches[i];
        const size_t rank = i % matches->top;
        cli_cell(&table, "%s", inputs->names[i / matches->top]);
        if (ranked)
            cli_cell(&table, "%zu", rank + 1);
        cli_cell(&table, "%s", match->label);
        cli_cell(&table, "%#.6g", match->distance);
        cli_cell(&table, "%s", rank ? "" : match->known ? "known" : "unknown");
    }
    cli_table_print(&table);
}

static void run_predict(cli_session *session) {
    /* One image takes less time than finding out how many threads are allowed. */
    if (session->argument_count == 2 && mercer_image_extension(session->arguments[1]) &&
        !session->given[OPTION_THREADS])
        session->context.threads = 1;
    cli_model model = cli_load_model(session);
    mercer_dataset inputs = cli_read_inputs(session, &model.info, 1);

    cli_start_clock(session);
    const cli_matches matches = cli_match(session, &model, &inputs, 1);
    cli_stop_clock(session);

    cli_json_start(session);
    cli_print_matches(session, &inputs, &matches);
    cli_json_finish(session);
    mercer_dataset_free(&inputs);
    mercer_model_unload(&model.model);
}

const cli_command cli_predict = {
    .name = "predict",
    .synopsis = "MODEL INPUT... [OPTION...]",
    .summary = "name images, or say that they are unknown",
    .description =
        "Prints each input's nearest class, the distance to it, and a verdict. An input\n"
        "is unknown if it is farther than the threshold, or unlike all training data.\n"
        "An INPUT is an image, a folder, a list of images or an array.\n",
    .example = "predict people.model new.jpg --top 3",
    .least_arguments = 2,
    .most_arguments = SIZE_MAX,
    .options = TAKES(OPTION_TOP) | TAKES(OPTION_THRESHOLD),
    .run = run_predict,
};
