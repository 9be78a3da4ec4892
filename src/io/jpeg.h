/* Between jpeg.c, which reads the markers, and jpeg_scan.c, which reads the Huffman-coded scans.
 *
 * Only luma is decoded. Each scan that holds any has a bit reader of its own, and all advance
 * together a band of blocks at a time, so even a progressive image needs memory for one band. */
#ifndef MERCER_IO_JPEG_H
#define MERCER_IO_JPEG_H

#include "io/source.h"
#include "pixel_kernels.h"

enum { MERCER_JPEG_TABLE_BITS = 10, MERCER_JPEG_CODE_BITS = 16, MERCER_JPEG_COMPONENTS = 3 };

typedef struct {
    uint8_t bits;   /* of the code and the value after it; 0 if the code is not in the table */
    uint8_t length; /* of the code */
    uint8_t size;   /* of the value */
    uint8_t run;    /* zeros before the value, or over 63 to end the block */
} mercer_jpeg_symbol;

typedef struct {
    mercer_jpeg_symbol table[1 << MERCER_JPEG_TABLE_BITS];
    mercer_jpeg_symbol sorted[256];
    const uint8_t *counts; /* of the codes of each length, from 1 */
} mercer_jpeg_code;

typedef struct {
    const uint8_t *next, *end;
    uint64_t bits;  /* the next bit is the highest */
    int count;      /* of those, */
    size_t padding; /* and how many zeros were supplied past the end of the data */
} mercer_jpeg_bits;

typedef struct {
    bool luma;
    size_t across, down; /* blocks in each unit of the scan */
    mercer_jpeg_code dc, ac;
} mercer_jpeg_part;

typedef struct mercer_jpeg_scan {
    struct mercer_jpeg_scan *next;
    mercer_jpeg_bits in;
    bool progressive, refines;
    unsigned first, last, shift; /* zigzag positions, and the bit that is being sent */
    size_t interval, until_restart, restarts;
    int32_t dc;
    size_t empty_blocks; /* left of an end-of-band run */
    size_t part_count;
    mercer_jpeg_part parts[];
} mercer_jpeg_scan;

/* One row of luma blocks. */
typedef struct {
    mercer_block_group *groups;
    uint64_t *nonzero; /* for each block, a bit per zigzag position; progressive images only */
} mercer_jpeg_row;

/* The position, 8v + u, of each coefficient in zigzag order. */
extern const uint8_t mercer_jpeg_zigzag[64];

/* `definition` is 16 counts and then the symbols. Returns false if it is not a prefix code. */
bool mercer_jpeg_build(mercer_jpeg_code *code, const uint8_t *definition, bool dc,
                       bool progressive);

/* Decodes `units` units into `rows`, as many as a unit is high. Returns false on bad data. */
bool mercer_jpeg_decode_units(mercer_jpeg_scan *scan, const mercer_jpeg_row *rows, size_t units);

#endif
