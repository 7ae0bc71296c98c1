/* The wrappers' side of watch.h: turning a call's arguments into what watchers are told. */
#pragma once

#include "preload/time/timed_thread.h"
#include "preload/wrap/hostcalls/hostcalls.h"
#include "preload/wrap/hostcalls/watch.h"

enum { WATCHERS_MAX = 4 };

/* What the wrappers read lies together, with the states of the first descriptors. */
struct watching {
    _Alignas(CACHE_LINE) watcher *watchers[WATCHERS_MAX + 1];
    struct watch_shortcuts shortcuts; /* of the watcher, while there is just one */
    uint16_t wanted[WATCH_STATES];    /* a bit for each enum watched */
    _Atomic uint8_t states[WATCH_DESCRIPTORS];
};

extern INTERNAL struct watching watching;

/* Whether a watcher wants any of these calls on the descriptor. */
ALWAYS_INLINE bool is_wanted(unsigned calls, long descriptor) {
    if (UNLIKELY((unsigned)descriptor >= WATCH_DESCRIPTORS)) return watching.watchers[0];
    return UNLIKELY(watching.wanted[LOAD_RELAXED(watching.states[(unsigned)descriptor])] & calls);
}

ALWAYS_INLINE bool is_watched(enum role role, long descriptor) {
    if (!role || role > ROLE_CLOSE) return false;
    if (role == ROLE_CLOSE)
        return is_wanted(1 << WATCHED_CLOSE_BEGIN | 1 << WATCHED_CLOSE, descriptor);
    if (role < ROLE_WRITE || role > ROLE_WRITEV) return UNLIKELY(watching.watchers[0]);
    return is_wanted(1 << WATCHED_WRITE_BEGIN | 1 << WATCHED_WRITE, descriptor);
}

ALWAYS_INLINE bool receives_with(int flag, enum role role, const long *arguments) {
    unsigned flags_at = role == ROLE_RECV ? 3 : role == ROLE_RECV_CHK ? 4 : 2;
    return role >= ROLE_RECV && role <= ROLE_RECVMSG && UNLIKELY(arguments[flags_at] & flag);
}

/* Whatever had this number before has been closed, perhaps unseen. */
void tell_reuse(int descriptor);

/* The rest are for a call that is watched. Before one that reads or waits, the thread's last
 * request is told too. */
void tell_before(enum role role, enum hostcall_class class, const long *arguments, uintptr_t stack);
void tell_after(enum role role, const long *arguments, long result, uintptr_t stack);

/* A read or write with no message, and no flag that changes its meaning. */
ALWAYS_INLINE bool is_plain_transfer(enum role role, const long *arguments) {
    return role && role <= ROLE_WRITEV && role != ROLE_RECVMSG && role != ROLE_SPLICE &&
           !receives_with(MSG_PEEK | MSG_TRUNC, role, arguments);
}

/* These two are for a plain transfer. The first gives false where tell_before is needed. */
ALWAYS_INLINE bool tell_before_quickly(enum role role, int descriptor) {
    before_shortcut *before = watching.shortcuts.before[role >= ROLE_WRITE];
    return LIKELY(before) && LIKELY(before(descriptor));
}

ALWAYS_INLINE void tell_after_quickly(enum role role, long a, long b, long c, long result,
                                      uintptr_t stack) {
    bool is_list = (1 << ROLE_READV | 1 << ROLE_WRITEV) >> role & 1;
    struct iovec whole = {(void *)b, (size_t)c};
    if (role == ROLE_SENDFILE) whole = (struct iovec){NULL, (size_t)result};
    /* The process may have been detached, and attached with other rules, during the call. */
    after_shortcut *after = watching.shortcuts.after[role >= ROLE_WRITE];
    if (UNLIKELY(result <= 0 || !after || !is_programs_call() ||
                 !after((int)a, is_list ? (const struct iovec *)b : &whole,
                        is_list ? (unsigned)c : 1, result, stack)))
        tell_after(role, (const long[ARGUMENTS_MAX]){a, b, c}, result, stack);
}
