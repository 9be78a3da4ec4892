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

static inline void unpack_byte(unsigned bits, const uint8_t *levels, size_t byte, size_t count,
                               uint8_t *grey) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        grey[i] = levels[byte >> (8 - bits * (i + 1)) & ((1U << bits) - 1)];
}

/* With `bits` constant, so are the shifts. */
static inline __attribute__((always_inline)) void unpack_narrow(unsigned bits,
                                                                const uint8_t *levels,
                                                                const uint8_t *packed, size_t width,
                                                                uint8_t *grey) {
    const size_t per_byte = 8 / bits;
    for (; width >= per_byte; width -= per_byte, grey += per_byte)
        unpack_byte(bits, levels, *packed++, per_byte, grey);
    if (width > 0)
        unpack_byte(bits, levels, *packed, width, grey);
}

static void unpack_channels(size_t channels, const uint8_t *packed, size_t width, uint8_t *grey) {
    if (channels < 3)
        for (size_t x = 0; x < width; x++)
            grey[x] = packed[x * channels];
    else
        for (size_t x = 0; x < width; x++, packed += channels)
            grey[x] = (uint8_t)mercer_luma(packed[0], packed[1], packed[2]);
}

static const uint8_t *unpack_bytes(const mercer_packing *packing, const uint8_t *packed,
                                   size_t width, uint8_t *grey) {
    const uint8_t *samples = packed, *levels = packing->levels;
    if (packing->channels > 1) {
        unpack_channels(packing->channels, packed, width, grey);
        samples = grey;
    }
    if (!levels)
        return samples;
    for (size_t x = 0; x < width; x++)
        grey[x] = levels[samples[x]];
    return grey;
}

const void *mercer_unpack_row(const mercer_packing *packing, const uint8_t *packed, size_t width,
                              void *grey) {
    if (packing->bits == 8)
        return unpack_bytes(packing, packed, width, grey);
    if (packing->bits == 16)
        unpack_deep(packing, packed, width, grey);
    else if (packing->bits == 4)
        unpack_narrow(4, packing->levels, packed, width, grey);
    else if (packing->bits == 2)
        unpack_narrow(2, packing->levels, packed, width, grey);
    else
        unpack_narrow(1, packing->levels, packed, width, grey);
    return grey;
}

void mercer_even_levels(uint8_t *levels, unsigned maximum) {
    for (unsigned sample = 0; sample < 256; sample++)
        levels[sample] = sample < maximum ? mercer_to_byte(sample, maximum) : 255;
}
