/* Records come out of their slots as they went in, whatever their size. */
#include "tests/support/stopwatches.h"

static struct recording recording;
static struct ring_hold hold;

static void scramble(void *bytes, size_t size, uint64_t *seed) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = (uint8_t)random_below(seed, 256);
}

static void put(void) {
    ring_put(&time_accounts, &recording, &hold, &(struct ring_forecast){0});
}

static void put_with_items(uint16_t count, uint64_t length_ns) {
    recording.record = (struct timed_record){.item_count = count, .elapsed_ns = length_ns};
    put();
}

/* `fullness` is out of 16, at which every array is full. */
static void make_record(uint64_t *seed, uint64_t fullness) {
    struct timed_record *record = &recording.record;
    struct record_detail *detail = &recording.detail;
    scramble(record, sizeof *record, seed);
    scramble(detail, sizeof *detail, seed);
    record->kind %= RECORD_KINDS;
    record->item_count = (uint16_t)(RECORD_ITEMS * fullness * fullness / 256);
    record->phase_count = (uint8_t)(RECORD_PHASES * fullness / 16);
    detail->site_count = (uint8_t)(RECORD_SITES * fullness / 16);
    detail->place_count = (uint8_t)(RECORD_PLACES * fullness / 16);
    detail->classes = 0;
    for (unsigned class = 0; class < RECORD_CLASSES; class ++) {
        if (random_below(seed, 16) < fullness)
            detail->classes |= (uint16_t)(1 << class);
        else
            record->classes[class] = (struct class_total){0};
    }
}

static void assert_kept(uint64_t seq) {
    static struct kept_record kept;
    const struct timed_record *record = &recording.record;
    const struct record_detail *detail = &recording.detail;
    cr_assert_eq(slots_find(&heap.ledger.view, seq, &kept), RING_WHOLE);
    cr_assert(kept.detailed);
    cr_assert_arr_eq(&kept.record, record,
                     offsetof(struct timed_record, phases) +
                         record->phase_count * sizeof *record->phases);
    cr_assert_arr_eq(kept.record.items, record->items, record->item_count * sizeof *record->items);
    cr_assert_arr_eq(&kept.detail, detail,
                     DETAIL_HEAD + detail->site_count * sizeof *detail->sites);
    cr_assert_arr_eq(kept.detail.places, detail->places,
                     detail->place_count * sizeof *detail->places);
}

Test(slots, a_record_of_any_size_reads_as_it_was_put) {
    open_time_accounts((struct time_options){.ring_size = 3});
    uint64_t seed = 1;
    for (uint64_t seq = 0; seq < 500; seq++) {
        make_record(&seed, random_below(&seed, 17));
        put();
        assert_kept(seq);
    }
}

Test(slots, a_slot_takes_one_annex_and_only_once_a_record_needs_it) {
    enum { FITTING = sizeof heap.ledger.view.slots->arrays / sizeof(struct record_item) };
    open_time_accounts((struct time_options){.ring_size = 5});
    recording.detail.period = PERIOD_WARMUP; /* never among the worst */
    for (unsigned i = 0; i < 20; i++) put_with_items(FITTING, 1);
    cr_assert_eq(view_count(&heap.ledger.view, SECTION_ANNEXES), 0);
    for (unsigned i = 0; i < 20; i++) put_with_items(FITTING + i % 2, 1);
    cr_assert_eq(view_count(&heap.ledger.view, SECTION_ANNEXES), 1 + 5);
}

Test(slots, a_record_with_no_room_for_its_annex_is_dropped_and_displaces_none_of_the_worst) {
    open_time_accounts((struct time_options){.ring_size = 100});
    const struct ledger_view *view = &heap.ledger.view;
    heap.ledger.sections[SECTION_ANNEXES].capacity = 0;
    for (unsigned i = 0; i < WORST_KEPT; i++) put_with_items(1, 10);
    put_with_items(RECORD_ITEMS, 99);
    put_with_items(1, 5);
    static struct kept_record kept;
    cr_assert_eq(slots_find(view, WORST_KEPT, &kept), RING_GONE);
    cr_assert_eq(slots_find(view, WORST_KEPT + 1, &kept), RING_WHOLE);
    cr_assert_eq(view->timing->dropped[RECORD_FRAME], 1);
    cr_assert(has_limit("ledger_full"));
    for (uint32_t i = 0; i < WORST_KEPT; i++)
        cr_assert(slots_copy(view, i, &kept) && kept.record.elapsed_ns == 10);
    for (unsigned i = 0; i < 100; i++) put_with_items(1, 5);
    cr_assert_eq(slots_find(view, 100 + WORST_KEPT, &kept), RING_WHOLE);
    cr_assert_eq(view->timing->dropped[RECORD_FRAME], WORST_KEPT + 2);
}
