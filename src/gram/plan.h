/* How the engine cuts a product into tasks, and the scratch memory that each needs. */
#ifndef MERCER_GRAM_PLAN_H
#define MERCER_GRAM_PLAN_H

#include "gram/pack.h"

typedef struct {
    const mercer_multiplication *work;
    mercer_layout layout;
    size_t rows, cols, row_blocks, col_blocks; /* a task's size, and their numbers */
    size_t span;                               /* columns in a consumer's strip */
    size_t blocks_per_flush;                   /* depth blocks that int32_t sums can hold */
    bool keeps_sums;                           /* from one depth block to the next */
    bool x_in_place, y_in_place;
    bool input_is_far, output_is_far;
    bool cut_by_area; /* one triangle, in bands of rows that have equal work */
    size_t workers;
    char *memory;
    struct {
        size_t y, x, sums, spare, total;
    } sizes; /* in bytes, per worker */
} mercer_product_plan;

/* Sets all but the memory. */
void mercer_plan_product(const mercer_job *job, const mercer_multiplication *work,
                         mercer_product_plan *plan);

typedef struct {
    size_t row, rows, col, cols;
} mercer_block_of_pairs;

/* Task `index` of row_blocks * col_blocks. Some of a triangle's have no rows. */
mercer_block_of_pairs mercer_plan_task(const mercer_product_plan *plan, size_t index);

#endif
