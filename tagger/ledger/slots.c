#include "tagger/ledger/slots.h"

static bool is_packed(const struct ledger_view *view) {
    return view->header->section_count > SECTION_SLOTS;
}

/* A slot that is not backed reads as empty. */
static uint64_t stamp_at(const struct ledger_view *view, uint32_t index) {
    if (!is_packed(view))
        return index < view_count(view, SECTION_RING) ? LOAD_ACQUIRE(view->ring[index].stamp) : 0;
    return index < view_count(view, SECTION_SLOTS) ? LOAD_ACQUIRE(view->slots[index].stamp) : 0;
}

static bool record_is_sound(const struct timed_record *record) {
    return record->item_count <= RECORD_ITEMS && record->phase_count <= RECORD_PHASES &&
           record->kind < RECORD_KINDS;
}

static bool detail_is_sound(const struct record_detail *detail) {
    return detail->place_count <= RECORD_PLACES && detail->site_count <= RECORD_SITES;
}

static bool copy_unpacked(const struct ledger_view *view, uint32_t index,
                          struct kept_record *copy) {
    copy->record = view->ring[index].record;
    copy->detailed = false;
    if (index < view_count(view, SECTION_DETAILS)) {
        copy->detail = view->details[index];
        copy->detailed =
            copy->detail.stamp == slot_stamp(copy->record.seq) && detail_is_sound(&copy->detail);
    }
    return record_is_sound(&copy->record);
}

/* Gives where the next array begins. */
static const char *unpack_array(void *to, const char *from, size_t count, size_t size) {
    memcpy(to, from, count * size);
    return from + count * size;
}

static bool copy_packed(const struct ledger_view *view, uint32_t index, struct kept_record *copy) {
    const struct packed_slot *slot = &view->slots[index];
    struct timed_record *record = memcpy(&copy->record, slot->record, sizeof slot->record);
    struct record_detail *detail = memcpy(&copy->detail, slot->detail, sizeof slot->detail);
    copy->detailed = true;
    if (LOAD_RELAXED(slot->is_lost) || !record_is_sound(record) || !detail_is_sound(detail))
        return false;
    const char *from = slot->arrays;
    if (packed_bytes(packed_counts_of(record, detail)) > sizeof slot->arrays) {
        uint32_t annex = LOAD_RELAXED(slot->annex);
        if (!annex || annex >= view_count(view, SECTION_ANNEXES)) return false;
        from = view->annexes[annex].arrays;
    }
    memset(record->classes, 0, sizeof record->classes);
    for (unsigned left = detail->classes; left; left &= left - 1)
        from =
            unpack_array(&record->classes[__builtin_ctz(left)], from, 1, sizeof *record->classes);
    from = unpack_array(record->phases, from, record->phase_count, sizeof *record->phases);
    from = unpack_array(record->items, from, record->item_count, sizeof *record->items);
    from = unpack_array(detail->sites, from, detail->site_count, sizeof *detail->sites);
    unpack_array(detail->places, from, detail->place_count, sizeof *detail->places);
    return true;
}

bool slots_copy(const struct ledger_view *view, uint32_t index, struct kept_record *copy) {
    uint64_t stamp = stamp_at(view, index);
    if (!stamp || stamp & SLOT_WRITING) return false;
    if (!(is_packed(view) ? copy_packed : copy_unpacked)(view, index, copy)) return false;
    cpu_order_loads();
    return stamp_at(view, index) == stamp && stamp == slot_stamp(copy->record.seq);
}

enum ring_state slots_find(const struct ledger_view *view, uint64_t seq, struct kept_record *copy) {
    uint32_t index = RING_FIRST + (uint32_t)(seq % ring_size(view->timing));
    if (slots_copy(view, index, copy) && copy->record.seq == seq) return RING_WHOLE;
    uint64_t stamp = stamp_at(view, index);
    bool lost = stamp && stamp == slot_stamp(seq) && is_packed(view) &&
                LOAD_RELAXED(view->slots[index].is_lost);
    return lost || stamp > (slot_stamp(seq) | SLOT_WRITING) ? RING_GONE : RING_COMING;
}
