/* JPEG's markers and frame (ITU-T T.81, annex B), and EXIF's orientation. */
#include "io/jpeg.h"
#include "io/picture.h"

enum {
    JPEG_BASELINE = 0xc0,
    JPEG_PROGRESSIVE = 0xc2,
    JPEG_HUFFMAN = 0xc4,
    JPEG_ARITHMETIC = 0xc9,
    JPEG_LAST_FRAME = 0xcf,
    JPEG_RESTART = 0xd0,
    JPEG_START = 0xd8,
    JPEG_END = 0xd9,
    JPEG_SCAN = 0xda,
    JPEG_STEPS = 0xdb,
    JPEG_INTERVAL = 0xdd,
    JPEG_JFIF = 0xe0,
    JPEG_EXIF = 0xe1,
    JPEG_ADOBE = 0xee
};
enum { JPEG_SLOTS = 4, JPEG_MAX_SAMPLING = 4, JPEG_MAX_SHIFT = 13, JPEG_MAX_SCANS = 100 };

typedef struct {
    uint8_t id, across, down, steps;
} jpeg_component;

typedef struct {
    const mercer_source *source;
    const uint8_t *next, *end;
    unsigned marker; /* of the current segment, */
    const uint8_t *data;
    size_t size;

    mercer_shape shape;
    unsigned orientation;
    bool progressive, jfif, adobe_rgb;
    size_t component_count, interval;
    jpeg_component components[MERCER_JPEG_COMPONENTS]; /* luma first */
    const uint8_t *step_tables[JPEG_SLOTS], *codes[2][JPEG_SLOTS];

    float steps[64];
    uint8_t sent[64]; /* 1 + the lowest bit so far of each luma coefficient, or 0 */
    mercer_jpeg_scan *scans, **last_scan;
    size_t scan_count;
} jpeg_reader;

static bool jpeg_damaged(const jpeg_reader *jpeg, const char *part) {
    return MERCER_BAD_FILE(jpeg->source, "damaged JPEG image: %s is invalid", part);
}

static bool jpeg_cut_short(const jpeg_reader *jpeg) {
    return MERCER_BAD_FILE(jpeg->source, "the JPEG image is cut short");
}

static bool jpeg_unsupported(const jpeg_reader *jpeg, const char *kind) {
    return MERCER_BAD_FILE(jpeg->source,
                           "Mercer does not read %s; convert it with: magick FILE NEW.png", kind);
}

/* Passes over any coded data on the way. */
static bool jpeg_next_segment(jpeg_reader *jpeg) {
    const uint8_t *at = jpeg->next;
    do {
        at = memchr(at, 0xff, (size_t)(jpeg->end - at));
        if (!at || ++at == jpeg->end)
            return jpeg_cut_short(jpeg);
    } while (*at == 0 || *at == 0xff || (*at >= JPEG_RESTART && *at <= JPEG_START));
    jpeg->marker = *at++;
    if (jpeg->marker == JPEG_END)
        return true;
    if (jpeg->end - at < 2 || mercer_be16(at) > (size_t)(jpeg->end - at))
        return jpeg_cut_short(jpeg);
    if (mercer_be16(at) < 2)
        return jpeg_damaged(jpeg, "a segment");
    jpeg->data = at + 2;
    jpeg->size = mercer_be16(at) - 2;
    jpeg->next = jpeg->data + jpeg->size;
    return true;
}

/* Returns 0 unless the first directory of this TIFF structure has a valid orientation. */
static unsigned jpeg_exif_orientation(const uint8_t *tiff, size_t size) {
    enum { ENTRY = 12, ORIENTATION = 0x112 };
    if (size < 8)
        return 0;
    uint32_t (*const read16)(const uint8_t *) = tiff[0] == 'I' ? mercer_le16 : mercer_be16;
    size_t at = tiff[0] == 'I' ? mercer_le32(tiff + 4) : mercer_be32(tiff + 4);
    if (at > size - 2)
        return 0;
    size_t entries = read16(tiff + at);
    for (at += 2; entries > 0 && at + ENTRY <= size; entries--, at += ENTRY)
        if (read16(tiff + at) == ORIENTATION && read16(tiff + at + 8) <= MERCER_LAST_TURN)
            return read16(tiff + at + 8);
    return 0;
}

