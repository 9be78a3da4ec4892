/* Tables whose columns line up on a terminal. */
#include "cli/print.h"

#include <string.h>

void cli_cell(cli_table *table, const char *format, ...) {
    enum { FIRST_CAPACITY = 64 };
    if (table->count == table->capacity) {
        table->capacity = mercer_max(2 * table->capacity, FIRST_CAPACITY);
        const char **cells = cli_allocate(table->capacity, sizeof *cells);
        for (size_t i = 0; i < table->count; i++)
            cells[i] = table->cells[i];
        table->cells = cells;
    }
    va_list arguments;
    va_start(arguments, format);
    table->cells[table->count++] = cli_harmless(cli_format_list(format, arguments));
    va_end(arguments);
}

void cli_titles(cli_table *table, const char *titles) {
    const cli_list list = cli_split(titles, ',');
    for (size_t i = 0; i < list.count; i++)
        cli_cell(table, "%s", list.items[i]);
}

void cli_table_print(cli_table *table) {
    enum { GAP = 2 };
    const size_t columns = strlen(table->alignment);
    size_t *widths = cli_allocate(columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = mercer_max(widths[i % columns], cli_text_width(table->cells[i]));

    size_t spaces = 0; /* held back until text follows, so that no line ends in one */
    for (size_t i = 0; i < table->count; i++) {
        const char *cell = table->cells[i];
        const size_t column = i % columns;
        const size_t padding = widths[column] - cli_text_width(cell);
        const size_t before = table->alignment[column] == 'r' ? padding : 0;
        spaces += before;
        if (*cell) {
            printf("%*s%s", (int)spaces, "", cell);
            spaces = 0;
        }
        spaces += padding - before + GAP;
        if (column + 1 == columns) {
            putchar('\n');
            spaces = 0;
        }
    }
    table->count = 0;
}
