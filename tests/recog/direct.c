#include "direct.h"

#include <math.h>
#include <string.h>

#define AT(t, i, j) (t).at[(i) * (t).cols + (j)]

static table first_rows(table t, size_t rows) {
    return (table){t.at, rows, t.cols};
}

static table recut(table t, size_t cols) {
    return (table){t.at, cols ? t.rows * t.cols / cols : 0, cols};
}

static table flipped(table t) {
    return recut(direct_transposed(recut(t, t.rows * t.cols), t.cols), t.rows);
}

/* a b^T. */
static table times(table a, table b) {
    const table out = new_table(a.rows, b.rows);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < b.rows; j++)
            for (size_t k = 0; k < a.cols; k++)
                AT(out, i, j) += AT(a, i, k) * AT(b, j, k);
    return out;
}

/* All rows less the mean of the first `train`. */
static table centred(table t, size_t train) {
    const table out = table_of(t.at, t.rows, t.cols);
    for (size_t j = 0; j < t.cols; j++) {
        double mean = 0;
        for (size_t i = 0; i < train; i++)
            mean += AT(t, i, j) / (double)train;
        for (size_t i = 0; i < t.rows; i++)
            AT(out, i, j) -= mean;
    }
    return out;
}

static void rotate(double *p, double *q, size_t step, size_t count, double angle) {
    const double c = cos(angle), s = sin(angle);
    for (size_t k = 0; k < count * step; k += step) {
        const double first = p[k];
        p[k] = c * first - s * q[k];
        q[k] = s * first + c * q[k];
    }
}

/* Jacobi's method. Returns the top eigenvectors as rows, each times its eigenvalue^exponent. */
static table top_vectors(table symmetric, size_t most, double exponent) {
    const size_t n = symmetric.rows;
    const table a = table_of(symmetric.at, n, n), v = new_table(n, n);
    for (size_t i = 0; i < n; i++)
        AT(v, i, i) = 1;
    for (size_t turn = 0; turn < 12 * n * n; turn++) {
        const size_t p = turn / n % n, q = turn % n;
        if (p >= q || AT(a, p, q) == 0)
            continue;
        const double angle = atan(2 * AT(a, p, q) / (AT(a, q, q) - AT(a, p, p))) / 2;
        rotate(&AT(a, p, 0), &AT(a, q, 0), 1, n, angle);
        rotate(&AT(a, 0, p), &AT(a, 0, q), n, n, angle);
        rotate(&AT(v, p, 0), &AT(v, q, 0), 1, n, angle);
    }
    table out = new_table(n, n);
    double largest = 0;
    for (out.rows = 0; out.rows < most && out.rows < n; out.rows++) {
        size_t best = 0;
        for (size_t i = 0; i < n; i++)
            best = AT(a, i, i) > AT(a, best, best) ? i : best;
        largest = fmax(largest, AT(a, best, best));
        if (AT(a, best, best) <= 1e-10 * largest)
            break;
        for (size_t j = 0; j < n; j++)
            AT(out, out.rows, j) = AT(v, best, j) * pow(AT(a, best, best), exponent);
        AT(a, best, best) = 0;
    }
    return out;
}

static double total_variance(table t) {
    const table spread = recut(centred(t, t.rows), t.rows * t.cols);
    return times(spread, spread).at[0] / (double)t.rows;
}

static table kernel_values(mercer_kernel_type kernel, double variance, table x, table y) {
    const table out = times(x, y), origin = new_table(1, x.cols);
    for (size_t i = 0; i < x.rows; i++) {
        for (size_t j = 0; j < y.rows; j++) {
            const double lengths = row_distance(x, i, origin, 0) * row_distance(y, j, origin, 0);
            if (kernel == MERCER_KERNEL_POLY)
                AT(out, i, j) = pow(AT(out, i, j) / lengths, 3);
            if (kernel == MERCER_KERNEL_GAUSSIAN)
                AT(out, i, j) = exp(-pow(row_distance(x, i, y, j), 2) / (2 * variance));
        }
    }
    return out;
}

table direct_kpca(table x, size_t train, size_t dim, mercer_kernel_type kernel) {
    const table known = first_rows(x, train);
    const table raw = kernel_values(kernel, total_variance(known), x, known);
    const table k = flipped(centred(flipped(centred(raw, train)), train));
    return times(k, top_vectors(first_rows(k, train), dim, -0.5));
}

table direct_2d(table x, size_t train, size_t width, size_t dim, mercer_kernel_type kernel) {
    const size_t height = x.cols / width;
    table lines = recut(x, width);
    if (kernel != MERCER_KERNEL_LINEAR) {
        const table landmarks = new_table(train, width);
        for (size_t i = 0; i < train * x.cols; i++)
            AT(landmarks, i / x.cols, i % width) += x.at[i] / (double)height;
        const double variance = total_variance(first_rows(lines, train * height));
        const table whitening =
            top_vectors(kernel_values(kernel, variance, landmarks, landmarks), train, -0.5);
        lines = times(kernel_values(kernel, variance, lines, landmarks), whitening);
    }
    const table images = centred(first_rows(recut(lines, height * lines.cols), train), train);
    const table across = flipped(recut(images, lines.cols));
    const table out = times(lines, top_vectors(times(across, across), dim, 0));
    return recut(out, height * out.cols);
}

table direct_transposed(table x, size_t width) {
    const table out = new_table(x.rows, x.cols);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t k = 0; k < x.cols; k++)
            AT(out, i, k % width * (x.cols / width) + k / width) = AT(x, i, k);
    return out;
}

table direct_joined(table left, table right) {
    const table out = new_table(left.rows, left.cols + right.cols);
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.cols; j++)
            AT(out, i, j) = j < left.cols ? AT(left, i, j) : AT(right, i, j - left.cols);
    return out;
}

static double projection_map(table image, size_t row, size_t col, double power) {
    double total = 0, row_sum = 0, col_sum = 0;
    for (size_t k = 0; k < image.rows * image.cols; k++) {
        const double value = power == 2 ? image.at[k] * image.at[k] : image.at[k];
        total += value;
        row_sum += k / image.cols == row ? value : 0;
        col_sum += k % image.cols == col ? value : 0;
    }
    return total > 0 ? row_sum * col_sum / total : 0;
}

table direct_combined(table x, size_t width, double a, double b) {
    const table out = new_table(x.rows, x.cols);
    for (size_t i = 0; i < x.rows; i++) {
        const table image = {&AT(x, i, 0), x.cols / width, width};
        for (size_t k = 0; k < x.cols; k++)
            AT(out, i, k) = (image.at[k] + a * projection_map(image, k / width, k % width, 1) +
                             b * projection_map(image, k / width, k % width, 2)) /
                            (1 + a + b);
    }
    return out;
}

table direct_perturbed(table x, size_t width, double a, double power) {
    const table out = new_table(x.rows, x.cols);
    for (size_t i = 0; i < x.rows; i++) {
        const table image = {&AT(x, i, 0), x.cols / width, width};
        const table half =
            top_vectors(times(flipped(image), flipped(image)), width, (power - 1) / 4);
        const table raised = half.rows ? times(times(image, half), flipped(half)) : image;
        for (size_t k = 0; k < x.cols; k++)
            AT(out, i, k) = (image.at[k] + a * raised.at[k]) / (1 + a);
    }
    return out;
}
