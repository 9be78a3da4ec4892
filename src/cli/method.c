/* From the method and kernel options to the library's structs, and back. An option's words are in
 * the order of the library's enumeration, so a word's place is its value. */
#include "recog/method.h"
#include "cli/print.h"
#include "cli/values.h"

#include <string.h>

static mercer_kernel_type kernel_type(const cli_session *session) {
    const char *word = session->given[OPTION_KERNEL];
    if (word && strcmp(word, "rbf") == 0)
        return MERCER_KERNEL_GAUSSIAN;
    return (mercer_kernel_type)cli_choice(session, OPTION_KERNEL);
}

static void read_sigmas(const cli_session *session, mercer_fit_options *options) {
    if (!session->given[OPTION_SIGMA])
        return;
    const cli_list sigmas = cli_split(session->given[OPTION_SIGMA], ',');
    const bool per_side = session->command->options & TAKES(OPTION_METHOD);
    const double last = cli_read_real(sigmas.items[sigmas.count - 1], NULL);
    options->kernel.sigma = cli_read_real(sigmas.items[0], NULL);
    options->sigma_columns = sigmas.count == 2 ? last : 0;
    if (!(options->kernel.sigma > 0 && last > 0) || sigmas.count > 1U + per_side)
        cli_refuse_value(session, OPTION_SIGMA,
                         per_side ? "a number above 0, or ROWS,COLUMNS for a b2d-kpca method"
                                  : "a number above 0");
}

static double coef0(const cli_session *session) {
    if (!session->given[OPTION_COEF0])
        return 0;
    const double value = cli_read_real(session->given[OPTION_COEF0], NULL);
    if (isnan(value))
        cli_refuse_value(session, OPTION_COEF0, "a number");
    return value;
}

static unsigned features(const cli_session *session) {
    if (!session->given[OPTION_FEATURES])
        return 0;
    const char *text = session->given[OPTION_FEATURES];
    const cli_list words = cli_split(text, strchr(text, ',') ? ',' : '+');
    unsigned set = 0;
    for (size_t i = 0; i < words.count; i++)
        set |= 1U << (cli_parse_word(session, OPTION_FEATURES, words.items[i]) - 1);
    return set;
}

static double false_accept(const cli_session *session) {
    if (!session->given[OPTION_FALSE_ACCEPT])
        return 0;
    const char *rest;
    double share = cli_read_real(session->given[OPTION_FALSE_ACCEPT], &rest);
    if (*rest == '%') {
        share /= 100;
        rest++;
    }
    if (*rest || !(share > 0 && share < 1))
        cli_refuse_value(session, OPTION_FALSE_ACCEPT,
                         "a share above 0 and below 1, as 0.01 or 1%");
    return share;
}

/* The library refuses an option that would be ignored, but cannot see one given as its default. */
static void refuse_ignored_defaults(const cli_session *session, const mercer_fit_options *options) {
    if (session->given[OPTION_COEF0] && options->kernel.type != MERCER_KERNEL_POLY)
        cli_wrong_usage(session, "--coef0 is only for --kernel poly");
    if (session->given[OPTION_SIDE] && !(options->method && strstr(options->method, "u2d-")))
        cli_wrong_usage(session, "--side is only for the methods u2d-pca and u2d-kpca");
    const mercer_method *method = options->method ? mercer_method_named(options->method) : NULL;
    const bool seeds_folds = session->command->options & TAKES(OPTION_PROTOCOL);
    if (session->given[OPTION_SEED] && method && !(method->traits & MERCER_TAKES_SEED) &&
        !options->landmarks && !seeds_folds)
        cli_wrong_usage(session, "--seed has no use: %s makes no random choice", method->name);
}

mercer_fit_options cli_fit_options(const cli_session *session) {
    static const mercer_type precisions[] = {0, MERCER_F32, MERCER_F64};
    const char *seed = session->given[OPTION_SEED];
    mercer_fit_options options = {
        .method = session->given[OPTION_METHOD],
        .dim2d = cli_count(session, OPTION_DIM2D),
        .kernel = {.type = kernel_type(session),
                   .degree = (unsigned)cli_count(session, OPTION_DEGREE),
                   .gamma = cli_positive(session, OPTION_GAMMA),
                   .coef0 = coef0(session),
                   .normalize = (mercer_normalize)cli_choice(session, OPTION_NORMALIZE)},
        .columns = cli_choice(session, OPTION_SIDE) == 2,
        .landmarks = cli_count(session, OPTION_LANDMARKS),
        .metric = (mercer_metric)cli_choice(session, OPTION_METRIC),
        .features = features(session),
        .mirror = session->given[OPTION_MIRROR] != NULL,
        .alpha = cli_non_negative(session, OPTION_ALPHA),
        .beta = cli_non_negative(session, OPTION_BETA),
        .power = cli_positive(session, OPTION_POWER),
        .ridge = cli_positive(session, OPTION_RIDGE),
        .false_accept = false_accept(session),
        .seed = seed ? (uint32_t)cli_parse_whole(session, OPTION_SEED, seed, 0, UINT32_MAX) : 0,
        .precision = precisions[cli_choice(session, OPTION_PRECISION)],
    };
    read_sigmas(session, &options);
    refuse_ignored_defaults(session, &options);
    return options;
}

