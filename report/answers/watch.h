/* Successive readings of a running process's ledger. Nothing is written, no signal is sent, and the
 * trace is not opened. */
#pragma once

#include "report/model/timing.h"
#include "report/query/profile.h"

/* Counts by a cell's id. */
struct history {
    ARRAY(struct counts) counts;
    struct map by_id;
};

struct watch {
    pid_t pid;
    const char *ledger_path;
    struct profile *profile; /* NULL until the first reading */
    struct moment moment;    /* with its cells */
    struct timing timing;
    struct limits limits; /* read them through watch_limits */
    /* The first reading, and the one before this; at first, both are this one. */
    struct history first, previous;
    struct counts previous_heap;
    struct timing previous_timing;
    double read_at, seconds; /* `seconds` since the previous reading, or 0 */
};

/* On failure the last reading stays. After an exec the history starts again. */
bool watch_read(struct watch *watch, struct failure *failure);
/* Of the last reading, and of all that has been shown of it. */
const struct limits *watch_limits(struct watch *watch);
void watch_free(struct watch *watch);

/* Zeros for a cell that was not yet there. */
struct counts history_of(const struct history *history, uint32_t id);
/* A change since the previous reading, per second. */
double watch_rate(const struct watch *watch, int64_t now, int64_t before);
