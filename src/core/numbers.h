/* Small arithmetic that every layer needs. */
#ifndef MERCER_CORE_NUMBERS_H
#define MERCER_CORE_NUMBERS_H

#include "mercer.h"

#include <float.h>
#include <math.h>

/* REAL_MATH(sqrt)(x) and REAL(0.5) follow mercer_real, so that an f32 build has no double. */
#ifdef MERCER_NO_F64
#define MERCER_WIDE MERCER_F32
#define REAL_MATH(function) function##f
#define REAL_EPSILON FLT_EPSILON
#define REAL_MAX FLT_MAX
#define REAL_MIN FLT_MIN
#else
#define MERCER_WIDE MERCER_F64
#define REAL_MATH(function) function
#define REAL_EPSILON DBL_EPSILON
#define REAL_MAX DBL_MAX
#define REAL_MIN DBL_MIN
#endif
#define REAL(constant) ((mercer_real)(constant))

#define MERCER_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t mercer_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t mercer_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t mercer_ceil_div(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static inline size_t mercer_round_up(size_t a, size_t multiple) {
    return mercer_ceil_div(a, multiple) * multiple;
}

/* Sizes saturate at SIZE_MAX, which no memory budget admits. */
static inline size_t mercer_times(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t mercer_plus(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t mercer_type_size(mercer_type type) {
    return type == MERCER_F64 ? 8 : type == MERCER_F32 ? 4 : 1;
}

static inline const char *mercer_type_name(mercer_type type) {
    return type == MERCER_F64 ? "f64" : type == MERCER_F32 ? "f32" : "u8";
}

static inline mercer_real mercer_epsilon(mercer_type type) {
    return type == MERCER_F32 ? REAL(FLT_EPSILON) : REAL_EPSILON;
}

/* The value of a sum that was kept modulo 2^64, taken as signed. */
static inline mercer_real mercer_real_of(uint64_t sum) {
#ifdef MERCER_NO_F64 /* libgcc would convert by way of a double */
    const uint64_t size = (int64_t)sum < 0 ? 0 - sum : sum;
    const float value = (float)(uint32_t)(size >> 32) * 0x1p32F + (float)(uint32_t)size;
    return size == sum ? value : -value;
#else
    return (double)(int64_t)sum;
#endif
}

/* SplitMix64: the same sequence on every machine, from any seed. */
static inline uint64_t mercer_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/* Uniform in [0, 1), in steps that f32 holds exactly. */
static inline mercer_real mercer_random_unit(uint64_t *state) {
    return (mercer_real)(uint32_t)(mercer_random(state) >> 40) / REAL(1 << 24);
}

#endif
