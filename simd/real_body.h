/* Every floating-point kernel of one ISA and type, and their table. */

#include "derived_body.h"
#include "exp_body.h"

#define ELEMENT_SIZE sizeof(real)
typedef vec TYPED(tile_vec);
typedef vec TYPED(tile_sum);

INLINE vec TYPED(tile_zero)(void) {
    return vzero();
}

INLINE vec TYPED(tile_load)(const void *y) {
    return vload(y);
}

INLINE vec TYPED(tile_broadcast)(const void *x) {
    return vbroadcast(x);
}

INLINE vec TYPED(tile_multiply_add)(vec sum, vec x, vec y) {

#if defined(__FMA__) &&                                                                            \
    LANES > 1 /* in assembly, as GCC reorders the intrinsic and copies the sums */
    if (REAL_BITS == 32)
        __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(x), "v"(y));
    else
        __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(y));
    return sum;
#else
    return vfma(x, y, sum);
#endif
}

INLINE void TYPED(tile_store)(void *to, vec sum, bool add) {
    vstore(to, add ? sum + vload(to) : sum);
}

#include "tile_body.h"

#include "stream_body.h"

#include "finish_body.h"

#ifndef MERCER_NO_TRAINING
#include "dense_body.h"
#include "lanczos_body.h"
#include "score_body.h"
#endif

#if REAL_BITS == 32 && !defined(MERCER_NO_FILTERS)
#include "image_body.h"
#endif

#if REAL_BITS == 32 && !defined(MERCER_NO_IO)
#include "pixel_body.h"
#endif

#include "recog_body.h"

const mercer_real_kernels TYPED(mercer_kernels) = {
    .tiles = &TYPED(tiles),
    .stage = TYPED(stage),
    .transpose = TYPED(transpose),
    .blend = TYPED(blend),
    .moments = TYPED(moments),
    .dots = TYPED(dots),
    .finish = TYPED(finish),
    .find_at_most = TYPED(find_at_most),
    .least = TYPED(least),
    .recog = &TYPED(recog_kernels),
#ifndef MERCER_NO_TRAINING
    .dense = &TYPED(dense_kernels),
    .lanczos = &TYPED(lanczos_kernels),
    .score = &TYPED(score_kernels),
#endif
#if REAL_BITS == 32 && !defined(MERCER_NO_FILTERS)
    .image = &TYPED(image_kernels),
#endif
#if REAL_BITS == 32 && !defined(MERCER_NO_IO)
    .pixel = &TYPED(pixel_kernels),
#endif
};

#undef LANES
#undef REGISTERS
#undef REAL_BITS
#undef SUFFIX
