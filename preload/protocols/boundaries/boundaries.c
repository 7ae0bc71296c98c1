#include "preload/protocols/boundaries/boundaries.h"

#include "preload/protocols/boundaries/fastcgi.h"
#include "preload/protocols/boundaries/poll.h"
#include "preload/state/profiler.h"

bool boundary_is_wanted(enum boundary boundary) {
    for (unsigned i = 0; i < profiler.rules.count; i++)
        if (rule_boundary(&profiler.rules.rows[i]) == boundary) return true;
    return false;
}

void boundaries_open(void) {
    if (boundary_is_wanted(BOUNDARY_FASTCGI))
        watch_hostcalls(fastcgi_watch, &(struct watch_hints){0});
    if (boundary_is_wanted(BOUNDARY_POLL)) watch_hostcalls(poll_watch, &(struct watch_hints){0});
}

void boundary_note_handed_on(void) {
    profiler_limit(LIMIT_REQUEST_HANDED_ON, NULL,
                   "a connection was closed with a request open, after a fork or after it was "
                   "passed on, so that request's time is unknown and it has no record");
}

void boundary_met(enum boundary boundary) {
    /* One more than the count of forks, since each child has a ledger of its own to mark. */
    static _Atomic uint32_t marked[BOUNDARY_COUNT];
    if (!LOAD_ACQUIRE(fork_page.generation) || LOAD_RELAXED(marked[boundary]) == profiler.forks + 1)
        return;
    STORE_RELAXED(marked[boundary], profiler.forks + 1);
    for (unsigned i = 0; i < profiler.rules.count; i++)
        if (rule_boundary(&profiler.rules.rows[i]) == boundary)
            stacks_mark_rule(&profiler.heap, (int)i);
}
