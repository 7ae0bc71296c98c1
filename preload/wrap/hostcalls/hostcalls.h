/* What a wrapper of one of libc's calls does around the real one. Async-signal-safe, re-entrant and
 * no cancellation point; errno is left alone. The table is table.h. */
#pragma once

#include "preload/time/scopes.h"

enum { ARGUMENTS_MAX = 7 };

/* The `stack` of a call that the present function wraps. */
#define HOSTCALL_STACK() ((uintptr_t)__builtin_dwarf_cfa() - 1)

/* How a call reports failure. */
enum result_kind {
    RESULT_INT,      /* -1 */
    RESULT_LONG,     /* -1 */
    RESULT_BYTES,    /* -1; else the bytes that it moved */
    RESULT_MESSAGES, /* -1; else how many of the mmsghdr in its second argument it moved */
    RESULT_CODE,     /* not 0 */
    RESULT_POINTER,  /* NULL */
    RESULT_ANY,      /* it can't fail */
};

/* What a call means to watchers, and to the list of sockets. */
enum role {
    ROLE_NONE,
    ROLE_READ,
    ROLE_READV,
    ROLE_RECV,
    ROLE_RECV_CHK,
    ROLE_RECVMSG,
    ROLE_SPLICE, /* a read of its first argument, and a write of its third */
    ROLE_WRITE,
    ROLE_SENDFILE,
    ROLE_WRITEV,
    ROLE_SENDMSG,
    ROLE_POLL,
    ROLE_SELECT,
    ROLE_SERVE,    /* a poll that no child makes on its way to exec */
    ROLE_SERVE_MS, /* the same, whose fourth argument is its milliseconds */
    ROLE_SHUTDOWN,
    ROLE_ACCEPT,
    ROLE_CLOSE,
    ROLE_OPEN,
    ROLE_SOCKET,
    ROLE_SOCKETPAIR,
    ROLE_DUP,
    ROLE_REPLACE, /* a dup onto a given number */
    ROLE_FCNTL,
    ROLE_CONNECT,
};

/* As a class: socket or file, by the first argument. */
#define CLASS_BY_DESCRIPTOR CLASS_NONE

struct libc_call {
    char name[28];
    uint8_t class, result, role;
    _Atomic entry_id entry; /* 0 until its first use */
};

#define LIBC_CALL(text, of_class, gives, plays) \
    { .name = {text}, .class = CLASS_##of_class, .result = RESULT_##gives, .role = ROLE_##plays }

/* `descriptor` is -1 but for CLASS_BY_DESCRIPTOR. A wrapper written by hand then calls
 * scopes_leave. */
scope_token hostcall_begin(struct libc_call *call, long descriptor, uintptr_t stack);
/* Or this, with the bytes that the call moved, or a negative number if it failed. */
void hostcall_end(scope_token token, int64_t moved);
/* The same, for a caller that has tried the quick way. */
void hostcall_end_slowly(scope_token token, int64_t moved);
