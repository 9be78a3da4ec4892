/* GIF: the first frame, on the background colour. Transparency is ignored. */
#include "io/picture.h"

enum { GIF_COLOURS = 256, GIF_MAX_CODES = 4096, GIF_COPY = 16 };
enum { GIF_EXTENSION = 0x21, GIF_FRAME = 0x2c };
enum { GIF_HAS_PALETTE = 0x80, GIF_INTERLACED = 0x40 };

typedef struct {
    const mercer_source *source;
    size_t offset;
    uint8_t levels[GIF_COLOURS];
    bool has_palette;
} gif_reader;

/* Every LZW string has appeared in the output, so a code only needs to say where. */
typedef struct {
    uint32_t start, length;
} gif_string;

static const uint8_t *gif_take(gif_reader *gif, size_t size) {
    if (size > gif->source->size - gif->offset) {
        mercer_source_fail(gif->source, MERCER_ERROR_FORMAT, "the GIF image is cut short");
        return NULL;
    }
    gif->offset += size;
    return gif->source->data + gif->offset - size;
}

static bool gif_damaged(const gif_reader *gif, const char *cause) {
    return MERCER_BAD_FILE(gif->source, "damaged GIF image: %s", cause);
}

static bool gif_read_palette(gif_reader *gif, unsigned flags) {
    const size_t colours = flags & GIF_HAS_PALETTE ? (size_t)2 << (flags & 7) : 0;
    const uint8_t *rgb = gif_take(gif, 3 * colours);
    for (size_t i = 0; rgb && i < colours; i++)
        gif->levels[i] = (uint8_t)mercer_luma(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
    gif->has_palette |= colours > 0;
    return rgb != NULL;
}

/* Returns the first frame's descriptor, after reading its palette. */
static const uint8_t *gif_find_frame(gif_reader *gif) {
    const uint8_t *byte = NULL;
    while ((byte = gif_take(gif, 1)) && *byte == GIF_EXTENSION && gif_take(gif, 1))
        while ((byte = gif_take(gif, 1)) && *byte != 0)
            if (!gif_take(gif, *byte))
                return NULL;
    if (!byte || (*byte != GIF_FRAME && !gif_damaged(gif, "it has no frame")))
        return NULL;
    const uint8_t *frame = gif_take(gif, 9);
    const bool ok = frame && gif_read_palette(gif, frame[8]) &&
                    (gif->has_palette || gif_damaged(gif, "it has no palette"));
    return ok ? frame : NULL;
}

/* Joins the frame's data blocks. The result is followed by four zero bytes. */
static uint8_t *gif_join_blocks(gif_reader *gif, size_t *size) {
    uint8_t *data = mercer_heap(gif->source->job, gif->source->size - gif->offset + 4, 1);
    for (const uint8_t *block = NULL;
         data && (block = gif_take(gif, 1)) && gif_take(gif, *block);) {
        memcpy(data + *size, block + 1, *block);
        *size += *block;
        if (*block == 0) {
            memset(data + *size, 0, 4);
            return data;
        }
    }
    free(data);
    return NULL;
}

/* The string may end with the first byte of its own copy. Writes up to GIF_COPY bytes too many. */
static inline void gif_copy_string(uint8_t *out, const uint8_t *from, size_t length) {
    for (size_t i = 0; i < length; i += GIF_COPY)
        memmove(out + i, from + i, GIF_COPY);
    out[length - 1] = from[length - 1];
}

/* `grey` starts with the palette, which makes each single pixel a string like any other. The
 * pixels follow it, and then room for the longest string's copy. */
static bool gif_expand(unsigned root_bits, const uint8_t *data, size_t size, gif_string *strings,
                       uint8_t *grey, size_t pixels) {
    const uint32_t clear = 1U << root_bits, first_string = clear + 2;
    for (uint32_t code = 0; code < clear; code++)
        strings[code] = (gif_string){code, 1};
    uint32_t codes = first_string, width = root_bits + 1, done = GIF_COLOURS;
    for (uint64_t bit = 0; done < GIF_COLOURS + pixels && bit + width <= 8 * (uint64_t)size;) {
        const uint32_t code = mercer_le32(data + bit / 8) >> bit % 8 & ((1U << width) - 1);
        bit += width;
        if (code == clear) {
            codes = first_string;
            width = root_bits + 1;
            continue;
        }
        if (code >= codes || code == clear + 1)
            break;
        const gif_string string = strings[code];
        gif_copy_string(grey + done, grey + string.start, string.length);
        /* The next code stands for this string and the byte that will follow it. */
        if (codes < GIF_MAX_CODES) {
            if (__builtin_expect(codes >= 1U << width, 0))
                width++;
            strings[codes++] = (gif_string){done, string.length + 1};
        }
        done += string.length;
    }
    return done >= GIF_COLOURS + pixels;
}

/* Returns the frame's pixels, after GIF_COLOURS other bytes. */
static uint8_t *gif_read_pixels(gif_reader *gif, size_t pixels) {
    mercer_job *job = gif->source->job;
    const uint8_t *root_bits = gif_take(gif, 1);
    size_t size = 0;
    uint8_t *data = gif_join_blocks(gif, &size);
    gif_string *strings = mercer_heap(job, GIF_MAX_CODES, sizeof *strings);
    uint8_t *grey = mercer_heap(job, GIF_COLOURS + pixels + GIF_MAX_CODES + GIF_COPY, 1);
    if (root_bits && data && strings && grey) {
        memcpy(grey, gif->levels, GIF_COLOURS);
        if (*root_bits < 1 || *root_bits > 8)
            gif_damaged(gif, "its code size is invalid");
        else if (!gif_expand(*root_bits, data, size, strings, grey, pixels))
            gif_damaged(gif, "some of its pixels are missing");
    }
    free(data);
    free(strings);
    return grey;
}

/* Interlacing stores rows 0, 8..., then 4, 12..., then 2, 6..., then the odd ones. */
static size_t gif_interlaced_row(size_t y, size_t height) {
    if (y % 8 == 0)
        return y / 8;
    const size_t step = y % 2 ? 2 : y % 4 ? 4 : 8;
    return mercer_ceil_div(height, step) + y / step;
}

static void gif_push_rows(mercer_picture *picture, mercer_rectangle frame, bool interlaced,
                          const uint8_t *grey, uint8_t background) {
    uint8_t *row = picture->row;
    for (size_t y = 0; y < picture->shape.height; y++) {
        memset(row, background, picture->shape.width);
        if (y >= frame.top && y - frame.top < frame.height) {
            const size_t stored =
                interlaced ? gif_interlaced_row(y - frame.top, frame.height) : y - frame.top;
            memcpy(row + frame.left, grey + stored * frame.width, frame.width);
        }
        mercer_picture_push(picture, row);
    }
}

void mercer_decode_gif(mercer_picture *picture) {
    gif_reader gif = {.source = picture->source};
    const uint8_t *screen = gif_take(&gif, 13);
    if (!screen || !gif_read_palette(&gif, screen[10]))
        return;
    const uint8_t background = gif.levels[screen[11]];
    const uint8_t *descriptor = gif_find_frame(&gif);
    if (!descriptor)
        return;
    const mercer_rectangle frame = {mercer_le16(descriptor), mercer_le16(descriptor + 2),
                                    mercer_le16(descriptor + 4), mercer_le16(descriptor + 6)};
    const mercer_shape shape = {mercer_max(mercer_le16(screen + 6), frame.left + frame.width),
                                mercer_max(mercer_le16(screen + 8), frame.top + frame.height),
                                false};
    if (!mercer_picture_start(picture, shape, MERCER_UPRIGHT, 1))
        return;
    uint8_t *grey = gif_read_pixels(&gif, frame.width * frame.height);
    if (grey && mercer_ok(gif.source->job))
        gif_push_rows(picture, frame, descriptor[8] & GIF_INTERLACED, grey + GIF_COLOURS,
                      background);
    free(grey);
}
