/* The entry point of a target that parses a file's bytes. The target defines fuzz_source(). */
#ifndef MERCER_TESTS_FUZZ_TARGET_H
#define MERCER_TESTS_FUZZ_TARGET_H

#include "io/source.h"

#include <assert.h>

/* The source holds a copy of the input, of exactly its size, so that any overrun is seen. */
static void fuzz_source(mercer_source *source);

static void fuzz_body(mercer_job *job, void *argument) {
    mercer_source *source = argument;
    source->job = job;
    fuzz_source(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static mercer_context context;
    mercer_source source = {.path = "input", .data = malloc(size), .size = size};
    memcpy(source.data, data, size);
    context.message[0] = '\0';
    const mercer_status status = mercer_run_files(&context, fuzz_body, &source);
    assert(status == MERCER_OK || strncmp(context.message, "input: ", 7) == 0);
    mercer_source_close(&source);
    return 0;
}

#endif
