/* Strict reading of the options' values. */
#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void cli_refuse_value(const cli_session *session, cli_option option, const char *wanted) {
    cli_wrong_usage(session, "--%s accepts %s, not '%s'", cli_options[option].name, wanted,
                    session->given[option]);
}

/* Reads the digits at *text and moves past them. */
static bool read_whole(const char **text, size_t *value) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    const unsigned long long wide = strtoull(*text, &end, 10);
    *text = end;
    *value = (size_t)wide;
    return errno == 0 && *value == wide;
}

size_t cli_parse_whole(const cli_session *session, cli_option option, const char *text,
                       size_t least, size_t most) {
    size_t value;
    if (!read_whole(&text, &value) || *text || value < least || value > most)
        cli_refuse_value(session, option,
                         cli_format("a whole number from %zu to %zu", least, most));
    return value;
}

size_t cli_count(const cli_session *session, cli_option option) {
    const char *text = session->given[option];
    return text ? cli_parse_whole(session, option, text, 1, INT32_MAX) : 0;
}

double cli_read_real(const char *text, const char **rest) {
    char *end;
    errno = 0;
    const double value = strtod(text, &end);
    const bool vanished = errno == ERANGE && value == 0;
    if (rest)
        *rest = end;
    return end == text || (*end && !rest) || vanished || isinf(value) ? (double)NAN : value;
}

double cli_positive(const cli_session *session, cli_option option) {
    if (!session->given[option])
        return 0;
    const double value = cli_read_real(session->given[option], NULL);
    if (!(value > 0))
        cli_refuse_value(session, option, "a number above 0");
    return value;
}

double cli_non_negative(const cli_session *session, cli_option option) {
    if (!session->given[option])
        return 0;
    const double value = cli_read_real(session->given[option], NULL);
    if (!(value >= 0))
        cli_refuse_value(session, option, "a number that is not negative");
    return fmax(value, CLI_ZERO);
}

cli_list cli_split(const char *text, char separator) {
    cli_list list = {cli_allocate(strlen(text) + 1, sizeof(const char *)), 0};
    for (char *piece = cli_format("%s", text); piece;) {
        list.items[list.count++] = piece;
        piece = strchr(piece, separator);
        if (piece)
            *piece++ = '\0';
    }
    return list;
}

size_t cli_parse_word(const cli_session *session, cli_option option, const char *word) {
    const cli_list words = cli_split(cli_options[option].value, '|');
    for (size_t i = 0; i < words.count; i++)
        if (strcmp(word, words.items[i]) == 0)
            return i + 1;
    cli_refuse_value(session, option, cli_options[option].value);
}

size_t cli_choice(const cli_session *session, cli_option option) {
    return session->given[option] ? cli_parse_word(session, option, session->given[option]) : 0;
}

const char *cli_word(cli_option option, size_t place) {
    return cli_split(cli_options[option].value, '|').items[place - 1];
}

void cli_size(const cli_session *session, size_t *width, size_t *height) {
    enum { LONGEST_SIDE = 65535 };
    const char *text = session->given[OPTION_SIZE];
    *width = *height = 0;
    if (text && !(read_whole(&text, width) && tolower((unsigned char)*text++) == 'x' &&
                  read_whole(&text, height) && !*text && mercer_min(*width, *height) > 0 &&
                  mercer_max(*width, *height) <= LONGEST_SIDE))
        cli_refuse_value(session, OPTION_SIZE, "WIDTHxHEIGHT, each from 1 to 65535, as 46x56");
}

size_t cli_memory(const cli_session *session) {
    static const char prefixes[] = "KMGT";
    if (!session->given[OPTION_MEMORY])
        return 0;
    const char *unit;
    double bytes = cli_read_real(session->given[OPTION_MEMORY], &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
        unit += 1 + (unit[1] == 'i');
    }
    unit += toupper((unsigned char)*unit) == 'B';
    if (*unit || !(bytes >= 1))
        cli_refuse_value(session, OPTION_MEMORY, "a size such as 500M or 1.5G");
    return bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}
