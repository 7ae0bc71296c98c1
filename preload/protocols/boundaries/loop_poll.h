/* Telling the poll of a thread's event loop from one that a handler makes for itself. */
#pragma once

#include "preload/wrap/hostcalls/watch.h"

/* An interpreter or a JIT calls from a slightly different depth once the loop's code is warm. */
enum { LOOP_DRIFT_BYTES = 512 };

/* Starts zeroed. */
struct loop_poll {
    uintptr_t stack;
    int epoll; /* as in a watched_call */
};

static inline struct loop_poll loop_poll_of(const struct watched_call *call) {
    return (struct loop_poll){call->stack, call->epoll};
}

static inline bool is_loop_poll(struct loop_poll loop, const struct watched_call *call) {
    if (!loop.epoll || !call->epoll) return call->stack == loop.stack;
    return call->epoll == loop.epoll && call->stack + LOOP_DRIFT_BYTES >= loop.stack &&
           call->stack <= loop.stack + LOOP_DRIFT_BYTES;
}
