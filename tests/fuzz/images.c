#include "io/inflate.h"
#include "io/picture.h"
#include "target.h"

/* Otherwise nearly every mutated PNG would stop at its first checksum. */
static void mend_png_checksums(uint8_t *data, size_t size) {
    for (size_t at = 8; at + 12 <= size && mercer_be32(data + at) <= size - at - 12;) {
        const size_t length = mercer_be32(data + at);
        mercer_put_be32(data + at + 8 + length, mercer_crc32(0, data + at + 4, 4 + length));
        at += 12 + length;
    }
}

static void fuzz_source(mercer_source *source) {
    enum { ROWS = 7, COLS = 9, QUICK_PIXELS = 1 << 20 };
    if (mercer_source_has(source, 0, "\x89PNG"))
        mend_png_checksums(source->data, source->size);
    mercer_picture header = {.source = source};
    if (!mercer_picture_read(&header) || header.shape.width * header.shape.height > QUICK_PIXELS)
        return;
    const mercer_type type = header.shape.deep || source->size % 2 ? MERCER_F32 : MERCER_U8;
    void *pixels = malloc(mercer_type_size(type) * ROWS * COLS);
    mercer_picture picture = {.source = source, .out = {pixels, ROWS, COLS, COLS, type}};
    if (mercer_picture_read(&picture))
        assert(picture.decoded && picture.resizer.next_row == picture.resizer.crop.height);
    free(pixels);
}
