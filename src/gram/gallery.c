/* A gallery is one side of a kernel matrix, prepared and packed in a buffer of its own. */
#include "gram/pairs.h"

typedef struct {
    const void *self; /* it holds pointers into itself, so a moved copy is refused */
    const mercer_variant *simd;
    mercer_pairs pairs;
    mercer_packed packed;
} gallery_header;

typedef struct {
    const mercer_kernel *kernel;
    mercer_view y;
    mercer_type precision;
    mercer_buffer *gallery;
    void *reserved;
} gallery_pack_call;

static gallery_header fill_gallery(mercer_job *store, const mercer_kernel *kernel, mercer_array y,
                                   mercer_type precision) {
    const mercer_array copy = mercer_take_padded(store, y.rows, y.cols, y.type);
    mercer_copy(store, copy, y);
    mercer_require_finite(store, copy, "y");
    const mercer_points many = {mercer_dense(NULL, SIZE_MAX, y.cols, y.type), 1};
    gallery_header header = {.simd = store->simd};
    mercer_pairs_prepare_y(store, &header.pairs, kernel, many, (mercer_points){copy, 1}, precision);
    header.packed = mercer_engine_pack(store, header.pairs.y.operand, header.pairs.type);
    return header;
}

static void gallery_pack_body(mercer_job *job, void *argument) {
    gallery_pack_call *const call = argument;
    const mercer_array y = mercer_input(job, call->y, "y");
    const mercer_type precision = call->precision ? call->precision : MERCER_WIDE;
    if (precision < MERCER_F32 || precision > MERCER_WIDE)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "the precision must be f32, or f64 if this build has it");
    const mercer_kernel kernel = mercer_resolve(
        job, call->kernel ? *call->kernel : (mercer_kernel){0}, (mercer_points){y, 1});
    if (!mercer_ok(job))
        return;
    mercer_job store = mercer_side_job(job);
    store.thrift = MERCER_THRIFT_NONE; /* so that the size is the same at every level */
    fill_gallery(&store, &kernel, y, precision);
    const size_t size = mercer_plus(store.peak, sizeof(gallery_header) + MERCER_ALIGNMENT);
    gallery_header *const header = call->reserved = mercer_buffer_reserve(job, call->gallery, size);
    if (!header)
        return;
    mercer_job_place(&store, mercer_align(header + 1), store.peak);
    *header = fill_gallery(&store, &kernel, y, precision);
    header->self = mercer_ok(&store) ? header : NULL;
    mercer_job_place(&store, store.memory, store.capacity); /* the memory is the caller's again */
    job->status = store.status;
}

mercer_status mercer_gallery_pack(mercer_context *context, const mercer_kernel *kernel,
                                  mercer_view y, mercer_type precision, mercer_buffer *gallery) {
    gallery_pack_call call = {kernel, y, precision, gallery, NULL};
    const mercer_status status = mercer_run(context, gallery_pack_body, &call);
    if (status != MERCER_OK && call.reserved)
        mercer_buffer_free(context, gallery);
    return status;
}

typedef struct {
    mercer_view x;
    const mercer_buffer *gallery;
    mercer_matrix out;
} gallery_call;

static const gallery_header *open_gallery(mercer_job *job, const mercer_buffer *gallery,
                                          mercer_array x) {
    const gallery_header *const header = gallery ? gallery->data : NULL;
    if (!header || gallery->size < sizeof *header || header->self != header) {
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "the gallery is not as mercer_gallery_pack() left it");
        return NULL;
    }
    const mercer_array y = header->pairs.y.operand.values;
    if (header->simd != job->simd)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the gallery was packed for %s, not %s",
                    header->simd->name, job->simd->name);
    if (x.type != y.type || x.cols != y.cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "x must have the gallery's rows of %zu %s values",
                    y.cols, mercer_type_name(y.type));
    return header;
}

static void gallery_body(mercer_job *job, void *argument) {
    const gallery_call *const call = argument;
    const mercer_array x = mercer_input(job, call->x, "x");
    const gallery_header *const header = open_gallery(job, call->gallery, x);
    if (!header)
        return;
    mercer_pairs pairs = header->pairs;
    const mercer_array y = pairs.y.operand.values;
    const mercer_array out = mercer_output(job, call->out, x.rows, y.rows, "the output");
    if (out.type != pairs.precision)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the output must have the gallery's precision, %s",
                    mercer_type_name(pairs.precision));
    if (!mercer_ok(job))
        return;
    /* The direct path is faster for a few rows, unless it would have to normalise y again. */
    if (x.rows <= header->packed.blocking.direct_rows &&
        pairs.kernel.normalize == MERCER_NORMALIZE_NONE) {
        mercer_kernel_matrix(job, &pairs.kernel, (mercer_points){x, 1}, (mercer_points){y, 1}, out,
                             MERCER_FILL_ALL);
        return;
    }
    pairs.packed = &header->packed;
    mercer_pairs_prepare_x(job, &pairs, x);
    mercer_pairs_store(job, &pairs, 0, 0, out, MERCER_FILL_ALL);
}

mercer_status mercer_gram_gallery(mercer_context *context, mercer_view x,
                                  const mercer_buffer *gallery, mercer_matrix out) {
    gallery_call call = {x, gallery, out};
    return mercer_run(context, gallery_body, &call);
}
