/* The report on a model that fit, enroll, remove and info print. */
#include "cli/model.h"
#include "cli/print.h"
#include "core/array.h"

enum { VALUES_SHOWN = 5, LABELS_SHOWN = 12 };

static double eigenvalue(const mercer_model_info *info, size_t index) {
    const mercer_view values = info->eigenvalues;
    return mercer_get(mercer_dense(values.data, 1, values.cols, values.type), 0, index);
}

static const char *repeating_options(const mercer_model_info *info) {
    const char *options = cli_fit_options_text(&info->options);
    return info->width ? cli_format("--size %zux%zu %s", info->width, info->height, options)
                       : options;
}

void cli_json_model(const cli_model *model) {
    const mercer_model_info *info = &model->info;
    cli_json_text("method", info->options.method);
    cli_json_whole("dim", info->options.dim);
    cli_json_text("options", repeating_options(info));
    if (info->options.kernel.sigma != 0)
        cli_json_real("sigma", info->options.kernel.sigma);
    cli_json_text("precision", mercer_type_name(info->options.precision));
    cli_json_text("input_type", mercer_type_name(info->input_type));
    cli_json_whole("width", info->width);
    cli_json_whole("height", info->height);
    cli_json_whole("input_length", info->input_length);
    cli_json_whole("feature_length", info->feature_length);
    cli_json_whole("samples", info->samples);
    cli_json_whole("enrolled", info->enrolled);
    cli_json_whole("classes", info->classes);
    cli_json_list("labels");
    for (size_t i = 0; i < info->classes; i++)
        cli_json_text(NULL, mercer_model_label(&model->model, i));
    cli_json_close();
    if (info->classes) {
        cli_json_real("threshold", info->threshold);
        cli_json_text("threshold_rule", info->threshold_rule);
    }
    cli_json_list("values");
    for (size_t i = 0; i < info->eigenvalues.cols; i++)
        cli_json_real(NULL, eigenvalue(info, i));
    cli_json_close();
    cli_json_bool("exported", info->exported);
    cli_json_whole("format", info->version);
    cli_json_whole("bytes", model->model.size);
}

static void add_samples(cli_table *table, const mercer_model_info *info) {
    const char *enrolled = info->enrolled ? cli_format(", %zu enrolled", info->enrolled) : "";
    const char *type = mercer_type_name(info->input_type);
    cli_cell(table, "samples");
    if (info->width)
        cli_cell(table, "%zu%s; %s images, each input resized to %zux%zu by area", info->samples,
                 enrolled, type, info->width, info->height);
    else
        cli_cell(table, "%zu%s; %s rows of length %zu", info->samples, enrolled, type,
                 info->input_length);
}

static void add_classes(cli_table *table, const cli_model *model) {
    const mercer_model_info *info = &model->info;
    cli_cell(table, "classes");
    if (!info->classes) {
        cli_cell(table, "none: the model can transform and reconstruct, but not predict");
        return;
    }
    const char *labels = mercer_model_label(&model->model, 0);
    for (size_t i = 1; i < mercer_min(info->classes, LABELS_SHOWN); i++)
        labels = cli_format("%s, %s", labels, mercer_model_label(&model->model, i));
    cli_cell(table, "%zu: %s%s", info->classes, labels,
             info->classes > LABELS_SHOWN ? ", ... (--json lists all)" : "");
    cli_cell(table, "threshold");
    cli_cell(table, "%.6g; %s", info->threshold, info->threshold_rule);
}

static void add_eigenvalues(cli_table *table, const mercer_model_info *info) {
    const size_t count = info->eigenvalues.cols;
    if (!count)
        return;
    const char *values = "";
    for (size_t i = 0; i < mercer_min(count, VALUES_SHOWN); i++)
        values = cli_format("%s%s%.6g", values, i ? ", " : "", eigenvalue(info, i));
    cli_cell(table, "eigenvalues");
    cli_cell(table, "%s%s", values, count > VALUES_SHOWN ? ", ..." : "");
}

void cli_print_model(const cli_session *session, const cli_model *model) {
    const mercer_model_info *info = &model->info;
    if (info->near_identity)
        cli_warn_of_narrow_kernel();
    if (session->json) {
        cli_json_start(session);
        cli_json_model(model);
        cli_json_close();
        return;
    }
    cli_table table = {.alignment = "ll"};
    cli_cell(&table, "options");
    cli_cell(&table, "%s", repeating_options(info));
    add_samples(&table, info);
    add_classes(&table, model);
    cli_cell(&table, "features");
    cli_cell(&table, "%zu", info->feature_length);
    add_eigenvalues(&table, info);
    cli_cell(&table, "file");
    cli_cell(&table, "%s, format %u%s", cli_bytes(model->model.size).text, info->version,
             info->exported ? ", exported for a device" : "");
    cli_table_print(&table);
}
