/* tagger/time/quick.h for the calling thread. These too call no function, and do everything or
 * nothing. Where they give 0 or false, the functions of scopes.h must be asked. */
#pragma once

#include "preload/time/timed_thread.h"
#include "tagger/time/quick.h"

/* For a caller that has taken the stopwatch. `stack` is as for scopes_enter. */
ALWAYS_INLINE uint64_t timed_thread_enter_quickly(struct timed_thread *own, scope_name name,
                                                  bool is_call, uintptr_t stack,
                                                  struct scope_place place) {
    struct stopwatch *stopwatch = &own->stopwatch;
    if (UNLIKELY(stopwatch->top->floor <= stack)) return 0;
    struct open_scope *scope = quick_prepare(stopwatch, name, is_call);
    if (UNLIKELY(!scope)) return 0;
    scope_set_place(scope, place);
    uint64_t now;
    if (UNLIKELY(!clock_read(&own->clock, &now) || now < stopwatch->settled_ns)) return 0;
    quick_enter(stopwatch, scope, is_call, now);
    uint64_t token = scope->token;
    if (!token) __builtin_unreachable();
    return token;
}

/* `top` is the stopwatch's. */
ALWAYS_INLINE bool timed_thread_leave_quickly(struct timed_thread *own, struct open_scope *top,
                                              uint64_t token, bool is_call, int64_t moved) {
    uint64_t now;
    if (UNLIKELY(!quick_may_leave(top, token) || !clock_read(&own->clock, &now))) return false;
    if (LIKELY(quick_leave(&own->stopwatch, top, is_call, now, moved))) return true;
    /* The slow way must use this reading. A later one might never fall in the part of the histogram
     * that is missing, and every call would then go that way. */
    own->ended_token = top->token;
    own->ended_ns = now;
    top->route.plain = false;
    return false;
}

ALWAYS_INLINE uint64_t scopes_enter_quickly(scope_name name, uintptr_t stack) {
    struct timed_thread *own = timed_thread_take_quickly(stack);
    if (UNLIKELY(!own)) return 0;
    uint64_t token =
        timed_thread_enter_quickly(own, name, false, stack, (struct scope_place){stack, true});
    timed_thread_give_back(own);
    return token;
}

ALWAYS_INLINE bool scopes_leave_quickly(uint64_t token, bool is_call, int64_t moved) {
    struct timed_thread *own = timed_thread_take_quickly((uintptr_t)__builtin_dwarf_cfa());
    if (UNLIKELY(!own)) return false;
    bool left = timed_thread_leave_quickly(own, own->stopwatch.top, token, is_call, moved);
    timed_thread_give_back(own);
    return left;
}

/* A hostcall's scope, as its wrapper keeps it during the call. A system call empties the first
 * cache, and finding the scope again would take five misses, one after another. */
struct entered_call {
    uint64_t token;
    struct timed_thread *own; /* these are hints */
    struct open_scope *top;
};

ALWAYS_INLINE bool scopes_enter_call_quickly(struct entered_call *call, scope_name name,
                                             uintptr_t stack) {
    struct timed_thread *own = timed_thread_take_quickly(stack);
    if (UNLIKELY(!own)) return false;
    struct open_scope *top = own->stopwatch.top + 1;
    uint64_t token =
        timed_thread_enter_quickly(own, name, true, stack, (struct scope_place){stack, true});
    if (LIKELY(token)) *call = (struct entered_call){token, own, top};
    timed_thread_give_back(own);
    return token;
}

/* The hints are checked, but the processor need not wait for that. Checking copies keeps the
 * compiler from using what they were checked against. */
ALWAYS_INLINE bool scopes_leave_call_quickly(const struct entered_call *call, int64_t moved) {
    struct timed_thread *own = call->own, *same_own = own;
    struct open_scope *top = call->top, *same_top = top;
    SETTLE(same_own);
    SETTLE(same_top);
    if (UNLIKELY(!gate_is_open() || self.worker->timed_thread != same_own ||
                 !timed_thread_seize(own, (uintptr_t)__builtin_dwarf_cfa())))
        return false;
    bool left = LIKELY(own->stopwatch.top == same_top) &&
                timed_thread_leave_quickly(own, top, call->token, true, moved);
    timed_thread_give_back(own);
    return left;
}
