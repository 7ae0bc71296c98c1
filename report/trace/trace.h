/* One process image's trace, in memory. Reading it parses the header and snapshots, but only notes
 * where the bulky lines are: stacks.h parses those when an answer needs them. So a folder of
 * traces, or a trace of a thousand snapshots, is cheap to open. Strings are names (base/names.h).
 */
#pragma once

#include <jansson.h>

#include "report/base/files.h"
#include "report/base/limits.h"
#include "report/base/map.h"
#include "report/trace/counts.h"
#include "report/trace/ledger_file.h"

enum { TRACE_FORMAT_READ = 1, TRACE_LINE_MAX = 32 << 20 };

struct trace_header {
    const char *program, *run, *stacks, *allocator;
    int64_t pid, ppid, start_unix_us;
    int64_t sample_bytes; /* 0 unless the heap's figures are estimates */
    bool forked;
};

/* A row of a snapshot's tags or threads. */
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

/* A line of rows, not yet parsed. */
struct bulk_line {
    const char *text;
    size_t length;
    int64_t number; /* its `first` or its `seq` */
};

struct bulk_lines {
    struct bulk_line *rows;
    size_t count, capacity;
};

struct snapshot {
    int64_t seq;
    int64_t base; /* -1 for none */
    const char *reason;
    struct counts heap; /* at_peak_bytes is the process's peak */
    struct tallies tags, threads;
    struct bulk_lines cells;
    json_t *line; /* its other keys */
};

struct module {
    const char *name, *path, *build_id; /* NULL for an id that no line defines */
    bool runtime;
};

enum fate { FATE_UNKNOWN, FATE_RUNNING, FATE_EXITED, FATE_EXECED, FATE_DIED };

struct trace {
    const char *path;
    const char *root; /* where a running process's files are seen from here, or NULL */
    struct trace_header header;
    enum fate fate;
    int signal;                       /* that ended it, or 0 */
    ARRAY(struct snapshot) snapshots; /* by seq; once settled, snapshot 0 is always there */
    ARRAY(struct module) modules;     /* by id */
    ARRAY(const char *) tag_names;    /* by id */
    ARRAY(const char *) rules;        /* that the process ran with */
    struct bulk_lines calls, nodes;
    struct bulk_lines timings, records, worst; /* see report/time/ */
    ARRAY(struct bulk_lines) waiting;          /* `cells` lines whose snapshot has not come */
    struct map waiting_by_seq;
    struct limits limits; /* those of no one snapshot */
    json_t *timeline;     /* its last `timeline` line, or NULL */
    size_t text_size;
    struct mapping file; /* bulk lines point into these two */
    char *recovered;
};

/* Reads a .jsonl file and what the ledger beside it adds; `path` may name either. Free the trace
 * whether or not this succeeds. */
bool trace_load(struct trace *trace, const char *path, struct failure *failure);
/* The same, for a running process whose resident set is known. */
bool trace_load_process(struct trace *trace, const char *path, struct residence residence,
                        struct failure *failure);
/* The same, but reads no more than it must to learn the header. */
bool trace_load_header(struct trace_header *header, const char *path, struct failure *failure);

/* The steps of loading, for text from anywhere: parse each piece, which must outlive the trace, and
 * then settle once. */
bool trace_parse(struct trace *trace, const char *text, size_t length, struct failure *failure);
void trace_settle(struct trace *trace, bool running);
void trace_free(struct trace *trace);

/* NULL if there is none. */
const struct snapshot *trace_snapshot(const struct trace *trace, int64_t seq);
const struct snapshot *trace_last(const struct trace *trace);
/* The snapshot, no later than `until`, that knows the highest peak. */
const struct snapshot *trace_peak(const struct trace *trace, const struct snapshot *until);

bool snapshot_is(const struct snapshot *snapshot, const char *reason);
void snapshot_free(struct snapshot *snapshot);
/* "SIGKILL" */
const char *signal_name(int signal);

/* A key of a line: 0 or "" where it is absent or of another type. */
int64_t integer_at(const json_t *object, const char *key);
const char *name_at(const json_t *object, const char *key);
