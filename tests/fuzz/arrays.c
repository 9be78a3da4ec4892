/* NPY, IDX, gzip and text matrices. */
#include "io/inflate.h"
#include "io/tensor.h"
#include "target.h"

static void fuzz_source(mercer_source *source) {
    mercer_samples samples = {0};
    mercer_table table = {0};
    if (!mercer_gunzip(source))
        return;
    const bool ok = mercer_is_binary_array(source) ? mercer_binary_array_read(source, &samples)
                                                   : mercer_table_open(&table, source) &&
                                                         mercer_text_array_read(&table, &samples);
    mercer_table_close(&table);
    const mercer_view values = samples.values;
    const size_t size = values.rows * values.cols * mercer_type_size(values.type);
    assert(ok == mercer_ok(source->job));
    assert(!ok || (size > 0 && (const uint8_t *)values.data + size == source->data + source->size));
}
