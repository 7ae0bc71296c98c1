/* When snapshots are written, and what a trace holds. */
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/harness.h"

static struct process start_stepper(const char *const *settings) {
    struct process stepper =
        start_with(.argv = LIST(fixture("heap/stepper")), .preload = true, .settings = settings);
    wait_for_output(stepper, "ready\n");
    return stepper;
}

static struct outcome finish_stepper(struct process stepper) {
    write_file("step-1", "");
    write_file("step-2", "");
    return finish(stepper);
}

static json_t *signal_snapshot(struct process stepper, int signal, int seq) {
    kill(stepper.pid, signal);
    return snapshot_numbered(wait_for_snapshot(trace_path_of(stepper.pid), seq), seq);
}

Test(snapshots, a_trace_runs_from_its_header_to_its_diff_from_the_start) {
    pid_t pid = behaves_natively("heap/counting", "only_the_marker").pid;
    const char *path = text("heaptag.out/counting.%d.jsonl", pid);
    json_t *trace = load_trace(path), *header = trace_header(trace);
    assert_number(header, "format", 1);
    assert_string(header, "program", "counting");
    assert_number(header, "pid", pid);
    assert_number(header, "ppid", getpid());
    assert_between(header, "start_unix_us", (time(NULL) - 120) * 1000000,
                   (time(NULL) + 2) * 1000000);
    assert_string(snapshot_numbered(trace, 0), "reason", "start");
    assert_number(snapshot_numbered(trace, 0), "allocs", 0);

    json_t *diff = json_array_get(trace, json_array_size(trace) - 1);
    assert_string(diff, "kind", "diff");
    assert_number(diff, "from", 0);
    assert_number(diff, "to", 1);
    assert_number(diff, "live_bytes", MARKER_BYTES);

    struct stat status;
    cr_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    cr_assert_str_eq(only_path("heaptag.out/*"), path);
}

Test(snapshots, a_signal_to_an_idle_program_adds_a_snapshot_and_its_diff) {
    struct process stepper = start_stepper(NULL);
    assert_number(signal_snapshot(stepper, SIGUSR1, 1), "live_bytes", 3000);
    write_file("step-1", "");
    wait_for_output(stepper, "changed\n");
    assert_string(signal_snapshot(stepper, SIGUSR1, 2), "reason", "signal");
    assert_succeeded(finish_stepper(stepper));

    json_t *diffs = lines_of_kind(load_only_trace(), "diff"), *diff = json_array_get(diffs, 1);
    assert_number(diff, "from", 1);
    assert_number(diff, "live_bytes", 7000 - 3000 + 1000);
    const char *names[] = {"growing most", "shrinking", "growing"};
    const int changes[] = {7000, -3000, 1000};
    for (size_t i = 0; i < 3; i++) {
        assert_string(json_array_get(member(diff, "tags"), i), "name", names[i]);
        assert_number(json_array_get(member(diff, "tags"), i), "live_bytes", changes[i]);
    }
    assert_number(json_array_get(diffs, 2), "from", 0);
}

Test(snapshots, the_signal_is_named_in_any_usual_way) {
    for (const char *const *name = LIST("USR2", "sigusr2", text("%d", SIGUSR2)); *name; name++) {
        struct process stepper = start_stepper(LIST(text("HEAPTAG_SIGNAL=%s", *name)));
        assert_number(signal_snapshot(stepper, SIGUSR2, 1), "live_bytes", 3000);
        assert_status(stop(stepper, SIGUSR1), 128 + SIGUSR1);
    }
}

Test(snapshots, no_signal_is_taken_when_none_is_asked_for) {
    assert_status(stop(start_stepper(LIST("HEAPTAG_SIGNAL=none")), SIGUSR1), 128 + SIGUSR1);
}

Test(snapshots, the_command_reads_a_stopped_process) {
    struct process stepper = start_stepper(NULL);
    kill(stepper.pid, SIGSTOP);
    wait_until(contains(read_file(text("/proc/%d/status", stepper.pid)), "(stopped)"));
    assert_succeeded(run_heaptag("snapshot", text("%d", stepper.pid)));
    kill(stepper.pid, SIGCONT);
    assert_succeeded(finish_stepper(stepper));

    json_t *trace = load_only_trace();
    assert_string(snapshot_numbered(trace, 1), "reason", "command");
    assert_tag_holds(snapshot_numbered(trace, 1), "shrinking", 1, 3000);
    assert_number(finished_snapshot(stepper.pid), "seq", 2);
}

