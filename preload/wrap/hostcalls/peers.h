/* The sockets that the program connected: who is at the other end, and whether its answer is due.
 * Safe in a signal handler; no malloc, and errno is left alone. Two threads that use one socket at
 * the same moment end the following of its protocol, but not the timing. */
#pragma once

#include "preload/time/scopes.h"
#include "tagger/protocols/wire/wire.h"

#include <sys/socket.h>

enum { PEER_ASKERS = 4 };

struct peer {
    _Atomic uint16_t name; /* an ENTRY_LABEL; 0 if the descriptor is no peer */
    _Atomic bool due;      /* the program has sent, and not yet received */
    _Atomic bool foreign;  /* its protocol is not followed */
    _Atomic bool taken;    /* guards the rest */
    bool is_pair, is_stream;
    uint8_t operation; /* the latest, or NO_OPERATION */
    uintptr_t serial;  /* odd, and so no library's connection */
    _Atomic uint64_t
        askers[PEER_ASKERS];    /* the requests that have sent since its last answer; or 0 */
    _Atomic uint64_t connector; /* the request that began to connect it, until it is used; or 0 */
    struct operation_so_far so_far;
    struct wire wire;
};

/* NULL if it is none. */
struct peer *peer_at(long descriptor);
bool peers_exist(void);

/* After a connect that read its address. NULL if that names no peer, or without room. */
struct peer *peers_connect(int descriptor, bool is_stream, const struct sockaddr *address,
                           socklen_t length);
void peers_pair(int descriptor);
void peers_forget(long descriptor);
