/* What `request @http` knows of each descriptor, and the requests that wait their turn on it. No
 * malloc; only a new descriptor, or the deepest pipelining yet, takes one of heaptag's locks. */
#pragma once

#include "preload/time/scopes.h"
#include "tagger/base/os.h"
#include "tagger/base/region.h"
#include "tagger/protocols/http.h"

enum http_use {
    USE_UNSEEN,   /* not accepted here, but it may prove to be a client's all the same */
    USE_OTHER,    /* left alone until it is closed */
    USE_ACCEPTED, /* and nothing has been read */
    USE_PLAIN,
    USE_TLS,
};

/* One request and its response. */
struct http_exchange {
    uint64_t arrived_ns; /* 0 for none */
    uint32_t next;       /* among those that wait */
    entry_id name;
    uint8_t method;
};

/* One thread may read while another writes, so all but `use` and `session` needs the connection
 * held. */
struct http_connection {
    _Alignas(CACHE_LINE) _Atomic uint32_t holder;
    _Atomic uint8_t use;
    bool has_begun;            /* a request's line has come */
    bool has_head;             /* so have all the headers of `first` */
    _Atomic uint32_t children; /* the profiler's when bytes last moved, unless it was passed on */
    uint32_t oldest, newest;   /* of those that wait behind `first` */
    _Atomic uintptr_t session; /* OpenSSL's */
    request_id request;        /* of `first` */
    uint64_t reading_since_ns; /* when the request that is being read began */
    struct http_exchange first;
    struct http_stream in, out;
    struct name_draft draft;
};

extern INTERNAL struct region http_connections;

/* NULL if no descriptor so high has been reached. */
ALWAYS_INLINE struct http_connection *http_connection_at(int descriptor) {
    size_t end = ((size_t)(unsigned)descriptor + 1) * sizeof(struct http_connection);
    if (UNLIKELY(end > LOAD_ACQUIRE(http_connections.ready))) return NULL;
    return (struct http_connection *)http_connections.start + descriptor;
}

/* NULL without memory. */
struct http_connection *http_connection_reach(int descriptor);

/* The only way to change its `use`, which is also its descriptor's state for watch.h. */
void http_connection_use(struct http_connection *connection, enum http_use use);

void http_hold_slowly(_Atomic uint32_t *holder);

/* Signals stay open, so a handler must not hold one while its thread holds any. */
ALWAYS_INLINE void http_connection_hold(struct http_connection *connection) {
    if (UNLIKELY(!os_single_threaded())) http_hold_slowly(&connection->holder);
}

ALWAYS_INLINE void http_connection_let_go(struct http_connection *connection) {
    STORE_RELEASE(connection->holder, 0);
}

/* Puts an exchange last in the queue. False without room. */
bool http_connection_queue(struct http_connection *connection, struct http_exchange exchange);
/* Replaces `first` with the oldest that waits, or with none. */
void http_connection_advance(struct http_connection *connection);