Test(snapshots, the_command_writes_only_what_changed_since_any_earlier_snapshot) {
    struct process stepper = start_stepper(NULL);
    const char *pid = text("%d", stepper.pid), *path = trace_path_of(stepper.pid);
    signal_snapshot(stepper, SIGUSR1, 1);
    size_t nodes = json_array_size(lines_of_kind(load_trace(path), "nodes"));
    size_t cells = json_array_size(lines_of_kind(load_trace(path), "cells"));
    for (int i = 0; i < 2; i++) assert_succeeded(run_heaptag("snapshot", pid));
    cr_assert_eq(json_array_size(lines_of_kind(load_trace(path), "nodes")), nodes);
    cr_assert_eq(json_array_size(lines_of_kind(load_trace(path), "cells")), cells);

    write_file("step-1", "");
    wait_for_output(stepper, "changed\n");
    assert_succeeded(run_heaptag("snapshot", pid));
    assert_succeeded(finish_stepper(stepper));
    for (int seq = 3; seq <= 4; seq++) {
        json_t *report = heaptag_json("report", path, "--at", text("%d", seq));
        cr_assert_eq(column_sum(report, "sites", "live_bytes"), seq == 3 ? 3000 : 8000);
        assert_no_limit(report, "stacks_damaged");
        cr_assert_null(find_row(report, "sites", "(unattributed)"));
    }
}

Test(snapshots, after_a_damaged_line_the_command_writes_everything_only_once) {
    struct process stepper = start_stepper(NULL);
    const char *pid = text("%d", stepper.pid), *path = trace_path_of(stepper.pid);
    assert_succeeded(run_heaptag("snapshot", pid));
    char *lines = (char *)read_file(path);
    strstr(lines, "{\"kind\":\"nodes\"")[0] = '?';
    write_file(path, lines);
    for (int i = 0; i < 3; i++) assert_succeeded(run_heaptag("snapshot", pid));
    const char *again = strstr(read_file(path), "{\"kind\":\"nodes\"");
    cr_assert_not_null(again);
    cr_assert_not(contains(again + 1, "{\"kind\":\"nodes\""));
    assert_succeeded(finish_stepper(stepper));
    json_t *report = heaptag_json("report", path, "--at", "4");
    cr_assert_eq(column_sum(report, "sites", "live_bytes"), 3000);
    assert_no_limit(report, "stacks_damaged");
}

static void assert_memory_figures(const char *const *settings) {
    json_t *last = final_snapshot("heap/counting", "refusals", .settings = settings);
    assert_string(snapshot_labelled(load_only_trace(), "refused"), "reason", "api");
    assert_between(last, "rss_bytes", 100 << 10, 64 << 20);
    assert_between(last, "own_bytes", 4096, 64 << 20);
    json_t *allocator = member(last, "allocator");
    assert_between(allocator, "allocated_bytes", MARKER_BYTES, MARKER_BYTES + (1 << 20));
    assert_between(allocator, "held_bytes", number_at(allocator, "allocated_bytes"), 64 << 20);
}

Test(snapshots, they_carry_rss_and_the_allocators_statistics) {
    assert_memory_figures(NULL);
    assert_memory_figures(LIST(with_jemalloc()));
}

Test(snapshots, a_trace_holds_no_argument_or_environment_value) {
    assert_succeeded(run_with(.argv = LIST(fixture("heap/counting"), "peak", "private-argument"),
                              .preload = true, .settings = LIST("PASSWORD=private-value")));
    cr_assert_not(contains(read_file(only_path("heaptag.out/*")), "private-"));
}

Test(snapshots, answers_call_them_by_the_labels_that_were_given) {
    struct process shop = start_with(.argv = LIST(fixture("leaks/shop"), "wait"), .preload = true);
    wait_for_output(shop, "round 1");
    assert_succeeded(run_heaptag("snapshot", "heaptag.out", "--label", "cold"));
    assert_succeeded(run_heaptag("snapshot", "heaptag.out", "--label", "warm"));
    stop(shop, SIGKILL);
    assert_contains(run_heaptag("diff", "heaptag.out", "--from", "cold", "--to", "warm").out,
                    "from `cold` to `warm`");
    assert_contains(
        run_heaptag("check", "heaptag.out", "--growth", "1MB", "--from", "cold", "--to", "warm")
            .out,
        "from `cold` to `warm`");
}
