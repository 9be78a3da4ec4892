/* Help, wrong usage, and the manual's agreement with the program. */
#include "cli/program.h"

#include <unistd.h>

PROGRAM_SUITE(usage);

#define EACH_COMMAND                                                                               \
    "for c in $(mercer --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p')"

Test(usage, version_and_overview) {
    succeeds("mercer --version");
    cr_assert_str_eq(printed, "mercer " MERCER_VERSION "\n");
    refused(2, "usage: mercer COMMAND", "mercer");
    refused(2, "predict", "mercer predikt");
    succeeds("mercer help gram");
    assert_holds(printed, "--sigma");
}

Test(usage, every_command_has_help_with_an_example_in_80_columns) {
    succeeds(EACH_COMMAND "; do mercer $c --help >help; grep \"^  mercer $c\" help;"
                          "if grep '.\\{81\\}' help >&2; then exit 1; fi; done");
    cr_assert_geq(times_printed("  mercer "), 12);
}

Test(usage, the_manuals_name_every_command_and_option) {
    succeeds(
        EACH_COMMAND
        "; do echo \"mercer $c\"; mercer $c --help | sed -n 's/^  [-a-z, "
        "]\\{4\\}\\(--[-a-z0-9]*\\).*/\\1/p';"
        "done | sort -u >names\n"
        "sed 's/Fl /-/g; s/\\\\-/-/g' \"$MERCER_SOURCE/docs/mercer.1\" >man\n"
        "while read -r name; do for page in man \"$MERCER_SOURCE/docs/cli.md\"; do\n"
        "  grep -qE -e \"$name([^-a-z0-9]|\\$)\" \"$page\" || echo \"$name is not in $page\" >&2\n"
        "done; done <names; cat names");
    cr_assert_geq(times_printed("--"), 40);
    cr_assert_str_empty(complained, "%s", complained);
}

Test(usage, the_tutorial_runs_and_gives_its_verdicts) {
    succeeds("sed -n '/^```sh/,/^```$/{/^```/!p;}' \"$MERCER_SOURCE/docs/tutorial.md\" >script\n"
             ". ./script >log; test -s V.npy; grep -e '^new.pgm' -e '^stranger' log |\n"
             "awk 'NF == 4 && $4 ~ /known/ { print ($4 == \"known\" ? $2 : $4) }'");
    cr_assert_str_eq(printed, "object3\nunknown\nVase\n");
}

Test(usage, wrong_words_say_what_is_accepted) {
    static const char *const cases[][2] = {
        {"gram", "too few arguments"},
        {"gram x y z -o k", "unexpected argument 'z'"},
        {"gram x", "needs --output"},
        {"gram x -o", "needs a value"},
        {"gram x -o ''", "needs a value"},
        {"gram x -o k --colour", "--kernel"},
        {"gram x -o k --top 3", "no option --top"},
        {"gram x -o k -z", "no option -z"},
        {"gram x -o k --json=yes", "takes no value"},
        {"gram x -o k --gamma 1 --gamma 2", "twice"},
        {"gram x -o k --kernel cubic", "linear|poly|gaussian"},
        {"gram x -o k --precision f16", "f32|f64"},
        {"gram x -o k --gamma 1 --sigma 1", "sigma"},
        {"gram x -o k --degree 2", "degree"},
        {"gram x -o k --kernel linear --sigma 2", "sigma"},
        {"gram x -o k --coef0 0", "--kernel poly"},
        {"gram x -o k --sigma 1,2", "above 0"},
        {"gram x -o k.jpg", ".npy"},
        {"eigen x -k 3", "1 to 2"},
        {"eigen x --solver qr", "auto|lanczos|jacobi|dense"},
        {"eigen x --block 4", "--solver lanczos"},
        {"convert x -o y --size 10", "WIDTHxHEIGHT"},
        {"convert x -o y --size 0x10", "WIDTHxHEIGHT"},
        {"convert x -o y --size 10x10x3", "WIDTHxHEIGHT"},
        {"info --memory lots", "1.5G"},
        {"info --isa sse", "generic|avx2|avx512|neon"},
        {"export m --name 'a;b'", "identifier"},
        {"export m --json", "--output"},
        {"show m -o s.png --top 2", "INPUT"},
    };
    write_text("x", "2,1\n1,2\n");
    for (size_t i = 0; i < MERCER_COUNT(cases); i++)
        refused(2, cases[i][1], "mercer %s", cases[i][0]);
    cr_assert_neq(access("k", F_OK), 0);
}

