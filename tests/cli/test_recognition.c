/* Fitting, naming and drawing. */
#include "cli/program.h"

#include <stdlib.h>
#include <string.h>

PROGRAM_SUITE(recognition);

static void fit_points(const char *points, const char *labels) {
    write_text("x.csv", points);
    write_text("labels", labels);
    succeeds("mercer fit x.csv --labels labels --method pca -o m");
}

Test(recognition, photos_in_and_names_out_with_no_option) {
    write_people("faces", 1, 6, 4);
    succeeds("mercer fit faces -o people.model");
    assert_holds(printed, "--size 20x24 --method ");
    assert_holds(complained, "6 classes (p1, p2, p3, p4, ...)");
    assert_holds(complained, "recoverable");
    write_face("new.pgm", 3, 9, FACE_WIDTH, FACE_HEIGHT);
    succeeds("mercer predict people.model new.pgm faces/p5/1.pgm --json");
    assert_json();
    assert_holds(printed, "[{\"input\": \"new.pgm\", \"label\": \"p3\", \"distance\": ");
    assert_holds(printed, "{\"input\": \"faces/p5/1.pgm\", \"label\": \"p5\"");
    cr_assert_eq(times_printed("\"known\": false"), 0);
}

Test(recognition, the_printed_options_repeat_the_fit_of_every_method) {
    static const char *const methods[] = {"auto",
                                          "pca",
                                          "kpca",
                                          "kpca --kernel poly --coef0 0.1",
                                          "kpca --gamma 0.01",
                                          "kpca --landmarks 6 --seed 7",
                                          "u2d-pca --metric columns",
                                          "u2d-kpca --side columns",
                                          "b2d-pca-1",
                                          "b2d-pca-2",
                                          "b2d-kpca-1",
                                          "b2d-kpca-2 --precision f32",
                                          "2d2pca",
                                          "pc2a",
                                          "epc2a --beta 0",
                                          "spca",
                                          "fisher --mirror",
                                          "kfd --features pixels+gradients",
                                          "ica"};
    write_people("faces", 1, 4, 3);
    for (size_t i = 0; i < MERCER_COUNT(methods); i++) {
        succeeds("mercer fit faces -o m --method %s >report\n"
                 "mercer fit faces -o again $(sed -n 's/^options *//p' report) >/dev/null\n"
                 "mercer predict m faces --top 4 >one; mercer predict again faces --top 4 >two\n"
                 "mercer transform m faces -o f; mercer transform again faces -o g\n"
                 "cmp one two; cmp f g; mercer predict m faces/p2/3.pgm\n"
                 "mercer reconstruct m faces/p2 -o r.png; mercer show m -o s.png",
                 methods[i]);
        assert_holds(printed, "  p2  ");
        assert_holds(printed, "  known");
    }
}

Test(recognition, a_weight_of_zero_is_not_the_default_weight) {
    write_people("faces", 1, 3, 2);
    succeeds("mercer fit faces -o m --method pca --dim 1 --json");
    const double plain = strtod(json_member("values", 0) + 1, NULL);
    succeeds("mercer fit faces -o m --method pc2a --alpha 0 --dim 1 >&2\n"
             "mercer transform m faces -o f.npy; mercer fit f.npy -o n --method pca --json");
    assert_holds(complained, "--alpha 0 ");
    assert_json_list("values", 1, &plain, 1e-9 * plain);
}

Test(recognition, far_from_every_class_or_from_the_subspace_is_unknown) {
    fit_points("0,0\n1,0\n10,0\n11,0\n", "A\nA\nB\nB\n");
    write_text("p.csv", "0.4,0\n5.5,0\n0.4,50\n");
    succeeds("mercer predict m p.csv --threshold 2");
    cr_assert_str_eq(printed, "input     nearest  distance  verdict\n"
                              "p.csv[0]  A        0.400000  known\n"
                              "p.csv[1]  A         4.50000  unknown\n"
                              "p.csv[2]  A        0.400000  unknown\n");
    succeeds("mercer predict m p.csv --threshold 0 --json");
    cr_assert_eq(times_printed("\"known\": true"), 0);
    cr_assert_eq(json_number("threshold", 0), 0);
}

