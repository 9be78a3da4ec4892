/* One image on its way from a decoder, a grey row at a time, to its place at working size. */
#ifndef MERCER_IO_PICTURE_H
#define MERCER_IO_PICTURE_H

#include "io/source.h"

enum { MERCER_MAX_SIDE = 65535, MERCER_MAX_PIXELS = 1 << 28 };

/* EXIF's values, which say where the first stored row and column belong. */
enum { MERCER_UPRIGHT = 1, MERCER_BOTTOM_UP = 4, MERCER_FIRST_SIDEWAYS = 5, MERCER_LAST_TURN = 8 };

typedef struct {
    size_t width, height;
    bool deep; /* over 8 bits: rows are f32 in [0, 1], not u8 */
} mercer_shape;

typedef struct {
    const mercer_source *source;
    mercer_matrix out; /* dense; NULL data to read the header only */
    bool same_size;    /* read the header only, unless the image has the size of `out` */

    mercer_shape shape; /* upright, from the header */
    bool decoded;

    void *row; /* room for one row, for the decoder to use */
    unsigned orientation;
    mercer_resizer resizer;
    void *memory;
} mercer_picture;

/* Whether the contents are an image, even in a format that can only be refused by name. */
bool mercer_is_image(const mercer_source *source);

/* The dot of an image format's extension in `name`, or NULL. */
const char *mercer_image_extension(const char *name);

/* Sets `shape`, and fills `out` if it is wanted. A deep image is not decoded into u8. */
bool mercer_picture_read(mercer_picture *picture);

/* ---- For decoders ---------------------------------------------------------------------------- */

/* Checks the limits, and that the file is not too short for `least_bits_per_kilopixel`. Returns
 * true if the decoder should go on and push the rows as stored. */
bool mercer_picture_start(mercer_picture *picture, mercer_shape stored, unsigned orientation,
                          size_t least_bits_per_kilopixel);

static inline void mercer_picture_push(mercer_picture *picture, const void *row) {
    mercer_resizer_push(&picture->resizer, row);
}

/* BT.601, in 16-bit fixed point. Samples may have up to 16 bits. */
static inline uint32_t mercer_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

/* round(255 sample / maximum) */
static inline uint8_t mercer_to_byte(uint32_t sample, uint32_t maximum) {
    return (uint8_t)(((uint64_t)sample * 255 + maximum / 2) / maximum);
}

/* How PNM, PNG and BMP store a row. */
typedef struct {
    unsigned bits;     /* per sample: 1, 2, 4, 8, or 16 with the high byte first */
    unsigned channels; /* grey or RGB, either perhaps followed by alpha, which is ignored */
    unsigned maximum;  /* of a 16-bit sample */
    const uint8_t
        *levels; /* the grey of each sample or luma below 16 bits; at 8, NULL for itself */
} mercer_packing;

/* Returns the grey row: `packed` itself, or `grey` after filling it. */
const void *mercer_unpack_row(const mercer_packing *packing, const uint8_t *packed, size_t width,
                              void *grey);

/* Fills 256 levels so that `maximum` is white. */
void mercer_even_levels(uint8_t *levels, unsigned maximum);

/* Each has succeeded if the job has not failed. */
void mercer_decode_pnm(mercer_picture *picture);
void mercer_decode_png(mercer_picture *picture);
void mercer_decode_gif(mercer_picture *picture);
void mercer_decode_bmp(mercer_picture *picture);
void mercer_decode_jpeg(mercer_picture *picture);

#endif
