/* JPEG's Huffman-coded data (ITU-T T.81, annexes F and G). */
#include "io/jpeg.h"

enum { SCAN_END_OF_BLOCK = 64, SCAN_INVALID = 128, SCAN_MAX_SYMBOL_BITS = 31 };

const uint8_t mercer_jpeg_zigzag[64] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

static mercer_jpeg_symbol scan_symbol_of(unsigned value, unsigned length, bool dc,
                                         bool progressive) {
    unsigned run = value >> 4, size = value & 15;
    if (dc && run != 0) {
        run = SCAN_INVALID;
    } else if (!dc && size == 0 && run < 15) {
        size = progressive ? run : 0; /* the value counts further empty blocks */
        run = SCAN_END_OF_BLOCK;
    }
    return (mercer_jpeg_symbol){(uint8_t)(length + size), (uint8_t)length, (uint8_t)size,
                                (uint8_t)run};
}

bool mercer_jpeg_build(mercer_jpeg_code *code, const uint8_t *definition, bool dc,
                       bool progressive) {
    code->counts = definition;
    const uint8_t *values = definition + MERCER_JPEG_CODE_BITS;
    size_t symbols = 0, filled = 0;
    for (unsigned length = 1, unused = 2; length <= MERCER_JPEG_CODE_BITS; length++) {
        const unsigned count = definition[length - 1];
        if (count > unused)
            return false;
        unused = 2 * (unused - count);
        for (unsigned i = 0; i < count; i++, symbols++) {
            const mercer_jpeg_symbol symbol =
                scan_symbol_of(values[symbols], length, dc, progressive);
            code->sorted[symbols] = symbol;
            for (size_t copies = MERCER_COUNT(code->table) >> length; copies > 0; copies--)
                code->table[filled++] = symbol;
        }
    }
    memset(code->table + filled, 0, sizeof code->table - filled * sizeof *code->table);
    return true;
}

static mercer_jpeg_symbol scan_search(const mercer_jpeg_code *code, uint64_t bits) {
    for (unsigned length = 1, first = 0, shorter = 0; length <= MERCER_JPEG_CODE_BITS; length++) {
        const unsigned count = code->counts[length - 1];
        const unsigned rank = (unsigned)(bits >> (64 - length)) - first;
        if (rank < count)
            return code->sorted[shorter + rank];
        first = 2 * (first + count);
        shorter += count;
    }
    return (mercer_jpeg_symbol){.run = SCAN_INVALID};
}

/* The data's 0xff bytes are followed by 0; anything else is a marker, and ends the data. */
static mercer_jpeg_bits scan_refill_bytewise(mercer_jpeg_bits in) {
    for (; in.count < 56; in.count += 8) {
        const bool stuffed = in.end - in.next >= 2 && in.next[0] == 0xff && in.next[1] == 0;
        if (in.next < in.end && (stuffed || in.next[0] != 0xff)) {
            in.bits |= (uint64_t)in.next[0] << (56 - in.count);
            in.next += 1 + stuffed;
        } else {
            in.padding += 8;
        }
    }
    return in;
}

#define SCAN_INLINE static inline __attribute__((always_inline))

SCAN_INLINE void scan_need(mercer_jpeg_bits *in, int count) {
    if (in->count >= count)
        return;
    const uint64_t ones = UINT64_MAX / 255;
    const uint64_t word = in->end - in->next >= 8 ? mercer_be64(in->next) : UINT64_MAX;
    if (__builtin_expect(((~word - ones) & word & ones << 7) != 0, 0)) { /* a byte is 0xff */
        *in = scan_refill_bytewise(*in);
        return;
    }
    in->bits |= word >> in->count;
    in->next += (unsigned)(63 - in->count) / 8;
    in->count |= 56;
}

SCAN_INLINE int32_t scan_bit(mercer_jpeg_bits *in) {
    scan_need(in, 1);
    const int32_t bit = (int32_t)(in->bits >> 63);
    in->bits <<= 1;
    in->count--;
    return bit;
}

