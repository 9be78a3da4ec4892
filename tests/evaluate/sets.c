#include "evaluate/sets.h"

#include "recog/protocol.h"

static const char *const class_names[MOST_CLASSES] = {"a", "b", "c", "d", "e", "f", "g", "h"};

uint8_t *image_at(image_set *set, size_t row) {
    return set->pixels + row * set->samples.values.cols;
}

void draw_set(image_set *set, uint64_t seed, size_t rows, size_t classes, size_t side) {
    set->samples =
        (mercer_samples){{set->pixels, rows, side * side, 0, MERCER_U8}, side, side, set->labels};
    uint64_t noise = seed;
    for (size_t row = 0; row < rows; row++) {
        uint64_t pattern = 1000 * seed + 1 + row % classes;
        set->labels[row] = class_names[row % classes];
        for (size_t i = 0; i < side * side; i++)
            image_at(set, row)[i] = (uint8_t)(random_below(&pattern, 70) +
                                              random_below(&noise, 20 + 160 / (1 + i % 7)));
    }
}

void select_rows(image_set *to, image_set *from, const bool *keep) {
    to->samples = from->samples;
    to->samples.values.data = to->pixels;
    to->samples.labels = to->labels;
    size_t count = 0;
    for (size_t row = 0; row < from->samples.values.rows; row++) {
        if (!keep[row])
            continue;
        memcpy(image_at(to, count), image_at(from, row), from->samples.values.cols);
        to->labels[count++] = from->labels[row];
    }
    to->samples.values.rows = count;
}

typedef struct {
    const mercer_samples *samples;
    mercer_protocol protocol;
    size_t *fold_of;
} dealing;

static void deal(mercer_job *job, void *argument) {
    const dealing *call = argument;
    const mercer_plan plan = mercer_plan_make(job, call->samples, &call->protocol);
    if (mercer_live(job))
        memcpy(call->fold_of, plan.fold_of, call->samples->values.rows * sizeof *plan.fold_of);
}

void deal_folds(const mercer_samples *samples, mercer_protocol protocol, size_t *fold_of) {
    cr_assert_eq(mercer_run(NULL, deal, &(dealing){samples, protocol, fold_of}), MERCER_OK);
}

void evaluate(mercer_context *context, mercer_fit_options options, const mercer_samples *samples,
              mercer_protocol protocol, const size_t *dims, size_t count, scored *results) {
    mercer_score scores[MOST_LEVELS];
    for (size_t i = 0; i < count; i++)
        scores[i] = (mercer_score){.dim = dims[i], .outcomes = results[i].outcomes};
    cr_assert_eq(mercer_evaluate(context, &options, samples, &protocol, scores, count), MERCER_OK,
                 "%s: %s", options.method, context->message);
    for (size_t i = 0; i < count; i++)
        results[i].score = scores[i];
}
