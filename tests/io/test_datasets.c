#include "scratch.h"

#include <sys/stat.h>
#include <unistd.h>

static mercer_dataset set;

static void leave_and_free(void) {
    mercer_dataset_free(&set);
    scratch_leave();
}

TestSuite(datasets, .init = scratch_enter, .fini = leave_and_free);

static mercer_status read_set(const char *path, mercer_dataset_options options) {
    mercer_dataset_free(&set);
    return mercer_dataset_read(&context, path, &options, &set);
}

#define READ(path, ...) read_set(path, (mercer_dataset_options){__VA_ARGS__})

static mercer_status read_inputs(const char *const *paths, size_t count, size_t side) {
    mercer_dataset_free(&set);
    return mercer_inputs_read(&context, paths, count, side, side, &set);
}

/* `expected` gives each sample's label and first value. */
static void expect_samples(const char *expected) {
    char text[400] = "", *end = text;
    const mercer_view values = set.samples.values;
    for (size_t i = 0; i < values.rows; i++)
        end +=
            sprintf(end, "%s%s=%g", i ? " " : "", set.samples.labels ? set.samples.labels[i] : "",
                    (double)value_at(values, i * values.cols));
    cr_assert_str_eq(text, expected, "got %s", text);
}

static void put_images(const char *const *paths) {
    for (uint8_t i = 0; paths[i]; i++)
        put_flat(paths[i], 2, 2, (uint8_t)(i + 1));
}

#define PUT_IMAGES(...) put_images((const char *const[]){__VA_ARGS__, NULL})

Test(datasets, class_folders_in_natural_order_without_clutter) {
    PUT_IMAGES("d/s2/1.PGM", "d/s2/2.pgm", "d/s2/010", "d/s10/1.pgm", "d/Zoë 李/1.pgm",
               "d/.trash/1.pgm");
    PUT("d/s2/._1.PGM", "\0\5\26\7");
    PUT("d/s2/Thumbs.db", "\xd0\xcf\x11\xe0");
    PUT("d/s2/.DS_Store", "\0\0\0\1Bud1");
    PUT("d/README", "BMW drivers");
    cr_assert_eq(mkfifo("d/s10/pipe.pgm", 0600), 0);
    SUCCEEDS(READ("d/", 0));
    expect_samples("Zoë 李=5 s2=1 s2=2 s2=3 s10=4");
    cr_assert(set.classes == 3 && set.skipped == 6 && set.resized == 0);
    cr_assert_str_eq(set.names[1], "d/s2/1.PGM");
    cr_assert_str_eq(set.label_rule, "folder names");
}

Test(datasets, a_damaged_or_foreign_image_is_never_skipped) {
    PUT_IMAGES("d/a/1.pgm");
    PUT("d/a/3", "II*\0\10\0\0\0");
    FAILS_WITH(READ("d", 0), "d/a/3: Mercer does not read TIFF");
    PUT("d/a/3", "P5 2 2 255\nx");
    FAILS_WITH(READ("d", 0), "d/a/3: the PNM image is cut short");
    PUT("d/a/2.jpg", "<html>");
    FAILS_WITH(READ("d", 0), "d/a/2.jpg: not a");
    cr_assert_eq(symlink("gone", "d/a/0.png"), 0);
    FAILS_WITH(READ("d", 0), "d/a/0.png: No such file");
}

Test(datasets, flat_folders_take_labels_from_names) {
    PUT_IMAGES("d/Ann_Lee_0001.jpg", "d/IMG_2041.jpg", "d/bo - 2.png", "d/obj12__3.png",
               "d/subject01.happy");
    SUCCEEDS(READ("d", 0));
    expect_samples("Ann_Lee=1 IMG=2 bo=3 obj12=4 subject01=5");
    SUCCEEDS(READ("d", .label_regex = "^(..)"));
    expect_samples("An=1 IM=2 bo=3 ob=4 su=5");
    FAILS_WITH(READ("d", .label_regex = "^[a-z]"), "(group)");
    FAILS_WITH(READ("d", .label_regex = "("), "--label-regex '('");
    FAILS_WITH(READ("d", .label_regex = "^([A-Z])"), "bo - 2.png: --label-regex finds no label");
}

Test(datasets, unclear_layouts_suggest_a_regex) {
    PUT_IMAGES("flat/ann1.jpg", "mixed/a/1.pgm", "mixed/b_1", "deep/ann/2020/1.pgm");
    static const char *const folders[] = {"flat", "mixed", "deep"};
    for (size_t i = 0; i < MERCER_COUNT(folders); i++) {
        FAILS_WITH(READ(folders[i], 0), "--label-regex");
        SUCCEEDS(READ(folders[i], .unlabelled = true));
        cr_assert_null(set.samples.labels);
    }
    SUCCEEDS(READ("flat", .label_regex = "^([a-z]+)"));
    expect_samples("ann=1");
    SUCCEEDS(READ("deep", .label_regex = "^([^/]+)/"));
    expect_samples("ann=4");
}

