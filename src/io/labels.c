/* Label files: text with one label a line, or an NPY or IDX vector. */
#include "io/inflate.h"
#include "io/tensor.h"

#include <strings.h>

static bool labels_from_strings(const mercer_source *source, const mercer_tensor_layout *layout,
                                mercer_strings *labels) {
    const uint8_t *end = source->data + source->size;
    for (const uint8_t *item = source->data + layout->offset; item < end; item += layout->size) {
        char *label = mercer_heap_zeroed(source->job, layout->size + 1, 1);
        if (!mercer_strings_add(source->job, labels, label))
            return false;
        if (layout->kind == 'S')
            memcpy(label, item, layout->size);
        else
            for (size_t i = 0; i < layout->size; i += 4)
                label = mercer_put_utf8(label, layout->big_endian ? mercer_be32(item + i)
                                                                  : mercer_le32(item + i));
    }
    return true;
}

static bool labels_from_numbers(mercer_source *source, mercer_strings *labels) {
    mercer_samples samples = {0};
    if (!mercer_binary_array_read(source, &samples))
        return false;
    const mercer_view view = samples.values;
    if (view.rows > 1 && view.cols > 1)
        return MERCER_BAD_FILE(source, "labels must be a vector, but this array is %zu x %zu",
                               view.rows, view.cols);
    const mercer_array values = mercer_dense(view.data, 1, view.rows * view.cols, view.type);
    for (size_t i = 0; i < values.cols; i++) {
        const mercer_real value = mercer_get(values, 0, i);
        /* Past this, two labels could have been rounded to one number. */
        if (!(REAL_MATH(fabs)(value) < 2 / REAL_EPSILON) || value != REAL_MATH(floor)(value))
            return MERCER_BAD_FILE(source,
                                   "label %zu is not a whole number of at most 15 digits; "
                                   "save the labels as text",
                                   i + 1);
        if (!mercer_strings_add(source->job, labels,
                                mercer_heap_printf(source->job, "%lld", (long long)value)))
            return false;
    }
    return true;
}

/* With one line too many, the first is a heading only if it reads like one. */
static bool labels_have_heading(const mercer_strings *labels) {
    static const char *const words[] = {"label",  "class", "name",    "person",
                                        "target", "id",    "subject", "categor"};
    const char *first = labels->items[0] + strspn(labels->items[0], "# ");
    bool numbers = !mercer_is_digit(*first) && *first != '-';
    for (size_t i = 1; i < labels->count; i++) {
        if (strncasecmp(labels->items[i], labels->items[0], 2) == 0 && strpbrk(first, "0123456789"))
            return false;
        numbers &= mercer_is_digit(labels->items[i][labels->items[i][0] == '-']);
    }
    for (size_t i = 0; i < MERCER_COUNT(words); i++)
        if (strncasecmp(first, words[i], strlen(words[i])) == 0)
            return true;
    return numbers;
}

static bool labels_from_text(mercer_source *source, size_t count, mercer_strings *labels) {
    mercer_table table;
    if (!mercer_table_open(&table, source))
        return false;
    while (mercer_table_next(&table)) {
        const bool one_row = labels->count == 0 && table.count == count;
        if (table.count > 1 && !one_row)
            mercer_source_fail(source, MERCER_ERROR_FORMAT,
                               "line %zu has %zu columns; give one label a line, in quotes if it "
                               "holds a separator",
                               table.line, table.count);
        for (size_t i = 0; i < table.count; i++)
            mercer_strings_add(source->job, labels, mercer_table_label(&table, table.fields[i]));
    }
    mercer_table_close(&table);
    if (labels->count == count + 1 && labels_have_heading(labels)) {
        free(labels->items[0]);
        memmove((void *)labels->items, (void *)(labels->items + 1),
                --labels->count * sizeof *labels->items);
    }
    return mercer_ok(source->job);
}

static bool labels_from_array(mercer_source *source, mercer_strings *labels) {
    mercer_tensor_layout layout;
    if (!mercer_layout_read(source, &layout))
        return false;
    return strchr("SU", layout.kind) ? labels_from_strings(source, &layout, labels)
                                     : labels_from_numbers(source, labels);
}

bool mercer_labels_read(mercer_source *source, size_t count, mercer_strings *labels) {
    if (!mercer_source_open(source) || !mercer_gunzip(source) ||
        !(mercer_is_binary_array(source) ? labels_from_array(source, labels)
                                         : labels_from_text(source, count, labels)))
        return false;
    return labels->count == count ||
           MERCER_BAD_FILE(source, "%zu labels for %zu samples", labels->count, count);
}
