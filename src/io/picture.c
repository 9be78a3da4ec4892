#include "io/picture.h"

#include <strings.h>

typedef struct {
    const char *name;
    const char *magic; /* '?' is any byte, '0' a zero byte and '_' white space or a comment */
    void (*decode)(mercer_picture *picture);
    const char *converter; /* for a format that has no decoder */
} picture_format;

static const picture_format picture_formats[] = {
    {"PGM", "P5_", mercer_decode_pnm, NULL},
    {"JPEG", "\xff\xd8\xff", mercer_decode_jpeg, NULL},
    {"PNG", "\x89PNG", mercer_decode_png, NULL},
    {"GIF", "GIF8?a", mercer_decode_gif, NULL},
    {"BMP", "BM?????????????000", mercer_decode_bmp, NULL},
    {"PBM", "P1_", mercer_decode_pnm, NULL},
    {"PGM", "P2_", mercer_decode_pnm, NULL},
    {"PPM", "P3_", mercer_decode_pnm, NULL},
    {"PBM", "P4_", mercer_decode_pnm, NULL},
    {"PPM", "P6_", mercer_decode_pnm, NULL},
    {"PAM", "P7\n", NULL, "pamtopng FILE > NEW.png"},
    {"WebP", "RIFF????WEBP", NULL, "dwebp FILE -o NEW.png"},
    {"TIFF", "II*0", NULL, "magick FILE NEW.png"},
    {"TIFF", "MM0*", NULL, "magick FILE NEW.png"},
    {"BigTIFF", "II+0", NULL, "magick FILE NEW.png"},
    {"BigTIFF", "MM0+", NULL, "magick FILE NEW.png"},
    {"HEIC", "????ftyphe", NULL, "heif-convert FILE NEW.jpg"},
    {"HEIC", "????ftypm?f1", NULL, "heif-convert FILE NEW.jpg"},
    {"AVIF", "????ftypavi", NULL, "avifdec FILE NEW.png"},
    {"JPEG 2000", "000\fjP  ", NULL, "magick FILE NEW.png"},
    {"JPEG XL", "000\fJXL ", NULL, "djxl FILE NEW.png"},
    {"JPEG XL", "\xff\n", NULL, "djxl FILE NEW.png"},
};

static bool picture_has_magic(const mercer_source *source, const char *magic) {
    for (size_t i = 0; magic[i]; i++) {
        if (i == source->size)
            return false;
        const char byte = (char)source->data[i];
        if (magic[i] == '_' ? !byte || !strchr(" \t\r\n#", byte)
                            : magic[i] != '?' && byte != (magic[i] == '0' ? '\0' : magic[i]))
            return false;
    }
    return true;
}

static const picture_format *picture_format_of(const mercer_source *source) {
    for (size_t i = 0; i < MERCER_COUNT(picture_formats); i++)
        if (picture_has_magic(source, picture_formats[i].magic))
            return &picture_formats[i];
    return NULL;
}

bool mercer_is_image(const mercer_source *source) {
    return picture_format_of(source) != NULL;
}

const char *mercer_image_extension(const char *name) {
    static const char *const extensions[] = {"pgm", "png", "jpg",  "jpeg", "bmp",  "gif",  "ppm",
                                             "pbm", "pnm", "jpe",  "jfif", "tif",  "tiff", "webp",
                                             "pam", "jp2", "heic", "heif", "avif", "jxl"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < MERCER_COUNT(extensions); i++)
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return dot;
    return NULL;
}

/* Area averaging commutes with flips and turns. So the stored rows are resized as they come, and
 * only the small result is set upright, and made float if `out` is. */
