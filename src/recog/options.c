/* Checks options against their method, and fills in defaults. Messages use the options' names on
 * the command line, which differ little from the fields'. */
#include "recog/enrich.h"
#include "recog/method.h"

enum { OPTION_LIST_SIZE = 200, LEAST_NARROW_SAMPLES = 1000 };

typedef struct {
    const char *name;
    unsigned trait;
    bool given;
} option_use;

static void list_name(char list[OPTION_LIST_SIZE], const char *name) {
    size_t at = strlen(list);
    for (const char *comma = at ? ", " : ""; *comma && at + 1 < OPTION_LIST_SIZE; comma++)
        list[at++] = *comma;
    for (; *name && at + 1 < OPTION_LIST_SIZE; name++)
        list[at++] = *name;
    list[at] = '\0';
}

static void refuse_method(mercer_job *job, const char *name) {
    char list[OPTION_LIST_SIZE] = "";
    for (const mercer_method *method = mercer_methods; method->name; method++)
        list_name(list, method->name);
    mercer_fail(job, MERCER_ERROR_ARGUMENT, "unknown method '%s'; the methods are %s", name, list);
}

static void refuse_ignored(mercer_job *job, const mercer_method *method,
                           const mercer_fit_options *o) {
    const option_use uses[] = {
        {"--dim", MERCER_TAKES_DIM, o->dim != 0},
        {"--dim2d", MERCER_TAKES_DIM2D, o->dim2d != 0},
        {"--kernel", MERCER_TAKES_KERNEL, o->kernel.type != MERCER_KERNEL_DEFAULT},
        {"--degree", MERCER_TAKES_KERNEL, o->kernel.degree != 0},
        {"--gamma", MERCER_TAKES_KERNEL, o->kernel.gamma != 0},
        {"--coef0", MERCER_TAKES_KERNEL, o->kernel.coef0 != 0},
        {"--sigma", MERCER_TAKES_KERNEL, o->kernel.sigma != 0},
        {"--sigma ROWS,COLUMNS", MERCER_TAKES_SIGMA_COLUMNS, o->sigma_columns != 0},
        {"--normalize", MERCER_TAKES_NORMALIZE, o->kernel.normalize > MERCER_NORMALIZE_NONE},
        {"--side", MERCER_TAKES_SIDE, o->columns},
        {"--landmarks", MERCER_TAKES_LANDMARKS, o->landmarks != 0},
        {"--metric", MERCER_TAKES_METRIC, o->metric != MERCER_METRIC_DEFAULT},
        {"--features", MERCER_TAKES_FEATURES, o->features != 0},
        {"--alpha", MERCER_TAKES_ALPHA, o->alpha != 0},
        {"--beta", MERCER_TAKES_BETA, o->beta != 0},
        {"--power", MERCER_TAKES_POWER, o->power != 0},
        {"--ridge", MERCER_TAKES_RIDGE, o->ridge != 0},
        {"--seed", MERCER_TAKES_SEED | MERCER_TAKES_LANDMARKS, o->seed != 0}};
    const char *ignored = NULL;
    for (size_t i = 0; i < MERCER_COUNT(uses) && !ignored; i++)
        if (uses[i].given && !(method->traits & uses[i].trait))
            ignored = uses[i].name;
    if (!ignored)
        return;
    char list[OPTION_LIST_SIZE] = "";
    for (size_t i = 0; i < MERCER_COUNT(uses); i++)
        if (method->traits & uses[i].trait)
            list_name(list, uses[i].name);
    list_name(list, "--mirror");
    mercer_fail(job, MERCER_ERROR_ARGUMENT, "method %s does not take %s; it takes %s%s",
                method->name, ignored, list,
                method->traits & MERCER_CHOOSES
                    ? ". For the other options, name a method with --method"
                    : "");
}

static void option_require(mercer_job *job, bool holds, const char *rule) {
    if (!holds)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s", rule);
}

static bool option_within(mercer_real value, mercer_real most) {
    return value >= 0 && value <= most;
}

static void check_option_values(mercer_job *job, const mercer_method *method,
                                const mercer_fit_options *o) {
    const unsigned fronts =
        MERCER_FEATURES_PIXELS | MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION;
    const bool gaussian =
        o->kernel.type == MERCER_KERNEL_DEFAULT || o->kernel.type == MERCER_KERNEL_GAUSSIAN;
    option_require(job, (unsigned)o->kernel.type < MERCER_KERNEL_DISTANCE,
                   "--kernel takes linear, poly or gaussian");
    option_require(job, (unsigned)o->kernel.normalize <= MERCER_NORMALIZE_ZSCORE,
                   "--normalize takes none, unit or zscore");
    option_require(job, o->sigma_columns == 0 || (gaussian && o->kernel.gamma == 0),
                   "a sigma for the columns needs the gaussian kernel, without --gamma");
    option_require(job, (unsigned)o->metric <= MERCER_METRIC_COLUMNS,
                   "--metric takes euclidean, cosine or columns");
    option_require(
        job, o->metric != MERCER_METRIC_COLUMNS || method->traits & MERCER_TAKES_SIDE,
        "--metric columns is for u2d-pca and u2d-kpca; the others take euclidean or cosine");
    option_require(job, !(o->features & ~fronts),
                   "--features takes pixels, gradients or illumination");
    option_require(job, o->seed == 0 || o->landmarks || method->traits & MERCER_TAKES_SEED,
                   "--seed picks the landmarks, so it needs --landmarks");
    option_require(job,
                   option_within(o->alpha, FLT_MAX) && option_within(o->beta, FLT_MAX) &&
                       option_within(o->ridge, FLT_MAX),
                   "--alpha, --beta and --ridge take finite numbers that are not negative");
    option_require(job, option_within(o->power, MERCER_MAX_POWER),
                   "--power takes a number above 0 and at most 16");
    option_require(job, o->false_accept >= 0 && o->false_accept < 1,
                   "--false-accept takes a share above 0 and below 1");
    option_require(job, !o->precision || o->precision == MERCER_F32 || o->precision == MERCER_F64,
                   "--precision takes f32 or f64");
#ifdef MERCER_NO_F64
    if (o->precision == MERCER_F64)
        mercer_fail(job, MERCER_ERROR_UNSUPPORTED, "this build has no f64");
#endif
}

