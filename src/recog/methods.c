/* The method table, and the running of its rows. */
#include "recog/beyond.h"
#include "recog/stages.h"

enum {
    TRAITS_ANY = MERCER_TAKES_DIM | MERCER_TAKES_METRIC,
    TRAITS_VECTOR = TRAITS_ANY | MERCER_TAKES_FEATURES | MERCER_TAKES_NORMALIZE,
    TRAITS_IMAGE = TRAITS_ANY | MERCER_NEEDS_IMAGES,
    TRAITS_KERNEL = MERCER_TAKES_KERNEL | MERCER_TAKES_NORMALIZE | MERCER_TAKES_LANDMARKS,
    TRAITS_U2D = TRAITS_IMAGE | MERCER_TAKES_SIDE,
    TRAITS_B2D = TRAITS_IMAGE | MERCER_TAKES_DIM2D,
    TRAITS_B2D_KERNEL = TRAITS_B2D | TRAITS_KERNEL | MERCER_TAKES_SIGMA_COLUMNS,
    TRAITS_ENRICHED = TRAITS_IMAGE | MERCER_TAKES_ALPHA,
    TRAITS_SUPERVISED = TRAITS_VECTOR | MERCER_NEEDS_LABELS | MERCER_TAKES_RIDGE
};

// clang-format off
const mercer_method mercer_methods[] = {
    {"pca", TRAITS_VECTOR, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_pca}},
    {"kpca", TRAITS_VECTOR | TRAITS_KERNEL, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_kpca}},
    {"u2d-pca", TRAITS_U2D, MERCER_METRIC_EUCLIDEAN, 8, MERCER_NESTING_COLUMNS,
     {mercer_stage_side}},
    {"u2d-kpca", TRAITS_U2D | TRAITS_KERNEL, MERCER_METRIC_EUCLIDEAN, 8, MERCER_NESTING_COLUMNS,
     {mercer_stage_side}},
    {"b2d-pca-1", TRAITS_B2D, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_HALVES,
     {mercer_stage_rows, mercer_stage_part, mercer_stage_columns, mercer_stage_part,
      mercer_stage_join}},
    {"b2d-pca-2", TRAITS_B2D, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_rows, mercer_stage_columns, mercer_stage_join, mercer_stage_pca}},
    {"b2d-kpca-1", TRAITS_B2D_KERNEL, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_HALVES,
     {mercer_stage_rows, mercer_stage_part, mercer_stage_columns, mercer_stage_part,
      mercer_stage_join}},
    {"b2d-kpca-2", TRAITS_B2D_KERNEL, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_rows, mercer_stage_columns, mercer_stage_join, mercer_stage_pca}},
    {"2d2pca", TRAITS_IMAGE, MERCER_METRIC_EUCLIDEAN, 10, MERCER_NESTING_CORNER,
     {mercer_stage_both_sides}},
    {"pc2a", TRAITS_ENRICHED, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_combine, mercer_stage_pca}},
    {"epc2a", TRAITS_ENRICHED | MERCER_TAKES_BETA, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_combine, mercer_stage_pca}},
    {"spca", TRAITS_ENRICHED | MERCER_TAKES_POWER, MERCER_METRIC_EUCLIDEAN, 50, MERCER_NESTING_PREFIX,
     {mercer_stage_perturb, mercer_stage_pca}},
    {"fisher", TRAITS_SUPERVISED, MERCER_METRIC_EUCLIDEAN, 0, MERCER_NESTING_PREFIX,
     {mercer_stage_fisher}},
    {"kfd", (TRAITS_SUPERVISED & ~MERCER_TAKES_DIM) | TRAITS_KERNEL, MERCER_METRIC_COSINE, 0,
     MERCER_NESTING_NONE, {mercer_stage_kfd}},
    {"ica", TRAITS_VECTOR | MERCER_TAKES_SEED, MERCER_METRIC_COSINE, 50, MERCER_NESTING_NONE,
     {mercer_stage_ica}},
    {"auto", MERCER_CHOOSES | MERCER_NEEDS_LABELS | MERCER_TAKES_FEATURES | MERCER_TAKES_LANDMARKS,
     MERCER_METRIC_DEFAULT, 0, MERCER_NESTING_NONE, {mercer_stage_auto}},
    {0}};
// clang-format on

const mercer_method *mercer_method_named(const char *name) {
    for (const mercer_method *method = mercer_methods; method->name; method++)
        if (strcmp(method->name, name) == 0)
            return method;
    return NULL;
}

void mercer_append_step(mercer_fitting *fitting, const mercer_step *step, mercer_batch output) {
    fitting->chain.steps[fitting->chain.count++] = *step;
    fitting->current.batch = output;
}

void mercer_apply_step(mercer_job *job, mercer_fitting *fitting, const mercer_step *step) {
    if (step->forks)
        fitting->aside = fitting->current.batch;
    const mercer_batch in = step->forks ? fitting->input : fitting->current.batch;
    mercer_append_step(
        fitting, step,
        mercer_step_apply(job, step, in, fitting->chain.precision, fitting->novelty));
}

