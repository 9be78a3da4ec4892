/* The regularised kernel Fisher discriminant: the features of x are k(x) (K + r I)^-1 T, with the
 * Gram matrix K, the kernel row k(x) and the class targets T all centred. */
#include "recog/axes.h"
#include "recog/beyond.h"
#include "recog/metric.h"
#include "recog/ridge.h"
#include "recog/stages.h"

enum {
    KFD_STRANGER_CLASSES = 128, /* the most classes that take a turn as strangers */
    KFD_BLOCK_ROWS = 256        /* samples at a time, in a fit with landmarks */
};

/* An exact fit, in the terms of ridge.h. */
typedef struct {
    mercer_array targets, inverse, coefficients, features;
    mercer_real ridge;
} kfd_solution;

/* Sets `features` to what a fit without the class of `rows` would give every sample. Those rows get
 * T_B - R with R = (G_BB)^-1 A_B, and the others move by r G_.B R. */
static void kfd_without_class(mercer_job *job, const kfd_solution *fit, size_t class_index,
                              const size_t *rows, size_t count, mercer_array features) {
    const size_t mark = mercer_mark(job), n = features.rows;
    const mercer_array cross =
        mercer_batch_select(job, mercer_batch_of(fit->inverse, 0, 0), rows, count).values;
    const mercer_array own =
        mercer_batch_select(job, mercer_batch_of(fit->coefficients, 0, 0), rows, count).values;
    const mercer_array block = mercer_take_array(job, count, count, features.type);
    const mercer_array residuals = mercer_take_array(job, count, features.cols, features.type);
    for (size_t i = 0; mercer_live(job) && i < count; i++)
        for (size_t j = 0; j <= i; j++)
            mercer_set(block, i, j, mercer_get(cross, i, rows[j]));
    mercer_invert(job, block);
    mercer_multiply(job, block, own, residuals);

    const mercer_array target = mercer_rows(fit->targets, class_index, 1);
    mercer_copy(job, features, fit->features);
    mercer_product(job, fit->ridge, mercer_transposed(cross), mercer_transposed(residuals), 1,
                   features, MERCER_FILL_ALL);
    for (size_t i = 0; mercer_live(job) && i < count; i++) {
        mercer_copy(job, mercer_rows(features, rows[i], 1), target);
        mercer_blend(job, mercer_rows(features, rows[i], 1), 1, mercer_rows(residuals, i, 1), -1);
    }
    /* The other classes' targets are centred anew. */
    mercer_blend(job, features, 1, mercer_repeated(target, n),
                 (mercer_real)count / (mercer_real)(n - count));
    mercer_release(job, mark);
}

/* Records how near the samples `rows`, a whole class, would come to the gallery as strangers. */
static void kfd_class_as_strangers(mercer_job *job, mercer_fitting *fitting,
                                   const kfd_solution *fit, size_t class_index, const size_t *rows,
                                   size_t count) {
    const size_t mark = mercer_mark(job);
    const uint32_t *classes = fitting->current.classes;
    const mercer_metric metric = fitting->options.metric;
    const mercer_array features =
        mercer_take_array(job, fit->features.rows, fit->features.cols, fit->features.type);
    mercer_neighbour *nearest = mercer_take(job, count, 2 * sizeof *nearest);
    kfd_without_class(job, fit, class_index, rows, count, features);
    const mercer_batch gallery =
        mercer_metric_prepare(job, metric, mercer_batch_of(features, 0, 0));
    const mercer_batch probes = mercer_batch_select(job, gallery, rows, count);
    mercer_metric_nearest(job, metric, probes, gallery, classes, 2, nearest);
    for (size_t i = 0; mercer_live(job) && i < count; i++) {
        const bool own_first = classes[nearest[2 * i].index] == class_index;
        fitting->strangers[rows[i]].distance = nearest[2 * i + own_first].distance;
    }
    mercer_release(job, mark);
}

