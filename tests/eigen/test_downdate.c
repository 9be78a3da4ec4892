/* The rank-one downdate against direct solves. */
#include "known.h"

#include "eigen/eigen.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MAX_ORDER = 44 };

typedef struct {
    double lambda[MAX_ORDER], z[MAX_ORDER], rho;
    size_t n;
    mercer_eigenpairs pairs;
} downdate_case;

static void run_downdate(mercer_job *job, void *argument) {
    const downdate_case *problem = argument;
    const mercer_eigenpairs *pairs = &problem->pairs;
    const mercer_array rows = mercer_take_array(job, pairs->k, problem->n, pairs->vectors.type);
    mercer_downdate(job, problem->lambda, problem->z, problem->rho, pairs->values, rows);
    mercer_copy(job, mercer_output(job, pairs->vectors, problem->n, pairs->k, "the vectors"),
                mercer_transposed(rows));
}

/* On every variant, in both precisions. */
static void check_downdate(downdate_case *problem, size_t wanted) {
    const size_t n = problem->n;
    double *matrix = new_doubles(n * n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] =
                (i == j) * problem->lambda[i] - problem->rho * (problem->z[i] * problem->z[j]);
    known_matrix known = known_entries(matrix, n);
    /* Errors are relative to the operands, which may cancel. */
    const double norm = fmax(known.values[0], -known.values[n - 1]);
    const double growth = fmax(1, problem->lambda[0] / norm);
    for (size_t v = 0; runnable_variant(v); v++)
        for (mercer_type type = MERCER_F32; type <= MERCER_F64; type++) {
            mercer_context context = {.internal.variant = runnable_variant(v)};
            problem->pairs = pairs_new(n, wanted, type);
            cr_assert_eq(mercer_run(&context, run_downdate, problem), MERCER_OK);
            expect_pairs(&known, &problem->pairs, growth * (type == MERCER_F32 ? 3e-6 : 1e-13),
                         runnable_variant(v)->name);
            pairs_free(&problem->pairs);
            mercer_context_release(&context);
        }
    known_free(&known);
    free(matrix);
}

/* Gaps and entries of z range from ordinary, through every scale of rounding, to exactly zero. */
static double troubled_size(uint64_t *seed, unsigned percent) {
    if (mercer_random(seed) % 100 >= percent)
        return fabs(random_entry(seed));
    return mercer_random(seed) % 4 ? pow(10, -18 * fabs(random_entry(seed))) : 0;
}

Test(downdate, matches_direct_solves) {
    for (uint64_t seed = 1, trial = 0; trial < 150; trial++) {
        const double scale = pow(10, 100 * (double)(trial % 3) - 100);
        const unsigned percent = (unsigned)(trial % 5) * 22;
        downdate_case problem = {.n = 1 + mercer_random(&seed) % MAX_ORDER, .rho = 1.25};
        double level = 0.01;
        for (size_t i = problem.n; i-- > 0;) {
            level += troubled_size(&seed, percent);
            problem.lambda[i] = level * scale;
            problem.z[i] =
                copysign(troubled_size(&seed, percent), random_entry(&seed)) * sqrt(scale);
        }
        check_downdate(&problem, trial % 2 ? problem.n : 1 + mercer_random(&seed) % problem.n);
    }
}

/* Without its second entry the problem has the root 3, so two roots hug that pole. */
Test(downdate, roots_either_side_of_a_light_pole_stay_orthogonal) {
    for (int decade = 1; decade < 16; decade++) {
        downdate_case problem = {{5, 3, 2, 1}, {2, pow(10, -decade), sqrt(0.5), 1}, 1, 4, {0}};
        check_downdate(&problem, 2);
    }
}

Test(downdate, nothing_to_subtract) {
    check_downdate(&(downdate_case){{3, 2, 2}, {1, 1, 1}, 0, 3, {0}}, 2);
    check_downdate(&(downdate_case){{3, 2, 2}, {0, 0, 0}, 1, 3, {0}}, 3);
}
