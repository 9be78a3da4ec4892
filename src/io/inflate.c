#include "io/inflate.h"

enum {
    INFLATE_MAX_BITS = 15,
    INFLATE_LENGTH_SYMBOLS = 288,
    INFLATE_DISTANCE_SYMBOLS = 32,
    INFLATE_HEADER_SYMBOLS = 19,
    INFLATE_END_SYMBOL = 256,
    /* The bits that index the table of each code. */
    INFLATE_LENGTH_BITS = 11,
    INFLATE_DISTANCE_BITS = 9,
    INFLATE_HEADER_BITS = 7
};

/* A table entry holds, from the lowest bit: the bits to consume, extra ones included (8); the
 * code's own length (4); one of these kinds, or none if the code is longer or invalid (4); and the
 * byte, or the base of the length or distance (16). */
enum { INFLATE_LITERAL = 1 << 12, INFLATE_MATCH = 1 << 13, INFLATE_END = 1 << 14 };

typedef struct {
    uint32_t table[1 << INFLATE_LENGTH_BITS];
    uint32_t sorted[INFLATE_LENGTH_SYMBOLS]; /* the entries in the order of their codes */
    uint16_t counts[INFLATE_MAX_BITS + 1];   /* codes of each length */
} inflate_code;

static uint32_t inflate_literal_entry(uint32_t symbol) {
    return symbol << 16 | INFLATE_LITERAL;
}

static uint32_t inflate_length_entry(uint32_t symbol) {
    if (symbol <= INFLATE_END_SYMBOL)
        return symbol < INFLATE_END_SYMBOL ? inflate_literal_entry(symbol) : INFLATE_END;
    if (symbol >= 285)
        return symbol == 285 ? 258U << 16 | INFLATE_MATCH : 0;
    const uint32_t index = symbol - 257, extra = index < 8 ? 0 : index / 4 - 1;
    return (3 + (index < 8 ? index : (4 + index % 4) << extra)) << 16 | INFLATE_MATCH | extra;
}

static uint32_t inflate_distance_entry(uint32_t symbol) {
    if (symbol >= 30)
        return 0;
    const uint32_t extra = symbol < 4 ? 0 : symbol / 2 - 1;
    return (1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra)) << 16 | INFLATE_MATCH | extra;
}

/* Codes arrive first bit first, so they count upwards with their bits reversed. */
static uint32_t inflate_next_code(uint32_t reversed, unsigned length) {
    const uint32_t zeros = ~reversed & ((1U << length) - 1);
    const uint32_t carry = 0x80000000U >> __builtin_clz(zeros | 1);
    return (reversed & (carry - 1)) | carry;
}

/* Returns false if there are more codes than their lengths allow. */
static inline bool inflate_build(inflate_code *code, unsigned table_bits, const uint8_t *lengths,
                                 uint32_t symbols, uint32_t (*entry_of)(uint32_t symbol)) {
    memset(code->counts, 0, sizeof code->counts);
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        code->counts[lengths[symbol]]++;
    unsigned places[INFLATE_MAX_BITS + 2] = {0};
    for (unsigned length = 1, unused = 2; length <= INFLATE_MAX_BITS; length++) {
        if (code->counts[length] > unused)
            return false;
        unused = 2 * (unused - code->counts[length]);
        places[length + 1] = places[length] + code->counts[length];
    }
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        if (lengths[symbol])
            code->sorted[places[lengths[symbol]]++] = entry_of(symbol) + lengths[symbol] * 0x101U;

    /* Doubling the table repeats each shorter code under both values of the new bit. */
    code->table[0] = 0;
    const uint32_t *entry = code->sorted;
    for (uint32_t length = 1, reversed = 0; length <= table_bits; length++) {
        const size_t half = (size_t)1 << (length - 1);
        memcpy(code->table + half, code->table, half * sizeof *entry);
        for (unsigned i = 0; i < code->counts[length]; i++) {
            code->table[reversed] = *entry++;
            reversed = inflate_next_code(reversed, length);
        }
    }
    return true;
}

