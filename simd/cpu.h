/* What this processor is and can run. */
#ifndef MERCER_SIMD_CPU_H
#define MERCER_SIMD_CPU_H

#include "simd.h"

typedef struct {
    char name[64];
    unsigned features;
    size_t l2_size; /* bytes per core */
} mercer_cpu;

void mercer_cpu_detect(mercer_cpu *cpu);

/* The registers that decide an x86 processor's features. */
typedef struct {
    uint32_t basic_ecx;    /* CPUID 1 */
    uint32_t extended_ebx; /* CPUID 7, 0 */
    uint32_t extended_ecx;
    uint32_t further_eax; /* CPUID 7, 1 */
    uint32_t saved_state; /* XCR0: what the operating system saves */
} mercer_x86_id;

unsigned mercer_x86_features(const mercer_x86_id *id);

#endif
