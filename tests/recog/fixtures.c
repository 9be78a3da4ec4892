#include "fixtures.h"

#include "core/array.h"

#include <stdio.h>
#include <stdlib.h>

mercer_context context;

const char *const all_methods[16] = {
    "pca",    "kpca", "u2d-pca", "u2d-kpca", "b2d-pca-1", "b2d-pca-2", "b2d-kpca-1", "b2d-kpca-2",
    "2d2pca", "pc2a", "epc2a",   "spca",     "fisher",    "kfd",       "ica",        "auto"};

mercer_fit_options options_for(const char *method) {
    return (mercer_fit_options){method, .dim = strcmp(method, "ica") == 0 ? 11 : 0};
}

/* Blocks are chained from a global, so that a leak checker finds them. */
void *lasting(size_t count, size_t size) {
    static void *volatile newest;
    void **block = calloc(1, 2 * sizeof(double) + count * size);
    cr_assert_not_null(block);
    *block = newest;
    newest = block;
    return (double *)block + 2;
}

table new_table(size_t rows, size_t cols) {
    return (table){lasting(rows * cols, sizeof(double)), rows, cols};
}

table table_of(const double *values, size_t rows, size_t cols) {
    return table_from((mercer_view){values, rows, cols, 0, MERCER_F64});
}

table table_from(mercer_view view) {
    const table t = new_table(view.rows, view.cols);
    const mercer_array a = mercer_dense(view.data, view.rows, view.cols, view.type);
    for (size_t i = 0; i < t.rows * t.cols; i++)
        t.at[i] = mercer_get(a, 0, i) / (view.type == MERCER_U8 ? 255 : 1);
    return t;
}

mercer_view view_of(table t) {
    return (mercer_view){t.at, t.rows, t.cols, 0, MERCER_F64};
}

mercer_view narrowed(table t) {
    float *values = lasting(t.rows * t.cols, sizeof *values);
    for (size_t i = 0; i < t.rows * t.cols; i++)
        values[i] = (float)t.at[i];
    return (mercer_view){values, t.rows, t.cols, 0, MERCER_F32};
}

double row_distance(table a, size_t i, table b, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < a.cols; k++)
        sum += pow(a.at[i * a.cols + k] - b.at[j * b.cols + k], 2);
    return sqrt(sum);
}

static table all_distances(table a, table b) {
    const table out = new_table(a.rows, b.rows);
    for (size_t i = 0; i < a.rows * b.rows; i++)
        out.at[i] = row_distance(a, i / b.rows, b, i % b.rows);
    return out;
}

void assert_same_values(table a, table b, double tolerance, const char *what) {
    cr_assert(a.rows == b.rows && a.cols == b.cols, "%s: %zu x %zu, not %zu x %zu", what, a.rows,
              a.cols, b.rows, b.cols);
    double largest = 0;
    for (size_t i = 0; i < b.rows * b.cols; i++)
        largest = fmax(largest, fabs(b.at[i]));
    for (size_t i = 0; i < b.rows * b.cols; i++)
        if (!(fabs(a.at[i] - b.at[i]) <= tolerance * largest))
            cr_assert_fail("%s: entry %zu is %.12g, not %.12g", what, i, a.at[i], b.at[i]);
}

void assert_same_distances(table a, table b, table c, table d, double tolerance, const char *what) {
    cr_assert_eq(a.cols, c.cols, "%s: %zu features, not %zu", what, a.cols, c.cols);
    assert_same_values(all_distances(a, b), all_distances(c, d), tolerance, what);
}

/* A value below `range`, interpolated between random ones on a grid of 3 pixels. */
static size_t smooth_noise(uint64_t seed, size_t x, size_t y, size_t range) {
    size_t sum = 0;
    for (size_t corner = 0; corner < 4; corner++) {
        const size_t right = corner % 2, below = corner / 2;
        uint64_t state = seed << 20 | (y / 3 + below) << 10 | (x / 3 + right);
        sum += (size_t)(mercer_random(&state) % range) * (right ? x % 3 : 3 - x % 3) *
               (below ? y % 3 : 3 - y % 3);
    }
    return sum / 9;
}

