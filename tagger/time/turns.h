/* When a thread's event loop was last held up. What became ready meanwhile lay unseen, and the
 * callback that held the loop may have been any request's. So that time is no peer's, and no wait.
 */
#pragma once

#include "tagger/time/arithmetic.h"

/* A turn of this length holds the loop up, and a poll of this length has slept. */
enum { LONG_TURN_NS = 5000000, SLEEPING_POLL_NS = 500000 };

/* Starts zeroed. */
struct loop_turns {
    uint64_t polled_ns, woke_ns; /* when the last poll began and ended */
    uint64_t held_since_ns;      /* the start of the turn before it, if that was long; or 0 */
};

static inline bool turn_is_long(const struct loop_turns *turns, uint64_t now) {
    return turns->woke_ns && elapsed(turns->woke_ns, now) >= LONG_TURN_NS;
}

static inline void turns_begin_poll(struct loop_turns *turns, uint64_t now) {
    turns->held_since_ns = turn_is_long(turns, now) ? turns->woke_ns : 0;
    turns->polled_ns = now;
}

static inline void turns_end_poll(struct loop_turns *turns, uint64_t now) {
    if (elapsed(turns->polled_ns, now) >= SLEEPING_POLL_NS) turns->held_since_ns = 0;
    turns->woke_ns = now;
}

/* For how long the loop has been held up until `now`. */
static inline uint64_t turns_held_ns(const struct loop_turns *turns, uint64_t now) {
    if (turns->held_since_ns) return elapsed(turns->held_since_ns, now);
    return turn_is_long(turns, now) ? now - turns->woke_ns : 0;
}
