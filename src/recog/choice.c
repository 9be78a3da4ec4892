#include "recog/choice.h"

#include "recog/front.h"
#include "recog/ridge.h"

enum {
    CHOICE_MOST_ROWS = 640, /* larger sets are sampled */
    CHOICE_LEAST_PER_CLASS = 4,

    CHOICE_FINISH_ROWS = 32
};

/* From a nearly linear discriminant to nearly the nearest neighbour. The first two are the defaults
 * for long rows, such as images, and for short ones. A width of 0 follows the samples' spacing. */
static const struct {
    mercer_real width, ridge;
} choice_settings[] = {
    {2, REAL(0.01)}, {1, REAL(0.1)}, {2, REAL(0.3)}, {REAL(0.5), REAL(0.03)}, {0, REAL(0.03)}};

typedef struct {
    mercer_labelled samples;
    mercer_array class_targets, targets;
    mercer_array distances; /* squared, under the current features; the lower triangle */
    mercer_real variance;   /* the square of the default sigma */
    bool *has_mate;         /* only these rows can be named once they are left out */
    bool *default_right, *right;
    size_t probes;
    mercer_choice best;
    mercer_real best_lead;
} choice_contest;

/* Fills `rows` with all samples, or else with an even, seeded share of each of as many classes as
 * fit. Returns how many. */
static size_t choice_sample(mercer_job *job, const mercer_labelled *all, size_t *rows,
                            size_t most) {
    const size_t mark = mercer_mark(job), n = all->batch.values.rows;
    struct {
        size_t left, wanted;
    } *classes = mercer_take(job, all->class_count, sizeof *classes);
    size_t count = most;
    if (mercer_live(job)) {
        const size_t each =
            n == most ? n : mercer_max(most / all->class_count, CHOICE_LEAST_PER_CLASS);
        memset(classes, 0, all->class_count * sizeof *classes);
        for (size_t i = 0; i < n; i++)
            classes[all->classes[i]].left++;
        for (size_t c = 0, room = most; c < all->class_count; room -= classes[c++].wanted)
            classes[c].wanted = mercer_min(mercer_min(classes[c].left, each), room);
        uint64_t state = 0;
        count = 0;
        for (size_t i = 0; i < n; i++) {
            const uint32_t c = all->classes[i];
            if (mercer_random(&state) % classes[c].left-- < classes[c].wanted) {
                classes[c].wanted--;
                rows[count++] = i;
            }
        }
    }
    mercer_release(job, mark);
    return count;
}

static void choice_prepare(mercer_job *job, choice_contest *contest, mercer_type precision) {
    const size_t n = contest->samples.batch.values.rows;
    const uint32_t *classes = contest->samples.classes;
    contest->class_targets = mercer_class_targets(job, &contest->samples, precision);
    contest->targets = mercer_take_array(job, n, contest->class_targets.cols, precision);
    contest->distances = mercer_take_padded(job, n, n, precision);
    contest->has_mate = mercer_take(job, n, sizeof(bool));
    contest->default_right = mercer_take(job, n, sizeof(bool));
    contest->right = mercer_take(job, n, sizeof(bool));
    mercer_spread_targets(job, contest->class_targets, classes, contest->targets);
    mercer_zero(job, contest->distances);
    for (size_t i = 0; mercer_live(job) && i < n; i++) {
        size_t mate = 0;
        while (mate < n && (mate == i || classes[mate] != classes[i]))
            mate++;
        contest->has_mate[i] = mate < n;
        contest->probes += mate < n;
    }
}

static void choice_measure(mercer_job *job, choice_contest *contest, mercer_batch batch) {
    const size_t mark = mercer_mark(job), n = batch.values.rows;
    const mercer_points points = mercer_points_of(batch);
    const mercer_kernel squared =
        mercer_resolve(job, (mercer_kernel){.type = MERCER_KERNEL_DISTANCE}, points);
    mercer_real *means = mercer_take(job, n, sizeof *means);
    mercer_kernel_matrix(job, &squared, points, points, contest->distances, MERCER_FILL_LOWER);
    mercer_row_means(job, contest->distances, means);
    contest->variance = 0;
    for (size_t i = 0; mercer_live(job) && i < n; i++)
        contest->variance += means[i] / (mercer_real)(2 * n);
    mercer_release(job, mark);
}

