/* The rank-one downdate behind exact leave-one-out. */
#include "eigen/secular.h"

/* Fills in the problem at a norm near 1, and returns the factor by which z was scaled. */
static mercer_real pose_downdate(mercer_secular *secular, const mercer_real *lambda,
                                 const mercer_real *z, mercer_real rho, size_t n) {
    const mercer_real root_rho = REAL_MATH(sqrt)(rho);
    mercer_real weight = 0;
    for (size_t i = 0; i < n; i++)
        weight += (z[i] * root_rho) * (z[i] * root_rho);
    const mercer_real norm = mercer_larger(weight, mercer_larger(lambda[0], -lambda[n - 1]));
    const mercer_real root_scale = mercer_root_scale(norm);
    secular->count = n;
    secular->norm = norm * root_scale * root_scale;
    for (size_t i = 0; i < n; i++) {
        secular->d[i] = lambda[i] * root_scale * root_scale;
        secular->z[i] = z[i] * root_rho * root_scale;
        secular->column[i] = i;
    }
    return root_scale;
}

void mercer_downdate(mercer_job *job, const mercer_real *lambda, const mercer_real *z,
                     mercer_real rho, mercer_real *values, mercer_array vectors) {
    const size_t mark = mercer_mark(job), n = vectors.cols;
    mercer_secular secular = mercer_secular_take(job, n, vectors.type);
    if (mercer_live(job)) {
        const mercer_real unscale = 1 / pose_downdate(&secular, lambda, z, rho, n);
        mercer_secular_solve(&secular, vectors.rows, true);
        mercer_secular_arrange(&secular, n);
        for (size_t i = 0; i < vectors.rows; i++) {
            const size_t entry = secular.ranked[i];
            values[i] = secular.values[i] * unscale * unscale;
            if (secular.pole[entry] == MERCER_NONE) {
                memset(mercer_at(vectors, i, 0), 0, n * mercer_type_size(vectors.type));
                mercer_set(vectors, i, entry, 1);
            } else {
                mercer_secular_vector(&secular, entry, vectors, i);
            }
        }
    }
    mercer_release(job, mark);
}
