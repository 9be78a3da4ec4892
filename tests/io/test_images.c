#include "reference.h"

#include <glob.h>

SCRATCH_SUITE(images);

static void expect_pixels(const char *path, size_t cols, const uint8_t *pixels, size_t count) {
    mercer_matrix image;
    SUCCEEDS(mercer_image_read(&context, path, 0, 0, &image));
    cr_assert(image.type == MERCER_U8 && image.cols == cols && image.rows * cols == count);
    cr_assert_arr_eq(image.data, pixels, count);
    free(image.data);
}

#define EXPECT_PIXELS(file, cols, pixels)                                                          \
    (PUT("image", file),                                                                           \
     expect_pixels("image", cols, (const uint8_t *)(pixels), sizeof(pixels) - 1))

static mercer_status read_image(const char *path) {
    mercer_matrix image;
    const mercer_status status = mercer_image_read(&context, path, 0, 0, &image);
    free(image.data);
    return status;
}

#define EXPECT_REFUSAL(file, words)                                                                \
    PUT("image", file);                                                                            \
    FAILS_WITH(read_image("image"), words)

Test(images, pnm_headers_and_kinds) {
    EXPECT_PIXELS("P2\n#a\n2 #b\n1\n255\n3 4", 2, "\3\4");
    EXPECT_PIXELS("P2\r\n2 1\r\n255\r\n3 4\r\n", 2, "\3\4");
    EXPECT_PIXELS("P5 2 1 255\n\r\n", 2, "\r\n");
    EXPECT_PIXELS("P5 2 1 255#note\n #", 2, " #");
    EXPECT_PIXELS("P5 3 1 7\n\7\0\3", 3, "\xff\0\x6d");
    EXPECT_PIXELS("P1 3 1 10\n1", 3, "\0\xff\0");
    EXPECT_PIXELS("P4 2 2\n\x80\x40", 2, "\0\xff\xff\0");
    EXPECT_PIXELS("P3 2 1 255 255 0 0 0 255 0", 2, "\x4c\x96");
    EXPECT_PIXELS("P6 1 2 255\n\0\0\xff\x20\x20\x20", 1, "\x1d\x20");
}

Test(images, deep_pnm_keeps_its_precision) {
    PUT("deep.pgm", "P5 1 1 65535\n\1\2");
    mercer_matrix image;
    SUCCEEDS(mercer_image_read(&context, "deep.pgm", 0, 0, &image));
    cr_assert(image.type == MERCER_F32 && *(float *)image.data == 258 / 65535.0F);
    free(image.data);
}

Test(images, damaged_pnm_names_the_cause) {
    EXPECT_REFUSAL("P5 2 2 255\nabc", "cut short");
    EXPECT_REFUSAL("P5 2 1 7\n\7\10", "over its maximum");
    EXPECT_REFUSAL("P2 2 1 255\n1 256", "over its maximum");
    EXPECT_REFUSAL("P2 2 1 255\n1 -2", "no number");
    EXPECT_REFUSAL("P5 1 1 0\n\0", "maximum");
    EXPECT_REFUSAL("P5 0 1 255\n", "no pixels");
    EXPECT_REFUSAL("", "empty");
    FAILS_WITH(read_image("absent.pgm"), "absent.pgm: No such file");
}

Test(images, huge_claims_are_refused_with_the_limit) {
    EXPECT_REFUSAL("P5 100000 100000 255\n", "100000 x 100000 pixels is over the limit of 65535");
    EXPECT_REFUSAL("P5 99999999999999999999999 1 255\n", "over the limit");
    EXPECT_REFUSAL("P5 16000 16000 255\n", "too short");
    EXPECT_REFUSAL("GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\1\1\1,\0\0\0\0\1\0\1\0\0", "268435456");
    EXPECT_REFUSAL("BM\0\0\0\0\0\0\0\0\0\0\0\0\14\0\0\0\xff\xff\xff\xff\1\0\30\0", "268435456");
    EXPECT_REFUSAL("\xff\xd8\xff\xc0\0\13\10\xff\xff\xff\xff\1\1\x11\0\xff\xda\0\2", "268435456");
    EXPECT_REFUSAL(
        "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\1\x86\xa0\0\1\x86\xa0\10\0\0\0\0\x8d\x39\x54\x14",
        "100000 x 100000 pixels is over the limit");
}

Test(images, other_formats_are_named_with_a_converter) {
    EXPECT_REFUSAL("\0\0\0\30ftypheic\0\0\0\0", "HEIC; convert it with: heif-convert");
    EXPECT_REFUSAL("RIFF\0\0\0\0WEBPVP8 ", "WebP; convert it with: dwebp");
    EXPECT_REFUSAL("II*\0\10\0\0\0", "TIFF; convert it with: magick");
    EXPECT_REFUSAL("MM\0*\0\0\0\10", "TIFF; convert it with: magick");
}

