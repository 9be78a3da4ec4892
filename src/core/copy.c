/* Copies, converts and transposes arrays. */
#include "core/array.h"

/* The same entries with contiguous rows, where `a` has contiguous columns. */
static bool reads_better_transposed(mercer_array a) {
    return a.col_step != 1 && a.row_step == 1;
}

static void copy_singly(mercer_array to, mercer_array from) {
    for (size_t i = 0; i < to.rows; i++)
        for (size_t j = 0; j < to.cols; j++)
            if (to.type == MERCER_U8)
                *(uint8_t *)mercer_at(to, i, j) = *(const uint8_t *)mercer_at(from, i, j);
            else
                mercer_set(to, i, j, mercer_get(from, i, j));
}

/* The last square of a row or column overlaps the one before, so that it is whole. */
static void transpose_bytes(const mercer_byte_kernels *kernels, mercer_array to,
                            mercer_array from) {
    enum { SIDE = MERCER_BYTE_SQUARE };
    for (size_t j = 0; j < to.cols; j += SIDE) {
        for (size_t i = 0; i < to.rows; i += SIDE) {
            const size_t row = mercer_min(i, to.rows - SIDE), col = mercer_min(j, to.cols - SIDE);
            kernels->transpose((uint8_t *)to.data + row * to.row_step + col, to.row_step,
                               (const uint8_t *)from.data + col * from.col_step + row,
                               from.col_step);
        }
    }
}

static void copy_bytes(const mercer_byte_kernels *kernels, mercer_array to, mercer_array from) {
    if (to.col_step == 1 && from.col_step == 1) {
        for (size_t i = 0; i < to.rows; i++)
            memmove(mercer_at(to, i, 0), mercer_at(from, i, 0), to.cols);
    } else if (to.col_step == 1 && from.row_step == 1 && kernels->transpose &&
               mercer_min(to.rows, to.cols) >= MERCER_BYTE_SQUARE) {
        transpose_bytes(kernels, to, from);
    } else {
        uint8_t *const target = to.data;
        const uint8_t *const source = from.data;
        for (size_t i = 0; i < to.rows; i++)
            for (size_t j = 0; j < to.cols; j++)
                target[i * to.row_step + j * to.col_step] =
                    source[i * from.row_step + j * from.col_step];
    }
}

/* `to` has contiguous rows, and `from` contiguous columns. */
static void copy_crosswise(const mercer_real_kernels *kernels, mercer_array to, mercer_array from) {
    enum { BAND = 64, SIDE = 2 * sizeof(mercer_real) };
    if (to.type == from.type) {
        for (size_t j = 0; j < to.cols; j += BAND)
            kernels->transpose(mercer_at(to, 0, j), to.row_step, mercer_at(from, 0, j),
                               from.col_step, mercer_min(BAND, to.cols - j), to.rows);
        return;
    }
    mercer_real square[SIDE * SIDE];
    for (size_t j = 0; j < to.cols; j += SIDE) {
        for (size_t i = 0; i < to.rows; i += SIDE) {
            const size_t rows = mercer_min(SIDE, to.rows - i), cols = mercer_min(SIDE, to.cols - j);
            kernels->stage(square, SIDE, mercer_at(from, i, j), from.col_step, from.type, cols,
                           rows, NULL);
            kernels->transpose(mercer_at(to, i, j), to.row_step, square, SIDE, cols, rows);
        }
    }
}

void mercer_convert(const mercer_variant *simd, mercer_array to, mercer_array from) {
#ifdef MERCER_NO_TRAINING /* it copies little, so the compiler can drop the fast ways */
    copy_singly(to, from);
    return;
#endif
    if (reads_better_transposed(to) || (to.cols == 1 && to.row_step == 1 && from.row_step == 1)) {
        to = mercer_transposed(to);
        from = mercer_transposed(from);
    }
    const mercer_real_kernels *const kernels = mercer_reals_of(simd, to.type);
    if (to.type == MERCER_U8)
        copy_bytes(simd->u8, to, from);
    else if (to.col_step == 1 && from.col_step == 1)
        kernels->stage(to.data, to.row_step, from.data, from.row_step, from.type, to.rows, to.cols,
                       NULL);
    else if (to.col_step == 1 && from.row_step == 1)
        copy_crosswise(kernels, to, from);
    else
        copy_singly(to, from);
}

void mercer_copy(mercer_job *job, mercer_array to, mercer_array from) {
    if (mercer_live(job))
        mercer_convert(job->simd, to, from);
}

void mercer_zero(mercer_job *job, mercer_array a) {
    if (!mercer_live(job))
        return;
    if (reads_better_transposed(a))
        a = mercer_transposed(a);
    const size_t run = a.col_step == 1 ? a.cols : 1;
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.cols; j += run)
            memset(mercer_at(a, i, j), 0, run * mercer_type_size(a.type));
}

static void mirror_rectangle(const mercer_variant *simd, mercer_array a, size_t row, size_t rows,
                             size_t col, size_t end) {
    if (col < end)
        mercer_convert(simd, mercer_slice(mercer_transposed(a), row, col, rows, end - col),
                       mercer_slice(a, row, col, rows, end - col));
}

void mercer_mirror_block(const mercer_variant *simd, mercer_array a, size_t row, size_t rows,
                         size_t col, size_t cols) {
    enum { STEP = 16 };
    const size_t end = col + cols;
    mirror_rectangle(simd, a, row, rows, col, mercer_min(row, end));
    for (size_t top = row; row < end && top < row + rows; top += STEP) {
        const size_t height = mercer_min(STEP, row + rows - top);
        mirror_rectangle(simd, a, top, height, mercer_max(row, col), mercer_min(top, end));
        for (size_t i = top + 1; i < top + height; i++)
            for (size_t j = mercer_max(top, col); j < mercer_min(i, end); j++)
                mercer_set(a, j, i, mercer_get(a, i, j));
    }
}

void mercer_mirror(mercer_job *job, mercer_array a) {
    enum { BAND = 64 };
    for (size_t row = 0; mercer_live(job) && row < a.rows; row += BAND)
        mercer_mirror_block(job->simd, a, row, mercer_min(BAND, a.rows - row), 0, a.cols);
}