/* Classes far larger than the mean are passed over, which bounds the memory by the shapes. */
static void kfd_strangers(mercer_job *job, mercer_fitting *fitting, const kfd_solution *fit) {
    const size_t mark = mercer_mark(job), n = fit->features.rows;
    const size_t classes = fitting->current.class_count;
    const size_t most = mercer_min(mercer_max(2 * n / classes, 32), n - classes + 1);
    size_t *rows = mercer_take(job, n, sizeof *rows);
    if (job->dry)
        kfd_class_as_strangers(job, fitting, fit, 0, rows, most);

    for (size_t c = 0, turns = 0; mercer_live(job) && c < classes; c++) {
        size_t count = 0;
        for (size_t i = 0; i < n; i++)
            if (fitting->current.classes[i] == c)
                rows[count++] = i;
        if (count <= most && turns * classes <= c * KFD_STRANGER_CLASSES) {
            kfd_class_as_strangers(job, fitting, fit, c, rows, count);
            turns++;
        }
    }
    fitting->strangers_known = true;
    mercer_release(job, mark);
}

static void kfd_exact(mercer_job *job, mercer_fitting *fitting, mercer_array targets,
                      mercer_step *step) {
    const mercer_points points = mercer_points_of(fitting->current.batch);
    const size_t n = points.values.rows;
    kfd_solution fit = {.targets = targets};
    fit.features = mercer_take_array(job, n, targets.cols, targets.type);

    const size_t mark = mercer_mark(job);
    mercer_real *means = mercer_take(job, n, sizeof *means);
    fit.coefficients = mercer_take_array(job, n, targets.cols, targets.type);
    job->hint = "--landmarks N approximates kfd in less; so does --precision f32";
    fit.inverse = mercer_take_padded(job, n, n, targets.type);
    mercer_kernel_matrix(job, &step->kernel, points, points, fit.inverse, MERCER_FILL_LOWER);
    fit.ridge = mercer_ridge_inverse(job, fit.inverse, fitting->options.ridge, means);
    mercer_spread_targets(job, targets, fitting->current.classes, fit.features);
    mercer_multiply(job, fit.inverse, fit.features, fit.coefficients);
    mercer_blend(job, fit.features, 1, fit.coefficients, -fit.ridge);
    mercer_copy(job, step->weights, mercer_transposed(fit.coefficients));
    /* Each row of weights sums to 0, so of the probe's centring only the means remain. */
    mercer_product(job, 1, mercer_dense(means, 1, n, MERCER_WIDE), step->weights, 0, step->centre,
                   MERCER_FILL_ALL);
    if (fitting->calibrating && fitting->current.class_count > 2)
        kfd_strangers(job, fitting, &fit);
    mercer_release(job, mark);

    if (step->kernel.type == MERCER_KERNEL_GAUSSIAN)
        step->novelty = MERCER_NOVELTY_NEAREST;
    mercer_append_step(fitting, step, mercer_batch_of(fit.features, 0, 0));
}

/* The sums over all samples that the normal equations need, with P = k(samples, landmarks) less a
 * rough mean. */
typedef struct {
    mercer_array normal; /* P^T P, added to what it held */
    mercer_array right;  /* T^T P */
    mercer_array mean;   /* of the rows of P */
    mercer_real *rough_mean;
} kfd_sums;

static void kfd_add_block(mercer_job *job, const mercer_fitting *fitting, mercer_array targets,
                          const mercer_step *step, size_t first, const kfd_sums *sums) {
    const mercer_batch all = fitting->current.batch;
    const size_t mark = mercer_mark(job), m = step->anchors.rows;
    const size_t count = mercer_min(KFD_BLOCK_ROWS, all.values.rows - first);
    const mercer_array block = mercer_take_padded(job, count, m, MERCER_WIDE);
    const mercer_array wanted = mercer_take_array(job, count, targets.cols, targets.type);
    mercer_real *mean = mercer_take(job, m, sizeof *mean);
    const mercer_array columns = mercer_transposed(block);
    mercer_kernel_matrix(job, &step->kernel, mercer_points_of(mercer_batch_rows(all, first, count)),
                         (mercer_points){step->anchors, all.unit}, block, MERCER_FILL_ALL);
    mercer_blend(job, block, 1, (mercer_array){sums->rough_mean, count, m, 0, 1, MERCER_WIDE}, -1);
    if (mercer_live(job))
        mercer_spread_targets(job, targets, fitting->current.classes + first, wanted);
    mercer_product(job, 1, columns, columns, 1, sums->normal, MERCER_FILL_LOWER);
    mercer_product(job, 1, mercer_transposed(wanted), columns, 1, sums->right, MERCER_FILL_ALL);
    mercer_mean_row(job, block, mean);
    mercer_blend(job, sums->mean, 1, mercer_dense(mean, 1, m, MERCER_WIDE),
                 (mercer_real)count / (mercer_real)all.values.rows);
    mercer_release(job, mark);
}

