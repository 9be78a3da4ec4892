/* The commands eval, demo and reproduce. */
#include "cli/program.h"
#include "recog/method.h"

#include <stdlib.h>
#include <string.h>

PROGRAM_SUITE(eval);

Test(eval, fit_then_predict_gives_its_answers_for_every_method) {
    succeeds("mercer demo --write all >/dev/null && for n in 1 2 3 4; do for i in 1 2 3 4 5 6; do "
             "set=train; [ $i -gt 3 ] && set=test; mkdir -p $set/o$n; "
             "cp all/object$n/$i.pgm $set/o$n; done; done");
    for (const mercer_method *method = mercer_methods; method->name; method++) {
        succeeds("mercer eval train --test test --method %s --json", method->name);
        const double errors = json_number("errors", 0), mean = json_number("mean_distance", 0);
        succeeds("mercer fit train -o m --method %s >/dev/null && mercer predict m test --json",
                 method->name);
        double wrong = 0, distances = 0;
        for (size_t probe = 0; probe < 12; probe++) { /* each has its own members, then a match's */
            wrong += json_member("label", 2 * probe)[2] != (char)('1' + probe / 3);
            distances += json_number("distance", 2 * probe);
        }
        cr_assert_eq(wrong, errors, "%s", method->name);
        cr_assert_float_eq(distances / 12, mean, 1e-8 * mean, "%s", method->name);
    }
}

Test(eval, statistics_of_points_on_a_line) {
    write_text("x.csv", "0\n10\n20\n1\n7\n12\n19\n");
    write_text("y.txt", "A\nB\nC\nA\nA\nB\nC\n");
    succeeds("mercer eval x.csv --labels y.txt --protocol first:1 --method pca --top 2 --misnamed "
             "--json");
    assert_json();
    cr_assert(json_number("errors", 0) == 1 && json_number("total", 0) == 4);
    assert_json_list("interval", 2, (double[]){0.04558726, 0.69935816}, 1e-7);
    cr_assert_eq(json_number("top_accuracy", 0), 1);
    /* Own distances are 1, 1, 2 and 7; the others 3, 8, 9 and 9. */
    cr_assert_eq(json_number("equal_error_rate", 0), 0.25);
    assert_holds(json_member("misnamed", 0), "row 4");
}

Test(eval, lists_and_ranges_share_options_and_say_what_was_lowered) {
    write_people("people", 1, 4, 3);
    succeeds(
        "mercer eval people --protocol first:1 --method pca,kpca,kfd --kernel poly --dim 9,1:5");
    cr_assert(times_printed("\npca ") == 3 && times_printed("\nkpca ") == 3);
    cr_assert_eq(times_printed("\nkfd "), 1);
    assert_holds(printed, "95% interval");
    assert_holds(complained, "--dim 9 is lowered to 3");
    assert_holds(complained, "optimistic");
}

Test(eval, the_defaults_are_stated_and_duplicates_counted) {
    write_people("people", 1, 3, 5);
    succeeds("cp people/p1/1.pgm people/p1/6.pgm && mercer eval people");
    assert_holds(complained, "protocol kfold:5");
    assert_holds(complained, "auto chose");
    succeeds("mercer eval people --protocol loo --method pca");
    assert_holds(complained, "2 of the probes are identical");
}

Test(eval, a_kernel_that_is_too_narrow_gets_a_warning) {
    const char *const protocols[] = {"loo", "kfold:2", "first:2"};
    write_people("people", 1, 3, 4);
    for (size_t i = 0; i < MERCER_COUNT(protocols); i++) {
        succeeds("mercer eval people --method kpca --gamma 1e4 --protocol %s", protocols[i]);
        assert_holds(complained, "so narrow");
    }
}

Test(eval, mistakes_are_named) {
    write_people("people", 1, 3, 1);
    refused(1, "every class has one sample", "mercer eval people --protocol loo");
    refused(2, "loo, first:K or kfold:K", "mercer eval people --protocol half");
    refused(2, "not both", "mercer eval people --protocol loo --test people");
    refused(2, "1:19", "mercer eval people --dim 5:2");
    refused(2, "--seed", "mercer eval people --protocol loo --method pca --seed 3");
    refused(2, "does not take --ridge",
            "mercer eval people --test people --method pca,kpca --ridge 1");
    refused(2, "unknown method", "mercer eval people --test people --method pca,lda");
    refused(1, "is an input",
            "ln -s people/p1/1.pgm in.svg; mercer eval people --test people --plot in.svg");
    refused(2, "at least one", "mercer reproduce");
}

Test(eval, a_plot_keeps_its_title_as_text) {
    write_people("people", 1, 3, 3);
    succeeds("mv people '<b>&' && mercer eval '<b>&' --method pca,u2d-pca --dim 1:4 --plot p.svg "
             ">/dev/null && cat p.svg");
    assert_holds(printed, ">&#60;b&#62;&#38;<");
    cr_assert_eq(times_printed("<circle"), 8);
}

Test(eval, the_demo_is_the_command_that_it_prints) {
    succeeds("mercer demo --write objects >demo.txt 2>notes.txt && grep -q synthetic notes.txt && "
             "mercer eval objects $(sed -n 's/^running: mercer eval IMAGES//p' notes.txt) | "
             "cmp - demo.txt");
}

Test(eval, reproduce_counts_each_pose_once) {
    succeeds("mercer demo --write objects >/dev/null && mercer reproduce --coil objects -o out && "
             "test -s out/zhang-figure-2.svg");
    char *at = strstr(printed, "27.1") + strlen("27.1");
    double poses = 0;
    for (size_t i = 0; i < 3; i++)
        poses += strtod(at + strspn(at, " /"), &at);
    cr_assert_float_eq(poses, 23, 0.16);
}

/* These are ORL's faces under names of FERET's form. The figures say nothing about FERET. */
Test(eval, reproduce_reads_a_gallery_and_probes_named_as_in_feret) {
    if (!getenv("MERCER_DATA"))
        cr_skip_test("MERCER_DATA is not set");
    succeeds("mkdir fa fb && for n in $(seq 40); do id=$(printf %%05d $n); "
             "cp \"$MERCER_DATA/orl/s$n/1.pgm\" fa/${id}fa010_930831.pgm; "
             "cp \"$MERCER_DATA/orl/s$n/2.pgm\" fb/${id}fb010_930831.pgm; done; "
             "mercer eval fa --test fb --label-regex '^(.....)' --size 60x60 --method pca "
             "--dim 1:39 --json");
    double fewest = 40;
    for (size_t level = 0; level < 39; level++)
        fewest = fmin(fewest, json_number("errors", level));
    succeeds("mercer reproduce --feret-fa fa --feret-fb fb --json && test -s zhang-figure-1.svg");
    assert_json();
    assert_holds(printed, "ours: the 40 given");
    cr_assert_float_eq(strtod(json_member("ours", 0) + 1, NULL), 100 - 2.5 * fewest, 1e-9);
}

Test(eval, uncropped_yale_is_not_taken_for_the_papers_set) {
    if (!getenv("MERCER_DATA"))
        cr_skip_test("MERCER_DATA is not set");
    succeeds("mercer eval \"$MERCER_DATA/yale\" --size 29x41 --method pca --protocol loo");
    assert_holds(complained, "not comparable");
    assert_holds(complained, "18 of the probes are identical");
}
