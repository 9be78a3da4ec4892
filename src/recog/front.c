#include "recog/front.h"

#include "image_kernels.h"

enum {
    FRONT_ALL = MERCER_FEATURES_PIXELS | MERCER_FEATURES_GRADIENTS | MERCER_FEATURES_ILLUMINATION,
    FRONT_MAX_AREA = 6400, /* larger images are shrunk, so that the filters suit any size */
    FRONT_MIN_CELL = 3,
    FRONT_MAX_CELL = 6,
    FRONT_MAX_RADIUS = 3 * FRONT_MAX_CELL / 2,
    FRONT_MAX_TAPS = 2 * FRONT_MAX_RADIUS + 1,
    FRONT_BAND = 16, /* rows that are blurred across at a time */
    FRONT_WORK_PER_PIXEL = 400
};

/* Root mean square byte values, which weigh the parts against each other. The two that have a value
 * per pixel are divided by the side of a cell, so that their share is the same at any size. */
#define FRONT_SHAPE_LEVEL 48.0F
#define FRONT_DETAIL_LEVEL 68.0F
#define FRONT_ILLUMINATION_LEVEL 48.0F
#define FRONT_PIXEL_LEVEL 240.0F

/* On faces and on objects, at any size, fewer than 5% of pairs from different classes were nearer
 * than this share of the gradients' length. */
#define FRONT_APART 0.45F

typedef struct {
    size_t shrink;        /* source pixels per working pixel, each way */
    size_t width, height; /* in working pixels */
    size_t cell;          /* working pixels between histograms */
    size_t cols, rows;    /* of histograms */
} front_grid;

typedef struct {
    size_t radius;
    float taps[FRONT_MAX_TAPS];
} front_filter;

/* One worker's memory. */
typedef struct {
    float *image, *fine, *band; /* planes */
    float *line;                /* a source row, or a padded working row */
    float *directions;          /* of one row: orientations x width */
    float *sums, *turned;       /* (rows x orientations) x width, and its transpose; or two bands */
} front_scratch;

typedef struct {
    const mercer_real_kernels *reals;
    const mercer_image_kernels *kernels;
    unsigned features;
    mercer_batch in, out;
    front_grid grid;
    front_filter inner, outer, pool;
    front_scratch *scratch;
} front_work;

static front_grid front_grid_of(mercer_batch in) {
    front_grid grid = {1, in.width, in.height, FRONT_MIN_CELL, 0, 0};
    while (grid.width * grid.height > FRONT_MAX_AREA) {
        grid.shrink++;
        grid.width = mercer_max(in.width / grid.shrink, 1);
        grid.height = mercer_max(in.height / grid.shrink, 1);
    }
    /* The cell is sqrt(area) / 12.5, rounded. */
    while (625 * (2 * grid.cell + 1) * (2 * grid.cell + 1) <= 16 * grid.width * grid.height)
        grid.cell++;
    grid.cols = mercer_ceil_div(grid.width, grid.cell);
    grid.rows = mercer_ceil_div(grid.height, grid.cell);
    return grid;
}

static size_t front_histogram_length(const front_grid *grid) {
    return grid->cols * grid->rows * MERCER_ORIENTATIONS;
}

/* Where the front end `part` starts: after those that come before it. 0 stands for the end. */
static size_t front_offset(const front_grid *grid, unsigned features, unsigned part) {
    const size_t area = grid->width * grid->height;
    size_t offset = features & MERCER_FEATURES_GRADIENTS ? 2 * front_histogram_length(grid) : 0;
    if (part != MERCER_FEATURES_ILLUMINATION && (features & MERCER_FEATURES_ILLUMINATION))
        offset += area;
    return !part && (features & MERCER_FEATURES_PIXELS) ? offset + area : offset;
}

mercer_batch mercer_front_shape(const mercer_step *step, mercer_batch in, mercer_type precision) {
    (void)precision;
    size_t length = 0;
    if (in.width && mercer_times(in.width, in.height) == in.values.cols &&
        step->features <= FRONT_ALL) {
        const front_grid grid = front_grid_of(in);
        length = front_offset(&grid, step->features, 0);
    }
    return mercer_batch_of(mercer_dense(NULL, in.values.rows, length, MERCER_U8), 0, 0);
}

