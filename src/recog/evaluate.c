/* mercer_evaluate(): groups the dimensions into trials, runs their folds and sums the outcomes. */
#include "recog/trial.h"

/* From this many training samples, a few folds do better with all threads on each in turn. */
enum { LARGE_FOLD = 2000, FOLDS_PER_THREAD = 8 };

typedef struct {
    const mercer_trial *trial;
    mercer_fold_task *task;
    const void *shared;
} fold_run;

static void run_fold(mercer_job *job, void *argument, size_t index) {
    const fold_run *const run = argument;
    const mercer_plan *const plan = &run->trial->plan;
    /* Folds have two shapes, and the smaller can take another path that needs more memory. */
    const size_t indices[] = {index, plan->folds - 1};
    const size_t shapes = job->dry && plan->held_out % plan->folds ? 2 : 1;
    for (size_t shape = 0; shape < shapes; shape++) {
        const size_t mark = mercer_mark(job);
        const mercer_fold fold = mercer_fold_take(job, plan, indices[shape]);
        run->task(job, run->trial, &fold, run->shared);
        mercer_release(job, mark);
    }
}

void mercer_each_fold(mercer_job *job, const mercer_trial *trial, mercer_fold_task *task,
                      const void *shared) {
    fold_run run = {trial, task, shared};
    const mercer_array samples = trial->plan.samples.batch.values;
    const size_t folds = trial->plan.folds;
    const size_t work = mercer_times(mercer_times(folds, samples.rows),
                                     mercer_times(samples.cols, mercer_min(samples.rows, 64)));
    size_t workers = mercer_min(mercer_workers(job, work), folds);
    if (samples.rows >= LARGE_FOLD && folds < FOLDS_PER_THREAD * workers)
        workers = 1;
    mercer_parallel_jobs(job, workers, folds, run_fold, &run, folds > 1 ? "folds" : NULL);
}

void mercer_refit_fold(mercer_job *job, const mercer_trial *trial, const mercer_fold *fold,
                       const void *shared) {
    (void)shared;
    const mercer_plan *const plan = &trial->plan;
    mercer_labelled training = plan->samples;
    mercer_batch probes = plan->probes;
    if (plan->type != MERCER_PROTOCOL_TEST) {
        training = mercer_labelled_select(job, &training, fold->training, fold->training_count);
        probes = mercer_batch_select(job, probes, fold->probes, fold->probe_count);
    }
    mercer_fitting fitting;
    mercer_fit_chain(job, &trial->options, &training, false, &fitting);
    if (!mercer_ok(job))
        return;
    mercer_score_fold(job, trial, fold, &fitting,
                      mercer_chain_apply(job, &fitting.chain, probes, NULL));
    if (mercer_live(job) && fold->index == 0)
        trial->scores->near_identity = fitting.near_identity;
    if (mercer_live(job) && trial->scores->choices &&
        mercer_method_named(trial->options.method)->traits & MERCER_CHOOSES)
        trial->scores->choices[fold->index] = fitting.options;
}

static void run_folds(mercer_job *job, const mercer_trial *trial) {
    const mercer_fit_options *const options = &trial->options;
    const bool principal =
        strcmp(options->method, "pca") == 0 || strcmp(options->method, "kpca") == 0;
    const bool plain =
        !options->landmarks && !options->mirror && options->features <= MERCER_FEATURES_PIXELS;
    if (principal && plain && trial->plan.folds > 1 &&
        (mercer_folds_by_downdate(job, trial) || mercer_folds_by_shared_gram(job, trial)))
        return;
    mercer_each_fold(job, trial, mercer_refit_fold, NULL);
}

static void sort_levels(mercer_job *job, mercer_trial *trial) {
    const size_t probes = trial->plan.probes.values.rows;
    trial->levels = mercer_take(job, trial->level_count, sizeof *trial->levels);
    for (size_t i = 0; i < trial->level_count; i++) {
        mercer_level level = {trial->scores + i, trial->scores[i].outcomes};
        trial->options.dim = mercer_max(trial->options.dim, level.score->dim);
        if (!level.outcomes)
            level.outcomes = mercer_take(job, probes, sizeof *level.outcomes);
        if (!mercer_live(job))
            continue;
        size_t place = i;
        for (; place > 0 && trial->levels[place - 1].score->dim > level.score->dim; place--)
            trial->levels[place] = trial->levels[place - 1];
        trial->levels[place] = level;
    }
}

