/* The two ways by which a wrapper of table.h makes its call. One body serves every function, since
 * integers and pointers all travel alike. */
#pragma once

#include "preload/wrap/hostcalls/hostcalls.h"

enum { USUAL_ARGUMENTS = 4 };

typedef long libc_function(long, ...);

struct wrapped {
    char next_name[23];
    uint8_t count; /* of its arguments */
    struct libc_call call;
    libc_function *_Atomic next;
};

/* The general way, for any call. Its `arguments` are filled up with zeros. */
long hostcall_make(struct wrapped *wrapped, const long *arguments, uintptr_t stack);

/* The same, for a wrapper that would have no frame of its own. */
long hostcall_make_short(long a, long b, long c, long d, struct wrapped *wrapped, uintptr_t stack);

/* Whether a function's calls may take the usual way. */
ALWAYS_INLINE bool is_usual(struct libc_call row, unsigned count) {
    if (count > USUAL_ARGUMENTS || row.result > RESULT_BYTES || row.class == CLASS_WAIT ||
        row.class == CLASS_SLEEP)
        return false;
    return row.role == ROLE_NONE || row.role == ROLE_OPEN || row.role == ROLE_CLOSE ||
           (row.role <= ROLE_WRITEV && row.role != ROLE_RECVMSG);
}

/* The usual way, for a call that concerns no peer. The first is for one that is not watched, and
 * the second for a read or write that is. Each takes the general way where it must. No register is
 * left for `stack`, so the wrapper must jump here. */
long hostcall_make_usual(long a, long b, long c, long d, struct wrapped *wrapped,
                         scope_name on_socket);
long hostcall_make_watched(long a, long b, long c, long d, struct wrapped *wrapped,
                           scope_name on_socket);
