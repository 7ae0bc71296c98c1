/* The wrappers' side of watch.h: turning a call's arguments into what watchers are told. */
#pragma once

#include "preload/wrap/hostcalls/hostcalls.h"
#include "preload/wrap/hostcalls/watch.h"

enum { WATCHERS_MAX = 4 };

extern INTERNAL watcher *watchers[WATCHERS_MAX + 1];

ALWAYS_INLINE bool is_watched(enum role role) {
    return role && role <= ROLE_CLOSE && UNLIKELY(watchers[0]);
}

/* Around a call that is watched. */
void tell_before(enum role role, const long *arguments, uintptr_t stack);
void tell_after(enum role role, const long *arguments, long result, uintptr_t stack);

/* Whatever had this number before has been closed, perhaps unseen. */
void tell_reuse(int descriptor);

/* Before one that reads or waits: tells the thread's last request. */
void tell_pause(enum role role, uintptr_t stack);
