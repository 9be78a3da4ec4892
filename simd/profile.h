/* The sizes and thresholds that the tuner measures. None of them changes more than rounding. */
#ifndef MERCER_SIMD_PROFILE_H
#define MERCER_SIMD_PROFILE_H

#include <stddef.h>

/* Blocking of the engine for one operand type. */
typedef struct {
    size_t shape;       /* index of the register tile in the kernel table */
    size_t depth;       /* elements of a row multiplied at a time */
    size_t rows;        /* rows of x that pass over one packed block of y */
    size_t cols;        /* rows of y in that block */
    size_t direct_rows; /* up to this many rows of x skip packing */
} mercer_blocking;

typedef struct mercer_profile {
    mercer_blocking u8, f32, f64;
    size_t thread_work;   /* f32 multiply-adds that make one more thread worthwhile */
    size_t jacobi_limit;  /* `auto` uses Jacobi up to this order */
    size_t lanczos_order; /* and Lanczos from this order, */
    size_t lanczos_ratio; /* if n >= lanczos_ratio * k */
} mercer_profile;

#endif
