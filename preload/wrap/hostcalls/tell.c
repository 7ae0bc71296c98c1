#include "preload/wrap/hostcalls/tell.h"

#include "preload/time/timed_thread.h"

struct watching watching;

void watch_hostcalls(watcher *watch, struct watch_needless needless) {
    for (unsigned state = 0; state < WATCH_STATES; state++)
        watching.wanted[state] |= (uint16_t)~needless.in_state[state];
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

void tell(const struct watched_call *seen) {
    if (UNLIKELY(!is_programs_call())) return;
    for (watcher **watch = watching.watchers; *watch; watch++) (*watch)(seen);
}
