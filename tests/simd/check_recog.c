/* The recognition kernels. The enrichments are reached through the steps that set them up. */
#include "simd/checks.h"

#include "recog/chain.h"
#include "recog_kernels.h"

static const size_t sides[][2] = {{1, 1}, {1, 5},  {3, 2},   {4, 5},  {7, 9},
                                  {8, 8}, {9, 24}, {17, 15}, {16, 33}};

static void check_roots(const mercer_recog_kernels *kernels, mercer_type type) {
    for (size_t turn = 2; turn < 70; turn++) {
        const bool add = turn % 2;
        const mercer_matrix to = guarded_matrix(1, turn / 2, 0, type);
        const mercer_matrix from = guarded_matrix(1, to.cols, 0, type);
        for (size_t k = 0; k < to.cols; k++) {
            entry_put(to, 0, k, 1);
            entry_put(from, 0, k, (double)(k * k));
        }
        kernels->roots(to.data, from.data, to.cols, add);
        for (size_t k = 0; k < to.cols; k++)
            CHECK(fabsl(entry_at(to, 0, k) - (long double)(k + add)) < 1e-5, "root %zu", k);
        guarded_matrix_free(to);
        guarded_matrix_free(from);
    }
}

static void check_byte_totals(const mercer_recog_kernels *kernels, mercer_type type,
                              uint64_t *seed) {
    const size_t shapes[][2] = {{1, 1}, {3, 15}, {256, 16}, {300, 63}, {2, 64}, {513, 145}};
    for (size_t s = 0; s < MERCER_COUNT(shapes); s++) {
        const mercer_matrix from = guarded_matrix(shapes[s][0], shapes[s][1], 0, MERCER_U8);
        const mercer_matrix to = guarded_matrix(1, from.cols, 0, type);
        fill_uniform(from, seed, 230, 255);
        kernels->byte_totals(to.data, from.data, from.cols, from.rows, from.cols);
        for (size_t j = 0; j < from.cols; j++) {
            long double total = 0;
            for (size_t i = 0; i < from.rows; i++)
                total += entry_at(from, i, j);
            CHECK(entry_at(to, 0, j) == total, "total %zu of shape %zu", j, s);
        }
        guarded_matrix_free(from);
        guarded_matrix_free(to);
    }
}

/* Element k of the vector that the weights multiply for one line. */
static long double projected_value(const mercer_projection *work, mercer_matrix image,
                                   mercer_matrix anchors, size_t line, size_t k) {
    long double squares = 0;
    for (size_t c = 0; c < work->length; c++) {
        const long double x =
            work->scale * (work->columns ? entry_at(image, c, line) : entry_at(image, line, c));
        if (work->anchors.count == 0 && c == k)
            return x;
        const long double gap = work->anchors.count ? x - entry_at(anchors, k, c) : 0;
        squares += gap * gap;
    }
    return expl(-work->gamma * squares);
}

static void check_projection(const mercer_real_kernels *kernels, mercer_type type,
                             const size_t side[2], uint64_t *seed, unsigned form) {
    const bool bytes = form & 1, columns = form & 2, gaussian = form & 4;
    const size_t lanes = kernels->tiles->lanes, lines = side[!columns], length = side[columns];
    const mercer_matrix image = guarded_matrix(side[1], side[0], 0, bytes ? MERCER_U8 : type);
    const mercer_matrix anchors = guarded_matrix(1 + random_below(seed, 6), length, 0, type);
    const size_t used = gaussian ? anchors.rows : 0, count = 1 + random_below(seed, 11);
    const mercer_matrix weights = guarded_matrix(count, gaussian ? used : length, 0, type);
    const mercer_matrix out = guarded_matrix(lines, count, 0, type);
    const mercer_matrix scratch =
        guarded_matrix(length + used + count + lanes + 9, 2 * lanes, 0, type);
    fill_uniform(image, seed, 0, 255);
    fill_uniform(anchors, seed, 0, 1);
    fill_uniform(weights, seed, -1, 1);
    fill_uniform(scratch, seed, 0, 1);
    mercer_real squares[6] = {0};
    for (size_t i = 0; i < anchors.rows * length; i++)
        squares[i / length] += (mercer_real)powl(entry_at(anchors, i / length, i % length), 2);

    const mercer_projection work = {image.data,
                                    image.type,
                                    columns,
                                    lines,
                                    length,
                                    1 / REAL(256),
                                    4 / (mercer_real)length,
                                    {anchors.data, used, length},
                                    {weights.data, count, weights.cols},
                                    squares,
                                    out.data,
                                    scratch.data};
    kernels->recog->project(&work);
    for (size_t line = 0; line < lines; line++) {
        long double exact[11] = {0};
        for (size_t k = 0; k < weights.cols; k++) {
            const long double value = projected_value(&work, image, anchors, line, k);
            for (size_t j = 0; j < count; j++)
                exact[j] += entry_at(weights, j, k) * value;
        }
        for (size_t j = 0; j < count; j++)
            CHECK(fabsl(entry_at(out, line, j) - exact[j]) < 64 * mercer_epsilon(type),
                  "projection %u of %zux%zu", form, side[0], side[1]);
    }
    const mercer_matrix all[] = {image, anchors, weights, out, scratch};
    for (size_t i = 0; i < MERCER_COUNT(all); i++)
        guarded_matrix_free(all[i]);
}