mercer_samples portraits(size_t width, size_t height, size_t first_person, size_t people,
                         size_t first_shot, size_t shots) {
    const size_t count = people * shots, length = width * height;
    uint8_t *pixels = lasting(count, length);
    char **labels = lasting(count, sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        const size_t person = first_person + i / shots;
        uint64_t shot = (person + 1) << 16 | (first_shot + i % shots), grain = shot;
        labels[i] = lasting(24, 1);
        snprintf(labels[i], 24, "p%zu", person);
        for (size_t k = 0; k < length; k++)
            pixels[i * length + k] =
                (uint8_t)(20 + smooth_noise(person, k % width, k / width, 190) +
                          smooth_noise(shot, k % width, k / width, 30) + mercer_random(&grain) % 8);
    }
    return (mercer_samples){
        {pixels, count, length, 0, MERCER_U8}, width, height, (const char **)labels};
}

mercer_samples points(table t, const char *const *labels) {
    return (mercer_samples){view_of(t), 0, 0, labels};
}

mercer_samples rows_of(mercer_samples samples, const size_t *rows, size_t count) {
    const size_t bytes = samples.values.cols * mercer_type_size(samples.values.type);
    char *values = lasting(count, bytes);
    const char **labels = lasting(count, sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * bytes, (const char *)samples.values.data + rows[i] * bytes, bytes);
        labels[i] = samples.labels[rows[i]];
    }
    samples.values.data = values;
    samples.values.rows = count;
    samples.labels = labels;
    return samples;
}

void assert_refused(mercer_status status, mercer_status expected, const char *words) {
    cr_assert_eq(status, expected, "status %d for '%s': %s", status, words, context.message);
    cr_assert_not_null(strstr(context.message, words), "no '%s' in: %s", words, context.message);
}

mercer_model opened(mercer_buffer buffer) {
    void *copy = memcpy(lasting(buffer.size, 1), buffer.data, buffer.size);
    mercer_model model;
    ASSERT_OK(mercer_model_open(&context, copy, buffer.size, &model));
    mercer_buffer_free(&context, &buffer);
    return model;
}

mercer_model fitted(mercer_fit_options options, mercer_samples samples) {
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_fit(&context, &options, &samples, &buffer), MERCER_OK, "%s: %s",
                 options.method ? options.method : "default", context.message);
    return opened(buffer);
}

mercer_status fit_status(mercer_fit_options options, mercer_samples samples) {
    mercer_buffer buffer = {0};
    const mercer_status status = mercer_fit(&context, &options, &samples, &buffer);
    cr_assert_eq(buffer.data != NULL, status == MERCER_OK);
    mercer_buffer_free(&context, &buffer);
    return status;
}

mercer_model enrolled(mercer_model model, mercer_samples samples) {
    mercer_buffer buffer = {0};
    ASSERT_OK(mercer_enroll(&context, &model, &samples, &buffer));
    return opened(buffer);
}

mercer_model exported(mercer_model model) {
    mercer_buffer buffer = {0};
    ASSERT_OK(mercer_export(&context, &model, &buffer));
    return opened(buffer);
}

mercer_model_info described(mercer_model model) {
    mercer_model_info info;
    ASSERT_OK(mercer_model_describe(&context, &model, &info));
    return info;
}

static mercer_matrix matrix_of(table t) {
    return (mercer_matrix){t.at, t.rows, t.cols, 0, MERCER_F64};
}

table transformed(mercer_model model, mercer_view probes) {
    const table features = new_table(probes.rows, described(model).feature_length);
    ASSERT_OK(mercer_transform(&context, &model, probes, matrix_of(features)));
    return features;
}

table reconstructed(mercer_model model, mercer_view probes) {
    const table samples = new_table(probes.rows, probes.cols);
    ASSERT_OK(mercer_reconstruct(&context, &model, view_of(transformed(model, probes)),
                                 matrix_of(samples)));
    return samples;
}

mercer_match *predicted(mercer_model model, mercer_view probes, size_t top, double threshold) {
    mercer_match *matches = lasting(probes.rows * top, sizeof *matches);
    const mercer_predict_options options = {top, threshold};
    ASSERT_OK(mercer_predict(&context, &model, &options, probes, matches));
    return matches;
}

static double share_accepted(mercer_model model, mercer_samples probes, bool by_name) {
    const mercer_match *matches = predicted(model, probes.values, 1, 0);
    size_t count = 0;
    for (size_t i = 0; i < probes.values.rows; i++)
        count += matches[i].known && (!by_name || strcmp(matches[i].label, probes.labels[i]) == 0);
    return (double)count / (double)probes.values.rows;
}

double share_known(mercer_model model, mercer_samples probes) {
    return share_accepted(model, probes, false);
}

double share_named(mercer_model model, mercer_samples probes) {
    return share_accepted(model, probes, true);
}
