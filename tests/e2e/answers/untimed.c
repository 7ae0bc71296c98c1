/* Calls that were counted but not timed have no time in any answer, rather than a time of 0. */
#include <signal.h>

#include "tests/e2e/answers/check.h"

#define LOOK_UPS fixture("answers/look_ups")

TestSuite(untimed, .timeout = 120);

Test(untimed, calls_have_null_times_and_pass_no_budget) {
    const char *run = shop_into("run", "--rule", "request only", LOOK_UPS, "only");
    json_t *report = heaptag_json("report", run), *entry = row(report, "entries", "dlsym");
    assert_number(entry, "untimed", 3);
    const char *keys[] = {"total_ns", "self_ns", "worst_ns", "p50_ns", "p99_ns"};
    for (size_t i = 0; i < 5; i++) cr_assert(json_is_null(member(entry, keys[i])), "%s", keys[i]);
    cr_assert(
        json_is_null(member(row(member(report, "hostcalls"), "scopes", "dlsym"), "total_ns")));
    json_t *record = json_array_get(member(heaptag_json("read", run), "records"), 0);
    cr_assert(json_is_null(member(json_array_get(member(record, "operations"), 0), "wall_us")));
    cr_assert(json_is_null(member(json_array_get(member(record, "hostcalls"), 0), "wall_us")));

    assert_contains(exported("csv", run, "--by", "entry"), ",3,,,,,,0,0,\"module\"");
    write_file("metrics", exported("prometheus", run));
    assert_succeeded(run("grep", "entry_calls_total.*dlsym", "metrics"));
    assert_status(run("grep", "seconds.*dlsym", "metrics"), 1);
    assert_contains(check(2, run, "--entry-total", "dlsym=1s"), "3 calls of it could not be timed");
}

Test(untimed, among_timed_calls_they_make_the_time_a_lower_bound) {
    const char *run = shop_into("run", LOOK_UPS, "forked");
    for (int pruned = 0; pruned < 2; pruned++) {
        json_t *report = heaptag_json("report", run);
        json_t *all = pruned ? report : member(report, "merged");
        json_t *entry = row(all, "entries", "dlsym");
        assert_number(entry, "count", 7);
        assert_number(entry, "untimed", 6);
        cr_assert_gt(number_at(entry, "total_ns"), 0);
        cr_assert_gt(number_at(entry, "p99_ns"), 0);
        assert_no_limit(all, "percentiles_unknown");
        check(2, run, "--entry-total", "dlsym=100s");
        check(1, run, "--entry-total", "dlsym=0ns");
        assert_succeeded(run_heaptag("prune", run, "--keep", "0"));
    }
}

Test(untimed, top_gives_them_no_cost) {
    struct process process = start_with(.argv = LIST(LOOK_UPS, "serve"), .preload = true);
    wait_for_output(process, "ready");
    assert_contains(output_of(run_heaptag("top", text("%d", process.pid), "--once", "--interval",
                                          "10ms", "--by", "entry")),
                    "   unknown    unknown ");
    stop(process, SIGKILL);
}
