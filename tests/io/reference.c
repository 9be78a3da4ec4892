#include "reference.h"

static double read_sample(FILE *file) {
    const int high = getc(file);
    return (high * 256 + getc(file)) / 257.0;
}

void expect_like_decoder(const char *path, const char *decoder, double levels) {
    shell("(%s) <'%s' | pamdepth 65535 >reference.pnm", decoder, path);
    FILE *file = fopen("reference.pnm", "rb");
    char kind[8] = "", size[32] = "", maximum[8] = "", expected_size[48];
    cr_assert(file && fgets(kind, sizeof kind, file) && fgets(size, sizeof size, file) &&
              fgets(maximum, sizeof maximum, file));
    mercer_matrix image;
    SUCCEEDS(mercer_image_read(&context, path, 0, 0, &image));
    snprintf(expected_size, sizeof expected_size, "%zu %zu\n", image.cols, image.rows);
    cr_assert_str_eq(size, expected_size, "%s", path);
    double worst = 0;
    for (size_t i = 0; i < image.rows * image.cols; i++) {
        double grey = read_sample(file);
        if (kind[1] == '6') {
            grey = 0.299 * grey + 0.587 * read_sample(file);
            grey += 0.114 * read_sample(file);
        }
        const double ours =
            value_at(mercer_view_of(image), i) * (image.type == MERCER_U8 ? 1 : 255);
        worst = fmax(worst, fabs(ours - (image.type == MERCER_U8 ? round(grey) : grey)));
    }
    cr_assert(worst <= levels, "%s is %g levels from %s", path, worst, decoder);
    free(image.data);
    fclose(file);
}

static bool reads_differently(const uint8_t *data, size_t size, mercer_matrix whole) {
    remove("damaged");
    put_bytes("damaged", data, size);
    mercer_matrix image;
    const mercer_status status = mercer_image_read(&context, "damaged", 0, 0, &image);
    if (status != MERCER_OK &&
        (status != MERCER_ERROR_FORMAT || !strstr(context.message, "damaged:")))
        cr_assert_fail("%s", context.message);
    const bool differs =
        image.data && (image.rows != whole.rows || image.cols != whole.cols ||
                       memcmp(image.data, whole.data, whole.rows * whole.cols) != 0);
    free(image.data);
    return differs;
}

void expect_damage_is_noticed(const char *path, bool checksummed) {
    mercer_matrix whole;
    SUCCEEDS(mercer_image_read(&context, path, 0, 0, &whole));
    size_t size = 0, misread = 0;
    uint8_t *data = get_bytes(path, &size);
    for (size_t i = 0; i < size; i++) {
        misread += reads_differently(data, i, whole);
        data[i] ^= (uint8_t)(1 << i % 8);
        misread += reads_differently(data, size, whole) && checksummed;
        data[i] ^= (uint8_t)(1 << i % 8);
    }
    cr_assert_eq(misread, 0, "%zu damaged copies of %s gave other pixels", misread, path);
    free(data);
    free(whole.data);
}
