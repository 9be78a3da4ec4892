/* The dense kernels on every variant, at sizes either side of each vector and block edge. */
#include "known.h"

#include "dense_kernels.h"

#include <criterion/criterion.h>
#include <stdlib.h>

typedef void kernel_check(const mercer_variant *variant, mercer_type type, size_t n);

static void check_every_variant(kernel_check *check) {
    static const size_t orders[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 25, 33, 48, 49, 67};
    for (size_t v = 0; runnable_variant(v); v++)
        for (size_t i = 0; i < MERCER_COUNT(orders); i++) {
            check(runnable_variant(v), MERCER_F32, orders[i]);
            check(runnable_variant(v), MERCER_F64, orders[i]);
        }
}

static const mercer_dense_kernels *kernels_of(const mercer_variant *variant, mercer_type type) {
    return (type == MERCER_F32 ? variant->f32 : variant->f64)->dense;
}

static known_matrix random_spectrum(size_t n) {
    double *values = new_doubles(n);
    uint64_t seed = n;
    for (size_t i = 0; i < n; i++)
        values[i] = random_entry(&seed);
    const known_matrix known = known_spectrum(values, n, seed);
    free(values);
    return known;
}

/* The upper triangle is NaN. */
static mercer_matrix guarded_lower(const known_matrix *known, mercer_type type) {
    const mercer_matrix a = guarded_matrix(known->n, known->n, 3, type);
    for (size_t i = 0; i < known->n; i++)
        for (size_t j = 0; j <= i; j++)
            entry_put(a, i, j, known->matrix[i * known->n + j]);
    return a;
}

static void check_survey(const mercer_variant *variant, mercer_type type, size_t n) {
    const mercer_dense_kernels *kernels = kernels_of(variant, type);
    const mercer_matrix a = guarded_matrix(n, n, 1, type);
    for (size_t i = 0; i < n * n; i++)
        entry_put(a, i / n, i % n, 1);
    for (size_t at = n * n; at-- > 0; at -= mercer_min(at, n / 3)) {
        const size_t i = at / n, j = at % n;
        entry_put(a, i, j, -3);
        const mercer_survey lower = kernels->survey(a.data, a.stride, n, false);
        const mercer_survey whole = kernels->survey(a.data, a.stride, n, true);
        entry_put(a, i, j, at % 2 ? NAN : INFINITY);
        if (!(lower.finite && whole.finite && lower.largest == (j <= i ? 3 : 1) &&
              whole.largest == lower.largest && whole.asymmetry == (i == j ? 0 : 4) &&
              kernels->survey(a.data, a.stride, n, false).finite == (j > i) &&
              !kernels->survey(a.data, a.stride, n, true).finite))
            cr_assert_fail("%s, n %zu, entry [%zu][%zu]", variant->name, n, i, j);
        entry_put(a, i, j, 1);
    }
    guarded_matrix_free(a);
}

Test(kernels, survey_sees_each_entry) {
    check_every_variant(check_survey);
}

/* Between them, the two solvers run every kernel but those of the panels. */
static void check_solvers(const mercer_variant *variant, mercer_type type, size_t n) {
    known_matrix known = random_spectrum(n);
    const mercer_matrix a = guarded_lower(&known, type);
    for (size_t run = 0; run < 3; run++) {
        const mercer_eigen_options options = {run ? MERCER_SOLVER_DENSE : MERCER_SOLVER_JACOBI,
                                              .lower = true};
        const size_t k = run == 2 ? (n + 2) / 3 : n;
        mercer_eigenpairs pairs = {k, guarded_alloc(k * sizeof(double)),
                                   .vectors = guarded_matrix(n, k, run, type)};
        mercer_context context = context_for(variant);
        context.measure = true;
        cr_assert_eq(mercer_eigen(&context, &options, mercer_view_of(a), &pairs), MERCER_OK);
        context.measure = false;
        context.workspace_size = context.workspace_best + 1;
        context.workspace = guarded_alloc(context.workspace_size);
        cr_assert_eq(mercer_eigen(&context, &options, mercer_view_of(a), &pairs), MERCER_OK);
        expect_pairs(&known, &pairs, 40 * mercer_epsilon(type), variant->name);
        guarded_free(context.workspace, context.workspace_size);
        guarded_free(pairs.values, k * sizeof(double));
        guarded_matrix_free(pairs.vectors);
    }
    guarded_matrix_free(a);
    known_free(&known);
}

