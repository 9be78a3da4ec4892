/* A label is only ever text. */
#include "cli/program.h"

#include <stdlib.h>
#include <string.h>

PROGRAM_SUITE(labels);

/* Fits a model whose second class, at the point in p.csv, has the label. */
static void enrol_as(const char *label) {
    write_text("x.csv", "0\n1\n");
    write_text("labels", "plain\nplain\n");
    write_text("p.csv", "9\n");
    cr_assert_eq(setenv("LABEL", label, 1), 0);
    succeeds("mercer fit x.csv --labels labels --method pca -o m --force\n"
             "mercer enroll m -- \"$LABEL\" p.csv");
}

Test(labels, printable_labels_are_unchanged_in_every_output) {
    static const char *const labels[][2] = {
        {"<b>&\"x", "\"<b>&\\\"x\""}, {"=1+1", "\"=1+1\""},         {"Zoë 李", "\"Zoë 李\""},
        {"%s%n", "\"%s%n\""},         {"*/ x \\", "\"*/ x \\\\\""}, {"--json", "\"--json\""},
        {"007", "\"007\""},
    };
    for (size_t i = 0; i < MERCER_COUNT(labels); i++) {
        enrol_as(labels[i][0]);
        assert_holds(printed, labels[i][0]);
        succeeds("mercer predict m p.csv");
        assert_holds(printed, labels[i][0]);
        succeeds("mercer predict m p.csv --json");
        assert_json();
        cr_assert_eq(strncmp(json_member("label", 0), labels[i][1], strlen(labels[i][1])), 0);
        succeeds("mercer export m -o m.c; mercer export m --binary -o device");
        succeeds("mercer info device --json");
        assert_json();
        assert_holds(printed, labels[i][1]);
        succeeds("mercer remove m -- \"$LABEL\"; cat m.c");
        cr_assert_null(strstr(strstr(printed, "/* Written"), labels[i][0]));
    }
}

Test(labels, control_characters_and_bad_bytes_are_escaped) {
    static const char *const labels[][3] = {
        {"a\033[2Jb", "a\\x1b[2Jb", "\"a\\u001b[2Jb\""},
        {"two\nlines", "two\\x0alines", "\"two\\u000alines\""},
        {"Zo\xeb", "Zo\\xeb", "\"Zo\\ufffd\""},
        {"\xc2\x9b!", "\\xc2\\x9b!", "\"\\u009b!\""},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\""},
        {"\xc0\xaf", "\\xc0\\xaf", "\"\\ufffd\\ufffd\""},
    };
    for (size_t i = 0; i < MERCER_COUNT(labels); i++) {
        enrol_as(labels[i][0]);
        cr_assert(!strstr(printed, labels[i][0]) && !strstr(complained, labels[i][0]));
        succeeds("mercer predict m p.csv");
        assert_holds(printed, labels[i][1]);
        succeeds("mercer predict m p.csv --json");
        assert_json();
        assert_holds(printed, labels[i][2]);
    }
}

Test(labels, wide_characters_keep_columns_aligned) {
    enrol_as("Zoë 李");
    succeeds("LC_ALL=C mercer predict m p.csv --top 2");
    assert_holds(printed, "\np.csv[0]     2  plain     8.00000\n");
    assert_holds(printed, "\np.csv[0]     1  Zoë 李    0.00000  known\n");
}
