/* Reading DATA, and saying what was made of it. */
#include "cli/print.h"

#include <string.h>

enum {
    DEFAULT_PIXELS = 4096, /* images are shrunk to this unless --size is given */
    LABELS_SHOWN = 4
};

void cli_bring_in(mercer_view values) {
    enum { SMALLEST_PAGE = 4096 };
    const volatile char *bytes = values.data;
    const size_t size = values.rows * values.cols * mercer_type_size(values.type);
    for (size_t offset = 0; offset < size; offset += SMALLEST_PAGE)
        (void)bytes[offset];
}

/* The first few distinct labels. */
static const char *some_labels(const mercer_dataset *data) {
    const char *seen[LABELS_SHOWN];
    const char *text = "";
    size_t count = 0;
    for (size_t row = 0; row < data->samples.values.rows && count < LABELS_SHOWN; row++) {
        const char *label = data->samples.labels[row];
        size_t place = 0;
        while (place < count && strcmp(seen[place], label) != 0)
            place++;
        if (place < count)
            continue;
        text = cli_format("%s%s%s", text, count ? ", " : "", label);
        seen[count++] = label;
    }
    return cli_format("%s%s", text, data->classes > count ? ", ..." : "");
}

static void summarise(const char *path, const mercer_dataset *data, const char *size_rule) {
    const mercer_samples *samples = &data->samples;
    const size_t count = samples->values.rows;
    if (samples->width)
        cli_note("%s: %zu image%s at %zux%zu", path, count, cli_plural(count), samples->width,
                 samples->height);
    else
        cli_note("%s: %zu row%s of %zu value%s", path, count, cli_plural(count),
                 samples->values.cols, cli_plural(samples->values.cols));
    if (data->resized)
        cli_note("  resized %zu to %s", data->resized, size_rule);
    if (data->skipped)
        cli_note("  skipped %zu other file%s", data->skipped, cli_plural(data->skipped));
    if (samples->labels)
        cli_note("  %zu class%s (%s); labels: %s", data->classes, data->classes == 1 ? "" : "es",
                 some_labels(data), data->label_rule);
}

mercer_dataset cli_read_data(cli_session *session, const char *path, bool need_labels) {
    mercer_dataset_options options = {.labels = session->given[OPTION_LABELS],
                                      .label_regex = session->given[OPTION_LABEL_REGEX],
                                      .unlabelled = !need_labels};
    cli_size(session, &options.width, &options.height);
    options.max_pixels = options.width ? 0 : DEFAULT_PIXELS;
    mercer_dataset data;
    cli_check_options(session, mercer_dataset_read(&session->context, path, &options, &data));
    cli_bring_in(data.samples.values);
    if (session->given[OPTION_UNLABELLED])
        data.samples.labels = NULL;
    summarise(path, &data,
              options.width ? "the given --size"
                            : cli_format("the commonest size, shrunk if over %d pixels; "
                                         "--size sets another",
                                         DEFAULT_PIXELS));
    return data;
}

mercer_dataset cli_read_test(cli_session *session, const mercer_dataset *training) {
    const char *path = session->given[OPTION_TEST];
    const mercer_dataset_options options = {.width = training->samples.width,
                                            .height = training->samples.height,
                                            .labels = session->given[OPTION_TEST_LABELS],
                                            .label_regex = session->given[OPTION_LABEL_REGEX]};
    mercer_dataset test;
    cli_check_options(session, mercer_dataset_read(&session->context, path, &options, &test));
    cli_bring_in(test.samples.values);
    summarise(path, &test, "the size of the training images");
    return test;
}
