/* PBM, PGM and PPM, as text (P1 to P3) or bytes (P4 to P6). */
#include "io/picture.h"

typedef struct {
    const mercer_source *source;
    const uint8_t *next, *end;
    mercer_packing packing;
    bool text, bitmap;
} pnm_reader;

static bool pnm_is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static void pnm_skip_comment(pnm_reader *pnm) {
    if (pnm->next < pnm->end && *pnm->next == '#')
        while (pnm->next < pnm->end && *pnm->next != '\n' && *pnm->next != '\r')
            pnm->next++;
}

static bool pnm_number(pnm_reader *pnm, size_t max_digits, size_t *value) {
    for (pnm_skip_comment(pnm); pnm->next < pnm->end && pnm_is_space(*pnm->next);
         pnm_skip_comment(pnm))
        pnm->next++;
    if (pnm->next == pnm->end)
        return MERCER_BAD_FILE(pnm->source, "the PNM image is cut short");
    size_t digits = 0;
    for (*value = 0;
         digits < max_digits && pnm->next < pnm->end && *pnm->next >= '0' && *pnm->next <= '9';
         digits++)
        *value = mercer_plus(mercer_times(*value, 10), (size_t)(*pnm->next++ - '0'));
    return digits > 0 || MERCER_BAD_FILE(pnm->source, "damaged PNM image: no number at byte %zu",
                                         (size_t)(pnm->next - pnm->source->data));
}

static bool pnm_check_sample(const pnm_reader *pnm, size_t sample) {
    return sample <= pnm->packing.maximum ||
           MERCER_BAD_FILE(pnm->source,
                           "damaged PNM image: a sample of %zu is over its maximum, %u", sample,
                           pnm->packing.maximum);
}

/* Fills `row` as a binary file would hold it. */
static const uint8_t *pnm_text_row(pnm_reader *pnm, size_t samples, uint8_t *row) {
    for (uint8_t *out = row; samples > 0; samples--) {
        size_t sample = 0;
        if (!pnm_number(pnm, pnm->bitmap ? 1 : SIZE_MAX, &sample) || !pnm_check_sample(pnm, sample))
            return NULL;
        if (pnm->packing.bits == 16)
            *out++ = (uint8_t)(sample >> 8);
        *out++ = (uint8_t)sample;
    }
    return row;
}

static const uint8_t *pnm_binary_row(pnm_reader *pnm, size_t samples) {
    const unsigned bits = pnm->packing.bits;
    const uint8_t *row = pnm->next;
    const size_t size = mercer_ceil_div(samples * bits, 8);
    if (size > (size_t)(pnm->end - row)) {
        mercer_source_fail(pnm->source, MERCER_ERROR_FORMAT, "the PNM image is cut short");
        return NULL;
    }
    pnm->next += size;
    size_t largest = 0;
    if (pnm->packing.maximum + 1 < 1U << bits)
        for (size_t i = 0; i < samples; i++)
            largest = mercer_max(largest, bits == 16 ? mercer_be16(row + 2 * i) : row[i]);
    return pnm_check_sample(pnm, largest) ? row : NULL;
}

static void pnm_rows(pnm_reader *pnm, mercer_picture *picture, mercer_shape shape) {
    uint8_t levels[256] = {255, 0}; /* in a bitmap, 1 is black */
    mercer_packing packing = pnm->packing;
    if (packing.maximum < 255) {
        packing.levels = levels;
        if (!pnm->bitmap)
            mercer_even_levels(levels, packing.maximum);
    }
    const size_t samples = shape.width * packing.channels;
    uint8_t *parsed = pnm->text ? mercer_heap(pnm->source->job, samples, 2) : NULL;
    for (size_t y = 0; y < shape.height && (parsed || !pnm->text); y++) {
        const uint8_t *row =
            parsed ? pnm_text_row(pnm, samples, parsed) : pnm_binary_row(pnm, samples);
        if (!row)
            break;
        mercer_picture_push(picture, mercer_unpack_row(&packing, row, shape.width, picture->row));
    }
    free(parsed);
}

void mercer_decode_pnm(mercer_picture *picture) {
    const mercer_source *source = picture->source;
    const int kind = source->data[1] - '1';
    pnm_reader pnm = {source, source->data + 2, source->data + source->size,
                      {0},    kind < 3,         kind % 3 == 0};
    mercer_shape shape = {0};
    size_t maximum = 1;
    if (!pnm_number(&pnm, SIZE_MAX, &shape.width) || !pnm_number(&pnm, SIZE_MAX, &shape.height) ||
        (!pnm.bitmap && !pnm_number(&pnm, SIZE_MAX, &maximum)))
        return;
    if (maximum < 1 || maximum > UINT16_MAX) {
        mercer_source_fail(source, MERCER_ERROR_FORMAT,
                           "damaged PNM image: its maximum, %zu, is not from 1 to 65535", maximum);
        return;
    }
    shape.deep = maximum > UINT8_MAX;
    const unsigned bits = shape.deep ? 16 : pnm.bitmap && !pnm.text ? 1 : 8;
    pnm.packing = (mercer_packing){bits, kind % 3 == 2 ? 3 : 1, (unsigned)maximum, NULL};
    /* Just one byte ends the header: the first pixel may look like white space too. */
    pnm_skip_comment(&pnm);
    pnm.next += pnm.next < pnm.end;
    if (mercer_picture_start(picture, shape, MERCER_UPRIGHT, (size_t)1024 * bits))
        pnm_rows(&pnm, picture, shape);
}
