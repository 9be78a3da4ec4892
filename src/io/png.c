/* PNG. Every chunk that is used has its CRC checked, which makes zlib's own checksum redundant. */
#include "io/inflate.h"
#include "io/picture.h"

enum { PNG_SIGNATURE = 8, PNG_CHUNK_FRAME = 12, PNG_MAX_PIXEL = 8, PNG_BATCH = 64 << 10 };
enum { PNG_GREY = 0, PNG_RGB = 2, PNG_PALETTE = 3, PNG_GREY_ALPHA = 4, PNG_RGB_ALPHA = 6 };

typedef struct {
    uint8_t left, top, across, down;
} png_pass;

/* The seven passes of an interlaced image, then the only pass of a plain one. */
static const png_pass png_passes[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                      {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}, {0, 0, 1, 1}};
enum { PNG_PLAIN_PASS = 7 };

typedef struct {
    mercer_picture *picture;
    const mercer_source *source;
    size_t offset;       /* of the next chunk */
    const uint8_t *type; /* of the current chunk, whose data follows */
    size_t length;

    mercer_shape shape;
    mercer_packing packing;
    uint8_t levels[256];
    bool indexed, interlaced;

    size_t pass, passes_end;
    size_t y, width, row_size; /* the next row of this pass */
    uint8_t *unread;           /* the first inflated byte that is not yet part of a row */
    uint8_t *above, *current;  /* unfiltered rows, each after PNG_MAX_PIXEL zeros */
    uint8_t *canvas;           /* the whole grey image, if interlaced */
} png_reader;

static bool png_is(const png_reader *png, const char *type) {
    return memcmp(png->type, type, 4) == 0;
}

static bool png_damaged(const png_reader *png, const char *cause) {
    return MERCER_BAD_FILE(png->source, "damaged PNG image: %s", cause);
}

static bool png_next_chunk(png_reader *png) {
    const size_t left = png->source->size - mercer_min(png->offset, png->source->size);
    if (left < PNG_CHUNK_FRAME ||
        mercer_be32(png->source->data + png->offset) > left - PNG_CHUNK_FRAME)
        return MERCER_BAD_FILE(png->source, "the PNG image is cut short");
    png->length = mercer_be32(png->source->data + png->offset);
    png->type = png->source->data + png->offset + 4;
    png->offset += PNG_CHUNK_FRAME + png->length;
    const bool optional = png->type[0] >= 'a';
    return optional ||
           mercer_crc32(0, png->type, 4 + png->length) ==
               mercer_be32(png->type + 4 + png->length) ||
           png_damaged(png, "a checksum does not match");
}

static bool png_read_header(png_reader *png) {
    /* For each colour type, its channels and the sum of the bit depths that it allows. */
    static const struct {
        uint8_t channels, depths;
    } kinds[] = {[PNG_GREY] = {1, 31},
                 [PNG_RGB] = {3, 24},
                 [PNG_PALETTE] = {1, 15},
                 [PNG_GREY_ALPHA] = {2, 24},
                 [PNG_RGB_ALPHA] = {4, 24}};
    if (!mercer_source_has(png->source, 4, "\r\n\x1a\n"))
        return png_damaged(png, "its signature is incomplete");
    if (!png_next_chunk(png))
        return false;
    if (!png_is(png, "IHDR") || png->length != 13)
        return png_damaged(png, "it does not start with a header");
    const uint8_t *header = png->type + 4;
    const unsigned bits = header[8], kind = header[9];
    if (kind >= MERCER_COUNT(kinds) || !(kinds[kind].depths & bits) || (bits & (bits - 1)) ||
        header[10] != 0 || header[11] != 0 || header[12] > 1)
        return png_damaged(png, "its header is invalid");
    png->shape = (mercer_shape){mercer_be32(header), mercer_be32(header + 4), bits == 16};
    png->packing = (mercer_packing){bits, kinds[kind].channels, UINT16_MAX, NULL};
    png->indexed = kind == PNG_PALETTE;
    png->interlaced = header[12];
    if (kind == PNG_GREY && bits < 8) {
        mercer_even_levels(png->levels, (1U << bits) - 1);
        png->packing.levels = png->levels;
    }
    return true;
}

