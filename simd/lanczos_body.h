/* The kernels of lanczos_kernels.h. */
#include "lanczos_kernels.h"

INLINE size_t TYPED(sweep_least)(size_t a, size_t b) {
    return a < b ? a : b;
}

/* A row of the matrix, or its last one if there is no such row. */
INLINE const char *TYPED(sweep_row)(const mercer_sweep *sweep, size_t row) {
    return (const char *)sweep->a +
           TYPED(sweep_least)(row, sweep->rows - 1) * sweep->a_stride * sizeof(real);
}

#include "lanczos_rows_body.h"
#include "lanczos_symmetric_body.h"

static const mercer_lanczos_kernels TYPED(lanczos_kernels) = {
    .dots = TYPED(sweep_dots),
    .subtract = TYPED(sweep_subtract),
    .woven_width = TYPED(woven_width),
    .weave = TYPED(weave),
    .unweave = TYPED(unweave),
    .symmetric = TYPED(sweep_symmetric),
};