static void tally_level(const mercer_plan *plan, const mercer_twins *twins, mercer_level level,
                        size_t reached) {
    mercer_score *const score = level.score;
    score->dim = score->dim ? mercer_min(score->dim, reached) : reached;
    score->errors = score->total = 0;
    score->folds = plan->folds;
    mercer_real distances = 0;
    for (size_t probe = 0; probe < plan->probes.values.rows; probe++) {
        mercer_outcome *const outcome = level.outcomes + probe;
        if (mercer_probe_fold(plan, probe) == MERCER_NONE) {
            *outcome = (mercer_outcome){.nearest = MERCER_NONE, .rank = MERCER_NONE};
            continue;
        }
        mercer_twins_settle(twins, plan, probe, outcome);
        score->total++;
        score->errors += outcome->rank != 1;
        distances += outcome->distance;
    }
    score->mean_distance = distances / (mercer_real)(uint32_t)score->total;
}

typedef struct {
    const mercer_fit_options *options;
    const mercer_samples *samples;
    const mercer_protocol *protocol;
    mercer_score *scores;
    size_t count;
} evaluation_request;

/* `trial` has its plan, its scores, and options without a dimension. */
static void run_trial(mercer_job *job, mercer_trial trial, const mercer_twins *twins) {
    const size_t mark = mercer_mark(job);
    sort_levels(job, &trial);
    const mercer_fit_options with_dim = trial.options;
    mercer_options_resolve(job, &with_dim, &trial.plan.samples, &trial.options);
    trial.reached = mercer_take(job, trial.plan.folds, sizeof *trial.reached);
    if (mercer_ok(job))
        run_folds(job, &trial);
    if (mercer_live(job)) {
        size_t reached = 0;
        for (size_t fold = 0; fold < trial.plan.folds; fold++)
            reached = mercer_max(reached, trial.reached[fold]);
        for (size_t level = 0; level < trial.level_count; level++) {
            tally_level(&trial.plan, twins, trial.levels[level], reached);
            trial.scores[level].near_identity = trial.scores->near_identity;
        }
    }
    mercer_release(job, mark);
}

static void evaluate_body(mercer_job *job, void *argument) {
    const evaluation_request *const request = argument;
    const mercer_plan plan = mercer_plan_make(job, request->samples, request->protocol);
    if (!mercer_ok(job))
        return;
    mercer_trial trial = {.plan = plan};
    mercer_fit_options given = request->options ? *request->options : (mercer_fit_options){0};
    given.dim = 0;
    const mercer_method *const method =
        mercer_options_resolve(job, &given, &plan.samples, &trial.options);
    const mercer_array all = plan.samples.batch.values;
    if (!given.precision) /* as a fit to the largest training set would have */
        trial.options.precision = mercer_default_precision(&trial.options, all.type,
                                                           all.rows - plan.held_out / plan.folds);
    const mercer_twins twins = mercer_twins_find(job, &plan);
    if (plan.folds > 1)
        trial.plan.probes = trial.plan.samples.batch =
            mercer_apply_fixed(job, &trial.options, plan.samples.batch);

    const size_t default_dim = trial.options.dim;
    const bool nests = method->nesting != MERCER_NESTING_NONE;
    for (size_t first = 0; first < request->count && mercer_ok(job); first += trial.level_count) {
        trial.scores = request->scores + first;
        trial.options.dim = trial.scores->dim ? 0 : default_dim;
        trial.level_count = 1;
        while (nests && trial.scores->dim && first + trial.level_count < request->count &&
               trial.scores[trial.level_count].dim)
            trial.level_count++;
        run_trial(job, trial, &twins);
    }
}

mercer_status mercer_evaluate(mercer_context *context, const mercer_fit_options *options,
                              const mercer_samples *samples, const mercer_protocol *protocol,
                              mercer_score *scores, size_t count) {
    if (!samples || !scores || count == 0)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT,
                             "evaluation needs samples and at least one score to fill");
    evaluation_request request = {options, samples, protocol, scores, count};
    return mercer_run(context, evaluate_body, &request);
}
