/* HEAPTAG_STACK_MEMORY, against programs whose totals follow from arithmetic. */
#include "tests/support/harness.h"

#define SMALL_BUDGET LIST("HEAPTAG_STACK_MEMORY=1MB")

static size_t stack_count(void) {
    return json_array_size(
        member(heaptag_json("report", "heaptag.out", "--by", "stack"), "stacks"));
}

Test(budget, a_merge_sort_is_folded_and_keeps_its_tag_and_site) {
    json_t *report = final_report("heap/recursion", "merge_sort", .settings = SMALL_BUDGET);
    assert_tag_allocated(report, "sort", (1 << 15) - 1, 15 << 15);
    assert_number(row(report, "sites", "sort"), "allocs", (1 << 15) - 1);
    assert_limit(report, "recursion_folded");
    assert_no_limit(report, "stacks_shortened");
    cr_assert_lt(stack_count(), 1000);
    assert_contains(run_heaptag("report", "heaptag.out").out, "recursive call once");
}

Test(budget, a_sort_within_the_budget_keeps_every_stack) {
    assert_no_limit(final_snapshot("heap/recursion", "merge_sort"), "recursion_folded");
    /* The marker's stack is the one that is shown. */
    assert_contains(run_heaptag("report", "heaptag.out", "--by", "stack", "--top", "1").out,
                    "32,767 more");
}

Test(budget, a_shortened_stack_keeps_the_tag_of_a_far_caller) {
    json_t *report = final_report("heap/recursion", "many_paths", .settings = SMALL_BUDGET,
                                  .rules = "tag left function left13\ntag right function right13");
    assert_tag_holds(report, "left", 1 << 12, 10 << 12);
    assert_tag_holds(report, "right", 1 << 12, 10 << 12);
    assert_number(row(report, "sites", "level0"), "allocs", 1 << 13);
    assert_limit(report, "stacks_shortened");
    assert_no_limit(report, "recursion_folded");
    cr_assert_lt(stack_count(), 1 << 12);
}
