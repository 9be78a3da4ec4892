/* From a fold's features to its probes' outcomes. Euclidean distances run on from one dimension to
 * the next, so any number of dimensions costs one pass over the features. */
#include "recog/metric.h"
#include "recog/trial.h"
#include "score_kernels.h"

typedef struct {
    const mercer_trial *trial;
    const mercer_fold *fold;
    mercer_metric metric;
    mercer_batch probes;
    mercer_batch gallery; /* Euclidean: transposed */
    mercer_array classes; /* of the gallery's rows, in the features' type */

    /* Euclidean: the features in the order in which levels take them in, and where each level
     * ends. Without `order` they are in that order already. */
    size_t *order, *ends;
    size_t level; /* other metrics: the one that these features are for */
} fold_scoring;

/* How many classes have a row at `limit` or nearer. `seen` has room for a flag per class. */
static size_t classes_within(const mercer_real_kernels *reals, const fold_scoring *scoring,
                             mercer_array distances, mercer_real limit, bool *seen) {
    memset(seen, 0, scoring->trial->plan.samples.class_count * sizeof *seen);
    size_t count = 0;
    for (size_t row = 0; row < distances.cols; row++) {
        row += reals->find_at_most(mercer_at(distances, 0, row), distances.cols - row, limit);
        if (row == distances.cols)
            break;
        const uint32_t class_index = (uint32_t)mercer_get(scoring->classes, 0, row);
        count += !seen[class_index];
        seen[class_index] = true;
    }
    return count;
}

/* Writes the outcomes of the fold's probes from `first` on, which have a row of `distances` each.
 */
static void judge_probes(mercer_job *job, const fold_scoring *scoring, size_t level, size_t first,
                         mercer_array distances, bool *seen) {
    const mercer_real_kernels *const reals = mercer_reals(job, distances.type);
    const mercer_trial *const trial = scoring->trial;
    const mercer_fold *const fold = scoring->fold;
    for (size_t i = 0; i < distances.rows; i++) {
        const mercer_array row = mercer_rows(distances, i, 1);
        const size_t probe = fold->probes[first + i];
        const uint32_t own_class = trial->plan.probe_classes[probe];
        mercer_class_minima least =
            reals->score->minima(row.data, scoring->classes.data, row.cols, (mercer_real)own_class);
        const mercer_real best = least.own < least.other ? least.own : least.other;
        if (!isfinite(best)) {
            mercer_fail(job, MERCER_ERROR_OVERFLOW, "the distances of probe %zu overflow %s", probe,
                        mercer_type_name(row.type));
            return;
        }
        mercer_outcome outcome = {.rank = 1};
        outcome.nearest =
            fold->training[reals->find_at_most(row.data, row.cols, best) % fold->training_count];
        if (trial->plan.samples.classes[outcome.nearest] != own_class)
            outcome.rank = isfinite(least.own)
                               ? classes_within(reals, scoring, row, least.own, seen)
                               : MERCER_NONE;
        if (scoring->metric == MERCER_METRIC_EUCLIDEAN)
            least = (mercer_class_minima){REAL_MATH(sqrt)(least.own), REAL_MATH(sqrt)(least.other)};
        outcome.own_distance = least.own;
        outcome.other_distance = least.other;
        outcome.distance = least.own < least.other ? least.own : least.other;
        trial->levels[level].outcomes[probe] = outcome;
    }
}

static void run_distances(mercer_job *job, const fold_scoring *scoring, size_t first,
                          mercer_array distances, bool *seen) {
    const mercer_array gallery = scoring->gallery.values, probes = scoring->probes.values;
    mercer_running_distances work = {
        .distances = distances.data,
        .probes = mercer_at(probes, first, 0),
        .gallery = gallery.data,
        .distance_stride = distances.row_step,
        .probe_stride = probes.row_step,
        .gallery_stride = gallery.row_step,
        .probe_count = distances.rows,
        .gallery_count = distances.cols,
        .order = scoring->order,
    };
    for (size_t level = 0; level < scoring->trial->level_count; level++) {
        work.first = work.last;
        work.last = scoring->ends[level];
        work.add = level > 0;
        mercer_reals(job, distances.type)->score->accumulate(&work);
        judge_probes(job, scoring, level, first, distances, seen);
    }
}

static void score_block(mercer_job *job, void *argument, size_t index) {
    const fold_scoring *const scoring = argument;
    const size_t mark = mercer_mark(job), first = index * mercer_probe_block(job);
    const size_t count = mercer_min(mercer_probe_block(job), scoring->fold->probe_count - first);
    const mercer_array distances =
        mercer_take_padded(job, count, scoring->classes.cols, scoring->classes.type);
    bool *const seen = mercer_take(job, scoring->trial->plan.samples.class_count, sizeof *seen);
    if (scoring->metric != MERCER_METRIC_EUCLIDEAN) {
        mercer_metric_distances(job, scoring->metric,
                                mercer_batch_rows(scoring->probes, first, count), scoring->gallery,
                                distances);
        if (mercer_live(job))
            judge_probes(job, scoring, scoring->level, first, distances, seen);
    } else if (mercer_live(job)) {
        run_distances(job, scoring, first, distances, seen);
    }
    mercer_release(job, mark);
}

