/* What prediction needs of gram.h, in little code and stack: a build without training has this file
 * in place of the engine. Nothing is packed, and distances are summed directly, so none cancels.
 * Operands have a column step of 1, and every fill is MERCER_FILL_ALL. */
#include "gram/neighbours.h"
#include "gram/pairs.h"

/* Values at a time, of a result or of a sample: whole vectors. */
enum { ROWS_BAND = MERCER_ALIGNMENT > 32 ? 16 : 8 };

/* A matrix of samples, read as (values - centre) * scale. */
typedef struct {
    const mercer_array *values;
    mercer_real centre, scale;
} rows_side;

typedef struct {
    rows_side x, y;
    mercer_normalize normalize;
    mercer_finish_function function;
    unsigned degree;
    mercer_real weight, offset; /* the function's argument is weight * sum + offset */
} rows_plan;

static void rows_normalise(mercer_job *job, const rows_plan *plan, rows_side *side, size_t row) {
    if (plan->normalize <= MERCER_NORMALIZE_NONE)
        return;
    const size_t mark = mercer_mark(job);
    const mercer_normalisers found =
        mercer_normalisers_of(job, mercer_rows(*side->values, row, 1), plan->normalize);
    if (mercer_live(job)) {
        side->centre = *found.centres;
        side->scale = *found.scales;
    }
    mercer_release(job, mark);
}

/* x_i . y_j, or |x_i - y_j|^2. */
static mercer_real rows_sum(const mercer_job *job, const rows_plan *plan, size_t i, size_t j) {
    const mercer_real_kernels *const kernels = mercer_reals(job, MERCER_WIDE);
    const rows_side *const x = &plan->x, *const y = &plan->y;
    const size_t length = y->values->cols;
    const bool distance = plan->function != MERCER_FINISH_POWER;
    const bool as_stored = x->centre == 0 && y->centre == 0;
    if (x->values->type == MERCER_U8 && y->values->type == MERCER_U8 && as_stored &&
        (!distance || x->scale == y->scale) && length <= MERCER_BYTE_RUN) {
        uint64_t exact = 0;
        job->simd->u8->dots(&exact, mercer_at(*x->values, i, 0), mercer_at(*y->values, j, 0), 0, 1,
                            length, distance);
        return (mercer_real)(uint32_t)exact * x->scale * y->scale;
    }

    mercer_real sum = 0;
    if (x->values->type == MERCER_WIDE && as_stored && x->scale == 1 && y->scale == 1) {
        kernels->dots(&sum, mercer_at(*x->values, i, 0), mercer_at(*y->values, j, 0),
                      y->values->type, 0, 1, length, distance);
        return sum;
    }

    mercer_real left[ROWS_BAND], right[ROWS_BAND];
    for (size_t k = 0; k < length; k += ROWS_BAND) {
        const size_t count = mercer_min(ROWS_BAND, length - k);
        const mercer_adjustment of_x = {&x->centre, &x->scale, 1, NULL};
        kernels->stage(left, 0, mercer_at(*x->values, i, k), 0, x->values->type, 1, count, &of_x);
        const void *other = mercer_at(*y->values, j, k);
        mercer_type type = y->values->type;
        if (y->centre != 0 || y->scale != 1) {
            const mercer_adjustment of_y = {&y->centre, &y->scale, 1, NULL};
            kernels->stage(right, 0, other, 0, type, 1, count, &of_y);
            other = right;
            type = MERCER_WIDE;
        }
        kernels->dots(&sum, left, other, type, 0, 1, count, distance);
    }
    return sum;
}

MERCER_NOINLINE static void rows_finish(const mercer_job *job, const rows_plan *plan,
                                        mercer_real *values, size_t count) {
    const mercer_finish finish = {.function = plan->function,
                                  .degree = plan->degree,
                                  .scale = plan->weight,
                                  .offset = plan->offset,
                                  .sums = values,
                                  .out = values,
                                  .rows = 1,
                                  .cols = count,
                                  .reach = ROWS_BAND};
    mercer_reals(job, MERCER_WIDE)->finish(&finish);
}

