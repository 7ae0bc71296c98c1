/* Successive readings of the ledgers of running processes: a folder's run, or a process and its
 * descendants, as they come and go. Nothing is written, and no signal is sent. */
#pragma once

#include "report/answers/memory.h"
#include "report/answers/pool_limits.h"
#include "report/answers/watched.h"
#include "report/query/roster.h"

struct watch {
    struct selection selection;
    /* The earliest start first. One that has ended stays for as long as a change counts it. */
    ARRAY(struct watched *) processes;
    const struct watched *eldest; /* of those running; NULL until the first reading */
    const char *top;              /* the ledger of the process that was named by its pid */
    bool several;                 /* there has been more than one process */
    size_t running;
    /* Of those together. The peak is the largest of any one. */
    struct counts heap, previous_heap;
    int64_t mapped_bytes, sample_bytes;
    struct rss_account rss;
    struct timing timing;
    int64_t new_frames, new_requests; /* since the previous reading */
    struct limits limits;             /* read them through watch_limits */
    double read_at, seconds;          /* `seconds` since the previous reading, or 0 */
    /* The processes that have ended, read once each while a rule or hook seems idle. */
    struct pool_limits ended;
    struct map ended_files;
};

/* On failure the last reading stays. After an exec of the named process the history starts again.
 */
bool watch_read(struct watch *watch, struct failure *failure);
/* Of the last reading, and of all that has been shown of it. */
const struct limits *watch_limits(struct watch *watch);
/* By its trace_key; NULL if it is gone. */
struct profile *watch_profile(const struct watch *watch, uint64_t process);
void watch_free(struct watch *watch);

/* A change since the previous reading, per second. */
double watch_rate(const struct watch *watch, int64_t now, int64_t before);