/* The front ends discard brightness and contrast. If those are what tells the samples apart, then
 * many have a twin in another class: one whose bytes differ by about 1 at most. */
static bool choice_blind(const mercer_job *job, const choice_contest *contest) {
    const mercer_batch batch = contest->samples.batch;
    const mercer_real close = (mercer_real)batch.values.cols * batch.unit * batch.unit;
    const uint32_t *classes = contest->samples.classes;
    size_t twins = 0;
    for (size_t i = 0; mercer_live(job) && i < batch.values.rows; i++) {
        size_t j = 0;
        while (j < i && (classes[j] == classes[i] || mercer_get(contest->distances, i, j) > close))
            j++;
        twins += j < i;
    }
    return mercer_live(job) && (contest->variance <= close / 4 || 4 * twins > batch.values.rows);
}

static void choice_gaussian(const mercer_job *job, mercer_array distances, mercer_real gamma,
                            mercer_array gram) {
    for (size_t row = 0; mercer_live(job) && row < gram.rows; row += CHOICE_FINISH_ROWS) {
        const mercer_finish strip = {.function = MERCER_FINISH_EXP,
                                     .scale = -gamma,
                                     .sums = mercer_at(distances, row, 0),
                                     .sums_stride = distances.row_step,
                                     .out = mercer_at(gram, row, 0),
                                     .out_stride = gram.row_step,
                                     .rows = mercer_min(CHOICE_FINISH_ROWS, gram.rows - row),
                                     .cols = gram.cols,
                                     .reach = (ptrdiff_t)row + 1};
        mercer_reals(job, gram.type)->finish(&strip);
    }
}

/* Sets right[i] to whether a fit without row i puts it nearest to its own class. Returns how many
 * probes it names wrongly. */
static size_t choice_leave_one_out(mercer_job *job, const choice_contest *contest,
                                   mercer_choice choice, bool *right) {
    const mercer_array targets = contest->targets;
    const size_t mark = mercer_mark(job), n = targets.rows;
    const mercer_array inverse = mercer_take_padded(job, n, n, targets.type);
    const mercer_array held_out = mercer_take_array(job, n, targets.cols, targets.type);
    mercer_real *means = mercer_take(job, n, sizeof *means);
    mercer_neighbour *nearest = mercer_take(job, n, sizeof *nearest);
    if (mercer_live(job))
        choice_gaussian(job, contest->distances,
                        1 / (2 * choice.width * choice.width * contest->variance), inverse);
    mercer_ridge_inverse(job, inverse, choice.ridge, means);
    mercer_multiply(job, inverse, targets, held_out);
    for (size_t i = 0; mercer_live(job) && i < n; i++)
        mercer_blend(job, mercer_rows(held_out, i, 1), -1 / mercer_get(inverse, i, i),
                     mercer_rows(targets, i, 1), 1);
    mercer_find_nearest(job, held_out, contest->class_targets, NULL, 1, nearest);
    size_t errors = 0;
    for (size_t i = 0; mercer_live(job) && i < n; i++) {
        right[i] = contest->has_mate[i] && nearest[i].index == contest->samples.classes[i];
        errors += contest->has_mate[i] && !right[i];
    }
    mercer_release(job, mark);
    return errors;
}

/* By how many probes a candidate's gain over the default passes what chance explains: two standard
 * errors of a sign test, or three if it uses pixels, which the training set can never show to be
 * safe under another light. A third of all probes is enough too, or tiny sets could not choose. */
static mercer_real choice_lead(const choice_contest *contest, size_t wins, size_t losses,
                               bool pixels) {
    const mercer_real chance = (pixels ? 3 : 2) * REAL_MATH(sqrt)((mercer_real)(wins + losses));
    const mercer_real third = (mercer_real)mercer_max(contest->probes, 3) / 3;
    return (mercer_real)wins - (mercer_real)losses - (chance < third ? chance : third);
}

/* Four times the geometric mean distance to a nearest neighbour, as a width of at most 1/4. Unlike
 * the default sigma, it is not set by a few outliers. */
