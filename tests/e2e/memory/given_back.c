/* heaptag's own memory after a spike. The kernel's count of resident pages is the judge. */
#include "tests/support/harness.h"

static json_t *after_spike(const char *scenario) {
    json_t *last = final_snapshot("heap/spike", scenario);
    assert_tag_allocated(last, "burst", 96 << 10, 1000 * (96 << 10));
    assert_tag_holds(last, "burst", 0, 0);
    assert_no_limit(last, "missed_free");
    return last;
}

Test(given_back, the_block_map_shrinks_with_the_heap) {
    const char *const scenarios[] = {"in_order", "scattered", "beside_idle_and_dead_threads"};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        json_t *last = after_spike(scenarios[i]);
        json_t *high = snapshot_labelled(load_only_trace(), "high");
        json_int_t before = number_at(high, "own_bytes");
        assert_between(last, "own_bytes", 1, before - (10 << 20));
    }
}

Test(given_back, threads_that_allocate_meanwhile_lose_no_block) {
    assert_tag_holds(after_spike("beside_busy_threads"), "churn", 0, 0);
}
