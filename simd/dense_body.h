/* The kernels of dense_kernels.h for one ISA and type. */
#include "dense_kernels.h"

#include <float.h>

/* Reflectors that `transform` applies together, and rows that `multiply` reads together. */
#define GROUP ((size_t)REGISTERS / 4)
#define BLOCK (LANES > GROUP ? LANES : GROUP)
/* The most terms that one accumulator takes. Sums of equal terms, as in a centred identity matrix,
 * err in proportion to their length, for which f32 has no digits to spare. */
#define CHAIN ((size_t)(REAL_BITS == 32 ? 64 : 4096))
#define ROUNDOFF (REAL_BITS == 32 ? (real)FLT_EPSILON : (real)0x1p-52F)
#define SCALAR_ROOT(x) _Generic(x, float : sqrtf, double : sqrt)(x)
#define SCALAR_SIZE(x) _Generic(x, float : fabsf, double : fabs)(x)
#define WITH_SIGN(x, of) _Generic(x, float : copysignf, double : copysign)(x, of)

INLINE size_t TYPED(whole_blocks)(size_t count) {
    return (count + BLOCK - 1) / BLOCK * BLOCK;
}

/* How many of the lanes that start at `first` lie before `end`. */
INLINE size_t TYPED(lanes_before)(size_t first, size_t end) {
    return end <= first ? 0 : end - first < LANES ? end - first : LANES;
}

/* Of the lanes that start at `first`: `before` in those that lie before `end`, else `after`. */
INLINE vec TYPED(split_at)(size_t first, size_t end, vec before, vec after) {
    return vselect_less(vindices(), vsplat((real)(int32_t)(end - first)), before, after);
}

INLINE size_t TYPED(run_end)(size_t start, size_t run, size_t end) {
    return end - start < run ? end : start + run;
}

/* Adds x.y, over whole vectors, to the lanes of `start`. */
INLINE mercer_real TYPED(long_dot)(const real *x, const real *y, size_t length, vec start) {
    mercer_real total = 0;
    size_t j = 0;
    do {
        for (const size_t end = TYPED(run_end)(j, CHAIN / 4 * LANES, length); j < end; j += LANES)
            start = vfma(vload(x + j), vload(y + j), start);
        total += vsum(start);
        start = vzero();
    } while (j < length);
    return total;
}

#include "dense_input_body.h"
#include "dense_mix_body.h"
#include "dense_reduce_body.h"
#include "dense_rotate_body.h"
#include "dense_secular_body.h"
#include "dense_strip_body.h"

static const mercer_dense_kernels TYPED(dense_kernels) = {
    .lanes = LANES,
    .block = BLOCK,
    .survey = TYPED(dense_survey),
    .load = TYPED(dense_load),
    .reduce = TYPED(dense_reduce),
    .reflect = TYPED(dense_reflect),
    .multiply = TYPED(dense_multiply),
    .pair = TYPED(dense_pair),
    .couple = TYPED(dense_couple),
    .gather = TYPED(dense_gather),
    .transform = TYPED(dense_transform),
    .sign = TYPED(dense_sign),
    .ql = TYPED(dense_ql),
    .jacobi = TYPED(dense_jacobi),
    .roots = TYPED(dense_roots),
    .refit = TYPED(dense_refit),
    .direction = TYPED(dense_direction),
    .mix = TYPED(dense_mix),
};

#undef GROUP
#undef BLOCK
#undef CHAIN
#undef ROUNDOFF
#undef SCALAR_ROOT
#undef SCALAR_SIZE
#undef WITH_SIGN
