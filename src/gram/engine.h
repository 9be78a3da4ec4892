/* The one driver of all matrix products: it computes x y^T a strip at a time, and hands each
 * finished strip to a consumer while it is in the nearest cache. */
#ifndef MERCER_GRAM_ENGINE_H
#define MERCER_GRAM_ENGINE_H

#include "gram/gram.h"

/* A matrix, and what is done to its rows as they are read. */
typedef struct {
    mercer_array values;
    /* 0, or the type in which the adjustment is made and its arrays are held. An adjusted operand
     * has a column step of 1. */
    mercer_type adjusted_in;
    mercer_adjustment adjustment;
} mercer_operand;

mercer_operand mercer_operand_rows(mercer_operand operand, size_t first, size_t count);

/* Fills `to` (f32 or f64, with a column step of 1) from the block that starts at (row, col). */
void mercer_operand_read(const mercer_variant *simd, const mercer_operand *operand, size_t row,
                         size_t col, mercer_array to);

/* The sums of u8 products when they may need more than 32 bits: uint64_t, modulo 2^64. */
#define MERCER_U64 ((mercer_type)4)

typedef struct {
    size_t row, col, rows, cols;
    ptrdiff_t reach; /* row i has no more than reach + i columns */
    void *sums;      /* which the consumer may overwrite; padded to whole vectors */
    size_t stride;
    mercer_type type; /* MERCER_I32, MERCER_U64, f32 or f64 */
    void *spare; /* if the type is MERCER_U64 or the path direct: room for the strip as floats */
    size_t spare_stride;
} mercer_strip;

static inline size_t mercer_strip_width(const mercer_strip *strip, size_t i) {
    const ptrdiff_t reach = strip->reach + (ptrdiff_t)i;
    return reach < 0 ? 0 : mercer_min((size_t)reach, strip->cols);
}

/* All of y, packed once. */
typedef struct {
    mercer_blocking blocking;
    void *data;
} mercer_packed;

typedef struct {
    mercer_operand x, y;
    mercer_type type; /* of the arithmetic; u8 only if both operands are */
    bool wide_sums;   /* u8: deliver MERCER_U64, as rows longer than MERCER_BYTE_RUN must */
    bool lower;       /* only column <= row */
    bool direct;      /* skip packing; y has a column step of 1 and no adjustment */
    bool distance;    /* direct only: |x - y|^2 in place of x.y */
    const mercer_packed *packed;
    const mercer_array *out; /* where the consumer writes */
    bool mirror;             /* copy its lower triangle over the upper as it is written */
    void (*consume)(void *state, const mercer_strip *strip); /* called from any thread */
    void *state;
} mercer_multiplication;

/* The job's block sizes for a type, reduced as far as its thrift demands. */
mercer_blocking mercer_blocking_for(const mercer_job *job, mercer_type type);

/* Unless `direct`, the sums of a variant with biased bytes lack 128 times the total of y's row. */
void mercer_engine_run(mercer_job *job, const mercer_multiplication *work);

/* Packs y in the job's memory. */
mercer_packed mercer_engine_pack(mercer_job *job, mercer_operand y, mercer_type type);

/* out[j] += x.y_j or |x - y_j|^2, in `type` (f32 or f64), which x has. Rounding grows as in a sum
 * of MERCER_DOT_CHAIN terms, whatever the length. */
enum { MERCER_DOT_CHAIN = 64 };
void mercer_dots(const mercer_variant *simd, mercer_type type, mercer_real *out, const void *x,
                 mercer_array y, bool distance);

#endif
