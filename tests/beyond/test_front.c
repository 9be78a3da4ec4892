/* The front ends against their definitions, written out in double precision. */
#include "beyond/sets.h"
#include "recog/front.h"

#include <stdlib.h>

enum { ALL = MERCER_FEATURES_PIXELS | MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION };

typedef struct {
    double *values;
    int width, height;
} plane;

static plane plane_new(int width, int height) {
    return (plane){kept((size_t)width * (size_t)height, sizeof(double)), width, height};
}

static double at(plane p, int x, int y) {
    x = x < 0 ? 0 : x >= p.width ? p.width - 1 : x;
    y = y < 0 ? 0 : y >= p.height ? p.height - 1 : y;
    return p.values[y * p.width + x];
}

static plane shrunk(const uint8_t *image, int width, int height) {
    int factor = 1;
    while (fmax(floor((double)width / factor), 1) * fmax(floor((double)height / factor), 1) > 6400)
        factor++;
    const plane p =
        plane_new(width < factor ? 1 : width / factor, height < factor ? 1 : height / factor);
    double peak = 0;
    for (int y = 0; y < height && y / factor < p.height; y++)
        for (int x = 0; x < width && x / factor < p.width; x++)
            peak = fmax(peak, p.values[y / factor * p.width + x / factor] += image[y * width + x]);
    for (int i = 0; i < p.width * p.height; i++)
        p.values[i] /= peak;
    return p;
}

static plane blurred(plane p, int sigma) {
    const plane out = plane_new(p.width, p.height);
    const int radius = 3 * sigma;
    double total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            const double weight = exp(-(dx * dx + dy * dy) / (2.0 * sigma * sigma));
            total += weight;
            for (int i = 0; i < p.width * p.height; i++)
                out.values[i] += weight * at(p, i % p.width + dx, i / p.width + dy);
        }
    for (int i = 0; i < p.width * p.height; i++)
        out.values[i] /= total;
    return out;
}

static plane equalised(plane fine, plane coarse) {
    const plane out = plane_new(fine.width, fine.height);
    const int area = fine.width * fine.height;
    double first = 0, second = 0;
    for (int i = 0; i < area; i++) {
        out.values[i] = fine.values[i] - coarse.values[i];
        first += pow(fabs(out.values[i]) + 1e-4, 0.1) / area;
    }
    first = pow(first, 10);
    for (int i = 0; i < area; i++)
        second += pow(fmin(10, (fabs(out.values[i]) + 1e-4) / first), 0.1) / area;
    for (int i = 0; i < area; i++)
        out.values[i] = 10 * tanh(out.values[i] / first / pow(second, 10) / 10);
    return out;
}

static plane histograms(plane p, int cell) {
    const int cols = (p.width + cell - 1) / cell, rows = (p.height + cell - 1) / cell;
    const int radius = 3 * cell / 2;
    const plane out = plane_new(cols * rows, 8);
    for (int i = 0; i < cols * rows * 8; i++) {
        const int cx = (p.width - 1 - (cols - 1) * cell) / 2 + i / 8 / rows * cell;
        const int cy = (p.height - 1 - (rows - 1) * cell) / 2 + i / 8 % rows * cell;
        const double across = cos(i % 8 * M_PI / 4), down = sin(i % 8 * M_PI / 4);
        for (int y = cy < radius ? 0 : cy - radius; y <= cy + radius && y < p.height; y++)
            for (int x = cx < radius ? 0 : cx - radius; x <= cx + radius && x < p.width; x++) {
                const double dx = at(p, x + 1, y) - at(p, x - 1, y);
                const double dy = at(p, x, y + 1) - at(p, x, y - 1);
                const double length = sqrt(dx * dx + dy * dy), along = dx * across + dy * down;
                const double away = (x - cx) * (x - cx) + (y - cy) * (y - cy);
                if (along > 0)
                    out.values[i] +=
                        exp(-away / (0.72 * cell * cell)) * length * pow(along / length, 8);
            }
        out.values[i] = sqrt(out.values[i]);
    }
    return out;
}

static double *append(double *to, plane p, double level, double offset) {
    const int count = p.width * p.height;
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += p.values[i] * p.values[i];
    for (int i = 0; i < count; i++)
        to[i] = fmin(fmax(offset + p.values[i] * level / sqrt(squares / count), 0), 255);
    return to + count;
}

