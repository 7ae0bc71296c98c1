/* Recognising MySQL, PostgreSQL, Redis and memcached from the bytes that a client sends and gets,
 * in pieces of any size after the first. Only framing is read: a header, a command's code or verb,
 * and lengths. No query, key or credential is copied. No malloc and no lock. */
#pragma once

#include "tagger/format/classes.h"
#include "tagger/protocols/operations.h"

#include <stddef.h>
#include <stdint.h>

#define NO_OPERATION OPERATION_COUNT

enum wire_protocol {
    WIRE_UNDECIDED,
    WIRE_MYSQL,
    WIRE_POSTGRES,
    WIRE_REDIS,
    WIRE_MEMCACHED_TEXT,
    WIRE_MEMCACHED_BINARY,
    WIRE_FOREIGN, /* anything else, and whatever is encrypted or compressed */
};

struct wire_stream {
    uint64_t skip; /* bytes that come before the next header */
    uint8_t have;
    uint8_t head[24];
};

/* One connection. It starts zeroed. */
struct wire {
    struct wire_stream out, in;
    uint64_t number, left; /* in a text protocol: the one being read, and fields or arguments */
    uint8_t protocol;
    uint8_t stage; /* the protocol's own */
    bool failed;   /* a reply was an error; the caller clears it */
};

struct wire_bytes {
    const uint8_t *at;
    size_t count;
};

/* Each takes bytes until an operation begins, and gives it; or takes all and gives NO_OPERATION. */
enum operation wire_sent(struct wire *wire, struct wire_bytes *bytes);
enum operation wire_received(struct wire *wire, struct wire_bytes *bytes);

/* CLASS_NONE unless it is recognised. */
enum hostcall_class wire_class(const struct wire *wire);
