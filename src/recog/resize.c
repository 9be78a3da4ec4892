/* Area averaging. Along a side that goes from m pixels to n, measure in units of 1 / (m n) of the
 * side: a source pixel is n units long, an output pixel m, and every overlap is an integer. */
#include "core/array.h"

enum { RESIZE_MAX_SIDE = UINT16_MAX, RESIZE_RUN = 16, RESIZE_RECIPROCAL_BITS = 55 };

/* Walks over the right-hand edges of the output pixels, without dividing. */
typedef struct {
    size_t pixel, part; /* the edge lies `part` units into this source pixel */
    size_t pixel_step, part_step, units;
} resize_edge;

static resize_edge resize_first_edge(const mercer_resizer *resizer) {
    const size_t from = resizer->crop.width, to = resizer->out.cols;
    return (resize_edge){0, 0, from / to, from % to, to};
}

static inline void resize_next_edge(resize_edge *edge) {
    edge->pixel += edge->pixel_step;
    edge->part += edge->part_step;
    if (edge->part >= edge->units) {
        edge->part -= edge->units;
        edge->pixel++;
    }
}

/* Bytes are summed down the columns first, so that the work per source pixel is this loop, whose
 * runs of fixed length compile to vector instructions. */
static void resize_add_bytes(uint32_t *restrict sums, const uint8_t *restrict row, size_t width,
                             uint16_t weight) {
    size_t x = 0;
    for (; x + RESIZE_RUN <= width; x += RESIZE_RUN)
        for (size_t i = 0; i < RESIZE_RUN; i++)
            sums[x + i] += (uint32_t)weight * row[x + i];
    for (; x < width; x++)
        sums[x] += (uint32_t)weight * row[x];
}

static void resize_finish_bytes(const mercer_resizer *resizer, uint8_t *restrict out) {
    const uint32_t *sums = resizer->sums;
    const uint64_t area = (uint64_t)resizer->crop.width * resizer->crop.height;
    const uint64_t reciprocal = (UINT64_C(1) << RESIZE_RECIPROCAL_BITS) / area;
    resize_edge edge = resize_first_edge(resizer);
    uint64_t whole = 0, before = 0;
    for (size_t x = 0, pixel = 0; x < edge.units; x++) {
        resize_next_edge(&edge);
        for (; pixel < edge.pixel; pixel++)
            whole += sums[pixel];
        const uint64_t upto =
            whole * edge.units + (edge.part ? (uint64_t)sums[pixel] * edge.part : 0);
        const uint64_t total = upto - before + area / 2;
        const uint64_t low = total * reciprocal >> RESIZE_RECIPROCAL_BITS; /* at most 1 too low */
        out[x] = (uint8_t)(low + (total - low * area >= area));
        before = upto;
    }
    memset(resizer->sums, 0, resizer->crop.width * sizeof *sums);
}

/* Floats are summed along the row first, and then in the output itself. */
static void resize_add_floats(const mercer_resizer *resizer, mercer_array out, mercer_array row,
                              size_t weight, bool first, bool last) {
    resize_edge right = resize_first_edge(resizer);
    for (size_t x = 0; x < out.cols; x++) {
        size_t pixel = right.pixel, part = right.part;
        resize_next_edge(&right);
        mercer_real sum = 0;
        for (; pixel < right.pixel; pixel++, part = 0)
            sum += mercer_get(row, 0, pixel) * (mercer_real)(out.cols - part);
        if (right.part)
            sum += mercer_get(row, 0, pixel) * (mercer_real)(right.part - part);
        sum = sum / (mercer_real)row.cols * (mercer_real)weight;
        sum += first ? 0 : mercer_get(out, 0, x);
        mercer_set(out, 0, x, last ? sum / (mercer_real)resizer->crop.height : sum);
    }
}

