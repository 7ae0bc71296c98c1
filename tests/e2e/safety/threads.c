/* Counting by thread, and what threads do around allocation. */
#include "tests/support/harness.h"

Test(threads, a_block_stays_with_the_thread_that_allocated_it) {
    json_t *last = final_snapshot("hazards/threads", "handing_over");
    json_t *producer = row(last, "threads", "producer");
    assert_number(producer, "allocs", 100);
    assert_number(producer, "live_bytes", 40 * 1000);
    cr_assert(json_is_true(member(producer, "finished")));
    assert_number(row(last, "threads", "consumer"), "live_bytes", 5);
    assert_number(row(last, "threads", "threads"), "tid",
                  number_at(trace_header(load_only_trace()), "pid"));
}

static void assert_recycling_is_exact(const char *const *settings) {
    json_t *last = final_snapshot("hazards/threads", "recycling", .settings = settings);
    assert_tag_allocated(last, "swapped", 400000, 400000 * 40);
    assert_tag_holds(last, "swapped", 4, 4 * 40);
    /* The marker comes last, and makes the peak. */
    json_int_t live = number_at(last, "live_bytes"), error = number_at(last, "peak_error_bytes");
    assert_between(last, "peak_bytes", live, live + error);
}

Test(threads, addresses_recycled_between_threads_are_counted_exactly) {
    assert_recycling_is_exact(NULL);
    assert_recycling_is_exact(LIST(with_jemalloc()));
}

Test(threads, a_thread_goes_by_its_current_name) {
    final_snapshot("hazards/threads", "renaming");
    json_t *snapshot = snapshot_labelled(load_only_trace(), "renamed");
    assert_number(row(snapshot, "threads", "by prctl"), "live_bytes", 11);
    assert_number(row(snapshot, "threads", "by another"), "live_bytes", 22);
}

Test(threads, finished_threads_fold_by_name) {
    json_t *last = final_snapshot("hazards/threads", "many_brief");
    assert_tag_holds(last, "brief", 2000, 2000 * 10);
    cr_assert_eq(column_sum(last, "threads", "count"), 2000 + 1);
    cr_assert_lt(json_array_size(member(last, "threads")), 300);
}

Test(threads, heaptag_is_no_cancellation_point) {
    assert_tag_holds(final_snapshot("hazards/threads", "pending_cancellation",
                                    .rules = "tag read-symbols function none"),
                     "cancelled", 1, 100);
}

Test(threads, tls_destructors_may_allocate_in_every_round) {
    json_t *last = final_snapshot("hazards/threads", "tls_destructors");
    assert_tag_allocated(last, "destructor", 10 * 4, 10 * 4 * 100);
    assert_tag_holds(last, "destructor", 10, 10 * 100);
    cr_assert_eq(column_sum(last, "threads", "count"), 10 + 1);
}

static void assert_churned_ten(const char *scenario) {
    assert_tag_allocated(final_snapshot("hazards/threads", scenario), "churn", 10, 640);
}

Test(threads, pthread_getattr_np_may_be_the_first_call) {
    assert_churned_ten("attributes_first");
}

Test(threads, sixteen_kilobytes_of_stack_are_enough) {
    assert_churned_ten("smallest_stack");
}

Test(threads, a_program_can_still_enter_a_user_namespace) {
    assert_churned_ten("user_namespace");
}

Test(threads, threads_may_still_be_allocating_at_exit) {
    for (int i = 0; i < 5; i++) final_snapshot("hazards/threads", "busy_at_exit");
}
