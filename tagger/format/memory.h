/* The ledger's records of mappings and of the timeline. As in tagger/format/ledger.h, none of them
 * may change its size or meaning. */
#pragma once

#include <stdint.h>

enum {
    MAPPINGS_MAX = 1 << 16,
    RANGES_MAX = 1 << 20,
    POINTS_MAX = 256,
    HISTORY_POINTS = 31,
    HISTORIES_MAX = 1 << 15,
};

enum mapping_kind { MAPPING_ANONYMOUS, MAPPING_SHARED, MAPPING_FILE, MAPPING_KINDS };

/* What one cell has mapped of one kind. Record 0 holds the totals: its at_peak_bytes is the peak,
 * and its peak_number rises with each. */
struct mapping_record {
    _Atomic int64_t calls;
    _Atomic int64_t bytes;
    _Atomic int64_t live_bytes;
    _Atomic int64_t at_peak_bytes; /* good while peak_number is the totals'; else see live_bytes */
    _Atomic uint32_t peak_number;
    uint32_t cell; /* 0 for what a forked child inherited under `tag` */
    uint16_t tag;
    uint16_t kind;
    uint32_t spare;
};

/* Whole pages. Ranges are kept from the highest address down, and shift while they are edited. */
struct range_record {
    uint64_t start;
    uint64_t end;
    uint32_t mapping; /* 0 for the allocator's */
    uint16_t tag;
    uint16_t kind;
};

/* What was found of the resident set. All zero if nothing was. */
struct resident {
    int64_t rss_bytes;
    int64_t allocator_bytes;
    int64_t mapped_bytes;
    int64_t stacks_bytes;
    int64_t files_bytes;
    int64_t own_bytes;
    int32_t estimated;
    uint32_t
        shared_kilobytes; /* of files_bytes, that no file on a disk holds; 0 in older ledgers */
};

/* What a process shares with others, as a reader outside it finds. It is in no ledger. */
struct sharing {
    int64_t pss_bytes;   /* RSS, with each page divided among its sharers; 0 if unknown */
    int64_t files_bytes; /* how much of the difference is in files and shared memory */
};

/* In these two, time_us is 0 while the rest is being written, and is released last. */
struct point_record {
    _Atomic int64_t time_us;
    int64_t live_bytes;
    int64_t mapped_bytes;
    int64_t rss_bytes;
};

struct survey_record {
    _Atomic int64_t time_us;
    int64_t live_bytes;
    struct resident resident;
};

/* The only one of its section. Slots are in no order: a new point takes that of a dropped one. */
struct timeline_record {
    struct survey_record surveys[2]; /* written in turn, so that one is always whole */
    _Atomic int64_t history_us[HISTORY_POINTS];
    struct point_record points[POINTS_MAX];
};

/* More of each point, by the same slot. */
struct point_work_record {
    int64_t allocs;      /* since the start */
    int64_t records;     /* frames and requests that have ended */
    int64_t own_bytes;   /* heaptag's part of rss_bytes; 0 if unknown */
    int64_t files_bytes; /* its part in other files than the ledger, and in shared memory */
};

/* By tag, and then by the slot of a point. */
struct series_record {
    int64_t live_bytes[POINTS_MAX];
};

/* With this bit, a history's `cell` is the number of a mapping_record. */
#define HISTORY_OF_MAPPING (UINT32_C(1) << 31)

/* One cell's live bytes, by the slots of history_us. */
struct history_record {
    uint32_t cell;
    float live_bytes[HISTORY_POINTS];
};
