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
    json_t *row;                   /* as the trace has it */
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
    const struct snapshot *snapshot;
};

void timing_read(struct timing *timing, const struct trace *trace);
void timing_read_at(struct timing *timing, const struct trace *trace,
                    const struct snapshot *snapshot);
void timing_free(struct timing *timing);

/* Whether more was timed than the hostcalls that every program has. */
bool timing_has_scopes(const struct timing *timing);

bool entry_is(const struct entry *entry, const char *kind);
/* By the program or a rule, unlike the hostcalls that are always timed. */
bool entry_is_chosen(const struct entry *entry);
/* A span, endpoint or timer. */
bool entry_tags_blocks(const struct entry *entry);

/* The costliest first. Free its rows. */
struct ranking {
    struct entry *rows;
    size_t count, capacity;
};

struct ranking timing_rank(const struct timing *timing, bool (*wanted)(const struct entry *));

/* As integer_at, but never negative. */
int64_t amount_at(const json_t *object, const char *key);

/* Of amounts; it saturates. */
static inline int64_t amounts_sum(int64_t left, int64_t right) {
    return left > INT64_MAX - right ? INT64_MAX : left + right;
}

/* Of amounts; a half rounds up. */
static inline int64_t rounded_quotient(int64_t amount, int64_t divisor) {
    return amount / divisor + (amount % divisor >= divisor - divisor / 2);
}

/* Adds what limits these figures. */
void timing_limits(const struct timing *timing, const struct trace *trace, struct limits *limits);

/* Sets `cost`, `entries`, `hostcalls`, `frames` and `requests`, as `report --json` has them. */
void timing_add_json(const struct timing *timing, const struct trace *trace, json_t *object);
