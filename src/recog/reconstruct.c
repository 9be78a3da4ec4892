/* Maps features back to samples: the mean sample, plus a linear map of the features' distance from
 * their mean. All that is needed comes from the model's samples, so a fit spends nothing on it. */
#include "recog/model.h"
#include "recog/stages.h"

/* Whether the step is a projection on orthonormal vectors, or a join. */
static bool step_reverses(const mercer_step *step) {
    return step->kind == MERCER_STEP_JOIN ||
           (step->kind <= MERCER_STEP_KERNEL && step->novelty == MERCER_NOVELTY_RESIDUAL &&
            step->kernel.type <= MERCER_KERNEL_LINEAR &&
            step->kernel.normalize <= MERCER_NORMALIZE_NONE);
}

/* The transpose of a step, without its centring. `shape` is that of the step's input. */
static mercer_batch reverse_step(mercer_job *job, const mercer_step *step, mercer_array features,
                                 mercer_batch shape) {
    const size_t rows = features.rows;
    const mercer_batch out = mercer_batch_of(
        mercer_take_array(job, rows, shape.values.cols, features.type), shape.width, shape.height);
    const mercer_array weights = mercer_rows(
        step->weights, 0, step->axis == MERCER_AXIS_WHOLE ? features.cols : step->weights.rows);
    const size_t mark = mercer_mark(job);
    const mercer_batch coded = {features, 1, weights.rows, features.cols / weights.rows};
    const mercer_array lines = mercer_lines(job, coded, MERCER_AXIS_ROWS).values;
    mercer_array back = mercer_take_array(job, lines.rows, weights.cols, features.type);
    mercer_multiply(job, lines, weights, back);
    if (step->kind == MERCER_STEP_KERNEL) {
        const mercer_array coefficients = back;
        back = mercer_take_array(job, lines.rows, step->anchors.cols, features.type);
        mercer_product(job, mercer_batch_of(step->anchors, 0, 0).unit, coefficients,
                       mercer_transposed(step->anchors), 0, back, MERCER_FILL_ALL);
    }
    back = mercer_reshaped(back, out.values.cols);
    if (step->axis == MERCER_AXIS_COLUMNS)
        back =
            mercer_lines(job, mercer_batch_of(back, shape.height, shape.width), MERCER_AXIS_COLUMNS)
                .values;
    mercer_copy(job, out.values, mercer_reshaped(back, out.values.cols));
    mercer_release(job, mark);
    return out;
}

/* Reverses the steps from `first` up to `end`, none of which is a join. */
static mercer_batch reverse_steps(mercer_job *job, const mercer_chain *chain, size_t first,
                                  size_t end, const mercer_batch *inputs, mercer_array features) {
    mercer_batch current = mercer_batch_of(features, 0, 0);
    for (size_t i = end; i-- > first;)
        current = reverse_step(job, &chain->steps[i], current.values, inputs[i]);
    return current;
}

/* With two branches, the second adds what the first one's projection cannot see. */
static mercer_array back_project(mercer_job *job, const mercer_chain *chain, mercer_batch input,
                                 mercer_array features) {
    mercer_batch inputs[MERCER_MAX_STEPS], current = input, aside = input;
    size_t fork = 0, join = 0;
    for (size_t i = 0; i < chain->count; i++) {
        const mercer_step *step = &chain->steps[i];
        if (step->forks) {
            fork = i;
            aside = current;
            current = input;
        }
        inputs[i] = current;
        join = step->kind == MERCER_STEP_JOIN ? i : join;
        current = step->kind == MERCER_STEP_JOIN
                      ? mercer_join_shape(aside, current)
                      : mercer_step_shape(step, current, chain->precision);
    }
    if (join == 0)
        return reverse_steps(job, chain, 0, chain->count, inputs, features).values;

    const size_t split = aside.values.cols;
    const mercer_array joined =
        reverse_steps(job, chain, join + 1, chain->count, inputs, features).values;
    const mercer_batch first =
        reverse_steps(job, chain, 0, fork, inputs, mercer_cols(joined, 0, split));
    const mercer_batch second = reverse_steps(job, chain, fork, join, inputs,
                                              mercer_cols(joined, split, joined.cols - split));
    const mercer_batch seen =
        mercer_step_apply(job, &chain->steps[0], second, chain->precision, NULL);
    mercer_blend(job, first.values, 1, second.values, 1);
    mercer_blend(job, first.values, 1,
                 reverse_step(job, &chain->steps[0], seen.values, input).values, -1);
    return first.values;
}

