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

/* Empties it into the largest sites of a frame and of a request. Either may be NULL. */
void tally_pour(struct tally *tally, struct record_detail *frame, struct record_detail *request);

void tally_add_slowly(struct tally *tally, struct record_site site);

ALWAYS_INLINE void tally_start_slot(struct tally *tally, uint8_t index, struct record_site site) {
    /* Listed first, so that no jump out of here leaves a slot that is never emptied. */
    tally->used[tally->used_count++] = index;
    atomic_signal_fence(memory_order_seq_cst);
    tally->slots[index] = site;
}

ALWAYS_INLINE void tally_add(struct tally *tally, uint32_t cell, uint64_t bytes, uint32_t allocs) {
    struct record_site *slot = &tally->slots[cell % TALLY_SLOTS];
    if (slot->cell == cell) {
        slot->bytes += bytes;
        slot->allocs += allocs;
    } else if (LIKELY(!slot->cell && !tally->busy && tally->used_count < TALLY_USED_MAX)) {
        tally_start_slot(tally, (uint8_t)cell, (struct record_site){bytes, allocs, cell});
    } else {
        tally_add_slowly(tally, (struct record_site){bytes, allocs, cell});
    }
}
