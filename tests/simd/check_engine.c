/* Whole Gram matrices with tiny blocks, so that small sizes fall either side of every tile and
 * block edge. */
#include "core/context.h"
#include "simd/checks.h"
#include "support/reference.h"

static const mercer_kernel engine_kernels[] = {
    {.type = MERCER_KERNEL_LINEAR},
    {.type = MERCER_KERNEL_DISTANCE},
    {.type = MERCER_KERNEL_GAUSSIAN},
    {.type = MERCER_KERNEL_GAUSSIAN, .gamma = 2, .normalize = MERCER_NORMALIZE_UNIT},
    {.type = MERCER_KERNEL_GAUSSIAN, .gamma = 1, .normalize = MERCER_NORMALIZE_ZSCORE},
    {.type = MERCER_KERNEL_POLY, .degree = 2, .coef0 = 1, .gamma = REAL(0.01)},
    {.type = MERCER_KERNEL_POLY, .normalize = MERCER_NORMALIZE_UNIT},
    {.type = MERCER_KERNEL_POLY, .normalize = MERCER_NORMALIZE_ZSCORE},
};

static void check_triangles(mercer_matrix out, bool full) {
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = i + 1; j < out.cols; j++)
            CHECK(full ? entry_at(out, i, j) == entry_at(out, j, i) : isnan(entry_at(out, i, j)),
                  "upper entry %zu, %zu", i, j);
}

static void check_matrix(mercer_context *context, mercer_kernel kernel, mercer_matrix x,
                         mercer_matrix y, mercer_type precision, bool lower) {
    const mercer_matrix out = guarded_matrix(x.rows, y.rows, 3, precision);
    if (kernel.type == MERCER_KERNEL_GAUSSIAN && kernel.gamma == 0)
        kernel.gamma = 1 / (mercer_real)(x.cols * (x.type == MERCER_U8 ? 8192 : 1));
    mercer_kernel_resolve(context, &kernel, mercer_view_of(y));
    const mercer_status status =
        lower ? mercer_gram_lower(context, &kernel, mercer_view_of(x), out)
              : mercer_gram_cross(context, &kernel, mercer_view_of(x), mercer_view_of(y), out);
    const bool exact =
        x.type == MERCER_U8 && y.type == MERCER_U8 &&
        (kernel.type == MERCER_KERNEL_LINEAR || kernel.type == MERCER_KERNEL_DISTANCE);
    const double error = reference_error(&kernel, x, y, out, lower);
    CHECK(status == MERCER_OK && error <= (exact ? 0 : 80 * mercer_epsilon(precision)),
          "kernel %d, normalize %d, %zu x %zu x %zu, %s and %s to %s: error %g %s", kernel.type,
          kernel.normalize, x.rows, y.rows, x.cols, mercer_type_name(x.type),
          mercer_type_name(y.type), mercer_type_name(precision), error, context->message);
    if (x.data == y.data)
        check_triangles(out, !lower);
    for (size_t i = 0; i + 1 < out.rows; i++)
        CHECK(isnan(entry_at(out, i, out.cols)), "the output's padding was written");
    guarded_matrix_free(out);
}

/* Mostly one more or less than a multiple of 4, 6 or 16. */
static size_t edge_size(uint64_t *seed, size_t most) {
    static const size_t units[] = {1, 4, 6, 16};
    const size_t unit = units[random_below(seed, MERCER_COUNT(units))];
    return mercer_max(1, unit * (1 + random_below(seed, most / unit)) + random_below(seed, 3) - 1);
}

static void check_trial(mercer_context *context, mercer_type precision, size_t trial,
                        uint64_t *seed) {
    const mercer_type type = trial % 2 ? MERCER_U8 : precision;
    const mercer_type other =
        trial % 7 ? type : MERCER_U8 + (mercer_type)random_below(seed, MERCER_WIDE);
    const size_t length = 2 + edge_size(seed, type == MERCER_U8 ? 132 : 36);
    const mercer_matrix x = guarded_matrix(trial % 5 ? edge_size(seed, 26) : 2, length, 1, type);
    const mercer_matrix y =
        guarded_matrix(edge_size(seed, trial % 3 ? 20 : 100), length, trial % 4, other);
    fill_uniform(x, seed, 0, 1);
    fill_uniform(y, seed, 0, 1);
    const mercer_kernel kernel = engine_kernels[trial / 2 % MERCER_COUNT(engine_kernels)];
    check_matrix(context, kernel, x, y, precision, false);
    if (trial % 9 < 4)
        check_matrix(context, kernel, y, y, precision, trial % 9 < 2);
    guarded_matrix_free(x);
    guarded_matrix_free(y);
}

void check_engine(const mercer_variant *variant, mercer_type precision) {
    uint64_t seed = precision;
    mercer_context context = context_for(variant);
    mercer_profile profile = mercer_profile_default(mercer_this_cpu(), variant);
    context.internal.profile = &profile;
    for (size_t trial = 0; trial < 96; trial++) {
        profile.u8 = profile.f32 = profile.f64 = (mercer_blocking){
            .shape = trial / 16 % 2, .depth = 16, .rows = 8, .cols = 8, .direct_rows = 2};
        profile.u8.depth = 64;
        check_trial(&context, precision, trial, &seed);
    }
    mercer_context_release(&context);
}
