#include "eigen_case.h"

#include <stdio.h>
#include <stdlib.h>

static mercer_matrix fashion_images(void) {
    static mercer_matrix images;
    static bool tried;
    if (!tried) {
        const char *path = getenv("MERCER_FASHION");
        mercer_context context = bench_context();
        tried = true;
        if (mercer_matrix_read(
                &context,
                path ? path : "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz",
                &images) != MERCER_OK)
            fprintf(stderr, "mercer-bench: skipping eigen-solvers (set MERCER_FASHION): %s\n",
                    context.message);
        mercer_context_release(&context);
    }
    return images;
}

bool eigen_case_gram(mercer_matrix gram, size_t first) {
    const mercer_matrix images = fashion_images();
    if (!images.data || first + gram.rows > images.rows)
        return false;
    const mercer_array all = mercer_dense(images.data, images.rows, images.cols, images.type);
    const mercer_view chosen = {mercer_at(all, first, 0), gram.rows, all.cols, 0, all.type};
    mercer_context context = bench_context();
    bench_require(mercer_gram(&context, NULL, chosen, gram), &context);
    bench_require(mercer_centre(&context, gram, NULL), &context);
    mercer_context_release(&context);
    return true;
}

double eigen_case_residual(mercer_matrix a, mercer_array values, mercer_array vectors) {
    const size_t n = a.rows, k = vectors.rows;
    const mercer_matrix rows = bench_matrix(k, n, MERCER_WIDE),
                        images = bench_matrix(k, n, MERCER_WIDE);
    mercer_real *const v = rows.data, *const av = images.data;
    for (size_t i = 0; i < k * n; i++)
        v[i] = mercer_get(vectors, i / n, i % n);
    mercer_context context = bench_context();
    bench_require(mercer_gram_cross(&context, &(mercer_kernel){.type = MERCER_KERNEL_LINEAR},
                                    mercer_view_of(rows), mercer_view_of(a), images),
                  &context);
    mercer_context_release(&context);

    double worst = 0, norm = 0;
    for (size_t i = 0; i < k; i++) {
        const double value = mercer_get(values, 0, i);
        double squares = 0;
        for (size_t j = i * n; j < (i + 1) * n; j++)
            squares += pow(av[j] - value * v[j], 2);
        worst = squares <= worst ? worst : squares;
        norm = fmax(norm, value);
    }
    free(v);
    free(av);
    return sqrt(worst) / norm;
}
