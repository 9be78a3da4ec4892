/* The default method: kfd with the options that the training set supports, or kpca where there is
 * only one class and so nothing to discriminate. */
#include "recog/beyond.h"
#include "recog/choice.h"
#include "recog/stages.h"

enum {
    AUTO_LEAST_SIDE = 8,      /* smaller images have too few pixels to take gradients of */
    AUTO_MOST_EXACT = 3000,   /* samples; an exact fit takes n^2 memory and n^3 time */
    AUTO_LANDMARKS = 2000,    /* beyond that */
    AUTO_COSINE_CLASSES = 20, /* with fewer, too many strangers point the same way as a class */
};

static mercer_fit_options auto_options(const mercer_fitting *fitting, mercer_choice choice) {
    const size_t classes = fitting->current.class_count;
    mercer_fit_options options = fitting->options;
    options.method = classes > 1 ? "kfd" : "kpca";
    options.kernel.type = MERCER_KERNEL_GAUSSIAN;
    if (choice.features)
        options.features = choice.features;
    if (classes > 1) {
        options.ridge = choice.ridge;
        options.metric =
            classes < AUTO_COSINE_CLASSES ? MERCER_METRIC_EUCLIDEAN : MERCER_METRIC_COSINE;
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
    mercer_fit_options options = auto_options(fitting, choice);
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

/* A dry run must cover every choice: it fits both the robust features and plain pixels, and ends
 * with the one whose model is larger. A model holds the samples, and either the features of every
 * row or, with pixels, the mirror images. */
static void auto_measure(mercer_job *job, mercer_fitting *fitting, const mercer_fitting *start,
                         size_t mark, mercer_choice choice) {
    const mercer_array images = start->input.values;
    const bool pixels_larger =
        start->options.mirror &&
        images.cols * mercer_type_size(images.type) > 2 * fitting->current.batch.values.cols;
    for (unsigned turn = 0; turn < 2; turn++) {
        choice.features = turn == pixels_larger ? MERCER_FEATURES_PIXELS : MERCER_ROBUST_FEATURES;
        auto_restart(job, fitting, start, mark, choice.features);
        auto_fit(job, fitting, choice);
    }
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