typedef struct {
    mercer_step step;
    mercer_matrix in, out;
} enrichment;

static mercer_batch image_batch(mercer_matrix image) {
    return mercer_batch_of(mercer_dense(image.data, 1, image.rows * image.cols, image.type),
                           image.cols, image.rows);
}

static void enrich_body(mercer_job *job, void *argument) {
    const enrichment *e = argument;
    mercer_step_write(job, &e->step, image_batch(e->in), image_batch(e->out), NULL);
}

static void enrich(const mercer_variant *variant, enrichment *e) {
    mercer_context context = context_for(variant);
    CHECK(mercer_run(&context, enrich_body, e) == MERCER_OK, "%s", context.message);
    mercer_context_release(&context);
}

static void check_combination(const mercer_variant *variant, enrichment *e, bool black,
                              uint64_t *seed) {
    long double rows[2][33] = {{0}}, cols[2][33] = {{0}}, totals[2] = {0};
    fill_uniform(e->in, seed, 0, !black);
    for (size_t i = 0; i < 2 * e->in.rows * e->in.cols; i++) {
        const size_t r = i / 2 / e->in.cols, c = i / 2 % e->in.cols;
        const long double value = entry_at(e->in, r, c) * (i % 2 ? entry_at(e->in, r, c) : 1);
        rows[i % 2][r] += value;
        cols[i % 2][c] += value;
        totals[i % 2] += value;
    }
    e->step = (mercer_step){MERCER_STEP_COMBINE, .parameters = {1, 2}};
    enrich(variant, e);
    for (size_t i = 0; i < e->in.rows * e->in.cols; i++) {
        const size_t r = i / e->in.cols, c = i % e->in.cols;
        const long double exact =
            black ? 0
                  : (entry_at(e->in, r, c) + rows[0][r] * cols[0][c] / totals[0] +
                     2 * rows[1][r] * cols[1][c] / totals[1]) /
                        4;
        CHECK(fabsl(entry_at(e->out, r, c) - exact) < 32 * mercer_epsilon(e->out.type),
              "combination");
    }
}

/* An entry of the reflection in the plane across (1, 2, 3...). */
static double reflection(size_t n, size_t i, size_t j) {
    return (i == j) - 12.0 * (double)((i + 1) * (j + 1)) / (double)(n * (n + 1) * (2 * n + 1));
}

/* An entry of U diag(values) V^T, with two reflections as U and V. */
static double known_spectrum(mercer_matrix shape, size_t r, size_t c, const double *values) {
    double sum = 0;
    for (size_t k = 0; k < mercer_min(shape.rows, shape.cols); k++)
        sum += reflection(shape.rows, r, k) * values[k] * reflection(shape.cols, c, k);
    return sum;
}

static void check_perturbation(const mercer_variant *variant, enrichment *e, double power,
                               size_t rank) {
    const size_t cols = mercer_max(e->in.cols, 1), count = e->in.rows * cols;
    double values[33] = {0}, mixed[33] = {0};
    for (size_t k = 0; k < rank; k++) {
        values[k] = 2 * pow(power < 1 ? 0.1 : 1e-3, (double)k / (double)rank);
        mixed[k] = (values[k] + pow(values[k], power)) / 2;
    }
    for (size_t i = 0; i < count; i++)
        entry_put(e->in, i / cols, i % cols, known_spectrum(e->in, i / cols, i % cols, values));
    e->step = (mercer_step){MERCER_STEP_PERTURB, .parameters = {1, (mercer_real)power}};
    enrich(variant, e);
    const double tolerance = (e->out.type == MERCER_F32 ? 1e-3 : 1e-6) * mixed[0];
    for (size_t i = 0; i < count; i++)
        CHECK(fabsl(entry_at(e->out, i / cols, i % cols) -
                    known_spectrum(e->in, i / cols, i % cols, mixed)) <= tolerance,
              "power %g of %zux%zu with rank %zu", power, cols, e->in.rows, rank);
}

void check_recog(const mercer_variant *variant, mercer_type precision) {
    const mercer_real_kernels *kernels = mercer_reals_of(variant, precision);
    const double powers[] = {0.5, 1, 1.1, 1.5, 2.9, 3, 4.5};
    uint64_t seed = 1;
    check_roots(kernels->recog, precision);
    check_byte_totals(kernels->recog, precision, &seed);
    for (size_t i = 0; i < MERCER_COUNT(sides); i++) {
        const size_t *side = sides[i];
        for (unsigned form = 0; form < 8; form++)
            check_projection(kernels, precision, side, &seed, form);
        enrichment e = {.in = guarded_matrix(side[1], side[0], 0, precision),
                        .out = guarded_matrix(side[1], side[0], 0, precision)};
        for (size_t rank = 0; rank < 2; rank++) {
            check_combination(variant, &e, rank == 0, &seed);
            check_perturbation(variant, &e, 1.5, rank);
        }
        for (size_t p = i % 2; p < MERCER_COUNT(powers); p += 2)
            check_perturbation(variant, &e, powers[p], mercer_min(side[0], side[1]));
        guarded_matrix_free(e.in);
        guarded_matrix_free(e.out);
    }
}
