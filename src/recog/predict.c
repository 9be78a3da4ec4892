/* Prediction and transformation with an opened model. */
#include "recog/metric.h"
#include "recog/model.h"

enum { PREDICT_BLOCK = 4096, PREDICT_THRIFTY_BLOCK = 16 };

mercer_batch mercer_model_accept(mercer_job *job, const mercer_model_header *header,
                                 mercer_array values, const char *name) {
    if (values.cols != header->samples.cols)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "%s has rows of %zu values, and the model takes %zu", name, values.cols,
                    (size_t)header->samples.cols);
    mercer_require_finite(job, values, name);
    /* A little past white is fine, as a reconstruction or noise may give it. */
    const bool bounded = header->samples.type == MERCER_U8 && values.type != MERCER_U8;
    for (size_t i = 0; bounded && i < values.rows && mercer_live(job); i++)
        if (mercer_row_moments(job, values, i).largest > 2)
            mercer_fail(job, MERCER_ERROR_DATA,
                        "the model was fitted on u8 images, so floats must be on the scale 0 to 1, "
                        "and row %zu of %s is not: divide by 255",
                        i, name);
    return mercer_batch_of(values, header->width, header->height);
}

typedef struct {
    const mercer_model *model;
    const mercer_predict_options *options;
    mercer_view probes;
    mercer_match *matches;
    mercer_matrix features;
} predict_call;

static size_t predict_block_rows(const mercer_job *job) {
    return job->thrift == MERCER_THRIFT_NONE    ? PREDICT_BLOCK
           : job->thrift == MERCER_THRIFT_LEAST ? 1
                                                : PREDICT_THRIFTY_BLOCK;
}

static void require_finite_features(mercer_job *job, mercer_array features) {
    for (size_t i = 0; i < features.rows && mercer_live(job); i++)
        if (!isfinite(mercer_row_squares(job, features, i)))
            mercer_fail(job, MERCER_ERROR_OVERFLOW, "a probe's features overflow %s",
                        mercer_type_name(features.type));
}

/* The squared distance from each probe to the nearest base row. Not inlined, like the other parts
 * of a prediction, so that their stack frames do not add up. */
MERCER_NOINLINE static void measure_guard(mercer_job *job, const mercer_model_header *header,
                                          mercer_batch probes, mercer_real *nearest) {
    const size_t mark = mercer_mark(job);
    mercer_step_list front = mercer_model_steps(header);
    front.count = header->steps[0].kind == MERCER_STEP_FRONT;
    const mercer_stored_step *learned = &header->steps[front.count];
    const mercer_normalize normalize = mercer_guard_normalize(
        (mercer_axis)learned->axis, (mercer_normalize)learned->kernel.normalize);
    if (front.count > 0)
        probes = mercer_steps_apply(job, &front, probes, NULL);
    const mercer_array squares =
        mercer_take_array(job, probes.values.rows, header->base.rows, front.precision);
    mercer_squared_distances(job, normalize, probes,
                             mercer_batch_of(mercer_model_array(header, &header->base), 0, 0),
                             squares);
    for (size_t i = 0; i < squares.rows && mercer_live(job); i++) {
        nearest[i] = REAL_MAX;
        for (size_t j = 0; j < squares.cols; j++)
            if (mercer_get(squares, i, j) < nearest[i])
                nearest[i] = mercer_get(squares, i, j);
    }
    mercer_release(job, mark);
}

MERCER_NOINLINE static void rank_classes(mercer_job *job, const mercer_model_header *header,
                                         mercer_batch features, size_t count,
                                         mercer_neighbour *nearest) {
    const mercer_metric metric = mercer_metric_or_euclidean(header->resolved.metric);
    const uint32_t *classes = mercer_model_array(header, &header->classes).data;
    require_finite_features(job, features.values);
    mercer_metric_nearest(job, metric, mercer_metric_prepare(job, metric, features),
                          mercer_model_gallery(header), count > 1 ? classes : NULL, count, nearest);
}

/* What makes a probe known. A threshold of the caller's stands in for the guard, and also widens
 * the limit on novelty. */
typedef struct {
    mercer_real threshold, limit;
    bool guarded;
} predict_verdict;

static predict_verdict choose_verdict(const mercer_model_header *header, mercer_real given) {
    const bool guarded = given == 0 && mercer_guarded((mercer_rule)header->rule);
    const mercer_real limit =
        mercer_model_real(header, guarded ? &header->guard : &header->novelty);
    return (predict_verdict){given != 0 ? given : mercer_model_real(header, &header->threshold),
                             given * given > limit ? given * given : limit, guarded};
}

static mercer_match describe_match(const mercer_model *model, mercer_neighbour neighbour,
                                   mercer_real threshold) {
    const mercer_model_header *header = model->data;
    const uint32_t *classes = mercer_model_array(header, &header->classes).data;
    const size_t row = neighbour.index;
    return (mercer_match){mercer_model_label(model, classes[row]), classes[row],
                          row < header->mirrored ? row : row - header->mirrored, neighbour.distance,
                          neighbour.distance <= threshold};
}

