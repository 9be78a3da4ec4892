#include "recog/threshold.h"

#include "recog/metric.h"
#include "score_kernels.h"

enum {
    CALIBRATION_PROBES = 512, /* the most training rows that take a turn as a stranger */
    SURVEY_PROBES = 64,       /* and that are compared with the base rows */
    CALIBRATION_LONG = 256,   /* features */
    CALIBRATION_REFITS = 3,
    /* A larger set is thinned for a refit, as long as each class keeps plenty. */
    REFIT_ROWS = 9000,
    REFIT_ROWS_PER_CLASS = 100
};

typedef struct {
    mercer_real *values;
    size_t count;
} distance_list;

static distance_list take_distances(mercer_job *job, size_t most) {
    return (distance_list){mercer_take(job, most, sizeof(mercer_real)), 0};
}

/* Shell's sort. */
static void sort_distances(distance_list list) {
    for (size_t gap = list.count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < list.count; i++) {
            const mercer_real value = list.values[i];
            size_t j = i;
            for (; j >= gap && list.values[j - gap] > value; j -= gap)
                list.values[j] = list.values[j - gap];
            list.values[j] = value;
        }
    }
}

/* A sample that is under two labels meets its twin, which says nothing about strangers. */
static distance_list without_twins(distance_list list) {
    sort_distances(list);
    while (list.count > 0 && list.values[0] <= REAL(1e-3) * list.values[list.count - 1]) {
        list.values++;
        list.count--;
    }
    return list;
}

/* The value that a further draw falls below with this probability. Below the least of the list, the
 * chance is taken to fall as the tenth power of the distance. 0 for an empty list. */
static mercer_real distance_quantile(distance_list list, mercer_real share) {
    if (list.count == 0)
        return 0;
    sort_distances(list);
    const mercer_real place = share * (mercer_real)(list.count + 1);
    if (place < 1)
        return list.values[0] * REAL_MATH(exp)(REAL_MATH(log)(place) / 10);
    if (place >= (mercer_real)list.count)
        return list.values[list.count - 1];
    const size_t below = (size_t)place - 1;
    const mercer_real part = place - (mercer_real)(below + 1);
    return (1 - part) * list.values[below] + part * list.values[below + 1];
}

static mercer_batch every_nth(mercer_batch batch, size_t stride) {
    batch.values.rows = mercer_ceil_div(batch.values.rows, stride);
    batch.values.row_step *= stride;
    return batch;
}

/* ---- The base rows --------------------------------------------------------------------------- */

static const mercer_step *first_learned(const mercer_chain *chain) {
    return &chain->steps[chain->steps[0].kind == MERCER_STEP_FRONT];
}

const mercer_step *mercer_step_holding_base(const mercer_chain *chain, size_t rows) {
    const mercer_step *step = first_learned(chain);
    return step->kind == MERCER_STEP_KERNEL && step->axis == MERCER_AXIS_WHOLE &&
                   step->anchors.rows == rows
               ? step
               : NULL;
}

mercer_batch mercer_fitted_base(mercer_job *job, const mercer_fitting *fitting) {
    const mercer_chain *chain = &fitting->chain;
    const mercer_step *holder = mercer_step_holding_base(chain, fitting->input.values.rows);
    if (chain->steps[0].kind != MERCER_STEP_FRONT)
        return fitting->input;
    if (holder)
        return mercer_batch_of(holder->anchors, 0, 0);
    return mercer_step_apply(job, &chain->steps[0], fitting->input, chain->precision, NULL);
}

/* For some base rows, the distance to the nearest of their own class and of any other. A row's
 * copies and its mirror image do not count. */
typedef struct {
    distance_list own, other;
} base_survey;

