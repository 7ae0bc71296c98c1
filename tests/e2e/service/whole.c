/* A folder, or a master's pid, is answered for as a whole. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "tests/e2e/service/pool.h"

TestSuite(service, .timeout = 120);

Test(service, what_ended_workers_held_is_left_and_not_live) {
    struct process master = start_pool("fff112223x");
    json_t *report = heaptag_json("report", "heaptag.out"), *merged = member(report, "merged");
    assert_number(merged, "running", 3);
    assert_number(merged, "ended", 1);
    assert_number(member(merged, "heap"), "live_bytes", (4 + 3 + 1) * MB);
    assert_number(member(merged, "heap"), "left_bytes", 2 * MB);
    json_t *leak = row(merged, "sites", "leak");
    assert_number(leak, "live_bytes", 4 * MB);
    assert_number(leak, "left_bytes", 2 * MB);
    assert_number(leak, "processes", 3);
    assert_number(row(merged, "threads", "pool"), "count", 4);
    assert_number(member(merged, "requests"), "count", 6);
    assert_number(member(report, "process"), "pid", master.pid);
    assert_number(member(report, "heap"), "live_bytes", 4 * MB);
    assert_no_limit(report, "hook_never_fired");
    assert_no_limit(merged, "hook_never_fired");
    assert_contains(heaptag_text("report", "heaptag.out"),
                    "8.0 MB live now; the ended left 2.0 MB\n");
    cr_assert_eq(strncmp(heaptag_text("diff", "heaptag.out"), "heap grew 8.0 MB", 16), 0);

    stop_pool(master);
    assert_number(member(merged_of("report", "heaptag.out"), "heap"), "live_bytes", 0);
    assert_contains(heaptag_text("report", "heaptag.out"),
                    "0 B live, 10.0 MB left at their ends\n");
}

Test(service, the_peak_of_workers_that_never_ran_together_is_not_their_sum) {
    stop_pool(start_pool("f11xf222xf3x"));
    json_t *merged = merged_of("report", "heaptag.out"), *heap = member(merged, "heap");
    assert_number(heap, "peak_most_bytes", (4 + 3) * MB);
    assert_between(heap, "peak_bytes", 4 * MB, (4 + 3) * MB);
    assert_number(row(merged, "sites", "leak"), "at_peak_bytes", 3 * MB);
    assert_contains(heaptag_text("diff", "heaptag.out", "--at", "peak"),
                    "heap grew 7.0 MB at the processes' own peaks");
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "csv").err, "[peak_of_many]");
}

Test(service, what_replaced_workers_left_is_named_though_they_hold_nothing) {
    struct process master = start_pool("f1xf2xf3xf4xf5xf6xf7x");
    const char *report = heaptag_text("report", "heaptag.out", "--top", "1");
    assert_contains(report, "most left: leak 7.0 MB in 7 processes (pool.c:");
    const char *rest = strstr(report, " more, highest peak shown\n");
    cr_assert_not_null(rest, "%s", report);
    const char *line = memrchr(report, '\n', (size_t)(rest - report));
    double peak = 0;
    cr_assert(sscanf(line, " 0 B %*f MB %lf MB", &peak) == 1 && peak == 1, "%s", report);
    stop_pool(master);
}

Test(service, a_masters_pid_means_its_tree_and_a_workers_only_itself) {
    struct process master = start_pool("ff122");
    const char *pid = text("%d", master.pid);
    json_t *report = heaptag_json("report", pid);
    assert_number(member(member(report, "merged"), "heap"), "live_bytes", 7 * MB);
    json_t *worker = json_array_get(member(report, "processes"), 2);
    json_t *alone = heaptag_json("report", text("%lld", number_at(worker, "pid")));
    assert_number(member(alone, "heap"), "live_bytes", 2 * MB);
    cr_assert_null(json_object_get(alone, "merged"));
    cr_assert_null(json_object_get(heaptag_json("report", pid, "--pid", pid), "merged"));

    const char *top = heaptag_text("top", pid, "--once", "--interval", "10ms");
    assert_contains(top, text("pool (pid %d and 2 more)", master.pid));
    assert_contains(top, "\nheap 7.0 MB  largest peak 4.0 MB");
    assert_contains(top, "\nrequests 3 ");
    assert_contains(top, "    3.0 MB        0 B        0 B          0        0 B  leak  ");
    assert_contains(top, text("  pool  pid %lld\n", number_at(worker, "pid")));
    stop_pool(master);
    assert_refused(run_heaptag("top", "heaptag.out"), "no process of it is running");
}

Test(service, the_headline_says_why_it_passes_over_a_larger_site) {
    write_file("pool.py", "import os\n"
                          "def most(): return bytearray(30 << 20)\n"
                          "def more(): return bytearray(20 << 20)\n"
                          "def each(): return bytearray(5 << 20)\n"
                          "child = os.fork()\n"
                          "kept = [each()] + ([most(), more()] if child else [])\n"
                          "print('master' if child else 'worker', flush=True)\n"
                          "__import__('signal').pause()\n");
    struct process master =
        start_with(.argv = LIST(needs_program("python3"), "pool.py"), .preload = true);
    wait_for_output(master, "master");
    wait_for_output(master, "worker");
    const char *report = heaptag_text("report", "heaptag.out");
    assert_contains(report, "most held: most 30.0 MB in 1 process");
    assert_contains(report, "of sites in several processes: each 10.0 MB in 2 processes");
    kill(-master.pid, SIGKILL);
    finish(master);
}

Test(service, program_picks_among_the_processes_of_a_folder) {
    assert_succeeded(
        run_preloaded("sh", "-c", "\"$0\" peak; \"$0\" peak; true", fixture("heap/counting")));
    assert_number(merged_of("report", "heaptag.out", "--program", "count*"), "ended", 2);
    cr_assert_gt(number_at(merged_of("report", "heaptag.out"), "ended"), 2);
    assert_refused(run_heaptag("report", "heaptag.out", "--program", "nginx"),
                   "no program matches `nginx`");
}

Test(service, labels_are_compared_across_workers_that_came_and_went) {
    struct process master = start_pool("ff112");
    assert_contains(heaptag_text("snapshot", "heaptag.out", "--label", "before"),
                    "in 3 processes\n");
    order("1x22f333");
    assert_contains(heaptag_text("snapshot", text("%d", master.pid)), "`snap-1` in 3 processes\n");
    order("23");
    json_t *by_label = merged_of("diff", "heaptag.out", "--from", "before", "--to", "snap-1");
    assert_number(by_label, "live_bytes", (-2 + 2 + 3) * MB);
    assert_number(row(by_label, "sites", "leak"), "left_bytes", 3 * MB);
    assert_number(member(by_label, "requests"), "count", 6);
    /* The third worker's own snapshot 1 is the second round. */
    cr_assert(json_equal(by_label, merged_of("diff", "heaptag.out", "--from", "1", "--to", "2")));
    assert_number(merged_of("diff", "heaptag.out", "--from", "snap-1"), "live_bytes", 2 * MB);
    assert_number(member(merged_of("report", "heaptag.out", "--at", "before"), "heap"),
                  "live_bytes", 7 * MB);
    const char *diff = heaptag_text("diff", "heaptag.out", "--from", "before", "--to", "snap-1");
    assert_contains(diff, "heap grew 3.0 MB from `before` to `snap-1`");
    assert_contains(heaptag_text("report", "heaptag.out"),
                    "\nheap grew 3.0 MB from `before` to `snap-1`");
    assert_contains(diff, "4 processes; 1 started in between; 1 ended, and left 3.0 MB\n");

    assert_refused(run_heaptag("snapshot", "heaptag.out", "--label", "before"), "already labelled");
    assert_refused(run_heaptag("snapshot", "heaptag.out", "--label", "7"), "can't be empty, a num");
    assert_refused(run_heaptag("diff", "heaptag.out", "--to", "later"), "labelled `later`");
    stop_pool(master);
    assert_refused(run_heaptag("snapshot", "heaptag.out"),
                   "none of the run's processes is running");
}

