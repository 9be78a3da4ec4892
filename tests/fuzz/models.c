/* Whatever opens as a model must be safe to use. */
#include "recog/model.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_VALUES = 1 << 14 };

static void use_model(mercer_context *context, const mercer_model *model) {
    static mercer_real probe[MOST_VALUES], features[MOST_VALUES], sample[MOST_VALUES];
    mercer_model_info info;
    if (mercer_model_describe(context, model, &info) != MERCER_OK ||
        mercer_max(info.input_length, info.feature_length) > MOST_VALUES)
        return;
    const mercer_view probes = {probe, 1, info.input_length, 0, info.input_type};
    const mercer_matrix scores = {features, 1, info.feature_length, 0, MERCER_WIDE};
    mercer_match match;
    if (mercer_predict(context, model, NULL, probes, &match) == MERCER_OK)
        assert(strcmp(match.label, mercer_model_label(model, match.class_index)) == 0);
    if (mercer_transform(context, model, probes, scores) == MERCER_OK)
        mercer_reconstruct(context, model, mercer_view_of(scores),
                           (mercer_matrix){sample, 1, info.input_length, 0, MERCER_WIDE});

    const char *const label = "new";
    const mercer_samples added = {probes, info.width, info.height, &label};
    mercer_buffer out = {0};
    mercer_export(context, model, &out);
    mercer_buffer_free(context, &out);
    mercer_enroll(context, model, &added, &out);
    mercer_buffer_free(context, &out);
    if (info.classes > 0)
        mercer_remove(context, model, mercer_model_label(model, 0), &out);
    mercer_buffer_free(context, &out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void *copy = memcpy(malloc(size), data, size);
    if (size >= sizeof(mercer_model_header) && size % 8 == 0) { /* so that mutations get through */
        mercer_model_header *header = copy;
        header->size = size;
        header->checksum = mercer_model_checksum(copy, size);
    }
    mercer_context context = {.memory = 64 << 20};
    mercer_model model;
    if (mercer_model_open(&context, copy, size, &model) == MERCER_OK)
        use_model(&context, &model);
    mercer_context_release(&context);
    free(copy);
    return 0;
}
