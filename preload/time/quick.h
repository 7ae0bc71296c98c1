/* tagger/time/quick.h for the calling thread. These too call no function, and do everything or
 * nothing. Where they give 0 or false, the functions of scopes.h must be asked. */
#pragma once

#include "preload/time/timekeeper.h"
#include "tagger/time/quick.h"

/* For a caller that has taken the keeper. `stack` is as for scopes_enter. */
ALWAYS_INLINE uint64_t timekeeper_enter_quickly(struct timekeeper *own, scope_name name,
                                                bool is_call, uintptr_t stack,
                                                struct scope_place place) {
    struct keeper *keeper = &own->keeper;
    if (UNLIKELY(keeper->top->floor <= stack)) return 0;
    struct open_scope *scope = quick_prepare(keeper, name);
    if (UNLIKELY(!scope)) return 0;
    scope_set_place(scope, place);
    uint64_t now;
    if (UNLIKELY(!clock_read(&own->clock, &now) || now < keeper->settled_ns)) return 0;
    quick_enter(keeper, scope, is_call, now);
    uint64_t token = scope->token;
    if (!token) __builtin_unreachable();
    return token;
}

ALWAYS_INLINE bool timekeeper_leave_quickly(struct timekeeper *own, uint64_t token, bool is_call,
                                            int64_t moved) {
    uint64_t now;
    if (UNLIKELY(!quick_may_leave(&own->keeper, token) || !clock_read(&own->clock, &now)))
        return false;
    if (LIKELY(quick_leave(&own->keeper, is_call, now, moved))) return true;
    /* The slow way must use this reading. A later one might never fall in the part of the histogram
     * that is missing, and every call would then go that way. */
    own->ended_token = own->keeper.top->token;
    own->ended_ns = now;
    own->keeper.top->route.plain = false;
    return false;
}

ALWAYS_INLINE uint64_t scopes_enter_quickly(scope_name name, bool is_call, uintptr_t stack) {
    struct timekeeper *own = timekeeper_take_quickly(stack);
    if (UNLIKELY(!own)) return 0;
    uint64_t token =
        timekeeper_enter_quickly(own, name, is_call, stack, (struct scope_place){stack, true});
    timekeeper_give_back(own);
    return token;
}

ALWAYS_INLINE bool scopes_leave_quickly(uint64_t token, bool is_call, int64_t moved) {
    struct timekeeper *own = timekeeper_take_quickly((uintptr_t)__builtin_dwarf_cfa());
    if (UNLIKELY(!own)) return false;
    bool left = timekeeper_leave_quickly(own, token, is_call, moved);
    timekeeper_give_back(own);
    return left;
}
