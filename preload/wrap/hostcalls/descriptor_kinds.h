/* Which descriptors are files, sockets and peers' sockets. No malloc and no lock;
 * async-signal-safe.
 */
#pragma once

#include "preload/wrap/hostcalls/hostcalls.h"
#include "tagger/time/scope.h"

enum { DESCRIPTORS_KNOWN = 1 << 17 };

/* The kernel is asked only about a descriptor that was not seen to be made, and only once. */
enum descriptor_kind {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_FILE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_DATAGRAMS,
    DESCRIPTOR_PEER
};

extern INTERNAL _Atomic uint8_t descriptor_kinds[DESCRIPTORS_KNOWN];

static inline enum descriptor_kind descriptor_kind_of(long descriptor) {
    if (UNLIKELY((unsigned)descriptor >= DESCRIPTORS_KNOWN))
        return (int)descriptor < 0 ? DESCRIPTOR_FILE : DESCRIPTOR_UNKNOWN;
    return LOAD_RELAXED(descriptor_kinds[(unsigned)descriptor]);
}

/* What joins the entry in the scope_name of a call on a descriptor of this kind. */
static inline scope_name descriptor_scope_flag(enum descriptor_kind kind) {
    return kind >= DESCRIPTOR_SOCKET ? SCOPE_ON_SOCKET : 0;
}

void descriptor_mark(long descriptor, enum descriptor_kind kind);
bool descriptor_is_socket(long descriptor);

/* After ROLE_OPEN, after ROLE_CLOSE, and after any other call that makes descriptors. */
void descriptor_note_open(int result);
void descriptor_note_close(long descriptor, int result);
void descriptor_note_call(enum role role, const long *arguments, int result);