Test(service, a_process_that_missed_a_snapshot_is_left_out_and_the_answer_says_so) {
    struct process master = start_pool("ff12");
    json_t *worker = json_array_get(member(heaptag_json("report", "heaptag.out"), "processes"), 1);
    heaptag_text("snapshot", string_at(worker, "trace"), "--label", "one");
    order("1222");
    assert_contains(
        heaptag_text("report", "heaptag.out", "--at", "one"),
        text("pool (pid %lld, running): heap peak 1.0 MB, 1.0 MB live at snapshot 1 (one)",
             number_at(worker, "pid")));
    json_t *merged = merged_of("diff", "heaptag.out", "--from", "one");
    assert_number(merged, "live_bytes", MB);
    assert_contains(string_at(row(merged, "limits", "processes_unseen"), "text"), "2 running");
    assert_contains(heaptag_text("diff", "heaptag.out", "--from", "one"),
                    "to now (leaving out 2 processes that last held 8.0 MB)");
    stop_pool(master);
}

Test(service, the_slow_worker_and_the_killed_one_stand_out_among_larger_ones) {
    struct process master = start_pool("fffffffffs2kk3344556677889933445566778899");
    const char *report = heaptag_text("report", "heaptag.out", "--top", "2");
    assert_contains(report, ", did not exit normally, slowest: p99 ");
    assert_contains(report, ", and likewise 1 more: the process did not exit normally");
    stop_pool(master);
}