static bool jpeg_read_frame(jpeg_reader *jpeg) {
    const uint8_t *data = jpeg->data;
    if (jpeg->marker > JPEG_PROGRESSIVE)
        return jpeg_unsupported(jpeg, jpeg->marker >= JPEG_ARITHMETIC
                                          ? "arithmetic-coded JPEG"
                                          : "lossless or hierarchical JPEG");
    if (jpeg->component_count || jpeg->size < 9 || jpeg->size != 6 + 3 * (size_t)data[5])
        return jpeg_damaged(jpeg, "its frame");
    if (data[0] != 8)
        return jpeg_unsupported(jpeg, "JPEG of more than 8 bits");
    if (data[5] != 1 && data[5] != MERCER_JPEG_COMPONENTS)
        return jpeg_unsupported(jpeg, data[5] == 4 ? "CMYK JPEG" : "JPEG with unusual channels");
    jpeg->progressive = jpeg->marker == JPEG_PROGRESSIVE;
    jpeg->shape = (mercer_shape){mercer_be16(data + 3), mercer_be16(data + 1), false};
    jpeg->component_count = data[5];
    for (size_t i = 0; i < jpeg->component_count; i++) {
        const uint8_t *fields = data + 6 + 3 * i;
        const uint8_t sampling = jpeg->component_count == 1 ? 0x11 : fields[1];
        const jpeg_component component = {fields[0], sampling >> 4, sampling & 15, fields[2]};
        jpeg->components[i] = component;
        if (!component.across || component.across > JPEG_MAX_SAMPLING || !component.down ||
            component.down > JPEG_MAX_SAMPLING || component.steps >= JPEG_SLOTS)
            return jpeg_damaged(jpeg, "its frame");
        if (component.across > jpeg->components->across || component.down > jpeg->components->down)
            return jpeg_unsupported(jpeg, "JPEG with subsampled luma");
    }
    return true;
}

/* Tables are only noted here, and read when a scan uses them. */
static bool jpeg_note_tables(jpeg_reader *jpeg) {
    for (const uint8_t *table = jpeg->data; table < jpeg->next;) {
        const size_t left = (size_t)(jpeg->next - table), kind = *table >> 4, slot = *table & 15;
        size_t size = 1 + 64 * (kind + 1), symbols = 0;
        if (jpeg->marker == JPEG_HUFFMAN) {
            for (size_t length = 1; length <= MERCER_JPEG_CODE_BITS && length < left; length++)
                symbols += table[length];
            size = 1 + MERCER_JPEG_CODE_BITS + symbols;
        }
        if (kind > 1 || slot >= JPEG_SLOTS || symbols > 256 || size > left)
            return jpeg_damaged(jpeg, "a table");
        if (jpeg->marker == JPEG_HUFFMAN)
            jpeg->codes[kind][slot] = table + 1;
        else
            jpeg->step_tables[slot] = table;
        table += size;
    }
    return true;
}

static bool jpeg_segment_is(const jpeg_reader *jpeg, unsigned marker, const char *name,
                            size_t least_size) {
    return jpeg->marker == marker && jpeg->size >= least_size &&
           memcmp(jpeg->data, name, strlen(name)) == 0;
}

/* Reads segments up to the next scan or the end. */
static bool jpeg_find_scan(jpeg_reader *jpeg) {
    bool ok = true;
    while (ok && jpeg_next_segment(jpeg)) {
        if (jpeg->marker == JPEG_SCAN || jpeg->marker == JPEG_END)
            return true;
        if (jpeg->marker == JPEG_HUFFMAN || jpeg->marker == JPEG_STEPS)
            ok = jpeg_note_tables(jpeg);
        else if (jpeg->marker >= JPEG_BASELINE && jpeg->marker <= JPEG_LAST_FRAME)
            ok = jpeg_read_frame(jpeg);
        else if (jpeg_segment_is(jpeg, JPEG_INTERVAL, "", 2))
            jpeg->interval = mercer_be16(jpeg->data);
        else if (jpeg_segment_is(jpeg, JPEG_EXIF, "Exif", 6) && !jpeg->orientation)
            jpeg->orientation = jpeg_exif_orientation(jpeg->data + 6, jpeg->size - 6);
        else if (jpeg_segment_is(jpeg, JPEG_ADOBE, "Adobe", 12))
            jpeg->adobe_rgb = jpeg->data[11] == 0;
        else
            jpeg->jfif |= jpeg_segment_is(jpeg, JPEG_JFIF, "JFIF", 4);
    }
    return false;
}

