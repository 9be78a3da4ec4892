/* mercer-tune: shares out the time, and writes the profile. */
#include "core/numbers.h"
#include "tune.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] = "Usage: mercer-tune [--seconds S] [--audit] -o FILE\n"
                            "Measures block sizes and thresholds for this CPU, in at most about S "
                            "seconds (default 15).\n"
                            "--audit then compares the result with an exhaustive search.\n";

static void tune_all(tuning *state, double seconds) {
    const double start = timer_now(), block_share = 0.24;
    for (mercer_type type = MERCER_U8; type <= MERCER_WIDE; type++) {
        state->deadline = start + seconds * block_share * (unsigned)type;
        tune_blocks(state, type);
    }
    state->deadline = start + seconds * 0.85;
    for (mercer_type type = MERCER_U8; type <= MERCER_WIDE; type++)
        tune_direct_rows(state, type);
    tune_thread_work(state);
    state->deadline = start + seconds;
    tune_solvers(state);
}

static bool write_profile(FILE *file, tuning *state) {
    fprintf(file, "%s\ncpu = %s\ncompiler = %s\n\nvariant = %s\n", MERCER_PROFILE_HEADING,
            mercer_this_cpu()->name, mercer_compiler, state->variant->name);
    for (mercer_type type = MERCER_U8; type <= MERCER_WIDE; type++)
        fprintf(file, "# %s: %.3f times the speed of the defaults\n", mercer_type_name(type),
                state->gains[type - MERCER_U8]);
    const mercer_setting *setting;
    for (size_t i = 0; (setting = mercer_setting_at(i)) != NULL; i++) {
        const size_t value = *mercer_setting_in(&state->profile, setting);
        fprintf(file, "%s = %zu\n", setting->name,
                mercer_min(mercer_max(value, setting->least), setting->most));
    }
    return fclose(file) == 0;
}

int main(int count, char **arguments) {
    static const struct option options[] = {{"seconds", required_argument, NULL, 's'},
                                            {"audit", no_argument, NULL, 'a'},
                                            {NULL, 0, NULL, 0}};
    const char *path = NULL;
    double seconds = 15;
    bool audit = false, understood = true;
    for (int code; (code = getopt_long(count, arguments, "o:", options, NULL)) != -1;) {
        path = code == 'o' ? optarg : path;
        seconds = code == 's' ? strtod(optarg, NULL) : seconds;
        audit |= code == 'a';
        understood &= code != '?';
    }
    if (!understood || !path || optind < count || !(seconds > 0 && seconds < 1e6)) {
        fputs(usage, stderr);
        return 2;
    }

    tuning state = {.variant = mercer_variant_best(MERCER_ISA_BEST, mercer_this_cpu()->features)};
    state.profile = mercer_profile_default(mercer_this_cpu(), state.variant);
    tune_all(&state, seconds);
    FILE *const file = fopen(path, "w");
    if (!file || !write_profile(file, &state)) {
        perror(path);
        return EXIT_FAILURE;
    }
    for (mercer_type type = MERCER_U8; audit && type <= MERCER_WIDE; type++)
        audit_blocks(&state, type);
    return EXIT_SUCCESS;
}
