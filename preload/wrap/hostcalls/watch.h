/* Watching libc's hostcalls go by. With no watcher it costs a wrapper one test.
 *
 * A watcher runs in the calling thread, perhaps in a signal handler or a forked child without a
 * ledger, but never for heaptag's own calls. It runs outside the hostcall's scope, and leaves errno
 * alone. It runs whether or not hostcalls are timed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum watched {
    WATCHED_READ,       /* after read, readv, recv, recvfrom or recvmsg; not for MSG_PEEK */
    WATCHED_WRITE,      /* after write, writev, send, sendto or sendmsg */
    WATCHED_ACCEPT,     /* after accept or accept4; `result` is the new descriptor */
    WATCHED_CLOSE,      /* after close */
    WATCHED_POLL_BEGIN, /* before poll, ppoll, select, pselect or an epoll_wait */
    WATCHED_POLL_END,   /* after it */
    WATCHED_READ_BEGIN, /* before what WATCHED_READ follows */
    WATCHED_WRITE_BEGIN,
    WATCHED_CLOSE_BEGIN, /* before close, while no other thread can be given the number */
    WATCHED_SHUTDOWN,    /* after a shutdown that ended writing */
    WATCHED_REUSE, /* after open, socket, dup or the like gave `descriptor` to something new */
    WATCHED_KINDS,
};

struct watched_call {
    enum watched what;
    int descriptor;
    int error;   /* errno, where the result is negative */
    long result; /* the call's own: for a read or write, how many bytes of `pieces` moved */
    /* Not to be read unless `result` is positive. There are none where the bytes never passed
     * through the program's memory: sendfile, splice and MSG_TRUNC. */
    const struct iovec *pieces;
    size_t piece_count;
    const struct msghdr *message; /* of a recvmsg or sendmsg that moved bytes; else NULL */
    bool polls_one;               /* before a poll: it waits for one descriptor at most */
    bool polls_at_once;           /* before an epoll: it will not wait */
    int epoll;                    /* before an epoll: one more than its descriptor */
    uintptr_t stack;              /* the wrapper's frame */
};

typedef void watcher(const struct watched_call *call);

enum { WATCH_STATES = 8, WATCH_DESCRIPTORS = 1 << 16 };

/* What may be called in a watcher's place around a read or write. Each gives false, with nothing
 * done, to have the watcher called after all.
 *
 * The first may be called for heaptag's own calls too, and be followed by the watcher whatever it
 * gives. Before a read, it calls requests_note_pause. The second is for a positive result, and
 * bytes that never passed through the program's memory are one piece at NULL. */
typedef bool before_shortcut(int descriptor);
typedef bool after_shortcut(int descriptor, const struct iovec *pieces, size_t piece_count,
                            long result, uintptr_t stack);

/* Each has that for reads, and then that for writes. */
struct watch_shortcuts {
    before_shortcut *before[2];
    after_shortcut *after[2];
};

struct watch_hints {
    /* For each state of a descriptor, a bit for each enum watched that the watcher has no use for.
     * It may be told of those calls all the same. */
    uint16_t needless[WATCH_STATES];
    struct watch_shortcuts shortcuts;
};

/* Adds one for good. There is room for four. For the start only. */
void watch_hostcalls(watcher *watch, const struct watch_hints *hints);

/* Every descriptor starts in state 0. Only one watcher may tell states apart. */
void watch_set_state(int descriptor, unsigned state);
