/* Finds the sizes at which one way of working overtakes another. */
#include "core/array.h"
#include "tune.h"

#include <stdlib.h>
#include <time.h>

static const double seconds_each = 0.02;

/* Returns 1 if entries[1] is clearly and repeatedly faster, -1 if entries[0] is, and else 0. */
static int verdict(timer_entry entries[2], double margin) {
    if (repeated_gain(entries, seconds_each) > margin)
        return 1;
    return entries[1].median > margin * entries[0].median ? -1 : 0;
}

static int direct_verdict(const tuning *state, mercer_type type, size_t rows) {
    gram_problem problem = gram_problem_new(rows, 300, 1000, type);
    gram_trial trials[2];
    timer_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        entries[i] = gram_trial_start(&trials[i], state, &problem, 1);
        blocking_in(&trials[i].profile, type)->direct_rows = i * rows;
    }
    const int result = gram_trial_is_right(&trials[1]) ? verdict(entries, 1.05) : -1;
    for (size_t i = 0; i < 2; i++)
        mercer_context_release(&trials[i].context);
    gram_problem_free(&problem);
    return result;
}

/* One query always skips packing, which also keeps its workspace small. */
void tune_direct_rows(tuning *state, mercer_type type) {
    const size_t most = 8;
    size_t *const rows = &blocking_in(&state->profile, type)->direct_rows;
    while (*rows < most && has_time(state, 0.1) && direct_verdict(state, type, *rows + 1) > 0)
        ++*rows;
    while (*rows > 1 && has_time(state, 0.1) && direct_verdict(state, type, *rows) < 0)
        --*rows;
}

/* Long enough for the pool's threads to fall asleep, as they are between a program's calls. */
static void rest(void *unused) {
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 400000}, NULL);
}

/* The verdict on two threads for a job that has just enough work for them. */
static int thread_verdict(const tuning *state, size_t thread_work) {
    enum { DEPTH = 224, COST_PER_ENTRY = DEPTH + 32 };
    const size_t rows = (size_t)sqrt(4 * (double)thread_work / COST_PER_ENTRY);
    gram_problem problem = gram_problem_new(rows, 0, DEPTH, MERCER_F32);
    gram_trial trials[2];
    timer_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        entries[i] = gram_trial_start(&trials[i], state, &problem, 1);
        entries[i].reset = rest;
        trials[i].context.threads = 1 + i;
        trials[i].profile.thread_work = 1;
    }
    const int result = verdict(entries, 1.05);
    for (size_t i = 0; i < 2; i++)
        mercer_context_release(&trials[i].context);
    gram_problem_free(&problem);
    return result;
}

/* Twice the usual work must gain, or the other processors are busy and nothing can be learned. */
void tune_thread_work(tuning *state) {
    const size_t usual = state->profile.thread_work;
    if (mercer_allowed_threads() == 1 || !has_time(state, 0.5) ||
        thread_verdict(state, 2 * usual) <= 0)
        return;
    const int at_usual = thread_verdict(state, usual);
    if (at_usual < 0)
        state->profile.thread_work = 2 * usual;
    else if (at_usual > 0 && thread_verdict(state, usual / 2) > 0)
        state->profile.thread_work = usual / 2;
}

typedef struct {
    mercer_context context;
    mercer_eigen_options options;
    mercer_view matrix;
    mercer_eigenpairs pairs;
    mercer_status status;
} solver_trial;

static void run_solver(void *state) {
    solver_trial *const trial = state;
    trial->status = mercer_eigen(&trial->context, &trial->options, trial->matrix, &trial->pairs);
}

/* The verdict on `solver` against the dense one, for k pairs of a centred Gram matrix. */
static int solver_verdict(const tuning *state, mercer_solver solver, size_t n, size_t k) {
    const mercer_matrix samples = tuning_samples(n, 512, MERCER_U8),
                        gram = tuning_matrix(n, n, MERCER_WIDE);
    const mercer_matrix values = tuning_matrix(2, k, MERCER_WIDE),
                        vectors = tuning_matrix(n, k, MERCER_WIDE);
    mercer_gram_lower(NULL, NULL, mercer_view_of(samples), gram);
    mercer_centre(NULL, gram, NULL);
    solver_trial trials[2];
    timer_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        trials[i] = (solver_trial){
            .context.internal = {.variant = state->variant, .profile = &state->profile},
            .options = {.solver = i ? solver : MERCER_SOLVER_DENSE, .lower = true},
            .matrix = mercer_view_of(gram),
            .pairs = {.k = k, .values = (mercer_real *)values.data + i * k, .vectors = vectors}};
        entries[i] = (timer_entry){.run = run_solver, .state = &trials[i]};
    }
    const int result = verdict(entries, 1.05);
    const mercer_real *const first = trials[0].pairs.values, *const second = trials[1].pairs.values;
    const bool right =
        trials[1].status == MERCER_OK && fabs(first[k - 1] - second[k - 1]) <= 1e-4 * first[0];
    for (size_t i = 0; i < 2; i++)
        mercer_context_release(&trials[i].context);
    free(samples.data);
    free(gram.data);
    free(values.data);
    free(vectors.data);
    return right ? result : -1;
}

/* The three crossovers, each as a size at or below which the simpler solver is kept. */
typedef enum { JACOBI_LIMIT, LANCZOS_ORDER, LANCZOS_RATIO } crossover;

/* Returns 1 if the crossover lies above `value`, -1 if below, and 0 if that is unclear. */
static int crossover_side(const tuning *state, crossover which, size_t value) {
    const size_t order = 640, few_pairs = 8;
    if (which == JACOBI_LIMIT)
        return solver_verdict(state, MERCER_SOLVER_JACOBI, value, value);
    if (which == LANCZOS_ORDER)
        return -solver_verdict(state, MERCER_SOLVER_LANCZOS, value, few_pairs);
    return -solver_verdict(state, MERCER_SOLVER_LANCZOS, order, order / value);
}

static void tune_crossover(const tuning *state, crossover which, size_t *value, size_t least,
                           size_t most) {
    const double longest_step = 0.5;
    while (*value < most && has_time(state, longest_step) &&
           crossover_side(state, which, *value + *value / 4 + 1) > 0)
        *value += *value / 4 + 1;
    while (*value > least && has_time(state, longest_step) &&
           crossover_side(state, which, *value - *value / 5 - 1) < 0)
        *value -= *value / 5 + 1;
}

void tune_solvers(tuning *state) {
    mercer_profile *const profile = &state->profile;
    tune_crossover(state, JACOBI_LIMIT, &profile->jacobi_limit, 4, 48);
    tune_crossover(state, LANCZOS_ORDER, &profile->lanczos_order, 100, 1000);
    tune_crossover(state, LANCZOS_RATIO, &profile->lanczos_ratio, 5, 40);
}
