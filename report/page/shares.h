/* The heap cut into shares: one for each branch of the call tree, site, tag and thread. Any figure
 * on the page is a sum of shares. They add up to the heap at the summary's moment and to the live
 * bytes of every snapshot; what a damaged trace lacks goes to a share named (unattributed). */
#pragma once

#include "report/analysis/answer.h"
#include "report/page/call_tree.h"

struct share {
    uint32_t branch, site, tag, thread; /* indexes */
    struct counts counts;               /* at the summary's moment */
};

/* In a share's live bytes, since the snapshot before. */
struct share_change {
    uint32_t share;
    int64_t bytes;
};

struct shares {
    struct share *rows;
    size_t count, capacity;
    struct call_tree tree;
    struct places sites;
    struct table tags, threads; /* finished threads of one name are one row */
    ARRAY(struct share_change) changes;
    ARRAY(size_t) change_ends; /* for each of the trace's snapshots, where its changes end */
    struct map index, thread_rows;
};

/* Takes time in proportion to the trace's size, however many snapshots it has. */
void shares_make(struct shares *shares, struct summary *summary);
void shares_free(struct shares *shares);
