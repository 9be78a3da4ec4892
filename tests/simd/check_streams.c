/* The streaming floating-point kernels, from every source type. */
#include "simd/checks.h"

typedef struct {
    const mercer_real_kernels *kernels;
    mercer_type type;
    mercer_matrix from, to; /* the same shape; `to` has the kernels' type and starts as 3s */
    mercer_matrix row;      /* at least as long as either side */
} stream_case;

static bool is_near(const stream_case *c, long double got, long double exact, long double size) {
    return fabsl(got - exact) <= 4 * size * mercer_epsilon(c->type);
}

static const void *row_of(mercer_matrix matrix, size_t i) {
    return mercer_at(array_of(matrix), i, 0);
}

static void check_stage(const stream_case *c, const mercer_adjustment *adjustment) {
    c->kernels->stage(c->to.data, c->to.stride, c->from.data, c->from.stride, c->from.type,
                      c->from.rows, c->from.cols, adjustment);
    for (size_t i = 0; i < c->from.rows; i++) {
        for (size_t j = 0; j < c->from.cols; j++) {
            long double exact = entry_at(c->from, i, j);
            if (adjustment && adjustment->scales)
                exact = (exact - entry_at(c->row, 0, i)) * entry_at(c->row, 0, i);
            else if (adjustment)
                exact *= adjustment->scale;
            if (adjustment && adjustment->shifts)
                exact -= entry_at(c->row, 0, j);
            CHECK(is_near(c, entry_at(c->to, i, j), exact, fabsl(exact) + 2), "stage %zu, %zu", i,
                  j);
        }
    }
}

static void check_transpose(const stream_case *c) {
    const mercer_matrix turned = guarded_matrix(c->to.cols, c->to.rows, 1, c->type);
    c->kernels->transpose(turned.data, turned.stride, c->to.data, c->to.stride, c->to.rows,
                          c->to.cols);
    for (size_t i = 0; i < turned.rows; i++) {
        for (size_t j = 0; j < turned.cols; j++)
            CHECK(entry_at(turned, i, j) == entry_at(c->to, j, i), "transpose %zu, %zu", i, j);
        CHECK(i + 1 == turned.rows || isnan(entry_at(turned, i, turned.cols)),
              "transpose's padding");
    }
    guarded_matrix_free(turned);
}

static void check_blend(const stream_case *c, mercer_real keep) {
    const size_t last = c->from.rows - 1;
    uint64_t seed = 0;
    fill_uniform(c->to, &seed, keep == 0 ? NAN : 3, 3);
    c->kernels->blend(mercer_at(array_of(c->to), last, 0), keep, row_of(c->from, last),
                      c->from.type, REAL(0.5), 1, c->from.cols);
    for (size_t j = 0; j < c->from.cols; j++) {
        const long double exact = 3 * keep + entry_at(c->from, last, j) / 2 + 1;
        CHECK(is_near(c, entry_at(c->to, last, j), exact, exact), "blend %zu of %zu", j,
              c->from.cols);
    }
}

static void check_moments(const stream_case *c) {
    const size_t last = c->from.rows - 1, count = c->from.cols;
    long double total = 0, squares = 0, largest = 0;
    for (size_t j = 0; j < count; j++) {
        const long double value = (entry_at(c->from, last, j) - 300) / 4;
        total += value;
        squares += value * value;
        largest = fmaxl(largest, fabsl(value));
    }
    const mercer_moments got =
        c->kernels->moments(row_of(c->from, last), c->from.type, count, 300, REAL(0.25));
    CHECK(is_near(c, got.total, total, -2 * total) &&
              is_near(c, got.squares, squares, 2 * squares) &&
              is_near(c, got.largest, largest, largest),
          "moments of %zu", count);
}

static void check_dots(const stream_case *c, bool distance) {
    mercer_real out[40] = {5};
    const size_t skipped = c->row.cols - c->from.cols;
    c->kernels->dots(out, mercer_at(array_of(c->row), 0, skipped), c->from.data, c->from.type,
                     c->from.stride, c->from.rows, c->from.cols, distance);
    for (size_t i = 0; i < c->from.rows; i++) {
        long double exact = i ? 0 : 5, size = 5;
        for (size_t k = 0; k < c->from.cols; k++) {
            const long double x = entry_at(c->row, 0, skipped + k), y = entry_at(c->from, i, k);
            exact += distance ? (x - y) * (x - y) : x * y;
            size += distance ? (x - y) * (x - y) : fabsl(x * y);
        }
        CHECK(is_near(c, out[i], exact, 2 * size), "dots %zu x %zu", c->from.rows, c->from.cols);
    }
    CHECK(out[c->from.rows] == 0, "dots wrote past its rows");
}

static void check_find(const stream_case *c) {
    const mercer_real limit = (mercer_real)entry_at(c->row, 0, c->row.cols - 1);
    size_t first = 0;
    while (entry_at(c->row, 0, first) > limit)
        first++;
    CHECK(c->kernels->find_at_most(c->row.data, c->row.cols, limit) == first, "find among %zu",
          c->row.cols);
    CHECK(c->kernels->find_at_most(c->row.data, c->row.cols, -2) == c->row.cols, "find nothing");
    long double least = limit;
    for (size_t j = 0; j < c->row.cols; j++)
        least = fminl(least, entry_at(c->row, 0, j));
    CHECK(c->kernels->least(c->row.data, c->row.cols) == least, "least of %zu", c->row.cols);
}

static void check_stream_case(const stream_case *c) {
    check_stage(c, NULL);
    check_stage(c, &(mercer_adjustment){.scale = REAL(0.25)});
    check_stage(c, &(mercer_adjustment){.scale = 2, .shifts = c->row.data});
    check_stage(c, &(mercer_adjustment){c->row.data, c->row.data, 1, c->row.data});
    check_transpose(c);
    check_blend(c, 0);
    check_blend(c, 2);
    check_moments(c);
    check_dots(c, false);
    check_dots(c, true);
    check_find(c);
}

void check_streams(const mercer_variant *variant, mercer_type precision) {
    uint64_t seed = 2;
    for (mercer_type source = MERCER_U8; source <= MERCER_WIDE; source++) {
        for (size_t cols = 1; cols <= 51; cols++) {
            const size_t rows = 1 + cols * 7 % 34;
            const stream_case c = {mercer_reals_of(variant, precision), precision,
                                   guarded_matrix(rows, cols, cols % 3, source),
                                   guarded_matrix(rows, cols, 1, precision),
                                   guarded_matrix(1, mercer_max(rows, cols), 0, precision)};
            fill_uniform(c.from, &seed, -1, 1);
            fill_uniform(c.row, &seed, -1, 1);
            check_stream_case(&c);
            guarded_matrix_free(c.from);
            guarded_matrix_free(c.to);
            guarded_matrix_free(c.row);
        }
    }
}
