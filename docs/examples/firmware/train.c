/* Trains kernel PCA on images in flash, then names probes, in 64 KB of RAM. */
#include "board.h"
#include "flash.h"

static _Alignas(8) unsigned char memory[57 * 1024];
static mercer_context context;

int main(void) {
    const mercer_fit_options options = {.method = "kpca", .dim = 20};
    const mercer_samples samples = {
        {training_images, training_count, PIXELS, 0, MERCER_U8}, WIDTH, HEIGHT, training_labels};

    mercer_buffer bytes = {0};
    context.measure = true;
    board_require(&context, mercer_fit(&context, &options, &samples, &bytes));
    context.measure = false;
    board_report("model", bytes.size);
    board_report("workspace", context.workspace_least);
    if (bytes.size >= sizeof memory)
        return 1;

    /* The model takes the front of the memory, and the workspace the rest. */
    bytes.data = memory;
    bytes.capacity = bytes.size;
    context.workspace = memory + bytes.capacity;
    context.workspace_size = sizeof memory - bytes.capacity;
    board_require(&context, mercer_fit(&context, &options, &samples, &bytes));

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
