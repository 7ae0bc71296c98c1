/* Keeping an answer small enough for a model's context, whatever the trace holds. */
#pragma once

#include <jansson.h>

#include "report/base/limits.h"

enum { ANSWER_BYTES_MAX = 32 << 10, ANSWER_TEXT_MAX = 500 };

size_t answer_size(const json_t *answer);

/* Cuts long strings, then the ends of lists until it fits, and adds a limit if it cut anything.
 * Beside a list KEY that lost rows, KEY_omitted counts them. */
void answer_bound(json_t *answer);

/* Keeps the first `most` rows of a list, and counts the rest as omitted. */
void keep_rows(json_t *object, const char *key, size_t most);

/* To the answer's `limits`. */
void add_limits(json_t *answer, const struct limits *limits);
void add_limit(json_t *answer, enum limit_id id, const char *text);
