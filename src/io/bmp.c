/* Windows and OS/2 bitmaps: palettes, run lengths, bit fields and true colour. */
#include "io/picture.h"

enum { BMP_FILE_HEADER = 14, BMP_OS2_HEADER = 12, BMP_WINDOWS_HEADER = 40 };
enum { BMP_PLAIN, BMP_RLE8, BMP_RLE4, BMP_FIELDS, BMP_ALPHA_FIELDS = 6 };

typedef struct {
    const mercer_source *source;
    mercer_shape shape;
    bool top_down;
    uint32_t header_size, bits, compression, colours;
    size_t offset; /* of the pixels not yet read */
    uint32_t masks[3];
    uint8_t levels[256];
} bmp_reader;

static bool bmp_has(const bmp_reader *bmp, size_t offset, size_t size) {
    return mercer_plus(offset, size) <= bmp->source->size ||
           MERCER_BAD_FILE(bmp->source, "the BMP image is cut short");
}

static bool bmp_is_supported(const bmp_reader *bmp) {
    const uint32_t bits = bmp->bits;
    switch (bmp->compression) {
    case BMP_PLAIN:
        return bits == 24 || (bits >= 1 && bits <= 32 && !(bits & (bits - 1)));
    case BMP_RLE8:
        return bits == 8;
    case BMP_RLE4:
        return bits == 4;
    case BMP_FIELDS:
    case BMP_ALPHA_FIELDS:
        return bits == 16 || bits == 32;
    default:
        return false;
    }
}

static bool bmp_read_header(bmp_reader *bmp) {
    const uint8_t *header = bmp->source->data + BMP_FILE_HEADER;
    bmp->offset = mercer_le32(header - 4);
    bmp->header_size = mercer_le32(header);
    const bool old = bmp->header_size == BMP_OS2_HEADER;
    if (!old && bmp->header_size < BMP_WINDOWS_HEADER)
        return MERCER_BAD_FILE(bmp->source, "damaged BMP image: its header is invalid");
    if (!bmp_has(bmp, BMP_FILE_HEADER, bmp->header_size))
        return false;
    if (old) {
        bmp->shape = (mercer_shape){mercer_le16(header + 4), mercer_le16(header + 6), false};
        bmp->bits = mercer_le16(header + 10);
    } else {
        const uint32_t height = mercer_le32(header + 8);
        bmp->top_down = height > INT32_MAX;
        bmp->shape =
            (mercer_shape){mercer_le32(header + 4), bmp->top_down ? 0 - height : height, false};
        bmp->bits = mercer_le16(header + 14);
        bmp->compression = mercer_le32(header + 16);
        bmp->colours = mercer_le32(header + 32);
    }
    return bmp_is_supported(bmp) ||
           MERCER_BAD_FILE(bmp->source,
                           "Mercer does not read BMP with compression %u and %u bits a pixel; "
                           "convert it with: magick FILE NEW.png",
                           (unsigned)bmp->compression, (unsigned)bmp->bits);
}

static bool bmp_read_palette(bmp_reader *bmp) {
    const size_t entry = bmp->header_size == BMP_OS2_HEADER ? 3 : 4;
    const size_t start = BMP_FILE_HEADER + (size_t)bmp->header_size;
    size_t colours = mercer_min(bmp->colours ? bmp->colours : 256, (size_t)1 << bmp->bits);
    colours = mercer_min(colours, (mercer_max(bmp->offset, start) - start) / entry);
    if (colours == 0)
        return MERCER_BAD_FILE(bmp->source, "damaged BMP image: it has no palette");
    if (!bmp_has(bmp, start, colours * entry))
        return false;
    const uint8_t *bgr = bmp->source->data + start;
    for (size_t i = 0; i < colours; i++, bgr += entry)
        bmp->levels[i] = (uint8_t)mercer_luma(bgr[2], bgr[1], bgr[0]);
    return true;
}

static bool bmp_read_masks(bmp_reader *bmp) {
    const size_t start = BMP_FILE_HEADER + BMP_WINDOWS_HEADER;
    const bool given = bmp->compression != BMP_PLAIN;
    if (given && !bmp_has(bmp, start, sizeof bmp->masks))
        return false;
    const unsigned width = bmp->bits == 16 ? 5 : 8;
    for (size_t i = 0; i < 3; i++)
        bmp->masks[i] = given ? mercer_le32(bmp->source->data + start + 4 * i)
                              : ((1U << width) - 1) << (width * (2 - i));
    return true;
}

