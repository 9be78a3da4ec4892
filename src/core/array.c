/* Checks callers' matrices, and takes memory for the library's own. */
#include "core/array.h"

static const char *view_fault(const mercer_job *job, mercer_array a) {
    if (a.type < MERCER_U8 || a.type > MERCER_F64)
        return "has no element type: set u8, f32 or f64";
    if (!a.rows || !a.cols)
        return "is empty";
    if (a.row_step < a.cols)
        return "has a stride shorter than its rows";
    if (mercer_times(mercer_times(a.rows, a.row_step), mercer_type_size(a.type)) > SIZE_MAX / 2)
        return "is too large to address";
    return a.data || job->context->measure ? NULL : "has no data";
}

mercer_array mercer_input(mercer_job *job, mercer_view view, const char *name) {
    mercer_array a = mercer_dense(view.data, view.rows, view.cols, view.type);
    if (view.stride)
        a.row_step = view.stride;
    const char *const fault = view_fault(job, a);
    if (fault)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s %s", name, fault);
    else if (a.type > MERCER_WIDE)
        mercer_fail(job, MERCER_ERROR_UNSUPPORTED, "%s is f64, which this build leaves out", name);
    else
        return a;
    /* A harmless shape, for the rest of the failed job. */
    return mercer_dense(NULL, 1, 1, MERCER_F32);
}

mercer_array mercer_output(mercer_job *job, mercer_matrix matrix, size_t rows, size_t cols,
                           const char *name) {
    const mercer_array a = mercer_input(job, mercer_view_of(matrix), name);
    if (a.type == MERCER_U8)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s must be f32 or f64", name);
    if (a.rows != rows || a.cols != cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s must be %zu x %zu, not %zu x %zu", name, rows,
                    cols, a.rows, a.cols);
    return mercer_ok(job) ? a : mercer_dense(NULL, rows, cols, MERCER_F32);
}

mercer_array mercer_take_array(mercer_job *job, size_t rows, size_t cols, mercer_type type) {
    const void *const data = mercer_take(job, mercer_times(rows, cols), mercer_type_size(type));
    return mercer_dense(data, rows, cols, type);
}

mercer_array mercer_take_padded(mercer_job *job, size_t rows, size_t cols, mercer_type type) {
    const size_t line = MERCER_ALIGNMENT / mercer_type_size(type);
    size_t lines = mercer_ceil_div(cols, line);
    if (lines % 8 == 0) /* such rows would share a few cache sets */
        lines++;
    return mercer_cols(mercer_take_array(job, rows, mercer_times(lines, line), type), 0, cols);
}
