/* The timeline and growth, on the real clock. */
#include "tests/support/harness.h"

static void assert_leak(json_t *trend) {
    const json_int_t hourly = 2048000LL * 3600;
    assert_string(trend, "course", "steady");
    assert_between(trend, "bytes_per_hour", hourly * 9 / 10, hourly * 11 / 10);
}

Test(timeline, a_leak_is_named_with_its_rate_and_a_cache_is_not) {
    assert_succeeded(run_heaptag("run", "--interval", "20ms", "--", fixture("memory/growth")));
    json_t *growth = member(heaptag_json("report", "heaptag.out"), "growth");
    assert_leak(row(growth, "tags", "sessions"));
    assert_leak(row(growth, "sites", "open_session"));
    assert_string(row(growth, "tags", "cache"), "course", "levelled");
    assert_string(row(growth, "sites", "fill_cache"), "course", "levelled");
    cr_assert_null(find_row(growth, "tags", "queue"));
    assert_string(find_where(member(growth, "mapped_sites"), "function", "map_page"), "course",
                  "steady");
    const char *report = run_heaptag("report", "heaptag.out").out;
    assert_contains(report, "s: mapping site map_page +");
    assert_contains(report, "tag sessions +");

    json_t *lately = member(heaptag_json("report", "heaptag.out", "--last", "1s"), "growth");
    assert_number(lately, "from_us", number_at(lately, "to_us") - 1000000);
    assert_leak(row(lately, "tags", "sessions"));
    assert_contains(run_heaptag("report", "heaptag.out", "--last", "10ms").out, "under a second");
    assert_contains(run_heaptag("report", "heaptag.out", "--last", "10").err, "with its unit");
}

Test(timeline, touching_shared_memory_is_no_growth_as_touching_private_memory_is) {
    for (int shared = 0; shared < 2; shared++) {
        const char *kind = shared ? "shared" : "private";
        assert_succeeded(run_heaptag("run", "--interval", "20ms", "--out", kind, "--",
                                     fixture("memory/touches"), kind));
        json_t *rss = member(member(heaptag_json("report", kind), "growth"), "rss");
        if (shared)
            assert_between(rss, "gained_bytes", 0, 512 << 10);
        else
            assert_between(rss, "gained_bytes", 2 << 20, 13 << 20);
    }
}

Test(timeline, an_interval_of_zero_records_no_point) {
    assert_succeeded(run_heaptag("run", "--interval", "0", "--", fixture("memory/growth")));
    json_t *report = heaptag_json("report", "heaptag.out");
    cr_assert_eq(json_array_size(member(member(report, "timeline"), "points")), 2);
    cr_assert(json_is_false(member(member(report, "growth"), "judged")));
}

Test(timeline, hostcalls_take_points_while_the_heap_stands_still) {
    assert_succeeded(run_heaptag("run", "--interval", "1ms", "--", "dd", "if=/dev/zero",
                                 "of=/dev/null", "bs=1", "count=1000000"));
    json_t *timeline = member(heaptag_json("report", "heaptag.out"), "timeline");
    cr_assert_geq(json_array_size(member(timeline, "points")), 5);
}

Test(timeline, it_makes_no_call_that_a_sandbox_forbids) {
    final_report("hazards/confinement", "filter_by_prctl",
                 .settings = LIST("HEAPTAG_INTERVAL=1ms"));
    behaves_natively("hazards/confinement", "strict_mode",
                     .settings = LIST("HEAPTAG_INTERVAL=1ms"));
}

Test(timeline, a_leap_gets_its_point_before_the_program_sleeps) {
    final_snapshot("memory/leaps", "hold_for_a_while", .settings = LIST("HEAPTAG_INTERVAL=1h"));
    json_t *timeline = json_array_get(lines_of_kind(load_only_trace(), "timeline"), 0);
    json_t *live = member(timeline, "live_bytes");
    json_t *allocs = member(timeline, "allocs");
    cr_assert_eq(json_integer_value(json_array_get(live, 0)), 50 << 20);
    size_t freed = 1;
    while (json_integer_value(json_array_get(live, freed)) == 50 << 20) freed++;
    /* The marker, which is allocated after the last sleep, is not there yet. */
    cr_assert_eq(json_integer_value(json_array_get(live, freed)), 0, "%s", shown_json(timeline));
    cr_assert_eq(json_integer_value(json_array_get(allocs, freed)), 1, "%s", shown_json(timeline));
}

Test(timeline, it_reaches_the_final_figures_of_a_killed_process) {
    run_with(.argv = LIST(fixture("memory/leaps"), "leap_and_die"), .preload = true,
             .settings = LIST("HEAPTAG_INTERVAL=1ms"));
    json_t *timeline = member(heaptag_json("report", "heaptag.out"), "timeline");
    size_t last = json_array_size(member(timeline, "points")) - 1;
    json_t *point = json_array_get(member(timeline, "points"), last);
    assert_number(point, "live_bytes", 100 << 20);
    cr_assert(json_is_true(member(point, "untimed")));
    json_t *highest = json_array_get(member(timeline, "tags"), 0);
    assert_string(highest, "name", "guilty");
    cr_assert_eq(json_integer_value(json_array_get(member(highest, "live_bytes"), last)), 90 << 20);
}
