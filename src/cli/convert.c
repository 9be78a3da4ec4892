/* mercer convert */
#include "cli/print.h"
#include "cli/write.h"

#include <stdlib.h>

static void run_convert(cli_session *session) {
    size_t width;
    size_t height;
    cli_size(session, &width, &height);
    const cli_file_kind kind =
        cli_output_kind(session, OPTION_OUTPUT, CLI_PGM | CLI_PNG | CLI_MATRIX, CLI_PGM);
    cli_guard_output(session, OPTION_OUTPUT, NULL);
    cli_reserve(session, width * height, "an image of that size", "lower --size");

    mercer_matrix image;
    cli_start_clock(session);
    cli_check(session,
              mercer_image_read(&session->context, session->arguments[0], width, height, &image));
    cli_stop_clock(session);

    cli_write(session, OPTION_OUTPUT, kind, mercer_view_of(image));
    cli_json_start(session);
    cli_report_output(session, mercer_view_of(image));
    cli_json_finish(session);
    free(image.data);
}

const cli_command cli_convert = {
    .name = "convert",
    .synopsis = "IMAGE -o OUT.pgm [--size WxH]",
    .summary = "write the grey pixels that the recogniser sees",
    .description =
        "Reads a PNM, PNG, GIF, BMP or JPEG file as upright grey, resizes it by area if\n"
        "asked, and writes PGM, or what the name asks for (.png, .npy, .csv).\n",
    .example = "convert new.jpg -o new.pgm --size 46x56",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_SIZE),
    .required = TAKES(OPTION_OUTPUT),
    .run = run_convert,
};
