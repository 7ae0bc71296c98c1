/* What a trace says of time, as of one snapshot: entries, hostcall totals, module loads, and the
 * summaries of frames and requests. Strings are names (base/names.h), and no figure is negative. A
 * `verbatim` is the row as the trace has it, for JSON answers to pass on. */
#pragma once

#include "report/model/trace.h"
#include "tagger/format/kinds.h"

/* The exceptions: a percentile or a worst that timing_sum.h could not work out, and an age. */
enum { COST_UNKNOWN = -1 };

/* A kind or class from a newer heaptag is ENTRY_KINDS or CLASS_COUNT, and keeps its name. */
struct entry {
    enum entry_kind kind;
    enum hostcall_class class;
    const char *kind_name, *name;
    const char *scope;      /* a checkpoint's; else "" */
    const char *class_name; /* a hostcall's; else "" */
    bool in_instructions;   /* the five costs are instructions, not nanoseconds */
    int64_t total, self, worst, p50, p99;
    int64_t count, allocs, alloc_bytes, live_bytes, abandoned;
    int64_t left_bytes;    /* in a sum, what ended processes held; not in `live_bytes` */
    int64_t errors, bytes; /* a hostcall's */
    int64_t untimed;       /* how many of its calls were only counted, and are in no cost */
    bool partial;          /* its costs are of only some of its calls */
    json_t *verbatim;
};

struct entries {
    struct entry *rows;
    size_t count, capacity;
};

/* Hostcalls summed by class, by thread and class, or by function and enclosing scope. */
enum hostcall_split { SPLIT_BY_CLASS, SPLIT_BY_THREAD, SPLIT_BY_SCOPE, SPLIT_COUNT };
extern const char *const hostcall_split_names[SPLIT_COUNT];

struct hostcall_sum {
    struct entry calls;             /* with the class, `count`, `total` and, by scope, the name */
    const char *scope, *scope_kind; /* "" outside any scope */
};

/* Loads of modules that had one outcome, at start-up or on demand. */
struct load_sum {
    const char *when, *outcome;
    int64_t count, total_ns, find_ns, map_ns, link_ns;
    json_t *verbatim;
};

/* The database connections that requests used, by enum connection_source. */
struct connections {
    bool any;
    int64_t from[SOURCE_COUNT];
};

struct spread {
    const char *name; /* a phase's, request's or program's; "" for the whole */
    int64_t count, total_us, p50_us, p99_us, worst_us;
};

/* The totals of the first frames or requests. */
struct period {
    int64_t count, total_us, allocs, alloc_bytes;
};

/* How far the bytes of a name of requests can be trusted, from best to worst. */
enum sight {
    SIGHT_WHOLE,
    SIGHT_PARTIAL, /* they are lower bounds */
    SIGHT_UNSURE,  /* they may also be too high */
};

/* Less than this for a teardown to hide leaves a name's figures unmarked. Budgets allow for any. */
enum { TEARDOWN_NOTABLE_BYTES = 64 << 10 };

/* Marks a name's row in a line or an answer, unless it has a worse mark. */
void sight_mark(json_t *row, enum sight sight);

/* The requests of one name. Their times are elapsed ones. */
struct named_requests {
    struct spread times;
    int64_t running_us, allocs, alloc_bytes;
    int64_t live_bytes, left_bytes; /* as in an entry */
    /* The requests that those bytes came of: all that the processes which hold them have served. */
    int64_t holders;
    int64_t teardown_bytes; /* they may have held so much more before their processes ended */
    enum sight sight;       /* see answers/time.h */
};

/* A request that had begun and not ended. */
struct open_request {
    const char *name; /* or "" */
    int64_t pid, start_us;
    int64_t age_us; /* COST_UNKNOWN if its process died at an unknown time */
};

/* Of every frame, or every request, that ran. */
struct record_summary {
    const char *kind; /* "frame" or "request" */
    struct spread whole;
    struct spread elapsed; /* with the time that the program kept them suspended */
    int64_t dropped, allocs, alloc_bytes;
    struct period startup; /* in the count and totals above, but not in the percentiles */
    struct period warmup;  /* in none of them */
    int64_t open;          /* requests that had begun and not ended */
    ARRAY(struct open_request) oldest_open; /* a few of each process's, the oldest first */
    ARRAY(struct named_requests) names;     /* the slowest first, by p99 */
    /* What event loops have kept in no request since they began to serve, and so may be any name's.
     */
    int64_t outside_bytes;
    ARRAY(struct spread) programs; /* in a sum: the elapsed times of each program's requests */
    ARRAY(struct spread) phases;
    ARRAY(int64_t) threads; /* the ids of those that ran any */
};

struct timing {
    enum cost_unit cost; /* of scopes */
    int64_t hook_ns;     /* 0 if it was not measured */
    bool hostcalls_off;
    int64_t next_record;
    int64_t finished_records; /* every record below this number had been written */
    struct entries entries;   /* by kind, then name */
    ARRAY(struct hostcall_sum) hostcalls[SPLIT_COUNT];
    ARRAY(struct load_sum) loads;
    struct connections connections;
    struct record_summary frames, requests;
    json_t *line; /* holds the verbatim rows; NULL if nothing was timed */
};

struct timing timing_at(const struct trace *trace, const struct snapshot *snapshot);
void timing_free(struct timing *timing);

/* Whether all its calls were only counted, so that its costs are unknown, and not 0. */
static inline bool entry_is_untimed(const struct entry *entry) {
    return entry->untimed && entry->untimed >= entry->count;
}

/* An entry's identity: its kind, class and name, and a checkpoint's scope. It is the same in every
 * snapshot and process. A call such as `read` is one entry, whether on files or on sockets. */
uint64_t entry_key(const struct entry *entry);
/* For qsort: by kind, name, scope and class. */
int entries_by_name(const void *left, const void *right);
