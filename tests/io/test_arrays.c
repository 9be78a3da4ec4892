#include "scratch.h"

#include <locale.h>

SCRATCH_SUITE(arrays);

static void expect_matrix(const char *path, mercer_type type, size_t cols, const double *values,
                          size_t count) {
    mercer_matrix matrix;
    mercer_dataset mapped;
    SUCCEEDS(mercer_matrix_read(&context, path, &matrix));
    SUCCEEDS(mercer_matrix_map(&context, path, &mapped));
    cr_assert(matrix.type == type && matrix.cols == cols && matrix.rows * cols == count,
              "%s is %zu x %zu", path, matrix.rows, matrix.cols);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += value_at(mercer_view_of(matrix), i) != (mercer_real)values[i] ||
                 value_at(mapped.samples.values, i) != (mercer_real)values[i];
    cr_assert_eq(wrong, 0, "%s", path);
    free(matrix.data);
    mercer_dataset_free(&mapped);
}

#define EXPECT_MATRIX(path, type, cols, ...)                                                       \
    expect_matrix(path, type, cols, (const double[]){__VA_ARGS__},                                 \
                  sizeof((const double[]){__VA_ARGS__}) / sizeof(double))
#define NPY(version, type, order, shape, data)                                                     \
    put_npy("a", version, "'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", ", \
            data, sizeof(data) - 1)

static mercer_status read_matrix(void) {
    mercer_matrix matrix;
    const mercer_status status = mercer_matrix_read(&context, "a", &matrix);
    free(matrix.data);
    return status;
}

Test(arrays, npy_in_any_order_type_or_version) {
    NPY(1, "|u1", "False", "(2, 3)", "\1\2\3\4\5\xc8");
    EXPECT_MATRIX("a", MERCER_U8, 3, 1, 2, 3, 4, 5, 200);
    NPY(2, "|u1", "True", "(2L, 3L)", "\1\4\2\5\3\6");
    EXPECT_MATRIX("a", MERCER_U8, 3, 1, 2, 3, 4, 5, 6);
    NPY(3, "|i1", "True", "(2, 2, 2)", "\1\5\3\7\2\6\4\xff");
    EXPECT_MATRIX("a", MERCER_WIDE, 4, 1, 2, 3, 4, 5, 6, 7, -1);
    NPY(1, "|b1", "False", "(2,)", "\1\0");
    EXPECT_MATRIX("a", MERCER_WIDE, 1, 1, 0);
    NPY(1, "<i8", "False", "(1, 2)", "\xfe\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\1\0\0\0");
    EXPECT_MATRIX("a", MERCER_WIDE, 2, -2, 4294967296);
    NPY(1, ">u2", "False", "(1, 1, 2, 1)", "\1\2\xff\xff");
    EXPECT_MATRIX("a", MERCER_WIDE, 2, 258, 65535);
    NPY(1, ">f8", "False", "(1,)", "\xbf\xf8\0\0\0\0\0\0");
    EXPECT_MATRIX("a", MERCER_WIDE, 1, -1.5);
    NPY(1, ">f4", "False", "(1,)", "\x3e\x80\0\0");
    EXPECT_MATRIX("a", MERCER_F32, 1, 0.25);
    NPY(1, "<f2", "False", "(3,)", "\0\xbe\1\0\0\x7c");
    EXPECT_MATRIX("a", MERCER_F32, 1, -1.5, 0x1p-24, INFINITY);
}

Test(arrays, unusable_npy_names_the_cause) {
    NPY(1, "<f8", "False", "(100000, 100000)", "12345678");
    FAILS_WITH(read_matrix(), "cut short");
    NPY(1, "<f8", "False", "(4294967296, 4294967296)", "");
    FAILS_WITH(read_matrix(), "cut short");
    NPY(1, "|u1", "False", "(1,)", "12");
    FAILS_WITH(read_matrix(), "other data follows");
    NPY(1, "<f8", "False", "(0, 3)", "");
    FAILS_WITH(read_matrix(), "empty");
    NPY(1, "|O", "False", "(1,)", "pickle");
    FAILS_WITH(read_matrix(), "objects");
    NPY(1, "|u1", "False", "(1, 2, 1, 3)", "rgbrgb");
    FAILS_WITH(read_matrix(), "grey");
    NPY(1, "|u1", "False", "()", "1");
    FAILS_WITH(read_matrix(), "0 axes");
    PUT("a", "PK\3\4\0\0");
    FAILS_WITH(read_matrix(), ".npz");
}

Test(arrays, written_npy_has_numpys_bytes) {
    const float values[] = {1, 2, 99, 3, 4};
    SUCCEEDS(mercer_matrix_write(&context, "out", (mercer_view){values, 2, 2, 3, MERCER_F32}));
    size_t size = 0;
    uint8_t *data = get_bytes("out", &size);
    const char header[] =
        "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }  ";
    cr_assert(size == 144 && memcmp(data, header, sizeof header - 1) == 0 && data[127] == '\n');
    free(data);
    EXPECT_MATRIX("out", MERCER_F32, 2, 1, 2, 3, 4);
}

Test(arrays, large_arrays_survive_mapping_and_gzip) {
    enum { COLS = 100, COUNT = 2000 * COLS };
    static double values[COUNT];
    static mercer_real stored[COUNT];
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT; i++) { /* noise, then repeats at every distance */
        const size_t distance = i / 5000 % 20;
        stored[i] = distance && i % 97 ? stored[i - distance] : mercer_random_unit(&seed);
        values[i] = stored[i];
    }
    SUCCEEDS(mercer_matrix_write(&context, "a",
                                 (mercer_view){stored, COUNT / COLS, COLS, 0, MERCER_WIDE}));
    expect_matrix("a", MERCER_WIDE, COLS, values, COUNT);
    need_program("gzip");
    shell("gzip -c a >one.gz; { head -c 99999 a | gzip -1; tail -c +100000 a | gzip -9; } >two.gz");
    expect_matrix("one.gz", MERCER_WIDE, COLS, values, COUNT);
    expect_matrix("two.gz", MERCER_WIDE, COLS, values, COUNT);

    size_t size = 0;
    uint8_t *data = get_bytes("one.gz", &size);
    put_bytes("a", data, size / 2);
    FAILS_WITH(read_matrix(), "cut short");
    data[size - 6] ^= 1;
    put_bytes("a", data, size);
    FAILS_WITH(read_matrix(), "checksum");
    free(data);
}