static void resize_add_row(const mercer_resizer *resizer, mercer_array row, size_t index) {
    const mercer_matrix *whole = &resizer->out;
    const mercer_array out = {whole->data, whole->rows, whole->cols, whole->stride, 1, whole->type};
    const size_t height = resizer->crop.height, bottom = (index + 1) * out.rows;
    if (row.cols == out.cols && height == out.rows) {
        memcpy(mercer_at(out, index, 0), row.data, row.cols * mercer_type_size(row.type));
        return;
    }
    for (size_t top = index * out.rows, y = top / height; top < bottom; y++) {
        const size_t weight = mercer_min(bottom, (y + 1) * height) - top;
        const bool first = top == y * height, last = top + weight == (y + 1) * height;
        if (out.type == MERCER_U8) {
            resize_add_bytes(resizer->sums, row.data, row.cols, (uint16_t)weight);
            if (last)
                resize_finish_bytes(resizer, mercer_at(out, y, 0));
        } else {
            resize_add_floats(resizer, mercer_rows(out, y, 1), row, weight, first, last);
        }
        top += weight;
    }
}

static bool resize_sides_fit(size_t width, size_t height) {
    return width > 0 && width <= RESIZE_MAX_SIDE && height > 0 && height <= RESIZE_MAX_SIDE;
}

mercer_status mercer_resizer_start(mercer_resizer *resizer, mercer_rectangle crop,
                                   mercer_matrix out, uint32_t *sums) {
    const bool bytes = out.type == MERCER_U8;
    out.stride = out.stride ? out.stride : out.cols;
    if (!resizer || !out.data || out.stride < out.cols || (bytes && !sums) ||
        !resize_sides_fit(crop.width, crop.height) || !resize_sides_fit(out.cols, out.rows) ||
        !(bytes || out.type == MERCER_F32 || out.type == MERCER_WIDE))
        return MERCER_ERROR_ARGUMENT;
    if (bytes)
        memset(sums, 0, crop.width * sizeof *sums);
    *resizer = (mercer_resizer){crop, out, sums, 0};
    return MERCER_OK;
}

bool mercer_resizer_push(mercer_resizer *resizer, const void *row) {
    const mercer_rectangle crop = resizer->crop;
    if (resizer->next_row == crop.top + crop.height)
        return true;
    if (resizer->next_row >= crop.top) {
        const mercer_array source = mercer_dense(row, 1, crop.left + crop.width, resizer->out.type);
        resize_add_row(resizer,
                       mercer_dense(mercer_at(source, 0, crop.left), 1, crop.width, source.type),
                       resizer->next_row - crop.top);
    }
    return ++resizer->next_row == crop.top + crop.height;
}

typedef struct {
    mercer_view image;
    mercer_matrix out;
} resize_call;

static void resize_body(mercer_job *job, void *argument) {
    const resize_call *call = argument;
    const mercer_array image = mercer_input(job, call->image, "the image");
    const mercer_array out = mercer_input(job, mercer_view_of(call->out), "the output");
    if (image.type != out.type)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the image is %s but the output is %s",
                    mercer_type_name(image.type), mercer_type_name(out.type));
    if (!resize_sides_fit(image.cols, image.rows) || !resize_sides_fit(out.cols, out.rows))
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "a side of an image is over the limit of %zu",
                    (size_t)RESIZE_MAX_SIDE);
    uint32_t *sums = mercer_take(job, image.cols, sizeof *sums);
    const mercer_rectangle whole = {0, 0, image.cols, image.rows};
    mercer_resizer resizer;
    if (mercer_live(job) && mercer_resizer_start(&resizer, whole, call->out, sums) == MERCER_OK)
        for (size_t y = 0; y < image.rows; y++)
            mercer_resizer_push(&resizer, mercer_at(image, y, 0));
}

mercer_status mercer_resize(mercer_context *context, mercer_view image, mercer_matrix out) {
    resize_call call = {image, out};
    return mercer_run(context, resize_body, &call);
}
