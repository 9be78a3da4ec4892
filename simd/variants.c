/* The kernel sets of this build. */
#include "simd.h"

#define DECLARE_ISA(isa)                                                                           \
    extern const mercer_byte_kernels mercer_kernels_##isa##_u8, mercer_kernels_##isa##_dot;        \
    extern const mercer_real_kernels mercer_kernels_##isa##_f32, mercer_kernels_##isa##_f64

DECLARE_ISA(generic);
DECLARE_ISA(avx2);
DECLARE_ISA(avx512);
DECLARE_ISA(neon);

#if defined(MERCER_NO_F64)
#define REALS(isa) &mercer_kernels_##isa##_f32, NULL
#elif defined(__arm__) /* 32-bit NEON has no doubles */
#define REALS(isa) &mercer_kernels_##isa##_f32, &mercer_kernels_generic_f64
#else
#define REALS(isa) &mercer_kernels_##isa##_f32, &mercer_kernels_##isa##_f64
#endif

static const mercer_variant built_variants[] = {
    {"generic", MERCER_ISA_GENERIC, 0, &mercer_kernels_generic_u8, REALS(generic)},
#ifdef MERCER_HAVE_AVX2
    {"avx2", MERCER_ISA_AVX2, MERCER_CPU_AVX2, &mercer_kernels_avx2_u8, REALS(avx2)},
#endif
#ifdef MERCER_HAVE_AVX2_DOT
    {"avx2-vnni", MERCER_ISA_AVX2, MERCER_CPU_AVX2 | MERCER_CPU_AVX2_VNNI, &mercer_kernels_avx2_dot,
     REALS(avx2)},
#endif
#ifdef MERCER_HAVE_AVX512
    {"avx512", MERCER_ISA_AVX512, MERCER_CPU_AVX512, &mercer_kernels_avx512_u8, REALS(avx512)},
#endif
#ifdef MERCER_HAVE_AVX512_DOT
    {"avx512-vnni", MERCER_ISA_AVX512, MERCER_CPU_AVX512 | MERCER_CPU_AVX512_VNNI,
     &mercer_kernels_avx512_dot, REALS(avx512)},
#endif
#ifdef MERCER_HAVE_NEON
    {"neon", MERCER_ISA_NEON, MERCER_CPU_NEON, &mercer_kernels_neon_u8, REALS(neon)},
#endif
#ifdef MERCER_HAVE_NEON_DOT
    {"neon-dot", MERCER_ISA_NEON, MERCER_CPU_NEON | MERCER_CPU_NEON_DOT, &mercer_kernels_neon_dot,
     REALS(neon)},
#endif
};

const mercer_variant *mercer_variant_at(size_t index) {
    return index < sizeof built_variants / sizeof built_variants[0] ? &built_variants[index] : NULL;
}

bool mercer_variant_runs(const mercer_variant *variant, unsigned features) {
    return (variant->features & ~features) == 0;
}

static bool isa_is_native(mercer_isa isa) {
#if defined(__x86_64__) || defined(__i386__)
    return isa <= MERCER_ISA_AVX512;
#elif defined(__aarch64__) || defined(__arm__)
    return isa <= MERCER_ISA_GENERIC || isa == MERCER_ISA_NEON;
#else
    return isa <= MERCER_ISA_GENERIC;
#endif
}

const mercer_variant *mercer_variant_best(mercer_isa isa, unsigned features) {
    if (!isa_is_native(isa))
        return NULL;
    const mercer_variant *best = NULL, *variant;
    for (size_t i = 0; (variant = mercer_variant_at(i)) != NULL; i++)
        if ((isa == MERCER_ISA_BEST || variant->isa <= isa) &&
            mercer_variant_runs(variant, features))
            best = variant;
    return best;
}

const char *mercer_isa_name(mercer_isa isa) {
    static const char *const names[] = {"best", "generic", "avx2", "avx512", "neon"};
    return isa <= MERCER_ISA_NEON ? names[isa] : "unknown";
}
