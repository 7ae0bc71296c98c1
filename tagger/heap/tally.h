/* Which cells one thread has allocated most in, since it last asked. No malloc and no lock. A
 * signal handler's allocation that interrupts the asking is left out. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/format/time.h"

enum { TALLY_SLOTS = 256, TALLY_USED_MAX = TALLY_SLOTS * 3 / 4 };

struct tally {
    bool busy;
    uint8_t used_count, largest_count;
    uint8_t used[TALLY_USED_MAX];
    struct record_site largest[RECORD_SITES]; /* of the slots that have been emptied */
    struct record_site slots[TALLY_SLOTS];
};

/* Adds a site to a list of at most RECORD_SITES, where it may displace the smallest. */
void sites_keep_largest(struct record_site *sites, uint8_t *count, struct record_site site);

/* Empties the slots into `largest`. */
void tally_fold(struct tally *tally);

void tally_add_slowly(struct tally *tally, struct record_site site);

ALWAYS_INLINE void tally_add(struct tally *tally, uint32_t cell, uint64_t bytes, uint32_t allocs) {
    struct record_site *slot = &tally->slots[cell % TALLY_SLOTS];
    if (UNLIKELY(slot->cell != cell)) {
        tally_add_slowly(tally, (struct record_site){bytes, allocs, cell});
        return;
    }
    slot->bytes += bytes;
    slot->allocs += allocs;
}
