/* The kernels that score probes against a gallery. */
#include "score_kernels.h"
#include "simd/checks.h"

enum { FEATURES = 6, FIRST = 1, LAST = 5 };

static void check_accumulate(const mercer_score_kernels *kernels, mercer_type type, size_t probes,
                             size_t count, const size_t *order, bool add) {
    uint64_t seed = probes * 100 + count;
    const mercer_matrix x = guarded_matrix(probes, FEATURES, 1, type);
    const mercer_matrix gallery = guarded_matrix(FEATURES, count, 3, type);
    const mercer_matrix out = guarded_matrix(probes, count, 1, type);
    fill_uniform(x, &seed, -1, 1);
    fill_uniform(gallery, &seed, -1, 1);
    if (add)
        fill_uniform(out, &seed, 3, 3);
    kernels->accumulate(&(mercer_running_distances){out.data, x.data, gallery.data, out.stride,
                                                    x.stride, gallery.stride, probes, count, order,
                                                    FIRST, LAST, add});
    for (size_t i = 0; i < probes; i++) {
        for (size_t j = 0; j < count; j++) {
            long double exact = add ? 3 : 0;
            for (size_t k = FIRST; k < LAST; k++) {
                const size_t feature = order ? order[k] : k;
                const long double gap = entry_at(gallery, feature, j) - entry_at(x, i, feature);
                exact += gap * gap;
            }
            CHECK(fabsl(entry_at(out, i, j) - exact) <= 8 * exact * mercer_epsilon(type),
                  "accumulate %zu, %zu of %zu", i, j, count);
        }
        CHECK(i + 1 == probes || isnan(entry_at(out, i, count)), "accumulate's padding");
    }
    guarded_matrix_free(x);
    guarded_matrix_free(gallery);
    guarded_matrix_free(out);
}

static void check_row_kernels(const mercer_score_kernels *kernels, mercer_type type, size_t count) {
    uint64_t seed = count;
    const mercer_matrix distances = guarded_matrix(1, count, 0, type);
    const mercer_matrix classes = guarded_matrix(1, count, 0, type);
    const mercer_matrix margins = guarded_matrix(1, count, 0, type);
    fill_uniform(distances, &seed, 1, 2);
    fill_uniform(margins, &seed, 0.25, 0.25);
    for (size_t j = 0; j < count; j++)
        entry_put(classes, 0, j, (double)random_below(&seed, 3));

    for (int own = 0; own < 4; own++) {
        long double least[2] = {INFINITY, INFINITY};
        for (size_t j = 0; j < count; j++) {
            long double *const side = least + (entry_at(classes, 0, j) != own);
            *side = fminl(*side, entry_at(distances, 0, j));
        }
        const mercer_class_minima got =
            kernels->minima(distances.data, classes.data, count, (mercer_real)own);
        CHECK(got.own == least[0] && got.other == least[1], "minima of %zu", count);
    }
    kernels->lower_margins(margins.data, distances.data, classes.data, count, REAL(0.5), 1);
    for (size_t j = 0; j < count; j++) {
        const long double margin = entry_at(distances, 0, j) - entry_at(classes, 0, j) / 2 - 1;
        CHECK(fabsl(entry_at(margins, 0, j) - fminl(0.25, margin)) <= 2 * mercer_epsilon(type),
              "margin %zu of %zu", j, count);
    }
    guarded_matrix_free(distances);
    guarded_matrix_free(classes);
    guarded_matrix_free(margins);
}

void check_score(const mercer_variant *variant, mercer_type precision) {
    static const size_t counts[] = {1, 3, 4, 7, 8, 9, 16, 17, 31, 32, 33, 64, 65, 81};
    static const size_t order[FEATURES] = {3, 5, 0, 4, 2, 1};
    const mercer_score_kernels *kernels =
        (precision == MERCER_F64 ? variant->f64 : variant->f32)->score;
    for (size_t i = 0; i < MERCER_COUNT(counts); i++) {
        check_accumulate(kernels, precision, 4, counts[i], NULL, false);
        check_accumulate(kernels, precision, 1 + i % 7, counts[i], order, true);
        check_row_kernels(kernels, precision, counts[i]);
    }
}
