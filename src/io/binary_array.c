/* The values of NPY and IDX files. */
#include "io/tensor.h"

static inline uint64_t binary_bits(const uint8_t *at, size_t size, bool big_endian) {
    if (size == 8)
        return big_endian ? mercer_be64(at) : mercer_le64(at);
    if (size == 4)
        return big_endian ? mercer_be32(at) : mercer_le32(at);
    if (size == 2)
        return big_endian ? mercer_be16(at) : mercer_le16(at);
    return *at;
}

static float binary_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const float fraction = (float)(bits & 1023);
    float magnitude = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31)
        magnitude = fraction > 0 ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static inline mercer_real binary_value(const mercer_tensor_layout *layout, const uint8_t *at) {
    const uint64_t bits = binary_bits(at, layout->size, layout->big_endian);
    const uint64_t sign = UINT64_C(1) << (8 * layout->size - 1);
    if (layout->kind == 'i')
        return (mercer_real)(int64_t)((bits ^ sign) - sign);
    if (layout->kind != 'f')
        return (mercer_real)bits;
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return layout->size == 8 ? (mercer_real)wide.value
                             : (mercer_real)(layout->size == 4 ? narrow.value : binary_half(bits));
}

/* Converts to a dense rows x height x width array. Either order goes a strip of rows at a time, so
 * that a column-major file is read in whole cache lines. */
static void binary_convert(const mercer_tensor_layout *layout, const uint8_t *from, mercer_array to,
                           size_t height) {
    const size_t width = to.cols / height, strip = layout->column_major ? 16 : 1;
    const size_t row_step = layout->column_major ? 1 : to.cols;
    const size_t y_step = layout->column_major ? to.rows : width;
    const size_t x_step = layout->column_major ? to.rows * height : 1;
    for (size_t first = 0; first < to.rows; first += strip)
        for (size_t y = 0, col = 0; y < height; y++)
            for (size_t x = 0; x < width; x++, col++)
                for (size_t row = first; row < mercer_min(first + strip, to.rows); row++) {
                    const uint8_t *at =
                        from + (row * row_step + y * y_step + x * x_step) * layout->size;
                    if (to.type == MERCER_U8)
                        *(uint8_t *)mercer_at(to, row, col) = *at;
                    else
                        mercer_set(to, row, col, binary_value(layout, at));
                }
}

/* An axis of one channel, first or last, leaves the order of the elements as it is. */
static bool binary_drop_channel(const mercer_source *source, mercer_tensor_layout *layout) {
    size_t *shape = layout->shape;
    if (shape[3] != 1 && shape[1] != 1)
        return MERCER_BAD_FILE(source,
                               "the array is %zu x %zu x %zu x %zu; make its images grey, as "
                               "n x h x w",
                               shape[0], shape[1], shape[2], shape[3]);
    if (shape[3] != 1)
        memmove(shape + 1, shape + 2, 2 * sizeof *shape);
    layout->rank = 3;
    return true;
}

bool mercer_binary_array_read(mercer_source *source, mercer_samples *samples) {
    mercer_tensor_layout layout;
    if (!mercer_layout_read(source, &layout) ||
        (layout.rank == 4 && !binary_drop_channel(source, &layout)))
        return false;
    if (strchr("SU", layout.kind))
        return MERCER_BAD_FILE(source, "the array holds text, not numbers");
    const size_t rows = layout.shape[0], height = layout.rank == 3 ? layout.shape[1] : 1;
    const size_t width = layout.rank > 1 ? layout.shape[layout.rank - 1] : 1, cols = height * width;
    const bool bytes = layout.kind == 'u' && layout.size == 1, floats = layout.kind == 'f';
    const mercer_type type = bytes                       ? MERCER_U8
                             : floats && layout.size < 8 ? MERCER_F32
                                                         : MERCER_WIDE;

    const uint8_t *data = source->data + layout.offset;
    const bool native = floats && !layout.big_endian && layout.size == mercer_type_size(type) &&
                        layout.offset % layout.size == 0;
    if (layout.column_major || !(bytes || native)) {
        uint8_t *converted = mercer_heap(source->job, rows * cols, mercer_type_size(type));
        if (!converted)
            return false;
        binary_convert(&layout, data, mercer_dense(converted, rows, cols, type), height);
        mercer_source_replace(source, converted, rows * cols * mercer_type_size(type));
        data = converted;
    }
    samples->values = (mercer_view){data, rows, cols, cols, type};
    samples->width = layout.rank == 3 ? width : 0;
    samples->height = layout.rank == 3 ? height : 0;
    return true;
}
