/* Changing and exporting models, and that no file is lost on the way. */
#include "cli/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void enter_with_model(void) {
    enter_folder();
    write_people("faces", 1, 3, 3);
    write_people("more", 4, 6, 3);
    succeeds("mercer fit faces -o m; cp m before");
}

TestSuite(models, .init = enter_with_model, .fini = leave_folder);

Test(models, enrol_then_remove_points) {
    write_text("x.csv", "0\n10\n");
    write_text("labels", "A\nB\n");
    succeeds("mercer fit x.csv --labels labels --method pca -o points\n"
             "echo 20 >c.csv; echo 19 >p.csv");
    succeeds("mercer enroll points C c.csv --json");
    assert_json();
    succeeds("mercer predict points p.csv --json");
    assert_holds(printed, "\"label\": \"C\"");
    cr_assert_float_eq(json_number("distance", 0), 1, 1e-9);
    succeeds("mercer remove points C --json");
    assert_json();
    succeeds("mercer predict points p.csv --top 3 --json");
    cr_assert_eq(times_printed("\"C\""), 0);
    cr_assert_float_eq(json_number("distance", 0), 9, 1e-9);
}

Test(models, an_enrolled_person_is_known_without_the_original_folder) {
    succeeds("rm -r faces; mercer enroll m 'Ann Lee' more/p4/1.pgm more/p4/2.pgm");
    succeeds("mercer predict m more/p4");
    cr_assert(times_printed("Ann Lee") == 3 && times_printed("  known") == 3, "%s", printed);
}

Test(models, a_forgotten_label_is_not_taken_from_a_file_name) {
    refused(2, "label", "mercer enroll m more/p4/*.pgm");
    refused(2, "label", "mercer enroll m '' more/p4");
    succeeds("cmp m before");
}

Test(models, removal_leaves_what_a_fit_without_the_class_gives) {
    succeeds("mercer fit faces -o m --method kpca; mercer remove m p2; rm -r faces/p2\n"
             "mercer fit faces -o fresh --method kpca; cmp m fresh");
    refused(1, "nobody", "mercer remove m nobody");
    succeeds("mercer remove m p1");
    refused(1, "last", "mercer remove m p3");
}

Test(models, concurrent_enrolments_all_arrive) {
    succeeds("for p in 4 5 6 7 8 9; do mercer enroll m p$p more/p$p >/dev/null & done; wait\n"
             "mercer info m --json");
    cr_assert_eq(json_number("classes", 0), 9);
    cr_assert_eq(json_number("enrolled", 0), 18);
}

Test(models, an_update_that_dies_while_writing_changes_nothing) {
    succeeds("if (ulimit -c 0; ulimit -f 4; mercer enroll m p4 more/p4); then exit 1; fi\n"
             "cmp m before; mercer enroll m p4 more/p4");
}

Test(models, a_failed_enrolment_changes_nothing) {
    write_text("broken.pgm", "P5\n8 8\n255\n");
    refused(1, "broken.pgm", "mercer enroll m p4 more/p4/1.pgm broken.pgm");
    exits(1, "mercer enroll m p4 broken.pgm 2>&-"); /* the model must not become standard error */
    succeeds("cmp m before");
}

Test(models, updates_keep_permissions_and_follow_links) {
    succeeds("chmod 640 m; ln -s m link; mercer enroll link p4 more/p4; mercer remove link p1\n"
             "mercer fit more -o link --force; test -L link; mercer info m | grep p9");
    struct stat status;
    cr_assert_eq(stat("m", &status), 0);
    cr_assert_eq(status.st_mode & 0777, 0640);
}

Test(models, fit_replaces_only_what_it_can_make_again) {
    succeeds("mercer fit more -o m; mercer enroll m p1 faces/p1; cp m before");
    refused(1, "--force", "mercer fit faces -o m");
    write_text("thesis", "years of work");
    refused(1, "--force", "mercer fit faces -o thesis");
    succeeds("cmp m before; grep years thesis; : >empty; mercer fit faces -o empty\n"
             "mercer fit faces -o m --force; mercer fit faces -o thesis --force; cmp m thesis");
}

