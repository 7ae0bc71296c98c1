#include "preload/wrap/hostcalls/tell.h"

#include "preload/time/timed_thread.h"

#include <errno.h>
#include <poll.h>

watcher *watchers[WATCHERS_MAX + 1];

void watch_hostcalls(watcher *watch) {
    for (unsigned i = 0; i < WATCHERS_MAX; i++) {
        if (watchers[i]) continue;
        watchers[i] = watch;
        return;
    }
}

static void tell(const struct watched_call *seen) {
    if (!is_programs_call()) return;
    int saved_errno = errno;
    for (watcher **watch = watchers; *watch; watch++) (*watch)(seen);
    errno = saved_errno;
}

void tell_reuse(int descriptor) {
    if (watchers[0])
        tell(&(struct watched_call){.what = WATCHED_REUSE,
                                    .descriptor = descriptor,
                                    .stack = (uintptr_t)__builtin_frame_address(0)});
}

static bool receives_with(int flag, enum role role, const long *arguments) {
    unsigned flags_at = role == ROLE_RECV ? 3 : role == ROLE_RECV_CHK ? 4 : 2;
    return role >= ROLE_RECV && role <= ROLE_RECVMSG && arguments[flags_at] & flag;
}

void tell_before(enum role role, const long *arguments, uintptr_t stack) {
    if (receives_with(MSG_PEEK, role, arguments)) return;
    bool polls = role >= ROLE_POLL && role <= ROLE_SERVE;
    tell(&(struct watched_call){.what = polls                ? WATCHED_POLL_BEGIN
                                        : role == ROLE_CLOSE ? WATCHED_CLOSE_BEGIN
                                        : role >= ROLE_WRITE ? WATCHED_WRITE_BEGIN
                                                             : WATCHED_READ_BEGIN,
                                .descriptor = polls ? -1 : (int)arguments[0],
                                .polls_one = role == ROLE_POLL && (nfds_t)arguments[1] <= 1,
                                .stack = stack});
}

void tell_after(enum role role, const long *arguments, long result, uintptr_t stack) {
    if (receives_with(MSG_PEEK, role, arguments)) return;
    if (role == ROLE_SHUTDOWN && (int)arguments[1] == SHUT_RD) return;
    struct iovec whole = {(void *)arguments[1], (size_t)arguments[2]};
    struct watched_call seen = {
        .descriptor = (int)arguments[0], .error = errno, .result = result, .stack = stack};
    if (role > ROLE_SENDMSG) {
        seen.what = role == ROLE_CLOSE      ? WATCHED_CLOSE
                    : role == ROLE_ACCEPT   ? WATCHED_ACCEPT
                    : role == ROLE_SHUTDOWN ? WATCHED_SHUTDOWN
                                            : WATCHED_POLL_END;
        seen.result = (int)result;
        tell(&seen);
        return;
    }
    seen.what = role >= ROLE_WRITE ? WATCHED_WRITE : WATCHED_READ;
    if (role == ROLE_SPLICE) {
        tell(&seen);
        seen.what = WATCHED_WRITE;
        seen.descriptor = (int)arguments[2];
    } else if (role == ROLE_SENDFILE || receives_with(MSG_TRUNC, role, arguments)) {
        seen.piece_count = 0;
    } else if (role == ROLE_READV || role == ROLE_WRITEV) {
        seen.pieces = (const struct iovec *)arguments[1];
        seen.piece_count = (unsigned)arguments[2];
    } else if (role != ROLE_RECVMSG && role != ROLE_SENDMSG) {
        seen.pieces = &whole;
        seen.piece_count = 1;
    } else if (result > 0) {
        seen.message = (const struct msghdr *)arguments[1];
        seen.pieces = seen.message->msg_iov;
        seen.piece_count = seen.message->msg_iovlen;
    }
    tell(&seen);
}

static enum pause_kind pause_of(enum role role) {
    if (role <= ROLE_RECVMSG) return PAUSE_READ;
    return role == ROLE_ACCEPT ? PAUSE_WORK : role == ROLE_SERVE ? PAUSE_EVENTS : PAUSE_POLL;
}

void tell_pause(enum role role, uintptr_t stack) {
    requests_note_pause(pause_of(role), stack);
}
