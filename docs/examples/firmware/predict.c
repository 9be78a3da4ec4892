/* Names probes with a model that stays in flash. */
#include "board.h"
#include "flash.h"

/* `mercer export` prints what a model needs. Kernel PCA on whole images needs under 3 KB. */
static unsigned char workspace[32 * 1024];
static mercer_context context = {.workspace = workspace, .workspace_size = sizeof workspace};

int main(void) {
    mercer_model model;
    board_require(&context, mercer_model_open(&context, people_model, people_model_size, &model));

    mercer_view probe = {NULL, 1, PIXELS, 0, MERCER_U8};
    mercer_match match;
    context.measure = true;
    board_require(&context, mercer_predict(&context, &model, NULL, probe, &match));
    context.measure = false;
    board_report("workspace", context.workspace_least);

    for (size_t i = 0; i < probe_count; i++) {
        probe.data = probe_images[i];
        board_require(&context, mercer_predict(&context, &model, NULL, probe, &match));
        board_report_match(&match);
    }
    return 0;
}
