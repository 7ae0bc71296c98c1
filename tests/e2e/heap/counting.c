/* The figures of tests/fixtures/heap/counting.c, by arithmetic. */
#include "tests/support/harness.h"

enum { MIB = 1 << 20 };

Test(counting, nothing_of_heaptags_own_is_counted) {
    json_t *last =
        final_snapshot("heap/counting", "only_the_marker", .rules = "tag none function x*");
    assert_number(last, "allocs", 1);
    assert_number(last, "alloc_bytes", MARKER_BYTES);
    assert_number(last, "peak_bytes", MARKER_BYTES);
    assert_number(last, "peak_error_bytes", 0);
}

Test(counting, null_is_no_block_but_zero_bytes_is) {
    json_t *last = final_snapshot("heap/counting", "null_and_zero");
    assert_tag_allocated(last, "zero", 2, 0);
    assert_tag_holds(last, "zero", 1, 0);
    assert_tag_holds(last, "resized to zero", 0, 0);
}

static void assert_refusals_count_nothing(const char *const *settings) {
    json_t *last = final_snapshot("heap/counting", "refusals", .settings = settings);
    assert_tag_holds(snapshot_labelled(load_only_trace(), "refused"), "survivor", 1, 100);
    assert_tag_allocated(last, "survivor", 1, 100);
    assert_tag_holds(last, "survivor", 0, 0);
    assert_tag_unused(last, "refused");
}

Test(counting, a_refused_call_counts_nothing_and_keeps_the_old_block) {
    assert_refusals_count_nothing(NULL);
    assert_refusals_count_nothing(LIST(with_jemalloc()));
}

Test(counting, realloc_moves_a_block_to_the_current_tag) {
    json_t *last = final_snapshot("heap/counting", "resizing");
    assert_tag_holds(last, "first", 0, 0);
    assert_tag_allocated(last, "second", 2, 50 + MIB);
    assert_tag_holds(last, "second", 1, MIB);
}

Test(counting, the_peak_keeps_what_each_tag_held_then) {
    json_t *last = final_snapshot("heap/counting", "peak");
    assert_number(last, "peak_bytes", 50 * MIB);
    assert_number(row(last, "tags", "early"), "at_peak_bytes", 0);
    assert_number(row(last, "tags", "steady"), "at_peak_bytes", 20 * MIB);
    assert_number(row(last, "tags", "spike"), "at_peak_bytes", 30 * MIB);
    assert_number(row(last, "tags", "marker"), "at_peak_bytes", 0);
    assert_number(row(last, "threads", "counting"), "at_peak_bytes", 50 * MIB);
}

Test(counting, a_block_freed_before_the_next_is_temporary) {
    json_t *last = final_snapshot("heap/counting", "temporaries");
    assert_number(row(last, "tags", "churn"), "temporary", 100);
    assert_number(row(last, "tags", "inner"), "temporary", 1);
    assert_number(row(last, "tags", "outlived another"), "temporary", 0);
    assert_number(last, "temporary", 101);
}

static json_int_t allocations_up_to(json_t *snapshot, json_int_t bytes) {
    json_t *sizes = member(snapshot, "sizes");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (number_at(json_array_get(sizes, i), "up_to_bytes") == bytes)
            return number_at(json_array_get(sizes, i), "allocs");
    return 0;
}

Test(counting, sizes_fall_into_powers_of_two) {
    json_t *last = final_snapshot("heap/counting", "sizes");
    cr_assert_eq(allocations_up_to(last, 1023), 3);
    cr_assert_eq(allocations_up_to(last, 2047), 5 + 7);
    cr_assert_eq(allocations_up_to(last, 8 * MIB - 1), 1);
    assert_number(last, "allocs", column_sum(last, "sizes", "allocs"));
}

Test(counting, a_block_of_eight_gigabytes) {
    needs_hardware(can_run("heap/counting", "beyond_32_bits"), "8 GB of memory");
    json_t *last = final_snapshot("heap/counting", "beyond_32_bits");
    assert_tag_holds(snapshot_labelled(load_only_trace(), "held"), "huge", 1, (8LL << 30) + 1);
    assert_tag_holds(last, "huge", 0, 0);
}

Test(counting, an_unknown_pointer_is_harmless_and_a_missed_free_is_settled) {
    json_t *last = final_snapshot("heap/counting", "unseen_calls");
    assert_tag_holds(last, "freed unseen", 0, 0);
    assert_number(last, "live_bytes", 100 + MARKER_BYTES);
}

Test(counting, mappings_stay_out_of_the_heap) {
    json_t *last = final_snapshot("heap/counting", "unmapping_the_middle");
    assert_number(last, "alloc_bytes", MIB / 2 + MARKER_BYTES);
    assert_number(last, "live_bytes", MARKER_BYTES);
}