mercer_real mercer_front_apart(unsigned features, mercer_batch images) {
    if (!(features & MERCER_FEATURES_GRADIENTS))
        return 0;
    const front_grid grid = front_grid_of(images);
    const float levels =
        FRONT_SHAPE_LEVEL * FRONT_SHAPE_LEVEL + FRONT_DETAIL_LEVEL * FRONT_DETAIL_LEVEL;
    return FRONT_APART * sqrtf(levels * (float)front_histogram_length(&grid)) / 255;
}

static void front_gaussian(const mercer_image_kernels *kernels, front_filter *filter, float sigma,
                           size_t radius) {
    const float inverse_e = 0.36787944F;
    const size_t count = 2 * radius + 1;
    filter->radius = radius;
    for (size_t k = 0; k < count; k++) {
        const float away = (float)((int)k - (int)radius) / sigma;
        kernels->power(&filter->taps[k], &inverse_e, 1, 1, 0, away * away / 2);
    }
    const float total = kernels->capped_total(filter->taps, count, 1);
    for (size_t k = 0; k < count; k++)
        filter->taps[k] /= total;
}

/* position - back, within 0..count - 1. */
static size_t front_clamp(size_t position, size_t back, size_t count) {
    return position < back ? 0 : mercer_min(position - back, count - 1);
}

/* Sums the source over boxes, and drops negative values, which only a probe can have. */
static void front_load(const front_work *work, const front_scratch *scratch, size_t sample) {
    const front_grid *grid = &work->grid;
    const mercer_batch in = work->in;
    const size_t area = grid->width * grid->height;
    const size_t across = mercer_min(grid->shrink, in.width);
    const size_t down = mercer_min(grid->shrink, in.height);
    if (grid->shrink == 1)
        work->reals->blend(scratch->image, 0, mercer_at(in.values, sample, 0), in.values.type, 1, 0,
                           area);
    for (size_t y = 0; grid->shrink > 1 && y < grid->height; y++) {
        for (size_t k = 0; k < down; k++)
            work->reals->blend(scratch->line, k ? 1 : 0,
                               mercer_at(in.values, sample, (y * down + k) * in.width),
                               in.values.type, 1, 0, in.width);
        for (size_t x = 0; x < grid->width; x++) {
            float sum = 0;
            for (size_t k = 0; k < across; k++)
                sum += scratch->line[x * across + k];
            scratch->image[y * grid->width + x] = sum;
        }
    }
    for (size_t i = 0; in.values.type != MERCER_U8 && i < area; i++)
        scratch->image[i] = scratch->image[i] > 0 ? scratch->image[i] : 0;
}

/* Copies a row, with its first and last values repeated `margin` times. */
static void front_pad(float *to, const float *row, size_t width, size_t margin) {
    memcpy(to + margin, row, width * sizeof *to);
    for (size_t k = 0; k < margin; k++) {
        to[k] = row[0];
        to[margin + width + k] = row[width - 1];
    }
}

/* Blurs scratch->image, whose edges repeat. */
static void front_blur(const front_work *work, const front_scratch *scratch,
                       const front_filter *filter, float *to) {
    const size_t width = work->grid.width, height = work->grid.height;
    const size_t radius = filter->radius, taps = 2 * radius + 1;
    const float *sources[FRONT_MAX_TAPS];
    /* Down the image. Rows that reach no edge go as one run. */
    for (size_t y = 0, run; y < height; y += run) {
        run = y == radius && height > 2 * radius ? height - 2 * radius : 1;
        for (size_t k = 0; k < taps; k++)
            sources[k] = scratch->image + front_clamp(y + k, radius, height) * width;
        work->kernels->combine(to + y * width, sources, filter->taps, taps, run * width);
    }
    /* Across it, with a band of padded rows as one run. */
    const size_t stride = width + 2 * radius;
    float *const padded = scratch->sums, *const blurred = scratch->turned;
    for (size_t k = 0; k < taps; k++)
        sources[k] = padded + k;
    for (size_t first = 0; first < height; first += FRONT_BAND) {
        const size_t rows = mercer_min(FRONT_BAND, height - first);
        for (size_t y = 0; y < rows; y++)
            front_pad(padded + y * stride, to + (first + y) * width, width, radius);
        work->kernels->combine(blurred, sources, filter->taps, taps, rows * stride - 2 * radius);
        for (size_t y = 0; y < rows; y++)
            memcpy(to + (first + y) * width, blurred + y * stride, width * sizeof *to);
    }
}

/* Writes the values, or their square roots, scaled so that their root mean square is `level`. The
 * floor keeps the rounding errors of a flat image from being magnified. */