static void check_against_samples(mercer_job *job, const mercer_method *method,
                                  const mercer_fit_options *o, const mercer_labelled *samples) {
    const char *const needs_images = method->traits & MERCER_NEEDS_IMAGES   ? method->name
                                     : o->features > MERCER_FEATURES_PIXELS ? "--features"
                                     : o->mirror                            ? "--mirror"
                                                                            : NULL;
    if (needs_images && samples->batch.width == 0)
        mercer_fail(job, MERCER_ERROR_ARGUMENT,
                    "%s needs images, but the samples are plain n x d rows", needs_images);
    const char *const needs_labels = method->traits & MERCER_NEEDS_LABELS ? method->name
                                     : o->metric                          ? "--metric"
                                     : o->false_accept != 0               ? "--false-accept"
                                                                          : NULL;
    if (needs_labels && samples->class_count == 0)
        mercer_fail(job, MERCER_ERROR_ARGUMENT, "%s needs labels, but the samples have none",
                    needs_labels);
}

static void option_default(mercer_real *value, unsigned taken, mercer_real fallback) {
    if (taken && *value == 0)
        *value = fallback;
}

static void fill_method_defaults(const mercer_method *method, bool labelled,
                                 mercer_fit_options *o) {
    const unsigned traits = method->traits;
    o->dim = o->dim ? o->dim : method->dim;
    if (traits & MERCER_TAKES_DIM2D && o->dim2d == 0)
        o->dim2d = 10;
    if (labelled && !o->metric)
        o->metric = method->metric;
    if (traits & MERCER_TAKES_KERNEL && !o->kernel.type)
        o->kernel.type = MERCER_KERNEL_GAUSSIAN;
    if (traits & MERCER_TAKES_KERNEL && !o->kernel.normalize)
        o->kernel.normalize =
            o->kernel.type == MERCER_KERNEL_POLY ? MERCER_NORMALIZE_UNIT : MERCER_NORMALIZE_NONE;
    option_default(&o->alpha, traits & MERCER_TAKES_ALPHA, REAL(0.25));
    option_default(&o->beta, traits & MERCER_TAKES_BETA, REAL(1.5));
    option_default(&o->power, traits & MERCER_TAKES_POWER, REAL(1.5));
    option_default(&o->ridge, traits & MERCER_TAKES_RIDGE, REAL(0.1));
}

/* Plain Gaussian KPCA of many images is bound by memory, and with the default sigma it is well
 * scaled for f32. */
mercer_type mercer_default_precision(const mercer_fit_options *o, mercer_type type, size_t count) {
    const bool gaussian = !o->kernel.type || o->kernel.type == MERCER_KERNEL_GAUSSIAN;
    const bool plain = strcmp(o->method, "kpca") == 0 && gaussian && o->kernel.gamma == 0 &&
                       o->kernel.sigma == 0 && !o->landmarks;
    return plain && type == MERCER_U8 && count >= LEAST_NARROW_SAMPLES ? MERCER_F32 : MERCER_WIDE;
}

const mercer_method *mercer_options_resolve(mercer_job *job, const mercer_fit_options *given,
                                            const mercer_labelled *samples,
                                            mercer_fit_options *resolved) {
    const bool labelled = samples->class_count > 0;
    *resolved = given ? *given : (mercer_fit_options){0};
    const char *const name = resolved->method ? resolved->method : labelled ? "auto" : "kpca";
    const mercer_method *method = mercer_method_named(name);
    if (!method) {
        refuse_method(job, name);
    } else {
        refuse_ignored(job, method, resolved);
        check_option_values(job, method, resolved);
        check_against_samples(job, method, resolved, samples);
    }
    if (!method || !mercer_ok(job)) {
        method = mercer_methods;
        *resolved = (mercer_fit_options){0};
    }
    resolved->method = method->name;
    if (!resolved->precision)
        resolved->precision = mercer_default_precision(resolved, samples->batch.values.type,
                                                       samples->batch.values.rows);
    option_default(&resolved->false_accept, labelled, REAL(0.05));
    if (!(method->traits & MERCER_CHOOSES))
        fill_method_defaults(method, labelled, resolved);
    return method;
}
