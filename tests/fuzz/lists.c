/* path;label lists. The files that they name are not opened. */
#include "io/dataset.h"
#include "target.h"

static void fuzz_source(mercer_source *source) {
    mercer_table table;
    mercer_entries entries = {0};
    if (mercer_table_open(&table, source) && mercer_table_is_list(&table) &&
        mercer_list_read(&table, true, &entries))
        for (size_t i = 0; i < entries.count; i++)
            assert(*entries.items[i].file.path && *entries.items[i].label);
    mercer_entries_free(&entries);
    mercer_table_close(&table);
}