Test(datasets, empty_and_circular_folders_are_refused) {
    PUT("d/a/notes.txt", "none yet");
    FAILS_WITH(READ("d", 0), "no images found (1 other");
    cr_assert_eq(symlink("..", "d/a/up"), 0);
    FAILS_WITH(READ("d", 0), "links to a folder that holds it");
    FAILS_WITH(READ("absent", 0), "absent: No such file");
}

Test(datasets, unequal_sizes_become_the_commonest) {
    put_flat("d/a_1.pgm", 8, 12, 1);
    put_flat("d/a_2.pgm", 4, 6, 2);
    PUT("d/a_3.pgm", "P5 6 4 255\nAAAAAAAAAAAAaaaaaaaaaaaa");
    put_flat("d/a_4.pgm", 4, 6, 4);
    SUCCEEDS(READ("d", 0));
    cr_assert(set.samples.width == 4 && set.samples.height == 6 && set.resized == 2);
    expect_samples("a=1 a=2 a=65 a=4");
    SUCCEEDS(READ("d", .width = 1, .height = 2));
    cr_assert_arr_eq(set.samples.values.data, "\1\1\2\2Aa\4\4", 8);
    FAILS_WITH(READ("d", .width = 100000, .height = 100000), "the limit");
}

Test(datasets, large_images_shrink_to_max_pixels) {
    put_flat("d/a_1.pgm", 400, 300, 7);
    SUCCEEDS(READ("d", .max_pixels = 4096));
    cr_assert(set.samples.width == 74 && set.samples.height == 55 && set.resized == 1);
    expect_samples("a=7");
    put_flat("d/a_1.pgm", 5000, 1, 7);
    SUCCEEDS(READ("d", .max_pixels = 100));
    cr_assert(set.samples.width == 100 && set.samples.height == 1);
}

Test(datasets, more_than_the_machine_holds_is_refused_at_once) {
    PUT_IMAGES("1.pgm");
    FILE *list = fopen("list", "w");
    for (int i = 0; i < 50000; i++)
        fputs("1.pgm;a\n", list);
    fclose(list);
    FAILS_WITH(READ("list", .width = 16000, .height = 16000), "out of memory");
}

Test(datasets, one_deep_image_makes_all_float) {
    put_flat("d/a_1.pgm", 1, 1, 51);
    PUT("d/a_2.pgm", "P2 1 1 1000 1");
    for (size_t side = 0; side < 3; side++) {
        SUCCEEDS(READ("d", .width = side, .height = side));
        expect_samples("a=0.2 a=0.001");
    }
}

Test(datasets, threads_give_the_same_rows_and_the_first_error) {
    context.threads = 4;
    char path[32];
    for (size_t i = 0; i < 200; i++) {
        snprintf(path, sizeof path, "d/c%zu/%zu.pgm", i / 10, i);
        put_flat(path, 3 + i % 2, 3, (uint8_t)i);
    }
    SUCCEEDS(READ("d", 0));
    for (size_t i = 0; i < 200; i++)
        cr_assert_eq(value_at(set.samples.values, i * set.samples.values.cols), (mercer_real)i);
    PUT("d/c7/70.pgm", "");
    PUT("d/c7/71.pgm", "");
    FAILS_WITH(READ("d", 0), "70.pgm");
}

Test(datasets, lists_as_people_save_them) {
    PUT_IMAGES("d/my dir/1.pgm", "d/2");
    static const char *const lists[] = {
        "\xef\xbb\xbfpath;label\r\nmy dir/1.pgm;Ann\r\n\r\n./2;Lee, Bo\r\n",
        "my dir/1.pgm,Ann\n2,\"Lee, Bo\"", "my dir\\1.pgm\tAnn\t\n 2 \t Lee, Bo\n",
        "# made by hand\n\"file\";\"who\"\n\"2\";\"Lee, Bo\"\n;\nmy dir/1.pgm;Ann\n"};
    for (size_t i = 0; i < MERCER_COUNT(lists); i++) {
        put_bytes("d/list.csv", lists[i], strlen(lists[i]));
        SUCCEEDS(READ("d/list.csv", 0));
        expect_samples(i < 3 ? "Ann=1 Lee, Bo=2" : "Lee, Bo=2 Ann=1");
    }
}

