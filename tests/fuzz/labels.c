#include "io/tensor.h"
#include "target.h"

static void fuzz_source(mercer_source *source) {
    enum { SAMPLES = 3 };
    mercer_strings labels = {0};
    if (mercer_labels_read(source, SAMPLES, &labels))
        assert(labels.count == SAMPLES);
    mercer_strings_free(&labels);
}
