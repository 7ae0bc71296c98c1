/* A message is a letter and four bytes of length, which count themselves. The first ones have a
 * code after the length instead. */
#include "tagger/protocols/wire/framing.h"

enum { HEADER = 5, OPENING_HEADER = 8, OPENING_MAX = 10000 };
enum { VERSION_3 = 3, SSL_REQUEST = 80877103, GSS_REQUEST = 80877104 };
enum { STAGE_OPENING, STAGE_ASKED_TO_ENCRYPT, STAGE_MESSAGES };
enum { SAW_PARSE = 1, SAW_BIND = 2 }; /* in `left`, until an operation has counted them */

static bool asks_to_encrypt(const uint8_t *head) {
    uint32_t code = wire_big_endian(head + 4);
    return wire_big_endian(head) == OPENING_HEADER && (code == SSL_REQUEST || code == GSS_REQUEST);
}

static bool opens(const uint8_t *head) {
    uint32_t length = wire_big_endian(head);
    return asks_to_encrypt(head) || (length > OPENING_HEADER && length <= OPENING_MAX &&
                                     wire_big_endian(head + 4) >> 8 == VERSION_3 << 8);
}

enum wire_protocol postgres_recognise(struct wire_bytes first) {
    return first.count >= OPENING_HEADER && opens(first.at) ? WIRE_POSTGRES : WIRE_FOREIGN;
}

/* As in libpq, a Parse is a `prepare` by itself and a `query` with an Execute. Any number may come
 * before a Sync. An Execute with no Bind asks for more rows of the last. */
static enum operation operation_of(struct wire *wire, uint8_t letter) {
    uint64_t saw = wire->left;
    switch (letter) {
    case 'B':
        wire->left |= SAW_BIND;
        return NO_OPERATION;
    case 'E':
        wire->left = 0;
        return saw & SAW_PARSE ? OPERATION_query : saw ? OPERATION_execute : OPERATION_fetch;
    case 'P':
    case 'S':
    case 'H':
        wire->left = (saw & SAW_BIND) | (letter == 'P' ? SAW_PARSE : 0);
        return saw & SAW_PARSE ? OPERATION_prepare : NO_OPERATION;
    case 'Q':
    case 'F':
        return OPERATION_query;
    case 'c':
    case 'f':
        return OPERATION_copy;
    case 'X':
        return OPERATION_close;
    default:
        return NO_OPERATION;
    }
}

enum operation postgres_sent(struct wire *wire, struct wire_bytes *bytes) {
    const uint8_t *head = wire->out.head;
    if (wire->stage != STAGE_MESSAGES) {
        if (!wire_gather(&wire->out, bytes, OPENING_HEADER)) return NO_OPERATION;
        if (!opens(head)) return wire_give_up(wire);
        wire->stage = asks_to_encrypt(head) ? STAGE_ASKED_TO_ENCRYPT : STAGE_MESSAGES;
        wire_pass(&wire->out, wire_big_endian(head) - OPENING_HEADER);
        return NO_OPERATION;
    }
    if (!wire_gather(&wire->out, bytes, HEADER)) return NO_OPERATION;
    if (wire_big_endian(head + 1) < HEADER - 1) return wire_give_up(wire);
    wire_pass(&wire->out, wire_big_endian(head + 1) - (HEADER - 1));
    return operation_of(wire, head[0]);
}

enum operation postgres_received(struct wire *wire, struct wire_bytes *bytes) {
    const uint8_t *head = wire->in.head;
    if (wire->stage != STAGE_MESSAGES)
        return wire_take(bytes) == 'N' ? NO_OPERATION : wire_give_up(wire);
    if (!wire_gather(&wire->in, bytes, HEADER)) return NO_OPERATION;
    if (wire_big_endian(head + 1) < HEADER - 1) return wire_give_up(wire);
    wire->failed |= head[0] == 'E';
    wire_pass(&wire->in, wire_big_endian(head + 1) - (HEADER - 1));
    return NO_OPERATION;
}
