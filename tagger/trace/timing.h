/* The `timing` line, and the records before it. No malloc; safe in a signal handler and on a
 * damaged ledger. Needs some tens of kilobytes of stack. */
#pragma once

#include "tagger/time/groups.h"
#include "tagger/trace/summary.h"

struct timing_writer {
    struct groups groups;
    struct region held; /* for each node of scopes, then for each entry */
    uint32_t node_count, entry_count;
    /* Cells are numbered as they are made, so those after the first of a named request leave out
     * start-up. This is what the ones that are of no such request hold. */
    bool serving;
    uint64_t outside_bytes;
    uint64_t live_bytes; /* of all cells */
};

void timing_writer_open(struct timing_writer *writer);
void timing_writer_close(struct timing_writer *writer);

/* Before a census, which must then tell of each cell, in order. */
void timing_writer_begin(struct timing_writer *writer, const struct ledger_view *view);
void timing_writer_hold(struct timing_writer *writer, uint16_t node, const struct figures *figures);

/* Writes nothing if nothing was timed. */
void timing_writer_write(struct timing_writer *writer, struct lines *lines,
                         const struct ledger_view *view, int64_t seq,
                         const struct occasion *occasion);
