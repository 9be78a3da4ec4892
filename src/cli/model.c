/* Loading, applying and updating models. */
#include "cli/model.h"

#include "cli/print.h"
#include "io/files.h"

static cli_model described(cli_session *session, mercer_model opened) {
    cli_model model = {.model = opened};
    cli_check(session, mercer_model_describe(&session->context, &model.model, &model.info));
    return model;
}

cli_model cli_load_model(cli_session *session) {
    mercer_model model;
    cli_check(session, mercer_model_load(&session->context, session->arguments[0], &model));
    return described(session, model);
}

cli_model cli_open_model(cli_session *session, const mercer_buffer *bytes) {
    mercer_model model;
    cli_check(session, mercer_model_open(&session->context, bytes->data, bytes->size, &model));
    return described(session, model);
}

mercer_dataset cli_read_inputs(cli_session *session, const mercer_model_info *info, size_t first) {
    mercer_dataset inputs;
    cli_check(session, mercer_inputs_read(&session->context, session->arguments + first,
                                          session->argument_count - first, info->width,
                                          info->height, &inputs));
    cli_bring_in(inputs.samples.values);
    if (inputs.skipped)
        cli_note("skipped %zu file%s that held no image", inputs.skipped,
                 cli_plural(inputs.skipped));
    return inputs;
}

static mercer_matrix result_rows(cli_session *session, const cli_model *model, size_t rows,
                                 size_t cols) {
    return cli_result(session, rows, cols, model->info.options.precision,
                      "give fewer inputs at a time");
}

mercer_matrix cli_features(cli_session *session, const cli_model *model, mercer_view samples) {
    const mercer_matrix out = result_rows(session, model, samples.rows, model->info.feature_length);
    cli_check(session, mercer_transform(&session->context, &model->model, samples, out));
    return out;
}

mercer_matrix cli_samples(cli_session *session, const cli_model *model, mercer_view features) {
    const mercer_matrix out = result_rows(session, model, features.rows, model->info.input_length);
    cli_check(session, mercer_reconstruct(&session->context, &model->model, features, out));
    return out;
}

typedef struct {
    cli_session *session;
    cli_model_change *change;
    mercer_buffer changed; /* outlives the update, which only borrows it */
} model_update;

static mercer_status run_change(mercer_context *context, const mercer_model *model, void *argument,
                                mercer_buffer *out) {
    (void)context;
    model_update *update = argument;
    const cli_model before = described(update->session, *model);
    update->change(update->session, &before, &update->changed);
    *out = update->changed;
    out->owned = false;
    return MERCER_OK;
}

void cli_update_model(cli_session *session, cli_model_change *change) {
    model_update update = {.session = session, .change = change};
    cli_check(session,
              mercer_model_update(&session->context, session->arguments[0], run_change, &update));
    const cli_model after = cli_open_model(session, &update.changed);
    cli_print_model(session, &after);
    mercer_buffer_free(&session->context, &update.changed);
}
