/* Checks a kernel's parameters and fills in its defaults. */
#include "gram/pairs.h"

mercer_real mercer_gamma(const mercer_kernel *kernel) {
    if (kernel->type != MERCER_KERNEL_GAUSSIAN || kernel->gamma != 0)
        return kernel->gamma;
    return REAL(0.5) / kernel->sigma / kernel->sigma;
}

static const char *kernel_fault(const mercer_kernel *kernel) {
    const bool poly = kernel->type == MERCER_KERNEL_POLY;
    const bool gaussian = kernel->type == MERCER_KERNEL_GAUSSIAN;
    if ((unsigned)kernel->type > MERCER_KERNEL_DISTANCE)
        return "the kernel must be linear, poly or gaussian";
    if ((unsigned)kernel->normalize > MERCER_NORMALIZE_ZSCORE)
        return "normalize must be none, unit or zscore";
    if (!poly && (kernel->degree || kernel->coef0 != 0))
        return "degree and coef0 apply only to the poly kernel";
    if (!gaussian && kernel->sigma != 0)
        return "sigma applies only to the gaussian kernel";
    if (!gaussian && !poly && kernel->gamma != 0)
        return "gamma applies only to the poly and gaussian kernels";
    if (kernel->sigma != 0 && kernel->gamma != 0)
        return "give gamma or sigma, not both";
    if (!isfinite(kernel->gamma) || !isfinite(kernel->sigma) || !isfinite(kernel->coef0))
        return "gamma, sigma and coef0 must be finite";
    return kernel->gamma < 0 || kernel->sigma < 0 ? "gamma and sigma must be positive" : NULL;
}

static bool rows_differ(mercer_array values) {
    const size_t size = values.cols * mercer_type_size(values.type);
    for (size_t i = 1; i < values.rows; i++)
        if (memcmp(values.data, mercer_at(values, i, 0), size) != 0)
            return true;
    return false;
}

/* The summed squared distances of the rows to `mean`. */
static mercer_real scatter_about(const mercer_job *job, mercer_array values,
                                 const mercer_real *mean) {
    enum { BAND = 32 };
    mercer_real sums[BAND] = {0}, total = 0;
    for (size_t i = 0; i < values.rows; i += BAND)
        mercer_dots(job->simd, MERCER_WIDE, sums, mean,
                    mercer_rows(values, i, mercer_min(BAND, values.rows - i)), true);
    for (size_t i = 0; i < BAND; i++)
        total += sums[i];
    return total;
}

/* The root mean squared distance of an operand's adjusted rows to their mean. */
static mercer_real adjusted_spread(mercer_job *job, const mercer_operand *operand,
                                   mercer_real *mean, mercer_array row) {
    const size_t count = operand->values.rows;
    const mercer_array centre = mercer_dense(mean, 1, row.cols, MERCER_WIDE);
    mercer_zero(job, centre);
    for (size_t i = 0; i < count; i++) {
        mercer_operand_read(job->simd, operand, i, 0, row);
        mercer_blend(job, centre, 1, row, 1 / (mercer_real)count);
    }
    mercer_real total = 0;
    for (size_t i = 0; i < count; i++) {
        mercer_operand_read(job->simd, operand, i, 0, row);
        mercer_dots(job->simd, MERCER_WIDE, &total, mean, row, true);
    }
    return REAL_MATH(sqrt)(total / (mercer_real)count);
}

static mercer_real plain_spread(mercer_job *job, mercer_array values, mercer_real *mean,
                                mercer_array row) {
    mercer_mean_row(job, values, mean);
    const mercer_real variance = scatter_about(job, values, mean) / (mercer_real)values.rows;
    if (variance > REAL_MIN / REAL_EPSILON && isfinite(variance))
        return REAL_MATH(sqrt)(variance);
    /* The squares are out of range, so the samples are scaled first. */
    mercer_real largest = 0;
    for (size_t i = 0; i < values.rows; i++) {
        const mercer_moments moments =
            mercer_reals(job, MERCER_WIDE)
                ->moments(mercer_at(values, i, 0), values.type, values.cols, 0, 1);
        largest = moments.largest > largest ? moments.largest : largest;
    }
    const mercer_real size = mercer_power_of_two(largest);
    const mercer_operand scaled = {values, MERCER_WIDE, {.scale = 1 / size}};
    return adjusted_spread(job, &scaled, mean, row) * size;
}

static mercer_real default_sigma(mercer_job *job, mercer_points points, mercer_normalize how) {
    const size_t mark = mercer_mark(job);
    const mercer_array values = mercer_contiguous(job, points.values);
    mercer_real *const mean = mercer_take(job, values.cols, sizeof *mean);
    const mercer_array row = mercer_take_array(job, 1, values.cols, MERCER_WIDE);
    mercer_real sigma = 0, noise = 0;
    if (how != MERCER_NORMALIZE_NONE) {
        const mercer_normalisers rows = mercer_normalisers_of(job, values, how);
        const mercer_operand unit = {values, MERCER_WIDE, {rows.centres, rows.scales, 1, NULL}};
        sigma = mercer_live(job) ? adjusted_spread(job, &unit, mean, row) : 0;
        noise = (8 + (mercer_real)values.rows / 4) * REAL_EPSILON;
    } else if (mercer_live(job)) {
        sigma = plain_spread(job, values, mean, row) * points.unit;
    }
    if (!isfinite(sigma)) {
        mercer_require_finite(job, values, "the input");
        mercer_fail(job, MERCER_ERROR_OVERFLOW, "the samples' spread overflows: scale them down");
    }
    if (mercer_live(job) && (sigma <= noise || !rows_differ(values)))
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the samples do not vary: they are identical%s, or there is only one, so no "
                    "sigma follows from them",
                    how == MERCER_NORMALIZE_NONE ? "" : " once normalised");
    mercer_release(job, mark);
    return mercer_live(job) ? sigma : 1;
}

mercer_kernel mercer_resolve(mercer_job *job, mercer_kernel kernel, mercer_points points) {
    if (kernel.type == MERCER_KERNEL_DEFAULT)
        kernel.type = MERCER_KERNEL_GAUSSIAN;
    if (kernel.normalize == MERCER_NORMALIZE_DEFAULT)
        kernel.normalize = MERCER_NORMALIZE_NONE;
    const char *const fault = kernel_fault(&kernel);
    if (fault)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s", fault);
    if (kernel.type == MERCER_KERNEL_POLY) {
        kernel.degree = kernel.degree ? kernel.degree : 3;
        kernel.gamma = kernel.gamma != 0 ? kernel.gamma : 1;
    }
    if (kernel.type == MERCER_KERNEL_GAUSSIAN && kernel.gamma == 0 && kernel.sigma == 0)
        kernel.sigma = default_sigma(job, points, kernel.normalize);
    return kernel;
}