/* Fills the `top` places of one probe from its `count` neighbours. */
MERCER_NOINLINE static void write_matches(mercer_job *job, const mercer_model *model,
                                          const mercer_neighbour *nearest, size_t count,
                                          mercer_real threshold, mercer_match *matches,
                                          size_t top) {
    for (size_t k = 0; k < top; k++) {
        if (k >= count)
            matches[k] = (mercer_match){NULL, MERCER_NONE, MERCER_NONE, REAL_MAX, false};
        else if (nearest[k].index == MERCER_NONE)
            mercer_fail(job, MERCER_ERROR_OVERFLOW, "a probe's distances overflow");
        else
            matches[k] = describe_match(model, nearest[k], threshold);
    }
}

static void predict_block(mercer_job *job, const predict_call *call, const mercer_batch *probes,
                          size_t first) {
    const mercer_model_header *header = call->model->data;
    const size_t mark = mercer_mark(job), rows = probes->values.rows;
    const size_t top = mercer_max(call->options->top, 1);
    const size_t count = mercer_min(top, header->label_starts.rows);
    const predict_verdict verdict = choose_verdict(header, call->options->threshold);
    const mercer_step_list steps = mercer_model_steps(header);
    mercer_real *const novelty = mercer_take(job, rows, sizeof *novelty);
    mercer_neighbour *const nearest = mercer_take(job, rows, count * sizeof *nearest);
    if (verdict.guarded)
        measure_guard(job, header, *probes, novelty);
    else if (mercer_live(job))
        memset(novelty, 0, rows * sizeof *novelty);
    rank_classes(job, header,
                 mercer_steps_apply(job, &steps, *probes, verdict.guarded ? NULL : novelty), count,
                 nearest);
    for (size_t i = 0; i < rows && mercer_live(job); i++)
        write_matches(job, call->model, nearest + i * count, count,
                      novelty[i] <= verdict.limit ? verdict.threshold : -1,
                      call->matches + (first + i) * top, top);
    mercer_release(job, mark);
}

MERCER_NOINLINE static mercer_batch accept_probes(mercer_job *job, const predict_call *call) {
    return mercer_model_accept(job, call->model->data, mercer_input(job, call->probes, "the input"),
                               "the input");
}

static void predict_body(mercer_job *job, void *argument) {
    const predict_call *call = argument;
    const mercer_model_header *header = mercer_model_enter(job, call->model);
    if (!header)
        return;
    if (header->label_starts.rows == 0)
        mercer_fail(job, MERCER_ERROR_DATA, "the model has no labels, so it cannot predict");
    if (!(call->options->threshold >= 0) || (!call->matches && !job->context->measure))
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the threshold is negative, or matches is NULL");
    mercer_batch probes = accept_probes(job, call);
    const size_t block = predict_block_rows(job), total = probes.values.rows;
    for (size_t first = 0; mercer_ok(job) && first < (job->dry ? 1 : total); first += block) {
        if (first > 0)
            probes.values.data = mercer_at(probes.values, block, 0);
        probes.values.rows = mercer_min(block, total - first);
        predict_block(job, call, &probes, first);
    }
}

mercer_status mercer_predict(mercer_context *context, const mercer_model *model,
                             const mercer_predict_options *options, mercer_view probes,
                             mercer_match *matches) {
    static const mercer_predict_options defaults = {0};
    predict_call call = {model, options ? options : &defaults, probes, matches, {0}};
    return mercer_run(context, predict_body, &call);
}

static void transform_body(mercer_job *job, void *argument) {
    const predict_call *call = argument;
    const mercer_model_header *header = mercer_model_enter(job, call->model);
    if (!header)
        return;
    const mercer_step_list steps = mercer_model_steps(header);
    const mercer_batch probes = accept_probes(job, call);
    const size_t block = predict_block_rows(job), total = probes.values.rows;
    const mercer_array out =
        mercer_output(job, call->features, total, header->gallery.cols, "features");
    for (size_t first = 0; mercer_ok(job) && first < (job->dry ? 1 : total); first += block) {
        const size_t mark = mercer_mark(job), rows = mercer_min(block, total - first);
        mercer_copy(
            job, mercer_rows(out, first, rows),
            mercer_steps_apply(job, &steps, mercer_batch_rows(probes, first, rows), NULL).values);
        require_finite_features(job, mercer_rows(out, first, rows));
        mercer_release(job, mark);
    }
}

mercer_status mercer_transform(mercer_context *context, const mercer_model *model,
                               mercer_view probes, mercer_matrix features) {
    predict_call call = {model, NULL, probes, NULL, features};
    return mercer_run(context, transform_body, &call);
}
