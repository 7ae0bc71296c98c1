/* The cheaper modes of HEAPTAG_STACKS, held against full runs of the same programs. */
#include <string.h>

#include "tests/support/harness.h"

static const char job[] =
    "[range(20000) | {key: \"k\\(. % 50)\", v: [.]}] | group_by(.key) | tojson | length";

static json_t *report_of_jq(const char *const *settings) {
    struct outcome outcome = run_with(.argv = LIST(needs_program("jq"), "-n", job),
                                      .settings = settings, .preload = true);
    assert_succeeded(outcome);
    return heaptag_json("report", trace_path_of(outcome.pid), "--by", "stack");
}

Test(modes, caller_keeps_tags_threads_and_totals_exact) {
    json_t *full = report_of_jq(LIST("HEAPTAG_STACKS=full"));
    json_t *caller = report_of_jq(LIST("HEAPTAG_STACKS=caller"));
    cr_assert(json_equal(member(full, "heap"), member(caller, "heap")));
    cr_assert(json_equal(member(full, "tags"), member(caller, "tags")));
    cr_assert_lt(json_array_size(member(caller, "stacks")),
                 json_array_size(member(full, "stacks")) / 4);
    assert_limit(caller, "caller_only");
}

Test(modes, caller_finds_the_same_sites_from_any_depth) {
    json_t *full = final_report("heap/recursion", "every_depth");
    json_t *caller =
        final_report("heap/recursion", "every_depth", .settings = LIST("HEAPTAG_STACKS=caller"));
    json_int_t once = number_at(row(full, "sites", "ask_again"), "allocs");
    cr_assert_geq(once, 200);
    assert_number(row(caller, "sites", "ask_again"), "allocs", once);
    assert_number(row(caller, "sites", "ask"), "allocs", 2 * once);
}

Test(modes, caller_names_the_rules_that_need_stacks) {
    json_t *last =
        final_snapshot("heap/counting", "peak", .settings = LIST("HEAPTAG_STACKS=caller"),
                       .rules = "tag outer function main\ntag mine thread count*");
    assert_string(row(last, "limits", "rule_needs_stacks"), "text",
                  "tag outer function main: without full stacks it sees only the calling site");
}

static void assert_within_its_error(json_t *estimate, json_t *truth, const char *key,
                                    const char *error) {
    json_int_t margin = number_at(estimate, error);
    assert_between(estimate, key, number_at(truth, key) - margin, number_at(truth, key) + margin);
    assert_between(estimate, error, 1, number_at(truth, key) / 8);
}

static void assert_sampling_agrees(const char *allocator) {
    json_t *full = member(report_of_jq(LIST("HEAPTAG_STACKS=full", allocator)), "heap");
    json_t *report = report_of_jq(LIST("HEAPTAG_STACKS=sampled", "HEAPTAG_SAMPLE_BYTES=4 KB",
                                       "HEAPTAG_SAMPLE_SEED=1", allocator));
    json_t *sampled = member(report, "heap");
    assert_within_its_error(sampled, full, "alloc_bytes", "alloc_error_bytes");
    assert_within_its_error(sampled, full, "peak_bytes", "peak_error_bytes");
    assert_between(sampled, "allocs", number_at(full, "allocs") * 85 / 100,
                   number_at(full, "allocs") * 115 / 100);
    assert_between(sampled, "live_bytes", 0,
                   number_at(full, "live_bytes") + number_at(sampled, "live_error_bytes"));
    assert_limit(report, "sampled");
    assert_no_limit(report, "missed_free");
}

Test(modes, sampled_figures_lie_within_their_error_of_a_full_run) {
    assert_sampling_agrees(NULL);
    assert_sampling_agrees(with_jemalloc());
}

Test(modes, sampled_counts_large_blocks_exactly_and_says_that_it_estimates) {
    json_t *last =
        final_snapshot("heap/counting", "peak", .settings = LIST("HEAPTAG_STACKS=sampled"));
    assert_number(last, "peak_bytes", 50 << 20);
    struct outcome report = run_heaptag("report", "heaptag.out");
    cr_assert(strstr(report.out, "estimated heap peak 50.0 MB") && strstr(report.out, "+/-"), "%s",
              report.out);
}

Test(modes, a_constructors_stack_is_whole) {
    assert_succeeded(run_preloaded(needs_program("redis-check-rdb"), "--version"));
    assert_no_limit(last_snapshot(load_only_trace()), "stack_unknown");
}