static void survey_row(mercer_array squares, const uint32_t *classes, size_t row, size_t originals,
                       base_survey *survey) {
    mercer_real least[2] = {REAL_MAX, REAL_MAX};
    for (size_t j = 0; j < squares.cols; j++) {
        const mercer_real square = mercer_get(squares, 0, j);
        mercer_real *const slot = &least[classes[j] == classes[row]];
        if (square < *slot && square > 0 && j % originals != row % originals)
            *slot = square;
    }
    if (least[0] < REAL_MAX)
        survey->other.values[survey->other.count++] = REAL_MATH(sqrt)(least[0]);
    if (least[1] < REAL_MAX)
        survey->own.values[survey->own.count++] = REAL_MATH(sqrt)(least[1]);
}

static base_survey survey_base(mercer_job *job, const mercer_fitting *fitting, mercer_batch base,
                               size_t originals) {
    const size_t stride = mercer_ceil_div(originals, SURVEY_PROBES);
    const mercer_batch probes = every_nth(mercer_batch_rows(base, 0, originals), stride);
    base_survey survey = {take_distances(job, probes.values.rows),
                          take_distances(job, probes.values.rows)};
    const size_t mark = mercer_mark(job);
    const mercer_array squares =
        mercer_take_array(job, probes.values.rows, base.values.rows, MERCER_WIDE);
    const mercer_step *step = first_learned(&fitting->chain);
    mercer_squared_distances(job, mercer_guard_normalize(step->axis, step->kernel.normalize),
                             probes, base, squares);
    for (size_t i = 0; i < squares.rows && mercer_live(job); i++)
        survey_row(mercer_rows(squares, i, 1), fitting->current.classes, i * stride, originals,
                   &survey);
    mercer_release(job, mark);
    return survey;
}

/* ---- Strangers ------------------------------------------------------------------------------- */

/* Lists the distance from each probe, which stands for every `stride`th training row, to the
 * nearest gallery row of another class; with one class, to the nearest other row. */
static void list_other_class(mercer_job *job, const mercer_fitting *fitting, mercer_batch probes,
                             size_t stride, mercer_batch gallery, distance_list *list) {
    const size_t mark = mercer_mark(job), count = probes.values.rows, n = gallery.values.rows;
    /* A quantile needs few digits, and only a polynomial takes bytes out of the range of f32. */
    const bool bounded = fitting->input.values.type == MERCER_U8 &&
                         fitting->options.kernel.type != MERCER_KERNEL_POLY;
    const mercer_type type = bounded ? MERCER_F32 : gallery.values.type;
    const size_t block = job->thrift ? 4 : n > CALIBRATION_PROBES ? 128 : CALIBRATION_PROBES;
    const mercer_array room = mercer_take_padded(job, mercer_min(block, count), n, type);
    const mercer_array groups = mercer_take_array(job, 1, n, type);
    for (size_t j = 0; j < n && mercer_live(job); j++)
        mercer_set(groups, 0, j,
                   (mercer_real)(fitting->current.class_count > 1 ? fitting->current.classes[j]
                                                                  : (uint32_t)j));
    for (size_t first = 0; first < (mercer_live(job) ? count : 1); first += block) {
        const mercer_array distances = mercer_rows(room, 0, mercer_min(block, count - first));
        mercer_metric_distances(job, fitting->options.metric,
                                mercer_batch_rows(probes, first, distances.rows), gallery,
                                distances);
        for (size_t i = 0; i < distances.rows && mercer_live(job); i++) {
            const mercer_class_minima least =
                mercer_reals(job, type)->score->minima(mercer_at(distances, i, 0), groups.data, n,
                                                       mercer_get(groups, 0, (first + i) * stride));
            if (isfinite(least.other))
                list->values[list->count++] = least.other;
        }
    }
    mercer_release(job, mark);
}

/* The scores that every `stride`th row would get as a stranger, joined as the chain joins them.
 * Raises `limit` to cover the novelty that those rows would have. */
