/* Searches the tile shape and block sizes, one number at a time. */
#include "core/array.h"
#include "tune.h"

#include <stddef.h>

enum { MOST_CANDIDATES = 6, PROBLEMS = 4 };

/* Candidates are percentages of the default, but for the shape, which is an index. */
typedef struct {
    size_t offset, count, candidates[MOST_CANDIDATES];
} search_axis;

static const search_axis axes[] = {
    {offsetof(mercer_blocking, shape), 2, {0, 1}},
    {offsetof(mercer_blocking, depth), 4, {50, 75, 100, 150}},
    {offsetof(mercer_blocking, cols), 5, {40, 65, 100, 140, 200}},
    {offsetof(mercer_blocking, rows), 3, {25, 50, 100}},
};

static void set_candidate(const tuning *state, mercer_profile *profile, mercer_type type,
                          const search_axis *axis, size_t index) {
    mercer_profile defaults = mercer_profile_default(mercer_this_cpu(), state->variant);
    size_t value;
    memcpy(&value, (char *)blocking_in(&defaults, type) + axis->offset, sizeof value);
    value = axis == axes ? axis->candidates[index] : value * axis->candidates[index] / 100;
    memcpy((char *)blocking_in(profile, type) + axis->offset, &value, sizeof value);
}

typedef struct {
    gram_problem problems[PROBLEMS];
    double seconds; /* for one run of them all */
} workload;

static void workload_free(workload *load) {
    for (size_t i = 0; i < PROBLEMS; i++)
        gram_problem_free(&load->problems[i]);
}

static workload workload_of(const tuning *state, mercer_type type, size_t rows) {
    const size_t depth = 4800 / mercer_max(2, mercer_type_size(type));
    workload load = {.problems = {gram_problem_new(rows, 0, depth, type),
                                  gram_problem_new(rows / 3, 0, 2 * depth, type),
                                  gram_problem_new(rows / 2, rows / 3, depth / 2, type),
                                  gram_problem_new(rows, 0, 50, type)}};
    gram_trial trial;
    timer_entry entry = gram_trial_start(&trial, state, load.problems, PROBLEMS);
    timer_compare(&entry, 1, 0);
    mercer_context_release(&trial.context);
    load.seconds = entry.median;
    return load;
}

/* Large and small, square and oblong, deep and shallow; as large as `seconds` a run allows. */
static workload workload_within(const tuning *state, mercer_type type, double seconds) {
    const double probe_rows = 120, most_rows = 2000;
    workload probe = workload_of(state, type, (size_t)probe_rows);
    workload_free(&probe);
    const double rows = 1.4 * probe_rows * sqrt(seconds / probe.seconds);
    return workload_of(state, type, (size_t)fmax(probe_rows, fmin(most_rows, rows)));
}

/* How many times faster `challenger` is than `holder`, each time that it is measured. */
static double gain_of(const tuning *state, const workload *load, const mercer_profile *holder,
                      const mercer_profile *challenger, double seconds) {
    gram_trial trials[2];
    timer_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        entries[i] = gram_trial_start(&trials[i], state, load->problems, PROBLEMS);
        trials[i].profile = i ? *challenger : *holder;
    }
    const double gain = repeated_gain(entries, seconds);
    for (size_t i = 0; i < 2; i++)
        mercer_context_release(&trials[i].context);
    return gain;
}

static const double least_gain = 1.005;

static void search_along(tuning *state, const workload *load, mercer_type type,
                         const search_axis *axis) {
    gram_trial trials[MOST_CANDIDATES];
    timer_entry entries[MOST_CANDIDATES];
    size_t count = 0, best = 0;
    for (size_t i = 0; i < axis->count; i++) {
        entries[count] = gram_trial_start(&trials[count], state, load->problems, PROBLEMS);
        set_candidate(state, &trials[count].profile, type, axis, i);
        if (gram_trial_is_right(&trials[count]))
            count++;
        else
            mercer_context_release(&trials[count].context);
    }
    if (!count)
        return;
    timer_compare(entries, count, 5 * (double)count * load->seconds);
    for (size_t i = 0; i < count; i++) {
        best = entries[i].median < entries[best].median ? i : best;
        mercer_context_release(&trials[i].context);
    }
    const mercer_profile *const winner = &trials[best].profile;
    if (memcmp(winner, &state->profile, sizeof *winner) != 0 &&
        gain_of(state, load, &state->profile, winner, 20 * load->seconds) > least_gain)
        state->profile = *winner;
}

void tune_blocks(tuning *state, mercer_type type) {
    const double runs_per_axis = 65, runs_to_confirm = 40, runs_in_all = 280;
    const mercer_profile before = state->profile;
    workload load = workload_within(state, type, (state->deadline - timer_now()) / runs_in_all);
    for (size_t step = 0; step < 3 * MERCER_COUNT(axes); step++)
        if (has_time(state, (runs_per_axis + runs_to_confirm) * load.seconds))
            search_along(state, &load, type, &axes[step % MERCER_COUNT(axes)]);
    double gain = 1;
    if (memcmp(&before, &state->profile, sizeof before) != 0)
        gain = gain_of(state, &load, &before, &state->profile, 30 * load.seconds);
    if (gain <= least_gain)
        state->profile = before;
    state->gains[type - MERCER_U8] = gain > least_gain ? gain : 1;
    workload_free(&load);
}

/* Returns false past the last combination. */
static bool set_combination(const tuning *state, mercer_profile *profile, mercer_type type,
                            size_t index) {
    for (const search_axis *axis = axes; axis < axes + MERCER_COUNT(axes); index /= axis++->count)
        set_candidate(state, profile, type, axis, index % axis->count);
    return index == 0;
}

void audit_blocks(const tuning *state, mercer_type type) {
    workload load = workload_within(state, type, 0.02);
    mercer_profile candidate = state->profile, best = state->profile;
    double best_gain = 1;
    size_t count = 0;
    for (; set_combination(state, &candidate, type, count); count++) {
        const double gain = gain_of(state, &load, &state->profile, &candidate, 0);
        best = gain > best_gain ? candidate : best;
        best_gain = fmax(gain, best_gain);
    }
    const mercer_blocking *const found = blocking_in(&best, type);
    printf("%s: the best of %zu (shape %zu, depth %zu, rows %zu, cols %zu) has %.3f times the "
           "tuned speed\n",
           mercer_type_name(type), count, found->shape, found->depth, found->rows, found->cols,
           gain_of(state, &load, &state->profile, &best, 2));
    workload_free(&load);
}
