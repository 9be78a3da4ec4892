#include "io/table.h"
#include "io/picture.h"

#include <strings.h>

enum { TABLE_SNIFF = 4096 };

char *mercer_put_utf8(char *out, uint32_t character) {
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
        character = 0xfffd;
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(leads[following] | character >> 6 * following);
    while (following-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * following & 63));
    return out;
}

static char *table_put_utf16(char *out, const uint8_t *data, size_t size) {
    uint32_t (*const unit)(const uint8_t *) = data[0] == 0xff ? mercer_le16 : mercer_be16;
    for (size_t i = 2; i + 2 <= size; i += 2) {
        uint32_t character = unit(data + i);
        if (character >> 10 == 0x36 && i + 4 <= size && unit(data + i + 2) >> 10 == 0x37) {
            i += 2;
            character = 0x10000 + ((character & 1023) << 10 | (unit(data + i) & 1023));
        }
        out = mercer_put_utf8(out, character);
    }
    return out;
}

static bool table_decode(mercer_source *source) {
    const bool wide =
        mercer_source_has(source, 0, "\xff\xfe") || mercer_source_has(source, 0, "\xfe\xff");
    const size_t mark = mercer_source_has(source, 0, "\xef\xbb\xbf") ? 3 : 0;
    const size_t size = source->size - mark;
    if (mercer_source_has(source, 0, "PK\3\4"))
        return MERCER_BAD_FILE(source, "a zip archive, such as .npz or .xlsx; unzip it, or save "
                                       "the data as .npy or .csv");
    if (!wide && memchr(source->data, 0, size))
        return MERCER_BAD_FILE(source, "not an image, an NPY or IDX array, or text (UTF-8, or "
                                       "UTF-16 with a byte order mark)");
    char *text = mercer_heap(source->job, mercer_plus(size + 1, wide ? size / 2 : 0), 1);
    if (!text)
        return false;
    char *end = wide ? table_put_utf16(text, source->data, size)
                     : (char *)memcpy(text, source->data + mark, size) + size;
    end -= end > text && end[-1] == '\x1a'; /* DOS's end of file */
    *end = '\0';
    mercer_source_replace(source, text, (size_t)(end - text));
    return strlen(text) == source->size || MERCER_BAD_FILE(source, "not UTF-8 or UTF-16 text");
}

static bool table_ends_line(char letter) {
    return letter == '\n' || letter == '\r' || letter == '\0';
}

/* A spreadsheet's #N/A and #DIV/0! are values, and wrong ones. */
static bool table_is_comment(const char *line) {
    return line[0] == '#' && !(line[1] >= 'A' && line[1] <= 'Z' && line[2] < 'a');
}

/* The last line with any content, less trailing blanks. It is the least likely to be a heading. */
static const char *table_last_row(const mercer_table *table, const char **end) {
    const char *text = table->next, *start = (char *)table->source->data + table->source->size;
    while (start > text) {
        for (*end = start; *end > text && strchr(" \t\r\n", (*end)[-1]);)
            --*end;
        for (start = *end; start > text && !table_ends_line(start[-1]);)
            start--;
        if (!table_is_comment(start) && start + strspn(start, ",;\" \t") < *end)
            return start;
    }
    return *end = text;
}

static char table_find_separator(const mercer_table *table) {
    static const char by_rank[] = "\n,;\t";
    const char *end = NULL, *start = table_last_row(table, &end), *best = by_rank;
    start += strspn(start, " \t");
    bool quoted = false;
    for (const char *at = start; at < end; at++) {
        const char *found = strchr(best, *at);
        const bool padding = *at == '\t' && at > start && (at[-1] == ',' || at[-1] == ';');
        quoted ^= *at == '"';
        if (found && !quoted && !padding)
            best = found;
    }
    return *best;
}

bool mercer_table_open(mercer_table *table, mercer_source *source) {
    *table = (mercer_table){.source = source, .next_line = 1};
    if (!table_decode(source))
        return false;
    char *text = table->next = (char *)source->data;
    if (strncasecmp(text, "sep=", 4) == 0 && !table_ends_line(text[4]) &&
        table_ends_line(text[5])) {
        table->separator = text[4]; /* as Excel declares it */
        table->next += 5;
    } else {
        table->separator = table_find_separator(table);
    }
    return true;
}