/* Consumes a code and its value, which it leaves in the highest bits of `value`. */
SCAN_INLINE mercer_jpeg_symbol scan_symbol(mercer_jpeg_bits *in, const mercer_jpeg_code *code,
                                           uint64_t *value) {
    scan_need(in, SCAN_MAX_SYMBOL_BITS);
    mercer_jpeg_symbol symbol = code->table[in->bits >> (64 - MERCER_JPEG_TABLE_BITS)];
    if (__builtin_expect(symbol.bits == 0, 0))
        symbol = scan_search(code, in->bits);
    *value = in->bits << symbol.length;
    in->bits <<= symbol.bits;
    in->count -= symbol.bits;
    return symbol;
}

SCAN_INLINE int32_t scan_unsigned(uint64_t value, unsigned size) {
    return (int32_t)(value >> 1 >> (63 - size));
}

/* A negative number is sent as the complement of its magnitude, so its first bit is 0. */
SCAN_INLINE int32_t scan_signed(uint64_t value, unsigned size) {
    const int32_t negative = (int32_t)(value >> 63) - 1;
    return (scan_unsigned(value ^ (uint64_t)(int64_t)negative, size) ^ negative) - negative;
}

SCAN_INLINE int32_t *scan_coefficient(int32_t *block, unsigned position) {
    return block + (size_t)mercer_jpeg_zigzag[position] * MERCER_BLOCK_GROUP;
}

/* `block` is NULL for chroma, here and in scan_ac_sequential(). */
SCAN_INLINE bool scan_dc(mercer_jpeg_scan *scan, mercer_jpeg_bits *in, const mercer_jpeg_code *code,
                         int32_t *block) {
    if (scan->refines) {
        const int32_t bit = scan_bit(in);
        if (block)
            *block += bit << scan->shift;
        return true;
    }
    uint64_t value = 0;
    const mercer_jpeg_symbol symbol = scan_symbol(in, code, &value);
    if (block) {
        scan->dc = (int16_t)(scan->dc + scan_signed(value, symbol.size));
        *block = scan->dc * (1 << scan->shift);
    }
    return symbol.run == 0;
}

SCAN_INLINE bool scan_ac_sequential(mercer_jpeg_bits *in, const mercer_jpeg_code *code,
                                    int32_t *block) {
    for (unsigned position = 1; position < 64; position++) {
        uint64_t value = 0;
        const mercer_jpeg_symbol symbol = scan_symbol(in, code, &value);
        position += symbol.run;
        if (position >= 64)
            return symbol.run == SCAN_END_OF_BLOCK;
        if (block)
            *scan_coefficient(block, position) = scan_signed(value, symbol.size);
    }
    return true;
}

SCAN_INLINE size_t scan_empty_run(mercer_jpeg_symbol symbol, uint64_t value) {
    return ((size_t)1 << symbol.size) + (size_t)scan_unsigned(value, symbol.size);
}

SCAN_INLINE bool scan_ac_first(mercer_jpeg_scan *scan, mercer_jpeg_bits *in, int32_t *block,
                               uint64_t *nonzero) {
    if (scan->empty_blocks > 0) {
        scan->empty_blocks--;
        return true;
    }
    const int32_t unit = 1 << scan->shift;
    for (unsigned position = scan->first, last = scan->last; position <= last; position++) {
        uint64_t value = 0;
        const mercer_jpeg_symbol symbol = scan_symbol(in, &scan->parts[0].ac, &value);
        position += symbol.run;
        if (position > last) {
            scan->empty_blocks = scan_empty_run(symbol, value) - 1;
            return symbol.run == SCAN_END_OF_BLOCK;
        }
        *scan_coefficient(block, position) = scan_signed(value, symbol.size) * unit;
        *nonzero |= (uint64_t)(symbol.size != 0) << position;
    }
    return true;
}

/* Each coefficient at `positions` gets one more bit of magnitude. */
SCAN_INLINE void scan_correct(mercer_jpeg_bits *in, int32_t *block, uint64_t positions,
                              int32_t unit) {
    for (; positions; positions &= positions - 1) {
        int32_t *coefficient = scan_coefficient(block, (unsigned)__builtin_ctzll(positions));
        *coefficient += (*coefficient < 0 ? -unit : unit) & -scan_bit(in);
    }
}

/* A symbol's run counts only coefficients that are still zero; the others that it passes over are
 * corrected. Bit masks find both kinds without visiting each position. */
