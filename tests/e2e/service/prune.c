/* Folding ended processes into totals. */
#include <signal.h>

#include "tests/e2e/service/pool.h"

static const char *counters_of(const char *folder) {
    write_file("metrics", exported("prometheus", folder, "--all-runs"));
    return output_of(
        run("grep", "-E", "^heaptag_([a-z_]*_total|processes|heap_[a-z_]*)\\{", "metrics"));
}

static const char *stacks_of(const char *folder) {
    write_file("stacks",
               exported("folded", folder, "--all-runs", "--value", "bytes", "--by", "tag"));
    return output_of(run("sort", "stacks"));
}

static void assert_unchanged(const char *counters, const char *stacks) {
    cr_assert_str_eq(counters_of("out"), counters);
    cr_assert_str_eq(stacks_of("out"), stacks);
}

Test(prune, no_counter_or_stack_changes_and_earlier_runs_share_their_totals) {
    for (int i = 0; i < 2; i++) shop_into("out", SHOP, "family");
    assert_succeeded(run_heaptag("prune", "out", "--keep", "0"));
    shop_into("out", SHOP, "family");
    timed_trace("out/game.jsonl", "wall", 4000);
    const char *counters = counters_of("out"), *stacks = stacks_of("out");
    assert_contains(counters,
                    "heaptag_tag_allocated_bytes_total{program=\"shop\",tag=\"cart\"} 21000\n");
    assert_contains(output_of(run_heaptag("prune", "out", "--keep", "1GB")), "folded 0 processes");
    assert_contains(output_of(run_heaptag("prune", "out", "--keep", "0")), "folded 4 processes");
    cr_assert_eq(find_paths("out/*").count, 3);
    assert_unchanged(counters, stacks);
    assert_limit(heaptag_json("report", "out"), "pruned");
}

Test(prune, files_that_a_killed_prune_left_are_not_counted_twice) {
    shop_into("out", SHOP, "family");
    const char *counters = counters_of("out"), *stacks = stacks_of("out");
    assert_succeeded(run("cp", "-a", "out", "saved"));
    assert_succeeded(run_heaptag("prune", "out", "--keep", "0"));
    assert_succeeded(run("cp", "-a", "saved/.", "out"));
    write_file("out/totals.1.2.jsonl.a1B2c3", "{\"kind\":");
    assert_unchanged(counters, stacks);
    assert_succeeded(run_heaptag("prune", "out", "--keep", "0"));
    cr_assert_eq(find_paths("out/*").count, 1);
    assert_unchanged(counters, stacks);
}

Test(prune, a_running_process_stays_and_is_folded_once_it_is_killed) {
    struct process stepper = start_with(.argv = LIST(fixture("heap/stepper")), .preload = true,
                                        .settings = LIST("HEAPTAG_OUT=out"));
    wait_for_output(stepper, "ready\n");
    assert_contains(output_of(run_heaptag("prune", "out", "--keep", "1B")), "that is over 1 B");
    cr_assert_eq(find_paths("out/stepper.*").count, 2);
    stop(stepper, SIGKILL);
    assert_succeeded(run_heaptag("prune", "out", "--keep", "1B"));
    json_t *report = heaptag_json("report", only_path("out/*"));
    assert_number(row(report, "tags", "shrinking"), "alloc_bytes", 3000);
    assert_limit(report, "abnormal_exit");
}

Test(prune, run_keeps_its_folder_down_while_the_program_runs) {
    const char *script =
        "\"$0\" family; until set -- out/totals*l; [ -e \"$1\" ]; do sleep 0.3; done";
    shop_into("out", "--keep", "0", "--", "sh", "-c", script, SHOP);
    cr_assert_eq(find_paths("out/shop*").count, 0);
    assert_contains(counters_of("out"), "bytes_total{program=\"shop\",tag=\"cart\"} 7000\n");
}

Test(prune, answers_say_what_was_pruned_and_draw_no_spike_for_it) {
    struct process master = start_pool("f11");
    heaptag_text("snapshot", "heaptag.out", "--label", "2026-03-01T09:30:00Z");
    json_t *worker = json_array_get(member(heaptag_json("report", "heaptag.out"), "processes"), 1);
    order("xf22xf33xf4");
    heaptag_text("snapshot", "heaptag.out", "--label", "2026-03-01T09:40:00Z");
    assert_refused(run_heaptag("prune", "heaptag.out", "--keep", "100"), "with its unit");
    heaptag_text("prune", "heaptag.out", "--keep", "0");

    const char *diff = heaptag_text("diff", "heaptag.out", "--from", "2026-03-01T09:30:00Z");
    assert_contains(diff, "to now (leaving out pruned processes)");
    cr_assert_not(contains(diff, "running process with no snapshot"), "%s", diff);
    assert_refused(run_heaptag("diff", "heaptag.out", "--from", "2026-03-01T09:35:00Z"),
                   "the nearest are `2026-03-01T09:30:00Z` and `2026-03-01T09:40:00Z`");
    assert_refused(
        run_heaptag("report", "heaptag.out", "--pid", text("%lld", number_at(worker, "pid"))),
        "may have been pruned");

    json_t *timeline = member(merged_of("report", "heaptag.out"), "timeline"), *point;
    json_int_t highest = 0;
    size_t i;
    json_array_foreach(member(timeline, "points"), i, point) {
        if (number_at(point, "live_bytes") > highest) highest = number_at(point, "live_bytes");
    }
    cr_assert_eq(highest, (4 + 1) * MB);
    stop_pool(master);
}

Test(prune, totals_alone_have_no_timeline) {
    shop_into("out", SHOP, "batch", "0");
    heaptag_text("prune", "out", "--keep", "0");
    json_t *timeline = member(heaptag_json("report", "out"), "timeline");
    cr_assert_eq(json_array_size(member(timeline, "points")), 0);
    cr_assert_not(contains(exported("chrome", "out"), "\"heap\""));
}

Test(prune, the_peaks_of_workers_add_up_only_if_they_ran_together) {
    struct process master = start_pool("f");
    const char *const orders[] = {"11xf", "222xff", "3344x", "44x"};
    for (size_t i = 0; i < 4; i++) {
        order(orders[i]);
        heaptag_text("prune", "heaptag.out", "--keep", "0");
    }
    assert_number(member(merged_of("report", "heaptag.out"), "heap"), "peak_most_bytes",
                  (4 + 2 + 4) * MB);
    stop_pool(master);
    heaptag_text("prune", "heaptag.out", "--keep", "0");
    assert_contains(heaptag_text("report", "heaptag.out"),
                    "pool (5 processes, pruned): largest heap peak 4.0 MB, 15.0 MB left at their");
    assert_contains(heaptag_text("diff", "heaptag.out"), "what the processes left grew 15.0 MB");
}
