/* A profile that is accepted must give right results, and one that is refused must change nothing.
 */
#include "profile.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const mercer_cpu cpu = {"Fuzzer", 0, 1 << 20};
    const mercer_variant *variant = mercer_variant_at(0);
    const mercer_profile defaults = mercer_profile_default(&cpu, variant);
    mercer_profile profile = defaults;
    char *text = strndup((const char *)data, size);
    const bool accepted = mercer_profile_parse(text, &cpu, variant, &profile);
    free(text);
    if (!accepted) {
        assert(memcmp(&profile, &defaults, sizeof profile) == 0);
        return 0;
    }
    enum { ROWS = 19, COLS = 70 };
    static float x[ROWS][COLS], gram[ROWS][ROWS];
    for (size_t i = 0; i < ROWS; i++)
        x[i][0] = x[i][COLS - 1] = (float)i;
    mercer_context context = {.internal = {.variant = variant, .profile = &profile}};
    const mercer_status status =
        mercer_gram(&context, &(mercer_kernel){.type = MERCER_KERNEL_LINEAR},
                    (mercer_view){x, ROWS, COLS, 0, MERCER_F32},
                    (mercer_matrix){gram, ROWS, ROWS, 0, MERCER_F32});
    assert(status == MERCER_OK && gram[ROWS - 1][3] == 2 * 3 * (ROWS - 1));
    mercer_context_release(&context);
    return 0;
}
