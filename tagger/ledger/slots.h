/* Reading the slots of frames and requests, in either form that ledgers have had. A reader gets a
 * whole record or none, even from a damaged ledger. Nothing here allocates or locks. */
#pragma once

#include "tagger/ledger/view.h"

struct kept_record {
    struct timed_record record;
    struct record_detail detail;
    bool detailed; /* the oldest ledgers have no details */
};

/* NULL if nothing has been timed. */
static inline struct timing_record *view_timing(const struct ledger_view *view) {
    return view_count(view, SECTION_TIMING) ? view->timing : NULL;
}

/* From 1 to RING_MAX. */
static inline uint32_t ring_size(const struct timing_record *timing) {
    uint32_t size = timing->ring_size;
    return size > RING_MAX ? RING_MAX : size ?: 1;
}

/* Copies whatever whole record a slot holds; those before RING_FIRST are the worst. */
bool slots_copy(const struct ledger_view *view, uint32_t index, struct kept_record *copy);

enum ring_state { RING_WHOLE, RING_GONE, RING_COMING };

/* Copies the ring's record of this number. The ledger must have a timing record. */
enum ring_state slots_find(const struct ledger_view *view, uint64_t seq, struct kept_record *copy);
