/* Generated images, and the public calls wrapped so that a failure fails the test. */
#ifndef MERCER_TESTS_RECOG_FIXTURES_H
#define MERCER_TESTS_RECOG_FIXTURES_H

#include "mercer.h"

#include <criterion/criterion.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Memory that lasts as long as the test's process. */
void *lasting(size_t count, size_t size);

typedef struct {
    double *at;
    size_t rows, cols;
} table;

table new_table(size_t rows, size_t cols);
table table_of(const double *values, size_t rows, size_t cols);
table table_from(mercer_view view); /* u8 is divided by 255 */
mercer_view view_of(table t);
mercer_view narrowed(table t); /* an f32 copy */
double row_distance(table a, size_t i, table b, size_t j);

#define TABLE(cols, ...)                                                                           \
    table_of((const double[]){__VA_ARGS__},                                                        \
             sizeof((double[]){__VA_ARGS__}) / sizeof(double) / (cols), cols)

/* Asserts that all distances from a's rows to b's equal those from c's to d's. */
void assert_same_distances(table a, table b, table c, table d, double tolerance, const char *what);
void assert_same_values(table a, table b, double tolerance, const char *what);

/* `shots` u8 images, from number `first_shot` on, of each of `people` smooth patterns, from number
 * `first_person` on. The pixels are the same on every machine. */
mercer_samples portraits(size_t width, size_t height, size_t first_person, size_t people,
                         size_t first_shot, size_t shots);
mercer_samples points(table t, const char *const *labels);
mercer_samples rows_of(mercer_samples samples, const size_t *rows, size_t count);

extern const char *const all_methods[16];

/* A method's defaults, but for ica, which would whiten the portraits' noise as well. */
mercer_fit_options options_for(const char *method);

/* Every call uses this context, so that its message explains a failure. */
extern mercer_context context;

#define ASSERT_OK(call) cr_assert_eq(call, MERCER_OK, "%s", context.message)
void assert_refused(mercer_status status, mercer_status expected, const char *words);

mercer_model opened(mercer_buffer buffer);
mercer_model fitted(mercer_fit_options options, mercer_samples samples);
mercer_status fit_status(mercer_fit_options options, mercer_samples samples);
mercer_model enrolled(mercer_model model, mercer_samples samples);
mercer_model exported(mercer_model model);
mercer_model_info described(mercer_model model);
table transformed(mercer_model model, mercer_view probes);
table reconstructed(mercer_model model, mercer_view probes);
mercer_match *predicted(mercer_model model, mercer_view probes, size_t top, double threshold);

/* The shares of the probes that are known, and that are known under their own label. */
double share_known(mercer_model model, mercer_samples probes);
double share_named(mercer_model model, mercer_samples probes);

#endif
