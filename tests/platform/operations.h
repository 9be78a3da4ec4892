/* Every public operation that takes working memory, on small fixed inputs, so that a test can ask
 * the same of them all. */
#ifndef TESTS_PLATFORM_OPERATIONS_H
#define TESTS_PLATFORM_OPERATIONS_H

#include "mercer.h"

enum { CLASSES = 5, SAMPLES = 20, PROBES = 3, WIDTH = 12, HEIGHT = 14, PIXELS = WIDTH * HEIGHT };
enum { ORDER = 70, PAIRS = 4 };

typedef struct {
    uint8_t images[SAMPLES + PROBES][PIXELS];
    const char *labels[SAMPLES];
    double points[ORDER][PIXELS];
    double symmetric[ORDER][ORDER], definite[ORDER][ORDER];
    mercer_buffer gallery;

    /* Set by inputs_fit(). */
    mercer_fit_options options;
    mercer_buffer model_bytes;
    mercer_model model;
    mercer_matrix features;
} inputs;

/* Start from {0}. An operation fills the part that suits it. */
typedef struct {
    double numbers[ORDER * ORDER];
    mercer_neighbour neighbours[PROBES * PAIRS];
    mercer_match matches[PROBES];
    mercer_buffer gallery, model;
} outputs;

typedef struct {
    const char *name;
    mercer_status (*call)(mercer_context *context, const inputs *in, outputs *out);
} operation;

/* Both end with a row that has no name. The second needs inputs_fit(). */
extern const operation matrix_operations[], model_operations[];

inputs *inputs_new(void);
void inputs_fit(inputs *in, const char *method);
void inputs_free(inputs *in);
mercer_view inputs_probes(const inputs *in);
mercer_samples inputs_samples(const inputs *in);

/* Uses the gallery or model in `out`, if any, so that its other parts show what that holds. */
void outputs_exercise(const inputs *in, outputs *out);

/* Whether they differ by no more than rounding. */
bool outputs_agree(const outputs *a, const outputs *b);

/* Calls `check` for every operation, and for every method where that applies. */
typedef void operation_check(const operation *op, const inputs *in, const char *title);
void for_each_operation(operation_check *check);

#endif