static bool jpeg_read_steps(jpeg_reader *jpeg) {
    const uint8_t *table = jpeg->step_tables[jpeg->components->steps];
    if (!table)
        return jpeg_damaged(jpeg, "its quantisation table");
    for (size_t i = 0; i < 64; i++)
        jpeg->steps[mercer_jpeg_zigzag[i]] =
            (float)(*table >> 4 ? mercer_be16(table + 1 + 2 * i) : table[1 + i]);
    return true;
}

/* Each bit of each coefficient must come once, in order, and DC before the rest. */
static bool jpeg_read_band(jpeg_reader *jpeg, mercer_jpeg_scan *scan, const uint8_t *fields) {
    const unsigned above = scan->progressive ? fields[2] >> 4 : 0;
    scan->first = scan->progressive ? fields[0] : 0;
    scan->last = scan->progressive ? fields[1] : 63;
    scan->shift = scan->progressive ? fields[2] & 15 : 0;
    scan->refines = above > 0;
    bool ok = scan->first <= scan->last && scan->last < 64 && scan->shift <= JPEG_MAX_SHIFT &&
              (!scan->refines || above == scan->shift + 1);
    if (scan->progressive)
        ok &= scan->first == 0 ? scan->last == 0 : scan->part_count == 1 && jpeg->sent[0];
    for (unsigned i = scan->first; ok && i <= scan->last; i++) {
        ok = jpeg->sent[i] == (scan->refines ? above + 1 : 0);
        jpeg->sent[i] = (uint8_t)(scan->shift + 1);
    }
    return ok || jpeg_damaged(jpeg, "the order of its scans");
}

static bool jpeg_read_code(const jpeg_reader *jpeg, mercer_jpeg_code *code, bool dc, size_t slot) {
    const uint8_t *definition = slot < JPEG_SLOTS ? jpeg->codes[!dc][slot] : NULL;
    if (!definition)
        return jpeg_unsupported(jpeg, "JPEG that lacks Huffman tables, as Motion JPEG frames do");
    return mercer_jpeg_build(code, definition, dc, jpeg->progressive) ||
           jpeg_damaged(jpeg, "a Huffman table");
}

/* Components come in the frame's order, so luma is the first part. */
static bool jpeg_read_parts(const jpeg_reader *jpeg, mercer_jpeg_scan *scan) {
    for (size_t i = 0, index = 0; i < scan->part_count; i++, index++) {
        const uint8_t *fields = jpeg->data + 1 + 2 * i;
        while (index < jpeg->component_count && jpeg->components[index].id != fields[0])
            index++;
        if (index == jpeg->component_count)
            return jpeg_damaged(jpeg, "a scan");
        mercer_jpeg_part *part = &scan->parts[i];
        part->luma = index == 0;
        part->across = scan->part_count > 1 ? jpeg->components[index].across : 1;
        part->down = scan->part_count > 1 ? jpeg->components[index].down : 1;
        if ((scan->first == 0 && !scan->refines &&
             !jpeg_read_code(jpeg, &part->dc, true, fields[1] >> 4)) ||
            (scan->last > 0 && !jpeg_read_code(jpeg, &part->ac, false, fields[1] & 15)))
            return false;
    }
    return true;
}

static bool jpeg_add_scan(jpeg_reader *jpeg) {
    const size_t parts = jpeg->size ? jpeg->data[0] : 0;
    if (parts == 0 || parts > jpeg->component_count || jpeg->size != 4 + 2 * parts)
        return jpeg_damaged(jpeg, "a scan");
    if (jpeg->data[1] != jpeg->components->id)
        return true;
    if (++jpeg->scan_count > JPEG_MAX_SCANS)
        return MERCER_BAD_FILE(jpeg->source, "over the limit of %d JPEG scans", JPEG_MAX_SCANS);
    if (!jpeg->scans && !jpeg_read_steps(jpeg))
        return false;
    mercer_jpeg_scan *scan =
        mercer_heap(jpeg->source->job, sizeof *scan + parts * sizeof *scan->parts, 1);
    if (!scan)
        return false;
    *scan = (mercer_jpeg_scan){.in = {.next = jpeg->next, .end = jpeg->end},
                               .progressive = jpeg->progressive,
                               .interval = jpeg->interval,
                               .until_restart = jpeg->interval ? jpeg->interval : SIZE_MAX,
                               .part_count = parts};
    *jpeg->last_scan = scan;
    jpeg->last_scan = &scan->next;
    return jpeg_read_band(jpeg, scan, jpeg->data + 1 + 2 * parts) && jpeg_read_parts(jpeg, scan);
}

