/* What the commands that use a model share. */
#ifndef MERCER_CLI_MODEL_H
#define MERCER_CLI_MODEL_H

#include "cli/cli.h"

typedef struct {
    mercer_model model;
    mercer_model_info info;
} cli_model;

/* The model that the first argument names. Release with mercer_model_unload(). */
cli_model cli_load_model(cli_session *session);

/* A model that a call has just written. */
cli_model cli_open_model(cli_session *session, const mercer_buffer *bytes);

/* The arguments from `first` on, as one set at the model's size. */
mercer_dataset cli_read_inputs(cli_session *session, const mercer_model_info *info, size_t first);

/* mercer_transform() into a new result. */
mercer_matrix cli_features(cli_session *session, const cli_model *model, mercer_view samples);

/* mercer_reconstruct() into a new result. */
mercer_matrix cli_samples(cli_session *session, const cli_model *model, mercer_view features);

/* The whole report on a model, as a table or as JSON. */
void cli_print_model(const cli_session *session, const cli_model *model);

/* Its members, for a JSON object that is open. */
void cli_json_model(const cli_model *model);

/* Changes the first argument's model in place, under its lock, and describes the result. `change`
 * fills `out`. */
typedef void cli_model_change(cli_session *session, const cli_model *model, mercer_buffer *out);
void cli_update_model(cli_session *session, cli_model_change *change);

typedef struct {
    const mercer_match *matches; /* `top` for each input */
    size_t top;
    double threshold;
} cli_matches;

/* mercer_predict() with --top (or else `usual_top`) and --threshold. */
cli_matches cli_match(cli_session *session, const cli_model *model, const mercer_dataset *inputs,
                      size_t usual_top);

/* As a table, or as members of the open JSON object. */
void cli_print_matches(const cli_session *session, const mercer_dataset *inputs,
                       const cli_matches *matches);

#endif
