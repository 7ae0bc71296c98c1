/* Budgets, from flags and from files. Both have one syntax: a kind, then `[NAME=]AMOUNT`. */
#pragma once

#include "report/answers/check/amount.h"
#include "report/base/array.h"
#include "report/base/failure.h"

enum { BUDGETS_MAX = 1024, BUDGET_FILE_MAX = 1 << 20 };

enum gauge {
    GAUGE_PEAK,
    GAUGE_LIVE,
    GAUGE_GROWTH,
    GAUGE_LOST,
    GAUGE_ALLOCS,
    GAUGE_FRAME_ALLOCS,
    GAUGE_REQUEST_ALLOCS,
    GAUGE_REQUEST_LIVE,
    GAUGE_P99,
    GAUGE_FRAME_P99,
    GAUGE_REQUEST_P99,
    GAUGE_ENTRY,
    GAUGE_ENTRY_P99,
    GAUGE_ENTRY_TOTAL,
    GAUGE_COUNT,
};

/* Whether each process is held to the budget. The other figures are over all processes. */
static inline bool gauge_is_of_each(enum gauge gauge) {
    return gauge <= GAUGE_ALLOCS;
}

enum naming { NAME_NEVER, NAME_OPTIONAL, NAME_NEEDED };

struct budget_kind {
    const char *word, *argument, *help;
    enum unit unit;
    enum naming naming;
    unsigned measures; /* the figures of the table of limits that it is on: OF_HEAP and so on */
};

extern const struct budget_kind budget_kinds[GAUGE_COUNT];

struct budget {
    enum gauge gauge;
    const char *name; /* of a tag, phase, request or entry point; NULL for the whole */
    struct amount amount;
    const char *origin; /* "--peak" or "ci.budget:3" */
};

struct budgets {
    struct budget *rows;
    size_t count, capacity;
};

bool budgets_add(struct budgets *budgets, const char *origin, const char *word, const char *text,
                 struct failure *failure);
/* A file with no budget in it is a failure. */
bool budgets_add_file(struct budgets *budgets, const char *path, struct failure *failure);
