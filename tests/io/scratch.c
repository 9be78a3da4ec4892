#include "scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

mercer_context context;
static char scratch[PATH_MAX], data_folder[PATH_MAX];

void scratch_enter(void) {
    const char *data = getenv("MERCER_DATA"), *temporary = getenv("TMPDIR");
    if (!data || !realpath(data, data_folder))
        data_folder[0] = '\0';
    snprintf(scratch, sizeof scratch, "%s/mercer-io-XXXXXX", temporary ? temporary : "/tmp");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_item(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void scratch_leave(void) {
    mercer_context_release(&context);
    nftw(scratch, remove_item, 8, FTW_DEPTH | FTW_PHYS);
}

static FILE *create(const char *path) {
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file, "%s", path);
    return file;
}

void put_bytes(const char *path, const void *data, size_t size) {
    FILE *file = create(path);
    fwrite(data, 1, size, file);
    fclose(file);
}

void put_flat(const char *path, size_t width, size_t height, uint8_t grey) {
    FILE *file = create(path);
    fprintf(file, "P5 %zu %zu 255\n", width, height);
    for (size_t i = 0; i < width * height; i++)
        putc(grey, file);
    fclose(file);
}

void put_scene(const char *path, size_t width, size_t height, size_t channels, unsigned maximum) {
    FILE *file = create(path);
    fprintf(file, "P%d\n%zu %zu\n%u\n", channels == 1 ? 5 : 6, width, height, maximum);
    uint64_t seed = width;
    for (size_t i = 0; i < width * height * channels; i++) {
        const size_t x = i / channels % width, y = i / channels / width, channel = i % channels;
        const uint64_t noise = mercer_random(&seed) % (y % 40 < 10 ? 65536 : 2000);
        const uint64_t wide = x % 50 > 35 ? 9000 : 311 * x + 523 * y * (channel + 1) + noise;
        const uint64_t sample = wide % 65536 * (maximum + 1) >> 16;
        if (maximum > 255)
            putc((int)(sample >> 8), file);
        putc((int)(sample & 255), file);
    }
    fclose(file);
}

void put_npy(const char *path, int version, const char *fields, const void *data, size_t size) {
    FILE *file = create(path);
    const int length = version == 1 ? 118 : 116;
    fprintf(file, "\x93NUMPY%c%c%c%c", version, 0, length, 0);
    if (version > 1)
        fwrite("\0", 1, 2, file);
    fprintf(file, "{%-*s}\n", length - 3, fields);
    fwrite(data, 1, size, file);
    fclose(file);
}

uint8_t *get_bytes(const char *path, size_t *size) {
    struct stat facts = {0};
    FILE *file = fopen(path, "rb");
    cr_assert(file && fstat(fileno(file), &facts) == 0, "%s", path);
    uint8_t *data = calloc((size_t)facts.st_size + 1, 1);
    *size = fread(data, 1, (size_t)facts.st_size, file);
    fclose(file);
    return data;
}

size_t count_files(const char *folder) {
    DIR *listing = opendir(folder);
    size_t count = 0;
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count - 2;
}

void shell(const char *format, ...) {
    char command[3 * PATH_MAX] = "exec 2>/dev/null; ";
    const size_t start = strlen(command);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + start, sizeof command - start, format, arguments);
    va_end(arguments);
    cr_assert_eq(system(command), 0, "%s", command);
}

void need_program(const char *name) {
    char command[100];
    snprintf(command, sizeof command, "command -v %s >/dev/null", name);
    if (system(command) != 0)
        cr_skip_test("%s is not installed", name);
}

const char *real_data(const char *name) {
    static char path[2 * PATH_MAX];
    if (!data_folder[0])
        cr_skip_test("MERCER_DATA is not set");
    snprintf(path, sizeof path, "%s/%s", data_folder, name);
    return path;
}
