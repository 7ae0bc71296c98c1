/* Appending snapshots of a ledger to its trace. A writer remembers what it has written, so that the
 * next snapshot holds only what is new. The process and the tool each have their own, and share no
 * lock. No malloc; safe in a signal handler; one thread at a time. */
#pragma once

#include "tagger/trace/definitions.h"
#include "tagger/trace/summary.h"
#include "tagger/trace/timing.h"

struct writer {
    const struct ledger_view *view;
    struct lines lines;
    struct census census;
    struct definitions definitions;
    struct timing_writer timing;
    struct region fingerprints; /* of each cell's row, as last written */
    int64_t base;               /* the last snapshot that it wrote whole, or 0 */
};

void writer_open(struct writer *writer, const struct ledger_view *view, struct line_sink sink);
void writer_close(struct writer *writer);

/* Begins a trace: the header and snapshot 0. */
bool writer_start(struct writer *writer, const struct occasion *occasion);

/* For a writer that goes on from a snapshot of another's: set `definitions` and `base` to that
 * snapshot's, and give each of its cells here. */
void writer_recall(struct writer *writer, uint32_t id, uint16_t tag, uint16_t thread,
                   const struct figures *figures);

/* A snapshot and its diff, numbered `seq`. Changes nothing in the ledger. */
bool writer_peek(struct writer *writer, const struct occasion *occasion, int64_t seq);

/* Writes a snapshot and its diff under the ledger's next number. Gives that number, or -1. */
int64_t writer_snapshot(struct writer *writer, const struct occasion *occasion);