static void front_store(const front_work *work, uint8_t *to, const float *values, size_t count,
                        bool root, float level, float offset) {
    const mercer_moments moments = work->reals->moments(values, MERCER_F32, count, 0, 1);
    const float mean_square = (float)(root ? moments.total : moments.squares) / (float)count;
    const float floor = root ? 1e-5F : 1e-2F;
    work->kernels->quantise(to, values, count, root,
                            level / sqrtf(mean_square > floor ? mean_square : floor), offset);
}

/* The pixel at the centre of cell `index` of `cells`, in a grid that is centred on `pixels`. */
static size_t front_centre(size_t index, size_t cells, size_t cell, size_t pixels) {
    return (pixels - 1 - (cells - 1) * cell) / 2 + index * cell;
}

/* Fills scratch->sums with the plane's gradients, split by direction and pooled down the image. */
static void front_pool_down(const front_work *work, const front_scratch *scratch,
                            const float *plane) {
    const front_grid *grid = &work->grid;
    const size_t width = grid->width, span = MERCER_ORIENTATIONS * width;
    const size_t radius = work->pool.radius;
    memset(scratch->sums, 0, grid->rows * span * sizeof(float));
    for (size_t y = 0; y < grid->height; y++) {
        front_pad(scratch->line, plane + y * width, width, 1);
        work->kernels->orient(scratch->directions, plane + front_clamp(y, 1, grid->height) * width,
                              scratch->line, plane + front_clamp(y + 1, 0, grid->height) * width,
                              width);
        const size_t first = front_clamp(y, radius + grid->cell, grid->height) / grid->cell;
        for (size_t row = first; row < grid->rows; row++) {
            const size_t centre = front_centre(row, grid->rows, grid->cell, grid->height);
            if (centre > y + radius)
                break;
            if (centre + radius < y)
                continue;
            const float *sources[] = {scratch->sums + row * span, scratch->directions};
            const float weights[] = {1, work->pool.taps[y + radius - centre]};
            work->kernels->combine(scratch->sums + row * span, sources, weights, 2, span);
        }
    }
}

/* Writes the plane's orientation histograms, as cols x rows x orientations. */
static void front_histograms(const front_work *work, const front_scratch *scratch,
                             const float *plane, float level, uint8_t *to) {
    const front_grid *grid = &work->grid;
    const size_t span = MERCER_ORIENTATIONS * grid->rows, radius = work->pool.radius;
    const float *sources[FRONT_MAX_TAPS];
    front_pool_down(work, scratch, plane);
    work->reals->transpose(scratch->turned, span, scratch->sums, grid->width, span, grid->width);
    for (size_t col = 0; col < grid->cols; col++) {
        const size_t centre = front_centre(col, grid->cols, grid->cell, grid->width);
        const size_t first = front_clamp(centre, radius, grid->width);
        const size_t taps = front_clamp(centre + radius, 0, grid->width) + 1 - first;
        for (size_t k = 0; k < taps; k++)
            sources[k] = scratch->turned + (first + k) * span;
        work->kernels->combine(scratch->sums + col * span, sources,
                               work->pool.taps + (first + radius - centre), taps, span);
    }
    front_store(work, to, scratch->sums, front_histogram_length(grid), true, level, 0);
}

/* Tan and Triggs' chain after the gamma: a difference of Gaussians x, divided by
 * a = mean(|x|^0.1)^10, then by mean(min(10, |x / a|)^0.1)^10, and squashed to 10. The two divisors
 * multiply to mean(min(|x|^0.1, (10 a)^0.1))^10. It leaves scratch->band. */
static void front_equalise(const front_work *work, const front_scratch *scratch, size_t area) {
    const mercer_image_kernels *kernels = work->kernels;
    const float least_contrast = 1e-4F, tenth_root_of_ten = 1.2589254F;
    const float *blurred[] = {scratch->fine, scratch->band}, difference[] = {1, -1};
    front_blur(work, scratch, &work->outer, scratch->band);
    kernels->combine(scratch->band, blurred, difference, 2, area);
    kernels->power(scratch->image, scratch->band, area, 1, least_contrast, 0.1F);
    const float cap = tenth_root_of_ten * kernels->capped_total(scratch->image, area, FLT_MAX);
    const float mean = kernels->capped_total(scratch->image, area, cap / (float)area) / (float)area;
    const float fifth = mean * mean * mean * mean * mean;
    kernels->squash(scratch->band, scratch->band, area, 1 / (fifth * fifth), 10);
}