/* Writes all three front ends, and returns their length. */
static size_t direct_features(const uint8_t *image, int width, int height, double *to) {
    const plane pixels = shrunk(image, width, height);
    const plane gamma = plane_new(pixels.width, pixels.height);
    const plane detail = plane_new(pixels.width, pixels.height);
    const int area = pixels.width * pixels.height, cell = (int)fmax(round(sqrt(area) / 12.5), 3);
    for (int i = 0; i < area; i++)
        gamma.values[i] = pow(pixels.values[i] + 1.0 / 256, 0.2);
    const plane fine = blurred(gamma, 1), band = equalised(fine, blurred(gamma, 2));
    for (int i = 0; i < area; i++)
        detail.values[i] = 2 * tanh(band.values[i] / 2);
    double *end = append(to, histograms(fine, cell), 48, 0);
    end = append(end, histograms(detail, cell), 68, 0);
    end = append(end, band, 48.0 / cell, 128);
    return (size_t)(append(end, pixels, 240.0 / cell, 0) - to);
}

typedef struct {
    mercer_step step;
    mercer_batch in, out;
} front_call;

static void front_body(mercer_job *job, void *argument) {
    const front_call *call = argument;
    mercer_front_apply(job, &call->step, call->in, call->out);
}

static mercer_array features_of(mercer_context *context, unsigned features, mercer_samples images) {
    const mercer_view in = images.values;
    front_call call = {.step = {.kind = MERCER_STEP_FRONT, .features = features}};
    call.in = mercer_batch_of(mercer_dense(in.data, in.rows, in.cols, in.type), images.width,
                              images.height);
    call.out = mercer_front_shape(&call.step, call.in, MERCER_F32);
    call.out.values.data = kept(in.rows, call.out.values.cols);
    cr_assert_eq(mercer_run(context, front_body, &call), MERCER_OK);
    return call.out.values;
}

Test(front, matches_the_definition_at_any_size_on_every_variant) {
    const int sizes[][2] = {{3, 2},   {23, 28},  {46, 56}, {17, 5},  {65, 33},
                            {80, 80}, {93, 113}, {200, 3}, {1, 7001}};
    uint64_t seed = 1;
    for (size_t s = 0; s < MERCER_COUNT(sizes); s++) {
        const int width = sizes[s][0], height = sizes[s][1];
        set image = set_new(1, 1, (size_t)width * (size_t)height, MERCER_U8);
        uint8_t *bytes = image.values;
        image.samples.width = (size_t)width;
        image.samples.height = (size_t)height;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                bytes[y * width + x] =
                    (uint8_t)(80 + 80 * sin(0.3 * x) * cos(0.2 * y) + 90 * random_fraction(&seed));
        double *expected = kept(image.samples.values.cols + 16, 16 * sizeof *expected);
        const size_t length = direct_features(bytes, width, height, expected);
        for (size_t v = 0; runnable_variant(v); v++) {
            mercer_context context = context_for(runnable_variant(v));
            const mercer_array found = features_of(&context, ALL, image.samples);
            double worst = 0;
            cr_assert_eq(found.cols, length);
            for (size_t i = 0; i < length; i++)
                worst = fmax(worst, fabs(mercer_get(found, 0, i) - expected[i]));
            cr_assert_leq(worst, 0.55, "%dx%d on %s: %g", width, height, runnable_variant(v)->name,
                          worst);
            mercer_context_release(&context);
        }
    }
}

Test(front, joined_front_ends_lie_side_by_side) {
    const set face = set_faces(1, 1, 2);
    const unsigned order[] = {MERCER_FEATURES_GRADIENTS, MERCER_FEATURES_ILLUMINATION,
                              MERCER_FEATURES_PIXELS};
    for (unsigned features = 1; features <= ALL; features++) {
        const mercer_array joined = features_of(NULL, features, face.samples);
        size_t offset = 0;
        for (size_t i = 0; i < MERCER_COUNT(order); i++) {
            if (!(features & order[i]))
                continue;
            const mercer_array part = features_of(NULL, order[i], face.samples);
            cr_assert_arr_eq(mercer_at(joined, 0, offset), part.data, part.cols);
            offset += part.cols;
        }
        cr_assert_eq(offset, joined.cols);
    }
}

