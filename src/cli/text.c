/* Users' text and numbers, made fit to print. */
#include "cli/print.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

uint32_t cli_next_character(const char **text) {
    static const uint32_t least_of_length[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return CLI_BAD_BYTE;
    const unsigned following = bytes[0] < 0xe0 ? 1 : bytes[0] < 0xf0 ? 2 : 3;
    uint32_t code = bytes[0] & (0x3fU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return CLI_BAD_BYTE;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least_of_length[following] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return CLI_BAD_BYTE;
    *text += following;
    return code;
}

bool cli_is_control(uint32_t code) {
    const bool breaks_or_reorders_line =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || breaks_or_reorders_line;
}

static bool next_is_harmless(const char **text) {
    const uint32_t code = cli_next_character(text);
    return code != CLI_BAD_BYTE && !cli_is_control(code);
}

const char *cli_harmless(const char *text) {
    enum { ESCAPE_LENGTH = 4 };
    bool harmless = true;
    for (const char *next = text; *next && harmless;)
        harmless = next_is_harmless(&next);
    if (harmless)
        return text;
    char *copy = cli_allocate(strlen(text) + 1, ESCAPE_LENGTH);
    char *end = copy;
    for (const char *next = text; *next;) {
        harmless = next_is_harmless(&next);
        for (; text < next; text++)
            end +=
                snprintf(end, ESCAPE_LENGTH + 1, harmless ? "%c" : "\\x%02x", (unsigned char)*text);
    }
    return copy;
}

/* Loading a locale opens files, so it waits for the first character that needs one. */
static size_t wide_character_width(uint32_t code) {
    static bool loaded;
    if (!loaded && !setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "en_US.UTF-8");
    loaded = true;
    const int width = wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t cli_text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        const uint32_t code = cli_next_character(&text);
        width += code < 0x80 ? 1 : wide_character_width(code);
    }
    return width;
}

cli_digits cli_exact(double value, mercer_type precision) {
    const bool narrow = precision == MERCER_F32;
    cli_digits digits;
    for (int count = narrow ? FLT_DIG : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", count, value);
        const double read = strtod(digits.text, NULL);
        if (narrow ? (float)read == (float)value : read == value)
            break;
    }
    return digits;
}

cli_digits cli_bytes(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    cli_digits digits;
    snprintf(digits.text, sizeof digits.text, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
    return digits;
}

const char *cli_plural(size_t count) {
    return count == 1 ? "" : "s";
}
