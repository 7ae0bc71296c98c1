/* A process that frees everything as it ends would make a leaking page look tidy. So the ledger
 * keeps what each name of requests held before a teardown that is seen to begin, and any other
 * teardown gives a bound. No malloc. */
#pragma once

#include "tagger/ledger/ledger.h"
#include "tagger/trace/timing_rows.h"
#include "tagger/trace/writer.h"

/* A teardown is about to begin. What the names hold now stands until another request has been
 * served. The writer is the process's own, and between its snapshots. */
void teardown_keep_names(struct writer *writer, struct ledger *ledger);

struct name_holding {
    int64_t live_bytes;
    int64_t teardown_bytes; /* it may have held up to so much more at the last request */
};

/* These two are safe on a damaged ledger. */
struct name_holding teardown_holding(const struct timing_job *job, const struct group *name);
int64_t teardown_outside_bytes(const struct timing_job *job);
