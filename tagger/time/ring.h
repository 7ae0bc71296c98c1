/* The numbered ring of records in the ledger, and the worst ones beside it. Any thread may write,
 * with no lock once the ring is backed; a reader gets a whole record or none. No malloc. */
#pragma once

#include "tagger/time/accounts.h"
#include "tagger/time/recording.h"

/* The slot that a thread is filling. If a signal handler jumps out of that, its next put frees it.
 */
struct ring_hold {
    struct record_slot *slot;
    uint64_t stamp;
};

/* The next slot, and the parts of it that a record like the last would fill. */
struct ring_forecast {
    uint16_t index; /* 0 for none */
    uint16_t classes;
    bool has_phases, has_items;
};

/* Gives the record its number and its `places`, and keeps a copy. `hold` is the thread's, and
 * starts zeroed. */
void ring_put(struct time_accounts *accounts, struct recording *recording, struct ring_hold *hold,
              struct ring_forecast *forecast);

/* By the time its turn comes again, a slot has left the cache and its page the TLB, so this fetches
 * it ahead. That holds up what follows, and so is best done on the way back to the program. */
void ring_warm(const struct ledger_view *view, struct ring_forecast *forecast);

struct amendment {
    amount allocated;
    int64_t net_bytes;
    int64_t prepared_bytes; /* more for its net, from before it began */
};

/* Adds to a request that has been put, wherever that is still kept. */
void ring_amend(struct time_accounts *accounts, uint64_t seq, struct ring_places places,
                struct amendment amendment, struct ring_hold *hold);

/* The rest are safe on a damaged ledger. */

/* NULL if nothing has been timed. */
static inline struct timing_record *view_timing(const struct ledger_view *view) {
    return view_count(view, SECTION_TIMING) ? view->timing : NULL;
}

/* From 1 to RING_MAX. */
static inline uint32_t ring_size(const struct timing_record *timing) {
    return (uint32_t)larger(smaller(timing->ring_size, RING_MAX), 1);
}

enum ring_state { RING_WHOLE, RING_GONE, RING_COMING };

/* Copies the record of this number. The ledger must have a timing record. */
enum ring_state ring_get(const struct ledger_view *view, uint64_t seq, struct timed_record *copy);

/* Copies whatever whole record a slot holds; those before RING_FIRST are the worst. */
bool ring_get_slot(const struct ledger_view *view, uint32_t index, struct timed_record *copy);

/* Copies the detail of a record that was just copied from this slot. RING_COMING if the ledger has
 * none for it, as an older one doesn't. */
enum ring_state ring_get_detail(const struct ledger_view *view, uint32_t index, uint64_t seq,
                                struct record_detail *copy);

static inline uint32_t ring_index(const struct timing_record *timing, uint64_t seq) {
    return RING_FIRST + (uint32_t)(seq % ring_size(timing));
}
