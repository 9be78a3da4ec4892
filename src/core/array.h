/* The library's inner matrix: typed at run time and with both strides, so that slicing and
 * transposing are free and the layers above simd/ are written once for all precisions. */
#ifndef MERCER_CORE_ARRAY_H
#define MERCER_CORE_ARRAY_H

#include "core/job.h"
#include "core/numbers.h"

#include <string.h>

/* Steps count elements. `data` is NULL for memory taken while the job was not live. */
typedef struct {
    void *data;
    size_t rows, cols;
    size_t row_step, col_step;
    mercer_type type;
} mercer_array;

static inline mercer_array mercer_dense(const void *data, size_t rows, size_t cols,
                                        mercer_type type) {
    return (mercer_array){(void *)data, rows, cols, cols, 1, type};
}

static inline void *mercer_at(mercer_array a, size_t row, size_t col) {
    return (char *)a.data + (row * a.row_step + col * a.col_step) * mercer_type_size(a.type);
}

static inline mercer_array mercer_slice(mercer_array a, size_t row, size_t col, size_t rows,
                                        size_t cols) {
    a.data = a.data ? mercer_at(a, row, col) : NULL;
    a.rows = rows;
    a.cols = cols;
    return a;
}

static inline mercer_array mercer_rows(mercer_array a, size_t first, size_t count) {
    return mercer_slice(a, first, 0, count, a.cols);
}

static inline mercer_array mercer_cols(mercer_array a, size_t first, size_t count) {
    return mercer_slice(a, 0, first, a.rows, count);
}

static inline mercer_array mercer_transposed(mercer_array a) {
    return (mercer_array){a.data, a.cols, a.rows, a.col_step, a.row_step, a.type};
}

/* Single elements, at any alignment. Not for inner loops: use a kernel there. */
static inline mercer_real mercer_get(mercer_array a, size_t row, size_t col) {
    const void *element = mercer_at(a, row, col);
    if (a.type == MERCER_U8)
        return *(const uint8_t *)element;
    if (a.type == MERCER_F32) {
        float narrow;
        memcpy(&narrow, element, sizeof narrow);
        return narrow;
    }
    mercer_real wide;
    memcpy(&wide, element, sizeof wide);
    return wide;
}

/* `a` is f32 or f64. */
static inline void mercer_set(mercer_array a, size_t row, size_t col, mercer_real value) {
    const float narrow = (float)value;
    if (a.type == MERCER_F32)
        memcpy(mercer_at(a, row, col), &narrow, sizeof narrow);
    else
        memcpy(mercer_at(a, row, col), &value, sizeof value);
}

/* The floating-point kernels for f32 or f64 data. */
static inline const mercer_real_kernels *mercer_reals_of(const mercer_variant *simd,
                                                         mercer_type type) {
    return type == MERCER_F64 ? simd->f64 : simd->f32;
}

static inline const mercer_real_kernels *mercer_reals(const mercer_job *job, mercer_type type) {
    return mercer_reals_of(job->simd, type);
}

/* Checks a caller's matrix, which errors call `name`: its type, sizes and stride, that it is not
 * empty, and that it has data unless the context is only measuring. */
mercer_array mercer_input(mercer_job *job, mercer_view view, const char *name);

/* The same for an f32 or f64 output that must be rows x cols. */
mercer_array mercer_output(mercer_job *job, mercer_matrix matrix, size_t rows, size_t cols,
                           const char *name);

/* An uninitialised array whose rows follow each other without gaps. */
mercer_array mercer_take_array(mercer_job *job, size_t rows, size_t cols, mercer_type type);

/* The same with vector-aligned rows whose stride avoids cache conflicts. */
mercer_array mercer_take_padded(mercer_job *job, size_t rows, size_t cols, mercer_type type);

/* mercer_copy() for tasks, which have no job. */
void mercer_convert(const mercer_variant *simd, mercer_array to, mercer_array from);

/* mercer_mirror() for the part of the lower triangle in the given rows and columns. */
void mercer_mirror_block(const mercer_variant *simd, mercer_array a, size_t row, size_t rows,
                         size_t col, size_t cols);

/* These do nothing unless the job is live, and take no memory. */

/* to = from, for any steps; converts to f32 or f64, or copies u8 to u8. */
void mercer_copy(mercer_job *job, mercer_array to, mercer_array from);
void mercer_zero(mercer_job *job, mercer_array a);

/* Copies the lower triangle of a square array over the upper. */
void mercer_mirror(mercer_job *job, mercer_array a);

/* to = scale * from + keep * to, in the type of `to` (f32 or f64), which may be `from`. With
 * keep = 0, `to` is not read. A row_step of 0 in `from` adds one row to every row. */
void mercer_blend(mercer_job *job, mercer_array to, mercer_real keep, mercer_array from,
                  mercer_real scale);

/* The mean of the rows of `a`, summed in the widest type: a.cols values. */
void mercer_mean_row(mercer_job *job, mercer_array a, mercer_real *mean);

/* Fails the job, naming the entry, if `a` holds a NaN or an infinity. */
void mercer_require_finite(mercer_job *job, mercer_array a, const char *name);

#endif
