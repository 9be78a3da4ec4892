#include "beyond/sets.h"

#include <stdio.h>
#include <stdlib.h>

double random_normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(1 - random_fraction(state)));
    return radius * cos(2 * M_PI * random_fraction(state));
}

/* Each test is a process. The list keeps its blocks in a leak checker's sight. */
void *kept(size_t count, size_t size) {
    static void *volatile blocks;
    void **block = calloc(count * size + 2 * sizeof(double), 1);
    if (!block)
        abort();
    *block = blocks;
    blocks = block;
    return (double *)block + 2;
}

set set_new(size_t classes, size_t each, size_t cols, mercer_type type) {
    enum { LABEL_SIZE = 24 };
    const size_t count = classes * each;
    void *values = kept(count * cols, mercer_type_size(type));
    const char **labels = kept(count, sizeof *labels);
    char *names = kept(classes, LABEL_SIZE);
    for (size_t i = 0; i < classes; i++)
        snprintf(names + i * LABEL_SIZE, LABEL_SIZE, "%zu", i);
    for (size_t i = 0; i < count; i++)
        labels[i] = names + i % classes * LABEL_SIZE;
    return (set){{{values, count, cols, 0, type}, 0, 0, labels}, values, classes};
}

set set_clouds(size_t classes, size_t each, size_t cols, double spread, uint64_t seed) {
    const set clouds = set_new(classes, each, cols, MERCER_F64);
    double *values = clouds.values;
    for (size_t i = 0; i < classes * each; i++) {
        uint64_t centre = 1000003 * (i % classes + 1);
        for (size_t j = 0; j < cols; j++)
            values[i * cols + j] = random_normal(&centre) + spread * random_normal(&seed);
    }
    return clouds;
}

static void draw_face(uint8_t *image, uint64_t person, uint64_t *seed) {
    enum { BLOBS = 30 };
    double plane[FACE_HEIGHT][FACE_WIDTH] = {{0}};
    const double dx = 0.5 * random_normal(seed), dy = 0.5 * random_normal(seed);
    for (size_t blob = 0; blob < BLOBS; blob++) {
        const double cx = FACE_WIDTH * random_fraction(&person) + dx;
        const double cy = FACE_HEIGHT * random_fraction(&person) + dy;
        const double height = (blob % 2 ? 50 : -50) * (1 + 0.2 * random_normal(seed));
        for (int y = 0; y < FACE_HEIGHT; y++)
            for (int x = 0; x < FACE_WIDTH; x++) {
                const double bump = 1 - ((x - cx) * (x - cx) + (y - cy) * (y - cy)) / 30;
                plane[y][x] += bump > 0 ? height * bump * bump : 0;
            }
    }
    const double gain = 0.8 + 0.2 * random_fraction(seed);
    for (size_t y = 0; y < FACE_HEIGHT; y++)
        for (size_t x = 0; x < FACE_WIDTH; x++) {
            const double value = gain * (130 + plane[y][x]) + 8 * random_fraction(seed);
            image[y * FACE_WIDTH + x] = (uint8_t)fmin(fmax(value, 0), 255);
        }
}

set set_faces(size_t classes, size_t each, uint64_t seed) {
    set faces = set_new(classes, each, FACE_WIDTH * FACE_HEIGHT, MERCER_U8);
    const uint64_t people = mercer_random(&seed);
    faces.samples.width = FACE_WIDTH;
    faces.samples.height = FACE_HEIGHT;
    for (size_t i = 0; i < classes * each; i++)
        draw_face((uint8_t *)faces.values + i * FACE_WIDTH * FACE_HEIGHT, people + i % classes,
                  &seed);
    return faces;
}

set set_as_floats(const set *from, mercer_type type) {
    const size_t count = from->samples.values.rows * from->samples.values.cols;
    set floats = *from;
    floats.samples.values.data = floats.values = kept(count, mercer_type_size(type));
    floats.samples.values.type = type;
    for (size_t i = 0; i < count; i++)
        mercer_set(mercer_dense(floats.values, 1, count, type), 0, i,
                   ((const uint8_t *)from->values)[i] / 255.0);
    return floats;
}

static size_t row_size(const set *from) {
    return from->samples.values.cols * mercer_type_size(from->samples.values.type);
}

mercer_samples set_rows(const set *from, size_t first, size_t count) {
    mercer_samples part = from->samples;
    part.values.data = (const char *)from->values + first * row_size(from);
    part.values.rows = count;
    part.labels += first;
    return part;
}

