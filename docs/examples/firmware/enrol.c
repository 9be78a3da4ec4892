/* Adds the person in the first camera frame to a model in flash, then names every frame. */
#include "board.h"
#include "flash.h"

enum { MARGIN = 4, CROP_WIDTH = FRAME_WIDTH - 2 * MARGIN, CROP_HEIGHT = FRAME_HEIGHT - 2 * MARGIN };

static _Alignas(8) unsigned char new_model[20 * 1024];
static unsigned char workspace[36 * 1024];
static mercer_context context = {.workspace = workspace, .workspace_size = sizeof workspace};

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
    mercer_buffer bytes = {.data = new_model, .capacity = sizeof new_model};
    board_require(&context, mercer_enroll(&context, &model, &newcomer, &bytes));
    board_require(&context, mercer_model_open(&context, bytes.data, bytes.size, &model));
    board_report("model", bytes.size);

    for (size_t frame = 0; frame < frame_count; frame++) {
        mercer_match match;
        board_require(&context, mercer_predict(&context, &model, NULL, capture(frame), &match));
        board_report_match(&match);
    }
    return 0;
}
