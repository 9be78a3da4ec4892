/* mercer enroll */
#include "cli/model.h"
#include "cli/print.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* "enroll MODEL *.jpg" would otherwise name a person after the first photo, and
 * "enroll MODEL ann/ more/" after the first folder. */
static void refuse_forgotten_label(cli_session *session) {
    const char *label = session->arguments[1];
    if (!label[strspn(label, " \t\r\n")])
        cli_wrong_usage(session, "the label is empty");
    struct stat status;
    if (!strpbrk(label, "./") || stat(label, &status) != 0)
        return;
    if (strchr(label, '/') && S_ISDIR(status.st_mode))
        cli_wrong_usage(session, "the label comes before the images, and %s is a folder", label);
    mercer_matrix image;
    if (S_ISREG(status.st_mode) &&
        mercer_image_read(&session->context, label, 1, 1, &image) == MERCER_OK) {
        free(image.data);
        cli_wrong_usage(session, "the label comes before the images, and %s is an image", label);
    }
}

static void add_inputs(cli_session *session, const cli_model *model, mercer_buffer *out) {
    mercer_dataset inputs = cli_read_inputs(session, &model->info, 2);
    mercer_samples samples = inputs.samples;
    const char **labels = cli_allocate(samples.values.rows, sizeof *labels);
    for (size_t row = 0; row < samples.values.rows; row++)
        labels[row] = session->arguments[1];
    samples.labels = labels;
    cli_note("enrolling %zu sample%s as %s", samples.values.rows, cli_plural(samples.values.rows),
             session->arguments[1]);

    cli_start_clock(session);
    cli_check(session, mercer_enroll(&session->context, &model->model, &samples, out));
    cli_stop_clock(session);
    mercer_dataset_free(&inputs);
}

static void run_enroll(cli_session *session) {
    refuse_forgotten_label(session);
    cli_update_model(session, add_inputs);
}

const cli_command cli_enroll = {
    .name = "enroll",
    .synopsis = "MODEL LABEL IMAGE...",
    .summary = "add images of a new or known class to a model",
    .description =
        "Adds the images under LABEL and refits the model in place, without the original\n"
        "folder. Concurrent updates take turns; an interrupted one changes nothing.\n",
    .example = "enroll people.model 'Ann Lee' ann1.jpg ann2.jpg",
    .least_arguments = 3,
    .most_arguments = SIZE_MAX,
    .takes_label = true,
    .run = run_enroll,
};
