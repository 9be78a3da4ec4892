/* Generated sample sets, and short forms of the public calls that fail the test on an error. */
#ifndef MERCER_TESTS_BEYOND_SETS_H
#define MERCER_TESTS_BEYOND_SETS_H

#include "support/support.h"

#include <criterion/criterion.h>

/* Row i is of class i % classes, so the first k * classes rows hold k of each. */
typedef struct {
    mercer_samples samples;
    void *values;
    size_t classes;
} set;

enum { FACE_WIDTH = 32, FACE_HEIGHT = 36 };

double random_normal(uint64_t *state);

/* Zeroed memory that lasts until the test ends. */
void *kept(size_t count, size_t size);

/* Zeroed samples, labelled "0", "1"... */
set set_new(size_t classes, size_t each, size_t cols, mercer_type type);

/* f64 points around a random centre per class, with a standard deviation of `spread`. */
set set_clouds(size_t classes, size_t each, size_t cols, double spread, uint64_t seed);

/* u8 images: a pattern of blobs per class, moved, dimmed and noisy in each image. */
set set_faces(size_t classes, size_t each, uint64_t seed);

/* The same samples as f32 or f64, with bytes divided by 255. */
set set_as_floats(const set *from, mercer_type type);

mercer_samples set_rows(const set *from, size_t first, size_t count);

/* A copy of the first `each` samples of `count` classes, from class `first` on. */
mercer_samples set_classes(const set *from, size_t first, size_t count, size_t each);

/* Deals the classes out to the labels anew, and the samples of each class to its rows. */
void set_shuffle(const set *all, uint64_t *seed);

/* The ORL faces at 46x56, as such a set. Skips the test without MERCER_DATA. */
set set_orl(void);

/* Opens a copy of the buffer that lasts until the test ends, and frees the buffer. */
mercer_model opened(mercer_buffer *buffer);

mercer_model fitted(mercer_fit_options options, mercer_samples samples);
mercer_model_info described(mercer_model model);
mercer_match *predicted(mercer_model model, mercer_view probes);
double *transformed(mercer_model model, mercer_view probes);
size_t misnamed(mercer_model model, mercer_samples probes);

/* The fit must fail with a message that contains `words`. */
void expect_refusal(mercer_fit_options options, mercer_samples samples, const char *words);

#endif
