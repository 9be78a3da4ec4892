/* Small seeded image sets, and evaluation that fails the test when it fails. */
#ifndef MERCER_TESTS_EVALUATE_SETS_H
#define MERCER_TESTS_EVALUATE_SETS_H

#include "support/support.h"

#include <criterion/criterion.h>

enum { MOST_ROWS = 96, MOST_PIXELS = 144, MOST_CLASSES = 8 };

/* `samples` points into the struct, which must stay where it is. */
typedef struct {
    uint8_t pixels[MOST_ROWS * MOST_PIXELS];
    const char *labels[MOST_ROWS];
    mercer_samples samples;
} image_set;

/* Noisy copies of a pattern per class, which overlap enough to be confused. Classes take turns. */
void draw_set(image_set *set, uint64_t seed, size_t rows, size_t classes, size_t side);

uint8_t *image_at(image_set *set, size_t row);

/* A copy of the rows whose flag is set. */
void select_rows(image_set *to, image_set *from, const bool *keep);

/* The fold in which each sample is a probe. */
void deal_folds(const mercer_samples *samples, mercer_protocol protocol, size_t *fold_of);

typedef struct {
    mercer_score score;
    mercer_outcome outcomes[MOST_ROWS];
} scored;

enum { MOST_LEVELS = 8 };

/* Fills one result per dimension. */
void evaluate(mercer_context *context, mercer_fit_options options, const mercer_samples *samples,
              mercer_protocol protocol, const size_t *dims, size_t count, scored *results);

#endif
