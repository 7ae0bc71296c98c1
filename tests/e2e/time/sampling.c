/* HEAPTAG_SLOW's signal must go unnoticed. Each scenario checks what its calls return. */
#include "tests/support/harness.h"

#define sampled(scenario) \
    final_report("time/sampled", scenario, .settings = LIST("HEAPTAG_SLOW=1ms"))

Test(sampling, a_blocked_sample_ends_no_wait_and_is_never_seen_pending) {
    assert_limit(sampled("masked_waits"), "slow_unsampled");
}

Test(sampling, no_sleep_or_pause_is_cut_short) {
    sampled("plain_waits");
}

Test(sampling, a_signal_that_the_program_waits_for_is_not_taken_for_a_sample) {
    assert_limit(sampled("awaited_signal"), "slow_unsampled");
}

Test(sampling, a_signal_from_elsewhere_removes_the_handler) {
    assert_limit(sampled("ignored_signal"), "slow_unsampled");
}

Test(sampling, no_signal_stack_is_overrun) {
    sampled("small_signal_stack");
}
