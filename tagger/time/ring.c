#include "tagger/time/ring.h"

#include <string.h>

enum { WRITING = 1, TRIES = 1000, WARMED_AT_ONCE = 8 };

static uint64_t stamp_of(uint64_t seq) {
    return (seq + 1) << 1;
}

static bool take(struct ring_hold *hold, struct record_slot *slot, uint64_t old, uint64_t seq) {
    *hold = (struct ring_hold){slot, stamp_of(seq) | WRITING};
    return !(old & WRITING) && atomic_compare_exchange_strong(&slot->stamp, &old, hold->stamp);
}

/* `old` was the slot's stamp. An empty slot may hold part of a record. */
static void fill(struct record_slot *slot, uint64_t old, const struct timed_record *record) {
    struct timed_record *to = &slot->record;
    if (!old || record_has_calls(record) || record_has_calls(to))
        memcpy(to->classes, record->classes, sizeof to->classes);
    memcpy(to, record, offsetof(struct timed_record, classes));
    for (unsigned i = 0; i < record->phase_count; i++) to->phases[i] = record->phases[i];
    if (record->item_count)
        memcpy(to->items, record->items, record->item_count * sizeof *to->items);
}

/* By the time its turn comes again, a slot has left the cache and its page the TLB. Misses that are
 * taken together overlap, so slots are fetched in batches, and expected to get records of the shape
 * of this one. A prefetch never faults, so they need not be backed. */
ALWAYS_INLINE void warm(const struct record_slot *slots, uint32_t count,
                        const struct timed_record *like) {
    size_t end = record_has_calls(like) ? offsetof(struct record_slot, record.phases)
                                        : offsetof(struct record_slot, record.classes);
    for (size_t at = 0; at < end; at += CACHE_LINE)
        for (uint32_t i = 0; i < count; i++) __builtin_prefetch((const char *)&slots[i] + at, 1);
    for (uint32_t i = 0; like->phase_count && i < count; i++)
        __builtin_prefetch(slots[i].record.phases, 1);
    for (uint32_t i = 0; like->item_count && i < count; i++)
        __builtin_prefetch(slots[i].record.items, 1);
}

static bool back(struct ledger *ledger, enum section section, uint32_t index) {
    _Atomic uint32_t *count = &ledger->view.header->sections[section].count;
    uint32_t seen = LOAD_ACQUIRE(*count);
    if (seen <= index && !ledger_reach(ledger, section, index + 1)) return false;
    while (seen <= index && !atomic_compare_exchange_weak(count, &seen, index + 1)) {
    }
    return true;
}

static struct record_slot *back_slot(struct ledger *ledger, uint32_t index) {
    return back(ledger, SECTION_DETAILS, index) && back(ledger, SECTION_RING, index)
               ? &ledger->view.ring[index]
               : NULL;
}

static void fill_detail(const struct ledger *ledger, const struct record_slot *slot,
                        const struct record_detail *detail) {
    struct record_detail *to = &ledger->view.details[slot - ledger->view.ring];
    memcpy(to, detail, offsetof(struct record_detail, sites));
    for (unsigned i = 0; i < detail->site_count; i++) to->sites[i] = detail->sites[i];
    for (unsigned i = 0; i < detail->place_count; i++) to->places[i] = detail->places[i];
}

/* A slot that a later record has, or that a writer a whole lap behind is still filling, is left. */
static void put_in_ring(struct ledger *ledger, const struct recording *recording,
                        struct ring_hold *hold) {
    const struct timed_record *record = &recording->record;
    struct timing_record *timing = ledger->view.timing;
    uint32_t size = ring_size(timing);
    uint32_t place = (uint32_t)(record->seq % size);
    struct record_slot *slot = back_slot(ledger, RING_FIRST + place);
    uint64_t stamp = stamp_of(record->seq);
    uint64_t old = slot ? LOAD_RELAXED(slot->stamp) : 0;
    if (!slot || old > stamp || !take(hold, slot, old, record->seq)) {
        atomic_fetch_add(&timing->dropped[record->kind], 1);
        return;
    }
    if (old >= stamp_of(LOAD_RELAXED(timing->streamed)))
        atomic_fetch_add(&timing->dropped[slot->record.kind % RECORD_KINDS], 1);
    fill(slot, old, record);
    fill_detail(ledger, slot, &recording->detail);
    STORE_RELEASE(slot->stamp, stamp);
    uint32_t next = place + 1 < size ? place + 1 : 0;
    __builtin_prefetch(&ledger->view.details[RING_FIRST + next], 1);
    if (next % WARMED_AT_ONCE == 0)
        warm(&ledger->view.ring[RING_FIRST + next], (uint32_t)smaller(size - next, WARMED_AT_ONCE),
             record);
}

static unsigned least_of(_Atomic uint64_t *lengths) {
    unsigned least = 0;
    for (unsigned i = 1; i < WORST_KEPT; i++)
        if (LOAD_RELAXED(lengths[i]) < LOAD_RELAXED(lengths[least])) least = i;
    return least;
}

