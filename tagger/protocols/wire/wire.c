#include "tagger/protocols/wire/framing.h"

static enum operation recognise(struct wire *wire, struct wire_bytes *bytes) {
    if (wire->in.have) return wire_give_up(wire);
    enum wire_protocol protocol = postgres_recognise(*bytes);
    if (protocol == WIRE_FOREIGN) protocol = redis_recognise(*bytes);
    if (protocol == WIRE_FOREIGN) protocol = memcached_recognise(*bytes);
    wire->protocol = (uint8_t)protocol;
    return protocol == WIRE_POSTGRES || protocol == WIRE_REDIS ? OPERATION_connect : NO_OPERATION;
}

static const struct {
    enum hostcall_class class;
    wire_step *sent, *received;
} protocols[WIRE_FOREIGN + 1] = {
    [WIRE_UNDECIDED] = {CLASS_NONE, recognise, mysql_greeted},
    [WIRE_MYSQL] = {CLASS_MYSQL, mysql_sent, mysql_received},
    [WIRE_POSTGRES] = {CLASS_POSTGRES, postgres_sent, postgres_received},
    [WIRE_REDIS] = {CLASS_REDIS, redis_sent, NULL},
    [WIRE_MEMCACHED_TEXT] = {CLASS_MEMCACHED, memcached_text_sent, memcached_text_received},
    [WIRE_MEMCACHED_BINARY] = {CLASS_MEMCACHED, memcached_binary_sent, memcached_binary_received},
};

static enum operation follow(struct wire *wire, struct wire_bytes *bytes, bool sent) {
    struct wire_stream *stream = sent ? &wire->out : &wire->in;
    for (;;) {
        wire_step *step =
            sent ? protocols[wire->protocol].sent : protocols[wire->protocol].received;
        size_t skipped = step && stream->skip < bytes->count ? stream->skip : bytes->count;
        if (step) stream->skip -= skipped;
        bytes->at += skipped;
        bytes->count -= skipped;
        if (!step || !bytes->count) return NO_OPERATION;
        enum operation operation = step(wire, bytes);
        if (operation != NO_OPERATION) return operation;
    }
}

enum operation wire_sent(struct wire *wire, struct wire_bytes *bytes) {
    return follow(wire, bytes, true);
}

enum operation wire_received(struct wire *wire, struct wire_bytes *bytes) {
    return follow(wire, bytes, false);
}

enum hostcall_class wire_class(const struct wire *wire) {
    return protocols[wire->protocol].class;
}
