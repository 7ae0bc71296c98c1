#include "preload/cpu/trampoline.h"

#include <sys/platform/x86.h>

extern INTERNAL const char cpu_wide_test_assuming[], cpu_wide_test_asking[], cpu_wide_test_avx[],
    cpu_wide_test_avx512[];

/* For the trampoline: the bits of XSAVE that this processor has, and how it learns whether they are
 * in use. */
INTERNAL uint32_t cpu_vector_states;
INTERNAL const void *cpu_wide_test = cpu_wide_test_assuming;

void cpu_trampoline_open(void) {
    enum { STATE_AVX = 4 };
    if (!CPU_FEATURE_PRESENT(OSXSAVE)) return;
    uint32_t enabled;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    cpu_vector_states = enabled & (STATE_WIDE | STATE_EXTENDED);
    /* Asking takes 13 ns on AMD's processors, which alone have SSE4a. Looking at 512 bits would
     * lower the clock of some of Intel's. */
    if (cpu_vector_states == STATE_AVX)
        cpu_wide_test = cpu_wide_test_avx;
    else if (CPU_FEATURE_PRESENT(SSE4A) && CPU_FEATURE_ACTIVE(AVX512BW))
        cpu_wide_test = cpu_wide_test_avx512;
    else if (CPU_FEATURE_PRESENT(XGETBV_ECX_1))
        cpu_wide_test = cpu_wide_test_asking;
}