static void bmp_colour_row(const bmp_reader *bmp, const uint8_t *pixel, uint8_t *grey) {
    const size_t step = bmp->bits / 8, width = bmp->shape.width;
    if (step > 2 && bmp->masks[0] == 0xff0000 && bmp->masks[1] == 0xff00 && bmp->masks[2] == 0xff) {
        for (size_t x = 0; x < width; x++, pixel += step)
            grey[x] = (uint8_t)mercer_luma(pixel[2], pixel[1], pixel[0]);
        return;
    }
    for (size_t x = 0; x < width; x++, pixel += step) {
        const uint32_t value = step == 2 ? mercer_le16(pixel) : mercer_le32(pixel);
        uint8_t rgb[3];
        for (size_t i = 0; i < 3; i++)
            rgb[i] = bmp->masks[i] ? mercer_to_byte(value & bmp->masks[i], bmp->masks[i]) : 0;
        grey[x] = (uint8_t)mercer_luma(rgb[0], rgb[1], rgb[2]);
    }
}

/* A grey BMP is stored with a palette that changes nothing. */
static bool bmp_is_grey(const bmp_reader *bmp) {
    for (size_t i = 0; i < sizeof bmp->levels; i++)
        if (bmp->levels[i] != i)
            return false;
    return true;
}

static void bmp_plain_rows(const bmp_reader *bmp, mercer_picture *picture) {
    const size_t size = mercer_ceil_div(bmp->shape.width * bmp->bits, 8);
    const size_t stride = mercer_round_up(size, 4);
    if (!bmp_has(bmp, bmp->offset, (bmp->shape.height - 1) * stride + size))
        return;
    const mercer_packing packing = {bmp->bits, 1, 0, bmp_is_grey(bmp) ? NULL : bmp->levels};
    for (size_t y = 0; y < bmp->shape.height; y++) {
        const uint8_t *row = bmp->source->data + bmp->offset + y * stride;
        const void *grey = picture->row;
        if (bmp->bits <= 8)
            grey = mercer_unpack_row(&packing, row, bmp->shape.width, picture->row);
        else
            bmp_colour_row(bmp, row, picture->row);
        mercer_picture_push(picture, grey);
    }
}

/* Paints `count` pixels from successive bytes, or from one byte if `step` is 0. What passes the end
 * of the row is dropped: some writers encode the padding. */
static void bmp_paint(const bmp_reader *bmp, uint8_t *grey, size_t x, size_t count,
                      const uint8_t *bytes, size_t step) {
    for (size_t i = 0; i < count && x + i < bmp->shape.width; i++)
        grey[x + i] = bmp->levels[bmp->bits == 8 ? bytes[i * step]
                                                 : bytes[i / 2 * step] >> (i % 2 ? 0 : 4) & 15];
}

/* Pixels that the runs jump over have the palette's first colour. */
static void bmp_run_length_rows(bmp_reader *bmp, mercer_picture *picture) {
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    uint8_t *grey = memset(picture->row, bmp->levels[0], bmp->shape.width);
    for (size_t x = 0, y = 0; y < bmp->shape.height && bmp_has(bmp, bmp->offset, 2);) {
        const uint8_t *code = bmp->source->data + bmp->offset;
        const size_t count = code[0] ? code[0] : code[1];
        size_t size = 2, rows = 0;
        if (code[0] == 0 && count >= JUMP)
            size += count == JUMP ? 2 : 2 * mercer_ceil_div(count * bmp->bits, 16);
        if (!bmp_has(bmp, bmp->offset, size))
            return;
        bmp->offset += size;
        if (code[0] != 0 || count > JUMP) {
            bmp_paint(bmp, grey, x, count, code[0] ? code + 1 : code + 2, code[0] == 0);
            x += count;
        } else if (count == JUMP) {
            x += code[2];
            rows = code[3];
        } else {
            x = 0;
            rows = count == END_OF_ROW ? 1 : bmp->shape.height - y;
        }
        for (; rows > 0; rows--, y++) {
            mercer_picture_push(picture, grey);
            memset(grey, bmp->levels[0], bmp->shape.width);
        }
    }
}

void mercer_decode_bmp(mercer_picture *picture) {
    bmp_reader bmp = {.source = picture->source};
    if (!bmp_read_header(&bmp))
        return;
    const bool runs = bmp.compression == BMP_RLE8 || bmp.compression == BMP_RLE4;
    if (!mercer_picture_start(picture, bmp.shape, bmp.top_down ? MERCER_UPRIGHT : MERCER_BOTTOM_UP,
                              runs ? 1 : (size_t)1024 * bmp.bits) ||
        !(bmp.bits <= 8 ? bmp_read_palette(&bmp) : bmp_read_masks(&bmp)))
        return;
    if (runs)
        bmp_run_length_rows(&bmp, picture);
    else
        bmp_plain_rows(&bmp, picture);
}
