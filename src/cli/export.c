/* mercer export */
#include "cli/model.h"
#include "cli/print.h"
#include "cli/write.h"
#include "io/files.h"

#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* people.model gives people_model. */
static const char *name_after(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    char *name =
        cli_format("%s%.*s_model", strspn(file, DIGITS) ? "n" : "", (int)strcspn(file, "."), file);
    for (char *letter = name; *letter; letter++)
        if (!strchr(NAME_CHARACTERS, *letter))
            *letter = '_';
    return name;
}

static const char *array_name(const cli_session *session) {
    const char *name = session->given[OPTION_NAME];
    if (!name)
        return name_after(session->arguments[0]);
    if (session->given[OPTION_BINARY])
        cli_wrong_usage(session, "--name is for C output, not for --binary");
    if (strspn(name, DIGITS) || name[strspn(name, NAME_CHARACTERS)])
        cli_wrong_usage(session, "--name accepts a C identifier, not '%s'", name);
    return name;
}

/* What one prediction needs with the portable kernels, which are a microcontroller's. */
static size_t device_workspace(const cli_model *model) {
    mercer_context device = {.isa = MERCER_ISA_GENERIC, .measure = true};
    const mercer_model_info *info = &model->info;
    const mercer_view probe = {NULL, 1, info->input_length, 0,
                               info->input_type == MERCER_U8 ? MERCER_U8 : MERCER_F32};
    const mercer_matrix features = {NULL, 1, info->feature_length, 0, MERCER_F32};
    if ((info->classes ? mercer_predict(&device, &model->model, NULL, probe, NULL)
                       : mercer_transform(&device, &model->model, probe, features)) != MERCER_OK)
        cli_fail("%s", device.message);
    return device.workspace_least;
}

/* Labels appear only as the array's numbers, so none can become code. */
static void print_source(FILE *stream, const char *name, const cli_model *model, size_t workspace) {
    enum { BYTES_PER_LINE = 16 };
    const mercer_model_info *info = &model->info;
    const unsigned char *bytes = model->model.data;
    const size_t size = model->model.size;
    fprintf(stream,
            "/* Written by mercer export. Open it with mercer_model_open().\n"
            " * It holds recoverable training data. */\n"
            "#include <stddef.h>\n\n"
            "enum {\n"
            "    %s_width = %zu, /* of an input image; 0 for plain rows */\n"
            "    %s_height = %zu,\n"
            "    %s_workspace = %zu /* bytes for one prediction */\n"
            "};\n\n"
            "extern const size_t %s_size;\nconst size_t %s_size = %zu;\n\n"
            "extern const unsigned char %s[%zu];\n"
            "#if defined(__GNUC__)\n__attribute__((aligned(8)))\n"
            "#elif defined(__cplusplus)\nalignas(8)\n#else\n_Alignas(8)\n#endif\n"
            "const unsigned char %s[%zu] = {",
            name, info->width, name, info->height, name, workspace, name, name, size, name, size,
            name, size);
    for (size_t i = 0; i < size; i++) {
        static const char digits[] = "0123456789abcdef";
        const char number[] = {' ', '0', 'x', digits[bytes[i] >> 4], digits[bytes[i] & 15], ','};
        if (i % BYTES_PER_LINE == 0)
            fputs("\n   ", stream);
        fwrite(number, 1, sizeof number, stream);
    }
    fputs("\n};\n", stream);
}

static void write_export(cli_session *session, const char *name, const cli_model *model,
                         size_t workspace) {
    const char *path = session->given[OPTION_OUTPUT];
    if (!path) {
        print_source(stdout, name, model, workspace);
        return;
    }
    mercer_output_file file;
    cli_check(session, mercer_file_create(&session->context, path, &file));
    if (session->given[OPTION_BINARY])
        fwrite(model->model.data, 1, model->model.size, file.stream);
    else
        print_source(file.stream, name, model, workspace);
    cli_check(session, mercer_file_commit(&session->context, &file));
    cli_step_aside(path);
}

static void report(const cli_session *session, size_t flash, size_t workspace) {
    if (session->json) {
        cli_json_start(session);
        cli_json_text("output", session->given[OPTION_OUTPUT]);
        cli_json_whole("flash_bytes", flash);
        cli_json_whole("workspace_bytes", workspace);
        cli_json_finish(session);
    } else {
        fprintf(session->given[OPTION_OUTPUT] ? stdout : stderr,
                "flash      %zu bytes, besides the code\nworkspace  %zu bytes for one prediction\n",
                flash, workspace);
    }
    cli_note("the export holds recoverable training images or samples");
}

static void run_export(cli_session *session) {
    const cli_file_kind kind = session->given[OPTION_BINARY] ? CLI_MODEL : CLI_SOURCE;
    cli_output_kind(session, OPTION_OUTPUT, kind, kind);
    const char *name = array_name(session);
    if (!session->given[OPTION_OUTPUT] && (session->json || session->given[OPTION_BINARY]))
        cli_wrong_usage(session, "--json and --binary need --output PATH");
    cli_guard_output(session, OPTION_OUTPUT, NULL);
    cli_model model = cli_load_model(session);

    mercer_buffer bytes = {0};
    cli_start_clock(session);
    cli_check(session, mercer_export(&session->context, &model.model, &bytes));
    cli_stop_clock(session);

    const cli_model exported = cli_open_model(session, &bytes);
    const size_t workspace = device_workspace(&exported);
    write_export(session, name, &exported, workspace);
    report(session, bytes.size, workspace);
    mercer_buffer_free(&session->context, &bytes);
    mercer_model_unload(&model.model);
}

const cli_command cli_export = {
    .name = "export",
    .synopsis = "MODEL [-o FILE.c] [OPTION...]",
    .summary = "write a model as a C array for a device's flash",
    .description = "Writes the model in f32, with only what prediction needs, as a const C array,\n"
                   "and prints the flash and workspace that it takes. Without -o the C text goes\n"
                   "to standard output.\n",
    .example = "export people.model -o people.c --name people",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_NAME) | TAKES(OPTION_BINARY),
    .run = run_export,
};