static bool png_find_pixels(png_reader *png) {
    while (png_next_chunk(png)) {
        if (png_is(png, "IDAT"))
            return !png->indexed || png->packing.levels || png_damaged(png, "it has no palette");
        if (png_is(png, "PLTE") && png->indexed) {
            const uint8_t *rgb = png->type + 4;
            for (size_t i = 0; i < mercer_min(png->length / 3, 256); i++, rgb += 3)
                png->levels[i] = (uint8_t)mercer_luma(rgb[0], rgb[1], rgb[2]);
            png->packing.levels = png->levels;
        } else if (png->type[0] < 'a' && !png_is(png, "PLTE")) {
            return png_damaged(png, "an unexpected chunk comes before the pixels");
        }
    }
    return false;
}

static bool png_more_input(mercer_inflater *z) {
    png_reader *png = z->user;
    if (!png_next_chunk(png) || !png_is(png, "IDAT"))
        return false;
    z->in.next = png->type + 4;
    z->in.end = z->in.next + png->length;
    return true;
}

/* Whichever neighbour is nearest to left + up - corner; ties go to left, then up. In this form
 * little waits for `left`, the byte just made, and no branch depends on the pixels. */
static inline int png_paeth(int left, int up, int corner) {
    const int rise = up - corner, step = left - corner;
    const int from_left = abs(rise), from_up = abs(step), from_corner = abs(rise + step);
    const int side = from_left <= from_up ? left : up;
    const int from_side = from_left <= from_up ? from_left : from_up;
    return side ^ ((side ^ corner) & -(from_corner < from_side));
}

/* `step` is the bytes per pixel. With it constant, the pixel to the left stays in registers. */
static inline __attribute__((always_inline)) void
png_unfilter_across(unsigned filter, uint8_t *restrict row, const uint8_t *restrict in,
                    const uint8_t *restrict above, size_t size, size_t step) {
    enum { SUB = 1, AVERAGE = 3 };
    uint8_t left[PNG_MAX_PIXEL] = {0};
    const uint8_t *corner = above - step;
    for (size_t x = 0; x < size; x += step) {
#pragma GCC unroll 4
        for (size_t i = 0; i < step; i++) {
            const int guess = filter == SUB       ? left[i]
                              : filter == AVERAGE ? (left[i] + above[x + i]) >> 1
                                                  : png_paeth(left[i], above[x + i], corner[x + i]);
            row[x + i] = left[i] = (uint8_t)(in[x + i] + guess);
        }
    }
}

static void png_unfilter_up(uint8_t *restrict row, const uint8_t *restrict in,
                            const uint8_t *restrict above, size_t size) {
    enum { RUN = 16 }; /* vectorised; the buffers have room for the overshoot */
    for (size_t x = 0; x < size; x += RUN)
        for (size_t i = 0; i < RUN; i++)
            row[x + i] = (uint8_t)(in[x + i] + above[x + i]);
}

static bool png_unfilter(png_reader *png, const uint8_t *filtered) {
    enum { NONE = 0, UP = 2, LAST = 4 };
    const unsigned filter = *filtered++;
    const size_t size = png->row_size;
    const size_t step = mercer_ceil_div((size_t)png->packing.bits * png->packing.channels, 8);
    if (filter > LAST)
        return png_damaged(png, "a row has an unknown filter");
    if (filter == NONE)
        memcpy(png->current, filtered, size);
    else if (filter == UP)
        png_unfilter_up(png->current, filtered, png->above, size);
    else if (step == 1)
        png_unfilter_across(filter, png->current, filtered, png->above, size, 1);
    else if (step == 3)
        png_unfilter_across(filter, png->current, filtered, png->above, size, 3);
    else if (step == 4)
        png_unfilter_across(filter, png->current, filtered, png->above, size, 4);
    else
        png_unfilter_across(filter, png->current, filtered, png->above, size, step);
    return true;
}

static size_t png_row_size(const png_reader *png, size_t width) {
    return mercer_ceil_div(width * png->packing.channels * png->packing.bits, 8);
}

/* Moves to the first pass, from `pass` on, that has any pixels. */
static void png_start_pass(png_reader *png, size_t pass) {
    for (png->pass = pass; png->pass < png->passes_end; png->pass++) {
        const png_pass grid = png_passes[png->pass];
        if (grid.left < png->shape.width && grid.top < png->shape.height) {
            png->y = grid.top;
            png->width = mercer_ceil_div(png->shape.width - grid.left, grid.across);
            png->row_size = png_row_size(png, png->width);
            memset(png->above, 0, png->row_size);
            return;
        }
    }
}

