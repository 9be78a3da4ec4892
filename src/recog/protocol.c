#include "recog/protocol.h"

#include "recog/model.h"

enum { DEFAULT_FOLDS = 5 };

#define LABEL_ADVICE "if the labels come from file names, try --label-regex"

/* Whether `count` earlier samples share this one's label. It needs no memory, so a dry run can
 * learn the size of the training set. */
static bool follows_first(const char *const *labels, size_t row, size_t count) {
    const char *const label = labels[row];
    for (size_t i = row; count > 0 && i-- > 0;)
        count -= labels[i] == label || (labels[i][0] == label[0] && strcmp(labels[i], label) == 0);
    return count == 0;
}

static void plan_first(mercer_job *job, mercer_plan *plan, const char *const *labels,
                       size_t count) {
    for (size_t row = 0; row < plan->samples.batch.values.rows; row++) {
        const bool probe = follows_first(labels, row, count);
        plan->held_out += probe;
        if (mercer_live(job))
            plan->fold_of[row] = probe ? 0 : MERCER_NONE;
    }
    if (plan->held_out == 0)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "first:%zu leaves no probe, as no class has more than %zu samples", count,
                    count);
}

/* Lines the samples up class by class, each class shuffled, and deals them to the folds in turn. */
static void deal_folds(mercer_job *job, mercer_plan *plan, uint64_t seed) {
    const size_t mark = mercer_mark(job), rows = plan->samples.batch.values.rows;
    const size_t class_count = plan->samples.class_count;
    size_t *const line = mercer_take(job, rows, sizeof *line);
    size_t *const starts = mercer_take(job, class_count + 1, sizeof *starts);
    size_t *const placed = mercer_take(job, class_count, sizeof *placed);
    if (mercer_live(job)) {
        const uint32_t *const classes = plan->samples.classes;
        memset(starts, 0, (class_count + 1) * sizeof *starts);
        memset(placed, 0, class_count * sizeof *placed);
        for (size_t row = 0; row < rows; row++)
            starts[classes[row] + 1]++;
        for (size_t c = 0; c < class_count; c++)
            starts[c + 1] += starts[c];
        for (size_t row = 0; row < rows; row++) {
            size_t *const members = line + starts[classes[row]];
            const size_t last = placed[classes[row]]++;
            const size_t swap = (uint32_t)mercer_random(&seed) % (last + 1);
            members[last] = swap < last ? members[swap] : row;
            members[swap] = row;
        }
        for (size_t place = 0; place < rows; place++)
            plan->fold_of[line[place]] = place % plan->folds;
    }
    mercer_release(job, mark);
}

static void plan_cross_validation(mercer_job *job, mercer_plan *plan,
                                  const mercer_protocol *protocol) {
    const size_t rows = plan->samples.batch.values.rows;
    const size_t asked = protocol->count ? protocol->count : mercer_min(DEFAULT_FOLDS, rows);
    const size_t folds = plan->type == MERCER_PROTOCOL_LOO ? rows : asked;
    if (plan->samples.class_count == rows)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "every class has one sample, so a probe's class is never in training; give "
                    "separate probes with --test, or " LABEL_ADVICE);
    if (folds < 2 || folds > rows)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "kfold takes 2 to %zu folds for %zu samples", rows,
                    rows);
    if (!mercer_ok(job))
        return;
    plan->folds = folds;
    plan->held_out = rows;
    if (plan->type == MERCER_PROTOCOL_KFOLD)
        deal_folds(job, plan, protocol->seed);
    else if (mercer_live(job))
        for (size_t row = 0; row < rows; row++)
            plan->fold_of[row] = row;
}

/* Numbers the test labels as a continuation of the training labels. */
static void number_test_labels(mercer_job *job, mercer_plan *plan, const mercer_samples *samples,
                               const mercer_samples *test) {
    const size_t rows = samples->values.rows, probes = test->values.rows;
    uint32_t *const classes = mercer_take(job, rows + probes, sizeof *classes);
    const size_t mark = mercer_mark(job);
    const char **const labels = mercer_take(job, rows + probes, sizeof *labels);
    if (mercer_live(job)) {
        memcpy(labels, samples->labels, rows * sizeof *labels);
        memcpy(labels + rows, test->labels, probes * sizeof *labels);
        mercer_number_labels(labels, rows + probes, classes);
        plan->probe_classes = classes + rows;
        size_t trained = 0;
        for (size_t probe = 0; probe < probes; probe++)
            trained += plan->probe_classes[probe] < plan->samples.class_count;
        if (trained == 0)
            mercer_fail(
                job, MERCER_ERROR_DATA,
                "no probe's label is in the training set (\"%s\" against \"%s\"); " LABEL_ADVICE,
                test->labels[0], samples->labels[0]);
    }
    mercer_release(job, mark);
}

