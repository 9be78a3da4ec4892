/* Arrays from NPY, IDX and delimited text. The values stay in the bytes of their source, which are
 * replaced if they need converting, so a file that needs nothing is used where it is mapped. */
#ifndef MERCER_IO_TENSOR_H
#define MERCER_IO_TENSOR_H

#include "io/table.h"

enum { MERCER_MAX_RANK = 4 };

/* How a binary file stores its array. */
typedef struct {
    char kind;   /* as in NumPy: b(ool), i, u, f, or the strings S and U */
    size_t size; /* of an element, in bytes */
    bool big_endian, column_major;
    size_t rank, shape[MERCER_MAX_RANK];
    size_t offset; /* of the first element */
} mercer_tensor_layout;

/* Whether the source, once unzipped, is NPY or IDX. */
bool mercer_is_binary_array(const mercer_source *source);

/* Also checks that the file has just as many bytes as the header says. */
bool mercer_layout_read(const mercer_source *source, mercer_tensor_layout *layout);

/* These set samples->values, and the width and height of an n x h x w array. */
bool mercer_binary_array_read(mercer_source *source, mercer_samples *samples);
bool mercer_text_array_read(mercer_table *table, mercer_samples *samples);

/* Reads the labels of `count` samples from any of the three formats. */
bool mercer_labels_read(mercer_source *source, size_t count, mercer_strings *labels);

#endif
