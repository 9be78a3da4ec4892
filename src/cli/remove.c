/* mercer remove */
#include "cli/model.h"

static void drop_class(cli_session *session, const cli_model *model, mercer_buffer *out) {
    cli_start_clock(session);
    cli_check(session, mercer_remove(&session->context, &model->model, session->arguments[1], out));
    cli_stop_clock(session);
}

static void run_remove(cli_session *session) {
    cli_update_model(session, drop_class);
    cli_note("removed %s from %s", session->arguments[1], session->arguments[0]);
}

const cli_command cli_remove = {
    .name = "remove",
    .synopsis = "MODEL LABEL",
    .summary = "take a class out of a model",
    .description =
        "Refits the model in place from the other classes, so that nothing derived from\n"
        "LABEL is left in the file. The last class cannot be removed.\n",
    .example = "remove people.model 'Ann Lee'",
    .least_arguments = 2,
    .most_arguments = 2,
    .takes_label = true,
    .run = run_remove,
};
