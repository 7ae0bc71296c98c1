/* Successive readings of one running process's ledger, for watch.h. */
#pragma once

#include "report/model/timing.h"
#include "report/query/profile.h"

/* Counts by a cell's id. */
struct history {
    ARRAY(struct counts) counts;
    struct map by_id;
};

struct watched {
    const char *ledger_path;
    struct profile *profile;
    struct moment moment; /* with its cells */
    struct timing timing;
    /* The watch's first reading, and the one before this. At its first, both are this one; a
     * process that started later has nothing in them. */
    struct history first, previous;
    struct counts previous_heap;
    struct timing previous_timing;
    bool from_first; /* it was there at the watch's first reading */
    bool read;       /* at this reading */
    bool ended;      /* so it holds nothing */
};

/* A zeroed one takes its first reading. On failure the last reading stays. */
bool watched_read(struct watched *process, const struct ledger_file *ledger, bool first_of_watch,
                  struct failure *failure);
/* In place of a reading, once it has ended. */
void watched_end(struct watched *process);
/* And the structure itself. */
void watched_free(struct watched *process);

/* Zeros for a cell that was not yet there. */
struct counts history_of(const struct history *history, uint32_t id);
