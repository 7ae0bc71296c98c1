/* Parsing one line of JSON-RPC. Valid JSON may hold what Jansson refuses, so a number too large for
 * it becomes 1e300, and half a surrogate pair or a zero byte in a key becomes U+FFFD. A reply must
 * repeat its request's id exactly, so ids are also kept as they were spelled. */
#pragma once

#include <jansson.h>

#include "report/base/array.h"

struct message {
    json_t *value;           /* NULL if it is not JSON; strings may hold zero bytes */
    ARRAY(const char *) ids; /* names, by place in a batch, or one; NULL where none was seen */
};

struct message message_parse(const char *line, size_t length, json_error_t *error);
void message_free(struct message *message);
