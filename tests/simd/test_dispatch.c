/* The choice of kernels and of block sizes. */
#include "core/context.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <stdio.h>

static const mercer_x86_id everything = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, 0xe7};

Test(dispatch, needs_the_operating_system_to_save_the_registers) {
    mercer_x86_id id = everything;
    cr_expect_eq(mercer_x86_features(&id), MERCER_CPU_AVX2 | MERCER_CPU_AVX2_VNNI |
                                               MERCER_CPU_AVX512 | MERCER_CPU_AVX512_VNNI);
    id.saved_state = 7;
    cr_expect_eq(mercer_x86_features(&id), MERCER_CPU_AVX2 | MERCER_CPU_AVX2_VNNI);
    id.saved_state = 3;
    cr_expect_str_eq(mercer_variant_best(MERCER_ISA_BEST, mercer_x86_features(&id))->name,
                     "generic");
}

Test(dispatch, needs_every_feature_that_a_kernel_uses) {
    mercer_x86_id no_fma = everything, no_bw = everything;
    no_fma.basic_ecx &= ~(1U << 12);
    no_bw.extended_ebx &= ~(1U << 30);
    cr_expect_eq(mercer_x86_features(&no_fma), 0);
    cr_expect_eq(mercer_x86_features(&no_bw) & MERCER_CPU_AVX512, 0);
}

Test(dispatch, an_isa_is_a_cap_and_another_architecture_an_error) {
    mercer_context context = {.isa = MERCER_ISA_GENERIC};
    mercer_info info;
    cr_assert_eq(mercer_get_info(&context, &info), MERCER_OK);
    cr_expect_str_eq(info.isa, "generic");
#if defined(__x86_64__) || defined(__i386__)
    cr_expect_leq(mercer_variant_best(MERCER_ISA_AVX512, MERCER_CPU_AVX2)->isa, MERCER_ISA_AVX2);
    context.isa = MERCER_ISA_NEON;
#else
    context.isa = MERCER_ISA_AVX2;
#endif
    cr_expect_eq(mercer_get_info(&context, &info), MERCER_ERROR_UNSUPPORTED);
}

static const mercer_cpu test_cpu = {.name = "Test CPU @ 2 GHz", .l2_size = 1 << 20};
#define STAMP "mercer-profile 1\ncpu = Test CPU @ 2 GHz\n"

/* The f32 depth after reading `text`, or 0 if it was refused and nothing changed. */
static size_t depth_from(const char *text) {
    const mercer_profile defaults = mercer_profile_default(&test_cpu, mercer_variant_at(0));
    mercer_profile profile = defaults;
    if (mercer_profile_parse(text, &test_cpu, mercer_variant_at(0), &profile))
        return profile.f32.depth;
    return memcmp(&profile, &defaults, sizeof profile) ? SIZE_MAX : 0;
}

Test(profile, reads_its_own_section_however_it_was_saved) {
    cr_expect_eq(
        depth_from(STAMP "variant = generic\nf32.depth = 96\nvariant = other\nf32.depth = 48\n"),
        96);
    cr_expect_eq(depth_from("\xef\xbb\xbf# note\r\nmercer-profile 1\r\n\r\ncpu=Test CPU @ 2 GHz "
                            "\r\nvariant\t= generic\r\n f32.depth=96"),
                 96);
}

Test(profile, is_ignored_if_missing_garbled_or_foreign) {
    static const char *const texts[] = {
        "",
        "\x01\xff=",
        STAMP,
        STAMP "variant = generic\nf32.depth = 96\nf32.rows\n",
        STAMP "variant = generic\nf32.depth = 0\n",
        STAMP "variant = generic\nf32.depth = 18446744073709551712\n",
        STAMP "variant = generic\nf32.depth = 9x\n",
        STAMP "variant = generic\nf32.deep = 96\n",
        "mercer-profile 1\ncpu = Other\nvariant = generic\nf32.depth = 96\n",
        "mercer-profile 2\ncpu = Test CPU @ 2 GHz\nvariant = generic\nf32.depth = 96\n",
    };
    for (size_t i = 0; i < MERCER_COUNT(texts); i++)
        cr_expect_eq(depth_from(texts[i]), 0, "text %zu", i);
}

/* Profiles that users keep must always open, so this text never changes. */
Test(profile, version_1_opens_whole) {
    static const char text[] = STAMP
        "compiler = GCC 12.2.0\nvariant = generic\n"
        "u8.shape = 1\nu8.depth = 512\nu8.rows = 100\nu8.cols = 200\nu8.direct_rows = 2\n"
        "f32.shape = 0\nf32.depth = 128\nf32.rows = 101\nf32.cols = 201\nf32.direct_rows = 3\n"
        "f64.shape = 1\nf64.depth = 64\nf64.rows = 102\nf64.cols = 202\nf64.direct_rows = 4\n"
        "thread_work = 1000\njacobi_limit = 5\nlanczos_order = 300\nlanczos_ratio = 6\n";
    const mercer_profile expected = {
        {1, 512, 100, 200, 2}, {0, 128, 101, 201, 3}, {1, 64, 102, 202, 4}, 1000, 5, 300, 6};
    mercer_profile profile = {0};
    cr_assert(mercer_profile_parse(text, &test_cpu, mercer_variant_at(0), &profile));
    cr_expect_arr_eq(&profile, &expected, sizeof profile);
}
