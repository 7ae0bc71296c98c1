/* The one test that a wrapper makes before it counts.
 *
 * A thread's gate is open when it equals the process's generation. Anything rare makes them differ:
 * the thread's first call, a fork, an unloaded library, profiling being off, or the thread being
 * inside a wrapper already. Inside one, the gate holds the wrapper's frame address, so the calls
 * that the allocator or a signal handler makes meanwhile pass uncounted. */
#pragma once

#include "preload/core/worker.h"
#include "preload/cpu/x86_64.h"

/* Generations are odd and frames are aligned, so none of these is mistaken for another. */
#define GATE_UNUSED ((uintptr_t)2)
#define GATE_SHUT (UINTPTR_MAX - 1)

struct worker *gate_enter_slowly(const struct wrapper_frame *frame);
void gate_leave_spare(void);

/* For a gate that is shut: opens it if a signal handler has jumped out of the wrapper that shut it,
 * as a call at this address on the stack shows. */
bool gate_reopen(uintptr_t stack);

ALWAYS_INLINE bool gate_is_open(void) {
    return self.gate == LOAD_RELAXED(fork_page.generation);
}

ALWAYS_INLINE void gate_restore(uintptr_t gate) {
    atomic_signal_fence(memory_order_seq_cst);
    self.gate = gate;
    atomic_signal_fence(memory_order_seq_cst);
}

/* The thread's worker, which must be given back to gate_leave; or NULL if nothing may be counted.
 */
ALWAYS_INLINE struct worker *gate_enter(const struct wrapper_frame *frame) {
    if (UNLIKELY(!gate_is_open())) return gate_enter_slowly(frame);
    gate_restore((uintptr_t)frame);
    struct worker *worker = self.worker;
    if (!worker) __builtin_unreachable();
    return worker;
}

ALWAYS_INLINE void gate_leave(struct worker *worker) {
    if (UNLIKELY(!worker->generation))
        gate_leave_spare();
    else
        gate_restore(worker->generation);
}

/* Whether this thread is inside a wrapper, or heaptag's own work. */
ALWAYS_INLINE bool gate_is_shut(void) {
    return self.gate != GATE_UNUSED && !(self.gate & 1);
}

/* For heaptag's own work. Give the result to gate_restore. */
ALWAYS_INLINE uintptr_t gate_shut(void) {
    uintptr_t before = self.gate;
    gate_restore(GATE_SHUT);
    return before;
}