/* The same regression within the span of the landmarks Z: (P^T P + r k(Z, Z)) A = P^T T, with P
 * centred. It squares the condition, so it works in the widest type. */
static void kfd_with_landmarks(mercer_job *job, mercer_fitting *fitting, mercer_array targets,
                               mercer_step *step) {
    const size_t mark = mercer_mark(job), m = step->anchors.rows;
    const size_t n = fitting->current.batch.values.rows;
    const mercer_points landmarks = {step->anchors, fitting->current.batch.unit};
    kfd_sums sums;
    job->hint = "a smaller --landmarks or --size, or --features pixels, needs less";
    sums.normal = mercer_take_padded(job, m, m, MERCER_WIDE);
    sums.right = mercer_take_array(job, targets.cols, m, MERCER_WIDE);
    sums.mean = mercer_take_array(job, 1, m, MERCER_WIDE);
    sums.rough_mean = mercer_take(job, m, sizeof *sums.rough_mean);
    mercer_zero(job, sums.right);
    mercer_zero(job, sums.mean);
    mercer_kernel_matrix(job, &step->kernel, landmarks, landmarks, sums.normal,
                         MERCER_FILL_SYMMETRIC);
    mercer_blend(job, sums.normal, 0, sums.normal,
                 fitting->options.ridge *
                     mercer_mean_eigenvalue(job, sums.normal, sums.rough_mean));
    const mercer_real penalty = mercer_trace(job, sums.normal);

    for (size_t first = 0; first == 0 || (mercer_live(job) && first < n); first += KFD_BLOCK_ROWS) {
        mercer_progress(job, "kernel Fisher", first, n);
        kfd_add_block(job, fitting, targets, step, first, &sums);
    }
    /* Landmarks can depend on each other. This damping leaves the inverse a third of its digits,
     * and keeps the weights from magnifying a probe's rounding errors. */
    const mercer_real third = REAL_MATH(cbrt)(REAL_EPSILON);
    mercer_add_to_diagonal(job, sums.normal,
                           mercer_epsilon(targets.type) * penalty +
                               third * third * mercer_trace(job, sums.normal));
    mercer_product(job, -(mercer_real)n, mercer_transposed(sums.mean), mercer_transposed(sums.mean),
                   1, sums.normal, MERCER_FILL_LOWER);
    mercer_invert(job, sums.normal);
    const mercer_array weights = mercer_take_array(job, targets.cols, m, MERCER_WIDE);
    mercer_product(job, 1, sums.right, sums.normal, 0, weights, MERCER_FILL_ALL);
    mercer_copy(job, step->weights, weights);
    mercer_blend(job, sums.mean, 1, mercer_dense(sums.rough_mean, 1, m, MERCER_WIDE), 1);
    mercer_product(job, 1, sums.mean, step->weights, 0, step->centre, MERCER_FILL_ALL);
    mercer_release(job, mark);
    mercer_apply_step(job, fitting, step);
}

void mercer_stage_kfd(mercer_job *job, mercer_fitting *fitting) {
    if (fitting->current.class_count < 2) {
        mercer_fail(job, MERCER_ERROR_DATA,
                    "kfd needs at least two classes, and there is only one; auto and pca do not");
        return;
    }
    const mercer_batch batch = fitting->current.batch;
    const mercer_type precision = fitting->chain.precision;
    const mercer_array targets = mercer_class_targets(job, &fitting->current, precision);
    mercer_step step = {.kind = MERCER_STEP_KERNEL};
    step.kernel =
        mercer_resolve_stored(job, fitting->options.kernel, mercer_points_of(batch), precision);
    fitting->options.kernel = step.kernel;
    step.anchors = mercer_choose_landmarks(job, &fitting->options, batch).values;
    step.weights = mercer_take_array(job, targets.cols, step.anchors.rows, precision);
    step.centre = mercer_take_array(job, 1, targets.cols, precision);
    if (step.anchors.rows < batch.values.rows)
        kfd_with_landmarks(job, fitting, targets, &step);
    else
        kfd_exact(job, fitting, targets, &step);
}
