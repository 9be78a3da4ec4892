/* The default method: kfd with the options that the training set supports, or kpca where there is
 * only one class and so nothing to discriminate. */
#include "recog/beyond.h"
#include "recog/choice.h"
#include "recog/stages.h"

enum {
    AUTO_LEAST_SIDE = 8,    /* smaller images have too few pixels to take gradients of */
    AUTO_MOST_EXACT = 3000, /* samples; an exact fit takes n^2 memory and n^3 time */
    AUTO_LANDMARKS = 2000,  /* beyond that */
    AUTO_MANY_PROBES = 512, /* enough to fill the blocks of the engine */
    AUTO_COSINE_CLASSES = 20
};

/* Among few classes, many strangers point the same way as a member, so Euclidean distance tells
 * them better. But with long rows a probe's features shrink towards their mean, where it favours
 * large classes over small ones. Cosine takes more memory, so a dry run assumes it. */
static mercer_metric auto_metric(const mercer_job *job, const mercer_labelled *samples) {
    size_t sizes[AUTO_COSINE_CLASSES] = {0}, least = SIZE_MAX, most = 0;
    if (!mercer_live(job) || samples->class_count >= AUTO_COSINE_CLASSES)
        return MERCER_METRIC_COSINE;
    for (size_t i = 0; i < samples->batch.values.rows; i++)
        sizes[samples->classes[i]]++;
    for (size_t c = 0; c < samples->class_count; c++) {
        least = mercer_min(least, sizes[c]);
        most = mercer_max(most, sizes[c]);
    }
    return most < 2 * least || samples->batch.values.cols < MERCER_LONG_ROW
               ? MERCER_METRIC_EUCLIDEAN
               : MERCER_METRIC_COSINE;
}

static mercer_fit_options auto_options(const mercer_job *job, const mercer_fitting *fitting,
                                       mercer_choice choice) {
    const size_t classes = fitting->current.class_count;
    mercer_fit_options options = fitting->options;
    options.method = classes > 1 ? "kfd" : "kpca";
    options.kernel.type = MERCER_KERNEL_GAUSSIAN;
    if (choice.features)
        options.features = choice.features;
    if (classes > 1) {
        options.ridge = choice.ridge;
        options.metric = auto_metric(job, &fitting->current);
        if (!options.landmarks && fitting->input.values.rows > AUTO_MOST_EXACT)
            options.landmarks = AUTO_LANDMARKS;
    }
    if (!options.landmarks)
        options.seed = 0;
    return options;
}

/* Fits the choice to the current batch, which already has its features. */
static void auto_fit(mercer_job *job, mercer_fitting *fitting, mercer_choice choice) {
    const mercer_labelled input = {fitting->input, fitting->current.classes,
                                   fitting->current.class_count};
    mercer_fit_options options = auto_options(job, fitting, choice);
    options.kernel = mercer_resolve(job, options.kernel, mercer_points_of(fitting->current.batch));
    options.kernel.sigma *= choice.width;
    mercer_options_resolve(job, &options, &input, &fitting->options);
    if (input.class_count > 1)
        mercer_stage_kfd(job, fitting);
    else
        mercer_stage_kpca(job, fitting);
}

/* Goes back to the state `start`, when the job's memory stood at `mark`, and takes the features. */
static void auto_restart(mercer_job *job, mercer_fitting *fitting, const mercer_fitting *start,
                         size_t mark, unsigned features) {
    mercer_release(job, mark);
    *fitting = *start;
    fitting->options.features = features;
    if (features != MERCER_FEATURES_PIXELS)
        mercer_stage_front(job, fitting);
}

/* The scratch that the engine takes for a kernel on the images as they are. */
static size_t auto_pixel_scratch(mercer_job *job, const mercer_kernel *kernel,
                                 mercer_batch images) {
    const size_t mark = mercer_mark(job), peak = job->peak, n = images.values.rows;
    mercer_points probes = mercer_points_of(images);
    if (job->thrift != MERCER_THRIFT_LEAST)
        probes.values.rows = mercer_max(n, AUTO_MANY_PROBES);
    job->peak = mark;
    mercer_kernel_matrix(job, kernel, probes, mercer_points_of(images),
                         mercer_dense(NULL, probes.values.rows, n, MERCER_WIDE), MERCER_FILL_ALL);
    const size_t scratch = job->peak - mark;
    job->peak = mercer_max(job->peak, peak);
    return scratch;
}

/* A dry run must cover every choice, in this stage and in whatever uses the chain afterwards. It
 * ends with the robust features, the longest, plus all that plain pixels could need beyond them. */
static void auto_measure(mercer_job *job, mercer_fitting *fitting, const mercer_fitting *start,
                         size_t mark, mercer_choice choice) {
    const mercer_array images = start->input.values;
    const size_t pixel_bytes = images.cols * mercer_type_size(images.type);
    const size_t feature_bytes = fitting->current.batch.values.cols;
    auto_restart(job, fitting, start, mark, MERCER_FEATURES_PIXELS);
    auto_fit(job, fitting, (mercer_choice){0, choice.width, choice.ridge});
    auto_restart(job, fitting, start, mark, MERCER_ROBUST_FEATURES);
    auto_fit(job, fitting, choice);
    if (!mercer_ok(job) || (images.type == MERCER_U8 && pixel_bytes <= feature_bytes))
        return;
    mercer_take(job, auto_pixel_scratch(job, &fitting->options.kernel, start->input), 1);
    if (fitting->options.landmarks < images.rows)
        mercer_take(job, fitting->options.landmarks, 2 * pixel_bytes); /* in a fit and a refit */
    /* A model of pixels would hold mirror images or landmarks. Unused weights stand for those. */
    const size_t copies = (start->options.mirror ? images.rows / 2 : 0) +
                          mercer_min(fitting->options.landmarks, images.rows);
    fitting->chain.steps[0].weights = mercer_dense(
        NULL, copies, mercer_ceil_div(pixel_bytes, mercer_type_size(fitting->chain.precision)),
        fitting->chain.precision);
}

void mercer_stage_auto(mercer_job *job, mercer_fitting *fitting) {
    const mercer_fitting start = *fitting;
    const size_t mark = mercer_mark(job);
    const bool picks_features =
        !start.options.features &&
        mercer_min(start.input.width, start.input.height) >= AUTO_LEAST_SIDE &&
        mercer_front_suits(job, start.input);
    if (picks_features)
        auto_restart(job, fitting, &start, mark, MERCER_ROBUST_FEATURES);

    /* A mirror image would give its original away when that is left out. */
    const size_t originals = start.input.values.rows / (start.options.mirror ? 2 : 1);
    const mercer_batch images = mercer_batch_rows(start.input, 0, originals);
    mercer_labelled samples = fitting->current;
    samples.batch = mercer_batch_rows(samples.batch, 0, originals);
    const mercer_choice choice =
        mercer_choose(job, &samples, picks_features ? &images : NULL, fitting->chain.precision);

    if (picks_features && job->dry) {
        auto_measure(job, fitting, &start, mark, choice);
        return;
    }
    if (picks_features && choice.features != MERCER_ROBUST_FEATURES)
        auto_restart(job, fitting, &start, mark, choice.features);
    auto_fit(job, fitting, choice);
}
