/* Default profiles, and the reader of measured ones. docs/performance.md has the format. */
#include "profile.h"

#include <string.h>

#if defined(__clang__)
const char mercer_compiler[] = "Clang " __clang_version__;
#else
const char mercer_compiler[] = "GCC " __VERSION__;
#endif

/* A strip of x stays in L1 while a block of y, which fills half of L2, streams past it. */
static mercer_blocking default_blocking(const mercer_cpu *cpu, size_t depth, size_t staged_bytes) {
    return (mercer_blocking){
        .depth = depth, .rows = 2048, .cols = cpu->l2_size / 2 / staged_bytes, .direct_rows = 3};
}

mercer_profile mercer_profile_default(const mercer_cpu *cpu, const mercer_variant *variant) {
    return (mercer_profile){
        .u8 = default_blocking(cpu, 256 * variant->u8->group, 1024),
        .f32 = default_blocking(cpu, 256, 1024),
        .f64 = default_blocking(cpu, 256, 2048),
        .thread_work = (size_t)100000 * variant->f32->tiles->lanes,
        .jacobi_limit = 4,
        .lanczos_order = 300,
        .lanczos_ratio = 10,
    };
}

#define SETTING(name, least, most)                                                                 \
    { #name, offsetof(mercer_profile, name), least, most }

const mercer_setting *mercer_setting_at(size_t index) {
    enum { LAST_SHAPE = MERCER_MAX_SHAPES - 1, MOST = 1 << 16 };
    static const mercer_setting settings[] = {
        SETTING(u8.shape, 0, LAST_SHAPE),  SETTING(u8.depth, 16, 8192),
        SETTING(u8.rows, 8, MOST),         SETTING(u8.cols, 8, MOST),
        SETTING(u8.direct_rows, 0, 64),    SETTING(f32.shape, 0, LAST_SHAPE),
        SETTING(f32.depth, 16, 1024),      SETTING(f32.rows, 8, MOST),
        SETTING(f32.cols, 8, MOST),        SETTING(f32.direct_rows, 0, 64),
        SETTING(f64.shape, 0, LAST_SHAPE), SETTING(f64.depth, 16, 1024),
        SETTING(f64.rows, 8, MOST),        SETTING(f64.cols, 8, MOST),
        SETTING(f64.direct_rows, 0, 64),   SETTING(thread_work, 1, 1 << 28),
        SETTING(jacobi_limit, 0, 256),     SETTING(lanczos_order, 1, MOST),
        SETTING(lanczos_ratio, 1, 1024),
    };
    return index < sizeof settings / sizeof settings[0] ? &settings[index] : NULL;
}

/* Part of the text. The C library's parsers are too large for a small device. */
typedef struct {
    const char *start, *end;
} profile_span;

static profile_span span_trimmed(const char *start, const char *end) {
    while (start < end && (unsigned char)*start <= ' ')
        start++;
    while (end > start && (unsigned char)end[-1] <= ' ')
        end--;
    return (profile_span){start, end};
}

static bool span_is(profile_span span, const char *text) {
    const size_t length = (size_t)(span.end - span.start);
    return strlen(text) == length && memcmp(span.start, text, length) == 0;
}

static const char *span_find(profile_span span, char wanted) {
    while (span.start < span.end && *span.start != wanted)
        span.start++;
    return span.start;
}

static bool read_setting(profile_span name, profile_span digits, mercer_profile *profile) {
    const mercer_setting *setting = mercer_setting_at(0);
    for (size_t i = 1; setting && !span_is(name, setting->name); i++)
        setting = mercer_setting_at(i);
    if (!setting || digits.start == digits.end)
        return false;
    size_t value = 0;
    for (const char *digit = digits.start; digit < digits.end; digit++) {
        if (*digit < '0' || *digit > '9' || value > setting->most)
            return false;
        value = value * 10 + (size_t)(*digit - '0');
    }
    *mercer_setting_in(profile, setting) = value;
    return value >= setting->least && value <= setting->most;
}

typedef struct {
    const mercer_cpu *cpu;
    const mercer_variant *variant;
    mercer_profile profile;
    bool has_heading, same_cpu, in_section, has_section;
} profile_reader;

static bool read_profile_line(profile_reader *reader, profile_span line) {
    if (line.start == line.end || *line.start == '#')
        return true;
    if (!reader->has_heading)
        return reader->has_heading = span_is(line, MERCER_PROFILE_HEADING);
    const char *const equals = span_find(line, '=');
    if (equals == line.end)
        return false;
    const profile_span name = span_trimmed(line.start, equals);
    const profile_span value = span_trimmed(equals + 1, line.end);
    if (span_is(name, "cpu")) {
        reader->same_cpu = span_is(value, reader->cpu->name);
    } else if (span_is(name, "variant")) {
        reader->in_section = span_is(value, reader->variant->name);
        reader->has_section |= reader->in_section;
    } else if (reader->in_section) {
        return read_setting(name, value, &reader->profile);
    }
    return true;
}

bool mercer_profile_parse(const char *text, const mercer_cpu *cpu, const mercer_variant *variant,
                          mercer_profile *profile) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    profile_reader reader = {.cpu = cpu, .variant = variant, .profile = *profile};
    profile_span rest = {text, text + strlen(text)};
    if (rest.end - text >= 3 && span_is((profile_span){text, text + 3}, byte_order_mark))
        rest.start += 3;
    while (rest.start < rest.end) {
        const char *const line_end = span_find(rest, '\n');
        if (!read_profile_line(&reader, span_trimmed(rest.start, line_end)))
            return false;
        rest.start = line_end + (line_end < rest.end);
    }
    if (!reader.same_cpu || !reader.has_section)
        return false;
    *profile = reader.profile;
    return true;
}
