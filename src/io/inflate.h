/* DEFLATE (RFC 1951), gzip (RFC 1952) and their CRC. */
#ifndef MERCER_IO_INFLATE_H
#define MERCER_IO_INFLATE_H

#include "io/source.h"

enum {
    MERCER_INFLATE_WINDOW = 32768, /* how far back a match can reach */
    MERCER_INFLATE_SLACK = 320,    /* how far past `limit` the inflater can write */
    MERCER_INFLATE_RATIO = 1032    /* the most bytes that one byte can stand for */
};

typedef struct {
    const uint8_t *next, *end;
    uint64_t bits;
    unsigned count;
} mercer_inflate_input;

typedef struct mercer_inflater {
    const mercer_source *source;
    mercer_inflate_input in;
    size_t padding;               /* zero bits supplied past the end of the input */
    uint8_t *start, *out, *limit; /* the output so far is start..out */
    /* Moves in.next and in.end to the next piece, or returns false at the end. May be NULL. */
    bool (*more_input)(struct mercer_inflater *z);
    /* Called when out > limit. Cures that, keeping a window of output, or fails the job. */
    bool (*make_room)(struct mercer_inflater *z);
    void *user;
} mercer_inflater;

/* Inflates one stream, and leaves the input at the byte after it. */
bool mercer_inflate(mercer_inflater *z);

/* Takes up to 32 bits, for the headers and trailers around a stream. */
uint32_t mercer_inflate_bits(mercer_inflater *z, unsigned count);

/* Replaces the bytes of a gzip file with its contents. Other files are left alone. */
bool mercer_gunzip(mercer_source *source);

/* Continues a CRC, which starts at 0. */
uint32_t mercer_crc32(uint32_t crc, const uint8_t *data, size_t size);

#endif
