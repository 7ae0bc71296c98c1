/* What limits an answer: each a stable code and a sentence. docs/usage.md lists the codes. */
#pragma once

#include "report/base/array.h"
#include "report/base/names.h"

struct limit {
    const char *code, *text; /* names */
};

struct limits {
    struct limit *rows;
    size_t count, capacity;
};

/* A limit that is already there is not added again. */
#define limits_add(limits, code, ...) \
    limits_put(limits, (struct limit){name_of(code), name_printf(__VA_ARGS__)})

void limits_put(struct limits *limits, struct limit limit);
void limits_merge(struct limits *limits, const struct limits *more);