Test(usage, numbers_are_read_whole_and_zero_is_never_the_default) {
    static const char *const counts[] = {"dim", "dim2d", "degree", "landmarks", "threads"};
    static const char *const reals[] = {"gamma", "sigma",        "power",
                                        "ridge", "false-accept", "memory"};
    static const char *const wrong_counts[] = {"0", "-1", "2.5", "3x", "99999999999999999999"};
    static const char *const wrong_reals[] = {"0", "-1", "nan", "inf", "1e-999", "0.5x"};
    for (size_t i = 0; i < MERCER_COUNT(counts); i++)
        for (size_t j = 0; j < MERCER_COUNT(wrong_counts); j++)
            refused(2, "accepts", "mercer fit x -o m --%s %s", counts[i], wrong_counts[j]);
    for (size_t i = 0; i < MERCER_COUNT(reals); i++)
        for (size_t j = 0; j < MERCER_COUNT(wrong_reals); j++)
            refused(2, "accepts", "mercer fit x -o m --%s %s", reals[i], wrong_reals[j]);
}

Test(usage, an_option_that_the_method_would_ignore_is_refused) {
    static const char *const cases[][2] = {
        {"eigenfish", "u2d-kpca"},     {"pca --kernel poly", "kernel"},
        {"pca --side rows", "side"},   {"pca --alpha 0", "alpha"},
        {"pca --dim2d 3", "dim2d"},    {"pca --ridge 1", "ridge"},
        {"pca --seed 0", "seed"},      {"pca --metric columns", "columns"},
        {"kpca --sigma 1,2", "sigma"}, {"pc2a --beta 1", "beta"},
        {"kpca --degree 2", "degree"}, {"pca --unlabelled --false-accept 1%", "labels"},
    };
    write_people("faces", 1, 2, 2);
    for (size_t i = 0; i < MERCER_COUNT(cases); i++)
        refused(2, cases[i][1], "mercer fit faces -o m --method %s", cases[i][0]);
}

Test(usage, a_wrong_method_is_refused_before_the_data_is_read) {
    static const char *const cases[][2] = {{"eigenfish", "unknown method"},
                                           {"pca --ridge 1", "does not take --ridge"},
                                           {"kfd --dim 3", "does not take --dim"},
                                           {"kpca --degree 2", "only to the poly"}};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        refused(2, cases[i][1], "mercer fit missing -o m --method %s", cases[i][0]);
        refused(2, cases[i][1], "mercer eval missing --method %s", cases[i][0]);
    }
    refused(2, "unknown method", "mercer eval missing --method pca,eigenfish");
}

Test(usage, common_options_reach_the_library) {
    succeeds("mercer info --json --isa generic --threads 1 --memory 1.5G");
    assert_json();
    assert_holds(printed, "\"isa\": \"generic\"");
    assert_holds(printed, "\"tuned\": ");
    cr_assert_eq(json_number("threads", 0), 1);
    cr_assert_eq(json_number("memory_bytes", 0), 1.5 * 1024 * 1024 * 1024);
    succeeds("mercer info --memory 256MiB");
    assert_holds(printed, "256.0 MiB");
}

Test(usage, the_isa_of_another_processor_is_wrong_usage) {
#if defined(__x86_64__) || defined(__i386__)
    refused(2, "neon", "mercer info --isa neon");
#else
    refused(2, "avx2", "mercer info --isa avx2");
#endif
}

Test(usage, results_that_cannot_be_written_are_a_failure) {
    refused(1, "standard output", "mercer info >&-");
    if (access("/dev/full", W_OK) == 0)
        refused(1, "standard output", "mercer info --json >/dev/full");
}