static mercer_batch held_out_scores(mercer_job *job, const mercer_fitting *fitting, size_t stride,
                                    mercer_real *limit) {
    const size_t count = mercer_ceil_div(fitting->input.values.rows, stride);
    size_t cols = 0;
    for (size_t r = 0; r < fitting->reduction_count; r++)
        cols += fitting->reductions[r].scores.cols;
    const mercer_array scores = mercer_take_array(job, count, cols, fitting->chain.precision);
    mercer_real *const rise = mercer_take(job, count, sizeof *rise);
    mercer_zero(job, mercer_dense(rise, 1, count, MERCER_WIDE));
    for (size_t r = 0, first = 0; r < fitting->reduction_count; r++) {
        const struct mercer_reduction *reduction = &fitting->reductions[r];
        mercer_hold_out(job, reduction, &fitting->current, stride,
                        mercer_cols(scores, first, reduction->scores.cols), rise);
        first += reduction->scores.cols;
    }
    for (size_t i = 0; i < count && mercer_live(job); i++)
        *limit = REAL_MATH(fmax)(*limit, fitting->novelty[i * stride] + rise[i]);
    return mercer_batch_of(scores, 0, 0);
}

/* Refits without every third class, and lists how near those come to the rest. */
static void list_by_refit(mercer_job *job, const mercer_labelled *samples,
                          const mercer_fit_options *options, size_t fold, distance_list *list) {
    const size_t mark = mercer_mark(job), n = samples->batch.values.rows;
    const size_t most_probes = mercer_min(n, CALIBRATION_PROBES / CALIBRATION_REFITS);
    size_t *const rows = mercer_take(job, n, sizeof *rows);
    const size_t most_kept =
        mercer_max(REFIT_ROWS, mercer_times(REFIT_ROWS_PER_CLASS, samples->class_count));
    size_t kept = mercer_min(n - 1, most_kept), left_out = n;
    if (mercer_live(job)) {
        kept = left_out = 0;
        uint64_t state = fold;
        for (size_t i = 0; i < n; i++) {
            if (samples->classes[i] % CALIBRATION_REFITS == fold)
                rows[n - ++left_out] = i;
            else if (kept < most_kept && mercer_random(&state) % n < most_kept)
                rows[kept++] = i;
        }
    }
    const size_t probe_count = mercer_min(left_out, most_probes);
    for (size_t i = 0; i < probe_count && mercer_live(job); i++)
        rows[kept + i] = rows[n - left_out + i * left_out / probe_count];
    mercer_labelled rest = mercer_labelled_select(job, samples, rows, kept);
    if (job->dry) /* few classes leave a discriminant the most components */
        rest.class_count = mercer_min(rest.class_count * 2 / 3, kept - 1);
    const mercer_batch probes =
        mercer_batch_select(job, samples->batch, rows ? rows + kept : NULL, probe_count);
    mercer_neighbour *const nearest = mercer_take(job, probe_count, sizeof *nearest);

    mercer_fitting refit;
    mercer_fit_chain(job, options, &rest, false, &refit);
    const mercer_batch features = mercer_chain_apply(job, &refit.chain, probes, NULL);
    const mercer_batch gallery = mercer_metric_prepare(job, options->metric, refit.current.batch);
    mercer_metric_nearest(job, options->metric,
                          mercer_metric_prepare(job, options->metric, features), gallery, NULL, 1,
                          nearest);
    for (size_t i = 0; i < probe_count && mercer_live(job); i++)
        list->values[list->count++] = nearest[i].distance;
    if (job->status == MERCER_ERROR_DATA) /* the rest cannot support the method; other folds may */
        job->status = MERCER_OK;
    mercer_release(job, mark);
}

/* The share of the variance that the chain's PCAs keep. */
static mercer_real variance_kept(const mercer_job *job, const mercer_fitting *fitting) {
    mercer_real kept = 0, lost = 0;
    for (size_t r = 0; r < fitting->reduction_count && mercer_live(job); r++) {
        const struct mercer_reduction *reduction = &fitting->reductions[r];
        for (size_t j = 0; j < reduction->scores.cols; j++)
            kept += reduction->values[j];
        for (size_t i = 0; i < reduction->scores.rows; i++)
            lost += reduction->residuals[i];
    }
    return lost > 0 ? kept / (kept + lost) : 1;
}