static void score_blocks(mercer_job *job, fold_scoring *scoring) {
    const size_t probes = scoring->fold->probe_count;
    const size_t blocks = mercer_ceil_div(probes, mercer_probe_block(job));
    const size_t work = mercer_times(mercer_times(probes, scoring->classes.cols),
                                     scoring->probes.values.cols + 8 * scoring->trial->level_count);
    mercer_parallel_jobs(job, mercer_min(mercer_workers(job, work), blocks), blocks, score_block,
                         scoring, scoring->trial->plan.folds == 1 ? "probes" : NULL);
}

/* Finds which features each level adds, by cutting down a row that holds their own numbers. */
static void order_features(mercer_job *job, fold_scoring *scoring, const mercer_fitting *fitting) {
    const mercer_trial *const trial = scoring->trial;
    const size_t features = scoring->probes.values.cols;
    scoring->order = mercer_take(job, features, sizeof *scoring->order);
    const size_t mark = mercer_mark(job);
    bool *const taken = mercer_take(job, features, sizeof *taken);
    mercer_batch numbers = scoring->probes;
    numbers.values = mercer_take_array(job, 1, features, numbers.values.type);
    for (size_t feature = 0; mercer_live(job) && feature < features; feature++) {
        mercer_set(numbers.values, 0, feature, (mercer_real)(uint32_t)feature);
        taken[feature] = false;
    }
    for (size_t level = 0, count = 0; level < trial->level_count; level++) {
        const size_t level_mark = mercer_mark(job);
        const mercer_array kept =
            mercer_features_at(job, fitting, numbers, mercer_level_dim(job, trial, level)).values;
        for (size_t k = 0; mercer_live(job) && k < kept.cols; k++) {
            const uint32_t feature = (uint32_t)mercer_get(kept, 0, k);
            if (!taken[feature])
                scoring->order[count++] = feature;
            taken[feature] = true;
            scoring->ends[level] = count;
        }
        mercer_release(job, level_mark);
    }
    mercer_release(job, mark);
}

/* `a`, or a copy whose column step is 1. */
static mercer_array with_contiguous_rows(mercer_job *job, mercer_array a) {
    if (a.col_step == 1)
        return a;
    const mercer_array copy = mercer_take_padded(job, a.rows, a.cols, a.type);
    mercer_copy(job, copy, a);
    return copy;
}

static void score_euclidean(mercer_job *job, fold_scoring scoring, const mercer_fitting *fitting) {
    const mercer_trial *const trial = scoring.trial;
    const size_t features = scoring.probes.values.cols;
    const bool prefixes =
        mercer_method_named(fitting->options.method)->nesting == MERCER_NESTING_PREFIX;
    scoring.gallery.values = with_contiguous_rows(job, mercer_transposed(scoring.gallery.values));
    scoring.ends = mercer_take(job, trial->level_count, sizeof *scoring.ends);
    if (trial->level_count > 1 && !prefixes) {
        order_features(job, &scoring, fitting);
    } else if (mercer_live(job)) {
        for (size_t level = 0; level < trial->level_count; level++)
            scoring.ends[level] = mercer_min(trial->levels[level].score->dim, features);
        scoring.ends[trial->level_count - 1] = features;
    }
    score_blocks(job, &scoring);
}

static void score_each_level(mercer_job *job, fold_scoring scoring, const mercer_fitting *fitting) {
    const mercer_batch probes = scoring.probes;
    mercer_batch gallery = scoring.gallery;
    gallery.values = with_contiguous_rows(job, gallery.values);
    for (; scoring.level < scoring.trial->level_count; scoring.level++) {
        const size_t mark = mercer_mark(job);
        const size_t dim = mercer_level_dim(job, scoring.trial, scoring.level);
        scoring.gallery = mercer_metric_prepare(job, scoring.metric,
                                                mercer_features_at(job, fitting, gallery, dim));
        scoring.probes = mercer_metric_prepare(job, scoring.metric,
                                               mercer_features_at(job, fitting, probes, dim));
        score_blocks(job, &scoring);
        mercer_release(job, mark);
    }
}

void mercer_score_fold(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                       const mercer_fitting *fitting, mercer_batch probes) {
    const size_t mark = mercer_mark(job);
    fold_scoring scoring = {.trial = trial,
                            .fold = fold,
                            .metric = fitting->options.metric,
                            .probes = probes,
                            .gallery = fitting->current.batch};
    scoring.classes = mercer_take_array(job, 1, scoring.gallery.values.rows, probes.values.type);
    if (mercer_live(job)) {
        trial->reached[fold->index] = fitting->options.dim;
        for (size_t row = 0; row < scoring.classes.cols; row++) {
            const size_t original = row < fold->training_count ? row : row - fold->training_count;
            const uint32_t class_index = trial->plan.samples.classes[fold->training[original]];
            mercer_set(scoring.classes, 0, row, (mercer_real)class_index);
        }
    }
    if (mercer_ok(job) && scoring.metric == MERCER_METRIC_EUCLIDEAN)
        score_euclidean(job, scoring, fitting);
    else if (mercer_ok(job))
        score_each_level(job, scoring, fitting);
    mercer_release(job, mark);
}

void mercer_score_components(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                             mercer_array gallery, mercer_array probes) {
    mercer_fitting fitting = {.options = trial->options};
    fitting.options.dim = gallery.rows;
    fitting.current.batch = mercer_batch_of(mercer_transposed(gallery), 0, 0);
    mercer_score_fold(job, trial, fold, &fitting, mercer_batch_of(probes, 0, 0));
}