/* The entry of a code too long for the table, or 0. */
static uint32_t inflate_search(const inflate_code *code, uint64_t bits) {
    for (unsigned length = 1, rank = 0, shorter = 0; length <= INFLATE_MAX_BITS; length++) {
        rank = 2 * rank + (unsigned)(bits >> (length - 1) & 1);
        if (rank < code->counts[length])
            return code->sorted[shorter + rank];
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    return 0;
}

static bool inflate_has_input(mercer_inflater *z) {
    while (z->in.next == z->in.end)
        if (z->padding || !z->more_input || !z->more_input(z))
            return false;
    return true;
}

static void inflate_refill_bytewise(mercer_inflater *z) {
    for (; z->in.count < 56; z->in.count += 8) {
        if (inflate_has_input(z))
            z->in.bits |= (uint64_t)*z->in.next++ << z->in.count;
        else
            z->padding += 8;
    }
}

/* Leaves at least 56 bits. `in` is a copy of z->in that can stay in registers. */
static inline void inflate_refill(mercer_inflater *z, mercer_inflate_input *in) {
    if (__builtin_expect(in->end - in->next >= 8, 1)) {
        in->bits |= mercer_le64(in->next) << in->count;
        in->next += (63 - in->count) / 8;
        in->count |= 56;
    } else {
        z->in = *in;
        inflate_refill_bytewise(z);
        *in = z->in;
    }
}

/* Consumes the bits of an entry, and returns its value with the extra bits added. */
static inline size_t inflate_take(mercer_inflate_input *in, uint32_t entry) {
    const uint64_t before = in->bits;
    in->bits >>= entry & 63;
    in->count -= entry & 63;
    if (entry & INFLATE_LITERAL)
        return entry >> 16;
    return (entry >> 16) + (size_t)((before ^ in->bits << (entry & 63)) >> (entry >> 8 & 15));
}

uint32_t mercer_inflate_bits(mercer_inflater *z, unsigned count) {
    if (z->in.count < count)
        inflate_refill_bytewise(z);
    const uint32_t value = (uint32_t)(z->in.bits & ((UINT64_C(1) << count) - 1));
    z->in.bits >>= count;
    z->in.count -= count;
    return value;
}

static bool inflate_overran(const mercer_inflater *z) {
    return z->padding > z->in.count;
}

static bool inflate_damaged(const mercer_inflater *z) {
    return MERCER_BAD_FILE(z->source, "the compressed data is %s",
                           z->padding ? "cut short" : "damaged");
}

static bool inflate_make_room(mercer_inflater *z) {
    return inflate_overran(z) ? inflate_damaged(z) : z->make_room(z);
}

/* Writes up to 15 bytes too many. */
static inline void inflate_copy_match(uint8_t *out, size_t distance, size_t length) {
    const uint8_t *from = out - distance, *end = out + length;
    if (distance >= 16) {
        for (; out < end; out += 16, from += 16)
            memcpy(out, from, 16);
    } else if (distance == 1) {
        for (const uint8_t value = *from; out < end; out += 16)
            memset(out, value, 16);
    } else {
        for (; out < end; out += distance, from += distance)
            memmove(out, from, 16);
    }
}

static bool inflate_symbols(mercer_inflater *z, const inflate_code *lengths,
                            const inflate_code *distances) {
    enum { LENGTH_MASK = (1 << INFLATE_LENGTH_BITS) - 1 };
    mercer_inflate_input in = z->in;
    uint8_t *out = z->out;
    inflate_refill(z, &in);
    /* Each entry is fetched before the copy or refill that precedes its use, to hide the load. */
    uint32_t entry = lengths->table[in.bits & LENGTH_MASK];
    for (;;) {
        if (__builtin_expect(out > z->limit, 0)) {
            z->in = in;
            z->out = out;
            if (!inflate_make_room(z))
                return false;
            out = z->out;
        }
        if (entry & INFLATE_LITERAL) {
            *out++ = (uint8_t)inflate_take(&in, entry);
            entry = lengths->table[in.bits & LENGTH_MASK];
            if (entry & INFLATE_LITERAL) {
                *out++ = (uint8_t)inflate_take(&in, entry);
                entry = lengths->table[in.bits & LENGTH_MASK];
            }
            inflate_refill(z, &in);
            continue;
        }
        if (__builtin_expect(!(entry & INFLATE_MATCH), 0)) {
            if (entry || !(entry = inflate_search(lengths, in.bits)))
                break;
            continue;
        }
        const size_t length = inflate_take(&in, entry);
        entry = distances->table[in.bits & ((1 << INFLATE_DISTANCE_BITS) - 1)];
        if (__builtin_expect(!entry, 0))
            entry = inflate_search(distances, in.bits);
        const size_t distance = inflate_take(&in, entry & ~(uint32_t)INFLATE_LITERAL);
        if (__builtin_expect(!(entry & INFLATE_MATCH) || distance > (size_t)(out - z->start), 0))
            break;
        inflate_refill(z, &in);
        entry = lengths->table[in.bits & LENGTH_MASK];
        inflate_copy_match(out, distance, length);
        out += length;
    }
    if (entry & INFLATE_END)
        inflate_take(&in, entry);
    z->in = in;
    z->out = out;
    return (entry & INFLATE_END) || inflate_damaged(z);
}

static bool inflate_stored(mercer_inflater *z) {
    mercer_inflate_bits(z, z->in.count % 8);
    size_t left = mercer_inflate_bits(z, 16);
    if ((left ^ mercer_inflate_bits(z, 16)) != UINT16_MAX)
        return inflate_damaged(z);
    while (left > 0) {
        if (z->out > z->limit && !inflate_make_room(z))
            return false;
        size_t size = 1;
        if (z->in.count > 0 || z->in.next == z->in.end) {
            *z->out = (uint8_t)mercer_inflate_bits(z, 8);
        } else {
            size = mercer_min(left, (size_t)(z->in.end - z->in.next));
            size = mercer_min(size, (size_t)(z->limit - z->out) + 1);
            memcpy(z->out, z->in.next, size);
            z->in.next += size;
            z->in.bits = 0; /* what a refill read ahead has now been copied */
        }
        z->out += size;
        left -= size;
    }
    return true;
}

/* Reads the run-length coded lengths of a block's codes. `code` is scratch. */
static bool inflate_read_lengths(mercer_inflater *z, inflate_code *code, uint8_t *lengths,
                                 size_t count) {
    static const uint8_t order[INFLATE_HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                          11, 4,  12, 3, 13, 2, 14, 1, 15};
    static const struct { uint8_t least, bits; } runs[] = {{3, 2}, {3, 3}, {11, 7}};
    uint8_t header[INFLATE_HEADER_SYMBOLS] = {0};
    for (uint32_t i = 0, given = 4 + mercer_inflate_bits(z, 4); i < given; i++)
        header[order[i]] = (uint8_t)mercer_inflate_bits(z, 3);
    if (!inflate_build(code, INFLATE_HEADER_BITS, header, sizeof header, inflate_literal_entry))
        return false;
    for (size_t done = 0; done < count;) {
        inflate_refill(z, &z->in);
        const uint32_t entry = code->table[z->in.bits & ((1 << INFLATE_HEADER_BITS) - 1)];
        const size_t symbol = inflate_take(&z->in, entry);
        if (!entry || (symbol == 16 && done == 0))
            return false;
        if (symbol < 16) {
            lengths[done++] = (uint8_t)symbol;
            continue;
        }
        const size_t run = runs[symbol - 16].least + mercer_inflate_bits(z, runs[symbol - 16].bits);
        if (run > count - done)
            return false;
        memset(lengths + done, symbol == 16 ? lengths[done - 1] : 0, run);
        done += run;
    }
    return true;
}

static bool inflate_coded(mercer_inflater *z, bool fixed) {
    inflate_code lengths, distances;
    uint8_t bits[INFLATE_LENGTH_SYMBOLS + INFLATE_DISTANCE_SYMBOLS];
    const uint32_t first = fixed ? INFLATE_LENGTH_SYMBOLS : 257 + mercer_inflate_bits(z, 5);
    const uint32_t second = fixed ? INFLATE_DISTANCE_SYMBOLS : 1 + mercer_inflate_bits(z, 5);
    if (fixed) {
        memset(bits, 8, first);
        memset(bits + 144, 9, 112);
        memset(bits + 256, 7, 24);
        memset(bits + first, 5, second);
    }
    if ((!fixed && !inflate_read_lengths(z, &lengths, bits, first + second)) ||
        !inflate_build(&lengths, INFLATE_LENGTH_BITS, bits, first, inflate_length_entry) ||
        !inflate_build(&distances, INFLATE_DISTANCE_BITS, bits + first, second,
                       inflate_distance_entry))
        return inflate_damaged(z);
    return inflate_symbols(z, &lengths, &distances);
}

bool mercer_inflate(mercer_inflater *z) {
    enum { STORED, FIXED, DYNAMIC };
    for (bool last = false; !last;) {
        last = mercer_inflate_bits(z, 1);
        const uint32_t kind = mercer_inflate_bits(z, 2);
        if (kind > DYNAMIC)
            return inflate_damaged(z);
        if (!(kind == STORED ? inflate_stored(z) : inflate_coded(z, kind == FIXED)))
            return false;
        if (inflate_overran(z))
            return inflate_damaged(z);
    }
    mercer_inflate_bits(z, z->in.count % 8);
    return true;
}
