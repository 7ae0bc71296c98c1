/* How a forked child parts from its parent's accounts. The parent goes on writing the ledger that
 * they share, so the child takes from it only what never changes: the tags and each cell's tag. Its
 * own copy of the block map says what it inherited. No other thread may be counting meanwhile.
 *
 * Call inherit_begin, open the new ledger, and call inherit_finish and heap_open. */
#pragma once

#include "tagger/heap/heap.h"

struct inheritance {
    struct region names; /* a copy of the parent's tag records */
    uint32_t name_count;
    bool whole;
};

/* Closes the parent's ledger. */
void inherit_begin(struct heap *heap, struct inheritance *inheritance);

/* Every tag keeps its id. */
void inherit_finish(struct heap *heap, struct inheritance *inheritance);
