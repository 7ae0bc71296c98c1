/* The numbered ring of records in the ledger, and the worst ones beside it. Any thread may write,
 * and takes a lock only to back a slot or an annex. tagger/ledger/slots.h reads them. No malloc. */
#pragma once

#include "tagger/ledger/slots.h"
#include "tagger/time/accounts.h"
#include "tagger/time/recording.h"

/* The slot that a thread is filling. If a signal handler jumps out of that, its next put frees it.
 */
struct ring_hold {
    struct packed_slot *slot;
    uint64_t stamp;
};

/* The next slot, and how much of its arrays a record like the last would fill. */
struct ring_forecast {
    uint16_t index; /* 0 for none */
    uint16_t bytes;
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
