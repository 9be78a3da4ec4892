/* Trains kernel PCA on images in flash, then names probes, in 64 KB of RAM. */
#include "board.h"
#include "flash.h"

static _Alignas(8) unsigned char memory[53 * 1024];
static mercer_context context = {.workspace = memory, .workspace_size = sizeof memory};

int main(void) {
    const mercer_fit_options options = {.method = "kpca"};
    const mercer_samples samples = {
        {training_images, training_count, PIXELS, 0, MERCER_U8}, WIDTH, HEIGHT, training_labels};

    /* One buffer serves as the workspace, and then holds the model. */
    mercer_buffer bytes = {.data = memory, .capacity = sizeof memory};
    context.measure = true;
    board_require(&context, mercer_fit(&context, &options, &samples, &bytes));
    context.measure = false;
    board_report("workspace", context.workspace_least);
    board_require(&context, mercer_fit(&context, &options, &samples, &bytes));
    board_report("model", bytes.size);

    /* What the model leaves is the workspace from now on. */
    context.workspace = memory + bytes.size;
    context.workspace_size = sizeof memory - bytes.size;
    mercer_model model;
    board_require(&context, mercer_model_open(&context, bytes.data, bytes.size, &model));
    for (size_t i = 0; i < probe_count; i++) {
        const mercer_view probe = {probe_images[i], 1, PIXELS, 0, MERCER_U8};
        mercer_match match;
        board_require(&context, mercer_predict(&context, &model, NULL, probe, &match));
        board_report_match(&match);
    }
    return 0;
}
