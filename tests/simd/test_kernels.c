#include "simd/checks.h"

#include <criterion/criterion.h>

Test(kernels, match_wider_arithmetic_on_every_variant) {
    cr_assert_eq(check_all_kernels(), 0);
}
