/* The tuner: a search over the numbers of a mercer_profile, for the fastest variant of this CPU. */
#ifndef TUNE_TUNE_H
#define TUNE_TUNE_H

#include "core/context.h"
#include "timer.h"

#include <stdio.h>

typedef struct {
    const mercer_variant *variant;
    mercer_profile profile; /* the best so far */
    double deadline;        /* of the current part, by timer_now() */
    double gains[3];        /* the speed over the defaults for u8, f32 and f64 */
} tuning;

/* Whether a step that takes about `seconds` can still be started. */
static inline bool has_time(const tuning *state, double seconds) {
    return timer_now() + seconds < state->deadline;
}

/* Each changes state->profile only for a gain that repeats. */
void tune_blocks(tuning *state, mercer_type type);
void tune_direct_rows(tuning *state, mercer_type type);
void tune_thread_work(tuning *state);
void tune_solvers(tuning *state);

/* Tries every combination of the candidates, and prints how the best compares with the profile. */
void audit_blocks(const tuning *state, mercer_type type);

/* Seeded samples whose variances fall like those of images. Release with free(). */
mercer_matrix tuning_samples(size_t rows, size_t cols, mercer_type type);
mercer_matrix tuning_matrix(size_t rows, size_t cols, mercer_type type);

mercer_blocking *blocking_in(mercer_profile *profile, mercer_type type);

/* Gram matrices to time with one profile. */
typedef struct {
    mercer_matrix x, y, out; /* y has no data for a triangle of K(x, x) */
} gram_problem;

typedef struct {
    mercer_context context;
    mercer_profile profile;
    const gram_problem *problems;
    size_t count;
} gram_trial;

gram_problem gram_problem_new(size_t m, size_t n, size_t d, mercer_type type);
void gram_problem_free(gram_problem *problem);

/* Sets up a trial in place, and returns its timer. Release its context afterwards. */
timer_entry gram_trial_start(gram_trial *trial, const tuning *state, const gram_problem *problems,
                             size_t count);

/* Runs a trial, and compares some entries with plain sums. */
bool gram_trial_is_right(gram_trial *trial);

/* How many times faster entries[1] is than entries[0]: the lesser of two measurements. */
double repeated_gain(timer_entry entries[2], double seconds);

#endif