static bool jpeg_collect_scans(jpeg_reader *jpeg) {
    while (jpeg->marker == JPEG_SCAN) {
        if (!jpeg_add_scan(jpeg))
            return false;
        if (jpeg->scans && !jpeg->progressive)
            return true;
        if (!jpeg_find_scan(jpeg))
            return false;
    }
    return jpeg->scans || jpeg_cut_short(jpeg);
}

/* Runs every scan over the next band, of which `count` rows of blocks lie in the image. */
static bool jpeg_decode_band(const jpeg_reader *jpeg, const mercer_jpeg_row *rows, size_t count) {
    for (mercer_jpeg_scan *scan = jpeg->scans; scan; scan = scan->next) {
        const size_t units = mercer_ceil_div(jpeg->shape.width, 8 * scan->parts->across);
        for (size_t row = 0; row < count; row += scan->parts->down)
            if (!mercer_jpeg_decode_units(scan, rows + row, units))
                return scan->in.end - scan->in.next < 2 ? jpeg_cut_short(jpeg)
                                                        : jpeg_damaged(jpeg, "its coded data");
    }
    return true;
}

static void jpeg_read_pixels(const jpeg_reader *jpeg, mercer_picture *picture) {
    mercer_job *job = jpeg->source->job;
    const size_t across = jpeg->components->across, down = jpeg->components->down;
    const size_t groups = mercer_ceil_div(
        mercer_round_up(mercer_ceil_div(jpeg->shape.width, 8), across), MERCER_BLOCK_GROUP);
    const size_t blocks = groups * MERCER_BLOCK_GROUP, stride = 8 * blocks;
    mercer_block_group *coefficients = mercer_heap_zeroed(job, down * groups, sizeof *coefficients);
    uint64_t *nonzero = mercer_heap(job, down * blocks, sizeof *nonzero);
    uint8_t *pixels = mercer_heap(job, 8, stride);
    mercer_jpeg_row rows[JPEG_MAX_SAMPLING] = {0};
    for (size_t top = 0; top < jpeg->shape.height && mercer_ok(job); top += 8 * down) {
        const size_t height = mercer_min(8 * down, jpeg->shape.height - top);
        memset(nonzero, 0, down * blocks * sizeof *nonzero);
        for (size_t row = 0; row < down; row++)
            rows[row] = (mercer_jpeg_row){coefficients + row * groups, nonzero + row * blocks};
        if (!jpeg_decode_band(jpeg, rows, mercer_ceil_div(height, 8)))
            break;
        for (size_t y = 0; y < height; y++) {
            for (size_t group = 0; y % 8 == 0 && group < groups; group++)
                job->simd->f32->pixel->inverse_dct(pixels + group * 8 * MERCER_BLOCK_GROUP, stride,
                                                   rows[y / 8].groups[group], jpeg->steps);
            mercer_picture_push(picture, pixels + y % 8 * stride);
        }
    }
    free(coefficients);
    free(nonzero);
    free(pixels);
}

static bool jpeg_read_header(jpeg_reader *jpeg) {
    if (!jpeg_find_scan(jpeg))
        return false;
    if (jpeg->component_count == 0)
        return jpeg_damaged(jpeg, "its frame");
    const bool rgb = jpeg->adobe_rgb || (jpeg->components[0].id == 'R' && !jpeg->jfif);
    return jpeg->component_count == 1 || !rgb || jpeg_unsupported(jpeg, "JPEG stored as RGB");
}

void mercer_decode_jpeg(mercer_picture *picture) {
    const mercer_source *source = picture->source;
    jpeg_reader jpeg = {.source = source, .next = source->data, .end = source->data + source->size};
    jpeg.last_scan = &jpeg.scans;
    /* A block of 64 pixels takes at least one bit. */
    if (jpeg_read_header(&jpeg) &&
        mercer_picture_start(picture, jpeg.shape,
                             jpeg.orientation ? jpeg.orientation : MERCER_UPRIGHT, 1024 / 64) &&
        jpeg_collect_scans(&jpeg))
        jpeg_read_pixels(&jpeg, picture);
    for (mercer_jpeg_scan *scan = jpeg.scans, *next = NULL; scan; scan = next) {
        next = scan->next;
        free(scan);
    }
}