Test(images, png_of_every_kind_matches_netpbm) {
    need_program("pnmtopng");
    static const char *const options[] = {"",
                                          "-nofilter",
                                          "-sub",
                                          "-up",
                                          "-avg",
                                          "-paeth",
                                          "-compression=0",
                                          "-interlace",
                                          "-comp_buffer_size=7",
                                          "-force -alpha=alpha.pgm"};
    static const unsigned maxima[] = {255, 65535, 3};
    put_scene("alpha.pgm", 211, 190, 1, 255);
    for (size_t kind = 0; kind < 2 * MERCER_COUNT(maxima); kind++) {
        put_scene("scene.pnm", 211, 190, kind % 2 ? 3 : 1, maxima[kind / 2]);
        for (size_t i = 0; i < MERCER_COUNT(options); i++) {
            shell("pnmtopng %s scene.pnm >png.jpg", options[i]);
            expect_like_decoder("png.jpg", "cat scene.pnm", 1);
        }
    }
}

/* The inflater pauses whenever its buffer fills, which can be on the very last row. */
Test(images, png_may_end_anywhere_in_the_window) {
    need_program("pnmtopng");
    for (size_t height = 380; height < 392; height++) {
        put_flat("flat.pgm", 255, height, 9);
        shell("pnmtopng -force flat.pgm >flat.png");
        expect_like_decoder("flat.png", "cat flat.pgm", 0);
    }
}

Test(images, gif_and_bmp_match_netpbm) {
    need_program("pamtogif");
    static const char *const encoders[] = {"pamtogif", "pamtogif -interlace", "pamtogif -nolzw",
                                           "ppmtobmp", "ppmtobmp -os2",       "ppmtobmp -bpp=24"};
    static const unsigned maxima[] = {255, 15, 1};
    for (size_t kind = 0; kind < MERCER_COUNT(maxima); kind++) {
        put_scene("scene.pnm", 301, 131 + kind, kind == 2 ? 3 : 1, maxima[kind]);
        for (size_t i = 0; i < MERCER_COUNT(encoders); i++) {
            shell("%s scene.pnm >no-extension", encoders[i]);
            expect_like_decoder("no-extension", "cat scene.pnm", 1);
        }
    }
}

Test(images, gif_frame_lies_on_the_background) {
    EXPECT_PIXELS("GIF89a\3\0\1\0\x80\1\0\10\10\10\x40\x40\x40!\xfe\1x\0"
                  ",\1\0\0\0\1\0\1\0\0\2\2\x44\1\0;",
                  3, "\x40\10\x40");
}

Test(images, bmp_runs_jumps_and_literals) {
    EXPECT_PIXELS("BM\0\0\0\0\0\0\0\0\x3e\0\0\0\x28\0\0\0\4\0\0\0\3\0\0\0\1\0\10\0\1\0\0\0"
                  "\0\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\5\5\5\0\7\7\7\0"
                  "\0\3\1\0\1\0\0\0\0\2\1\1\2\1\0\1",
                  4, "\5\7\7\5\5\5\5\5\7\5\7\5");
}

Test(images, damage_is_noticed) {
    need_program("pnmtopng");
    put_scene("scene.pgm", 19, 13, 1, 15);
    shell("pnmtopng scene.pgm >a.png && pamtogif scene.pgm >a.gif && ppmtobmp scene.pgm >a.bmp");
    expect_damage_is_noticed("a.png", true);
    expect_damage_is_noticed("a.gif", false);
    expect_damage_is_noticed("a.bmp", false);
    expect_damage_is_noticed("scene.pgm", false);
}

Test(images, written_images_read_back_elsewhere) {
    need_program("pngtopam");
    for (unsigned maximum = 255; maximum <= 65535; maximum = maximum * 256 + 255) {
        put_scene("scene.pgm", 97, 61, 1, maximum);
        mercer_matrix image;
        SUCCEEDS(mercer_image_read(&context, "scene.pgm", 0, 0, &image));
        SUCCEEDS(mercer_pgm_write(&context, "out.pgm", mercer_view_of(image)));
        SUCCEEDS(mercer_png_write(&context, "out.png", mercer_view_of(image)));
        shell("cmp scene.pgm out.pgm && pngtopam out.png >back.pgm && cmp scene.pgm back.pgm");
        free(image.data);
    }
}

static void expect_suite(const char *pattern, size_t count, const char *decoder) {
    need_program("pamdepth");
    glob_t files = {0};
    cr_assert(glob(real_data(pattern), 0, NULL, &files) == 0 && files.gl_pathc == count);
    for (size_t i = 0; i < files.gl_pathc; i++)
        expect_like_decoder(files.gl_pathv[i], decoder, 1);
    globfree(&files);
}

Test(images, pngsuite) {
    expect_suite("pngsuite/*.png", 161, "pngtopam");
}

/* netpbm misreads bit fields. */
Test(images, bmpsuite) {
    need_program("convert");
    expect_suite("bmpsuite/g/*.bmp", 27, "convert bmp:- -depth 16 ppm:-");
}

Test(images, yale) {
    expect_suite("yale/subject*", 165, "giftopnm");
}
