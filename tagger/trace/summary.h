/* A census as `snapshot` and `diff` lines. No malloc; safe in a signal handler and on a damaged
 * ledger. Needs some tens of kilobytes of stack. */
#pragma once

#include "tagger/trace/census.h"
#include "tagger/trace/definitions.h"
#include "tagger/trace/lines.h"

/* What a snapshot says that the ledger doesn't hold. A zero is left out. */
struct occasion {
    const struct definitions *defined; /* what the trace holds by now; the writer sets it */
    const char *reason;
    const char *label;
    bool closing;     /* its diff is from snapshot 0 */
    bool from_ledger; /* a reader's, which needs the records as a closing one does */
    bool goes_on;     /* with either of those: the process has not ended */
    int64_t time_us;
    uint64_t rss_bytes;
    uint64_t own_bytes;
    struct resident resident;
    struct sharing sharing;
    bool by_reader; /* it holds all that only the ledger has */
    uint64_t allocator_allocated_bytes;
    uint64_t allocator_held_bytes;
    uint64_t stacks_checked;
    uint64_t stacks_different;
};

/* `base` is 0 for none. */
void summary_write_snapshot(struct lines *lines, const struct ledger_view *view,
                            const struct census *census, const struct occasion *occasion,
                            int64_t seq, int64_t base);

/* The diff is from the snapshot before if that one left its marks, and else from snapshot 0. */
void summary_write_diff(struct lines *lines, const struct ledger_view *view,
                        const struct census *census, const struct occasion *occasion, int64_t seq);

/* Leaves the marks for the next diff, in the ledger, since another process may be writing it. */
void summary_mark(const struct ledger_view *view, const struct census *census, int64_t seq);
