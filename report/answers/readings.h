/* The frame and request records of several processes in one list. Each record has its process's
 * `pid`, and keeps that process's numbers. */
#pragma once

#include "report/answers/pool_limits.h"
#include "report/query/record_names.h"

/* Moves the records of one process to the list. */
void records_gather(struct records *all, struct records own, const struct trace_header *header);
/* Each keeps the first `most` of that order. */
void records_keep_slowest(struct records *records, size_t most);
void records_keep_earliest(struct records *records, size_t most);
/* The last `most` to have ended, the earliest first. */
void records_keep_latest(struct records *records, size_t most);

/* Where one process's records have been read to. */
struct cursor {
    const char *path;
    int64_t pid, next;
    int64_t dropped; /* in all, so far */
    bool running;
};

/* Successive readings of a subject. One that is zeroed starts at each process's first record. */
struct readings {
    ARRAY(struct cursor) cursors;
    struct map by_process;
    /* Of the last reading: */
    struct records records; /* in the order that they ended; only `dropped` of its numbers is set */
    struct limits limits;
    bool any_running;
};

/* Reads at most `most` of the records that are new. The subject may be another each time. */
void readings_take(struct readings *readings, struct subject *subject, int64_t most);
void readings_free(struct readings *readings);

struct slowest {
    struct records records;
    /* A request that is still open has no record and may be slower than any. This is the timing of
     * the processes that have one. */
    struct timing stuck;
    struct records leads; /* of the subject's lead alone, and perhaps more than were asked for */
    struct timing leads_timing;
    struct limits limits; /* of the name alone; a reading of no records gives the rest */
};

/* The slowest records of a subject's processes: of both kinds, or the requests that have `name`.
 * False if none has had it. Free the result either way. */
bool slowest_find(struct slowest *slowest, struct subject *subject, const char *name, size_t most,
                  struct failure *failure);
void slowest_free(struct slowest *slowest);

/* If the lead has no records, as a pool's master has none, makes a lead of the largest process that
 * has some. Gives how many have. */
size_t subject_prefer_records(struct subject *subject);
