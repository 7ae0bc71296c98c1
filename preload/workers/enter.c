#include "preload/workers/enter.h"

#include "preload/state/signal_stack.h"

/* A wrapper that is still running lies above its callees. If it doesn't, a signal handler jumped
 * out of it; unless this is a handler on a stack of its own. */
static bool was_abandoned(uintptr_t stack) {
    return stack >= self.gate && !signal_stack_in_use(true);
}

void worker_note_jump(void) {
    profiler_limit(
        LIMIT_JUMPED_OUT, NULL,
        "a signal handler jumped out of the allocator or heaptag, so a few calls were missed");
}

struct worker *worker_enter_slowly(const struct wrapper_frame *frame) {
    if (profiler.state == PROFILER_OFF || lock_any_held()) return NULL;
    bool abandoned = gate_is_shut();
    if (abandoned && !was_abandoned((uintptr_t)frame)) return NULL;

    gate_restore((uintptr_t)frame);
    if (!profiler_ready()) {
        gate_restore(GATE_UNUSED);
        return NULL;
    }
    if (abandoned) worker_note_jump();
    uintptr_t generation = LOAD_ACQUIRE(fork_page.generation);
    struct worker *worker = worker_of_self();
    if (!worker) return worker_take_spare();
    if (worker->generation != generation || abandoned) memos_forget(&worker->memos);
    worker->generation = generation;
    return worker;
}

bool worker_reopen_gate(uintptr_t stack) {
    /* A gate that is shared may open while it is looked at, and would then seem abandoned. */
    if (self.shared || lock_any_held() || !was_abandoned(stack)) return false;
    gate_restore((uintptr_t)WRAPPER_FRAME());
    struct worker *worker = worker_enter_slowly(WRAPPER_FRAME());
    if (worker) worker_leave(worker);
    return !gate_is_shut();
}

void worker_leave_spare(void) {
    worker_release_spare();
    gate_restore(GATE_UNUSED);
}
