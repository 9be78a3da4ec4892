/* A Gram matrix, centred, and its two leading eigenpairs: kernel PCA by hand. */
#include <mercer.h>
#include <stdio.h>

int main(void) {
    const double points[3][2] = {{1, 0}, {0, 1}, {1, 1}};
    double entries[3][3], values[2], vectors[3][2];
    const mercer_view x = {points, 3, 2, 0, MERCER_F64};
    const mercer_matrix gram = {entries, 3, 3, 0, MERCER_F64};
    const mercer_kernel kernel = {.type = MERCER_KERNEL_POLY, .degree = 2, .coef0 = 1};
    mercer_eigenpairs pairs = {.k = 2, .values = values, .vectors = {vectors, 3, 2, 0, MERCER_F64}};

    mercer_status status = mercer_gram(NULL, &kernel, x, gram);
    if (status == MERCER_OK)
        status = mercer_centre(NULL, gram, NULL);
    if (status == MERCER_OK)
        status = mercer_eigen(NULL, NULL, mercer_view_of(gram), &pairs);
    if (status != MERCER_OK) {
        fprintf(stderr, "%s\n", mercer_status_text(status));
        return 1;
    }
    printf("eigenvalues %.4f %.4f\n", values[0], values[1]);
    return 0;
}