static size_t png_grey_size(const png_reader *png) {
    return png->shape.deep ? sizeof(float) : 1;
}

static void png_deliver_row(png_reader *png) {
    const png_pass grid = png_passes[png->pass];
    uint8_t *row = png->current;
    const uint8_t *grey = mercer_unpack_row(&png->packing, row, png->width, png->picture->row);
    if (png->canvas) {
        const size_t size = png_grey_size(png), first = png->y * png->shape.width + grid.left;
        for (size_t x = 0; x < png->width; x++)
            memcpy(png->canvas + (first + x * grid.across) * size, grey + x * size, size);
    } else {
        mercer_picture_push(png->picture, grey);
    }
    png->current = png->above;
    png->above = row;
    png->y += grid.down;
    if (png->y >= png->shape.height)
        png_start_pass(png, png->pass + 1);
}

static bool png_take_rows(mercer_inflater *z) {
    png_reader *png = z->user;
    while (png->pass < png->passes_end && (size_t)(z->out - png->unread) > png->row_size) {
        if (!png_unfilter(png, png->unread))
            return false;
        png->unread += 1 + png->row_size;
        png_deliver_row(png);
    }
    return true;
}

static bool png_make_room(mercer_inflater *z) {
    png_reader *png = z->user;
    if (!png_take_rows(z))
        return false;
    if (png->pass == png->passes_end && png->unread < z->out)
        return png_damaged(png, "it holds more pixels than its header says");
    const size_t unread = (size_t)(z->out - png->unread);
    const size_t kept = mercer_max(unread, MERCER_INFLATE_WINDOW);
    memmove(z->start, z->out - kept, kept);
    z->out = z->start + kept;
    png->unread = z->out - unread;
    return true;
}

static bool png_inflate_rows(png_reader *png, mercer_inflater *z) {
    enum { DEFLATE = 8, HAS_DICTIONARY = 32 };
    const uint32_t method = mercer_inflate_bits(z, 8), flags = mercer_inflate_bits(z, 8);
    if (method % 16 != DEFLATE || (flags & HAS_DICTIONARY) || (method * 256 + flags) % 31 != 0)
        return png_damaged(png, "its compression is invalid");
    png->passes_end = png->interlaced ? PNG_PLAIN_PASS : PNG_PLAIN_PASS + 1;
    png_start_pass(png, png->interlaced ? 0 : PNG_PLAIN_PASS);
    return mercer_inflate(z) && png_take_rows(z) &&
           (png->pass == png->passes_end || png_damaged(png, "some of its rows are missing"));
}

static void png_read_pixels(png_reader *png) {
    mercer_job *job = png->source->job;
    const size_t row = PNG_MAX_PIXEL + png_row_size(png, png->shape.width) + 16;
    const size_t window = MERCER_INFLATE_WINDOW + row + PNG_BATCH;
    const size_t line = png->shape.width * png_grey_size(png);
    uint8_t *rows = mercer_heap(job, 2 * row + window + MERCER_INFLATE_SLACK, 1);
    png->canvas = png->interlaced ? mercer_heap(job, png->shape.height, line) : NULL;
    if (rows && mercer_ok(job)) {
        memset(rows, 0, 2 * row);
        png->above = rows + PNG_MAX_PIXEL;
        png->current = png->above + row;
        png->unread = rows + 2 * row;
        mercer_inflater z = {.source = png->source,
                             .in = {png->type + 4, png->type + 4 + png->length, 0, 0},
                             .start = png->unread,
                             .out = png->unread,
                             .limit = png->unread + window,
                             .more_input = png_more_input,
                             .make_room = png_make_room,
                             .user = png};
        if (png_inflate_rows(png, &z) && png->canvas)
            for (size_t y = 0; y < png->shape.height; y++)
                mercer_picture_push(png->picture, png->canvas + y * line);
    }
    free(rows);
    free(png->canvas);
}

void mercer_decode_png(mercer_picture *picture) {
    png_reader png = {.picture = picture, .source = picture->source, .offset = PNG_SIGNATURE};
    if (png_read_header(&png) &&
        mercer_picture_start(picture, png.shape, MERCER_UPRIGHT,
                             (size_t)1024 * png.packing.bits / MERCER_INFLATE_RATIO) &&
        png_find_pixels(&png))
        png_read_pixels(&png);
}
