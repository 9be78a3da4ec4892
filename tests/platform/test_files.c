/* The file functions use malloc. Each of its calls can fail, and nothing leaks or is left behind.
 */
#include "io/files.h"
#include "platform/heap.h"
#include "platform/operations.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/mercer-files-XXXXXX";
static inputs *in;

static void write_text(const char *path, const char *text) {
    cr_assert_eq(mercer_file_write(NULL, path, text, strlen(text)), MERCER_OK);
}

static void set_up(void) {
#ifdef __APPLE__
    cr_skip_test("the linker cannot intercept malloc");
#endif
    in = inputs_new();
    inputs_fit(in, "pca");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    const char *const folders[] = {"flat", "nested", "nested/Ann", "nested/Bo"};
    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(mkdir(folders[i], 0700), 0);

    const char *const images[] = {"flat/Ann_1", "flat/Bo_1", "nested/Ann/1", "nested/Bo/1"};
    for (size_t i = 0; i < 4; i++) {
        const mercer_view image = {in->images[i], HEIGHT - i, WIDTH, 0, MERCER_U8};
        cr_assert_eq((i % 2 ? mercer_png_write : mercer_pgm_write)(NULL, images[i], image),
                     MERCER_OK);
    }
    write_text("list.txt", "flat/Ann_1;Ann\nflat/Bo_1;Bo\n");
    write_text("matrix.csv", "x,y\n1,2\n3,4\n");
    write_text("labels.txt", "Ann\nBo\nCy\n");
    cr_assert_eq(mercer_matrix_write(NULL, "matrix.npy", inputs_probes(in)), MERCER_OK);
    cr_assert_eq(mercer_model_save(NULL, "people.model", &in->model_bytes), MERCER_OK);
}

static void tear_down(void) {
    if (!in)
        return;
    inputs_free(in);
    char command[64];
    snprintf(command, sizeof command, "rm -r %s", folder);
    cr_expect_eq(system(command), 0);
}

TestSuite(files, .init = set_up, .fini = tear_down);

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *entries = opendir(path);
    if (!entries)
        abort();
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}

/* A call that also releases its result. */
typedef mercer_status file_call(mercer_context *context, const char *path);

static mercer_status write_matrix(mercer_context *context, const char *path) {
    return mercer_matrix_write(context, path, inputs_probes(in));
}

static mercer_status save_model(mercer_context *context, const char *path) {
    return mercer_model_save(context, path, &in->model_bytes);
}

static void fail_each_allocation(file_call *call, const char *path) {
    const size_t files = count_entries("."), descriptors = count_entries("/dev/fd");
    for (size_t refuse = 1;; refuse++) {
        mercer_context context = {0};
        heap_watch(refuse);
        const mercer_status status = call(&context, path);
        mercer_context_release(&context);
        const heap_usage usage = heap_unwatch();

        cr_expect_eq(usage.live, 0, "%s leaks when allocation %zu fails", path, refuse);
        cr_expect_eq(count_entries("."), files, "%s leaves a file behind", path);
        cr_expect_eq(count_entries("/dev/fd"), descriptors, "%s leaves a file open", path);
        if (usage.requests < refuse) {
            cr_expect_eq(status, MERCER_OK, "%s: %s", path, context.message);
            return;
        }
        const bool refused =
            status == MERCER_ERROR_MEMORY ||
            (status == MERCER_ERROR_IO && strstr(context.message, strerror(ENOMEM)));
        /* A writer has a second way to make its temporary file. */
        const bool writes = call == write_matrix || call == save_model;
        cr_expect(refused ? context.message[0] != '\0' : writes && status == MERCER_OK,
                  "%s, allocation %zu: status %d, \"%s\"", path, refuse, (int)status,
                  context.message);
    }
}

static mercer_status read_image(mercer_context *context, const char *path) {
    mercer_matrix image;
    const mercer_status status = mercer_image_read(context, path, 5, 6, &image);
    if (status == MERCER_OK)
        free(image.data);
    return status;
}

Test(files, images) {
    fail_each_allocation(read_image, "flat/Ann_1");
    fail_each_allocation(read_image, "flat/Bo_1");
}

Test(files, images_that_mercer_cannot_write) {
    if (system("(pamtogif <flat/Ann_1 >a.gif && ppmtobmp <flat/Ann_1 >a.bmp && cjpeg flat/Ann_1 "
               ">a.jpg && cjpeg -progressive flat/Ann_1 >progressive.jpg) 2>/dev/null") != 0)
        cr_skip_test("needs netpbm and cjpeg");
    const char *const paths[] = {"a.gif", "a.bmp", "a.jpg", "progressive.jpg"};
    for (size_t i = 0; i < 4; i++)
        fail_each_allocation(read_image, paths[i]);
}

static mercer_status read_matrix(mercer_context *context, const char *path) {
    mercer_matrix matrix;
    const mercer_status status = mercer_matrix_read(context, path, &matrix);
    if (status == MERCER_OK)
        free(matrix.data);
    return status;
}

Test(files, matrices) {
    fail_each_allocation(write_matrix, "matrix.npy");
    fail_each_allocation(read_matrix, "matrix.npy");
    fail_each_allocation(read_matrix, "matrix.csv");
    cr_assert_eq(system("gzip matrix.npy"), 0);
    fail_each_allocation(read_matrix, "matrix.npy.gz");
}

static mercer_status read_dataset(mercer_context *context, const char *path) {
    const mercer_dataset_options options = {.labels = strstr(path, ".npy") ? "labels.txt" : NULL};
    mercer_dataset dataset;
    const mercer_status status = mercer_dataset_read(context, path, &options, &dataset);
    if (status == MERCER_OK)
        mercer_dataset_free(&dataset);
    return status;
}

Test(files, datasets) {
    const char *const paths[] = {"flat", "nested", "list.txt", "matrix.npy"};
    for (size_t i = 0; i < 4; i++)
        fail_each_allocation(read_dataset, paths[i]);
}

static mercer_status load_model(mercer_context *context, const char *path) {
    mercer_model model;
    const mercer_status status = mercer_model_load(context, path, &model);
    if (status == MERCER_OK)
        mercer_model_unload(&model);
    return status;
}

Test(files, models) {
    fail_each_allocation(save_model, "people.model");
    fail_each_allocation(load_model, "people.model");
}