Test(datasets, faulty_lists_name_the_line) {
    PUT_IMAGES("d/1.pgm");
    static const char *const cases[][2] = {
        {"path;label\r\n\r\n1.pgm;a\r\ngone.pgm;b\r\n", "d/list, line 4: d/gone.pgm: No such file"},
        {"label,path\na,1.pgm\nb,gone.pgm\n", "line 3: d/gone.pgm"},
        {"gone.pgm;a\n1.pgm;b\n", "line 1: d/gone.pgm"},
        {"1.pgm\n1.pgm;b\n", "line 1 has no label"},
        {"1.pgm,Lee, Bo\n", "line 1 is not path;label"},
        {"1.pgm;Zo\xeb\n", "line 1: the label is not UTF-8"}};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        put_bytes("d/list", cases[i][0], strlen(cases[i][0]));
        FAILS_WITH(READ("d/list", 0), cases[i][1]);
    }
}

Test(datasets, arrays_take_labels_from_any_kind_of_file) {
    PUT("x", "1,2\n3,4\n");
    PUT("y", "Label\r\n007\r\n\r\n\"<b>&\"\"x\"\r\n");
    SUCCEEDS(READ("x", .labels = "y"));
    expect_samples("007=1 <b>&\"x=3");
    PUT("y", "\xff\xfe\x4e\x67,\0\x3d\xd8\0\xde");
    SUCCEEDS(READ("x", .labels = "y"));
    expect_samples("李=1 😀=3");
    PUT("y", "\0\0\10\1\0\0\0\2\7\7");
    SUCCEEDS(READ("x", .labels = "y"));
    expect_samples("7=1 7=3");
    cr_assert(set.classes == 1 && !set.names && set.samples.width == 0);
    put_npy("y", 1, "'descr': '<U2', 'fortran_order': False, 'shape': (2,)",
            "\xeb\0\0\0\0\0\0\0o\0\0\0k\0\0\0", 16);
    SUCCEEDS(READ("x", .labels = "y"));
    expect_samples("ë=1 ok=3");

    PUT("y", "ann\nbo\ncy\n");
    FAILS_WITH(READ("x", .labels = "y"), "3 labels for 2 samples");
    PUT("y", "class1\nclass2\nclass2\n");
    FAILS_WITH(READ("x", .labels = "y"), "3 labels for 2 samples");
    PUT("y", "0,ann\n1,bo\n");
    FAILS_WITH(READ("x", .labels = "y"), "2 columns");
    FAILS_WITH(READ("x", 0), "--labels");
}

Test(datasets, image_arrays_are_resized_but_rows_never) {
    PUT("images", "\0\0\10\3\0\0\0\1\0\0\0\2\0\0\0\2\1\3\5\7");
    SUCCEEDS(READ("images", .width = 1, .height = 1, .unlabelled = true));
    expect_samples("=4");
    PUT("rows", "1 3 5 7");
    FAILS_WITH(READ("rows", .width = 1, .height = 1, .unlabelled = true), "n x d");
    SUCCEEDS(READ("rows", .max_pixels = 1, .unlabelled = true));
    cr_assert_eq(set.samples.values.cols, 4);
}

Test(datasets, mixed_inputs_keep_their_order) {
    put_flat("one.pgm", 3, 5, 51);
    put_flat("d/sub/two", 1, 1, 102);
    PUT("list", "one.pgm\n");
    PUT("rows", "0.5\n0.25\n");
    PUT("wide", "1 2\n");
    const char *const paths[] = {"d", "one.pgm", "rows", "list", "d/sub/two", "wide"};
    SUCCEEDS(read_inputs(paths, 2, 1));
    expect_samples("=102 =51");
    SUCCEEDS(read_inputs(paths, 5, 1));
    expect_samples("=0.4 =0.2 =0.5 =0.25 =0.2 =0.4");
    cr_assert_str_eq(set.names[3], "rows[1]");
    FAILS_WITH(read_inputs(paths, 6, 1), "wide[0]");
}

Test(datasets, an_image_can_come_through_a_pipe) {
    int ends[2];
    cr_assert(pipe(ends) == 0 && write(ends[1], "P2 1 1 1000 500", 15) == 15);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    SUCCEEDS(read_inputs((const char *const[]){path}, 1, 2));
    expect_samples("=0.5");
}

Test(datasets, real_sets) {
    static const struct {
        const char *name, *last;
        size_t rows, classes, width;
    } sets[] = {{"orl", "s40", 400, 40, 92},
                {"yale", "subject15", 165, 15, 320},
                {"yale-cropped", "subject15", 165, 15, 100},
                {"coil20", "obj20", 1440, 20, 128}};
    for (size_t i = 0; i < MERCER_COUNT(sets); i++) {
        SUCCEEDS(READ(real_data(sets[i].name), 0));
        cr_assert(set.samples.values.rows == sets[i].rows && set.classes == sets[i].classes &&
                  set.samples.width == sets[i].width);
        cr_assert_str_eq(set.samples.labels[sets[i].rows - 1], sets[i].last);
    }
}
