/* The public calls on Gram matrices. */
#include "gram/pairs.h"

static mercer_kernel resolve_for(mercer_job *job, const mercer_kernel *kernel,
                                 mercer_array samples) {
    return mercer_resolve(job, kernel ? *kernel : (mercer_kernel){0}, (mercer_points){samples, 1});
}

static void require_same_length(mercer_job *job, mercer_array x, mercer_array y) {
    if (x.cols != y.cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "the inputs' rows differ in length: %zu and %zu values", x.cols, y.cols);
}

static void require_pointer(mercer_job *job, const void *pointer, const char *name) {
    if (!pointer && !job->context->measure)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s is NULL", name);
}

typedef struct {
    const mercer_kernel *kernel;
    mercer_view x, y;
    mercer_matrix out;
    mercer_fill fill;
} gram_call;

static void gram_body(mercer_job *job, void *argument) {
    const gram_call *const call = argument;
    const mercer_array x = mercer_input(job, call->x, "x"), y = mercer_input(job, call->y, "y");
    require_same_length(job, x, y);
    const mercer_array out = mercer_output(job, call->out, x.rows, y.rows, "the output");
    if (!mercer_ok(job))
        return;
    const mercer_kernel kernel = resolve_for(job, call->kernel, y);
    mercer_kernel_matrix(job, &kernel, (mercer_points){x, 1}, (mercer_points){y, 1}, out,
                         call->fill);
}

mercer_status mercer_gram_cross(mercer_context *context, const mercer_kernel *kernel, mercer_view x,
                                mercer_view y, mercer_matrix out) {
    const bool same =
        x.data && x.data == y.data && x.rows == y.rows && x.stride == y.stride && x.type == y.type;
    gram_call call = {kernel, x, y, out, same ? MERCER_FILL_SYMMETRIC : MERCER_FILL_ALL};
    return mercer_run(context, gram_body, &call);
}

mercer_status mercer_gram(mercer_context *context, const mercer_kernel *kernel, mercer_view x,
                          mercer_matrix out) {
    gram_call call = {kernel, x, x, out, MERCER_FILL_SYMMETRIC};
    return mercer_run(context, gram_body, &call);
}

mercer_status mercer_gram_lower(mercer_context *context, const mercer_kernel *kernel, mercer_view x,
                                mercer_matrix out) {
    gram_call call = {kernel, x, x, out, MERCER_FILL_LOWER};
    return mercer_run(context, gram_body, &call);
}

typedef struct {
    mercer_kernel *kernel;
    mercer_view x;
} resolve_call;

static void resolve_body(mercer_job *job, void *argument) {
    const resolve_call *const call = argument;
    require_pointer(job, call->kernel, "the kernel");
    const mercer_kernel kernel = resolve_for(job, call->kernel, mercer_input(job, call->x, "x"));
    if (mercer_live(job))
        *call->kernel = kernel;
}

mercer_status mercer_kernel_resolve(mercer_context *context, mercer_kernel *kernel, mercer_view x) {
    resolve_call call = {kernel, x};
    return mercer_run(context, resolve_body, &call);
}

typedef struct {
    mercer_matrix gram;
    mercer_real *means;
} centre_call;

static void centre_body(mercer_job *job, void *argument) {
    const centre_call *const call = argument;
    const size_t n = call->gram.rows;
    const mercer_array gram = mercer_output(job, call->gram, n, n, "the Gram matrix");
    mercer_real *const means = call->means ? call->means : mercer_take(job, n, sizeof *means);
    mercer_row_means(job, gram, means);
    for (size_t i = 0; mercer_live(job) && i < n; i++)
        if (!isfinite(means[i]))
            mercer_fail(job, MERCER_ERROR_NOT_FINITE,
                        "the Gram matrix has a NaN or an infinity in row %zu (counting from 0)", i);
    mercer_centre_lower(job, gram, means);
    mercer_mirror(job, gram);
}

mercer_status mercer_centre(mercer_context *context, mercer_matrix gram, mercer_real *means) {
    centre_call call = {.gram = gram};
    call.means = means;
    return mercer_run(context, centre_body, &call);
}

typedef struct {
    mercer_view probes, gallery;
    size_t count;
    mercer_neighbour *out;
} nearest_call;

static void nearest_body(mercer_job *job, void *argument) {
    const nearest_call *const call = argument;
    const mercer_array probes = mercer_input(job, call->probes, "the probes");
    const mercer_array gallery = mercer_input(job, call->gallery, "the gallery");
    require_same_length(job, probes, gallery);
    require_pointer(job, call->out, "the output");
    if (!call->count || call->count > gallery.rows)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "count must be from 1 to the gallery's %zu rows",
                    gallery.rows);
    if (mercer_ok(job))
        mercer_find_nearest(job, probes, gallery, NULL, call->count, call->out);
}

mercer_status mercer_nearest(mercer_context *context, mercer_view probes, mercer_view gallery,
                             size_t count, mercer_neighbour *out) {
    nearest_call call = {probes, gallery, count, out};
    return mercer_run(context, nearest_body, &call);
}