static void put_among_worst(struct time_accounts *accounts, const struct recording *recording,
                            struct ring_hold *hold) {
    const struct timed_record *record = &recording->record;
    _Atomic uint64_t *lengths = accounts->worst_ns[record->kind];
    uint64_t length = saturating_sum(recording_length_ns(recording), 1);
    for (unsigned tries = 0; tries < TRIES; tries++) {
        unsigned least = least_of(lengths);
        uint64_t floor = LOAD_RELAXED(lengths[least]);
        STORE_RELAXED(accounts->worst_floor_ns[record->kind], floor);
        struct record_slot *slot =
            back_slot(&accounts->heap->ledger, (uint32_t)record->kind * WORST_KEPT + least);
        if (length <= floor || !slot) return;
        uint64_t old = LOAD_RELAXED(slot->stamp);
        if (!take(hold, slot, old, record->seq)) continue;
        bool unchanged = LOAD_RELAXED(lengths[least]) == floor;
        if (unchanged) {
            STORE_RELAXED(lengths[least], length);
            fill(slot, old, record);
            fill_detail(&accounts->heap->ledger, slot, &recording->detail);
        }
        STORE_RELEASE(slot->stamp, unchanged ? stamp_of(record->seq) : old);
        if (unchanged) return;
    }
}

void ring_put(struct time_accounts *accounts, struct recording *recording, struct ring_hold *hold) {
    struct timed_record *record = &recording->record;
    struct ledger *ledger = &accounts->heap->ledger;
    if (UNLIKELY(hold->slot))
        atomic_compare_exchange_strong(&hold->slot->stamp, &(uint64_t){hold->stamp}, 0);
    record->seq = atomic_fetch_add(&ledger->view.timing->next_seq, 1);
    recording->detail.stamp = stamp_of(record->seq);
    put_in_ring(ledger, recording, hold);
    if (recording->detail.period == PERIOD_STEADY &&
        recording_length_ns(recording) >= LOAD_RELAXED(accounts->worst_floor_ns[record->kind]))
        put_among_worst(accounts, recording, hold);
    hold->slot = NULL;
}

static void amend(struct ledger *ledger, uint32_t index, uint64_t seq,
                  const struct amendment *amendment, struct ring_hold *hold) {
    if (index >= view_count(&ledger->view, SECTION_RING)) return;
    struct record_slot *slot = &ledger->view.ring[index];
    if (LOAD_RELAXED(slot->stamp) != stamp_of(seq) || !take(hold, slot, stamp_of(seq), seq)) return;
    slot->record.allocs += (uint64_t)amendment->allocated[BLOCKS];
    slot->record.alloc_bytes += (uint64_t)amendment->allocated[BYTES];
    slot->record.net_bytes += amendment->net_bytes;
    ledger->view.details[index].net_after_bytes += amendment->net_bytes;
    STORE_RELEASE(slot->stamp, stamp_of(seq));
}

void ring_amend(struct time_accounts *accounts, uint64_t seq, struct amendment amendment,
                struct ring_hold *hold) {
    struct ledger *ledger = &accounts->heap->ledger;
    if (hold->slot) return;
    amend(ledger, ring_index(ledger->view.timing, seq), seq, &amendment, hold);
    for (uint32_t i = 0; i < WORST_KEPT; i++)
        amend(ledger, RECORD_REQUEST * WORST_KEPT + i, seq, &amendment, hold);
    hold->slot = NULL;
}

bool ring_get_slot(const struct ledger_view *view, uint32_t index, struct timed_record *copy) {
    if (index >= view_count(view, SECTION_RING)) return false;
    const struct record_slot *slot = &view->ring[index];
    uint64_t stamp = LOAD_ACQUIRE(slot->stamp);
    if (!stamp || stamp & WRITING) return false;
    memcpy(copy, &slot->record, offsetof(struct timed_record, items));
    if (copy->item_count > RECORD_ITEMS || copy->phase_count > RECORD_PHASES ||
        copy->kind >= RECORD_KINDS)
        return false;
    memcpy(copy->items, slot->record.items, copy->item_count * sizeof *copy->items);
    cpu_order_loads();
    return LOAD_ACQUIRE(slot->stamp) == stamp && stamp == stamp_of(copy->seq);
}

enum ring_state ring_get(const struct ledger_view *view, uint64_t seq, struct timed_record *copy) {
    uint32_t index = ring_index(view->timing, seq);
    if (ring_get_slot(view, index, copy) && copy->seq == seq) return RING_WHOLE;
    bool later = index < view_count(view, SECTION_RING) &&
                 LOAD_RELAXED(view->ring[index].stamp) > (stamp_of(seq) | WRITING);
    return later ? RING_GONE : RING_COMING;
}

enum ring_state ring_get_detail(const struct ledger_view *view, uint32_t index, uint64_t seq,
                                struct record_detail *copy) {
    if (index >= view_count(view, SECTION_DETAILS)) return RING_COMING;
    memcpy(copy, &view->details[index], sizeof *copy);
    cpu_order_loads();
    if (LOAD_ACQUIRE(view->ring[index].stamp) != stamp_of(seq)) return RING_GONE;
    bool sound = copy->stamp == stamp_of(seq) && copy->place_count <= RECORD_PLACES &&
                 copy->site_count <= RECORD_SITES;
    return sound ? RING_WHOLE : RING_COMING;
}