/* out = f(x y^T) + keep * out. */
static void rows_store(mercer_job *job, rows_plan *plan, mercer_real keep, const mercer_array *out,
                       mercer_fill fill) {
    if (fill != MERCER_FILL_ALL || plan->x.values->col_step != 1 || plan->y.values->col_step != 1)
        mercer_fail(job, MERCER_ERROR_UNSUPPORTED, "this needs a build with training");
    if (job->dry)
        rows_normalise(job, plan, &plan->x, 0);
    mercer_real values[ROWS_BAND] = {0};
    for (size_t i = 0; i < out->rows && mercer_live(job); i++) {
        rows_normalise(job, plan, &plan->x, i);
        for (size_t first = 0; first < out->cols; first += ROWS_BAND) {
            const size_t count = mercer_min(ROWS_BAND, out->cols - first);
            for (size_t j = 0; j < count; j++) {
                rows_normalise(job, plan, &plan->y, first + j);
                values[j] = rows_sum(job, plan, i, first + j);
            }
            rows_finish(job, plan, values, count);
            for (size_t j = 0; j < count; j++) {
                const mercer_real kept = keep != 0 ? keep * mercer_get(*out, i, first + j) : 0;
                mercer_set(*out, i, first + j, values[j] + kept);
            }
        }
    }
}

void mercer_product(mercer_job *job, mercer_real alpha, mercer_array x, mercer_array y,
                    mercer_real beta, mercer_array out, mercer_fill fill) {
    rows_plan plan = {{&x, 0, 1}, {&y, 0, 1}, MERCER_NORMALIZE_NONE, MERCER_FINISH_POWER, 1,
                      alpha,      0};
    rows_store(job, &plan, beta, &out, fill);
}

/* A value that overflows stays infinite, and prediction finds it in the features. */
void mercer_kernel_matrix(mercer_job *job, const mercer_kernel *resolved, mercer_points x,
                          mercer_points y, mercer_array out, mercer_fill fill) {
    const bool normalised = resolved->normalize > MERCER_NORMALIZE_NONE;
    const mercer_real unit = normalised ? 1 : y.unit;
    rows_plan plan = {.x = {&x.values, 0, x.unit / y.unit},
                      .y = {&y.values, 0, 1},
                      .normalize = resolved->normalize,
                      .function = MERCER_FINISH_POWER,
                      .degree = 1,
                      .weight = unit * unit};
    if (resolved->type == MERCER_KERNEL_POLY) {
        plan.degree = resolved->degree;
        plan.weight *= resolved->gamma;
        plan.offset = resolved->coef0;
    } else if (resolved->type == MERCER_KERNEL_DISTANCE) {
        plan.function = MERCER_FINISH_DISTANCE;
    } else if (resolved->type == MERCER_KERNEL_GAUSSIAN) {
        /* Samples of an extreme scale are brought to that of sigma, where their squares fit. */
        mercer_real root = unit * mercer_root_gamma(resolved);
        if (!normalised && y.values.type != MERCER_U8 && (root < REAL(1e-6) || root > REAL(1e6))) {
            plan.y.scale = mercer_power_of_two(root);
            plan.x.scale *= plan.y.scale;
            root /= plan.y.scale;
        }
        plan.function = MERCER_FINISH_EXP;
        plan.weight = root * root < REAL_MAX ? -root * root : -REAL_MAX;
    }
    rows_store(job, &plan, 0, &out, fill);
}

void mercer_find_nearest(mercer_job *job, mercer_array probes, mercer_array gallery,
                         const uint32_t *groups, size_t count, mercer_neighbour *out) {
    const rows_plan plan = {
        .x = {&probes, 0, 1}, .y = {&gallery, 0, 1}, .function = MERCER_FINISH_DISTANCE};
    for (size_t i = 0; i < probes.rows && count > 0 && mercer_live(job); i++, out += count) {
        for (size_t k = 0; k < count; k++)
            out[k] = (mercer_neighbour){MERCER_NONE, (mercer_real)INFINITY};
        for (size_t j = 0; j < gallery.rows; j++) {
            const mercer_real distance = rows_sum(job, &plan, i, j);
            if (isfinite(distance))
                mercer_offer((mercer_neighbour_list){out, count, groups}, j, distance);
        }
        for (size_t k = 0; k < count; k++)
            out[k].distance = REAL_MATH(sqrt)(out[k].distance);
    }
}
