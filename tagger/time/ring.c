#include "tagger/time/ring.h"

#include "tagger/base/contended.h"

#include <string.h>

enum { WRITING = 1, TRIES = 1000, NO_SLOT = UINT16_MAX };
_Static_assert(RING_FIRST + RING_MAX <= NO_SLOT, "every index fits");

static uint64_t stamp_of(uint64_t seq) {
    return (seq + 1) << 1;
}

static bool take(struct ring_hold *hold, struct record_slot *slot, uint64_t old, uint64_t seq) {
    *hold = (struct ring_hold){slot, stamp_of(seq) | WRITING};
    return LIKELY(!(old & WRITING)) && LIKELY(contended_replace(&slot->stamp, old, hold->stamp));
}

/* `old` was the slot's stamp. An empty slot may hold part of a record. Most totals by class are
 * zero in both records, and need not be touched. */
ALWAYS_INLINE void fill(const struct ledger *ledger, uint32_t index, uint64_t old,
                        const struct recording *recording) {
    const struct timed_record *record = &recording->record;
    struct timed_record *to = &ledger->view.ring[index].record;
    struct record_detail *detail = &ledger->view.details[index];
    unsigned classes =
        LIKELY(old) ? recording->classes | detail->classes : (1U << RECORD_CLASSES) - 1;
    for (; classes; classes &= classes - 1)
        to->classes[__builtin_ctz(classes)] = record->classes[__builtin_ctz(classes)];
    memcpy(to, record, offsetof(struct timed_record, classes));
    for (unsigned i = 0; UNLIKELY(i < record->phase_count); i++) to->phases[i] = record->phases[i];
    for (unsigned i = 0; i < record->item_count; i++) to->items[i] = record->items[i];
    memcpy(detail, &recording->detail, offsetof(struct record_detail, sites));
    detail->classes = recording->classes;
    for (unsigned i = 0; i < recording->detail.site_count; i++)
        detail->sites[i] = recording->detail.sites[i];
    for (unsigned i = 0; UNLIKELY(i < recording->detail.place_count); i++)
        detail->places[i] = recording->detail.places[i];
}

__attribute__((noinline)) static bool back(struct ledger *ledger, enum section section,
                                           uint32_t index) {
    _Atomic uint32_t *count = &ledger->view.header->sections[section].count;
    uint32_t seen = LOAD_ACQUIRE(*count);
    if (seen <= index && !ledger_reach(ledger, section, index + 1)) return false;
    while (seen <= index && !atomic_compare_exchange_weak(count, &seen, index + 1)) {
    }
    return true;
}

/* The details are backed first, so the ring's count holds for both. */
ALWAYS_INLINE struct record_slot *back_slot(struct ledger *ledger, uint32_t index) {
    bool backed = LIKELY(index < LOAD_ACQUIRE(ledger->view.header->sections[SECTION_RING].count)) ||
                  (back(ledger, SECTION_DETAILS, index) && back(ledger, SECTION_RING, index));
    return backed ? &ledger->view.ring[index] : NULL;
}

/* A slot that a later record has, or that a writer a whole lap behind is still filling, is left.
 * Gives the slot's index, or NO_SLOT. */