static void front_image(void *argument, size_t sample, size_t worker) {
    const front_work *work = argument;
    const front_scratch *scratch = &work->scratch[worker];
    const front_grid *grid = &work->grid;
    const size_t area = grid->width * grid->height;
    const unsigned features = work->features;
    uint8_t *out = mercer_at(work->out.values, sample, 0);

    /* Dividing by the brightest pixel makes the result independent of the input's scale. */
    front_load(work, scratch, sample);
    const float peak = (float)work->reals->moments(scratch->image, MERCER_F32, area, 0, 1).largest;
    const float *source = scratch->image, gain = peak > FLT_MIN ? 1 / peak : 0;
    work->kernels->combine(scratch->image, &source, &gain, 1, area);
    if (features & MERCER_FEATURES_PIXELS)
        front_store(work, out + front_offset(grid, features, MERCER_FEATURES_PIXELS),
                    scratch->image, area, false, FRONT_PIXEL_LEVEL / (float)grid->cell, 0);

    work->kernels->power(scratch->image, scratch->image, area, 1, 1.0F / 256, 0.2F);
    front_blur(work, scratch, &work->inner, scratch->fine);
    front_equalise(work, scratch, area);
    if (features & MERCER_FEATURES_ILLUMINATION)
        front_store(work, out + front_offset(grid, features, MERCER_FEATURES_ILLUMINATION),
                    scratch->band, area, false, FRONT_ILLUMINATION_LEVEL / (float)grid->cell, 128);

    /* The smooth image gives the shape, which survives changes of pose. The equalised one, squashed
     * again so that the edge of a shadow counts no more than any other, survives changes of light.
     */
    if (features & MERCER_FEATURES_GRADIENTS) {
        front_histograms(work, scratch, scratch->fine, FRONT_SHAPE_LEVEL, out);
        work->kernels->squash(scratch->band, scratch->band, area, 1, 2);
        front_histograms(work, scratch, scratch->band, FRONT_DETAIL_LEVEL,
                         out + front_histogram_length(grid));
    }
}

static front_scratch front_take_scratch(mercer_job *job, const front_grid *grid,
                                        size_t source_width) {
    const size_t area = grid->width * grid->height, span = MERCER_ORIENTATIONS * grid->width;
    const size_t sums = mercer_max(grid->rows * span, mercer_min(FRONT_BAND, grid->height) *
                                                          (grid->width + FRONT_MAX_TAPS));
    front_scratch scratch;
    scratch.image = mercer_take(job, area, sizeof(float));
    scratch.fine = mercer_take(job, area, sizeof(float));
    scratch.band = mercer_take(job, area, sizeof(float));
    scratch.line = mercer_take(job, mercer_plus(source_width, 2), sizeof(float));
    scratch.directions = mercer_take(job, span, sizeof(float));
    scratch.sums = mercer_take(job, sums, sizeof(float));
    scratch.turned = mercer_take(job, sums, sizeof(float));
    return scratch;
}

void mercer_front_apply(mercer_job *job, const mercer_step *step, mercer_batch in,
                        mercer_batch out) {
    const size_t mark = mercer_mark(job), count = in.values.rows;
    const size_t effort = mercer_times(mercer_times(count, in.values.cols), FRONT_WORK_PER_PIXEL);
    const size_t workers = mercer_min(mercer_workers(job, effort), count);
    front_work work = {.reals = job->simd->f32,
                       .kernels = job->simd->f32->image,
                       .features = step->features,
                       .in = in,
                       .out = out,
                       .grid = front_grid_of(in)};
    work.scratch = mercer_take(job, workers, sizeof *work.scratch);
    for (size_t worker = 0; worker < workers; worker++) {
        const front_scratch scratch = front_take_scratch(job, &work.grid, in.width);
        if (mercer_live(job))
            work.scratch[worker] = scratch;
    }
    if (mercer_live(job)) {
        front_gaussian(work.kernels, &work.inner, 1, 3);
        front_gaussian(work.kernels, &work.outer, 2, 6);
        front_gaussian(work.kernels, &work.pool, 0.6F * (float)work.grid.cell,
                       3 * work.grid.cell / 2);
    }
    mercer_parallel(job, workers, count, front_image, &work);
    mercer_release(job, mark);
}
