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
#define GATE_OWN ((uintptr_t)4) /* added to the frame of heaptag's own work */

struct worker *gate_enter_slowly(const struct wrapper_frame *frame);
void gate_leave_spare(void);

/* For a gate that is shut: opens it if a signal handler has jumped out of the wrapper that shut it,
 * as a call at this address on the stack shows. */
bool gate_reopen(uintptr_t stack);

/* Leaves the limit that tells of such a jump. */
void gate_note_jump(void);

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

/* Whether it is the latter. */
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