/* Labelled images suit every option, so what is refused for them is refused for any data. */
static void check_method_body(mercer_job *job, void *options) {
    const mercer_labelled images = {.batch = {.width = 1, .height = 1}, .class_count = 2};
    mercer_fit_options resolved;
    if (mercer_options_resolve(job, options, &images, &resolved)->traits & MERCER_TAKES_KERNEL)
        mercer_resolve(job, resolved.kernel, (mercer_points){0});
}

void cli_check_method(cli_session *session, mercer_fit_options options) {
    session->context.measure = true;
    cli_check_options(session, mercer_run(&session->context, check_method_body, &options));
    session->context.measure = false;
}

void cli_warn_of_narrow_kernel(void) {
    cli_note("warning: the kernel is so narrow that all samples look unrelated (the Gram matrix is "
             "nearly the identity); lower --gamma, raise --sigma, or give neither");
}

/* ---- Back to text: each of these adds an option unless its value is zero --------------------- */

static void add(char **text, cli_option option, const char *value) {
    if (value)
        *text = cli_format("%s%s--%s%s%s", *text, **text ? " " : "", cli_options[option].name,
                           *value ? " " : "", value);
}

static void add_whole(char **text, cli_option option, size_t value) {
    add(text, option, value ? cli_format("%zu", value) : NULL);
}

static void add_real(char **text, cli_option option, double value) {
    const cli_digits digits = cli_exact(value == CLI_ZERO ? 0 : value, MERCER_F64);
    add(text, option, value != 0 ? digits.text : NULL);
}

static void add_word(char **text, cli_option option, size_t place) {
    add(text, option, place ? cli_word(option, place) : NULL);
}

static void add_features(char **text, unsigned set) {
    const char *words = NULL;
    const cli_list all = cli_split(cli_options[OPTION_FEATURES].value, '|');
    for (size_t i = 0; i < all.count; i++)
        if (set >> i & 1)
            words = words ? cli_format("%s+%s", words, all.items[i]) : all.items[i];
    add(text, OPTION_FEATURES, words);
}

static void add_kernel(char **text, const mercer_kernel *kernel, double sigma_columns) {
    add_word(text, OPTION_KERNEL, kernel->type);
    add_whole(text, OPTION_DEGREE, kernel->degree);
    add_real(text, OPTION_GAMMA, kernel->sigma == 0 ? kernel->gamma : 0);
    add_real(text, OPTION_COEF0, kernel->coef0);
    add_real(text, OPTION_SIGMA, kernel->sigma);
    if (sigma_columns != 0)
        *text = cli_format("%s,%s", *text, cli_exact(sigma_columns, MERCER_F64).text);
    add_word(text, OPTION_NORMALIZE, kernel->normalize);
}

char *cli_fit_options_text(const mercer_fit_options *options) {
    char *text = cli_allocate(1, 1);
    add(&text, OPTION_METHOD, options->method);
    add_features(&text, options->features);
    add(&text, OPTION_MIRROR, options->mirror ? "" : NULL);
    add_whole(&text, OPTION_DIM, options->dim);
    add_whole(&text, OPTION_DIM2D, options->dim2d);
    add(&text, OPTION_SIDE, options->columns ? "columns" : NULL);
    add_kernel(&text, &options->kernel, options->sigma_columns);
    add_whole(&text, OPTION_LANDMARKS, options->landmarks);
    add_real(&text, OPTION_ALPHA, options->alpha);
    add_real(&text, OPTION_BETA, options->beta);
    add_real(&text, OPTION_POWER, options->power);
    add_real(&text, OPTION_RIDGE, options->ridge);
    add_word(&text, OPTION_METRIC, options->metric);
    add_real(&text, OPTION_FALSE_ACCEPT, options->false_accept);
    add_whole(&text, OPTION_SEED, options->seed);
    add(&text, OPTION_PRECISION, options->precision ? mercer_type_name(options->precision) : NULL);
    return text;
}