static uint16_t put_in_ring(struct ledger *ledger, const struct recording *recording,
                            struct ring_hold *hold, struct ring_forecast *forecast) {
    const struct timed_record *record = &recording->record;
    struct timing_record *timing = ledger->view.timing;
    uint32_t size = ring_size(timing);
    uint32_t place = (uint32_t)(record->seq % size);
    struct record_slot *slot = back_slot(ledger, RING_FIRST + place);
    uint64_t stamp = stamp_of(record->seq);
    uint64_t old = slot ? LOAD_RELAXED(slot->stamp) : 0;
    if (UNLIKELY(!slot || old > stamp || !take(hold, slot, old, record->seq))) {
        atomic_fetch_add(&timing->dropped[record->kind], 1);
        return NO_SLOT;
    }
    if (LIKELY(old >= stamp_of(LOAD_RELAXED(timing->streamed))))
        contended_count(&timing->dropped[slot->record.kind % RECORD_KINDS]);
    *forecast = (struct ring_forecast){
        .index = (uint16_t)(RING_FIRST + (UNLIKELY(place + 1 == size) ? 0 : place + 1)),
        .classes = recording->classes,
        .has_phases = record->phase_count,
        .has_items = record->item_count};
    fill(ledger, RING_FIRST + place, old, recording);
    STORE_RELEASE(slot->stamp, stamp);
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
    _Atomic uint64_t *lengths = accounts->worst_ns[record->kind];
    uint64_t length = saturating_sum(recording_length_ns(recording), 1);
    for (unsigned tries = 0; tries < TRIES; tries++) {
        unsigned least = least_of(lengths);
        uint64_t floor = LOAD_RELAXED(lengths[least]);
        STORE_RELAXED(accounts->worst_floor_ns[record->kind], floor);
        uint8_t index = (uint8_t)(record->kind * (unsigned)WORST_KEPT + least);
        struct record_slot *slot = back_slot(&accounts->heap->ledger, index);
        if (length <= floor || !slot) break;
        uint64_t old = LOAD_RELAXED(slot->stamp);
        if (!take(hold, slot, old, record->seq)) continue;
        bool unchanged = LOAD_RELAXED(lengths[least]) == floor;
        if (unchanged) {
            STORE_RELAXED(lengths[least], length);
            fill(&accounts->heap->ledger, index, old, recording);
        }
        STORE_RELEASE(slot->stamp, unchanged ? stamp_of(record->seq) : old);
        if (unchanged) return index;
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
    recording->detail.stamp = stamp_of(record->seq);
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
    enum { ITEMS_WARMED = 8 };
    uint32_t index = forecast->index;
    if (UNLIKELY(!index)) return;
    forecast->index = 0;
    const struct record_slot *slot = &view->ring[index];
    const struct timed_record *record = &slot->record;
#pragma GCC unroll 4
    for (size_t at = 0; at < offsetof(struct record_slot, record.classes); at += CACHE_LINE)
        __builtin_prefetch((const char *)slot + at, 1);
    __builtin_prefetch(&view->details[index], 1);
    __builtin_prefetch(view->details[index].sites, 1);
    for (unsigned classes = forecast->classes; classes; classes &= classes - 1) {
        __builtin_prefetch(&record->classes[__builtin_ctz(classes)], 1);
        __builtin_prefetch(&record->classes[__builtin_ctz(classes)].bytes, 1);
    }
    if (UNLIKELY(forecast->has_phases)) __builtin_prefetch(record->phases, 1);
    if (UNLIKELY(!forecast->has_items)) return;
#pragma GCC unroll 4
    for (unsigned i = 0; i < ITEMS_WARMED; i += CACHE_LINE / sizeof *record->items)
        __builtin_prefetch(&record->items[i], 1);
}

static void amend_slot(struct ledger *ledger, uint32_t index, uint64_t seq,
                       const struct amendment *amendment, struct ring_hold *hold) {
    struct record_slot *slot = &ledger->view.ring[index];
    if (UNLIKELY(LOAD_RELAXED(slot->stamp) != stamp_of(seq) ||
                 !take(hold, slot, stamp_of(seq), seq)))
        return;
    slot->record.allocs += (uint64_t)amendment->allocated[BLOCKS];
    slot->record.alloc_bytes += (uint64_t)amendment->allocated[BYTES];
    slot->record.net_bytes += amendment->net_bytes + amendment->prepared_bytes;
    ledger->view.details[index].net_after_bytes += amendment->net_bytes;
    STORE_RELEASE(slot->stamp, stamp_of(seq));
}

void ring_amend(struct time_accounts *accounts, uint64_t seq, struct ring_places places,
                struct amendment amendment, struct ring_hold *hold) {
    struct ledger *ledger = &accounts->heap->ledger;
    if (UNLIKELY(hold->slot)) return;
    if (LIKELY(places.latest != NO_SLOT)) amend_slot(ledger, places.latest, seq, &amendment, hold);
    if (UNLIKELY(places.worst != NO_SLOT)) amend_slot(ledger, places.worst, seq, &amendment, hold);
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