/* Lists the distances at which strangers meet the gallery, and returns the share of them to accept
 * for the rate asked. `held_out` has no columns if the chain has no PCA. */
static mercer_real list_strangers(mercer_job *job, const mercer_labelled *samples,
                                  const mercer_fitting *fitting, mercer_batch held_out,
                                  size_t stride, mercer_batch gallery, distance_list *list) {
    const mercer_fit_options *options = &fitting->options;
    if (fitting->strangers_known) {
        for (size_t i = 0; i < gallery.values.rows && mercer_live(job); i++)
            if (fitting->strangers[i].distance >= 0)
                list->values[list->count++] = fitting->strangers[i].distance;
        /* A class's samples are not independent draws, so new strangers reach below a quantile more
         * often than it says. */
        return options->false_accept * 2 / 3;
    }
    const mercer_step *last = &fitting->chain.steps[fitting->chain.count - 1];
    if (last->kind != MERCER_STEP_JOIN && last->novelty != MERCER_NOVELTY_RESIDUAL) {
        for (size_t fold = 0; fold < (mercer_live(job) ? CALIBRATION_REFITS : 1) && mercer_ok(job);
             fold++)
            list_by_refit(job, samples, options, fold, list);
        /* A stranger has more chances in the whole gallery than in a part of it. */
        return options->false_accept * (CALIBRATION_REFITS - 1) / CALIBRATION_REFITS;
    }
    /* A 2D basis hardly depends on one class, so there the gallery's own rows serve. */
    const mercer_batch probes = held_out.values.cols > 0
                                    ? mercer_metric_prepare(job, options->metric, held_out)
                                    : every_nth(gallery, stride);
    list_other_class(job, fitting, probes, stride, gallery, list);
    /* The more variance is left out, the more the components keep of a held-out class, and the
     * longer these distances run. */
    const mercer_real kept = variance_kept(job, fitting);
    return options->false_accept * REAL(0.8) * REAL_MATH(fmax)(kept * kept, REAL(0.5));
}

/* ---- The rules ------------------------------------------------------------------------------- */

/* Few classes span too few dimensions to keep strangers away, so the base rows decide. */
static void set_guard(base_survey survey, mercer_real false_accept, mercer_real apart,
                      mercer_verdict_limits *limits) {
    const mercer_real other = distance_quantile(survey.other, false_accept);
    mercer_real reach = REAL(1.1) * distance_quantile(survey.own, REAL(0.9));
    if (survey.other.count == 0) {
        limits->rule = MERCER_RULE_ONE_CLASS;
    } else if (survey.own.count == 0) {
        limits->rule = MERCER_RULE_FEW_SAMPLES;
        reach = REAL(0.85) * other;
    } else {
        limits->rule = MERCER_RULE_FEW_CLASSES;
        reach = REAL_MATH(fmin)(other, REAL_MATH(fmax)(reach, REAL(0.4) * other));
    }
    /* One class that varies widely would otherwise let most strangers in. */
    if (apart > 0)
        reach = reach > 0 ? REAL_MATH(fmin)(reach, REAL_MATH(fmax)(apart, REAL(0.8) * other))
                          : REAL(0.75) * apart;
    limits->guard = reach * reach;
}

/* The threshold for few classes, as a share of the distance between them. kfd puts c classes at the
 * corners of a simplex and strangers near its centre, sqrt((c - 1) / 2c) of an edge away. */
static mercer_real few_class_share(const mercer_fitting *fitting) {
    const mercer_real classes = (mercer_real)fitting->current.class_count;
    const bool simplex = strcmp(fitting->options.method, "kfd") == 0 &&
                         fitting->options.metric == MERCER_METRIC_EUCLIDEAN;
    return simplex ? REAL(0.7) * REAL_MATH(sqrt)((classes - 1) / (2 * classes)) : 1;
}

