#include "known.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct solver_setting solver_settings[SETTING_COUNT] = {
    {{.solver = MERCER_SOLVER_DENSE}, MERCER_F64},
    {{.solver = MERCER_SOLVER_DENSE}, MERCER_F32},
    {{.solver = MERCER_SOLVER_JACOBI}, MERCER_F64},
    {{.solver = MERCER_SOLVER_JACOBI}, MERCER_F32},
    {{.solver = MERCER_SOLVER_LANCZOS}, MERCER_F64},
    {{.solver = MERCER_SOLVER_LANCZOS}, MERCER_F32}};

double *new_doubles(size_t count) {
    double *block = calloc(count + 1, sizeof *block);
    if (!block)
        abort();
    return block;
}

double random_entry(uint64_t *seed) {
    return 2 * random_fraction(seed) - 1;
}

static known_matrix known_new(size_t n) {
    return (known_matrix){n, new_doubles(n * n), new_doubles(n), new_doubles(n * n)};
}

void known_free(known_matrix *known) {
    free(known->matrix);
    free(known->values);
    free(known->vectors);
}

static void swap_entries(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

static void sort_pairs(known_matrix *known) {
    const size_t n = known->n;
    for (size_t i = 0; i < n; i++) {
        size_t best = i;
        for (size_t j = i; j < n; j++)
            best = known->values[j] > known->values[best] ? j : best;
        swap_entries(known->values + i, known->values + best, 1);
        swap_entries(known->vectors + i * n, known->vectors + best * n, n);
    }
}

/* Applies a random reflection to each row. */
static void reflect_rows(double *rows, const double *u, size_t n) {
    for (double *row = rows; row < rows + n * n; row += n) {
        double along = 0, length = 0;
        for (size_t j = 0; j < n; j++) {
            along += row[j] * u[j];
            length += u[j] * u[j];
        }
        along *= 2 / length;
        for (size_t j = 0; j < n; j++)
            row[j] -= along * u[j];
    }
}

known_matrix known_spectrum(const double *values, size_t n, uint64_t seed) {
    known_matrix known = known_new(n);
    double *u = new_doubles(n);
    for (size_t i = 0; i < n; i++) {
        known.values[i] = known.matrix[i * n + i] = values[i];
        known.vectors[i * n + i] = 1;
    }
    const size_t reflections = seed ? mercer_min(n, 8) : 0;
    for (size_t r = 0; r < reflections; r++) {
        for (size_t j = 0; j < n; j++)
            u[j] = random_entry(&seed);
        reflect_rows(known.vectors, u, n);
        reflect_rows(known.matrix, u, n);
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < i; j++)
                swap_entries(known.matrix + i * n + j, known.matrix + j * n + i, 1);
        reflect_rows(known.matrix, u, n);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            known.matrix[j * n + i] = known.matrix[i * n + j];
    free(u);
    sort_pairs(&known);
    return known;
}

static void rotate_lines(long double *x, long double *y, size_t step, size_t n, long double c,
                         long double s) {
    for (size_t i = 0; i < n * step; i += step) {
        const long double old_x = x[i];
        x[i] = c * old_x - s * y[i];
        y[i] = s * old_x + c * y[i];
    }
}

/* Returns whether any entry was large enough to rotate. */
static bool sweep_once(long double *a, long double *vectors, size_t n, long double negligible) {
    bool rotated = false;
    for (size_t p = 0; p < n; p++)
        for (size_t q = p + 1; q < n; q++) {
            if (fabsl(a[p * n + q]) <= negligible)
                continue;
            const long double angle = atanl(2 * a[p * n + q] / (a[q * n + q] - a[p * n + p])) / 2;
            const long double c = cosl(angle), s = sinl(angle);
            rotate_lines(a + p * n, a + q * n, 1, n, c, s);
            rotate_lines(a + p, a + q, n, n, c, s);
            rotate_lines(vectors + p * n, vectors + q * n, 1, n, c, s);
            a[p * n + q] = a[q * n + p] = 0;
            rotated = true;
        }
    return rotated;
}

known_matrix known_entries(const double *matrix, size_t n) {
    known_matrix known = known_new(n);
    long double *a = calloc(2 * n * n + 1, sizeof *a), largest = 0;
    if (!a)
        abort();
    long double *vectors = a + n * n;
    for (size_t i = 0; i < n * n; i++) {
        a[i] = known.matrix[i] = matrix[i];
        vectors[i] = i % (n + 1) == 0;
        largest = fmaxl(largest, fabsl(a[i]));
    }
    while (sweep_once(a, vectors, n, largest * 1e-18L))
        continue;
    for (size_t i = 0; i < n * n; i++)
        known.vectors[i] = (double)vectors[i];
    for (size_t i = 0; i < n; i++)
        known.values[i] = (double)a[i * n + i];
    free(a);
    sort_pairs(&known);
    return known;
}

mercer_matrix typed_copy(const double *entries, size_t rows, size_t cols, mercer_type type) {
    const mercer_matrix copy = {new_doubles(rows * (cols + 1)), rows, cols, cols + 1, type};
    for (size_t i = 0; entries && i < rows * cols; i++)
        entry_put(copy, i / cols, i % cols, entries[i]);
    return copy;
}

mercer_eigenpairs pairs_new(size_t n, size_t k, mercer_type type) {
    return (mercer_eigenpairs){.k = k,
                               .values = new_doubles(k),
                               .vectors = typed_copy(NULL, n, k, type),
                               .residuals = new_doubles(k)};
}

void pairs_free(mercer_eigenpairs *pairs) {
    free(pairs->values);
    free(pairs->vectors.data);
    free(pairs->residuals);
}

bool pairs_identical(const mercer_eigenpairs *a, const mercer_eigenpairs *b) {
    const size_t bytes = a->vectors.rows * a->vectors.stride * mercer_type_size(a->vectors.type);
    return memcmp((const void *)a->values, (const void *)b->values, a->k * sizeof *a->values) ==
               0 &&
           memcmp(a->vectors.data, b->vectors.data, bytes) == 0;
}

static double dot_of(const double *x, const double *y, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static double *vectors_as_rows(mercer_matrix vectors, size_t first, size_t count) {
    double *rows = new_doubles(count * vectors.rows);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < vectors.rows; j++)
            rows[i * vectors.rows + j] = (double)entry_at(vectors, j, first + i);
    return rows;
}

double residual_of(const known_matrix *known, const mercer_eigenpairs *pairs, size_t index,
                   double unit) {
    const size_t n = known->n;
    double *v = vectors_as_rows(pairs->vectors, index, 1), squares = 0;
    for (size_t i = 0; i < n; i++)
        squares +=
            pow((dot_of(known->matrix + i * n, v, n) - pairs->values[index] * v[i]) / unit, 2);
    free(v);
    return sqrt(squares);
}

static double norm_of(const known_matrix *known) {
    return fmax(fmax(known->values[0], -known->values[known->n - 1]), DBL_MIN);
}

/* By the sin theta theorem, the first c vectors leave the true subspace by no more than their
 * residuals over the gap that follows. */
static void expect_subspaces(const known_matrix *known, const double *rows, size_t k,
                             double tolerance, const char *label) {
    const size_t n = known->n;
    double *leaks = new_doubles(n); /* squared, onto each true vector */
    for (size_t c = 1; c <= k && c < n; c++) {
        double outside = 0;
        for (size_t j = c; j < n; j++) {
            leaks[j] += pow(dot_of(rows + (c - 1) * n, known->vectors + j * n, n), 2);
            outside += leaks[j];
        }
        const double gap = (known->values[c - 1] - known->values[c]) / norm_of(known);
        cr_assert_leq(sqrt(outside) * gap, 2 * tolerance * sqrt((double)c), "%s: subspace %zu",
                      label, c);
    }
    free(leaks);
}

void expect_pairs(const known_matrix *known, const mercer_eigenpairs *pairs, double tolerance,
                  const char *label) {
    const size_t n = known->n, k = pairs->k;
    const double norm = norm_of(known);
    double *rows = vectors_as_rows(pairs->vectors, 0, k);
    for (size_t i = 0; i < k; i++) {
        const double error = fabs(pairs->values[i] - known->values[i]) / norm;
        const double residual = residual_of(known, pairs, i, norm);
        double skew = 0;
        for (size_t j = 0; j <= i; j++)
            skew = fmax(skew, fabs(dot_of(rows + i * n, rows + j * n, n) - (i == j)));
        const bool descends = i == 0 || pairs->values[i] <= pairs->values[i - 1];
        cr_assert(descends && error <= tolerance && residual <= tolerance && skew <= tolerance,
                  "%s: pair %zu has value error %g, residual %g, loss of orthonormality %g", label,
                  i, error, residual, skew);
    }
    expect_subspaces(known, rows, k, tolerance, label);
    free(rows);
}

static bool follows_sign_rule(mercer_matrix vectors, size_t col) {
    double largest = 0;
    for (size_t i = 0; i < vectors.rows; i++)
        largest = fmax(largest, fabs((double)entry_at(vectors, i, col)));
    size_t leader = 0;
    while (fabs((double)entry_at(vectors, leader, col)) < 0.999 * largest)
        leader++;
    return (double)entry_at(vectors, leader, col) > 0;
}

void expect_solved(mercer_context *context, const known_matrix *known, size_t k,
                   mercer_eigen_options options, mercer_type type) {
    char label[80];
    (void)snprintf(label, sizeof label, "solver %d, %s, n %zu, k %zu", (int)options.solver,
                   mercer_type_name(type), known->n, k);
    const mercer_matrix a = typed_copy(known->matrix, known->n, known->n, type);
    mercer_eigenpairs pairs = pairs_new(known->n, k, type);
    cr_assert_eq(mercer_eigen(context, &options, mercer_view_of(a), &pairs), MERCER_OK, "%s: %s",
                 label, context->message);
    cr_assert(options.solver == MERCER_SOLVER_AUTO || pairs.solver == options.solver);

    const double wide_tolerance = pairs.solver == MERCER_SOLVER_LANCZOS ? 1e-10 : 1e-13;
    expect_pairs(known, &pairs, type == MERCER_F32 ? 1e-5 : wide_tolerance, label);
    const double norm = norm_of(known);
    for (size_t i = 0; i < k; i += 1 + k / 8) {
        const double error = fabs(pairs.residuals[i] / norm - residual_of(known, &pairs, i, norm));
        cr_assert_leq(error, 16 * mercer_epsilon(type), "%s: residual %zu", label, i);
        cr_assert(follows_sign_rule(pairs.vectors, i), "%s: sign %zu", label, i);
    }
    pairs_free(&pairs);
    free(a.data);
}

void expect_solved_by_all(const known_matrix *known, size_t k) {
    mercer_context context = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        expect_solved(&context, known, k, solver_settings[i].options, solver_settings[i].type);
    mercer_context_release(&context);
}
