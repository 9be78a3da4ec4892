#include "cpu.h"

#include <string.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#elif defined(__linux__) && !defined(MERCER_NO_HEAP) && (defined(__aarch64__) || defined(__arm__))
#define DETECT_BY_AUXV
#include <sys/auxv.h>
#elif defined(__APPLE__) && defined(__aarch64__)
#include <sys/sysctl.h>
#endif

static bool has_bits(uint32_t word, uint32_t bits) {
    return (word & bits) == bits;
}

enum { X86_OSXSAVE = 1 << 27 };

unsigned mercer_x86_features(const mercer_x86_id *id) {
    const uint32_t fma = 1U << 12, avx = 1U << 28, avx2 = 1U << 5, avx_vnni = 1U << 4;
    const uint32_t avx512_f_dq_bw_vl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
    const uint32_t avx512_vnni = 1U << 11;
    const uint32_t ymm_state = 3U << 1, zmm_state = 7U << 5;

    if (!has_bits(id->basic_ecx, X86_OSXSAVE | avx | fma) || !has_bits(id->extended_ebx, avx2) ||
        !has_bits(id->saved_state, ymm_state))
        return 0;
    unsigned features = MERCER_CPU_AVX2;
    if (has_bits(id->further_eax, avx_vnni))
        features |= MERCER_CPU_AVX2_VNNI;
    if (!has_bits(id->extended_ebx, avx512_f_dq_bw_vl) || !has_bits(id->saved_state, zmm_state))
        return features;
    features |= MERCER_CPU_AVX512;
    return has_bits(id->extended_ecx, avx512_vnni) ? features | MERCER_CPU_AVX512_VNNI : features;
}

#if defined(__x86_64__) || defined(__i386__)

enum { EAX, EBX, ECX, EDX };

static void ask_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t out[4]) {
    __cpuid_count(leaf, subleaf, out[EAX], out[EBX], out[ECX], out[EDX]);
}

/* Under a hypervisor each CPUID costs microseconds, so none is asked twice. */
static void detect_platform(mercer_cpu *cpu) {
    const uint32_t brand_leaf = 0x80000002U, cache_leaf = 0x80000006U;
    mercer_x86_id id = {0};
    uint32_t out[4];
    ask_cpuid(1, 0, out);
    id.basic_ecx = out[ECX];
    if (has_bits(id.basic_ecx, X86_OSXSAVE)) { /* XSAVE is leaf 13, so leaf 7 exists */
        __asm__("xgetbv" : "=a"(id.saved_state) : "c"(0) : "edx");
        ask_cpuid(7, 0, out);
        id.extended_ebx = out[EBX];
        id.extended_ecx = out[ECX];
        if (out[EAX] >= 1) {
            ask_cpuid(7, 1, out);
            id.further_eax = out[EAX];
        }
    }
    cpu->features = mercer_x86_features(&id);

    for (uint32_t part = 0; part < 3; part++) {
        ask_cpuid(brand_leaf + part, 0, out);
        memcpy(cpu->name + part * sizeof out, out, sizeof out);
    }
    ask_cpuid(cache_leaf, 0, out);
    cpu->l2_size = (size_t)(out[ECX] >> 16) * 1024;
}

#elif defined(DETECT_BY_AUXV) && defined(__aarch64__)

static void detect_platform(mercer_cpu *cpu) {
    const uint32_t capabilities = (uint32_t)getauxval(AT_HWCAP);
    cpu->features = MERCER_CPU_NEON;
    if (has_bits(capabilities, HWCAP_ASIMDDP))
        cpu->features |= MERCER_CPU_NEON_DOT;
    uint64_t model = 0;
    if (has_bits(capabilities, HWCAP_CPUID))
        __asm__("mrs %0, midr_el1" : "=r"(model));
    static const char prefix[] = "AArch64, MIDR ";
    memcpy(cpu->name, prefix, sizeof prefix);
    for (size_t i = 0; i < 8; i++)
        cpu->name[sizeof prefix - 1 + i] = "0123456789abcdef"[model >> (28 - 4 * i) & 15];
}

#elif defined(__APPLE__) && defined(__aarch64__)

static void detect_platform(mercer_cpu *cpu) {
    int dot_product = 0;
    size_t size = sizeof dot_product, name_size = sizeof cpu->name - 1;
    sysctlbyname("hw.optional.arm.FEAT_DotProd", &dot_product, &size, NULL, 0);
    sysctlbyname("machdep.cpu.brand_string", cpu->name, &name_size, NULL, 0);
    cpu->features = MERCER_CPU_NEON | (dot_product ? MERCER_CPU_NEON_DOT : 0);
}

#else

/* Elsewhere, the compiler's flags say what the processor has. */
static void detect_platform(mercer_cpu *cpu) {
    static const char name[] = "unknown";
    memcpy(cpu->name, name, sizeof name);
#if defined(__ARM_FEATURE_DOTPROD)
    cpu->features = MERCER_CPU_NEON | MERCER_CPU_NEON_DOT;
#elif defined(__ARM_NEON)
    cpu->features = MERCER_CPU_NEON;
#elif defined(DETECT_BY_AUXV)
    const uint32_t neon = 1U << 12;
    cpu->features = has_bits((uint32_t)getauxval(AT_HWCAP), neon) ? MERCER_CPU_NEON : 0;
#endif
}

#endif

static void trim_spaces(char *name) {
    const char *start = name;
    while (*start == ' ')
        start++;
    size_t length = strlen(start);
    while (length && start[length - 1] == ' ')
        length--;
    memmove(name, start, length);
    name[length] = '\0';
}

void mercer_cpu_detect(mercer_cpu *cpu) {
    const size_t least_l2_size = (size_t)256 * 1024;
    *cpu = (mercer_cpu){0};
    detect_platform(cpu);
    trim_spaces(cpu->name);
    /* ARM does not tell programs its cache sizes. Cores with dot products have 512 KB or more. */
    if (cpu->l2_size < least_l2_size)
        cpu->l2_size = cpu->features & MERCER_CPU_NEON_DOT ? 2 * least_l2_size : least_l2_size;
}
