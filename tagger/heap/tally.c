#include "tagger/heap/tally.h"

/* Adds a site to a list of at most RECORD_SITES, where it may displace the smallest. */
static void sites_keep_largest(struct record_site *sites, uint8_t *count, struct record_site site) {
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

/* Empties the slots into `largest`. */
static void tally_fold(struct tally *tally) {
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
    tally_start_slot(tally, index, site);
}

__attribute__((noinline)) static void pour_largest(struct tally *tally, struct record_detail *frame,
                                                   struct record_detail *request) {
    tally_fold(tally);
    while (tally->largest_count) {
        struct record_site site = tally->largest[--tally->largest_count];
        if (frame) sites_keep_largest(frame->sites, &frame->site_count, site);
        if (request) sites_keep_largest(request->sites, &request->site_count, site);
    }
}

/* Into a list that is empty and has room for them all, or into none. */
static void pour_all(struct tally *tally, struct record_detail *detail) {
    for (unsigned i = 0, count = tally->used_count; i < count; i++) {
        struct record_site *slot = &tally->slots[tally->used[i]];
        if (detail && LIKELY(slot->cell)) detail->sites[detail->site_count++] = *slot;
        slot->cell = 0;
    }
    atomic_signal_fence(memory_order_seq_cst);
    tally->used_count = 0;
}

void tally_pour(struct tally *tally, struct record_detail *frame, struct record_detail *request) {
    if (UNLIKELY(!(tally->used_count | tally->largest_count))) return;
    tally->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    bool crowded = request && (request->site_count | (tally->used_count > RECORD_SITES));
    if (UNLIKELY((frame != NULL) | (tally->largest_count != 0) | crowded))
        pour_largest(tally, frame, request);
    else
        pour_all(tally, request);
    atomic_signal_fence(memory_order_seq_cst);
    tally->busy = false;
}
