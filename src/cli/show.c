/* mercer show */
#include "cli/model.h"
#include "cli/print.h"
#include "cli/write.h"
#include "core/array.h"
#include "recog/method.h"

enum {
    SHEET_COLUMNS = 8,
    MOST_COMPONENTS = 3 * SHEET_COLUMNS - 1, /* three rows, with the mean */
    MOST_TILES = 4096,
    LEAST_TILE_SIDE = 96, /* smaller images are enlarged by a whole factor */
    GAP = 4,
    USUAL_MATCHES = 3
};

typedef struct {
    mercer_matrix pixels;
    size_t width, height, zoom; /* of the images */
} sheet;

/* The values that are drawn as black and white. */
typedef struct {
    double black, white;
} grey_scale;

static sheet blank_sheet(cli_session *session, const mercer_model_info *info, size_t rows,
                         size_t cols) {
    if (rows * cols > MOST_TILES)
        cli_fail("a sheet holds %d images at most; give fewer inputs, or lower --top", MOST_TILES);
    const size_t zoom = mercer_ceil_div(LEAST_TILE_SIDE, mercer_max(info->width, info->height));
    const mercer_matrix pixels =
        cli_result(session, rows * (info->height * zoom + GAP) + GAP,
                   cols * (info->width * zoom + GAP) + GAP, MERCER_U8, "give fewer inputs");
    memset(pixels.data, UINT8_MAX, pixels.rows * pixels.cols);
    return (sheet){pixels, info->width, info->height, zoom};
}

static mercer_array row_of(mercer_view view, size_t row) {
    const size_t stride = view.stride ? view.stride : view.cols;
    const mercer_array all = {(void *)view.data, view.rows, view.cols, stride, 1, view.type};
    return mercer_rows(all, row, 1);
}

static void draw(const sheet *page, size_t row, size_t col, mercer_array image, grey_scale scale) {
    const size_t top = GAP + row * (page->height * page->zoom + GAP);
    const size_t left = GAP + col * (page->width * page->zoom + GAP);
    for (size_t y = 0; y < page->height * page->zoom; y++) {
        uint8_t *line = (uint8_t *)page->pixels.data + (top + y) * page->pixels.cols + left;
        for (size_t x = 0; x < page->width * page->zoom; x++) {
            const double value =
                mercer_get(image, 0, y / page->zoom * page->width + x / page->zoom);
            const double grey = (value - scale.black) / (scale.white - scale.black);
            line[x] = (uint8_t)lround(UINT8_MAX * fmin(fmax(grey, 0), 1));
        }
    }
}

/* Widens `scale` to hold every value of the image. */
static grey_scale widened(grey_scale scale, mercer_array image) {
    for (size_t i = 0; i < image.cols; i++) {
        scale.black = fmin(scale.black, mercer_get(image, 0, i));
        scale.white = fmax(scale.white, mercer_get(image, 0, i));
    }
    return scale;
}

/* Pixels are in [0, 1], but an array of floats may have any range. */
static grey_scale scale_of_samples(mercer_view samples) {
    grey_scale scale = {0, 1};
    for (size_t row = 0; samples.type != MERCER_U8 && row < samples.rows; row++)
        scale = widened(scale, row_of(samples, row));
    return scale;
}

static void draw_sample(const sheet *page, size_t row, size_t col, mercer_array image,
                        grey_scale scale) {
    draw(page, row, col, image, image.type == MERCER_U8 ? (grey_scale){0, UINT8_MAX} : scale);
}

static void draw_mean(const sheet *page, mercer_view samples) {
    double *mean = cli_allocate(samples.cols, sizeof *mean);
    const double weight = 1 / ((double)samples.rows * (samples.type == MERCER_U8 ? UINT8_MAX : 1));
    for (size_t row = 0; row < samples.rows; row++)
        for (size_t i = 0; i < samples.cols; i++)
            mean[i] += weight * mercer_get(row_of(samples, row), 0, i);
    draw(page, 0, 0, mercer_dense(mean, 1, samples.cols, MERCER_F64), scale_of_samples(samples));
}

/* Component i is how the reconstruction moves with feature i: for pca, the eigenface. A unilateral
 * 2D method has that feature once for each line of the image. */
