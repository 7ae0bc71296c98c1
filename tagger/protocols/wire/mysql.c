/* A packet is three bytes of length, lowest first, and one of sequence. A command's has sequence 0,
 * and opens with its code. */
#include "tagger/protocols/wire/framing.h"

enum { HEADER = 4, GREETING_VERSION = 10, GREETING_LEAST = 32, ERROR_PACKET = 0xff };
enum { STAGE_HANDSHAKE, STAGE_COMMANDS };

static uint32_t length_of(const uint8_t *head) {
    return head[0] | (uint32_t)head[1] << 8 | (uint32_t)head[2] << 16;
}

enum operation mysql_greeted(struct wire *wire, struct wire_bytes *bytes) {
    const uint8_t *head = wire->in.head;
    if (!wire_gather(&wire->in, bytes, HEADER + 2)) return NO_OPERATION;
    if (length_of(head) < GREETING_LEAST || length_of(head) > UINT8_MAX || head[3] ||
        head[HEADER] != GREETING_VERSION || head[HEADER + 1] < '0' || head[HEADER + 1] > '9')
        return wire_give_up(wire);
    wire->protocol = WIRE_MYSQL;
    wire_pass(&wire->in, UINT64_MAX);
    return OPERATION_connect;
}

static enum operation operation_of(uint8_t code) {
    enum {
        QUIT = 0x01,
        INIT_DB,
        QUERY,
        FIELD_LIST,
        PING = 0x0e,
        CHANGE_USER = 0x11,
        STMT_PREPARE = 0x16,
        STMT_EXECUTE,
        STMT_SEND_LONG_DATA,
        STMT_CLOSE,
        STMT_RESET,
        STMT_FETCH = 0x1c,
        RESET_CONNECTION = 0x1f,
        STMT_BULK_EXECUTE = 0xfa,
    };
    switch (code) {
    case QUIT:
    case STMT_CLOSE:
        return OPERATION_close;
    case INIT_DB:
    case QUERY:
    case FIELD_LIST:
        return OPERATION_query;
    case PING:
        return OPERATION_ping;
    case CHANGE_USER:
    case STMT_RESET:
    case RESET_CONNECTION:
        return OPERATION_reset;
    case STMT_PREPARE:
        return OPERATION_prepare;
    case STMT_EXECUTE:
    case STMT_BULK_EXECUTE:
        return OPERATION_execute;
    case STMT_SEND_LONG_DATA:
        return OPERATION_send;
    case STMT_FETCH:
        return OPERATION_fetch;
    default:
        return OPERATION_command;
    }
}

/* The client's answer to the greeting opens with what it has chosen. */
static enum operation take_handshake(struct wire *wire, struct wire_bytes *bytes) {
    enum { FLAG_BYTES = 4, COMPRESS = 1 << 5, SSL = 1 << 11, ZSTD = 1 << 26 };
    const uint8_t *head = wire->out.head;
    if (!wire_gather(&wire->out, bytes, HEADER + FLAG_BYTES)) return NO_OPERATION;
    uint32_t flags = __builtin_bswap32(wire_big_endian(head + HEADER));
    if (head[3] != 1 || length_of(head) < FLAG_BYTES || flags & (COMPRESS | SSL | ZSTD))
        return wire_give_up(wire);
    wire->stage = STAGE_COMMANDS;
    wire_pass(&wire->out, length_of(head) - FLAG_BYTES);
    wire_expect_reply(wire);
    return NO_OPERATION;
}

enum operation mysql_sent(struct wire *wire, struct wire_bytes *bytes) {
    if (wire->stage == STAGE_HANDSHAKE) return take_handshake(wire, bytes);
    const uint8_t *head = wire->out.head;
    if (!wire_gather(&wire->out, bytes, HEADER)) return NO_OPERATION;
    /* The sequence also wraps around to 0, in a long upload. */
    bool is_command = !head[3] && length_of(head) && wire->number != UINT8_MAX;
    if (is_command && !wire_gather(&wire->out, bytes, HEADER + 1)) return NO_OPERATION;
    wire->number = length_of(head) ? head[3] : 0;
    wire_pass(&wire->out, length_of(head) - is_command);
    wire_expect_reply(wire);
    return is_command ? operation_of(head[HEADER]) : NO_OPERATION;
}

enum operation mysql_received(struct wire *wire, struct wire_bytes *bytes) {
    if (!wire_gather(&wire->in, bytes, HEADER + 1)) return NO_OPERATION;
    wire->failed |= wire->in.head[HEADER] == ERROR_PACKET;
    wire_pass(&wire->in, UINT64_MAX);
    return NO_OPERATION;
}
