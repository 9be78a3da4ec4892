#include "platform/operations.h"

#include "core/numbers.h"
#include "recog/method.h"

#include <criterion/criterion.h>
#include <stdio.h>

static const char *const class_names[CLASSES] = {"Ann", "Bo", "Cy", "Di", "Ed"};

/* Stripes whose direction gives the class, with noise. */
static void draw(uint8_t *image, size_t class_index, uint64_t *random) {
    const double angle = 0.6 * (double)class_index;
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            const double wave = sin(cos(angle) * (double)x + sin(angle) * (double)y);
            image[y * WIDTH + x] = (uint8_t)(100 + 80 * wave + 60 * mercer_random_unit(random));
        }
}

inputs *inputs_new(void) {
    inputs *in = calloc(1, sizeof *in);
    if (!in)
        abort();
    uint64_t random = 1;
    for (size_t i = 0; i < SAMPLES + PROBES; i++)
        draw(in->images[i], i % CLASSES, &random);
    for (size_t i = 0; i < SAMPLES; i++)
        in->labels[i] = class_names[i % CLASSES];
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t j = 0; j < PIXELS; j++)
            in->points[i][j] = mercer_random_unit(&random);
        for (size_t j = 0; j <= i; j++)
            in->symmetric[i][j] = in->symmetric[j][i] = mercer_random_unit(&random) - 0.5;
        in->definite[i][i] = 1 + mercer_random_unit(&random);
    }
    cr_assert_eq(
        mercer_gallery_pack(NULL, NULL, inputs_samples(in).values, MERCER_F64, &in->gallery),
        MERCER_OK);
    return in;
}

mercer_view inputs_probes(const inputs *in) {
    return (mercer_view){in->images[SAMPLES], PROBES, PIXELS, 0, MERCER_U8};
}

mercer_samples inputs_samples(const inputs *in) {
    return (mercer_samples){{in->images, SAMPLES, PIXELS, 0, MERCER_U8}, WIDTH, HEIGHT, in->labels};
}

static void forget_model(inputs *in) {
    mercer_buffer_free(NULL, &in->model_bytes);
    in->model_bytes = (mercer_buffer){0};
    free(in->features.data);
}

void inputs_fit(inputs *in, const char *method) {
    forget_model(in);
    mercer_context context = {0};
    const mercer_samples samples = inputs_samples(in);
    in->options = (mercer_fit_options){.method = method, .precision = MERCER_F64};
    cr_assert_eq(mercer_fit(&context, &in->options, &samples, &in->model_bytes), MERCER_OK,
                 "%s: %s", method, context.message);
    cr_assert_eq(mercer_model_open(NULL, in->model_bytes.data, in->model_bytes.size, &in->model),
                 MERCER_OK);

    mercer_model_info info;
    cr_assert_eq(mercer_model_describe(NULL, &in->model, &info), MERCER_OK);
    in->features = (mercer_matrix){calloc(PROBES * info.feature_length, sizeof(double)), PROBES,
                                   info.feature_length, 0, MERCER_F64};
    cr_assert_eq(mercer_transform(NULL, &in->model, inputs_probes(in), in->features), MERCER_OK);
    mercer_context_release(&context);
}

void inputs_free(inputs *in) {
    forget_model(in);
    mercer_buffer_free(NULL, &in->gallery);
    free(in);
}

void outputs_exercise(const inputs *in, outputs *out) {
    if (out->gallery.size > 0) {
        const mercer_matrix gram = {out->numbers, PROBES, SAMPLES, 0, MERCER_F64};
        cr_assert_eq(mercer_gram_gallery(NULL, inputs_probes(in), &out->gallery, gram), MERCER_OK);
    }
    if (out->model.size > 0) {
        mercer_model model;
        cr_assert_eq(mercer_model_open(NULL, out->model.data, out->model.size, &model), MERCER_OK);
        cr_assert_eq(mercer_predict(NULL, &model, NULL, inputs_probes(in), out->matches),
                     MERCER_OK);
    }
}

/* Loose enough for an export, which is f32. */
static bool close_to(double a, double b) {
    return fabs(a - b) <= 1e-4 * fmax(1, fabs(b));
}

bool outputs_agree(const outputs *a, const outputs *b) {
    bool same = true;
    for (size_t i = 0; i < MERCER_COUNT(a->numbers); i++)
        same = same && close_to(a->numbers[i], b->numbers[i]);
    for (size_t i = 0; i < MERCER_COUNT(a->neighbours); i++)
        same = same && a->neighbours[i].index == b->neighbours[i].index &&
               close_to(a->neighbours[i].distance, b->neighbours[i].distance);
    for (size_t i = 0; i < MERCER_COUNT(a->matches); i++)
        same = same && a->matches[i].class_index == b->matches[i].class_index &&
               close_to(a->matches[i].distance, b->matches[i].distance);
    return same;
}

void for_each_operation(operation_check *check) {
    inputs *in = inputs_new();
    for (const operation *op = matrix_operations; op->name; op++)
        check(op, in, op->name);
    for (const mercer_method *method = mercer_methods; method->name; method++) {
        inputs_fit(in, method->name);
        for (const operation *op = model_operations; op->name; op++) {
            char title[80];
            snprintf(title, sizeof title, "%s with %s", op->name, method->name);
            check(op, in, title);
        }
    }
    inputs_free(in);
}
