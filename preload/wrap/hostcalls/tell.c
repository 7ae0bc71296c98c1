#include "preload/wrap/hostcalls/tell.h"

#include <errno.h>
#include <poll.h>

struct watching watching;

void watch_hostcalls(watcher *watch, const struct watch_hints *hints) {
    for (unsigned state = 0; state < WATCH_STATES; state++)
        watching.wanted[state] |= (uint16_t)~hints->needless[state];
    watching.shortcuts = watching.watchers[0] ? (struct watch_shortcuts){0} : hints->shortcuts;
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

static void tell(const struct watched_call *seen) {
    if (!is_programs_call()) return;
    for (watcher **watch = watching.watchers; *watch; watch++) (*watch)(seen);
}

static void tell_beginning(enum role role, const long *arguments, uintptr_t stack) {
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

static void tell_transfer(struct watched_call *seen, enum role role, const long *arguments) {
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

void tell_after(enum role role, const long *arguments, long result, uintptr_t stack) {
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

void tell_before(enum role role, enum hostcall_class class, const long *arguments,
                 uintptr_t stack) {
    tell_beginning(role, arguments, stack);
    if (class != CLASS_WAIT && role > ROLE_RECVMSG) return;
    requests_note_pause(role <= ROLE_RECVMSG  ? PAUSE_READ
                        : role == ROLE_ACCEPT ? PAUSE_WORK
                        : role >= ROLE_SERVE  ? PAUSE_EVENTS
                                              : PAUSE_POLL,
                        stack);
}

void tell_reuse(int descriptor) {
    tell(&(struct watched_call){
        .what = WATCHED_REUSE, .descriptor = descriptor, .stack = HOSTCALL_STACK()});
}
