#include "scratch.h"

SCRATCH_SUITE(resize);

enum { MOST = 70 };

static size_t overlap(size_t source, size_t from, size_t output, size_t to) {
    const size_t start = mercer_max(source * to, output * from);
    const size_t end = mercer_min((source + 1) * to, (output + 1) * from);
    return end > start ? end - start : 0;
}

static size_t weighted_total(const uint8_t *pixels, mercer_rectangle crop, mercer_matrix out,
                             size_t row, size_t col) {
    size_t total = 0;
    for (size_t y = 0; y < crop.height; y++) {
        const size_t weight = overlap(y, crop.height, row, out.rows);
        for (size_t x = 0; weight && x < crop.width; x++)
            total += weight * overlap(x, crop.width, col, out.cols) *
                     pixels[(crop.top + y) * MOST + crop.left + x];
    }
    return total;
}

static size_t draw(uint64_t *seed, size_t least, size_t most) {
    return least + (size_t)(mercer_random(seed) % (most - least + 1));
}

Test(resize, any_crop_and_size_match_the_definition) {
    static uint8_t pixels[MOST * MOST];
    static mercer_real source[MOST * MOST], result[MOST * MOST];
    static const mercer_type types[] = {MERCER_U8, MERCER_F32, MERCER_WIDE};
    uint64_t seed = 1;
    for (size_t round = 0; round < 300; round++) {
        const mercer_type type = types[round % 3];
        const mercer_array image =
            mercer_dense(type == MERCER_U8 ? (void *)pixels : source, MOST, MOST, type);
        for (size_t i = 0; i < sizeof pixels; i++) {
            pixels[i] = (uint8_t)mercer_random(&seed);
            if (type != MERCER_U8)
                mercer_set(image, 0, i, pixels[i]);
        }
        const mercer_rectangle crop = {draw(&seed, 0, 5), draw(&seed, 0, 5), draw(&seed, 1, 65),
                                       draw(&seed, 1, 65)};
        mercer_matrix out = {result, draw(&seed, 1, 40), draw(&seed, 1, 40), MOST, type};
        out.rows = round % 4 ? out.rows : crop.height;
        out.cols = round % 8 ? out.cols : crop.width;
        uint32_t sums[MOST];
        mercer_resizer resizer;
        SUCCEEDS(mercer_resizer_start(&resizer, crop, out, sums));
        size_t wrong = 0;
        for (size_t y = 0; y < MOST; y++)
            wrong += mercer_resizer_push(&resizer, mercer_at(image, y, 0)) !=
                     (y + 1 >= crop.top + crop.height);
        const size_t area = crop.width * crop.height;
        for (size_t row = 0; row < out.rows; row++)
            for (size_t col = 0; col < out.cols; col++) {
                const size_t total = weighted_total(pixels, crop, out, row, col);
                const size_t rounded = (2 * total + area) / (2 * area);
                const double mean =
                    type == MERCER_U8 ? (double)rounded : (double)total / (double)area;
                const double ours = mercer_get(mercer_dense(result, MOST, MOST, type), row, col);
                wrong += !(fabs(ours - mean) <= 2550 * mercer_epsilon(type));
            }
        cr_assert_eq(wrong, 0, "round %zu", round);
    }
}

Test(resize, halves_round_up_and_the_longest_sides_do_not_overflow) {
    static uint8_t white[65535];
    uint8_t out = 0;
    const mercer_matrix one = {&out, 1, 1, 0, MERCER_U8};
    SUCCEEDS(mercer_resize(&context, (mercer_view){"\1\2", 1, 2, 0, MERCER_U8}, one));
    cr_assert_eq(out, 2);
    memset(white, 255, sizeof white);
    SUCCEEDS(mercer_resize(&context, (mercer_view){white, sizeof white, 1, 0, MERCER_U8}, one));
    cr_assert_eq(out, 255);
    out = 0;
    SUCCEEDS(mercer_resize(&context, (mercer_view){white, 1, sizeof white, 0, MERCER_U8}, one));
    cr_assert_eq(out, 255);
}

Test(resize, wrong_arguments_are_refused) {
    float value = 0;
    const mercer_matrix out = {&value, 1, 1, 0, MERCER_F32};
    mercer_resizer resizer;
    FAILS_WITH(mercer_resize(&context, (mercer_view){"a", 1, 1, 0, MERCER_U8}, out), "f32");
    cr_assert_eq(mercer_resizer_start(&resizer, (mercer_rectangle){0, 0, 0, 1}, out, NULL),
                 MERCER_ERROR_ARGUMENT);
    cr_assert_eq(mercer_resizer_start(&resizer, (mercer_rectangle){0, 0, 65536, 1}, out, NULL),
                 MERCER_ERROR_ARGUMENT);
}
