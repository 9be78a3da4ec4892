/* A strict reader of the program's JSON, which shares nothing with its writer. */
#include "cli/program.h"

#include <iconv.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static regex_t scalar;

static bool skip(const char **text, char mark) {
    *text += strspn(*text, " \n");
    const bool found = **text == mark;
    *text += found;
    return found;
}

static bool skip_scalar(const char **text) {
    regmatch_t match;
    if (regexec(&scalar, *text, 1, &match, 0) != 0)
        return false;
    *text += match.rm_eo;
    return true;
}

static bool skip_value(const char **text) {
    const bool object = skip(text, '{');
    if (!object && !skip(text, '['))
        return skip_scalar(text);
    const char closer = object ? '}' : ']';
    if (skip(text, closer))
        return true;
    do {
        *text += strspn(*text, " \n");
        if (object && !(**text == '"' && skip_scalar(text) && skip(text, ':')))
            return false;
        if (!skip_value(text))
            return false;
    } while (skip(text, ','));
    return skip(text, closer);
}

static bool valid_utf8(char *text) {
    size_t left = strlen(text);
    size_t room = 4 * left + 4;
    char *wide = malloc(room);
    char *end = wide;
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    iconv(converter, &text, &left, &end, &room);
    iconv_close(converter);
    free(wide);
    return left == 0;
}

void assert_json(void) {
    cr_assert_eq(regcomp(&scalar,
                         "^(true|false|null|-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?|"
                         "\"([^\"\\\x01-\x1f]|\\\\[\"\\/bfnrt]|\\\\u[0-9a-fA-F]{4})*\")",
                         REG_EXTENDED),
                 0);
    const char *text = printed;
    cr_assert(*text == '{' && skip_value(&text) && strcmp(text, "\n") == 0,
              "not JSON from '%.40s' in %.2000s", text, printed);
    regfree(&scalar);
    cr_assert(valid_utf8(printed));
    cr_assert_geq(json_number("compute_seconds", 0), 0);
}

const char *json_member(const char *key, size_t index) {
    char start[64];
    const int length = snprintf(start, sizeof start, "\"%s\": ", key);
    const char *text = printed;
    for (size_t i = 0; i <= index; i++) {
        text = strstr(text, start);
        cr_assert_not_null(text, "no %s number %zu in %.2000s", key, index, printed);
        if (!text)
            abort();
        text += length;
    }
    return text;
}

double json_number(const char *key, size_t index) {
    const char *text = json_member(key, index);
    char *end;
    const double value = strtod(text, &end);
    cr_assert_neq(end, text, "%s is not a number", key);
    return value;
}

void assert_json_list(const char *key, size_t count, const double *values, double tolerance) {
    const char *text = json_member(key, 0);
    for (size_t i = 0; i < count; i++) {
        cr_assert_eq(*text, i ? ',' : '[', "too few %s in %s", key, printed);
        char *end;
        const double value = strtod(text + 1, &end);
        cr_assert(fabs(value - values[i]) <= tolerance, "%s[%zu] is not %g in %s", key, i,
                  values[i], printed);
        text = end;
    }
    cr_assert_eq(*text, ']', "too many %s in %s", key, printed);
}
