/* What a trace says of time, as of its last snapshot: entries, hostcall totals, and the summaries
 * of frames and requests. Strings are names (base/names.h). docs/format.md has the keys. */
#pragma once

#include "report/trace/trace.h"

struct entry {
    const char *kind, *name;
    const char *scope;      /* a checkpoint's; else "" */
    const char *class_name; /* a hostcall's; else "" */
    bool in_instructions;   /* the five costs are instructions, not nanoseconds */
    int64_t total, self, worst, p50, p99;
    int64_t count, allocs, alloc_bytes, live_bytes, abandoned;
    int64_t errors, bytes, cpu_ns; /* a hostcall's */
};

struct spread {
    const char *name; /* a phase's; "" for the whole */
    int64_t count, total_us, p50_us, p99_us, worst_us;
};

/* Of every frame, or every request, that ran. */
struct record_summary {
    struct spread whole;
    int64_t dropped, allocs, alloc_bytes;
    ARRAY(struct spread) phases;
};

struct timing {
    const char *cost;            /* "wall", "cpu" or "instructions" */
    ARRAY(struct entry) entries; /* by kind, then name */
    struct record_summary frames, requests;
    json_t *line; /* the `timing` line, for its other keys; NULL if nothing was timed */
};

void timing_read(struct timing *timing, const struct trace *trace);
void timing_free(struct timing *timing);

/* Adds what limits these figures. */
void timing_limits(const struct timing *timing, const struct trace *trace, struct limits *limits);

/* Sets `entries`, `hostcalls`, `frames` and `requests`, as `report --json` has them. */
void timing_add_json(const struct timing *timing, const struct trace *trace, json_t *object);