static mercer_real choice_spacing(const mercer_job *job, const choice_contest *contest) {
    const mercer_array squares = contest->distances;
    mercer_real logs = 0;
    for (size_t i = 0; mercer_live(job) && i < squares.rows; i++) {
        mercer_real least = contest->variance;
        for (size_t j = 0; j < squares.rows; j++) {
            const mercer_real square = mercer_get(squares, mercer_max(i, j), mercer_min(i, j));
            least = square > 0 && square < least ? square : least;
        }
        logs += REAL_MATH(log)(least / contest->variance) / (mercer_real)squares.rows;
    }
    return REAL_MATH(fmin)(4 * REAL_MATH(exp)(logs / 2), REAL(0.25));
}

static mercer_choice choice_of(unsigned features, size_t setting) {
    return (mercer_choice){features, choice_settings[setting].width,
                           choice_settings[setting].ridge};
}

/* Tries each setting on the measured distances. */
static void choice_try(mercer_job *job, choice_contest *contest, unsigned features) {
    if (mercer_live(job) && !(contest->variance > 0))
        return;
    for (size_t setting = 0; setting < MERCER_COUNT(choice_settings); setting++) {
        mercer_choice choice = choice_of(features, setting);
        if (choice.width == 0)
            choice.width = choice_spacing(job, contest);
        choice_leave_one_out(job, contest, choice, contest->right);
        size_t wins = 0, losses = 0;
        for (size_t i = 0; mercer_live(job) && i < contest->targets.rows; i++) {
            wins += contest->right[i] && !contest->default_right[i];
            losses += !contest->right[i] && contest->default_right[i];
        }
        const mercer_real lead =
            choice_lead(contest, wins, losses, features & MERCER_FEATURES_PIXELS);
        if (lead > contest->best_lead) {
            contest->best_lead = lead;
            contest->best = choice;
        }
    }
}

/* The two robust front ends are runs of the samples' columns. */
static void choice_try_front_ends(mercer_job *job, choice_contest *contest, mercer_batch images) {
    const mercer_step first = {.kind = MERCER_STEP_FRONT, .features = MERCER_FEATURES_GRADIENTS};
    const mercer_array both = contest->samples.batch.values;
    const size_t split = mercer_front_shape(&first, images, contest->targets.type).values.cols;
    const struct {
        unsigned features;
        mercer_array values;
    } candidates[] = {{MERCER_FEATURES_GRADIENTS, mercer_cols(both, 0, split)},
                      {MERCER_FEATURES_ILLUMINATION, mercer_cols(both, split, both.cols - split)},
                      {MERCER_FEATURES_PIXELS, images.values}};
    for (size_t i = 0; i < MERCER_COUNT(candidates); i++) {
        choice_measure(job, contest, mercer_batch_of(candidates[i].values, 0, 0));
        choice_try(job, contest, candidates[i].features);
    }
}

/* Whether the default errs often enough for another candidate to be clearly better. */
static bool choice_open(mercer_job *job, choice_contest *contest) {
    if (!job->dry &&
        (contest->samples.class_count < 2 || !contest->probes || !(contest->variance > 0)))
        return false;
    const size_t errors = choice_leave_one_out(job, contest, contest->best, contest->default_right);
    return job->dry || choice_lead(contest, errors, 0, false) > 0;
}

mercer_choice mercer_choose(mercer_job *job, const mercer_labelled *samples,
                            const mercer_batch *images, mercer_type precision) {
    const size_t mark = mercer_mark(job), n = samples->batch.values.rows;
    size_t *rows = mercer_take(job, mercer_min(n, CHOICE_MOST_ROWS), sizeof *rows);
    const size_t count = choice_sample(job, samples, rows, mercer_min(n, CHOICE_MOST_ROWS));
    choice_contest contest = {
        .samples = count < n ? mercer_labelled_select(job, samples, rows, count) : *samples,
        .best = choice_of(images ? MERCER_ROBUST_FEATURES : 0,
                          samples->batch.values.cols >= MERCER_LONG_ROW ? 0 : 1)};
    choice_prepare(job, &contest, precision);
    choice_measure(job, &contest, contest.samples.batch);
    if (images && count > 1 && choice_blind(job, &contest)) {
        contest.best = choice_of(MERCER_FEATURES_PIXELS, 1);
    } else if (choice_open(job, &contest)) {
        choice_try(job, &contest, contest.best.features);
        if (images)
            choice_try_front_ends(job, &contest,
                                  count < n ? mercer_batch_select(job, *images, rows, count)
                                            : *images);
    }

    mercer_release(job, mark);
    return contest.best;
}
