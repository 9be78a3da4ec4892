#include "reference.h"

static void enter_with_libjpeg(void) {
    scratch_enter();
    put_scene("scene.ppm", 149, 83, 3, 255);
}

TestSuite(jpeg, .init = enter_with_libjpeg, .fini = scratch_leave);

static void encode(const char *options) {
    need_program("cjpeg");
    need_program("pamdepth");
    shell("cjpeg %s scene.ppm >scene.jpg", options);
}

Test(jpeg, luma_matches_libjpeg) {
    static const char *const options[] = {"",
                                          "-sample 1x1 -quality 100",
                                          "-sample 2x1 -optimize",
                                          "-sample 1x2 -restart 1",
                                          "-sample 4x2 -restart 3B",
                                          "-sample 2x2,2x1,1x2",
                                          "-quality 3",
                                          "-grayscale",
                                          "-grayscale -sample 2x2"};
    for (size_t i = 0; i < 2 * MERCER_COUNT(options); i++) {
        char both[80];
        snprintf(both, sizeof both, "%s %s", options[i / 2], i % 2 ? "-progressive" : "");
        encode(both);
        expect_like_decoder("scene.jpg", "djpeg -grayscale", 2);
    }
}

Test(jpeg, any_order_of_scans) {
    static const char *const scripts[] = {
        "1; 0; 2;", "0 2; 1;",
        ("2: 0 0 0 0; 0: 0 0 0 2; 1: 0 0 0 0; 0: 9 63 0 3; 0: 1 8 0 3; 0: 0 0 2 1; 0: 1 63 3 2; "
         "0: 1 1 2 1; 0: 2 63 2 1; 0: 1 63 1 0; 0: 0 0 1 0; 1: 1 63 0 0; 2: 1 63 0 0;")};
    for (size_t i = 0; i < MERCER_COUNT(scripts); i++) {
        put_bytes("scans", scripts[i], strlen(scripts[i]));
        encode("-scans scans -restart 7B");
        expect_like_decoder("scene.jpg", "djpeg -grayscale", 2);
    }
}

Test(jpeg, sizes_around_a_block) {
    static const size_t sides[] = {1, 7, 8, 9, 16, 17, 128, 129};
    for (size_t i = 0; i < MERCER_COUNT(sides); i++) {
        put_scene("scene.ppm", sides[i], sides[(i + 3) % MERCER_COUNT(sides)], 3, 255);
        encode(i % 2 ? "-progressive" : "");
        expect_like_decoder("scene.jpg", "djpeg -grayscale", 2);
    }
}

static void add_exif(uint8_t orientation, bool big_endian) {
    uint8_t little[] = "\xff\xd8\xff\xe1\0\x1e"
                       "Exif\0\0II*\0\10\0\0\0\1\0\x12\1\3\0\1\0\0\0?\0\0";
    uint8_t big[] = "\xff\xd8\xff\xe1\0\x1e"
                    "Exif\0\0MM\0*\0\0\0\10\0\1\1\x12\0\3\0\0\0\1\0?\0";
    little[30] = big[31] = orientation;
    put_bytes("exif", big_endian ? big : little, sizeof big);
    shell("{ cat exif; tail -c +3 scene.jpg; } >turned.jpg");
}

Test(jpeg, exif_orientation_is_applied_before_resizing) {
    static const char *const turns[] = {
        "-null", "-lr", "-r180", "-tb", "-xy", "-cw", "-xform=transpose,leftright,topbottom",
        "-ccw"};
    encode("");
    for (size_t i = 0; i < 2 * MERCER_COUNT(turns); i++) {
        add_exif((uint8_t)(i / 2 + 1), i % 2);
        char decoder[100];
        snprintf(decoder, sizeof decoder, "djpeg -grayscale | pamflip %s", turns[i / 2]);
        expect_like_decoder("turned.jpg", decoder, 2);

        mercer_matrix whole, small;
        uint8_t expected[5 * 7];
        SUCCEEDS(mercer_image_read(&context, "turned.jpg", 0, 0, &whole));
        SUCCEEDS(mercer_image_read(&context, "turned.jpg", 7, 5, &small));
        SUCCEEDS(mercer_resize(&context, mercer_view_of(whole),
                               (mercer_matrix){expected, 5, 7, 0, MERCER_U8}));
        cr_assert_arr_eq(small.data, expected, sizeof expected);
        free(whole.data);
        free(small.data);
    }
}

Test(jpeg, other_kinds_are_refused_by_name) {
    mercer_matrix image;
    PUT("cmyk.jpg", "\xff\xd8\xff\xc0\0\24\10\0\1\0\1\4C\x11\0M\x11\0Y\x11\0K\x11\0");
    FAILS_WITH(mercer_image_read(&context, "cmyk.jpg", 0, 0, &image), "CMYK");
    encode("-rgb");
    FAILS_WITH(mercer_image_read(&context, "scene.jpg", 0, 0, &image), "RGB");
    encode("-arithmetic");
    FAILS_WITH(mercer_image_read(&context, "scene.jpg", 0, 0, &image), "arithmetic");
}

Test(jpeg, damage_is_noticed) {
    put_scene("scene.ppm", 21, 18, 3, 255);
    encode("-optimize -restart 1");
    expect_damage_is_noticed("scene.jpg", false);
    encode("-progressive");
    expect_damage_is_noticed("scene.jpg", false);
}
