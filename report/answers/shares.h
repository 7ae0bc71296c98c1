/* The heap cut into shares: one for each path, site, tag and thread that occur together. Any figure
 * on the page is a sum of shares. They add up to the heap of a summary, and their changes add up to
 * the live bytes at every step. */
#pragma once

#include "report/answers/summary.h"

/* In a share's live bytes, since the step before. */
struct share_change {
    uint32_t share; /* a row of the table */
    uint32_t step;
    int64_t bytes;
};

/* A time that the heap can be shown at: a snapshot of one process, or a scene of several. */
struct share_step {
    int64_t seq;
    const char *reason, *label; /* the label may be NULL */
    int64_t time_us;            /* since the earliest start, or -1 */
    int64_t live_bytes;
    size_t changes_end; /* where its changes end */
};

struct shares {
    struct table table; /* with the counts of the summary; finished threads are folded */
    struct call_tree tree;
    ARRAY(struct share_change) changes; /* by step */
    ARRAY(struct share_step) steps;
    size_t described; /* the step that the summary is of */
};

/* Takes time in proportion to the traces' size, however many snapshots they have. The steps of
 * several processes are the start, the latest rounds that all of them took, and the end. */
void shares_make(struct shares *shares, struct summary *summary);
void shares_free(struct shares *shares);
