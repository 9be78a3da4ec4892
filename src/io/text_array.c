/* Matrices as delimited text. A form that could be read in two ways is refused, not guessed at. */
#include "io/tensor.h"

#include <locale.h>
#include <strings.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

typedef struct {
    mercer_table *table;
    mercer_real *values;
    size_t rows, cols, capacity;
    size_t heading_line, heading_cols; /* the last line before the numbers */
    bool row_names;
    /* The first lines with a decimal point, a decimal comma, and a comma as in 1,234. */
    size_t point_line, comma_line, thousands_line;
} text_reader;

/* Up to 15 digits and a power of ten are both exact, so one division rounds correctly. */
static bool text_short_number(const char *text, mercer_real *value) {
    const bool negative = *text == '-';
    uint64_t digits = 0, scale = 1;
    size_t count = 0;
    bool fraction = false;
    for (text += negative; *text; text++) {
        if (*text == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!mercer_is_digit(*text) || ++count > 15)
            return false;
        digits = 10 * digits + (uint64_t)(*text - '0');
        scale *= fraction ? 10 : 1;
    }
    *value =
        (mercer_real)((negative ? -1.0 : 1.0) * (double)(int64_t)digits / (double)(int64_t)scale);
    return count > 0;
}

static bool text_number(const char *text, mercer_real *value) {
    if (text_short_number(text, value))
        return true;
    char *end = NULL;
    *value = (mercer_real)strtod(text, &end);
    return end != text && *end == '\0';
}

/* Words, but not those that stand for a missing number. */
static bool text_is_heading(const char *field) {
    static const char *const missing[] = {"NA", "N/A", "#N/A", "null", "None"};
    for (size_t i = 0; i < MERCER_COUNT(missing); i++)
        if (strcasecmp(field, missing[i]) == 0)
            return false;
    mercer_real value = 0;
    const bool numeric = strpbrk(field, "0123456789") &&
                         !strpbrk(field, "abcdfghijklmnopqrstuvwxyzABCDFGHIJKLMNOPQRSTUVWXYZ") &&
                         *field != 'e' && *field != 'E';
    return !numeric && !text_number(field, &value);
}

/* pandas and R leave the first cell empty, above the rows' names. pandas may number the columns. */
static bool text_read_heading(text_reader *reader) {
    const mercer_table *table = reader->table;
    const bool row_names = !*table->fields[0];
    bool words = true, numbered = row_names;
    for (size_t i = row_names; i < table->count; i++) {
        mercer_real value = 0;
        words &= text_is_heading(table->fields[i]);
        numbered &= text_number(table->fields[i], &value) && value == (mercer_real)(i - 1);
    }
    const bool title = table->count == 1 && strchr(table->fields[0], ' ') &&
                       !strchr("0123456789+-.", *table->fields[0]);
    if (!words && !numbered && !title)
        return false;
    reader->heading_line = table->line;
    reader->heading_cols = table->count;
    reader->row_names = row_names;
    return true;
}

static bool text_read_value(text_reader *reader, size_t column, mercer_real *value) {
    const mercer_table *table = reader->table;
    char *field = table->fields[column];
    if (text_number(field, value)) {
        if (!reader->point_line && strchr(field, '.'))
            reader->point_line = table->line;
        return true;
    }
    char *comma = strchr(field, ',');
    if (comma) {
        const char *digits = field + (*field == '-' || *field == '+');
        const bool thousands = *digits != '0' && comma > digits && comma - digits <= 3 &&
                               strlen(comma) == 4 && strspn(comma + 1, "0123456789") == 3;
        size_t *line = thousands ? &reader->thousands_line : &reader->comma_line;
        *line = *line ? *line : table->line;
        *comma = '.';
        if (text_number(field, value))
            return true;
        *comma = ',';
    }
    return MERCER_BAD_FILE(table->source, "line %zu, column %zu: \"%.40s\" is not a plain number",
                           table->line, column + 1, field);
}

static bool text_read_row(text_reader *reader) {
    const mercer_table *table = reader->table;
    const size_t cols = table->count - reader->row_names;
    if (reader->rows == 0 && reader->heading_line && table->separator != ' ' &&
        reader->heading_cols != table->count)
        return MERCER_BAD_FILE(
            table->source, "line %zu has %zu columns, but the heading on line %zu has %zu",
            table->line, table->count, reader->heading_line, reader->heading_cols);
    if (cols == 0 || (reader->rows > 0 && cols != reader->cols))
        return MERCER_BAD_FILE(table->source, "line %zu has %zu values, but those before have %zu",
                               table->line, cols, reader->cols);
    reader->cols = cols;
    mercer_real *values = mercer_heap_grow(table->source->job, reader->values, &reader->capacity,
                                           (reader->rows + 1) * cols, sizeof *values);
    if (!values)
        return false;
    reader->values = values;
    values += reader->rows++ * cols;
    for (size_t i = 0; i < cols; i++)
        if (!text_read_value(reader, i + reader->row_names, values + i))
            return false;
    return true;
}

static bool text_check_marks(const text_reader *reader) {
    const mercer_source *source = reader->table->source;
    const size_t comma_line = reader->comma_line ? reader->comma_line : reader->thousands_line;
    if (comma_line && reader->point_line)
        return MERCER_BAD_FILE(source,
                               "numbers have a comma on line %zu but a point on line %zu; use one "
                               "decimal mark, and no thousands separator",
                               comma_line, reader->point_line);
    if (comma_line && !reader->comma_line)
        return MERCER_BAD_FILE(source,
                               "line %zu: a comma before three digits may mark decimals or "
                               "thousands; use a decimal point, and no thousands separator",
                               comma_line);
    return reader->rows > 0 || MERCER_BAD_FILE(source, "the file holds no numbers");
}

bool mercer_text_array_read(mercer_table *table, mercer_samples *samples) {
    mercer_source *source = table->source;
    /* strtod() follows the locale, which belongs to the caller's program. */
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain) {
        mercer_source_fail(source, MERCER_ERROR_MEMORY, "out of memory");
        return false;
    }
    const locale_t callers = uselocale(plain);
    text_reader reader = {.table = table};
    table->comments = true;
    if (table->separator == '\n')
        table->separator = ' ';
    while (mercer_table_next(table))
        if (reader.rows > 0 || !text_read_heading(&reader))
            text_read_row(&reader);
    uselocale(callers);
    freelocale(plain);
    if (!mercer_ok(source->job) || !text_check_marks(&reader)) {
        free(reader.values);
        return false;
    }
    mercer_source_replace(source, reader.values, reader.rows * reader.cols * sizeof(mercer_real));
    samples->values =
        (mercer_view){reader.values, reader.rows, reader.cols, reader.cols, MERCER_WIDE};
    return true;
}
