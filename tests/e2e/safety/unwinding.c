/* Awkward stacks. A rule on an outer function shows that a walk got through to it. */
#include "tests/support/harness.h"

static json_t *assert_reaches(const char *scenario, const char *function, int blocks) {
    json_t *last = final_snapshot("hazards/unwinding", scenario,
                                  .rules = text("tag reached function %s", function));
    assert_tag_holds(last, "reached", blocks, blocks * 100);
    return last;
}

Test(unwinding, code_with_no_unwind_info_ends_the_stack) {
    assert_limit(assert_reaches("junk_frame_pointers", "leaf", 4), "stack_unknown");
}

static void assert_whole_stack(const char *variant, bool by_frame_pointers) {
    assert_succeeded(run_preloaded(fixture(text("hazards/tables-%s", variant))));
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "folded").out,
                    ";main;start_game;load_world 70001\n");
    json_t *report = heaptag_json("report", "heaptag.out", "--by", "stack");
    json_t *stack = json_array_get(member(report, "stacks"), 0);
    cr_assert_eq(json_is_true(json_object_get(stack, "frame_pointers")), by_frame_pointers);
    cr_assert_eq(find_row(report, "limits", "frame_pointers") != NULL, by_frame_pointers);
    assert_no_limit(report, "stack_unknown");
}

Test(unwinding, by_debug_frame) {
    assert_whole_stack("debug-frame", false);
}

Test(unwinding, by_eh_frame_with_no_index) {
    assert_whole_stack("unindexed", false);
}

Test(unwinding, by_frame_pointers_and_marked_so) {
    assert_whole_stack("only-framed", true);
}

Test(unwinding, an_outer_functions_frame_pointer_is_not_followed) {
    json_t *last = assert_reaches("borrowed_frame_pointer", "leaf", 1);
    assert_limit(last, "stack_unknown");
    assert_no_limit(last, "frame_pointers");
}

Test(unwinding, unwind_info_that_points_at_junk_is_harmless) {
    assert_reaches("false_unwind_info", "leaf", 4);
}

Test(unwinding, jit_frames_registered_or_not) {
    assert_limit(assert_reaches("jit", "leaf", 1), "stack_unknown");
    assert_reaches("registered_jit", "leaf", 1);
}

Test(unwinding, coroutines_on_one_page_stacks_that_vanish) {
    assert_reaches("coroutines", "leaf", 10);
}

Test(unwinding, through_a_signal_frame) {
    assert_reaches("signal_frame", "outer_raise", 1);
}

Test(unwinding, from_an_alternate_stack) {
    assert_reaches("alternate_stack", "outer_raise", 1);
}

Test(unwinding, through_400_calls) {
    assert_no_limit(assert_reaches("outer_recursion", "outer_recursion", 1), "stack_cut");
}

Test(unwinding, ten_thousand_calls_are_cut_and_reported) {
    assert_limit(assert_reaches("bottomless_recursion", "leaf", 1), "stack_cut");
}

Test(unwinding, through_realigned_frames_of_varying_size) {
    assert_reaches("outer_variable_frames", "outer_variable_frames", 10);
}

Test(unwinding, twin_stacks_stay_apart_after_longjmp) {
    assert_reaches("long_jumps", "outer_jumper", 10);
}

Test(unwinding, destructors_allocate_while_an_exception_passes) {
    assert_tag_holds(final_snapshot("heap/operators", "exceptions"), "destructor", 500, 5000);
}

Test(unwinding, nothing_beyond_a_hand_made_stack_is_read_once_it_has_gone) {
    for (const char *const *scenario =
             LIST("planted_return_address", "no_return_address", "below_a_thread_with_no_guard");
         *scenario; scenario++)
        assert_tag_holds(
            final_snapshot("hazards/coroutines", *scenario, .rules = "tag reached function body"),
            "reached", 10, 1000);
}
