#include "io/inflate.h"

/* A CRC is linear: the entry for a byte is the XOR of the entries for its eight bits. */
#define CRC_2(x, a) (x), (x) ^ (a)
#define CRC_4(x, a, b) CRC_2(x, a), CRC_2((x) ^ (b), a)
#define CRC_8(x, a, b, c) CRC_4(x, a, b), CRC_4((x) ^ (c), a, b)
#define CRC_16(x, a, b, c, d) CRC_8(x, a, b, c), CRC_8((x) ^ (d), a, b, c)
#define CRC_32(x, a, b, c, d, e) CRC_16(x, a, b, c, d), CRC_16((x) ^ (e), a, b, c, d)
#define CRC_64(x, a, b, c, d, e, f) CRC_32(x, a, b, c, d, e), CRC_32((x) ^ (f), a, b, c, d, e)
#define CRC_128(x, a, b, c, d, e, f, g)                                                            \
    CRC_64(x, a, b, c, d, e, f), CRC_64((x) ^ (g), a, b, c, d, e, f)
#define CRC_256(a, b, c, d, e, f, g, h)                                                            \
    { CRC_128(0U, a, b, c, d, e, f, g), CRC_128(h, a, b, c, d, e, f, g) }

/* Table k is for a byte followed by k zero bytes. Bit j gives x^(39 + 8k - j) modulo the CRC's
 * polynomial, with the bits reversed. */
static const uint32_t crc_tables[8][256] = {
    CRC_256(0x77073096U, 0xee0e612cU, 0x076dc419U, 0x0edb8832U, 0x1db71064U, 0x3b6e20c8U,
            0x76dc4190U, 0xedb88320U),
    CRC_256(0x191b3141U, 0x32366282U, 0x646cc504U, 0xc8d98a08U, 0x4ac21251U, 0x958424a2U,
            0xf0794f05U, 0x3b83984bU),
    CRC_256(0x01c26a37U, 0x0384d46eU, 0x0709a8dcU, 0x0e1351b8U, 0x1c26a370U, 0x384d46e0U,
            0x709a8dc0U, 0xe1351b80U),
    CRC_256(0xb8bc6765U, 0xaa09c88bU, 0x8f629757U, 0xc5b428efU, 0x5019579fU, 0xa032af3eU,
            0x9b14583dU, 0xed59b63bU),
    CRC_256(0x3d6029b0U, 0x7ac05360U, 0xf580a6c0U, 0x30704bc1U, 0x60e09782U, 0xc1c12f04U,
            0x58f35849U, 0xb1e6b092U),
    CRC_256(0xcb5cd3a5U, 0x4dc8a10bU, 0x9b914216U, 0xec53826dU, 0x03d6029bU, 0x07ac0536U,
            0x0f580a6cU, 0x1eb014d8U),
    CRC_256(0xa6770bb4U, 0x979f1129U, 0xf44f2413U, 0x33ef4e67U, 0x67de9cceU, 0xcfbd399cU,
            0x440b7579U, 0x8816eaf2U),
    CRC_256(0xccaa009eU, 0x4225077dU, 0x844a0efaU, 0xd3e51bb5U, 0x7cbb312bU, 0xf9766256U,
            0x299dc2edU, 0x533b85daU),
};

static inline uint32_t crc_of_word(uint32_t word, size_t zeros) {
    return (crc_tables[zeros + 3][word & 255] ^ crc_tables[zeros + 2][word >> 8 & 255]) ^
           (crc_tables[zeros + 1][word >> 16 & 255] ^ crc_tables[zeros][word >> 24]);
}

uint32_t mercer_crc32(uint32_t crc, const uint8_t *data, size_t size) {
    crc = ~crc;
    for (; size >= 8; data += 8, size -= 8)
        crc = crc_of_word(mercer_le32(data + 4), 0) ^ crc_of_word(mercer_le32(data) ^ crc, 4);
    for (; size > 0; data++, size--)
        crc = crc_tables[0][(crc ^ *data) & 255] ^ crc >> 8;
    return ~crc;
}

enum { GZIP_MAGIC = 0x088b1f, GZIP_LEAST_SIZE = 18 };
#define GZIP_MAX_SIZE UINT32_MAX

typedef struct {
    uint8_t *data;
    size_t capacity;
} gzip_output;

static bool gzip_reserve(mercer_inflater *z, size_t size) {
    gzip_output *output = z->user;
    const size_t start = output->data ? (size_t)(z->start - output->data) : 0;
    const size_t used = output->data ? (size_t)(z->out - output->data) : 0;
    uint8_t *data = mercer_heap_grow(z->source->job, output->data, &output->capacity,
                                     mercer_plus(size, MERCER_INFLATE_SLACK), 1);
    if (!data)
        return false;
    output->data = data;
    z->start = data + start;
    z->out = data + used;
    z->limit = data + mercer_min(output->capacity - MERCER_INFLATE_SLACK, GZIP_MAX_SIZE);
    return true;
}

static bool gzip_make_room(mercer_inflater *z) {
    const size_t used = (size_t)(z->out - ((gzip_output *)z->user)->data);
    if (used >= GZIP_MAX_SIZE)
        return MERCER_BAD_FILE(z->source, "over the limit of 4 GiB for gzip; run gunzip on it");
    return gzip_reserve(z, used + 1);
}

/* Skips the rest of a member's header, after the magic number. */
static void gzip_skip_header(mercer_inflater *z) {
    enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
    const uint32_t flags = mercer_inflate_bits(z, 8);
    mercer_inflate_bits(z, 32); /* time */
    mercer_inflate_bits(z, 16); /* level and system */
    for (uint32_t left = flags & HAS_EXTRA ? mercer_inflate_bits(z, 16) : 0; left > 0; left--)
        mercer_inflate_bits(z, 8);
    for (int texts = !!(flags & HAS_NAME) + !!(flags & HAS_COMMENT); texts > 0;)
        texts -= mercer_inflate_bits(z, 8) == 0;
    if (flags & HAS_CRC)
        mercer_inflate_bits(z, 16);
}

static bool gzip_members(mercer_inflater *z) {
    uint32_t magic = 0;
    while ((magic = mercer_inflate_bits(z, 24)) == GZIP_MAGIC) {
        gzip_skip_header(z);
        z->start = z->out;
        if (!mercer_inflate(z))
            return false;
        const size_t size = (size_t)(z->out - z->start);
        if (mercer_inflate_bits(z, 32) != mercer_crc32(0, z->start, size) ||
            mercer_inflate_bits(z, 32) != (uint32_t)size)
            return MERCER_BAD_FILE(z->source, "damaged gzip file: its checksum does not match");
    }
    return magic == 0 || MERCER_BAD_FILE(z->source, "damaged gzip file: other data follows it");
}

bool mercer_gunzip(mercer_source *source) {
    if (!mercer_source_has(source, 0, "\x1f\x8b\x08"))
        return true;
    if (source->size < GZIP_LEAST_SIZE)
        return MERCER_BAD_FILE(source, "the gzip file is cut short");
    gzip_output output = {0};
    mercer_inflater z = {.source = source,
                         .in = {source->data, source->data + source->size, 0, 0},
                         .make_room = gzip_make_room,
                         .user = &output};
    /* The trailer's size is only a first guess: the file may be damaged or have several members. */
    const size_t claimed = mercer_le32(source->data + source->size - 4);
    if (!gzip_reserve(&z, mercer_min(claimed, mercer_times(source->size, 16))) ||
        !gzip_members(&z)) {
        free(output.data);
        return false;
    }
    mercer_source_replace(source, output.data, (size_t)(z.out - output.data));
    return true;
}
