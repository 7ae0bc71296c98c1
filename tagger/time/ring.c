#include "tagger/time/ring.h"

#include "tagger/base/contended.h"

#include <string.h>

enum { TRIES = 1000, NO_SLOT = UINT16_MAX };
_Static_assert((int)SLOTS_MAX <= (int)NO_SLOT, "every index fits");

/* A field of the head that a slot has of a record, or of a detail. */
#define RECORD_WORD(slot, field) (slot)->record[offsetof(struct timed_record, field) / 8]
#define DETAIL_WORD(slot, field) (slot)->detail[offsetof(struct record_detail, field) / 8]

static enum record_kind kind_in(const struct packed_slot *slot) {
    return ((const uint8_t *)slot->record)[offsetof(struct timed_record, kind)] % RECORD_KINDS;
}

static bool take(struct ring_hold *hold, struct packed_slot *slot, uint64_t old, uint64_t seq) {
    *hold = (struct ring_hold){slot, slot_stamp(seq) | SLOT_WRITING};
    return LIKELY(!(old & SLOT_WRITING)) &&
           LIKELY(contended_replace(&slot->stamp, old, hold->stamp));
}

__attribute__((noinline)) static char *annex_of(struct ledger *ledger, struct packed_slot *slot) {
    uint32_t annex = LOAD_RELAXED(slot->annex) ?: ledger_claim(ledger, SECTION_ANNEXES);
    STORE_RELAXED(slot->annex, annex);
    return annex ? ledger->view.annexes[annex].arrays : NULL;
}

#define PACK(to, element) (memcpy(to, &(element), sizeof(element)), (to) += sizeof(element))

/* For a slot that has been taken. Gives how many bytes of its own arrays that filled; or -1, with
 * the slot as it was, if the ledger has no room. */
ALWAYS_INLINE long fill(struct ledger *ledger, struct packed_slot *slot,
                        const struct recording *recording) {
    const struct timed_record *record = &recording->record;
    const struct record_detail *detail = &recording->detail;
    const struct packed_counts counts = packed_counts_of(record, detail);
    size_t bytes = packed_bytes(counts);
    bool fits = LIKELY(bytes <= sizeof slot->arrays);
    char *to = fits ? slot->arrays : annex_of(ledger, slot);
    if (UNLIKELY(!to)) return -1;
    memcpy(slot->record, record, sizeof slot->record);
    memcpy(slot->detail, detail, sizeof slot->detail);
    for (unsigned left = counts.classes; left; left &= left - 1)
        PACK(to, record->classes[__builtin_ctz(left)]);
    for (unsigned i = 0; UNLIKELY(i < counts.phases); i++) PACK(to, record->phases[i]);
    for (unsigned i = 0; i < counts.items; i++) PACK(to, record->items[i]);
    for (unsigned i = 0; i < counts.sites; i++) PACK(to, detail->sites[i]);
    for (unsigned i = 0; UNLIKELY(i < counts.places); i++) PACK(to, detail->places[i]);
    return fits ? (long)bytes : 0;
}

__attribute__((noinline)) static bool back(struct ledger *ledger, uint32_t index) {
    _Atomic uint32_t *count = &ledger->view.header->sections[SECTION_SLOTS].count;
    uint32_t seen = LOAD_ACQUIRE(*count);
    if (seen <= index && !ledger_reach(ledger, SECTION_SLOTS, index + 1)) return false;
    while (seen <= index && !atomic_compare_exchange_weak(count, &seen, index + 1)) {
    }
    return true;
}

ALWAYS_INLINE struct packed_slot *back_slot(struct ledger *ledger, uint32_t index) {
    uint32_t backed = LOAD_ACQUIRE(ledger->view.header->sections[SECTION_SLOTS].count);
    return LIKELY(index < backed) || back(ledger, index) ? &ledger->view.slots[index] : NULL;
}

static uint16_t drop(struct timing_record *timing, const struct timed_record *record) {
    atomic_fetch_add(&timing->dropped[record->kind], 1);
    return NO_SLOT;
}

/* A slot that a later record has, or that a writer a whole lap behind is still filling, is left.
 * Gives the slot's index, or NO_SLOT. */
static uint16_t put_in_ring(struct ledger *ledger, const struct recording *recording,
                            struct ring_hold *hold, struct ring_forecast *forecast) {
    const struct timed_record *record = &recording->record;
    struct timing_record *timing = ledger->view.timing;
    uint32_t size = ring_size(timing);
    uint32_t place = (uint32_t)(record->seq % size);
    struct packed_slot *slot = back_slot(ledger, RING_FIRST + place);
    uint64_t stamp = slot_stamp(record->seq);
    uint64_t old = slot ? LOAD_RELAXED(slot->stamp) : 0;
    if (UNLIKELY(!slot || old > stamp || !take(hold, slot, old, record->seq)))
        return drop(timing, record);
    if (LIKELY(old >= slot_stamp(LOAD_RELAXED(timing->streamed))) &&
        LIKELY(!LOAD_RELAXED(slot->is_lost)))
        contended_count(&timing->dropped[kind_in(slot)]);
    long bytes = fill(ledger, slot, recording);
    STORE_RELAXED(slot->is_lost, bytes < 0);
    STORE_RELEASE(slot->stamp, stamp);
    if (UNLIKELY(bytes < 0)) return drop(timing, record);
    *forecast = (struct ring_forecast){
        .index = (uint16_t)(RING_FIRST + (UNLIKELY(place + 1 == size) ? 0 : place + 1)),
        .bytes = (uint16_t)bytes};
    return (uint16_t)(RING_FIRST + place);
}

