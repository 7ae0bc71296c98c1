#include "tagger/heap/tally.h"

void sites_keep_largest(struct record_site *sites, uint8_t *count, struct record_site site) {
    struct record_site *least = sites;
    for (struct record_site *at = sites; at < sites + *count; at++) {
        if (at->cell == site.cell) {
            at->bytes += site.bytes;
            at->allocs += site.allocs;
            return;
        }
        if (at->bytes < least->bytes) least = at;
    }
    if (*count < RECORD_SITES)
        sites[(*count)++] = site;
    else if (site.bytes > least->bytes)
        *least = site;
}

void tally_fold(struct tally *tally) {
    while (tally->used_count) {
        struct record_site *slot = &tally->slots[tally->used[tally->used_count - 1]];
        if (slot->cell) sites_keep_largest(tally->largest, &tally->largest_count, *slot);
        slot->cell = 0;
        atomic_signal_fence(memory_order_seq_cst);
        tally->used_count--;
    }
}

void tally_add_slowly(struct tally *tally, struct record_site site) {
    if (tally->busy) return;
    if (tally->used_count == TALLY_USED_MAX) tally_fold(tally);
    uint8_t index = (uint8_t)site.cell;
    _Static_assert(TALLY_SLOTS == UINT8_MAX + 1, "the index wraps around");
    while (tally->slots[index].cell && tally->slots[index].cell != site.cell) index++;
    struct record_site *slot = &tally->slots[index];
    if (slot->cell) {
        slot->bytes += site.bytes;
        slot->allocs += site.allocs;
        return;
    }
    /* Listed first, so that no jump out of here leaves a slot that is never emptied. */
    tally->used[tally->used_count++] = index;
    atomic_signal_fence(memory_order_seq_cst);
    *slot = site;
}