Test(recognition, ranks_have_one_row_for_each_class) {
    fit_points("0\n1\n4\n9\n", "A\nA\nB\nC\n");
    write_text("p.csv", "0.25\n");
    succeeds("mercer predict m p.csv --top 5 --threshold 1");
    cr_assert_str_eq(printed, "input     rank  nearest  distance  verdict\n"
                              "p.csv[0]     1  A        0.250000  known\n"
                              "p.csv[0]     2  B         3.75000\n"
                              "p.csv[0]     3  C         8.75000\n");
}

Test(recognition, strangers_to_a_small_gallery_are_mostly_unknown) {
    static const unsigned sizes[] = {1, 2, 3, 5};
    write_people("strangers", 100, 20, 1);
    for (size_t i = 0; i < MERCER_COUNT(sizes); i++) {
        write_people("faces", 1, sizes[i], 4);
        succeeds("mercer fit faces -o m | grep '^threshold .*; [a-z]'; mercer predict m strangers");
        cr_assert_geq(times_printed(" unknown\n"), 15, "%u people: %s", sizes[i], printed);
    }
}

Test(recognition, unequal_sizes_are_resized_by_a_stored_rule) {
    succeeds("mkdir faces");
    write_face("faces/a_1.pgm", 1, 1, 4, 6);
    write_face("faces/a_2.pgm", 1, 2, 4, 6);
    write_face("faces/b_1.pgm", 2, 1, 6, 4);
    write_face("faces/c_1.pgm", 3, 1, 8, 12);
    succeeds("mercer fit faces -o m --method pca");
    assert_holds(complained, "resized 2 to the commonest size");
    succeeds("mercer info m");
    assert_holds(printed, "resized to 4x6");
    succeeds("mercer convert faces/b_1.pgm --size 4x6 -o b.pgm; mercer predict m b.pgm --json");
    assert_holds(printed, "\"label\": \"b\"");
    cr_assert_lt(json_number("distance", 0), 1e-6);
}

Test(recognition, large_photos_are_shrunk_by_default) {
    succeeds("mkdir faces");
    write_face("faces/a_1.pgm", 1, 1, 400, 300);
    write_face("faces/b_1.pgm", 2, 1, 400, 300);
    succeeds("mercer fit faces -o m --json");
    assert_holds(complained, "shrunk");
    cr_assert(json_number("input_length", 0) <= 4096 && json_number("input_length", 0) > 3500);
}

Test(recognition, a_folder_without_clear_labels_suggests_a_regex) {
    succeeds("mkdir faces");
    write_face("faces/ann1.pgm", 1, 1, 8, 8);
    write_face("faces/ann2.pgm", 1, 2, 8, 8);
    write_face("faces/bob1.pgm", 2, 1, 8, 8);
    refused(1, "--label-regex", "mercer fit faces -o m");
    succeeds("mercer fit faces -o m --label-regex '^([a-z]+)'");
    assert_holds(complained, "2 classes (ann, bob)");
    succeeds("mercer fit faces -o m --unlabelled --json");
    cr_assert_eq(json_number("classes", 0), 0);
    write_people("faces", 1, 2, 2);
    refused(1, "--label-regex", "mercer fit faces -o m");
}

Test(recognition, camera_names_give_one_class_and_a_warning) {
    succeeds("mkdir faces");
    write_face("faces/IMG_2041.pgm", 1, 1, 8, 8);
    write_face("faces/IMG_2042.pgm", 2, 1, 8, 8);
    succeeds("mercer fit faces -o m");
    assert_holds(complained, "1 class (IMG); labels: file names");
    assert_holds(complained, "--label-regex");
}

