/* Holding a trace to its cap, by dropping older snapshots and streamed records. A snapshot that
 * stays keeps its number, its label and every figure. The process and `heaptag snapshot` each do
 * this after they append. No malloc; safe in a signal handler; one thread at a time. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/thinning/rewrite.h"

/* The caller has joined the file, and lets go of its lock afterwards. While anyone else holds the
 * lock this does nothing, and the next append tries again. The ledger must be writable. */
void thin_if_due(const struct trace_file *file, const struct ledger_view *view);