/* Whether a word in the first lines, comments aside, ends as an image's name does. */
static bool table_names_an_image(const char *text) {
    const char *line = text;
    for (const char *at = text; *at && at < text + TABLE_SNIFF; at++) {
        line = table_ends_line(*at) ? at + 1 : line;
        char extension[8] = "";
        if (*at == '.' && !table_is_comment(line))
            strncat(extension, at, mercer_min(strcspn(at, ",;|\" \t\r\n"), sizeof extension - 1));
        if (mercer_image_extension(extension))
            return true;
    }
    return false;
}

bool mercer_table_is_list(const mercer_table *table) {
    const char *text = table->next;
    const char *corner = text + strspn(text, "\"");
    if (*corner == table->separator && *corner != '\n' && corner[1] != *corner &&
        !table_ends_line(corner[1]))
        return false; /* a heading over named rows */
    const char *end = NULL, *row = table_last_row(table, &end);
    const char stops[] = {table->separator, '\r', '\n', '\0'};
    const size_t first = strcspn(row, stops);
    const bool numeric = strspn(row, "0123456789+-.,eE\" \tnNaAiIfF") >= first;
    return table_names_an_image(text) || (!numeric && strcspn(row, "/\\.") < first);
}

static bool table_is_blank(const mercer_table *table, char letter) {
    return letter == ' ' || (letter == '\t' && table->separator != '\t');
}

static bool table_ends_field(const mercer_table *table, char letter) {
    return letter == table->separator || table_ends_line(letter) ||
           (letter == '\t' && table->separator == ' ');
}

/* Removes the quotes in place. Returns the field's new end, and moves on past the closing quote. */
static char *table_unquote(mercer_table *table, char *field) {
    char *out = field, *at = field + 1;
    for (; *at && (at[0] != '"' || at[1] == '"'); at++) {
        table->next_line += *at == '\n';
        at += *at == '"';
        *out++ = *at;
    }
    const bool closed = *at == '"';
    for (at += closed; table_is_blank(table, *at) && !table_ends_field(table, *at);)
        at++;
    table->next = at;
    if (closed && table_ends_field(table, *at))
        return out;
    mercer_source_fail(table->source, MERCER_ERROR_FORMAT,
                       "line %zu: a quoted field must end at its closing quote", table->line);
    return NULL;
}

/* Adds one field. Returns the character that ended it, or 0 on failure. */
static char table_read_field(mercer_table *table) {
    char *field = table->next;
    while (table_is_blank(table, *field))
        field++;
    char *end = field;
    if (*field == '"') {
        end = table_unquote(table, field);
    } else {
        while (!table_ends_field(table, *end))
            end++;
        for (table->next = end; end > field && table_is_blank(table, end[-1]);)
            end--;
    }
    char **fields = (char **)mercer_heap_grow(table->source->job, (void *)table->fields,
                                              &table->capacity, table->count + 1, sizeof *fields);
    table->fields = fields ? fields : table->fields;
    if (!fields || !end)
        return '\0';
    fields[table->count++] = field;
    const char stop = *table->next;
    table->next += stop == '\r' && table->next[1] == '\n' ? 2 : stop != '\0';
    *end = '\0';
    return stop;
}

bool mercer_table_next(mercer_table *table) {
    table->count = 0;
    while (table->count == 0 && *table->next && mercer_ok(table->source->job)) {
        table->line = table->next_line++;
        if (table->comments && table_is_comment(table->next))
            table->next += strcspn(table->next, "\r\n");
        while (!table_ends_line(table_read_field(table)))
            continue;
        while (table->count > 0 && !*table->fields[table->count - 1])
            table->count--;
    }
    return table->count > 0 && mercer_ok(table->source->job);
}

void mercer_table_close(mercer_table *table) {
    free((void *)table->fields);
    table->fields = NULL;
}

static bool table_is_utf8(const uint8_t *text) {
    while (*text) {
        const size_t following = *text >= 0xf0 ? 3 : *text >= 0xe0 ? 2 : *text >= 0xc0;
        uint32_t character = *text & (following ? 63U >> following : 255U);
        for (size_t i = 1; i <= following && text[i]; i++)
            character = character << 6 | (text[i] & 63U);
        char again[4]; /* valid text is what encoding it again gives */
        const size_t size = (size_t)(mercer_put_utf8(again, character) - again);
        if (size != following + 1 || strncmp(again, (const char *)text, size) != 0)
            return false;
        text += size;
    }
    return true;
}

char *mercer_table_label(const mercer_table *table, const char *label) {
    if (table_is_utf8((const uint8_t *)label))
        return mercer_heap_text(table->source->job, label, strlen(label));
    mercer_source_fail(table->source, MERCER_ERROR_FORMAT,
                       "line %zu: the label is not UTF-8; save the file as UTF-8", table->line);
    return NULL;
}
