/* Many threads predict from one model. A plain program, because Criterion cannot run under
 * ThreadSanitizer. Its argument is a folder of labelled images. */
#include "mercer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, ROUNDS = 10, PROBES = 3 };

typedef struct {
    const mercer_model *model;
    mercer_view probes;
    const mercer_match *expected;
    size_t pool; /* 0: a NULL context */
} reader;

static void require(bool condition, const char *failure) {
    if (!condition) {
        fprintf(stderr, "%s\n", failure);
        exit(EXIT_FAILURE);
    }
}

static void *make_first_call(void *argument) {
    mercer_info info;
    require(mercer_get_info(NULL, &info) == MERCER_OK, "the first call failed");
    return argument;
}

static void *predict_repeatedly(void *argument) {
    const reader *self = argument;
    mercer_context context = {.threads = self->pool};
    for (size_t round = 0; round < ROUNDS; round++) {
        mercer_match matches[PROBES];
        require(mercer_predict(self->pool ? &context : NULL, self->model, NULL, self->probes,
                               matches) == MERCER_OK,
                "a thread could not predict");
        for (size_t i = 0; i < PROBES; i++)
            require(matches[i].label == self->expected[i].label &&
                        matches[i].distance == self->expected[i].distance,
                    "a thread got another answer");
    }
    mercer_context_release(&context);
    return NULL;
}

static void race(void *(*task)(void *), reader shared) {
    pthread_t threads[THREADS];
    reader readers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        readers[i] = shared;
        readers[i].pool = i % 3;
        require(pthread_create(&threads[i], NULL, task, &readers[i]) == 0, "no thread");
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void share_model(mercer_context *context, const char *method,
                        const mercer_samples *samples) {
    const mercer_fit_options options = {.method = method};
    mercer_buffer bytes = {0};
    mercer_model model;
    mercer_match expected[PROBES];
    mercer_view probes = samples->values;
    probes.rows = PROBES;
    require(mercer_fit(context, &options, samples, &bytes) == MERCER_OK &&
                mercer_model_open(context, bytes.data, bytes.size, &model) == MERCER_OK &&
                mercer_predict(context, &model, NULL, probes, expected) == MERCER_OK,
            context->message);
    race(predict_repeatedly, (reader){&model, probes, expected, 0});
    mercer_buffer_free(context, &bytes);
}

int main(int argc, char **argv) {
    require(argc == 2, "name a folder of images");
    race(make_first_call, (reader){0}); /* which describes the CPU, once */

    mercer_context context = {.threads = 4};
    mercer_dataset images;
    require(mercer_dataset_read(&context, argv[1], NULL, &images) == MERCER_OK, context.message);
    require(images.samples.values.rows >= PROBES, "too few images");
    const char *const methods[] = {"pca", "kpca", "b2d-kpca-1", "auto"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        share_model(&context, methods[i], &images.samples);
    mercer_dataset_free(&images);
    mercer_context_release(&context);
    puts("all threads agree");
    return EXIT_SUCCESS;
}
