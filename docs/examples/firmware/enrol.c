/* Adds the person in the first camera frame to a model in flash, then names every frame. */
#include "board.h"
#include "flash.h"

enum { MARGIN = 4, CROP_WIDTH = FRAME_WIDTH - 2 * MARGIN, CROP_HEIGHT = FRAME_HEIGHT - 2 * MARGIN };

static _Alignas(8) unsigned char memory[48 * 1024];
static mercer_context context = {.workspace = memory, .workspace_size = sizeof memory};

/* Crops and shrinks a frame a row at a time, as a camera delivers it. */
static mercer_view capture(size_t frame) {
    static uint8_t image[PIXELS];
    uint32_t sums[CROP_WIDTH];
    const mercer_rectangle crop = {MARGIN, MARGIN, CROP_WIDTH, CROP_HEIGHT};
    const mercer_matrix out = {image, HEIGHT, WIDTH, 0, MERCER_U8};
    mercer_resizer resizer;
    board_require(&context, mercer_resizer_start(&resizer, crop, out, sums));
    for (const uint8_t *row = frame_images[frame]; !mercer_resizer_push(&resizer, row);)
        row += FRAME_WIDTH;
    return (mercer_view){image, 1, PIXELS, 0, MERCER_U8};
}

int main(void) {
    mercer_model model;
    board_require(&context, mercer_model_open(&context, people_model, people_model_size, &model));

    const char *const label = "newcomer";
    const mercer_samples newcomer = {capture(0), WIDTH, HEIGHT, &label};
    mercer_buffer bytes = {.data = memory, .capacity = sizeof memory};
    context.measure = true;
    board_require(&context, mercer_enroll(&context, &model, &newcomer, &bytes));
    context.measure = false;
    board_report("workspace", context.workspace_least);
    board_require(&context, mercer_enroll(&context, &model, &newcomer, &bytes));
    board_report("model", bytes.size);

    /* The new model is at the start of the memory. A product would now write it to flash. */
    context.workspace = memory + bytes.size;
    context.workspace_size = sizeof memory - bytes.size;
    board_require(&context, mercer_model_open(&context, bytes.data, bytes.size, &model));
    for (size_t frame = 0; frame < frame_count; frame++) {
        mercer_match match;
        board_require(&context, mercer_predict(&context, &model, NULL, capture(frame), &match));
        board_report_match(&match);
    }
    return 0;
}