mercer_samples set_classes(const set *from, size_t first, size_t count, size_t each) {
    char *values = kept(count * each, row_size(from));
    const char **labels = kept(count * each, sizeof *labels);
    for (size_t i = 0; i < count * each; i++) {
        const mercer_samples row = set_rows(from, i / count * from->classes + first + i % count, 1);
        memcpy(values + i * row_size(from), row.values.data, row_size(from));
        labels[i] = row.labels[0];
    }
    mercer_samples part = from->samples;
    part.values.data = values;
    part.values.rows = count * each;
    part.labels = labels;
    return part;
}

static void swap_rows(const set *all, size_t a, size_t b) {
    const size_t size = row_size(all);
    unsigned char *bytes = all->values;
    for (size_t k = 0; k < size; k++) {
        const unsigned char held = bytes[a * size + k];
        bytes[a * size + k] = bytes[b * size + k];
        bytes[b * size + k] = held;
    }
}

void set_shuffle(const set *all, uint64_t *seed) {
    const size_t classes = all->classes, each = all->samples.values.rows / classes;
    for (size_t c = 0; c < classes; c++) {
        const size_t other = c + random_below(seed, classes - c);
        for (size_t k = 0; k < each; k++)
            swap_rows(all, k * classes + c, k * classes + other);
        for (size_t k = 0; k < each; k++)
            swap_rows(all, k * classes + c, (k + random_below(seed, each - k)) * classes + c);
    }
}

set set_orl(void) {
    enum { PEOPLE = 40, EACH = 10, WIDTH = 46, HEIGHT = 56, AREA = WIDTH * HEIGHT };
    const char *folder = getenv("MERCER_DATA");
    if (!folder)
        cr_skip_test("MERCER_DATA is not set");
    char path[4096];
    snprintf(path, sizeof path, "%s/orl", folder);
    mercer_dataset data;
    const mercer_dataset_options options = {.width = WIDTH, .height = HEIGHT};
    cr_assert_eq(mercer_dataset_read(NULL, path, &options, &data), MERCER_OK);
    cr_assert_eq(data.samples.values.rows, PEOPLE * EACH);
    set orl = set_new(PEOPLE, EACH, AREA, MERCER_U8);
    orl.samples.width = WIDTH;
    orl.samples.height = HEIGHT;
    for (size_t i = 0; i < PEOPLE * EACH; i++)
        memcpy((char *)orl.values + (i % EACH * PEOPLE + i / EACH) * AREA,
               (const char *)data.samples.values.data + i * AREA, AREA);
    mercer_dataset_free(&data);
    return orl;
}

mercer_model opened(mercer_buffer *buffer) {
    mercer_context context = {0};
    mercer_model model;
    const void *copy = memcpy(kept(buffer->size, 1), buffer->data, buffer->size);
    cr_assert_eq(mercer_model_open(&context, copy, buffer->size, &model), MERCER_OK, "%s",
                 context.message);
    mercer_buffer_free(&context, buffer);
    mercer_context_release(&context);
    return model;
}

mercer_model fitted(mercer_fit_options options, mercer_samples samples) {
    mercer_context context = {0};
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_fit(&context, &options, &samples, &buffer), MERCER_OK, "%s",
                 context.message);
    mercer_context_release(&context);
    return opened(&buffer);
}

mercer_model_info described(mercer_model model) {
    mercer_model_info info;
    cr_assert_eq(mercer_model_describe(NULL, &model, &info), MERCER_OK);
    return info;
}

mercer_match *predicted(mercer_model model, mercer_view probes) {
    mercer_match *matches = kept(probes.rows, sizeof *matches);
    cr_assert_eq(mercer_predict(NULL, &model, NULL, probes, matches), MERCER_OK);
    return matches;
}

double *transformed(mercer_model model, mercer_view probes) {
    const size_t length = described(model).feature_length;
    double *features = kept(probes.rows * length, sizeof *features);
    const mercer_matrix out = {features, probes.rows, length, 0, MERCER_F64};
    cr_assert_eq(mercer_transform(NULL, &model, probes, out), MERCER_OK);
    return features;
}

size_t misnamed(mercer_model model, mercer_samples probes) {
    const mercer_match *matches = predicted(model, probes.values);
    size_t errors = 0;
    for (size_t i = 0; i < probes.values.rows; i++)
        errors += strcmp(matches[i].label, probes.labels[i]) != 0;
    return errors;
}

void expect_refusal(mercer_fit_options options, mercer_samples samples, const char *words) {
    mercer_context context = {0};
    mercer_buffer buffer = {0};
    cr_assert_neq(mercer_fit(&context, &options, &samples, &buffer), MERCER_OK, "%s", words);
    cr_assert_not_null(strstr(context.message, words), "%s", context.message);
    mercer_context_release(&context);
}
