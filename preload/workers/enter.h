/* Passing the gate (preload/state/gate.h) at the start of a wrapper, which gives the thread's
 * worker. Safe in a signal handler. Only the slow ways take a lock. */
#pragma once

#include "preload/state/gate.h"
#include "preload/workers/worker.h"

struct worker *worker_enter_slowly(const struct wrapper_frame *frame);
void worker_leave_spare(void);

/* For a gate that is shut: opens it if a signal handler has jumped out of the wrapper that shut it,
 * as a call at this address on the stack shows. */
bool worker_reopen_gate(uintptr_t stack);

/* Records the limit `jumped_out`. */
void worker_note_jump(void);

/* The thread's worker, which must be given back to worker_leave; or NULL if nothing may be counted.
 */
ALWAYS_INLINE struct worker *worker_enter(const struct wrapper_frame *frame) {
    if (UNLIKELY(!gate_is_open())) return worker_enter_slowly(frame);
    gate_restore((uintptr_t)frame);
    struct worker *worker = self.worker;
    if (!worker) __builtin_unreachable();
    return worker;
}

ALWAYS_INLINE void worker_leave(struct worker *worker) {
    if (UNLIKELY(!worker->generation))
        worker_leave_spare();
    else
        gate_restore(worker->generation);
}