Test(kernels, solvers_stay_within_their_arrays) {
    check_every_variant(check_solvers);
}

/* How many eigenvalues of the tridiagonal matrix exceed x, by Sturm's theorem. */
static size_t count_above(const mercer_reduction *reduction, size_t n, long double x) {
    size_t count = 0;
    long double pivot = 1;
    for (size_t i = 0; i < n; i++) {
        pivot = reduction->diagonal[i] - x - reduction->off[i] / pivot * reduction->off[i];
        count += pivot > 0;
    }
    return count;
}

/* The whole matrix as one panel, in two chunks. */
static void check_panel(const mercer_variant *variant, mercer_type type, size_t n) {
    const mercer_dense_kernels *kernels = kernels_of(variant, type);
    const size_t padded = mercer_round_up(n, kernels->block);
    known_matrix known = random_spectrum(n);
    const mercer_matrix arrays[] = {
        guarded_lower(&known, type), guarded_matrix(padded, padded, 0, type),
        guarded_matrix(2 * n, padded, 0, type), guarded_matrix(5, padded, 0, type)};
    double *numbers = new_doubles(3 * n);
    const mercer_reduction reduction = {arrays[1].data,  padded,         numbers,       numbers + n,
                                        numbers + 2 * n, arrays[2].data, arrays[3].data};
    kernels->load(reduction.matrix, padded, arrays[0].data, arrays[0].stride, n, 0.5, false);
    for (size_t row = n - 1; row > 0; row--) {
        const size_t middle = row / 2 / kernels->block * kernels->block;
        kernels->reflect(&reduction, row, n - 1 - row);
        kernels->multiply(&reduction, row, 1, middle, row, false);
        kernels->multiply(&reduction, row, 0, 0, middle, false);
        kernels->pair(&reduction, row, n - 1 - row, 2);
    }
    kernels->reflect(&reduction, 0, n - 1);
    for (size_t i = 0; i < n; i++) {
        const double value = known.values[i] / 4, slack = 10 * mercer_epsilon(type);
        if (count_above(&reduction, n, value + slack) > i ||
            count_above(&reduction, n, value - slack) <= i)
            cr_assert_fail("%s, n %zu, value %zu", variant->name, n, i);
    }
    for (size_t i = 0; i < MERCER_COUNT(arrays); i++)
        guarded_matrix_free(arrays[i]);
    free(numbers);
    known_free(&known);
}

Test(kernels, a_panel_keeps_the_eigenvalues) {
    check_every_variant(check_panel);
}

static void check_mix(const mercer_variant *variant, mercer_type type, size_t n) {
    const mercer_dense_kernels *kernels = kernels_of(variant, type);
    const size_t rows = 1 + n % 19, depth = n % 5;
    const mercer_matrix x = guarded_matrix(rows, 5, 0, type),
                        out = guarded_matrix(rows, n, 1, type);
    const mercer_matrix y = guarded_matrix(4, mercer_round_up(n, kernels->lanes), 0, type);
    uint64_t seed = n;
    fill_uniform(x, &seed, -1, 1);
    fill_uniform(y, &seed, -1, 1);
    kernels->mix(&(mercer_mix_work){rows, depth, n, x.data, y.data, out.data, x.stride, y.stride,
                                    out.stride});
    for (size_t at = 0; at < rows * n; at++) {
        long double error = entry_at(out, at / n, at % n);
        for (size_t k = 0; k < depth; k++)
            error -= entry_at(x, at / n, k) * entry_at(y, k, at % n);
        if (!(fabsl(error) <= 8 * mercer_epsilon(type)))
            cr_assert_fail("%s, n %zu, entry %zu", variant->name, n, at);
    }
    guarded_matrix_free(x);
    guarded_matrix_free(y);
    guarded_matrix_free(out);
}

Test(kernels, mix_multiplies) {
    check_every_variant(check_mix);
}
