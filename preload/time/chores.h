/* Slow work that falls due as a thread looks at the clock or ends a record. None is done on the way
 * into a wait, a lock or a transfer, but once that has returned. A program such as nginx tests a
 * flag that its signal handler sets and then waits, so it would sleep through a signal that came
 * meanwhile. No malloc; errno is left alone. */
#pragma once

#include "preload/state/profiler.h"

enum {
    CHORE_TICK = 1,   /* timeline_tick */
    CHORE_STREAM = 2, /* snapshots_stream_records */
    CHORES_HELD = 4,
};

/* Does them now, unless they are held. */
void chores_do(unsigned chores);

ALWAYS_INLINE void chores_hold(void) {
    self.chores = CHORES_HELD;
}

/* Gives those that fell due while they were held. */
ALWAYS_INLINE unsigned chores_release(void) {
    unsigned due = self.chores & ~(unsigned)CHORES_HELD;
    self.chores = 0;
    return due;
}