Test(front, ignores_the_type_and_scale_of_the_input_and_the_thread_count) {
    const set faces = set_faces(5, 8, 3), narrow = set_as_floats(&faces, MERCER_F32);
    const set wide = set_as_floats(&faces, MERCER_F64);
    const mercer_array expected = features_of(NULL, ALL, faces.samples);
    for (size_t i = 0; i < wide.samples.values.rows * wide.samples.values.cols; i++)
        ((double *)wide.values)[i] *= 1e12;
    const mercer_array found[] = {features_of(NULL, ALL, narrow.samples),
                                  features_of(NULL, ALL, wide.samples)};
    int worst = 0;
    for (size_t k = 0; k < MERCER_COUNT(found); k++)
        for (size_t i = 0; i < expected.rows * expected.cols; i++)
            worst = (int)fmax(worst,
                              abs(((uint8_t *)found[k].data)[i] - ((uint8_t *)expected.data)[i]));
    cr_assert_leq(worst, 1);

    mercer_context context = {.threads = 3};
    cr_assert_arr_eq(features_of(&context, ALL, faces.samples).data, expected.data,
                     expected.rows * expected.cols);
    mercer_context_release(&context);
}

Test(front, a_flat_image_has_no_gradients_and_no_contrast) {
    const int greys[] = {0, 1, 77, 255};
    const set flat = set_faces(1, 1, 4);
    for (size_t g = 0; g < MERCER_COUNT(greys); g++) {
        memset(flat.values, greys[g], FACE_WIDTH * FACE_HEIGHT);
        const mercer_array gradients = features_of(NULL, MERCER_FEATURES_GRADIENTS, flat.samples);
        const mercer_array light = features_of(NULL, MERCER_FEATURES_ILLUMINATION, flat.samples);
        size_t wrong = 0;
        for (size_t i = 0; i < gradients.cols; i++)
            wrong += mercer_get(gradients, 0, i) != 0;
        for (size_t i = 0; i < light.cols; i++)
            wrong += mercer_get(light, 0, i) != 128;
        cr_assert_eq(wrong, 0, "grey %d", greys[g]);
    }
}

Test(front, a_step_that_does_not_fit_its_input_has_no_output) {
    const mercer_array row = mercer_dense(NULL, 1, 12, MERCER_U8);
    const struct {
        unsigned features;
        size_t width, height;
    } wrong[] = {{0, 3, 4}, {8, 3, 4}, {ALL, 0, 0}, {ALL, 4, 4}, {ALL, SIZE_MAX / 2 + 7, 2}};
    for (size_t i = 0; i < MERCER_COUNT(wrong); i++) {
        const mercer_step step = {.kind = MERCER_STEP_FRONT, .features = wrong[i].features};
        const mercer_batch in = mercer_batch_of(row, wrong[i].width, wrong[i].height);
        cr_assert_eq(mercer_front_shape(&step, in, MERCER_F32).values.cols, 0);
    }
}

Test(front, is_refused_for_vectors_and_negative_images) {
    const set faces = set_faces(3, 2, 5), floats = set_as_floats(&faces, MERCER_F32);
    const mercer_fit_options options = {.method = "pca", .features = MERCER_FEATURES_GRADIENTS};
    cr_assert_eq(misnamed(fitted(options, floats.samples), floats.samples), 0);
    ((float *)floats.values)[5 * FACE_WIDTH * FACE_HEIGHT + 7] = -0.01F;
    expect_refusal(options, floats.samples, "negative");
    expect_refusal(options, set_clouds(3, 2, 64, 0.1, 6).samples, "images");
}

Test(mirror, a_flipped_image_is_in_the_gallery) {
    const set faces = set_faces(4, 2, 7), flipped = set_faces(4, 2, 7);
    for (size_t i = 0; i < 8 * FACE_WIDTH * FACE_HEIGHT; i++)
        ((uint8_t *)flipped.values)[i] =
            ((uint8_t *)faces.values)[i + FACE_WIDTH - 1 - 2 * (i % FACE_WIDTH)];
    const set training[] = {faces, set_as_floats(&faces, MERCER_F64)};
    const set probes[] = {flipped, set_as_floats(&flipped, MERCER_F64)};
    for (size_t k = 0; k < MERCER_COUNT(training); k++) {
        const mercer_model model =
            fitted((mercer_fit_options){.mirror = true}, training[k].samples);
        const mercer_match *matches = predicted(model, probes[k].samples.values);
        cr_assert_eq(described(model).samples, 8);
        for (size_t i = 0; i < 8; i++) {
            cr_assert_eq(matches[i].sample, i);
            cr_assert_leq(matches[i].distance, 1e-6);
        }
    }
}
