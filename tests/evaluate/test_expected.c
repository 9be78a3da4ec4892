/* Every row of the reference results, which a plain NumPy implementation made by refitting each
 * fold. They are in reference/expected.tsv, beside the folder that MERCER_DATA names. */
#include "mercer.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DATA, SIZE, PROTOCOL, METHOD, DIM, ERRORS, TOTAL, DISTANCE, FIELDS, LONGEST = 4096 };

static size_t whole(const char *text) {
    return strtoul(text, NULL, 10);
}

/* Cuts `text` after the method's name. */
static mercer_fit_options options_of(char *text) {
    const char *degree = strstr(text, "--degree ");
    const mercer_fit_options options = {
        .method = text,
        .columns = strstr(text, "--side columns") != NULL,
        .kernel = {.type = degree ? MERCER_KERNEL_POLY : MERCER_KERNEL_DEFAULT,
                   .degree = degree ? (unsigned)whole(degree + strlen("--degree ")) : 0}};
    text[strcspn(text, " ")] = '\0';
    return options;
}

static void check_row(mercer_context *context, const mercer_dataset *data, char **row) {
    char name[LONGEST];
    snprintf(name, sizeof name, "%s %s %s dim %s", row[DATA], row[PROTOCOL], row[METHOD], row[DIM]);
    const char *count = strchr(row[PROTOCOL], ':');
    const mercer_protocol protocol = {.type = count ? MERCER_PROTOCOL_FIRST : MERCER_PROTOCOL_LOO,
                                      .count = count ? whole(count + 1) : 0};
    const mercer_fit_options options = options_of(row[METHOD]);
    mercer_score score = {.dim = whole(row[DIM])};
    cr_assert_eq(mercer_evaluate(context, &options, &data->samples, &protocol, &score, 1),
                 MERCER_OK, "%s: %s", name, context->message);

    /* COIL-20 has probes that are all but equally far from two objects. */
    const double slack = !count && strcmp(row[DATA], "orl") == 0 ? 0
                         : strcmp(row[DATA], "coil20") == 0      ? 2
                                                                 : 1;
    cr_expect_eq(score.total, whole(row[TOTAL]), "%s", name);
    cr_expect_leq(fabs((double)score.errors - (double)whole(row[ERRORS])), slack,
                  "%s: %zu errors, not %s", name, score.errors, row[ERRORS]);
    cr_expect_lt(fabs(score.mean_distance / strtod(row[DISTANCE], NULL) - 1), 1e-5,
                 "%s: mean distance %.9g, not %s", name, score.mean_distance, row[DISTANCE]);
}

static void check_rows(mercer_isa isa) {
    const char *folder = getenv("MERCER_DATA");
    if (!folder)
        cr_skip_test("MERCER_DATA is not set");
    char path[LONGEST], line[LONGEST], loaded[LONGEST] = "", wanted[LONGEST];
    snprintf(path, sizeof path, "%s/../reference/expected.tsv", folder);
    FILE *file = fopen(path, "r");
    if (!file)
        cr_skip_test("there is no %s", path);
    mercer_context context = {.isa = isa, .threads = MERCER_ALL_THREADS};
    mercer_dataset data = {0};
    size_t rows = 0;
    cr_assert(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); rows++) {
        char *row[FIELDS], *rest = line;
        for (size_t i = 0; i < FIELDS; i++)
            cr_assert((row[i] = strsep(&rest, "\t\n")) != NULL);
        snprintf(wanted, sizeof wanted, "%s %s", row[DATA], row[SIZE]);
        if (strcmp(wanted, loaded) != 0) {
            const mercer_dataset_options size = {.width = whole(row[SIZE]),
                                                 .height = whole(strchr(row[SIZE], 'x') + 1)};
            snprintf(path, sizeof path, "%s/%s", folder, row[DATA]);
            mercer_dataset_free(&data);
            cr_assert_eq(mercer_dataset_read(&context, path, &size, &data), MERCER_OK, "%s",
                         context.message);
            memcpy(loaded, wanted, sizeof loaded);
        }
        check_row(&context, &data, row);
    }
    cr_assert_gt(rows, 0);
    fclose(file);
    mercer_dataset_free(&data);
    mercer_context_release(&context);
}

Test(expected, on_the_widest_isa) {
    check_rows(MERCER_ISA_BEST);
}

Test(expected, on_the_generic_isa) {
    check_rows(MERCER_ISA_GENERIC);
}
