/* Snapshots on a timer, and at a size. */
#include "tests/support/harness.h"

/* The label of a timed snapshot that both traces have, or NULL. */
static const char *shared_label(void) {
    const char *script = "grep -hos '\"timer\",\"label\":\"[^\"]*' heaptag.out/*.jsonl | "
                         "cut -d'\"' -f6 | sort | uniq -d | head -n 1 | tr -d '\\n'";
    const char *label = run("sh", "-c", script).out;
    return *label ? label : NULL;
}

Test(schedule, a_parent_and_its_child_take_timed_snapshots_under_one_label) {
    struct process both =
        start_with(.argv = LIST(project_path("build/heaptag"), "run", "--out", "heaptag.out",
                                "--snapshot-every", "50ms", "--interval", "0", "--",
                                fixture("service/unattended"), "work_in_two_processes"));
    wait_until(shared_label());
    const char *label = shared_label();
    write_file("stop", "");
    assert_succeeded(finish(both));
    json_t *report = heaptag_json("report", "heaptag.out", "--at", label);
    assert_tag_holds(member(report, "merged"), "parent", 1, 1000);
    assert_tag_holds(member(report, "merged"), "child", 1, 200);
    assert_no_limit(report, "processes_unseen");
}

Test(schedule, rss_takes_one_snapshot_at_the_size_and_one_at_each_doubling) {
    final_snapshot("service/unattended", "swell", .settings = LIST("HEAPTAG_SNAPSHOT_AT=36MB"));
    json_t *trace = load_only_trace();
    for (int seq = 1; seq <= 2; seq++) {
        assert_string(snapshot_numbered(trace, seq), "reason", "rss");
        assert_tag_holds(snapshot_numbered(trace, seq), "swollen", 2 * seq, seq * 40 << 20);
    }
    assert_string(snapshot_numbered(trace, 3), "reason", "exit");
}

Test(schedule, a_confined_process_says_that_it_takes_none) {
    assert_limit(final_report("service/unattended", "work_confined",
                              .settings = LIST("HEAPTAG_SNAPSHOT_EVERY=10ms")),
                 "snapshots_skipped");
}

Test(schedule, an_attached_process_takes_them) {
    struct process stepper = start_with(.argv = LIST(fixture("heap/stepper")));
    wait_for_output(stepper, "ready\n");
    const char *pid = text("%d", stepper.pid);
    needs_root();
    assert_succeeded(
        run_heaptag("attach", pid, "--out", "heaptag.out", "--snapshot-every", "10ms"));
    json_t *trace = wait_for_snapshot(trace_path_of(stepper.pid), 2);
    assert_string(snapshot_numbered(trace, 2), "reason", "timer");
    assert_succeeded(run_heaptag("detach", pid));
    write_file("step-1", "");
    write_file("step-2", "");
    assert_succeeded(finish(stepper));
}
