/* One process image's trace, in memory. Reading it parses the header and snapshots, but only notes
 * where the bulky lines are: stacks.h parses those when an answer needs them. So a folder of
 * traces, or a trace of a thousand snapshots, is cheap to open. Strings are names (base/names.h).
 */
#pragma once

#include "report/base/files.h"
#include "report/base/map.h"
#include "report/model/ledger_file.h"
#include "report/model/overlap.h"
#include "report/model/snapshot.h"

enum { TRACE_FORMAT_READ = 1, TRACE_LINE_MAX = 32 << 20 };

struct trace_header {
    const char *program, *run, *allocator;
    int64_t pid, ppid, start_unix_us;
    int64_t sample_bytes; /* 0 unless the heap's figures are estimates */
    int64_t page_bytes;   /* of the machine that it ran on */
    /* In totals (totals.h): how many processes they sum, and the highest sum of the peaks of those
     * that ran at one time. Or else 0. */
    int64_t pruned, peaks_bytes;
    bool forked;
};

struct module {
    const char *name, *path, *build_id; /* NULL for an id that no line defines */
    bool runtime;
    bool is_python;       /* CPython's own executable or library, by the name of its file */
    bool interprets;      /* once the stacks are loaded: it ran their interpreted calls */
    uint64_t fingerprint; /* of a file with no build ID, or 0 */
};

enum fate { FATE_UNKNOWN, FATE_RUNNING, FATE_EXITED, FATE_EXECED, FATE_DIED, FATE_DETACHED };

/* Whether the process still held its memory at the trace's end. */
static inline bool fate_is_alive(enum fate fate) {
    return fate == FATE_RUNNING || fate == FATE_DETACHED;
}

struct trace {
    const char *path;
    pid_t seen_as; /* the pid that its process has from here, while it runs; or 0 */
    struct trace_header header;
    enum fate fate;
    bool thinned;                     /* it passed its cap, and lacks older snapshots */
    bool may_lack_definitions;        /* a line is damaged, since they were last written whole */
    int signal;                       /* that ended it, or 0 */
    ARRAY(struct snapshot) snapshots; /* by seq; once settled, snapshot 0 is always there */
    ARRAY(struct module) modules;     /* by id */
    ARRAY(const char *) tag_names;    /* by id */
    ARRAY(const char *) rules;        /* that the process ran with */
    struct overlap overlap;           /* in totals: what gives header.peaks_bytes */
    ARRAY(uint64_t) absorbed;         /* in totals: the trace_key of each image in the last batch */
    struct bulk_lines calls, nodes, texts, script_calls;
    struct bulk_lines symbols;                 /* for sealed.h */
    struct bulk_lines scans;                   /* for scans.h */
    struct bulk_lines timings, records, worst; /* for timing.h and records.h */
    ARRAY(struct bulk_lines) waiting;          /* `cells` lines whose snapshot has not come */
    struct map waiting_by_seq;
    struct limits limits; /* those of no one snapshot */
    json_t *timeline;     /* for timeline.h */
    size_t text_size;
    struct mapping file; /* bulk lines point into these two */
    char *recovered;
};

/* Reads a .jsonl file and what the ledger beside it adds; `path` may name either. Free the trace
 * whether or not this succeeds. `residence` is zero unless a running process's is already known. */
bool trace_load(struct trace *trace, const char *path, struct residence residence,
                struct failure *failure);
/* Reads the ledger of a running process alone, and not its earlier snapshots. */
bool trace_load_ledger(struct trace *trace, const struct ledger_file *ledger,
                       struct failure *failure);
/* Reads no more than it must to learn the header. What totals have absorbed goes into the map. */
bool trace_load_header(struct trace_header *header, struct map *absorbed, const char *path,
                       struct failure *failure);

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
bool trace_has_module(const struct trace *trace, const char *name);

/* The same for every reading of one process image, and for no other. */
uint64_t trace_key(const struct trace_header *header);

/* "SIGKILL" */
const char *signal_name(int signal);
/* "exited", "ended by SIGKILL" */
const char *describe_fate(enum fate fate, int signal);
