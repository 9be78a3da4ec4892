/* One model serves many threads. ThreadSanitizer runs these tests too. */
#include "platform/operations.h"

#include <criterion/criterion.h>
#include <pthread.h>

enum { THREADS = 8, ROUNDS = 20 };

typedef struct {
    const inputs *in;
    const mercer_match *expected;
    size_t pool; /* 0: a NULL context */
    size_t right;
} reader;

static void *predict_repeatedly(void *argument) {
    reader *self = argument;
    mercer_context context = {.threads = self->pool};
    for (size_t round = 0; round < ROUNDS; round++) {
        mercer_match matches[PROBES];
        if (mercer_predict(self->pool ? &context : NULL, &self->in->model, NULL,
                           inputs_probes(self->in), matches) != MERCER_OK)
            break;
        for (size_t i = 0; i < PROBES; i++)
            self->right += matches[i].label == self->expected[i].label &&
                           matches[i].distance == self->expected[i].distance;
    }
    mercer_context_release(&context);
    return NULL;
}

Test(threads, many_predict_from_one_model) {
    const char *const methods[] = {"pca", "kpca", "b2d-kpca-1", "auto"};
    inputs *in = inputs_new();
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
        inputs_fit(in, methods[m]);
        mercer_match expected[PROBES];
        cr_assert_eq(mercer_predict(NULL, &in->model, NULL, inputs_probes(in), expected),
                     MERCER_OK);

        pthread_t threads[THREADS];
        reader readers[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            readers[i] = (reader){in, expected, i % 3, 0};
            cr_assert_eq(pthread_create(&threads[i], NULL, predict_repeatedly, &readers[i]), 0);
        }
        for (size_t i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
            cr_expect_eq(readers[i].right, ROUNDS * PROBES, "%s, thread %zu", methods[m], i);
        }
    }
    inputs_free(in);
}

static void *get_variant(void *variant) {
    mercer_info info;
    if (mercer_get_info(NULL, &info) == MERCER_OK)
        *(const char **)variant = info.variant;
    return NULL;
}

/* Each test has a process of its own, so these calls race to describe the CPU. */
Test(threads, many_make_the_first_call) {
    pthread_t threads[THREADS];
    const char *variants[THREADS] = {0};
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, get_variant, &variants[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_expect(variants[i] != NULL && variants[i] == variants[0]);
    }
}
