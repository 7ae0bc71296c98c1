/* The heap cut into shares: one for each path, site, tag and thread that occur together. Any figure
 * on the page is a sum of shares. They add up to the heap at one moment, and their changes add up
 * to the live bytes of every snapshot. */
#pragma once

#include "report/query/query.h"

/* In a share's live bytes, since the snapshot before. */
struct share_change {
    uint32_t share; /* a row of the table */
    int64_t bytes;
};

struct shares {
    struct table table; /* with the counts of the moment; finished threads are folded */
    struct call_tree tree;
    ARRAY(struct share_change) changes;
    ARRAY(size_t) change_ends; /* for each of the trace's snapshots, where its changes end */
};

/* Takes time in proportion to the trace's size, however many snapshots it has. */
void shares_make(struct shares *shares, struct moment *moment);
void shares_free(struct shares *shares);