static mercer_array mean_sample(mercer_job *job, mercer_batch samples) {
    const mercer_array mean = mercer_take_array(job, 1, samples.values.cols, MERCER_WIDE);
    mercer_mean_row(job, samples.values, mean.data);
    mercer_blend(job, mean, 0, mean, samples.unit);
    return mean;
}

static void reconstruct_exactly(mercer_job *job, const mercer_contents *model, mercer_array mean,
                                mercer_array features, mercer_array out) {
    const mercer_batch input = model->samples;
    const mercer_array centre =
        mercer_chain_apply(job, &model->chain, mercer_batch_of(mean, input.width, input.height),
                           NULL)
            .values;
    const mercer_array centred = mercer_take_array(job, features.rows, features.cols, centre.type);
    mercer_copy(job, centred, features);
    mercer_blend(job, centred, 1, mercer_repeated(centre, centred.rows), -1);
    mercer_copy(job, out, back_project(job, &model->chain, input, centred));
}

/* A PCA of the training features makes the normal equations diagonal: with its scores S, the map is
 * diag(lambda + r)^-1 S^T X. The ridge r is a thousandth of the mean eigenvalue. */
static void reconstruct_by_regression(mercer_job *job, const mercer_contents *model,
                                      mercer_array features, mercer_array out) {
    const mercer_batch samples = model->samples;
    mercer_fitting pca = {.chain.precision = model->chain.precision};
    pca.current.batch =
        model->resolved.metric > MERCER_METRIC_EUCLIDEAN
            ? mercer_chain_apply(job, &model->chain, samples, NULL)
            : mercer_batch_of(mercer_rows(model->gallery, 0, samples.values.rows), 0, 0);
    mercer_reduce_linear(job, &pca, features.cols);
    const mercer_array scores = pca.current.batch.values;
    const mercer_array map = mercer_take_array(job, scores.cols, samples.values.cols, scores.type);
    mercer_product(job, samples.unit, mercer_transposed(scores), mercer_transposed(samples.values),
                   0, map, MERCER_FILL_ALL);
    if (mercer_live(job)) {
        const mercer_real ridge = REAL(1e-3) * mercer_row_moments(job, pca.eigenvalues, 0).total /
                                  (mercer_real)scores.cols;
        for (size_t j = 0; j < map.rows; j++)
            mercer_blend(job, mercer_rows(map, j, 1), 0, mercer_rows(map, j, 1),
                         1 / (mercer_get(pca.eigenvalues, 0, j) + ridge));
    }
    mercer_multiply(
        job, mercer_chain_apply(job, &pca.chain, mercer_batch_of(features, 0, 0), NULL).values, map,
        out);
}

/* Whether the chain is projections only, in one line or with one fork and then its join. */
static bool chain_reverses(const mercer_chain *chain) {
    size_t forks = 0, joins = 0;
    for (size_t i = 0; i < chain->count; i++) {
        const mercer_step *step = &chain->steps[i];
        if (!step_reverses(step) || (step->forks && (i == 0 || step->kind == MERCER_STEP_JOIN)))
            return false;
        forks += step->forks;
        joins += step->kind == MERCER_STEP_JOIN;
    }
    return forks == joins && forks <= 1;
}

typedef struct {
    const mercer_model *model;
    mercer_view features;
    mercer_matrix samples;
} reconstruct_call;

static void reconstruct_body(mercer_job *job, void *argument) {
    const reconstruct_call *call = argument;
    const mercer_model_header *header = mercer_model_enter(job, call->model);
    if (!header)
        return;
    mercer_contents model;
    mercer_contents_read(header, &model);
    const mercer_array features = mercer_input(job, call->features, "features");
    const mercer_array out =
        mercer_output(job, call->samples, features.rows, header->samples.cols, "samples");
    if (features.cols != model.gallery.cols || features.type == MERCER_U8)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "features must be f32 or f64, in rows of %zu",
                    model.gallery.cols);
    if (model.samples.values.rows == 0)
        mercer_fail(job, MERCER_ERROR_DATA, "this export has no samples, so it cannot reconstruct");
    mercer_require_finite(job, features, "features");
    if (!mercer_ok(job))
        return;
    const mercer_array mean = mean_sample(job, model.samples);
    if (chain_reverses(&model.chain))
        reconstruct_exactly(job, &model, mean, features, out);
    else
        reconstruct_by_regression(job, &model, features, out);
    mercer_blend(job, out, 1, mercer_repeated(mean, out.rows), 1);
}

mercer_status mercer_reconstruct(mercer_context *context, const mercer_model *model,
                                 mercer_view features, mercer_matrix samples) {
    reconstruct_call call = {model, features, samples};
    return mercer_run(context, reconstruct_body, &call);
}