static void settle_novelty(const mercer_job *job, const mercer_fitting *fitting, base_survey survey,
                           mercer_verdict_limits *limits) {
    const mercer_step *last = &fitting->chain.steps[fitting->chain.count - 1];
    if (!mercer_live(job))
        return;
    for (size_t i = 0; i < fitting->input.values.rows; i++)
        limits->novelty = REAL_MATH(fmax)(limits->novelty, fitting->novelty[i]);
    if (last->novelty == MERCER_NOVELTY_NEAREST) {
        const mercer_real far = distance_quantile(survey.other, 1);
        limits->novelty = 2 - 2 * REAL_MATH(exp)(-mercer_gamma(&last->kernel) * far * far);
    }
    /* A Gaussian's novelty levels off far from the data, which leaves it little room to spare. */
    const bool levels_off =
        last->kernel.type == MERCER_KERNEL_GAUSSIAN && last->axis == MERCER_AXIS_WHOLE;
    limits->novelty *= levels_off ? REAL(1.01) : REAL(1.5);
    if (fitting->options.metric == MERCER_METRIC_EUCLIDEAN &&
        last->novelty != MERCER_NOVELTY_NEAREST)
        limits->novelty =
            REAL_MATH(fmax)(limits->novelty, limits->threshold * limits->threshold / 4);
}

mercer_verdict_limits mercer_calibrate(mercer_job *job, const mercer_labelled *samples,
                                       const mercer_fitting *fitting, mercer_batch gallery,
                                       mercer_batch base, mercer_real apart) {
    const size_t mark = mercer_mark(job), rows = gallery.values.rows;
    /* Long features are dear to compare, and a common rate needs few strangers. */
    const bool brief =
        gallery.values.cols > CALIBRATION_LONG && fitting->options.false_accept >= REAL(0.04);
    const size_t stride =
        mercer_ceil_div(rows, brief ? CALIBRATION_PROBES / 4 : CALIBRATION_PROBES);
    const bool few = samples->class_count < MERCER_LEAST_CALIBRATED;
    mercer_verdict_limits limits = {few ? MERCER_RULE_FEW_CLASSES : MERCER_RULE_HELD_OUT, 0, 0, 0};
    distance_list list = take_distances(job, rows);
    base_survey survey = {0};
    if (few || first_learned(&fitting->chain)->novelty == MERCER_NOVELTY_NEAREST)
        survey = survey_base(job, fitting, base, samples->batch.values.rows);
    const mercer_batch held_out = held_out_scores(job, fitting, stride, &limits.novelty);

    if (few) { /* the threshold need only be wide enough for the classes' own probes */
        list_other_class(job, fitting, every_nth(gallery, stride), stride, gallery, &list);
        limits.threshold = samples->class_count > 1 ? distance_quantile(list, REAL(0.5))
                                                    : distance_quantile(list, 1) * REAL(1.5);
        limits.threshold *= few_class_share(fitting);
        if (mercer_live(job))
            set_guard(survey, fitting->options.false_accept,
                      fitting->options.kernel.normalize > MERCER_NORMALIZE_NONE ? 0 : apart,
                      &limits);
    } else {
        const mercer_real share =
            list_strangers(job, samples, fitting, held_out, stride, gallery, &list);
        limits.threshold = distance_quantile(without_twins(list), share);
    }
    /* Rounding must not make a stranger of a training sample. */
    const mercer_real least =
        mercer_live(job) ? REAL(1e-3) * REAL_MATH(sqrt)(mercer_row_squares(job, gallery.values, 0))
                         : 0;
    limits.threshold = REAL_MATH(fmax)(limits.threshold, least);
    settle_novelty(job, fitting, survey, &limits);
    mercer_release(job, mark);
    return limits;
}
