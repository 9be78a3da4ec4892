/* The products of a matrix with a few vectors, on guarded memory with odd strides. */
#include "simd/checks.h"

#include "lanczos_kernels.h"

typedef struct {
    const mercer_lanczos_kernels *kernels;
    mercer_type type;
    uint64_t seed;
} kernel_case;

static const size_t counts[] = {1, 2, 3, 4, 5, 8, 9, 16, 17};

static mercer_matrix random_matrix(kernel_case *run, size_t rows, size_t cols) {
    const mercer_matrix matrix = guarded_matrix(rows, cols, 3, run->type);
    fill_uniform(matrix, &run->seed, -1, 1);
    return matrix;
}

/* For a sum of that many terms in [-1, 1]. */
static void expect_sum(const kernel_case *run, long double found, long double exact, size_t terms) {
    CHECK(fabsl(found - exact) <= (long double)(terms + 2) * mercer_epsilon(run->type),
          "a sum of %zu terms is %g, not %g", terms, (double)found, (double)exact);
}

static void check_rectangle(kernel_case *run, size_t rows, size_t cols, size_t count,
                            bool subtract) {
    const size_t terms = subtract ? rows : cols, outputs = subtract ? cols : rows;
    const mercer_matrix a = random_matrix(run, rows, cols), x = random_matrix(run, count, terms);
    const uint64_t seed = run->seed;
    const mercer_matrix y = random_matrix(run, count, outputs);
    run->seed = seed;
    const mercer_matrix before = random_matrix(run, count, outputs);
    const mercer_sweep sweep = {a.data,   a.stride, rows,     cols, x.data,
                                x.stride, y.data,   y.stride, count};
    (subtract ? run->kernels->subtract : run->kernels->dots)(&sweep);
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; i < outputs; i++) {
            long double sum = entry_at(before, v, i);
            for (size_t j = 0; j < terms; j++)
                sum += (subtract ? -entry_at(a, j, i) : entry_at(a, i, j)) * entry_at(x, v, j);
            expect_sum(run, entry_at(y, v, i), sum, terms);
        }
    }
    guarded_matrix_free(a);
    guarded_matrix_free(x);
    guarded_matrix_free(y);
    guarded_matrix_free(before);
}

static void check_rectangles(kernel_case *run) {
    const size_t lengths[] = {1, 3, 4, 7, 8, 9, 15, 16, 17, 33, 511, 512, 513, 1023, 1024, 1025};
    for (size_t i = 0; i < MERCER_COUNT(lengths); i++) {
        for (size_t c = i % 3; c < MERCER_COUNT(counts); c += 3) {
            check_rectangle(run, 1 + (i + c) % 9, lengths[i], counts[c], false);
            check_rectangle(run, 1 + (i + c) % 9, lengths[i], counts[c], true);
        }
    }
}

/* out = S x, through weave() and unweave(). */
static void multiply_band(const kernel_case *run, mercer_matrix band, mercer_matrix x,
                          mercer_matrix out) {
    const mercer_lanczos_kernels *kernels = run->kernels;
    const size_t bytes = mercer_round_up(x.cols, MERCER_WEAVE_STEP) * kernels->woven_width(x.rows) *
                         mercer_type_size(run->type);
    void *woven = guarded_alloc(bytes), *sums = guarded_alloc(bytes);
    memset(sums, 0, bytes);
    kernels->weave(woven, x.data, x.stride, x.rows, x.cols);
    kernels->symmetric(
        &(mercer_sweep){band.data, band.stride, band.rows, band.cols, woven, 0, sums, 0, x.rows});
    kernels->unweave(out.data, out.stride, sums, x.rows, x.cols);
    guarded_free(woven, bytes);
    guarded_free(sums, bytes);
}

static void check_band(kernel_case *run, size_t first, size_t n, size_t count) {
    const mercer_matrix band = random_matrix(run, n - first, n), x = random_matrix(run, count, n);
    const mercer_matrix y = guarded_matrix(count, n, 1, run->type);
    for (size_t i = first; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            entry_put(band, i - first, j, NAN);
    multiply_band(run, band, x, y);
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; i < n; i++) {
            long double sum = 0;
            for (size_t j = i < first ? first : 0; j < n; j++)
                sum +=
                    entry_at(band, mercer_max(i, j) - first, mercer_min(i, j)) * entry_at(x, v, j);
            expect_sum(run, entry_at(y, v, i), sum, n);
        }
    }
    guarded_matrix_free(band);
    guarded_matrix_free(x);
    guarded_matrix_free(y);
}

static void check_bands(kernel_case *run) {
    for (size_t c = 0; c < MERCER_COUNT(counts); c++) {
        for (size_t n = 1 + c % 2; n <= 26; n += 2)
            check_band(run, 0, n, counts[c]);
        const size_t panel = 2048 / mercer_type_size(run->type);
        check_band(run, panel - 8, panel - 1 + c * c % 19, counts[c]);
    }
    check_band(run, 0, 267, 1);
}

void check_lanczos(const mercer_variant *variant, mercer_type precision) {
    kernel_case run = {(precision == MERCER_F32 ? variant->f32 : variant->f64)->lanczos, precision,
                       1};
    check_rectangles(&run);
    check_bands(&run);
}