static sheet components_sheet(cli_session *session, const cli_model *model) {
    const mercer_fit_options *options = &model->info.options;
    const size_t length = model->info.feature_length;
    const mercer_method *method = options->method ? mercer_method_named(options->method) : NULL;
    const bool per_line = method && method->nesting == MERCER_NESTING_COLUMNS;
    const size_t components = per_line ? mercer_min(options->dim, length) : length;
    const size_t tiles = 1 + mercer_min(components, MOST_COMPONENTS);
    double *features = cli_allocate(tiles * length, sizeof *features);
    for (size_t tile = 1; tile < tiles; tile++)
        for (size_t i = tile - 1; i < length; i += components)
            features[tile * length + i] = 1;
    const mercer_view images = mercer_view_of(
        cli_samples(session, model, (mercer_view){features, tiles, length, 0, MERCER_F64}));

    const sheet page = blank_sheet(session, &model->info, mercer_ceil_div(tiles, SHEET_COLUMNS),
                                   mercer_min(tiles, SHEET_COLUMNS));
    draw_mean(&page, mercer_model_samples(&model->model));
    const mercer_array origin = row_of(images, 0);
    for (size_t tile = 1; tile < tiles; tile++) {
        const mercer_array image = row_of(images, tile);
        for (size_t i = 0; i < image.cols; i++)
            mercer_set(image, 0, i, mercer_get(image, 0, i) - mercer_get(origin, 0, i));
        const grey_scale range = widened((grey_scale){0, DBL_MIN}, image);
        const double reach = fmax(-range.black, range.white);
        draw(&page, tile / SHEET_COLUMNS, tile % SHEET_COLUMNS, image, (grey_scale){-reach, reach});
    }
    return page;
}

static sheet probes_sheet(cli_session *session, const cli_model *model, mercer_view probes,
                          const cli_matches *matches) {
    const sheet page = blank_sheet(session, &model->info, probes.rows, 2 + matches->top);
    const mercer_view features = mercer_view_of(cli_features(session, model, probes));
    const mercer_view rebuilt = mercer_view_of(cli_samples(session, model, features));
    const mercer_view samples = mercer_model_samples(&model->model);
    const grey_scale scale = scale_of_samples(samples);
    for (size_t row = 0; row < probes.rows; row++) {
        draw_sample(&page, row, 0, row_of(probes, row), scale);
        draw_sample(&page, row, 1, row_of(rebuilt, row), scale);
        for (size_t rank = 0; rank < matches->top; rank++) {
            const size_t nearest = matches->matches[row * matches->top + rank].sample;
            draw_sample(&page, row, 2 + rank, row_of(samples, nearest), scale);
        }
    }
    return page;
}

static void run_show(cli_session *session) {
    const bool probing = session->argument_count > 1;
    if (!probing && (session->given[OPTION_TOP] || session->given[OPTION_THRESHOLD]))
        cli_wrong_usage(session, "--top and --threshold need an INPUT to match");
    const cli_file_kind kind = cli_output_kind(session, OPTION_OUTPUT, CLI_PNG | CLI_PGM, CLI_PNG);
    cli_model model = cli_load_model(session);
    if (!model.info.width || model.info.exported)
        cli_fail("%s has no images to show: it was %s", session->arguments[0],
                 model.info.exported ? "exported for a device" : "fitted on plain rows");
    mercer_dataset inputs =
        probing ? cli_read_inputs(session, &model.info, 1) : (mercer_dataset){0};
    cli_guard_output(session, OPTION_OUTPUT, &inputs);

    cli_start_clock(session);
    cli_matches matches = {0};
    if (probing && model.info.classes)
        matches = cli_match(session, &model, &inputs, USUAL_MATCHES);
    const sheet page = probing ? probes_sheet(session, &model, inputs.samples.values, &matches)
                               : components_sheet(session, &model);
    cli_stop_clock(session);

    cli_write(session, OPTION_OUTPUT, kind, mercer_view_of(page.pixels));
    cli_json_start(session);
    if (matches.top)
        cli_print_matches(session, &inputs, &matches);
    if (session->json)
        cli_report_output(session, mercer_view_of(page.pixels));
    else
        cli_note("wrote %s: %s", session->given[OPTION_OUTPUT],
                 probing ? "a row for each input, with its reconstruction and any matches"
                         : "the mean image, then the leading components");
    cli_json_finish(session);
    mercer_dataset_free(&inputs);
    mercer_model_unload(&model.model);
}

const cli_command cli_show = {
    .name = "show",
    .synopsis = "MODEL [INPUT...] -o SHEET.png",
    .summary = "draw a model's components, or inputs beside their matches",
    .description =
        "Draws the mean image and the leading components (for pca, the eigenfaces). Given\n"
        "inputs, draws a row for each instead: the input, its reconstruction, and the\n"
        "nearest image of each of the --top classes (default 3).\n",
    .example = "show people.model new.jpg -o sheet.png",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_TOP) | TAKES(OPTION_THRESHOLD),
    .required = TAKES(OPTION_OUTPUT),
    .run = run_show,
};
