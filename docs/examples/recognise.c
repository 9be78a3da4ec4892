/* Trains on a folder of images, then names others: recognise FOLDER IMAGE... */
#include <mercer.h>
#include <stdio.h>
#include <stdlib.h>

static mercer_status name_image(mercer_context *context, const mercer_model *model,
                                const mercer_samples *training, const char *path) {
    mercer_matrix image;
    mercer_status status =
        mercer_image_read(context, path, training->width, training->height, &image);
    if (status != MERCER_OK)
        return status;

    /* A probe is one row, so the image's rows are laid end to end. */
    const mercer_view probe = {image.data, 1, image.rows * image.cols, 0, image.type};
    mercer_match match;
    status = mercer_predict(context, model, NULL, probe, &match);
    if (status == MERCER_OK)
        printf("%s: %s (%s)\n", path, match.label, match.known ? "known" : "unknown");
    free(image.data);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s FOLDER IMAGE...\n", argv[0]);
        return 2;
    }
    mercer_context context = {.threads = MERCER_ALL_THREADS};
    const mercer_dataset_options reading = {.max_pixels = 4096};
    mercer_dataset photos = {0};
    mercer_buffer bytes = {0};
    mercer_model model;

    mercer_status status = mercer_dataset_read(&context, argv[1], &reading, &photos);
    if (status == MERCER_OK)
        status = mercer_fit(&context, NULL, &photos.samples, &bytes);
    if (status == MERCER_OK)
        status = mercer_model_open(&context, bytes.data, bytes.size, &model);
    for (int i = 2; i < argc && status == MERCER_OK; i++)
        status = name_image(&context, &model, &photos.samples, argv[i]);
    if (status != MERCER_OK)
        fprintf(stderr, "%s\n", context.message);

    mercer_buffer_free(&context, &bytes);
    mercer_dataset_free(&photos);
    mercer_context_release(&context);
    return status == MERCER_OK ? 0 : 1;
}
