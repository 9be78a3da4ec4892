#include "platform/operations.h"

#include <string.h>

static mercer_view points(const inputs *in) {
    return (mercer_view){in->points, ORDER, PIXELS, 0, MERCER_F64};
}

static mercer_view square(const double entries[ORDER][ORDER]) {
    return (mercer_view){entries, ORDER, ORDER, 0, MERCER_F64};
}

static mercer_matrix numbers(outputs *out, size_t rows, size_t cols) {
    return (mercer_matrix){out->numbers, rows, cols, 0, MERCER_F64};
}

/* ---- Gram matrices ---- */

static mercer_status gram(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_gram(context, NULL, points(in), numbers(out, ORDER, ORDER));
}

static mercer_status gram_lower(mercer_context *context, const inputs *in, outputs *out) {
    const mercer_kernel kernel = {.type = MERCER_KERNEL_POLY, .normalize = MERCER_NORMALIZE_UNIT};
    return mercer_gram_lower(context, &kernel, inputs_samples(in).values,
                             numbers(out, SAMPLES, SAMPLES));
}

static mercer_status gram_cross(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_gram_cross(context, NULL, inputs_probes(in), inputs_samples(in).values,
                             numbers(out, PROBES, SAMPLES));
}

static mercer_status kernel_resolve(mercer_context *context, const inputs *in, outputs *out) {
    mercer_kernel kernel = {0};
    const mercer_status status = mercer_kernel_resolve(context, &kernel, points(in));
    out->numbers[0] = kernel.sigma;
    return status;
}

static mercer_status centre(mercer_context *context, const inputs *in, outputs *out) {
    memcpy(out->numbers, in->symmetric, sizeof in->symmetric);
    return mercer_centre(context, numbers(out, ORDER, ORDER), NULL);
}

static mercer_status gallery_pack(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_gallery_pack(context, NULL, inputs_samples(in).values, MERCER_F64, &out->gallery);
}

static mercer_status gram_gallery(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_gram_gallery(context, inputs_probes(in), &in->gallery,
                               numbers(out, PROBES, SAMPLES));
}

static mercer_status nearest(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_nearest(context, inputs_probes(in), inputs_samples(in).values, PAIRS,
                          out->neighbours);
}

static mercer_status resize(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_resize(context, points(in), numbers(out, HEIGHT, WIDTH));
}

/* ---- Eigenproblems ---- */

static mercer_eigenpairs pairs_in(outputs *out) {
    return (mercer_eigenpairs){.k = PAIRS,
                               .values = out->numbers,
                               .vectors = {out->numbers + PAIRS, ORDER, PAIRS, 0, MERCER_F64}};
}

static mercer_status solve(mercer_context *context, const inputs *in, outputs *out,
                           mercer_solver solver) {
    const mercer_eigen_options options = {.solver = solver};
    mercer_eigenpairs pairs = pairs_in(out);
    return mercer_eigen(context, &options, square(in->symmetric), &pairs);
}

static mercer_status jacobi(mercer_context *context, const inputs *in, outputs *out) {
    return solve(context, in, out, MERCER_SOLVER_JACOBI);
}

static mercer_status dense(mercer_context *context, const inputs *in, outputs *out) {
    return solve(context, in, out, MERCER_SOLVER_DENSE);
}

static mercer_status lanczos(mercer_context *context, const inputs *in, outputs *out) {
    return solve(context, in, out, MERCER_SOLVER_LANCZOS);
}

static bool multiply(void *user, mercer_view in, mercer_matrix out) {
    const inputs *matrices = user;
    for (size_t row = 0; row < in.rows; row++) {
        const double *vector = (const double *)in.data + row * (in.stride ? in.stride : in.cols);
        double *product = (double *)out.data + row * (out.stride ? out.stride : out.cols);
        for (size_t i = 0; i < ORDER; i++) {
            product[i] = 0;
            for (size_t j = 0; j < ORDER; j++)
                product[i] += matrices->symmetric[i][j] * vector[j];
        }
    }
    return true;
}

static mercer_status eigen_operator(mercer_context *context, const inputs *in, outputs *out) {
    const mercer_operator a = {ORDER, MERCER_F64, multiply, (void *)in};
    mercer_eigenpairs pairs = pairs_in(out);
    return mercer_eigen_operator(context, NULL, &a, &pairs);
}

static mercer_status eigen_general(mercer_context *context, const inputs *in, outputs *out) {
    mercer_eigenpairs pairs = pairs_in(out);
    return mercer_eigen_general(context, NULL, square(in->symmetric), square(in->definite), &pairs);
}

const operation matrix_operations[] = {{"gram", gram},
                                       {"gram_lower", gram_lower},
                                       {"gram_cross", gram_cross},
                                       {"kernel_resolve", kernel_resolve},
                                       {"centre", centre},
                                       {"gallery_pack", gallery_pack},
                                       {"gram_gallery", gram_gallery},
                                       {"nearest", nearest},
                                       {"resize", resize},
                                       {"eigen (Jacobi)", jacobi},
                                       {"eigen (dense)", dense},
                                       {"eigen (Lanczos)", lanczos},
                                       {"eigen_operator", eigen_operator},
                                       {"eigen_general", eigen_general},
                                       {NULL, NULL}};

/* ---- Recognition ---- */

static mercer_status fit(mercer_context *context, const inputs *in, outputs *out) {
    const mercer_samples samples = inputs_samples(in);
    return mercer_fit(context, &in->options, &samples, &out->model);
}

static mercer_status predict(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_predict(context, &in->model, NULL, inputs_probes(in), out->matches);
}

static mercer_status transform(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_transform(context, &in->model, inputs_probes(in),
                            numbers(out, PROBES, in->features.cols));
}

static mercer_status reconstruct(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_reconstruct(context, &in->model, mercer_view_of(in->features),
                              numbers(out, PROBES, PIXELS));
}

static mercer_status enroll(mercer_context *context, const inputs *in, outputs *out) {
    const char *const label = "Flo";
    mercer_samples newcomer = {inputs_probes(in), WIDTH, HEIGHT, &label};
    newcomer.values.rows = 1;
    return mercer_enroll(context, &in->model, &newcomer, &out->model);
}

static mercer_status remove_class(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_remove(context, &in->model, in->labels[0], &out->model);
}

static mercer_status export_model(mercer_context *context, const inputs *in, outputs *out) {
    return mercer_export(context, &in->model, &out->model);
}

static mercer_status evaluate(mercer_context *context, const inputs *in, outputs *out,
                              mercer_protocol protocol) {
    const mercer_samples samples = inputs_samples(in);
    mercer_score score = {0};
    const mercer_status status =
        mercer_evaluate(context, &in->options, &samples, &protocol, &score, 1);
    out->numbers[0] = (double)score.errors;
    out->numbers[1] = score.mean_distance;
    return status;
}

static mercer_status kfold(mercer_context *context, const inputs *in, outputs *out) {
    return evaluate(context, in, out, (mercer_protocol){.type = MERCER_PROTOCOL_KFOLD, .count = 2});
}

static mercer_status leave_one_out(mercer_context *context, const inputs *in, outputs *out) {
    return evaluate(context, in, out, (mercer_protocol){.type = MERCER_PROTOCOL_LOO});
}

const operation model_operations[] = {{"fit", fit},
                                      {"predict", predict},
                                      {"transform", transform},
                                      {"reconstruct", reconstruct},
                                      {"enroll", enroll},
                                      {"remove", remove_class},
                                      {"export", export_model},
                                      {"evaluate (k-fold)", kfold},
                                      {"evaluate (leave one out)", leave_one_out},
                                      {NULL, NULL}};
