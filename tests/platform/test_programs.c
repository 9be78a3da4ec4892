/* The manual's examples, and the checks that are programs of their own. */
#include <criterion/criterion.h>
#include <stdio.h>

#define WITH_HELPERS "root=$MERCER_SOURCE && . \"$root/tests/portable/common.sh\" && "

/* Runs a shell command in the build folder. */
static void expect_output(const char *command, const char *expected) {
    if (!getenv("MERCER_SOURCE"))
        cr_skip_test("run this through make check");
    FILE *pipe = popen(command, "r");
    cr_assert_not_null(pipe);
    char output[256] = "";
    cr_expect_gt(fread(output, 1, sizeof output - 1, pipe), 0);
    cr_expect_eq(pclose(pipe), 0);
    cr_expect_str_eq(output, expected);
}

Test(examples, gram) {
    expect_output("out/example-gram", "eigenvalues 3.0000 2.3333\n");
}

Test(examples, recognise) {
    expect_output(WITH_HELPERS "make_images out/photos 1 6 1 4 && make_images out/new 3 3 5 5 && "
                               "out/example-recognise out/photos out/new/p03_05.pgm",
                  "out/new/p03_05.pgm: p03 (known)\n");
}

Test(threads, many_predict_from_one_model) {
    expect_output(WITH_HELPERS "make_images out/shared 1 5 1 3 && out/mercer-threads out/shared",
                  "all threads agree\n");
}
