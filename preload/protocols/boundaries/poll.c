#include "preload/protocols/boundaries/poll.h"

#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/loop_poll.h"
#include "preload/time/scopes.h"

/* A poll that is deeper in the stack than the loop's is a handler's own wait, and ends no turn. If
 * only deeper ones have come for this long, what was taken for the loop was none. */
#define LOOP_LOST_NS UINT64_C(1000000000)

static _Thread_local struct {
    struct loop_poll poll;
    uint64_t deeper_ns; /* when the first deeper poll since then began, or 0 */
    uint64_t woke_ns;   /* when the loop's poll last returned, or 0 */
    scope_token waiting;
} loop;

static void begin_poll(const struct watched_call *call) {
    static _Atomic entry_id wait, work;
    uint64_t now = scopes_now();
    if (!now) return;
    if (call->stack < loop.poll.stack && !is_loop_poll(loop.poll, call)) {
        if (!loop.deeper_ns) loop.deeper_ns = now;
        if (now - loop.deeper_ns < LOOP_LOST_NS) return;
    }
    if (loop.woke_ns)
        frames_add_phase(scopes_entry_once(&work, ENTRY_PHASE, "work", CLASS_NONE), loop.woke_ns);
    frames_end();
    frames_begin_idling();
    boundary_met(BOUNDARY_POLL);
    loop.poll = loop_poll_of(call);
    loop.deeper_ns = loop.woke_ns = 0;
    /* Just above the hostcall, which would otherwise take the phase for abandoned. */
    loop.waiting =
        scopes_enter(scopes_entry_once(&wait, ENTRY_PHASE, "wait", CLASS_NONE), call->stack + 1);
}

void poll_watch(const struct watched_call *call) {
    if (call->what == WATCHED_POLL_BEGIN) {
        begin_poll(call);
    } else if (call->what == WATCHED_POLL_END && call->stack == loop.poll.stack) {
        scopes_leave(loop.waiting, NULL);
        loop.waiting = 0;
        loop.woke_ns = frames_end_idling();
    }
}
