/* Recording the timeline in the ledger: live bytes by tag at POINTS_MAX times, and by cell at
 * HISTORY_POINTS. Once those are used, each new point replaces an earlier one (slots.h),
 * so the points span the whole run however long it is. It reads no clock. No malloc; one
 * thread at a time, while the others go on counting. */
#pragma once

#include "tagger/heap/heap.h"
#include "tagger/memory/slots.h"

enum {
    RECORDER_SLICE_CELLS = 1 << 16,
    /* A cell gets a history once it holds this much. The bar doubles after every so many. */
    HISTORY_FROM_BYTES = 1 << 10,
    HISTORIES_PER_DOUBLING = 2048,
};

struct recorder {
    struct heap *heap;
    uint32_t next_cell; /* 0 between points */
    uint16_t history_slot;
    unsigned surveys;
    int64_t live_bytes; /* at the last point */
    int64_t allocs;     /* of the cells that this point has read so far */
    struct region sums; /* by tag */
    struct region history_of_cell, history_of_mapping;
    struct slots points;
    struct slots histories;
    uint32_t cells_seen[HISTORY_POINTS]; /* how many there were, by slot */
};

/* For a zeroed recorder, and again in a forked child. */
void recorder_open(struct recorder *recorder, struct heap *heap);

/* The process's resident bytes, and heaptag's part of them. Each is 0 if unknown. */
struct point_rss {
    int64_t bytes, own_bytes, files_bytes;
};

/* Reads the next slice of the cells. If that was the last, it records a point and returns true.
 * `time_us` is since the start, and positive. */
bool recorder_step(struct recorder *recorder, int64_t time_us, struct point_rss rss);

/* Right after a point: keeps a survey, for a reader who finds the process dead. */
void recorder_keep_survey(struct recorder *recorder, int64_t time_us,
                          const struct resident *resident);

/* Spreads work out so that it takes at most one part in `share` of the time. */
struct pace {
    int64_t share;
    int64_t paid_until_us;
};

/* Charges work that has just been done. Gives the time from which more may be. */
int64_t pace_charge(struct pace *pace, int64_t now_us, int64_t cost_us);
