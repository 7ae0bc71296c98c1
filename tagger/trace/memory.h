/* The trace's account of mappings, the resident set and the timeline. No malloc; safe in a signal
 * handler and on a damaged ledger. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* The `resident` key of a snapshot: `resident`, if it holds anything; or else, with `or_last`, the
 * ledger's last survey. */
void memory_write_resident(struct lines *lines, const struct ledger_view *view,
                           const struct resident *resident, bool or_last);

/* The columns that name a cell, which a row opens with. */
void memory_write_cell(struct lines *lines, const struct ledger_view *view,
                       const struct cell_record *cell);

/* Its `mapped` key. Rows are given only for the first `cell_count` cells, whose stacks the trace
 * has. */
void memory_write_mapped(struct lines *lines, const struct ledger_view *view, uint32_t cell_count);

/* The `timeline` line, if there are any points. */
void memory_write_timeline(struct lines *lines, const struct ledger_view *view,
                           uint32_t cell_count);
