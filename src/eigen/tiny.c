/* Jacobi for matrices of a few rows, where vectors and workspace would cost more than the
 * arithmetic. The loops unroll for each order, so that the matrix stays in registers. */
#include "eigen/direct.h"

#ifdef __OPTIMIZE_SIZE__
#define TINY_INLINE static
#define TINY_UNROLL
#else
#define TINY_INLINE static inline __attribute__((always_inline))
#define TINY_UNROLL _Pragma("GCC unroll 6")
#endif

typedef struct {
    mercer_real a[MERCER_TINY_ORDER][MERCER_TINY_ORDER]; /* the lower triangle */
    mercer_real vectors[MERCER_TINY_ORDER][MERCER_TINY_ORDER];
} tiny_problem;

TINY_INLINE void rotate_pair(mercer_real *x, mercer_real *y, mercer_real cosine, mercer_real sine) {
    const mercer_real old_x = *x;
    *x = cosine * old_x - sine * *y;
    *y = sine * old_x + cosine * *y;
}

/* Zeroes a[q][p], for p < q. */
TINY_INLINE void rotate_tiny(tiny_problem *tiny, size_t n, size_t p, size_t q,
                             mercer_real epsilon) {
    mercer_real(*const a)[MERCER_TINY_ORDER] = tiny->a;
    const mercer_real pivot = a[q][p], half_gap = (a[q][q] - a[p][p]) / 2;
    mercer_real cosine = 1, sine, tangent;
    if (pivot * pivot < epsilon / 4 * (half_gap * half_gap)) {
        sine = tangent = pivot / (2 * half_gap);
    } else {
        /* tangent = pivot / side, and the hypotenuse squared is 2 |side| radius. */
        const mercer_real radius = REAL_MATH(sqrt)(half_gap * half_gap + pivot * pivot);
        const mercer_real side = REAL_MATH(fabs)(half_gap) + radius, square = 2 * radius * side;
        const mercer_real opposite = pivot * REAL_MATH(copysign)(1, half_gap);
        const mercer_real hypotenuse = REAL_MATH(sqrt)(square);
        tangent = opposite / side;
        cosine = side / hypotenuse;
        sine = opposite / hypotenuse;
    }
    a[p][p] -= tangent * pivot;
    a[q][q] += tangent * pivot;
    a[q][p] = 0;
    TINY_UNROLL
    for (size_t i = 0; i < n; i++) {
        if (i != p && i != q)
            rotate_pair(i < p ? &a[p][i] : &a[i][p], i < q ? &a[q][i] : &a[i][q], cosine, sine);
        rotate_pair(&tiny->vectors[p][i], &tiny->vectors[q][i], cosine, sine);
    }
}

/* Every rotation removes more than rounding adds off the diagonal, so the sweeps end. */
TINY_INLINE void sweep_tiny(tiny_problem *tiny, size_t n, mercer_real epsilon) {
    /* Successive planes share no index, so that their rotations overlap. */
    static const unsigned char planes[6][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}, {0, 3}};
    for (bool rotated = true; rotated;) {
        rotated = false;
        TINY_UNROLL
        for (size_t i = 0; i < MERCER_COUNT(planes); i++) {
            const size_t p = planes[i][0], q = planes[i][1];
            if (q < n && REAL_MATH(fabs)(tiny->a[q][p]) > epsilon / 16) {
                rotate_tiny(tiny, n, p, q, epsilon);
                rotated = true;
            }
        }
    }
}

TINY_INLINE void write_tiny_vector(const mercer_real *vector, size_t n, const mercer_array *vectors,
                                   size_t row) {
    mercer_real largest = 0, leader = 0;
    for (size_t j = 0; j < n; j++)
        largest = mercer_larger(largest, REAL_MATH(fabs)(vector[j]));
    for (size_t j = n; j-- > 0;)
        leader = REAL_MATH(fabs)(vector[j]) < largest * MERCER_SIGN_SHARE ? leader : vector[j];
    const mercer_real sign = REAL_MATH(copysign)(1, leader);
    for (size_t j = 0; j < n; j++)
        mercer_set(*vectors, row, j, vector[j] * sign + 0);
}

TINY_INLINE void solve_tiny(const mercer_array *lower, size_t n, mercer_real root_scale,
                            mercer_real *values, const mercer_array *vectors) {
    tiny_problem tiny;
    TINY_UNROLL
    for (size_t i = 0; i < n; i++) {
        TINY_UNROLL
        for (size_t j = 0; j < n; j++) {
            tiny.a[i][j] = j <= i ? mercer_get(*lower, i, j) * root_scale * root_scale : 0;
            tiny.vectors[i][j] = i == j;
        }
    }
    sweep_tiny(&tiny, n, mercer_epsilon(lower->type));
    TINY_UNROLL
    for (size_t i = 0; i < n; i++) {
        size_t rank = 0;
        TINY_UNROLL
        for (size_t j = 0; j < n; j++)
            rank += j < i ? tiny.a[j][j] >= tiny.a[i][i] : tiny.a[j][j] > tiny.a[i][i];
        values[rank] = tiny.a[i][i];
        if (rank < vectors->rows && vectors->cols > 0)
            write_tiny_vector(tiny.vectors[i], n, vectors, rank);
    }
}

void mercer_solve_tiny(const mercer_array *lower, mercer_real root_scale, mercer_real *values,
                       const mercer_array *vectors) {
    if (lower->rows == 1)
        solve_tiny(lower, 1, root_scale, values, vectors);
    else if (lower->rows == 2)
        solve_tiny(lower, 2, root_scale, values, vectors);
    else if (lower->rows == 3)
        solve_tiny(lower, 3, root_scale, values, vectors);
    else
        solve_tiny(lower, MERCER_TINY_ORDER, root_scale, values, vectors);
}