Test(service, read_gives_every_workers_records_and_since_numbers_one_processs) {
    stop_pool(start_pool("ff2s21"));
    json_t *reading = heaptag_json("read", "heaptag.out");
    json_t *records = member(member(reading, "merged"), "records");
    json_t *processes = member(member(reading, "merged"), "processes");
    static const int workers[] = {2, 1, 2, 1}, numbers[] = {0, 0, 1, 1};
    cr_assert_eq(json_array_size(records), 4);
    for (size_t i = 0; i < 4; i++) {
        json_t *process = json_array_get(processes, (size_t)workers[i]);
        assert_number(json_array_get(records, i), "pid", number_at(process, "pid"));
        assert_number(json_array_get(records, i), "seq", numbers[i]);
    }
    assert_number(reading, "next", 0);
    json_t *cut = member(merged_of("read", "heaptag.out", "--max", "3"), "processes");
    assert_number(json_array_get(cut, 1), "next", 1);
    assert_number(json_array_get(cut, 2), "next", 2);
    const char *first = text("%lld", number_at(json_array_get(processes, 1), "pid"));
    assert_contains(heaptag_text("read", "heaptag.out"), text("\npid %s: 1 request", first));
    assert_contains(heaptag_text("read", "heaptag.out", "--pid", first, "--since", "1"),
                    "\nnext 2,");
    json_t *worst = member(member(merged_of("report", "heaptag.out"), "requests"), "worst");
    cr_assert_geq(number_at(json_array_get(worst, 0), "wall_us"), 200000);
}

Test(service, since_passes_over_a_master_that_has_no_records) {
    struct process master = start_pool("ff122");
    const char *targets[] = {"heaptag.out", text("%d", master.pid)};
    for (size_t i = 0; i < 2; i++) {
        struct outcome reading = run_heaptag("read", targets[i], "--since", "1", "--json");
        json_t *answer = parse_json(reading.out);
        assert_number(answer, "next", 2);
        assert_number(json_array_get(member(answer, "records"), 0), "pid",
                      number_at(answer, "pid"));
        assert_contains(reading.err, "of the 2 processes with records");
    }
    assert_number(mcp_answer("perf", "\"trace\":\"heaptag.out\",\"since\":1"), "next", 2);
    assert_number(heaptag_json("read", "heaptag.out", "--since", "0", "--pid", targets[1]), "next",
                  0);
    stop_pool(master);
}

