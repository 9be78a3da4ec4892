/* The headers of NPY and IDX files. */
#include "io/tensor.h"

enum { LAYOUT_MAX_HEADER = 4096 };

/* IDX's type codes, from 8. */
static const struct {
    char kind;
    uint8_t size;
} layout_idx_types[] = {{'u', 1}, {'i', 1}, {0, 0}, {'i', 2}, {'i', 4}, {'f', 4}, {'f', 8}};

static bool layout_is_idx(const mercer_source *source) {
    const uint8_t *data = source->data;
    return source->size >= 4 && mercer_be16(data) == 0 && data[2] >= 8 &&
           data[2] < 8 + MERCER_COUNT(layout_idx_types) && layout_idx_types[data[2] - 8].kind;
}

bool mercer_is_binary_array(const mercer_source *source) {
    return mercer_source_has(source, 0, "\x93NUMPY") || layout_is_idx(source);
}

static bool layout_cut_short(const mercer_source *source) {
    return MERCER_BAD_FILE(source, "the array's header is cut short");
}

static bool layout_read_idx(const mercer_source *source, mercer_tensor_layout *layout) {
    const uint8_t *data = source->data;
    layout->kind = layout_idx_types[data[2] - 8].kind;
    layout->size = layout_idx_types[data[2] - 8].size;
    layout->big_endian = true;
    layout->rank = data[3];
    layout->offset = 4 + 4 * layout->rank;
    if (layout->offset > source->size)
        return layout_cut_short(source);
    for (size_t i = 0; i < mercer_min(layout->rank, MERCER_MAX_RANK); i++)
        layout->shape[i] = mercer_be32(data + 4 + 4 * i);
    return true;
}

/* The text of a value in the header's Python dictionary, or "". */
static const char *layout_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static size_t layout_number(const char **text) {
    char *end = NULL;
    const unsigned long long value = strtoull(*text, &end, 10);
    *text = end;
    return value < SIZE_MAX ? (size_t)value : SIZE_MAX;
}

static bool layout_read_type(const mercer_source *source, const char *type,
                             mercer_tensor_layout *layout) {
    if (type[0] && strchr("<>|=", type[0]) && type[1] && mercer_is_digit(type[2])) {
        const char *digits = type + 2;
        const size_t size = layout_number(&digits);
        layout->big_endian = type[0] == '>';
        layout->kind = type[1];
        layout->size = mercer_times(size, layout->kind == 'U' ? 4 : 1);
        const bool word = size == 1 || size == 2 || size == 4 || size == 8;
        if ((strchr("SU", layout->kind) && size > 0) || (strchr("biu", layout->kind) && word) ||
            (layout->kind == 'f' && word && size > 1))
            return true;
    }
    return MERCER_BAD_FILE(source,
                           "the NPY array holds objects, records, complex numbers or another "
                           "type that Mercer does not read; save it after .astype(float), "
                           "or .astype(str) for labels");
}

static bool layout_read_npy(const mercer_source *source, mercer_tensor_layout *layout) {
    const uint8_t *data = source->data;
    if (source->size < 12)
        return layout_cut_short(source);
    if (data[6] < 1 || data[6] > 3)
        return MERCER_BAD_FILE(source, "Mercer reads NPY versions 1 to 3, not %d", data[6]);
    const size_t start = data[6] == 1 ? 10 : 12;
    const size_t length = data[6] == 1 ? mercer_le16(data + 8) : mercer_le32(data + 8);
    if (length > source->size - start)
        return layout_cut_short(source);
    layout->offset = start + length;
    char header[LAYOUT_MAX_HEADER + 1] = ""; /* any more is padding */
    memcpy(header, data + start, mercer_min(length, LAYOUT_MAX_HEADER));

    const char *order = layout_value(header, "fortran_order");
    const char *shape = layout_value(header, "shape");
    layout->column_major = *order == 'T';
    const bool tuple = *shape == '(';
    for (shape += strspn(shape, "( "); mercer_is_digit(*shape); shape += strspn(shape, "L, "))
        layout->shape[mercer_min(layout->rank++, MERCER_MAX_RANK - 1)] = layout_number(&shape);
    if (!tuple || *shape != ')' || (*order != 'T' && *order != 'F'))
        return MERCER_BAD_FILE(source, "the NPY header is damaged");
    return layout_read_type(source, layout_value(header, "descr"), layout);
}

bool mercer_layout_read(const mercer_source *source, mercer_tensor_layout *layout) {
    *layout = (mercer_tensor_layout){0};
    if (!(layout_is_idx(source) ? layout_read_idx : layout_read_npy)(source, layout))
        return false;
    if (layout->rank < 1 || layout->rank > MERCER_MAX_RANK)
        return MERCER_BAD_FILE(source, "the array has %zu axes; give n x d or n x h x w",
                               layout->rank);
    size_t bytes = layout->size;
    for (size_t i = 0; i < layout->rank; i++)
        bytes = mercer_times(bytes, layout->shape[i]);
    if (bytes == 0)
        return MERCER_BAD_FILE(source, "the array is empty");
    const size_t held = source->size - layout->offset;
    return bytes == held ||
           MERCER_BAD_FILE(source, "%s: its header calls for %zu bytes of values, but it has %zu",
                           bytes > held ? "the array is cut short" : "other data follows the array",
                           bytes, held);
}
