/* Rows of packed samples to grey. */
#include "io/picture.h"

static void unpack_deep(const mercer_packing *packing, const uint8_t *packed, size_t width,
                        float *grey) {
    const float maximum = (float)packing->maximum;
    for (size_t x = 0; x < width; x++, packed += 2 * (size_t)packing->channels) {
        uint32_t sample = mercer_be16(packed);
        if (packing->channels >= 3)
            sample = mercer_luma(sample, mercer_be16(packed + 2), mercer_be16(packed + 4));
        grey[x] = (float)sample / maximum;
    }
}

static void unpack_narrow(unsigned bits, const uint8_t *packed, size_t width, uint8_t *grey) {
    for (size_t x = 0, bit = 0; x < width; x++, bit += bits)
        grey[x] = (uint8_t)((unsigned)packed[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1));
}

static void unpack_channels(size_t channels, const uint8_t *packed, size_t width, uint8_t *grey) {
    if (channels < 3)
        for (size_t x = 0; x < width; x++)
            grey[x] = packed[x * channels];
    else
        for (size_t x = 0; x < width; x++, packed += channels)
            grey[x] = (uint8_t)mercer_luma(packed[0], packed[1], packed[2]);
}

const void *mercer_unpack_row(const mercer_packing *packing, const uint8_t *packed, size_t width,
                              void *grey) {
    if (packing->bits == 16) {
        unpack_deep(packing, packed, width, grey);
        return grey;
    }
    const uint8_t *samples = grey, *levels = packing->levels;
    if (packing->bits < 8)
        unpack_narrow(packing->bits, packed, width, grey);
    else if (packing->channels > 1)
        unpack_channels(packing->channels, packed, width, grey);
    else
        samples = packed;
    if (!levels)
        return samples;
    for (size_t x = 0; x < width; x++)
        ((uint8_t *)grey)[x] = levels[samples[x]];
    return grey;
}

void mercer_even_levels(uint8_t *levels, unsigned maximum) {
    for (unsigned sample = 0; sample < 256; sample++)
        levels[sample] = sample < maximum ? mercer_to_byte(sample, maximum) : 255;
}
