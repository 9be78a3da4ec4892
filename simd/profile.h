/* The sizes and thresholds that the tuner measures. None of them changes more than rounding. */
#ifndef MERCER_SIMD_PROFILE_H
#define MERCER_SIMD_PROFILE_H

#include "cpu.h"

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

/* The profile that the build compiled in: the tuner's output, or empty. */
extern const char mercer_profile_text[];

/* The compiler of the library. */
extern const char mercer_compiler[];

/* Sizes that suit the caches of `cpu`. */
mercer_profile mercer_profile_default(const mercer_cpu *cpu, const mercer_variant *variant);

/* Overlays `profile` with the section of `text` for `variant`. Returns false, and changes nothing,
 * if there is none, if the text is garbled, or if it was made on another kind of CPU. */
bool mercer_profile_parse(const char *text, const mercer_cpu *cpu, const mercer_variant *variant,
                          mercer_profile *profile);

/* The numbers of a profile, by the names that they have in its text. */
typedef struct {
    const char *name;
    size_t offset; /* in mercer_profile */
    size_t least, most;
} mercer_setting;

/* NULL past the last. */
const mercer_setting *mercer_setting_at(size_t index);

static inline size_t *mercer_setting_in(mercer_profile *profile, const mercer_setting *setting) {
    return (size_t *)(void *)((char *)profile + setting->offset);
}

#define MERCER_PROFILE_HEADING "mercer-profile 1"

#endif
