/* A process's memory over time. Whatever the trace held, lengths and orders are as stated here. */
#pragma once

#include "report/model/trace.h"
#include "tagger/format/memory.h"

enum { UNKNOWN_BYTES = -1 };

struct timeline_point {
    int64_t time_us, live_bytes;
    int64_t rss_bytes, mapped_bytes; /* or UNKNOWN_BYTES */
    int64_t seq;                     /* of the snapshot that it is, or -1 */
    bool untimed; /* a dead process's final figures, which are given the last known time */
    /* So far: allocations, and frames and requests that have ended. These two are known only where
     * the timeline `has_work`. */
    int64_t allocs, records;
    int64_t own_bytes;   /* heaptag's part of rss_bytes; 0 if unknown */
    int64_t files_bytes; /* its part in files and shared memory; 0 if unknown */
};

struct timeline_series {
    const char *name;
    int64_t *live_bytes; /* one for each point */
};

/* The live bytes of one cell, at each of the timeline's `history_us`. */
struct cell_history {
    struct cell cell; /* with no counts, and a node that is not yet checked against the stacks */
    int64_t live_bytes[HISTORY_POINTS];
};

struct cell_histories {
    struct cell_history *rows;
    size_t count, capacity;
};

/* The recorded points and every snapshot whose time is known, so the first is the start. After any
 * recorded point come the final figures, even those of a process that was killed. Totals have
 * no points: they hold what each of their processes left, which was never there at one time. */
struct timeline {
    bool has_work;
    ARRAY(struct timeline_point) points; /* by time, unevenly spaced */
    /* As the process tagged them, whatever the profile's rules; the highest first. At each point
     * they sum to its live_bytes. */
    ARRAY(struct timeline_series) tags;
    ARRAY(int64_t) history_us;                         /* at most HISTORY_POINTS */
    struct cell_histories histories, mapped_histories; /* of the heap, and of mappings */
};

struct timeline timeline_of(const struct trace *trace);
void timeline_sort_tags(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
