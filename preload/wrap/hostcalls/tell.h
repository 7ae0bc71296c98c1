/* The wrappers' side of watch.h: turning a call's arguments into what watchers are told. A
 * wrapper's role is a constant, so it keeps only its own part of these. */
#pragma once

#include "preload/time/timed_thread.h"
#include "preload/wrap/hostcalls/hostcalls.h"
#include "preload/wrap/hostcalls/watch.h"

#include <errno.h>
#include <poll.h>

enum { WATCHERS_MAX = 4 };

/* What the wrappers read lies together, with the states of the first descriptors. */
struct watching {
    _Alignas(CACHE_LINE) watcher *watchers[WATCHERS_MAX + 1];
    watcher *told[WATCHED_KINDS];  /* what tells every watcher, once there is one */
    uint16_t wanted[WATCH_STATES]; /* a bit for each enum watched */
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

ALWAYS_INLINE void tell(const struct watched_call *seen) {
    watcher *told = watching.told[seen->what];
    if (LIKELY(is_programs_call()) && LIKELY(told)) told(seen);
}

/* Whatever had this number before has been closed, perhaps unseen. */
ALWAYS_INLINE void tell_reuse(int descriptor) {
    if (is_wanted(1 << WATCHED_REUSE, descriptor))
        tell(&(struct watched_call){.what = WATCHED_REUSE,
                                    .descriptor = descriptor,
                                    .stack = (uintptr_t)__builtin_dwarf_cfa() - 1});
}

ALWAYS_INLINE bool receives_with(int flag, enum role role, const long *arguments) {
    unsigned flags_at = role == ROLE_RECV ? 3 : role == ROLE_RECV_CHK ? 4 : 2;
    return role >= ROLE_RECV && role <= ROLE_RECVMSG && UNLIKELY(arguments[flags_at] & flag);
}

/* The rest are for a call that is watched. */
ALWAYS_INLINE void tell_before(enum role role, const long *arguments, uintptr_t stack) {
    if ((role > ROLE_SERVE_MS && role != ROLE_CLOSE) || receives_with(MSG_PEEK, role, arguments))
        return;
    bool polls = role >= ROLE_POLL && role <= ROLE_SERVE_MS;
    tell(&(struct watched_call){
        .what = polls                ? WATCHED_POLL_BEGIN
                : role == ROLE_CLOSE ? WATCHED_CLOSE_BEGIN
                : role >= ROLE_WRITE ? WATCHED_WRITE_BEGIN
                                     : WATCHED_READ_BEGIN,
        .descriptor = polls ? -1 : (int)arguments[0],
        .polls_one = role == ROLE_POLL && (nfds_t)arguments[1] <= 1,
        .polls_at_once = role == ROLE_SERVE_MS && !(int)arguments[3],
        .epoll = polls && role >= ROLE_SERVE ? (int)((unsigned)arguments[0] + 1) : 0,
        .stack = stack});
}

ALWAYS_INLINE void tell_transfer(struct watched_call *seen, enum role role, const long *arguments) {
    struct iovec whole = {(void *)arguments[1], (size_t)arguments[2]};
    seen->what = role >= ROLE_WRITE ? WATCHED_WRITE : WATCHED_READ;
    if (role == ROLE_SPLICE) {
        tell(seen);
        seen->what = WATCHED_WRITE;
        seen->descriptor = (int)arguments[2];
    } else if (role == ROLE_SENDFILE || receives_with(MSG_TRUNC, role, arguments)) {
        seen->piece_count = 0;
    } else if (role == ROLE_READV || role == ROLE_WRITEV) {
        seen->pieces = (const struct iovec *)arguments[1];
        seen->piece_count = (unsigned)arguments[2];
    } else if (role != ROLE_RECVMSG && role != ROLE_SENDMSG) {
        seen->pieces = &whole;
        seen->piece_count = 1;
    } else if (seen->result > 0) {
        seen->message = (const struct msghdr *)arguments[1];
        seen->pieces = seen->message->msg_iov;
        seen->piece_count = seen->message->msg_iovlen;
    }
    tell(seen);
}

ALWAYS_INLINE void tell_after(enum role role, const long *arguments, long result, uintptr_t stack) {
    if (receives_with(MSG_PEEK, role, arguments)) return;
    if (role == ROLE_SHUTDOWN && (int)arguments[1] == SHUT_RD) return;
    struct watched_call seen = {.descriptor = (int)arguments[0],
                                .result = role > ROLE_SENDMSG ? (int)result : result,
                                .stack = stack};
    if (UNLIKELY(seen.result < 0)) seen.error = errno;
    if (role <= ROLE_SENDMSG) return tell_transfer(&seen, role, arguments);
    seen.what = role == ROLE_CLOSE      ? WATCHED_CLOSE
                : role == ROLE_ACCEPT   ? WATCHED_ACCEPT
                : role == ROLE_SHUTDOWN ? WATCHED_SHUTDOWN
                                        : WATCHED_POLL_END;
    tell(&seen);
}

/* Before one that reads or waits: tells the thread's last request. */
ALWAYS_INLINE void tell_pause(enum role role, uintptr_t stack) {
    requests_note_pause(role <= ROLE_RECVMSG  ? PAUSE_READ
                        : role == ROLE_ACCEPT ? PAUSE_WORK
                        : role >= ROLE_SERVE  ? PAUSE_EVENTS
                                              : PAUSE_POLL,
                        stack);
}
