/* mercer transform and mercer reconstruct, which goes there and back. */
#include "cli/model.h"
#include "cli/print.h"
#include "cli/write.h"

static void map_inputs(cli_session *session, bool back) {
    cli_model model = cli_load_model(session);
    const bool pictures = back && model.info.width;
    const cli_file_kind kind = cli_output_kind(
        session, OPTION_OUTPUT, CLI_MATRIX | (pictures ? CLI_PGM | CLI_PNG : 0), CLI_MATRIX);
    mercer_dataset inputs = cli_read_inputs(session, &model.info, 1);
    cli_guard_output(session, OPTION_OUTPUT, &inputs);

    cli_start_clock(session);
    mercer_view result = mercer_view_of(cli_features(session, &model, inputs.samples.values));
    if (back)
        result = mercer_view_of(cli_samples(session, &model, result));
    cli_stop_clock(session);

    if (kind != CLI_MATRIX)
        result = (mercer_view){result.data, result.rows * model.info.height, model.info.width, 0,
                               result.type};
    cli_write(session, OPTION_OUTPUT, kind, result);
    cli_json_start(session);
    cli_report_output(session, result);
    if (session->json) {
        cli_json_list("inputs");
        for (size_t row = 0; row < inputs.samples.values.rows; row++)
            cli_json_text(NULL, inputs.names[row]);
        cli_json_close();
    }
    cli_json_finish(session);
    mercer_dataset_free(&inputs);
    mercer_model_unload(&model.model);
}

static void run_transform(cli_session *session) {
    map_inputs(session, false);
}

static void run_reconstruct(cli_session *session) {
    map_inputs(session, true);
}

const cli_command cli_transform = {
    .name = "transform",
    .synopsis = "MODEL INPUT... -o F.npy",
    .summary = "write the features of images or rows",
    .description = "Writes one row of features for each input, in order: for pca and kpca, the\n"
                   "scores. The file is NPY, or text if its name ends in .csv, .tsv or .txt.\n",
    .example = "transform people.model photos/ -o features.npy",
    .least_arguments = 2,
    .most_arguments = SIZE_MAX,
    .options = TAKES(OPTION_OUTPUT),
    .required = TAKES(OPTION_OUTPUT),
    .run = run_transform,
};

const cli_command cli_reconstruct = {
    .name = "reconstruct",
    .synopsis = "MODEL INPUT... -o OUT",
    .summary = "rebuild images or rows from their features",
    .description = "Maps each input to its features and back: exactly for linear methods, by\n"
                   "regression for the others. OUT is a matrix with a row for each input (.npy,\n"
                   ".csv; pixels in 0..1), or the images one below another (.png, .pgm).\n",
    .example = "reconstruct people.model new.jpg -o rebuilt.png",
    .least_arguments = 2,
    .most_arguments = SIZE_MAX,
    .options = TAKES(OPTION_OUTPUT),
    .required = TAKES(OPTION_OUTPUT),
    .run = run_reconstruct,
};
