#include "core/context.h"
#include "simd/checks.h"

#include <stdarg.h>
#include <stdio.h>

static kernel_check *const checks[] = {
    check_tiles,

    check_bytes,

    check_recog,

    check_lanczos,

    check_pixel,

    check_streams,

    check_finish,

    check_score,

    check_image,

    check_engine,
};

static int failures;

void check_failed(const char *file, int line, const char *format, ...) {
    if (failures++ >= 20)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static const char *check_variant(const mercer_variant *variant) {
    if (!mercer_variant_runs(variant, mercer_this_cpu()->features))
        return "skipped: this processor cannot run it";
    const int before = failures;
    for (size_t i = 0; i < MERCER_COUNT(checks); i++)
        for (mercer_type precision = MERCER_F32; precision <= MERCER_WIDE; precision++)
            checks[i](variant, precision);
    return failures == before ? "passed" : "FAILED";
}

int check_all_kernels(void) {
    const mercer_variant *variant;
    for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++) {
        printf("kernels %s: %s\n", variant->name, check_variant(variant));
        fflush(stdout);
    }
    return failures;
}
