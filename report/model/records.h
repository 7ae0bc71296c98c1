/* A trace's frame and request records, parsed when they are asked for. Strings are names
 * (base/names.h), and times are sane figures (base/numbers.h). */
#pragma once

#include "report/model/timing.h"

enum part_list { PART_SPAN, PART_CLIENT_CALL, PART_MODULE_LOAD, PART_HOSTCALL, PART_LIST_COUNT };

/* A span, phase or call inside a record. */
struct part {
    enum part_list list;
    const char *name;
    const char *kind, *class_name; /* a span has the first and a call the second; else "" */
    int64_t start_us, wall_us;     /* it starts so long after its record */
    json_t *verbatim;
};

/* One part of a record's split. */
struct share {
    const char *kind; /* "cpu", "unexplained", "idle" or a hostcall's class */
    int64_t wall_us;
};

struct functions {
    const char **rows;
    size_t count, capacity;
};

/* The largest part. Its kind is "" in the record of an older heaptag. */
struct cause {
    const char *kind, *name, *peer; /* "" where unknown */
    int64_t wall_us, node;
    struct functions stack; /* innermost first; empty until records_named */
    const char *site;       /* the program's function in that stack; NULL until then */
    const char *file;       /* of the site; NULL if unknown */
    int line;
};

/* What a record allocated in one stack; after records_named, at one site. */
struct allocation {
    int64_t node, allocs, bytes;
    const char *function, *file; /* NULL until then, or if unknown */
    int line;
};

struct record {
    const char *kind, *name; /* "frame" or "request"; and a request's name, or "" */
    int64_t seq;             /* among all records */
    int64_t number;          /* among those of its kind */
    int64_t tid, start_us, wall_us, hostcall_us, allocs, net_bytes;
    int64_t elapsed_us; /* wall_us, and the time that it was suspended */
    int64_t length_us;  /* what it ranks by: elapsed_us, or of an event loop's turn its work */
    int64_t calls_unlisted;
    int64_t preemptions;     /* how often it lost its processor; -1 if that was not measured */
    int64_t net_after_bytes; /* of net_bytes, what came after its response */
    const char *period;      /* "start-up", "warm-up" or "" */
    bool is_turn, hostcalls_unknown;
    struct cause cause;
    int64_t cpu_node; /* its commonest sample, where the cause is not the CPU; or 0 */
    struct functions cpu_stack;
    ARRAY(struct share) split; /* the largest first */
    ARRAY(struct allocation) allocations;
    int64_t cpu_us;             /* -1 if it was not measured */
    int64_t pid, start_unix_us; /* these four are 0 until record_set_process */
    const char *program;
    uint64_t process; /* its trace_key */
    struct connections connections;
    ARRAY(struct part) parts; /* list by list */
    json_t *verbatim;         /* as the trace has it, for JSON answers to pass on */
};

struct records {
    struct record *rows;
    size_t count, capacity;
    /* From records_since: */
    int64_t next;    /* the number to ask for next */
    int64_t dropped; /* of those before `next` that were asked for, how many had left the ring */
    int64_t end;     /* the number after the last that there has been */
};

/* At most `most`, from number `since` on, oldest first. */
struct records records_since(const struct trace *trace, int64_t since, int64_t most);
/* The slowest that the process kept of a kind, or with NULL of each kind; the slowest first. */
struct records records_worst(const struct trace *trace, const char *kind);
/* The same among those numbered below `end`. Later and slower ones may have displaced some that
 * belong here, unless `dropped` is 0: it counts the records below `end` that the trace lacks. */
struct records records_worst_before(const struct trace *trace, const char *kind, int64_t end);
/* The slowest requests of a name, of the `kept` that the trace has among the worst and the latest.
 */
struct records records_worst_named(const struct trace *trace, const char *name, size_t most,
                                   int64_t *kept);
/* Another list of the same verbatim rows, which outlasts the first. */
struct records records_share(const struct records *records);
/* For a list that has the records of several processes. It adds `pid` to the verbatim row too. */
void record_set_process(struct record *record, const struct trace_header *header);
/* Puts the names that have been filled in into the verbatim row, in place of the nodes. */
void record_store_names(struct record *record);
/* Frees those after the first `count`. */
void records_keep(struct records *records, size_t count);
void records_free(struct records *records);
