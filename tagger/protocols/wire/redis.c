/* A command is "*COUNT\r\n", and for each argument "$LENGTH\r\n", its bytes and "\r\n". As with
 * hiredis, an error reply is no failure. */
#include "tagger/protocols/wire/framing.h"

enum { STAGE_SIGN, STAGE_NUMBER };

enum wire_protocol redis_recognise(struct wire_bytes first) {
    const uint8_t *at = first.at;
    size_t end = 1;
    while (end < first.count && at[end] >= '0' && at[end] <= '9') end++;
    bool framed = at[0] == '*' && end > 1 && end + 2 < first.count && at[end] == '\r' &&
                  at[end + 1] == '\n' && at[end + 2] == '$';
    return framed ? WIRE_REDIS : WIRE_FOREIGN;
}

enum operation redis_sent(struct wire *wire, struct wire_bytes *bytes) {
    uint8_t byte = wire_take(bytes);
    if (wire->stage == STAGE_SIGN) {
        if (byte != (wire->left ? '$' : '*')) return wire_give_up(wire);
        wire->stage = STAGE_NUMBER;
        wire->number = 0;
    } else if (byte >= '0' && byte <= '9' && wire->number < UINT32_MAX) {
        wire->number = 10 * wire->number + byte - '0';
    } else if (byte == '\n') {
        wire->stage = STAGE_SIGN;
        if (!wire->left) {
            wire->left = wire->number;
            return OPERATION_command;
        }
        wire->left--;
        wire_pass(&wire->out, wire->number + 2);
    } else if (byte != '\r') {
        return wire_give_up(wire);
    }
    return NO_OPERATION;
}
