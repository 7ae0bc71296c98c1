/* What a process's memory was at one time. Strings are names (base/names.h). */
#pragma once

#include <jansson.h>

#include "report/base/limits.h"
#include "report/model/counts.h"

/* The counts of one stack, thread and tag. */
struct cell {
    union {
        uint32_t id;           /* of the heap's: the same in every snapshot */
        uint32_t mapping_kind; /* of a mapping's: MAPPING_ANONYMOUS and so on */
    };
    uint32_t node;                       /* 0 for no stack */
    uint32_t thread;                     /* 0 for a mapping from before a fork */
    uint32_t tag, pushed_tag, scope_tag; /* for trace_tag_name */
    struct counts counts;
};

struct cells {
    struct cell *rows;
    size_t count, capacity;
};

/* The sum of the cells of one tag or one thread, as the process worked it out. */
struct tally {
    const char *name;
    struct counts counts;
    int64_t id, tid, count; /* these and `finished` are a thread's */
    bool finished;
};

struct tallies {
    struct tally *rows;
    size_t count, capacity;
};

/* A line of the trace that is parsed only when an answer needs it. */
struct bulk_line {
    const char *text;
    size_t length;
    int64_t number; /* its `first` or its `seq` */
};

struct bulk_lines {
    struct bulk_line *rows;
    size_t count, capacity;
};

/* What a forked child held at the fork, which is in none of its other figures. */
struct inheritance {
    bool known;
    int64_t bytes, live_bytes;
    struct tallies tags;
};

/* The resident pages that a survey of the address space found, by owner. */
struct survey {
    bool made, estimated;
    bool earlier; /* the process died, and this is the last survey that it made */
    int64_t time_us, rss_bytes, live_bytes; /* when it was made */
    int64_t files_bytes, own_bytes, stacks_bytes, allocator_bytes, mapped_bytes;
    int64_t shared_bytes; /* of files_bytes; 0 in older traces */
};

struct size_class {
    int64_t up_to_bytes, allocs;
};

struct snapshot {
    int64_t seq;
    int64_t base;           /* the snapshot whose cells it amends, or -1 */
    ARRAY(int64_t) defined; /* for resume.h; empty in older traces */
    const char *reason;
    const char *label; /* or NULL */
    bool has_time, peak_is_now;
    int64_t time_us;
    struct counts heap; /* at_peak_bytes is the process's peak */
    int64_t peak_error_bytes;
    struct tallies tags, threads;
    struct bulk_lines cells;
    ARRAY(struct size_class) sizes;
    struct inheritance inherited;
    struct cells mapped; /* their nodes are not yet checked against the stacks */
    int64_t mapped_bytes, mapped_peak_bytes;
    int64_t rss_bytes, own_bytes, allocator_held_bytes; /* 0 if unknown */
    /* RSS with each page divided among the processes that share it, and how much of the difference
     * is in files and shared memory. The first is 0 if unknown. */
    int64_t pss_bytes, files_shared_bytes;
    struct survey survey;
    struct limits limits;
    json_t *verbatim; /* the members that `report --json` passes on as they are */
};

bool snapshot_is(const struct snapshot *snapshot, const char *reason);
/* Whether it was taken at exit, at exec or at a detach. */
bool snapshot_is_closing(const struct snapshot *snapshot);
/* Whether it was taken on a timer, or as RSS rose. */
bool snapshot_is_unasked(const struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
