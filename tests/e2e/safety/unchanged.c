/* A program sees its own state as it would natively. */
#include <stdlib.h>

#include "tests/support/harness.h"

static void assert_sees_no_change(const char *scenario) {
    assert_tag_holds(final_snapshot("hazards/observer", scenario), "spread", 100, 1000);
}

Test(unchanged, descriptor_numbers) {
    assert_sees_no_change("descriptors");
}

Test(unchanged, thread_count) {
    assert_sees_no_change("thread_count");
}

Test(unchanged, signal_dispositions_and_mask) {
    assert_sees_no_change("signal_state");
}

Test(unchanged, floating_point_traps_flags_and_rounding) {
    assert_sees_no_change("floating_point");
}

Test(unchanged, symbol_look_up) {
    assert_sees_no_change("symbols");
    final_snapshot("hazards/observer", "symbols", .settings = LIST(with_jemalloc()));
}

Test(unchanged, environment_but_for_heaptags_own_variables) {
    final_snapshot("hazards/observer", "environment");
}

Test(unchanged, error_number) {
    assert_number(row(final_snapshot("hazards/observer", "error_number"), "tags", "errno"),
                  "allocs", 11);
}

Test(unchanged, wrappers_take_under_a_kilobyte_of_the_callers_stack) {
    const char *program = fixture("hazards/unwinding");
    write_file("my.rules", "tag measured function use_wrappers");
    struct outcome native = run(program, "stack_use");
    struct outcome preloaded = run_with(.argv = LIST(program, "stack_use"), .preload = true,
                                        .settings = LIST("HEAPTAG_RULES=my.rules"));
    assert_succeeded(native);
    assert_succeeded(preloaded);
    long added = strtol(preloaded.out, NULL, 10) - strtol(native.out, NULL, 10);
    cr_assert_lt(added, 1024, "the wrappers took %ld bytes", added);
    assert_number(row(finished_snapshot(preloaded.pid), "tags", "measured"), "allocs", 4);
}

static void assert_descriptors_left_alone(const char *scenario) {
    final_snapshot("hazards/descriptors", scenario);
    assert_tag_holds(snapshot_labelled(load_only_trace(), "taken over"), "spread", 100, 1000);
}

Test(unchanged, files_on_descriptors_that_were_closed_and_reused) {
    assert_descriptors_left_alone("close_and_reuse");
}

Test(unchanged, files_put_over_every_open_descriptor) {
    assert_descriptors_left_alone("replace_every_one");
}

Test(unchanged, a_closed_standard_input_stays_free) {
    assert_descriptors_left_alone("close_standard_input");
}