Test(models, an_input_is_never_overwritten) {
    static const char *const commands[] = {"fit faces -o faces/p1/1.pgm --force",
                                           "fit x.csv --labels labels -o labels --force",
                                           "transform m faces -o m",
                                           "transform m faces -o link",
                                           "export m -o ./m",
                                           "reconstruct m faces -o faces/p1/1.pgm",
                                           "show m faces/p1 -o faces/p1/1.pgm",
                                           "convert faces/p1/1.pgm -o faces/p1/1.pgm",
                                           "gram x.csv -o x.csv",
                                           "eigen x.csv --vectors x.csv"};
    write_text("x.csv", "1,0\n0,1\n");
    write_text("labels", "a\nb\n");
    succeeds("ln -s m link; cat m x.csv labels faces/p1/1.pgm >all");
    for (size_t i = 0; i < MERCER_COUNT(commands); i++)
        refused(1, "is an input", "mercer %s", commands[i]);
    succeeds("cat m x.csv labels faces/p1/1.pgm | cmp all -");
}

Test(models, an_impossible_output_is_refused_before_reading) {
    refused(1, "nowhere/m", "mercer fit absent -o nowhere/m");
    refused(1, "more", "mercer fit absent -o more");
}

Test(models, devices_and_pipes_are_written_not_replaced) {
    succeeds("ln -s /dev/null sink; mercer fit faces -o sink; test -L sink\n"
             "mkfifo pipe; cat pipe >copy & mercer fit faces -o pipe; wait; test -p pipe\n"
             "cmp m copy; mercer fit faces -o /dev/stdout | cmp m -");
}

Test(models, a_dash_is_standard_output) {
    succeeds("mercer fit faces -o - >piped; cmp m piped\n"
             "mercer transform m faces -o f.npy; mercer transform m faces -o - | cmp f.npy -\n"
             "mercer eval faces --method pca --plot - | tail -n 1 | grep '</svg>'; test ! -e ./-");
}

Test(models, a_dash_is_standard_input_unless_it_is_a_label) {
    succeeds("cat faces/p2/1.pgm | mercer predict m -");
    assert_holds(printed, " p2 ");
    succeeds("printf '1,0\\n0,2\\n' | mercer gram - --kernel linear -o - | mercer eigen -");
    cr_assert_str_eq(printed, "4\n1\n");
    succeeds("mercer enroll m - - --json <faces/p2/1.pgm");
    assert_holds(printed, "\"-\"");
    succeeds("mercer remove m -");
}

Test(models, an_output_is_not_named_as_another_format) {
    refused(2, "can be: .svg", "mercer eval faces --plot p.png");
    refused(2, "can be: .svg", "mercer demo --plot p.pdf");
    refused(2, "can be: .c .h", "mercer export m -o device.model");
    refused(2, "can be: .model", "mercer export m --binary -o device.c");
}

Test(models, a_folder_or_blank_is_not_taken_for_a_label) {
    succeeds("cp m before");
    refused(2, "faces/p1 is a folder", "mercer enroll m faces/p1 faces/p2");
    refused(2, "label is empty", "mercer enroll m ' ' faces/p2");
    succeeds("cmp m before; cp -R faces/p1 Ann; mercer enroll m Ann Ann");
}

Test(models, the_demo_does_not_write_among_other_images) {
    refused(1, "not empty", "mercer demo --write faces");
    succeeds("test ! -e faces/object1");
}

Test(models, a_damaged_model_is_refused) {
    struct stat status;
    cr_assert_eq(stat("m", &status), 0);
    refused(1, "damaged", "head -c %ld m >short; mercer predict short faces",
            (long)status.st_size - 1);
    FILE *file = fopen("m", "r+b");
    if (!file)
        abort();
    fseek(file, status.st_size / 2, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, status.st_size / 2, SEEK_SET);
    fputc(byte ^ 4, file);
    fclose(file);
    refused(1, "damaged", "mercer info m");
    refused(1, "model", "mercer predict faces/p1/1.pgm m");
}

Test(models, an_export_compiles_to_a_model_that_gives_the_same_names) {
    succeeds("cp m 2-people.model; mercer export 2-people.model -o people.c --json");
    assert_json();
    assert_holds(complained, "recoverable");
    const double flash = json_number("flash_bytes", 0);
    cr_assert_gt(json_number("workspace_bytes", 0), 0);
    write_text("dump.c", "#include \"people.c\"\n#include <stdio.h>\nint main(void) {\n"
                         "fwrite(n2_people_model, 1, n2_people_model_size, stdout);\n"
                         "return (size_t)n2_people_model % 8 != 0;\n}\n");
    succeeds("cc -std=c99 -pedantic -Wall -Werror dump.c -o dump; ./dump >device\n"
             "mercer export m --binary -o binary >&2; cmp device binary\n"
             "mercer export m --name n2_people_model | cmp people.c -; mercer info device --json");
    cr_assert_eq(json_number("bytes", 0), flash);
    succeeds("mercer predict device faces/p2");
    cr_assert(times_printed("  p2  ") == 3 && times_printed("  known") == 3, "%s", printed);
}
