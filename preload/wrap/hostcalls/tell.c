#include "preload/wrap/hostcalls/tell.h"

struct watching watching;

static void tell_all(const struct watched_call *seen) {
    for (watcher **watch = watching.watchers; *watch; watch++) (*watch)(seen);
}

void watch_hostcalls(watcher *watch, const struct watch_hints *hints) {
    for (unsigned state = 0; state < WATCH_STATES; state++)
        watching.wanted[state] |= (uint16_t)~hints->needless[state];
    for (unsigned what = 0; what < WATCHED_KINDS; what++)
        watching.told[what] = watching.watchers[0] ? tell_all : hints->shortcuts[what] ?: watch;
    atomic_thread_fence(memory_order_release);
    for (unsigned i = 0; i < WATCHERS_MAX; i++) {
        if (watching.watchers[i]) continue;
        watching.watchers[i] = watch;
        return;
    }
}

void watch_set_state(int descriptor, unsigned state) {
    if ((unsigned)descriptor < WATCH_DESCRIPTORS)
        STORE_RELAXED(watching.states[descriptor], (uint8_t)state);
}