Test(arrays, idx) {
    PUT("a", "\0\0\10\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\4");
    EXPECT_MATRIX("a", MERCER_U8, 2, 1, 2, 3, 4);
    PUT("a", "\0\0\13\1\0\0\0\1\xff\xfe");
    EXPECT_MATRIX("a", MERCER_WIDE, 1, -2);
}

Test(arrays, text_as_people_save_it) {
    static const char *const files[] = {"1.5,-2\n3,40\n",
                                        "\357\273\2771.5,-2\r\n3,40",
                                        "1.5,-2\r3,40\r",
                                        "1.5;-2\n3;40\n",
                                        "1,5;-2\n3;40\n",
                                        "1,5\t-2\n3\t40\n",
                                        "\"1,5\",\"-2\"\n\"3\",\"40\"\n",
                                        "  1.5 \t -2 \n\t+3   4e1\n",
                                        " 1.5 , -2,\n\n,,\n3,\t40,\n\n",
                                        "x,\"y, in m\"\n1.5,-2\n3,40\n",
                                        "Results of run 7\n\nx1;x2\n1.5;-2\n3;40\n",
                                        "# 2 points\n1.5 -2\n3 40\n# the end, really\n",
                                        ",0,1\n0,1.5,-2\n1,3,40\n",
                                        "\"\",\"V1\",\"V2\"\n\"a\",1.5,-2\n\"b\",3,40\n",
                                        "sep=|\n1.5|-2\n3|40\n"};
    for (size_t i = 0; i < MERCER_COUNT(files); i++) {
        const char name[] = {(char)('a' + i), '\0'};
        put_bytes(name, files[i], strlen(files[i]));
        EXPECT_MATRIX(name, MERCER_WIDE, 2, 1.5, -2, 3, 40);
    }
    PUT("a", "\xff\xfe"
             "1\0\t\0"
             "2\0\r\0\n\0");
    EXPECT_MATRIX("a", MERCER_WIDE, 2, 1, 2);
    PUT("a", "\xfe\xff\0"
             "1\0\n\0"
             "2");
    EXPECT_MATRIX("a", MERCER_WIDE, 1, 1, 2);
}

Test(arrays, doubtful_text_names_the_cause) {
    static const char *const cases[][2] = {{"1,2\n3\n4,5\n", "line 2 has 1 values"},
                                           {"1,2,3\n4,,6\n", "line 2, column 2"},
                                           {"1,x\n3,4\n", "line 1, column 2: \"x\""},
                                           {"NA\n1\n", "line 1, column 1"},
                                           {"1\n#N/A\n2\n", "line 2"},
                                           {"1.2.3\n4\n", "line 1"},
                                           {"1,234;5\n6;7\n", "decimals or thousands"},
                                           {"1,5;2\n3.5;4\n", "one decimal mark"},
                                           {"1.234,5;2\n", "not a plain number"},
                                           {"height\n1,5\n2,5\n", "the heading on line 1 has 1"},
                                           {"1,2\n\"3,4\n5,6\n", "line 2"},
                                           {"x,y\n", "no numbers"},
                                           {"", "no numbers"}};
    for (size_t i = 0; i < MERCER_COUNT(cases); i++) {
        put_bytes("a", cases[i][0], strlen(cases[i][0]));
        FAILS_WITH(read_matrix(), cases[i][1]);
    }
}

Test(arrays, numbers_round_as_strtod_does) {
    enum { COUNT = 5000 };
    static double values[COUNT];
    static char text[COUNT * 40];
    char *end = text;
    uint64_t seed = 3;
    for (int i = 0; i < COUNT; i++) {
        const double value = ldexp((double)(int64_t)mercer_random(&seed), -i % 40 - 40);
        const int length = sprintf(end, i % 7 ? "%.*f\n" : "%.*e\n", i % 19, value);
        values[i] = strtod(end, NULL);
        end += length;
    }
    put_bytes("a", text, (size_t)(end - text));
    expect_matrix("a", MERCER_WIDE, 1, values, COUNT);
}

Test(arrays, the_callers_locale_does_not_matter) {
    need_program("localedef");
    PUT("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\n"
                     "END LC_NUMERIC\n");
    shell("localedef -c -i comma.def ./comma || true");
    setenv("LOCPATH", ".", 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        cr_skip_test("a locale with a decimal comma could not be made");
    PUT("a", "1.5e0 2.5\n");
    EXPECT_MATRIX("a", MERCER_WIDE, 2, 1.5, 2.5);
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}
