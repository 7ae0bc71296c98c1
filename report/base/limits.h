/* The limits of one answer. tagger/format/limits.h says what each kind means. */
#pragma once

#include <stdbool.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "tagger/format/limits.h"

struct limit {
    enum limit_id id;
    const char *code, *text; /* names */
};

struct limits {
    struct limit *rows;
    size_t count, capacity;
};

/* A limit that is already there is not added again. */
#define limits_add(limits, id, ...) \
    limits_put(limits, (struct limit){id, name_of(limit_code(id)), name_printf(__VA_ARGS__)})

void limits_put(struct limits *limits, struct limit limit);
void limits_merge(struct limits *limits, const struct limits *more);
/* The same, with `whose` and a colon before each text. */
void limits_merge_as(struct limits *limits, const struct limits *more, const char *whose);

/* Whether under this limit one of the figures (OF_HEAP and so on) may be far below the truth. */
bool limit_doubts(const struct limit *limit, unsigned figures);
