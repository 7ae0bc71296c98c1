#include "preload/cpu/trampoline.h"

#include <sys/platform/x86.h>

/* For the trampoline: the bits of XSAVE that this processor has, and whether it tells which are in
 * use. */
INTERNAL uint32_t cpu_vector_states;
INTERNAL uint32_t cpu_tells_states;

void cpu_trampoline_open(void) {
    if (!CPU_FEATURE_PRESENT(OSXSAVE)) return;
    uint32_t enabled;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    cpu_vector_states = enabled & (STATE_WIDE | STATE_EXTENDED);
    cpu_tells_states = CPU_FEATURE_PRESENT(XGETBV_ECX_1);
}
