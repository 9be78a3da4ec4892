/* Symmetric matrices whose eigenpairs are known, and checks of a solver's result against them. */
#ifndef MERCER_TESTS_EIGEN_KNOWN_H
#define MERCER_TESTS_EIGEN_KNOWN_H

#include "support/support.h"

typedef struct {
    size_t n;
    double *matrix;
    double *values;  /* descending */
    double *vectors; /* one per row */
} known_matrix;

/* Zeros, which the caller frees. */
double *new_doubles(size_t count);

/* Uniform in [-1, 1). */
double random_entry(uint64_t *seed);

/* diag(values), in any order, turned by random rotations unless the seed is 0. */
known_matrix known_spectrum(const double *values, size_t n, uint64_t seed);

/* A copy of a small matrix, solved by textbook Jacobi in long double. */
known_matrix known_entries(const double *matrix, size_t n);

void known_free(known_matrix *known);

/* A copy in f32 or f64 with a stride that is longer than the rows. Free its data. */
mercer_matrix typed_copy(const double *entries, size_t rows, size_t cols, mercer_type type);

/* Room for k pairs and their residuals. */
mercer_eigenpairs pairs_new(size_t n, size_t k, mercer_type type);
void pairs_free(mercer_eigenpairs *pairs);
bool pairs_identical(const mercer_eigenpairs *a, const mercer_eigenpairs *b);

/* |A v - lambda v| for one pair, over `unit`. */
double residual_of(const known_matrix *known, const mercer_eigenpairs *pairs, size_t index,
                   double unit);

/* Asserts, to `tolerance` of the norm: values, residuals, orthonormality and leading subspaces. */
void expect_pairs(const known_matrix *known, const mercer_eigenpairs *pairs, double tolerance,
                  const char *label);

/* Solves for k pairs and asserts the above, the sign rule and the reported residuals. */
void expect_solved(mercer_context *context, const known_matrix *known, size_t k,
                   mercer_eigen_options options, mercer_type type);

/* The same for each solver and precision. */
void expect_solved_by_all(const known_matrix *known, size_t k);

enum { SETTING_COUNT = 6 };
extern const struct solver_setting {
    mercer_eigen_options options;
    mercer_type type;
} solver_settings[SETTING_COUNT];

#endif