Test(recognition, other_files_are_counted_and_a_damaged_image_is_named) {
    write_people("faces", 1, 2, 2);
    succeeds("cd faces/p1; echo x | tee ._1.pgm Thumbs.db .DS_Store README; cd ../..\n"
             "mercer fit faces -o m --method pca");
    assert_holds(complained, "skipped 4");
    write_text("faces/p2/3.pgm", "P5\n8 8\n255\nshort");
    refused(1, "p2/3.pgm", "mercer fit faces -o m");
}

Test(recognition, probes_of_another_kind_are_an_error) {
    write_npy("x.npy", "|u1", "3, 2", (const uint8_t[]){0, 9, 200, 3, 90, 90}, 6);
    write_text("labels", "a\nb\nc\n");
    succeeds("mercer fit x.npy --labels labels -o m");
    write_text("p.csv", "200.5,3\n");
    refused(1, "255", "mercer predict m p.csv");
    write_text("p.csv", "0.1,0.2,0.3\n");
    refused(1, "3", "mercer predict m p.csv");
}

Test(recognition, plain_rows_take_no_image_option) {
    static const char *const options[] = {"--size 2x1", "--mirror", "--method u2d-pca",
                                          "--features gradients"};
    fit_points("0,0\n1,0\n10,3\n11,4\n", "A\nA\nB\nB\n");
    for (size_t i = 0; i < MERCER_COUNT(options); i++)
        refused(2, "image", "mercer fit x.csv --labels labels -o m %s", options[i]);
}

Test(recognition, fisherfaces_say_what_is_lacking) {
    write_people("one", 1, 1, 4);
    refused(1, "class", "mercer fit one -o m --method fisher");
    write_people("single", 1, 4, 1);
    refused(1, "class", "mercer fit single -o m --method fisher");
}

Test(recognition, a_fit_past_the_budget_is_refused) {
    write_people("faces", 1, 4, 3);
    refused(1, "memory", "mercer fit faces -o m --method u2d-kpca --memory 8K");
}

Test(recognition, sheets_show_the_probe_beside_its_match) {
    enum { ZOOM = 4, GAP = 4, ACROSS = FACE_WIDTH * ZOOM + GAP, DOWN = FACE_HEIGHT * ZOOM + GAP };
    write_people("faces", 1, 3, 2);
    succeeds("mercer fit faces -o m --method pca >&2; mercer show m -o s.png --json");
    assert_json();
    cr_assert_eq(json_number("columns", 0), 6 * ACROSS + GAP); /* the mean and five components */

    succeeds("mercer show m faces/p2/2.pgm --top 1 -o s.png");
    mercer_matrix face;
    mercer_matrix sheet;
    cr_assert_eq(mercer_image_read(NULL, "faces/p2/2.pgm", 0, 0, &face), MERCER_OK);
    cr_assert_eq(mercer_image_read(NULL, "s.png", 0, 0, &sheet), MERCER_OK);
    cr_assert(sheet.cols == 3 * ACROSS + GAP && sheet.rows == DOWN + GAP);
    size_t differences = 0; /* a training image is its own reconstruction and its own match */
    for (size_t tile = 0; tile < 3; tile++)
        for (size_t i = 0; i < face.rows * face.cols; i++) {
            const size_t y = GAP + i / FACE_WIDTH * ZOOM;
            const size_t x = GAP + tile * ACROSS + i % FACE_WIDTH * ZOOM;
            differences += ((uint8_t *)sheet.data)[y * sheet.cols + x] != ((uint8_t *)face.data)[i];
        }
    cr_assert_eq(differences, 0);
    free(face.data);
    free(sheet.data);
}

Test(recognition, convert_averages_areas) {
    write_text("in.pgm", "P2\n4 2\n255\n60 70 100 100\n60 70 101 101\n");
    succeeds("mercer convert in.pgm --size 2x1 -o out.pgm --json");
    assert_json();
    succeeds("cat out.pgm");
    cr_assert_str_eq(printed, "P5\n2 1\n255\nAe");
    write_text("huge.pgm", "P5\n100000 100000\n255\n");
    refused(1, "limit", "mercer convert huge.pgm -o out.pgm");
}