static bool picture_prepare(mercer_picture *picture, mercer_shape stored) {
    mercer_matrix small = picture->out;
    small.type = stored.deep ? MERCER_F32 : MERCER_U8;
    if (picture->orientation >= MERCER_FIRST_SIDEWAYS) {
        small.rows = picture->out.cols;
        small.cols = picture->out.rows;
    }
    small.stride = small.cols;
    const bool direct = picture->orientation == MERCER_UPRIGHT && small.type == picture->out.type;
    const size_t staging = direct ? 0 : small.rows * small.cols * mercer_type_size(small.type);
    uint32_t *sums =
        mercer_heap(picture->source->job, 2 * stored.width * sizeof *sums + staging, 1);
    if (!sums)
        return false;
    picture->memory = sums;
    picture->row = sums + stored.width;
    small.data = direct ? small.data : sums + 2 * stored.width;
    const mercer_rectangle whole = {0, 0, stored.width, stored.height};
    picture->decoded = mercer_resizer_start(&picture->resizer, whole, small, sums) == MERCER_OK;
    return picture->decoded;
}

bool mercer_picture_start(mercer_picture *picture, mercer_shape stored, unsigned orientation,
                          size_t least_bits_per_kilopixel) {
    const mercer_source *source = picture->source;
    const size_t pixels = mercer_times(stored.width, stored.height);
    if (pixels == 0)
        return MERCER_BAD_FILE(source, "the image's header gives it no pixels");
    if (mercer_max(stored.width, stored.height) > MERCER_MAX_SIDE || pixels > MERCER_MAX_PIXELS)
        return MERCER_BAD_FILE(source,
                               "%zu x %zu pixels is over the limit of %d a side and %d in all",
                               stored.width, stored.height, MERCER_MAX_SIDE, MERCER_MAX_PIXELS);
    if ((uint64_t)pixels * least_bits_per_kilopixel / 1024 / 8 > source->size)
        return MERCER_BAD_FILE(source, "the file is too short for its %zu x %zu pixels",
                               stored.width, stored.height);
    picture->orientation = orientation;
    picture->shape = orientation >= MERCER_FIRST_SIDEWAYS
                         ? (mercer_shape){stored.height, stored.width, stored.deep}
                         : stored;
    const mercer_matrix out = picture->out;
    const bool fits = picture->shape.width == out.cols && picture->shape.height == out.rows;
    return out.data && (fits || !picture->same_size) && (!stored.deep || out.type != MERCER_U8) &&
           picture_prepare(picture, stored);
}

static void picture_set_upright(const mercer_picture *picture) {
    static const struct {
        bool across, down;
    } flips[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 1}, {0, 1}};
    const mercer_matrix out = picture->out, small = picture->resizer.out;
    mercer_array from = mercer_dense(small.data, small.rows, small.cols, small.type);
    if (picture->orientation >= MERCER_FIRST_SIDEWAYS)
        from = mercer_transposed(from);
    const bool across = flips[picture->orientation - 1].across;
    const bool down = flips[picture->orientation - 1].down;
    const float maximum = small.type == MERCER_U8 ? 255 : 1;
    const size_t line = out.cols * mercer_type_size(out.type);
    for (size_t y = 0; y < out.rows; y++) {
        const size_t row = down ? out.rows - 1 - y : y;
        uint8_t *to = (uint8_t *)out.data + y * line;
        if (!across && from.col_step == 1 && from.type == out.type) {
            memcpy(to, mercer_at(from, row, 0), line);
            continue;
        }
        for (size_t x = 0; x < out.cols; x++) {
            const size_t col = across ? out.cols - 1 - x : x;
            if (out.type == MERCER_U8)
                to[x] = ((const uint8_t *)from.data)[row * from.row_step + col * from.col_step];
            else
                ((float *)out.data)[y * out.cols + x] = (float)mercer_get(from, row, col) / maximum;
        }
    }
}

bool mercer_picture_read(mercer_picture *picture) {
    const mercer_source *source = picture->source;
    const picture_format *format = picture_format_of(source);
    if (!format)
        return MERCER_BAD_FILE(source, "%s",
                               source->size ? "not a PNM, PNG, GIF, BMP or JPEG image"
                                            : "the file is empty");
    if (!format->decode)
        return MERCER_BAD_FILE(source, "Mercer does not read %s; convert it with: %s", format->name,
                               format->converter);
    format->decode(picture);
    const bool ok = mercer_ok(source->job);
    if (ok && picture->decoded && picture->resizer.out.data != picture->out.data)
        picture_set_upright(picture);
    free(picture->memory);
    picture->memory = NULL;
    return ok;
}
