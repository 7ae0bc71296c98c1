/* In the text protocol a command is a line of fields, and one that stores is followed by its value.
 * In the binary one each has a header of 24 bytes. A miss or a refused store is an answer. */
#include "tagger/protocols/wire/framing.h"

#include <string.h>

static const struct verb {
    char word[10];
    uint8_t operation;
    uint8_t length_field; /* which field has the value's length; 0 if there is no value */
} verbs[] = {
    {"get", OPERATION_get, 0},         {"gets", OPERATION_get, 0},
    {"set", OPERATION_set, 4},         {"add", OPERATION_add, 4},
    {"replace", OPERATION_replace, 4}, {"append", OPERATION_append, 4},
    {"prepend", OPERATION_prepend, 4}, {"cas", OPERATION_cas, 4},
    {"delete", OPERATION_delete, 0},   {"incr", OPERATION_increment, 0},
    {"decr", OPERATION_decrement, 0},  {"touch", OPERATION_touch, 0},
    {"gat", OPERATION_touch, 0},       {"gats", OPERATION_touch, 0},
    {"flush_all", OPERATION_flush, 0}, {"stats", OPERATION_stat, 0},
    {"version", OPERATION_stat, 0},    {"verbosity", OPERATION_command, 0},
    {"quit", OPERATION_close, 0},      {"mg", OPERATION_get, 0},
    {"ms", OPERATION_set, 2},          {"md", OPERATION_delete, 0},
    {"ma", OPERATION_increment, 0},    {"mn", OPERATION_send, 0},
};

enum { VERB_COUNT = sizeof verbs / sizeof *verbs };
enum { BINARY_HEADER = 24, BINARY_VERSION = 16, REQUEST_MAGIC = 0x80, REPLY_MAGIC = 0x81 };

/* By opcode. The quiet forms of `get` are what a fetch of several keys is made of. */
static const uint8_t opcodes[] = {
    OPERATION_get,     OPERATION_set,       OPERATION_add,       OPERATION_replace,
    OPERATION_delete,  OPERATION_increment, OPERATION_decrement, OPERATION_close,
    OPERATION_flush,   OPERATION_mget,      NO_OPERATION,        OPERATION_stat,
    OPERATION_get,     OPERATION_mget,      OPERATION_append,    OPERATION_prepend,
    OPERATION_stat,    OPERATION_set,       OPERATION_add,       OPERATION_replace,
    OPERATION_delete,  OPERATION_increment, OPERATION_decrement, OPERATION_close,
    OPERATION_flush,   OPERATION_append,    OPERATION_prepend,   OPERATION_command,
    OPERATION_touch,   OPERATION_touch,     OPERATION_touch,     OPERATION_command,
    OPERATION_connect, OPERATION_connect,   OPERATION_connect,   OPERATION_touch,
    OPERATION_touch,
};

/* VERB_COUNT for none. */
static uint8_t verb_of(const uint8_t *word, size_t length) {
    uint8_t index = 0;
    while (index < VERB_COUNT &&
           (strlen(verbs[index].word) != length || memcmp(verbs[index].word, word, length) != 0))
        index++;
    return index;
}

static bool is_binary_request(const uint8_t *head) {
    uint32_t key_length = (uint32_t)head[2] << 8 | head[3];
    return head[0] == REQUEST_MAGIC && head[1] < sizeof opcodes && !head[5] &&
           key_length + head[4] <= wire_big_endian(head + 8);
}

enum wire_protocol memcached_recognise(struct wire_bytes first) {
    if (first.count >= BINARY_HEADER && is_binary_request(first.at)) return WIRE_MEMCACHED_BINARY;
    size_t length = 0;
    while (length < first.count && length < sizeof verbs->word && first.at[length] > ' ') length++;
    bool ended = length < first.count && (first.at[length] == ' ' || first.at[length] == '\r');
    return ended && verb_of(first.at, length) < VERB_COUNT ? WIRE_MEMCACHED_TEXT : WIRE_FOREIGN;
}

/* `left` is the number of the field being read, and `stage` the line's verb. */
enum operation memcached_text_sent(struct wire *wire, struct wire_bytes *bytes) {
    struct wire_stream *out = &wire->out;
    uint8_t byte = wire_take(bytes);
    if (byte == '\r') return NO_OPERATION;
    if (byte != ' ' && byte != '\n') {
        if (!wire->left && out->have == sizeof verbs->word) return wire_give_up(wire);
        if (!wire->left)
            out->head[out->have++] = byte;
        else if (wire->left == verbs[wire->stage].length_field)
            wire->number = 10 * wire->number + (uint8_t)(byte - '0');
        return NO_OPERATION;
    }
    if (!wire->left) wire->stage = verb_of(out->head, out->have);
    if (wire->stage == VERB_COUNT) return wire_give_up(wire);
    wire->left++;
    if (byte == ' ') return NO_OPERATION;
    const struct verb *verb = &verbs[wire->stage];
    bool several = verb->operation == OPERATION_get && verb->word[0] == 'g' && wire->left > 2;
    wire_pass(out, verb->length_field ? wire->number + 2 : 0);
    wire->left = wire->number = 0;
    wire_expect_reply(wire);
    return several ? OPERATION_mget : verb->operation;
}

/* ERROR, SERVER_ERROR and CLIENT_ERROR. */
enum operation memcached_text_received(struct wire *wire, struct wire_bytes *bytes) {
    const uint8_t *head = wire->in.head;
    if (!wire_gather(&wire->in, bytes, 2)) return NO_OPERATION;
    wire->failed |= !memcmp(head, "ER", 2) || !memcmp(head, "SE", 2) || !memcmp(head, "CL", 2);
    wire_pass(&wire->in, UINT64_MAX);
    return NO_OPERATION;
}

/* A `cas` is a `set` whose header ends with the version that it expects. */
static enum operation binary_operation(const uint8_t *head) {
    bool expects =
        wire_big_endian(head + BINARY_VERSION) || wire_big_endian(head + BINARY_VERSION + 4);
    return expects && opcodes[head[1]] == OPERATION_set ? OPERATION_cas : opcodes[head[1]];
}

/* `stage` says that the last command was a quiet `get`. */
enum operation memcached_binary_sent(struct wire *wire, struct wire_bytes *bytes) {
    const uint8_t *head = wire->out.head;
    if (!wire_gather(&wire->out, bytes, BINARY_HEADER)) return NO_OPERATION;
    if (!is_binary_request(head)) return wire_give_up(wire);
    wire_pass(&wire->out, wire_big_endian(head + 8));
    enum operation operation = binary_operation(head);
    bool goes_on = wire->stage && (operation == OPERATION_mget || operation == OPERATION_get);
    wire->stage = operation == OPERATION_mget;
    return goes_on ? NO_OPERATION : operation;
}

enum operation memcached_binary_received(struct wire *wire, struct wire_bytes *bytes) {
    enum { KEY_EXISTS = 2, NOT_STORED = 5, AUTHENTICATION_CONTINUES = 0x21 };
    const uint8_t *head = wire->in.head;
    if (!wire_gather(&wire->in, bytes, BINARY_HEADER)) return NO_OPERATION;
    if (head[0] != REPLY_MAGIC) return wire_give_up(wire);
    unsigned status = (unsigned)head[6] << 8 | head[7];
    wire->failed |=
        status > KEY_EXISTS && status != NOT_STORED && status != AUTHENTICATION_CONTINUES;
    wire_pass(&wire->in, wire_big_endian(head + 8));
    return NO_OPERATION;
}
