/* All that the preload knows of the processor. Another processor is a folder beside x86_64/ that
 * defines the same names and assembly routines, and a branch here. */
#pragma once

#include "tagger/cpu/cpu.h"

#if defined(__x86_64__)
#include "preload/cpu/x86_64/machine.h"
#include "preload/cpu/x86_64/trampoline.h"
#endif

/* Where the stack pointer was before the call of the function that this is inlined into. The
 * compiler takes its builtin to point at the function's own locals, and would drop a store through
 * it as dead, so the origin is hidden. */
ALWAYS_INLINE void *cpu_callers_stack(void) {
    void *address = __builtin_dwarf_cfa();
    SETTLE(address);
    return address;
}
