/* The one test that a wrapper makes before it counts.
 *
 * A thread's gate is open when it equals the process's generation. Anything rare makes them differ:
 * the thread's first call, a fork, an unloaded library, profiling being off, or the thread being
 * inside a wrapper already. Inside one, the gate holds the wrapper's frame address, so the calls
 * that the allocator or a signal handler makes meanwhile pass uncounted. */
#pragma once

#include "preload/cpu/cpu.h"
#include "preload/state/profiler.h"

/* A gate holds a generation, which is odd; a stack address, which is a multiple of 8; or one of
 * these. */
#define GATE_UNUSED ((uintptr_t)2)
#define GATE_OWN ((uintptr_t)4) /* added to the frame of heaptag's own work */

ALWAYS_INLINE bool gate_is_open(void) {
    return self.gate == LOAD_RELAXED(fork_page.generation);
}

ALWAYS_INLINE void gate_restore(uintptr_t gate) {
    atomic_signal_fence(memory_order_seq_cst);
    self.gate = gate;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Whether this thread is inside a wrapper, or heaptag's own work. */
ALWAYS_INLINE bool gate_is_shut(void) {
    return self.gate != GATE_UNUSED && !(self.gate & 1);
}

/* Whether the thread is inside heaptag's own work, and not in a wrapper. */
ALWAYS_INLINE bool gate_is_shut_for_own_work(void) {
    return self.gate % sizeof(uintptr_t) == GATE_OWN;
}

/* For heaptag's own work, which a signal handler may jump out of as it may out of a wrapper. Give
 * the result to gate_restore. */
ALWAYS_INLINE uintptr_t gate_shut(void) {
    uintptr_t before = self.gate;
    gate_restore((uintptr_t)__builtin_dwarf_cfa() - sizeof(struct wrapper_frame) + GATE_OWN);
    return before;
}