static void require_variety(mercer_job *job, mercer_array samples) {
    if (samples.rows < 2)
        mercer_fail(job, MERCER_ERROR_DATA, "a fit needs at least two samples, and there is one");
    if (!mercer_live(job))
        return;
    const size_t bytes = samples.cols * mercer_type_size(samples.type);
    for (size_t i = 1; i < samples.rows; i++)
        if (memcmp(samples.data, mercer_at(samples, i, 0), bytes) != 0)
            return;
    mercer_fail(job, MERCER_ERROR_DATA, "the images do not vary: all %zu samples are identical",
                samples.rows);
}

static void start_calibration(mercer_job *job, mercer_fitting *fitting) {
    const size_t rows = fitting->input.values.rows;
    fitting->calibrating = true;
    fitting->novelty = mercer_take(job, rows, sizeof *fitting->novelty);
    fitting->strangers = mercer_take(job, rows, sizeof *fitting->strangers);
    for (size_t i = 0; i < rows && mercer_live(job); i++) {
        fitting->novelty[i] = 0;
        fitting->strangers[i] = (struct mercer_stranger){-1, 0};
    }
}

void mercer_fit_chain(mercer_job *job, const mercer_fit_options *options,
                      const mercer_labelled *samples, bool calibrating, mercer_fitting *fitting) {
    mercer_fit_options resolved;
    const mercer_method *method = mercer_options_resolve(job, options, samples, &resolved);
    /* A lone image can be fitted only together with its mirror image. */
    if (method->traits & MERCER_CHOOSES && samples->batch.values.rows == 1 && samples->batch.width)
        resolved.mirror = true;
    const mercer_labelled start = *samples; /* which may lie within `fitting` */
    *fitting = (mercer_fitting){.options = resolved, .input = start.batch, .current = start};
    fitting->chain.precision = resolved.precision;

    if (resolved.mirror)
        mercer_stage_mirror(job, fitting);
    require_variety(job, fitting->input.values);
    if (calibrating)
        start_calibration(job, fitting);
    if (resolved.features > MERCER_FEATURES_PIXELS && mercer_ok(job))
        mercer_stage_front(job, fitting);
    for (size_t i = 0; i < MERCER_MAX_STAGES && method->stages[i] && mercer_ok(job); i++)
        method->stages[i](job, fitting);
}

mercer_batch mercer_apply_fixed(mercer_job *job, mercer_fit_options *resolved, mercer_batch batch) {
    const mercer_method *method = mercer_method_named(resolved->method);
    if (resolved->mirror || method->traits & MERCER_CHOOSES || !mercer_ok(job))
        return batch;
    mercer_fitting fitting = {.options = *resolved, .input = batch, .current = {batch, NULL, 0}};
    fitting.chain.precision = resolved->precision;
    if (resolved->features > MERCER_FEATURES_PIXELS) {
        mercer_stage_front(job, &fitting);
        resolved->features = 0;
    } else if (method->traits & MERCER_TAKES_ALPHA) {
        method->stages[0](job, &fitting);
        resolved->method = "pca";
        resolved->alpha = resolved->beta = resolved->power = 0;
    }
    return fitting.current.batch;
}

mercer_batch mercer_features_at(mercer_job *job, const mercer_fitting *fitting,
                                mercer_batch features, size_t dim) {
    const mercer_nesting nesting = mercer_method_named(fitting->options.method)->nesting;
    const mercer_array all = features.values;
    if (dim == 0 || dim >= fitting->options.dim || nesting == MERCER_NESTING_NONE ||
        !mercer_ok(job))
        return features;
    if (nesting == MERCER_NESTING_PREFIX)
        return mercer_batch_of(mercer_cols(all, 0, dim), 0, 0);
    if (nesting == MERCER_NESTING_HALVES) {
        const size_t split = fitting->aside.values.cols;
        const mercer_array first = mercer_cols(all, 0, mercer_min(dim, split));
        const mercer_array second = mercer_cols(all, split, mercer_min(dim, all.cols - split));
        const mercer_array out =
            mercer_take_array(job, all.rows, first.cols + second.cols, all.type);
        mercer_join(job, first, second, out);
        return mercer_batch_of(out, 0, 0);
    }
    const size_t width = mercer_min(dim, features.width);
    const size_t height =
        nesting == MERCER_NESTING_CORNER ? mercer_min(dim, features.height) : features.height;
    const mercer_batch out =
        mercer_batch_of(mercer_take_array(job, all.rows, width * height, all.type), width, height);
    for (size_t i = 0; i < all.rows && mercer_live(job); i++)
        mercer_copy(job, mercer_image_at(out, i),
                    mercer_slice(mercer_image_at(features, i), 0, 0, height, width));
    return out;
}
