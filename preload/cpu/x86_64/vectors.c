#include "preload/cpu/x86_64/trampoline.h"

#include <cpuid.h>

extern INTERNAL const char cpu_wide_test_assuming[], cpu_wide_test_asking[], cpu_wide_test_avx[],
    cpu_wide_test_avx512[];

/* For the trampoline: the bits of XSAVE that this processor has, and how it learns whether they are
 * in use. */
INTERNAL LASTING uint32_t cpu_vector_states;
INTERNAL LASTING const void *cpu_wide_test = cpu_wide_test_assuming;

struct leaf {
    unsigned a, b, c, d;
};

static struct leaf identify(unsigned number, unsigned part) {
    struct leaf leaf = {0};
    __get_cpuid_count(number, part, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
    return leaf;
}

void cpu_trampoline_open(void) {
    enum { STATE_AVX = 4, XGETBV_TELLS_USE = 4 };
    static bool opened;
    if (opened) return;
    opened = true;
    if (!(identify(1, 0).c & bit_OSXSAVE)) return;
    uint32_t enabled;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    cpu_vector_states = enabled & (STATE_WIDE | STATE_EXTENDED);
    /* Asking takes 13 ns on AMD's processors, which alone have SSE4a. Looking at 512 bits would
     * lower the clock of some of Intel's. */
    if (cpu_vector_states == STATE_AVX)
        cpu_wide_test = cpu_wide_test_avx;
    else if (cpu_vector_states == (STATE_WIDE | STATE_EXTENDED) &&
             identify(0x80000001, 0).c & bit_SSE4a && identify(7, 0).b & bit_AVX512BW)
        cpu_wide_test = cpu_wide_test_avx512;
    else if (identify(0xd, 1).a & XGETBV_TELLS_USE)
        cpu_wide_test = cpu_wide_test_asking;
}
