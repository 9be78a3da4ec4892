/* Lists of path;label lines. */
#include "io/dataset.h"

#include <unistd.h>

/* Paths are relative to the list, or to the working folder if the list came through a pipe. */
static char *list_resolve(const mercer_source *list, const char *name) {
    const char *slash = name[0] == '/' || list->piped ? NULL : strrchr(list->path, '/');
    const int folder = slash ? (int)(slash + 1 - list->path) : 0;
    char *path = mercer_heap_printf(list->job, "%.*s%s", folder, list->path, name);
    if (path && strchr(name, '\\') && access(path, F_OK) != 0) /* written on Windows */
        for (char *at = path + folder; (at = strchr(at, '\\'));)
            *at = '/';
    return path;
}

/* A heading names no file, and does not look like a missing one. */
static bool list_is_heading(const char *field, const char *path) {
    return !strpbrk(field, "./\\0123456789") && access(path, F_OK) != 0;
}

static bool list_check_row(const mercer_table *table, bool need_labels) {
    if (table->count > 2)
        return MERCER_BAD_FILE(table->source,
                               "line %zu is not path;label: it has %zu columns (quote a field "
                               "that holds a separator)",
                               table->line, table->count);
    if (!*table->fields[0])
        return MERCER_BAD_FILE(table->source, "line %zu has an empty field", table->line);
    return table->count == 2 || !need_labels ||
           MERCER_BAD_FILE(table->source, "line %zu has no label; write path;label", table->line);
}

bool mercer_list_read(mercer_table *table, bool need_labels, mercer_entries *entries) {
    const mercer_source *list = table->source;
    const size_t before = entries->count;
    table->comments = true;
    while (mercer_table_next(table)) {
        const bool label_first = table->count == 2 && !mercer_image_extension(table->fields[0]) &&
                                 mercer_image_extension(table->fields[1]);
        const char *name = table->fields[label_first];
        char *path = list_resolve(list, name);
        if (!path || (entries->count == before && list_is_heading(name, path)) ||
            !list_check_row(table, need_labels)) {
            free(path);
            continue;
        }
        mercer_entry *entry = mercer_entries_add(list->job, entries, path);
        if (entry) {
            entry->file.list = list->path;
            entry->file.line = table->line;
            entry->label =
                table->count == 2 ? mercer_table_label(table, table->fields[!label_first]) : NULL;
        }
    }
    return mercer_ok(list->job);
}
