/* The stages that prepare training images. */
#include "recog/beyond.h"
#include "recog/stages.h"

bool mercer_front_suits(const mercer_job *job, mercer_batch batch) {
    const mercer_array values = batch.values;
    if (!batch.width || values.type == MERCER_U8 || !mercer_live(job))
        return batch.width != 0;
    const mercer_real_kernels *reals = mercer_reals(job, values.type);
    for (size_t i = 0; i < values.rows; i++) {
        const void *row = mercer_at(values, i, 0);
        if (reals->find_at_most(row, values.cols, -REAL(FLT_MIN)) < values.cols ||
            mercer_row_moments(job, values, i).largest > REAL(1e30))
            return false;
    }
    return true;
}

void mercer_stage_front(mercer_job *job, mercer_fitting *fitting) {
    const mercer_step step = {.kind = MERCER_STEP_FRONT, .features = fitting->options.features};
    if (!mercer_front_suits(job, fitting->current.batch))
        mercer_fail(job, MERCER_ERROR_DATA,
                    "the gradients and illumination features need images whose values are "
                    "brightness: none negative, and none above 1e30");
    mercer_apply_step(job, fitting, &step);
}

static inline void mirror_line(unsigned char *to, const unsigned char *from, size_t width,
                               size_t size) {
    for (size_t x = 0; x < width; x++)
        memcpy(to + x * size, from + (width - 1 - x) * size, size);
}

void mercer_stage_mirror(mercer_job *job, mercer_fitting *fitting) {
    const mercer_batch images = fitting->current.batch;
    const size_t count = images.values.rows, size = mercer_type_size(images.values.type);
    const mercer_array both =
        mercer_take_array(job, mercer_times(count, 2), images.values.cols, images.values.type);
    uint32_t *classes =
        fitting->current.class_count ? mercer_take(job, both.rows, sizeof *classes) : NULL;
    mercer_copy(job, mercer_rows(both, 0, count), images.values);
    for (size_t i = 0; mercer_live(job) && i < count; i++) {
        for (size_t start = 0; start < both.cols; start += images.width) {
            unsigned char *to = mercer_at(both, count + i, start);
            if (size == 1) /* a constant size makes the copy one instruction */
                mirror_line(to, mercer_at(both, i, start), images.width, 1);
            else
                mirror_line(to, mercer_at(both, i, start), images.width, size);
        }
        if (classes)
            classes[i] = classes[count + i] = fitting->current.classes[i];
    }
    fitting->input.values = fitting->current.batch.values = both;
    fitting->current.classes = classes;
}
