/* The work that the tuner times. */
#include "core/array.h"
#include "tune.h"

#include <stdlib.h>

mercer_matrix tuning_matrix(size_t rows, size_t cols, mercer_type type) {
    const size_t size = rows * cols * mercer_type_size(type);
    void *const data = mercer_allocate_large(size);
    if (!data) {
        fputs("mercer-tune: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return (mercer_matrix){memset(data, 0, size), rows, cols, cols, type};
}

static mercer_array dense_of(mercer_matrix matrix) {
    return mercer_dense(matrix.data, matrix.rows, matrix.cols, matrix.type);
}

mercer_matrix tuning_samples(size_t rows, size_t cols, mercer_type type) {
    const mercer_matrix samples = tuning_matrix(rows, cols, type);
    uint64_t seed = rows;
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < cols; k++) {
            const mercer_real value = 128 + 250 * (mercer_random_unit(&seed) - REAL(0.5)) /
                                                REAL_MATH(sqrt)((mercer_real)(k % 512 + 1));
            if (type == MERCER_U8)
                ((uint8_t *)samples.data)[i * cols + k] = (uint8_t)value;
            else
                mercer_set(dense_of(samples), i, k, value);
        }
    }
    return samples;
}

mercer_blocking *blocking_in(mercer_profile *profile, mercer_type type) {
    return type == MERCER_U8 ? &profile->u8 : type == MERCER_F32 ? &profile->f32 : &profile->f64;
}

gram_problem gram_problem_new(size_t m, size_t n, size_t d, mercer_type type) {
    return (gram_problem){tuning_samples(m, d, type),
                          n ? tuning_samples(n, d, type) : (mercer_matrix){0},
                          tuning_matrix(m, n ? n : m, type == MERCER_U8 ? MERCER_F32 : type)};
}

void gram_problem_free(gram_problem *problem) {
    free(problem->x.data);
    free(problem->y.data);
    free(problem->out.data);
}

static mercer_real gamma_for(const gram_problem *problem) {
    return REAL(1e-5) / (mercer_real)mercer_ceil_div(problem->x.cols, 512);
}

static void run_trial(void *state) {
    gram_trial *const trial = state;
    for (const gram_problem *problem = trial->problems; problem < trial->problems + trial->count;
         problem++) {
        const mercer_kernel kernel = {.gamma = gamma_for(problem)};
        const mercer_view x = mercer_view_of(problem->x);
        if (problem->y.data)
            mercer_gram_cross(&trial->context, &kernel, x, mercer_view_of(problem->y),
                              problem->out);
        else
            mercer_gram_lower(&trial->context, &kernel, x, problem->out);
    }
}

timer_entry gram_trial_start(gram_trial *trial, const tuning *state, const gram_problem *problems,
                             size_t count) {
    *trial = (gram_trial){.profile = state->profile, .problems = problems, .count = count};
    trial->context.internal.variant = state->variant;
    trial->context.internal.profile = &trial->profile;
    return (timer_entry){.run = run_trial, .state = trial};
}

static bool entry_is_right(const gram_problem *problem, size_t i, size_t j) {
    const mercer_array x = dense_of(problem->x), y = problem->y.data ? dense_of(problem->y) : x;
    double distance = 0;
    for (size_t k = 0; k < x.cols; k++)
        distance += pow(mercer_get(x, i, k) - mercer_get(y, j, k), 2);
    const double error =
        mercer_get(dense_of(problem->out), i, j) - exp(-gamma_for(problem) * distance);
    return fabs(error) <= (problem->out.type == MERCER_F32 ? 1e-5 : 1e-12);
}

bool gram_trial_is_right(gram_trial *trial) {
    for (size_t p = 0; p < trial->count; p++) {
        const mercer_matrix out = trial->problems[p].out;
        memset(out.data, 0, out.rows * out.cols * mercer_type_size(out.type));
    }
    run_trial(trial);
    uint64_t seed = 1;
    bool right = true;
    for (size_t sample = 0; sample < 12 * trial->count; sample++) {
        const gram_problem *const problem = &trial->problems[sample / 12];
        const size_t i =
            problem->x.rows - 1 - (sample % 12 < 3 ? 0 : mercer_random(&seed) % problem->x.rows);
        right &= entry_is_right(problem, i,
                                mercer_random(&seed) % (problem->y.data ? problem->y.rows : i + 1));
    }
    return right;
}

double repeated_gain(timer_entry entries[2], double seconds) {
    double least = INFINITY;
    for (int repeat = 0; repeat < 2; repeat++) {
        timer_compare(entries, 2, seconds / 2);
        least = fmin(least, entries[0].median / entries[1].median);
    }
    return least;
}
