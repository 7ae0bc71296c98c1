/* Reading a ledger from outside its process, which may be running, stopped or dead. The bytes are
 * not trusted. Working memory comes from mmap, and is released before each call returns. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

struct recover_facts {
    uint64_t rss_bytes; /* 0 if unknown */
    bool running;       /* if so, the snapshot is timed by this machine's clock */
    uint64_t own_bytes; /* resident in the area of tagger/base/region.h; 0 if unknown */
    struct resident resident;
    struct sharing sharing;
};

/* Gives the lines that the trace lacks: those that the process kept in the ledger and then, unless
 * it finished, a snapshot of reason "ledger" with its diff. With `with_header`, for a ledger whose
 * trace is lost or empty, a header and snapshot 0 come first. Changes nothing.
 * False if the sink refused or memory ran out. */
bool recover_rest(const struct ledger_view *view, bool with_header, struct recover_facts facts,
                  struct line_sink sink);

/* Gives a snapshot of reason "command" with its diff, under the next number, which it claims in the
 * ledger: the view's bytes must be a writable shared mapping. `label` may be NULL. Returns that
 * number, or -1. */
int64_t recover_snapshot(const struct ledger_view *view, struct recover_facts facts,
                         const char *label, struct line_sink sink);
/* The same, by a writer that may know what the trace already holds. */
struct writer;
int64_t recover_snapshot_with(struct writer *writer, struct recover_facts facts, const char *label);