static void plan_test(mercer_job *job, mercer_plan *plan, const mercer_samples *samples,
                      const mercer_samples *test) {
    if (!test || !test->labels) {
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the test protocol needs labelled test samples");
        return;
    }
    const mercer_batch training = plan->samples.batch;
    plan->probes = mercer_samples_read(job, test, "the test samples").batch;
    if (plan->probes.values.cols != training.values.cols)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the test samples have %zu values each, but the training samples have %zu",
                    plan->probes.values.cols, training.values.cols);
    if (plan->probes.width && training.width && plan->probes.width != training.width)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the test images are %zux%zu, but the training images are %zux%zu",
                    plan->probes.width, plan->probes.height, training.width, training.height);
    if (!mercer_ok(job))
        return;
    const mercer_model_header trained = {
        .samples = {.cols = (uint32_t)training.values.cols, .type = training.values.type},
        .width = (uint32_t)training.width,
        .height = (uint32_t)training.height};
    plan->probes = mercer_model_accept(job, &trained, plan->probes.values, "the test set");
    number_test_labels(job, plan, samples, test);
    if (mercer_live(job))
        for (size_t row = 0; row < training.values.rows; row++)
            plan->fold_of[row] = MERCER_NONE;
}

mercer_plan mercer_plan_make(mercer_job *job, const mercer_samples *samples,
                             const mercer_protocol *protocol) {
    const mercer_protocol given = protocol ? *protocol : (mercer_protocol){0};
    mercer_plan plan = {.type = given.type, .folds = 1};
    plan.samples = mercer_samples_read(job, samples, "the samples");
    plan.probes = plan.samples.batch;
    plan.probe_classes = plan.samples.classes;
    plan.fold_of = mercer_take(job, plan.probes.values.rows, sizeof *plan.fold_of);
    if (!mercer_ok(job))
        return plan;

    if (plan.samples.class_count == 0)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "evaluation needs labels");
    else if (plan.samples.class_count == 1)
        mercer_fail(job, MERCER_ERROR_DATA,
                    "there is only one class (\"%s\"), so nothing to tell apart; " LABEL_ADVICE,
                    samples->labels[0]);
    else if (given.test && given.type != MERCER_PROTOCOL_TEST)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "only the test protocol takes test samples");
    else if (given.type == MERCER_PROTOCOL_TEST)
        plan_test(job, &plan, samples, given.test);
    else if (given.type == MERCER_PROTOCOL_FIRST)
        plan_first(job, &plan, samples->labels, mercer_max(given.count, 1));
    else if (given.type == MERCER_PROTOCOL_KFOLD || given.type == MERCER_PROTOCOL_LOO)
        plan_cross_validation(job, &plan, &given);
    else
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "the protocol must be kfold, loo, first or test");
    return plan;
}

mercer_fold mercer_fold_take(mercer_job *job, const mercer_plan *plan, size_t index) {
    const size_t rows = plan->samples.batch.values.rows;
    const size_t held_out = plan->held_out / plan->folds + (index < plan->held_out % plan->folds);
    mercer_fold fold = {.index = index, .training_count = rows - held_out};
    fold.probe_count = plan->type == MERCER_PROTOCOL_TEST ? plan->probes.values.rows : held_out;
    fold.training = mercer_take(job, fold.training_count, sizeof *fold.training);
    fold.probes = mercer_take(job, fold.probe_count, sizeof *fold.probes);
    if (!mercer_live(job))
        return fold;
    for (size_t row = 0, count = 0; row < rows; row++)
        if (plan->fold_of[row] != index)
            fold.training[count++] = row;
    for (size_t probe = 0, count = 0; count < fold.probe_count; probe++)
        if (mercer_probe_fold(plan, probe) == index)
            fold.probes[count++] = probe;
    return fold;
}
