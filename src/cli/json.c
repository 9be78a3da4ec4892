/* The one JSON object of a run, written as it goes. */
#include "cli/print.h"

#include <assert.h>
#include <inttypes.h>

static struct {
    char closers[16]; /* of the open objects and lists */
    size_t depth;
    bool follows; /* the innermost has a member already */
} json;

static void put_string(const char *text) {
    putchar('"');
    while (*text) {
        const char *first = text;
        const uint32_t code = cli_next_character(&text);
        if (code == CLI_BAD_BYTE)
            fputs("\\ufffd", stdout);
        else if (cli_is_control(code))
            printf("\\u%04" PRIx32, code);
        else if (code == '"' || code == '\\')
            printf("\\%c", *first);
        else
            fwrite(first, 1, (size_t)(text - first), stdout);
    }
    putchar('"');
}

static void start_member(const char *key) {
    if (json.follows)
        fputs(", ", stdout);
    json.follows = true;
    if (key) {
        put_string(key);
        fputs(": ", stdout);
    }
}

static void open_member(const char *key, char opener, char closer) {
    assert(json.depth < sizeof json.closers);
    start_member(key);
    putchar(opener);
    json.closers[json.depth++] = closer;
    json.follows = false;
}

void cli_json_start(const cli_session *session) {
    if (!session->json)
        return;
    cli_json_object(NULL);
    cli_json_real("compute_seconds", round(session->compute_seconds * 1e9) / 1e9);
}

void cli_json_finish(const cli_session *session) {
    if (session->json)
        cli_json_close();
}

void cli_json_object(const char *key) {
    open_member(key, '{', '}');
}

void cli_json_list(const char *key) {
    open_member(key, '[', ']');
}

void cli_json_close(void) {
    putchar(json.closers[--json.depth]);
    json.follows = json.depth > 0;
    if (!json.follows)
        putchar('\n');
}

void cli_json_text(const char *key, const char *text) {
    start_member(key);
    if (text)
        put_string(text);
    else
        fputs("null", stdout);
}

void cli_json_real(const char *key, double value) {
    start_member(key);
    fputs(isfinite(value) ? cli_exact(value, MERCER_F64).text : "null", stdout);
}

void cli_json_whole(const char *key, size_t value) {
    start_member(key);
    printf("%zu", value);
}

void cli_json_bool(const char *key, bool value) {
    start_member(key);
    fputs(value ? "true" : "false", stdout);
}
