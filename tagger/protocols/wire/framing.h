/* What the protocols of wire.h share. Each `sent` takes at least one byte, or changes its state. */
#pragma once

#include "tagger/protocols/wire/wire.h"

static inline uint8_t wire_take(struct wire_bytes *bytes) {
    bytes->count--;
    return *bytes->at++;
}

/* True once the stream's head has so many bytes. */
static inline bool wire_gather(struct wire_stream *stream, struct wire_bytes *bytes,
                               unsigned size) {
    while (stream->have < size && bytes->count) stream->head[stream->have++] = wire_take(bytes);
    return stream->have >= size;
}

/* The head is dealt with, and the next comes after so many bytes. */
static inline void wire_pass(struct wire_stream *stream, uint64_t skip) {
    stream->have = 0;
    stream->skip = skip;
}

static inline uint32_t wire_big_endian(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline enum operation wire_give_up(struct wire *wire) {
    wire->protocol = WIRE_FOREIGN;
    return NO_OPERATION;
}

/* Where only the start of a reply is read: the next byte to come in is that start. */
static inline void wire_expect_reply(struct wire *wire) {
    wire_pass(&wire->in, 0);
}

/* Whether the first bytes to be sent are the protocol's; WIRE_FOREIGN if not. */
enum wire_protocol postgres_recognise(struct wire_bytes first);
enum wire_protocol redis_recognise(struct wire_bytes first);
enum wire_protocol memcached_recognise(struct wire_bytes first);
/* A MySQL server speaks first. */
enum operation mysql_greeted(struct wire *wire, struct wire_bytes *bytes);

typedef enum operation wire_step(struct wire *wire, struct wire_bytes *bytes);
wire_step mysql_sent, mysql_received, postgres_sent, postgres_received, redis_sent;
wire_step memcached_text_sent, memcached_text_received;
wire_step memcached_binary_sent, memcached_binary_received;