static unsigned least_of(_Atomic uint64_t *lengths) {
    unsigned least = 0;
    for (unsigned i = 1; i < WORST_KEPT; i++)
        if (LOAD_RELAXED(lengths[i]) < LOAD_RELAXED(lengths[least])) least = i;
    return least;
}

/* Gives its slot's index, or NO_SLOT. */
__attribute__((noinline)) static uint16_t put_among_worst(struct time_accounts *accounts,
                                                          const struct recording *recording,
                                                          struct ring_hold *hold) {
    const struct timed_record *record = &recording->record;
    struct ledger *ledger = &accounts->heap->ledger;
    _Atomic uint64_t *lengths = accounts->worst_ns[record->kind];
    uint64_t length = saturating_sum(recording_length_ns(recording), 1);
    for (unsigned tries = 0; tries < TRIES; tries++) {
        unsigned least = least_of(lengths);
        uint64_t floor = LOAD_RELAXED(lengths[least]);
        STORE_RELAXED(accounts->worst_floor_ns[record->kind], floor);
        uint8_t index = (uint8_t)(record->kind * (unsigned)WORST_KEPT + least);
        struct packed_slot *slot = back_slot(ledger, index);
        if (length <= floor || !slot) break;
        uint64_t old = LOAD_RELAXED(slot->stamp);
        if (!take(hold, slot, old, record->seq)) continue;
        bool unchanged = LOAD_RELAXED(lengths[least]) == floor;
        bool filled = unchanged && fill(ledger, slot, recording) >= 0;
        if (filled) STORE_RELAXED(lengths[least], length);
        STORE_RELEASE(slot->stamp, filled ? slot_stamp(record->seq) : old);
        if (unchanged) return filled ? index : NO_SLOT;
    }
    return NO_SLOT;
}

void ring_put(struct time_accounts *accounts, struct recording *recording, struct ring_hold *hold,
              struct ring_forecast *forecast) {
    struct timed_record *record = &recording->record;
    struct ledger *ledger = &accounts->heap->ledger;
    if (UNLIKELY(hold->slot))
        atomic_compare_exchange_strong(&hold->slot->stamp, &(uint64_t){hold->stamp}, 0);
    record->seq = contended_count(&ledger->view.timing->next_seq);
    recording->places.latest = put_in_ring(ledger, recording, hold, forecast);
    recording->places.worst = NO_SLOT;
    uint64_t floor_ns = LOAD_RELAXED(accounts->worst_floor_ns[record->kind]);
    if (UNLIKELY(recording_length_ns(recording) >= floor_ns) &&
        recording->detail.period == PERIOD_STEADY)
        recording->places.worst = put_among_worst(accounts, recording, hold);
    hold->slot = NULL;
}

/* A prefetch never faults, so the slot need not be backed. */
void ring_warm(const struct ledger_view *view, struct ring_forecast *forecast) {
    uint32_t index = forecast->index;
    if (UNLIKELY(!index)) return;
    forecast->index = 0;
    const struct packed_slot *slot = &view->slots[index];
#pragma GCC unroll 5
    for (size_t at = 0; at < offsetof(struct packed_slot, arrays); at += CACHE_LINE)
        __builtin_prefetch((const char *)slot + at, 1);
    for (size_t at = 0; at < forecast->bytes; at += CACHE_LINE)
        __builtin_prefetch(slot->arrays + at, 1);
}

static void amend_slot(struct packed_slot *slot, uint64_t seq, const struct amendment *amendment,
                       struct ring_hold *hold) {
    uint64_t stamp = slot_stamp(seq);
    if (UNLIKELY(LOAD_RELAXED(slot->stamp) != stamp || !take(hold, slot, stamp, seq))) return;
    RECORD_WORD(slot, allocs) += (uint64_t)amendment->allocated[BLOCKS];
    RECORD_WORD(slot, alloc_bytes) += (uint64_t)amendment->allocated[BYTES];
    RECORD_WORD(slot, net_bytes) += (uint64_t)(amendment->net_bytes + amendment->prepared_bytes);
    DETAIL_WORD(slot, net_after_bytes) += (uint64_t)amendment->net_bytes;
    STORE_RELEASE(slot->stamp, stamp);
}

void ring_amend(struct time_accounts *accounts, uint64_t seq, struct ring_places places,
                struct amendment amendment, struct ring_hold *hold) {
    struct packed_slot *slots = accounts->heap->ledger.view.slots;
    if (UNLIKELY(hold->slot)) return;
    if (LIKELY(places.latest != NO_SLOT)) amend_slot(&slots[places.latest], seq, &amendment, hold);
    if (UNLIKELY(places.worst != NO_SLOT)) amend_slot(&slots[places.worst], seq, &amendment, hold);
    hold->slot = NULL;
}