SCAN_INLINE bool scan_ac_refine(mercer_jpeg_scan *scan, mercer_jpeg_bits *in, int32_t *block,
                                uint64_t *nonzero) {
    const int32_t unit = 1 << scan->shift;
    const uint64_t band = UINT64_MAX << scan->first & UINT64_MAX >> (63 - scan->last);
    uint64_t known = band & *nonzero, zeros = band & ~known;
    while (scan->empty_blocks == 0 && (known | zeros)) {
        uint64_t value = 0;
        const mercer_jpeg_symbol symbol = scan_symbol(in, &scan->parts[0].ac, &value);
        if (symbol.run == SCAN_END_OF_BLOCK) {
            scan->empty_blocks = scan_empty_run(symbol, value);
            break;
        }
        for (unsigned run = symbol.run; run > 0; run--)
            zeros &= zeros - 1;
        if (!zeros || symbol.size > 1)
            return false;
        const uint64_t target = zeros & -zeros;
        scan_correct(in, block, known & (target - 1), unit);
        known &= -target;
        zeros ^= target;
        *scan_coefficient(block, (unsigned)__builtin_ctzll(target)) =
            scan_signed(value, symbol.size) * unit;
        *nonzero |= target * symbol.size;
    }
    scan_correct(in, block, known, unit);
    scan->empty_blocks -= scan->empty_blocks > 0;
    return true;
}

SCAN_INLINE int32_t *scan_block(const mercer_jpeg_row *row, size_t index) {
    return (int32_t *)row->groups[index / MERCER_BLOCK_GROUP] + index % MERCER_BLOCK_GROUP;
}

SCAN_INLINE bool scan_from_dc(mercer_jpeg_scan *scan, mercer_jpeg_bits *in,
                              const mercer_jpeg_part *part, int32_t *block) {
    return scan_dc(scan, in, &part->dc, block) &&
           (scan->progressive || scan_ac_sequential(in, &part->ac, block));
}

static bool scan_interleaved(mercer_jpeg_scan *scan, const mercer_jpeg_row *rows, size_t unit,
                             size_t end) {
    mercer_jpeg_bits in = scan->in;
    bool ok = true;
    for (; unit < end && ok; unit++)
        for (const mercer_jpeg_part *part = scan->parts; part < scan->parts + scan->part_count;
             part++)
            for (size_t y = 0; y < part->down; y++)
                for (size_t x = unit * part->across; x < (unit + 1) * part->across; x++)
                    ok &= part->luma ? scan_from_dc(scan, &in, part, scan_block(rows + y, x))
                                     : scan_from_dc(scan, &in, part, NULL);
    scan->in = in;
    return ok;
}

static bool scan_band(mercer_jpeg_scan *scan, const mercer_jpeg_row *row, size_t block,
                      size_t end) {
    mercer_jpeg_bits in = scan->in;
    bool ok = true;
    for (; block < end && ok; block++)
        ok = scan->refines ? scan_ac_refine(scan, &in, scan_block(row, block), row->nonzero + block)
                           : scan_ac_first(scan, &in, scan_block(row, block), row->nonzero + block);
    scan->in = in;
    return ok;
}

static bool scan_restart(mercer_jpeg_scan *scan) {
    enum { RESTART = 0xd0 };
    const uint8_t *next = scan->in.next, *end = scan->in.end;
    while (end - next >= 2 && next[0] == 0xff && next[1] == 0xff)
        next++;
    if (end - next < 2 || next[0] != 0xff || next[1] != RESTART + scan->restarts++ % 8)
        return false;
    scan->in = (mercer_jpeg_bits){.next = next + 2, .end = end};
    scan->until_restart = scan->interval;
    scan->empty_blocks = 0;
    scan->dc = 0;
    return true;
}

bool mercer_jpeg_decode_units(mercer_jpeg_scan *scan, const mercer_jpeg_row *rows, size_t units) {
    for (size_t done = 0; done < units;) {
        if (scan->until_restart == 0 && !scan_restart(scan))
            return false;
        const size_t count = mercer_min(units - done, scan->until_restart);
        if (!(scan->first == 0 ? scan_interleaved : scan_band)(scan, rows, done, done + count) ||
            scan->in.padding > (size_t)scan->in.count)
            return false;
        scan->until_restart -= count;
        done += count;
    }
    return true;
}
