/* mercer demo */
#include "cli/demo_images.h"
#include "cli/eval.h"
#include "cli/write.h"
#include "io/files.h"

#include <dirent.h>
#include <sys/stat.h>

enum { DEMO_IMAGES = DEMO_OBJECTS * DEMO_VIEWS };

#define DEMO_METHODS "pca,kpca,u2d-pca,u2d-kpca,b2d-kpca-1,fisher,auto"
#define DEMO_PROTOCOL "first:6"

static mercer_dataset generate(void) {
    uint8_t *pixels = cli_allocate(DEMO_IMAGES, DEMO_PIXELS);
    const char **labels = cli_allocate(DEMO_IMAGES, sizeof *labels);
    const char **names = cli_allocate(DEMO_IMAGES, sizeof *names);
    for (size_t i = 0; i < DEMO_IMAGES; i++) {
        demo_draw(i / DEMO_VIEWS, i % DEMO_VIEWS, pixels + i * DEMO_PIXELS);
        labels[i] = cli_format("object%zu", i / DEMO_VIEWS + 1);
        names[i] = cli_format("%s/%zu.pgm", labels[i], i % DEMO_VIEWS + 1);
    }
    const mercer_view values = {pixels, DEMO_IMAGES, DEMO_PIXELS, DEMO_PIXELS, MERCER_U8};
    return (mercer_dataset){
        .samples = {values, DEMO_SIDE, DEMO_SIDE, labels}, .names = names, .classes = DEMO_OBJECTS};
}

/* Generated classes must not replace, or mix with, someone's own images. */
static void require_empty(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            cli_fail("%s is not empty; --write needs a new or empty folder", folder);
    closedir(listing);
}

/* A folder that cannot be made shows when its first file cannot be written. */
static void write_images(cli_session *session, const mercer_dataset *data, const char *folder) {
    const uint8_t *pixels = data->samples.values.data;
    require_empty(folder);
    mkdir(folder, 0777);
    for (size_t i = 0; i < DEMO_IMAGES; i++) {
        const mercer_view image = {pixels + i * DEMO_PIXELS, DEMO_SIDE, DEMO_SIDE, 0, MERCER_U8};
        if (i % DEMO_VIEWS == 0)
            mkdir(cli_format("%s/%s", folder, data->samples.labels[i]), 0777);
        cli_check(session, mercer_pgm_write(&session->context,
                                            cli_format("%s/%s", folder, data->names[i]), image));
    }
    cli_note("wrote them to %s, as %s to %s", folder, data->names[0], data->names[DEMO_IMAGES - 1]);
}

static void run_demo(cli_session *session) {
    cli_output_kind(session, OPTION_PLOT, CLI_SVG, CLI_SVG);
    cli_guard_output(session, OPTION_PLOT, NULL);
    const mercer_dataset data = generate();
    cli_note("%d synthetic images at %dx%d: %d shaded objects on a turntable, %d views of each",
             DEMO_IMAGES, DEMO_SIDE, DEMO_SIDE, DEMO_OBJECTS, DEMO_VIEWS);
    if (session->given[OPTION_WRITE])
        write_images(session, &data, session->given[OPTION_WRITE]);
    session->given[OPTION_METHOD] = DEMO_METHODS;
    session->given[OPTION_PROTOCOL] = DEMO_PROTOCOL;
    cli_note("running: mercer eval IMAGES --protocol " DEMO_PROTOCOL " --method " DEMO_METHODS);
    cli_evaluate(session, &data, NULL);
    cli_note("the images are generated, so these figures say nothing about real photos");
}

const cli_command cli_demo = {
    .name = "demo",
    .synopsis = "[OPTION...]",
    .summary = "run eval on generated images",
    .description =
        "Draws shaded objects on a turntable, trains on six views of each, and names the\n"
        "other views with several methods. It needs no files.\n",
    .example = "demo --write objects/",
    .options = TAKES(OPTION_WRITE) | TAKES(OPTION_PLOT) | TAKES(OPTION_MISNAMED),
    .run = run_demo,
};