Test(service, follow_takes_in_a_worker_that_starts_later) {
    struct process master = start_pool("f1");
    struct process reader = start_with(.argv = LIST(project_path("build/heaptag"), "read",
                                                    text("%d", master.pid), "--follow"));
    wait_for_output(reader, ": 0 request");
    order("f222");
    wait_for_output(reader, ": 2 request");
    stop_pool(master);
    assert_contains(output_of(finish(reader)), "\n3 processes, dropped 0");
}

Test(service, a_rule_is_unmatched_only_if_no_process_matched_it) {
    stop_pool(start_pool("f1"));
    write_file("rules", "tag leaks function leak\ntag none function absent\n");
    json_t *report = heaptag_json("report", "heaptag.out", "--rules", "rules");
    const char *answers[] = {
        shown_json(member(report, "limits")),
        shown_json(member(member(report, "merged"), "limits")),
        heaptag_text("report", "heaptag.out", "--rules", "rules"),
        run_heaptag("export", "heaptag.out", "--format", "csv", "--rules", "rules").err};
    for (size_t i = 0; i < 4; i++) {
        assert_contains(answers[i], "function absent");
        cr_assert_not(contains(answers[i], "function leak"), "%s", answers[i]);
    }
}

Test(service, top_calls_no_rule_or_hook_idle_that_an_ended_worker_used) {
    struct process master =
        start_with(.argv = LIST(fixture("service/pool")), .preload = true,
                   .settings = LIST("HEAPTAG_RULE_LINES=request handle\ntag leaks function leak\n"
                                    "tag none function absent"));
    wait_until(socket_is_listening("pool.sock"));
    const char *orders[] = {"f1x", "f"}; /* the master alone, and then with an idle worker */
    for (size_t i = 0; i < 2; i++) {
        order(orders[i]);
        const char *top = heaptag_text("top", i ? "heaptag.out" : text("%d", master.pid), "--once",
                                       "--interval", "10ms");
        assert_contains(top, "function absent");
        cr_assert(!contains(top, "function leak") && !contains(top, "hook_never_fired"), "%s", top);
    }
    stop_pool(master);
}

Test(service, a_hook_that_only_pruned_workers_called_is_not_idle) {
    struct process master = start_pool("f1x");
    for (int prunes = 0; prunes < 2; prunes++) {
        assert_succeeded(run_heaptag("prune", "heaptag.out", "--keep", "0"));
        json_t *merged = member(heaptag_json("report", "heaptag.out"), "merged");
        assert_limit(merged, "pruned");
        assert_no_limit(merged, "hook_never_fired");
        order("fx"); /* this one handles nothing */
    }
    stop_pool(master);
}

/* As a signal to every process would: one snapshot each, with no label. */
static void snapshot_each_running(void) {
    struct paths ledgers = find_paths("heaptag.out/*.live");
    for (size_t i = 0; i < ledgers.count; i++) heaptag_text("snapshot", ledgers.path[i]);
}

Test(service, with_no_labels_a_number_is_the_same_round_in_every_worker) {
    struct process master = start_pool("f1");
    snapshot_each_running();
    order("f122");
    snapshot_each_running();
    order("x2222");
    snapshot_each_running();
    assert_number(merged_of("diff", "heaptag.out", "--from", "1", "--to", "2"), "live_bytes",
                  3 * MB);
    json_t *later = merged_of("diff", "heaptag.out", "--from", "2", "--to", "3");
    assert_number(later, "live_bytes", (4 - 2) * MB);
    assert_number(later, "left_bytes", 2 * MB);
    assert_no_limit(later, "processes_unseen");
    stop_pool(master);
}
