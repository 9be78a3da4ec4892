/* The kernel checks as a plain program, for targets and emulators that have no Criterion. */
#include "simd/checks.h"

#include <stdlib.h>

int main(void) {
    return check_all_kernels() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
