/* The cap on one trace. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"

enum { CAP = 128 << 10, ROUNDS = 1500 };

#define CAPPED "HEAPTAG_TRACE_MAX=128KB"

static long size_of(const char *path) {
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status.st_size;
}

static void assert_stacks_hold(const char *path, json_int_t seq) {
    json_t *report = heaptag_json("report", path, "--at", text("%lld", seq));
    cr_assert_eq(column_sum(report, "sites", "live_bytes"), seq * (seq + 1) / 2, "at %lld", seq);
    assert_no_limit(report, "stacks_damaged");
    assert_no_limit(report, "trace_damaged");
    assert_no_limit(report, "trace_truncated");
}

/* Rebuilds each snapshot's cells from its bases, with nothing of the command's. */
static json_int_t bytes_in_cells(json_t *trace, json_t *snapshot) {
    json_t *lines = lines_of_kind(trace, "cells"), *line, *cell;
    bool seen[64] = {0};
    json_int_t bytes = 0;
    size_t i, j;
    for (;; snapshot = snapshot_numbered(trace, number_at(snapshot, "base"))) {
        json_array_foreach(lines, i, line) {
            if (number_at(line, "seq") != number_at(snapshot, "seq")) continue;
            json_array_foreach(member(line, "rows"), j, cell) {
                json_int_t id = json_integer_value(json_array_get(cell, 0));
                cr_assert_lt(id, 64);
                if (!seen[id]) bytes += json_integer_value(json_array_get(cell, 9));
                seen[id] = true;
            }
        }
        if (!json_object_get(snapshot, "base")) return bytes;
    }
}

static const char *assert_thinned_exactly(const char *scenario) {
    const char *path = trace_path_of(
        behaves_natively("service/unattended", scenario, .settings = LIST(CAPPED)).pid);
    cr_assert_leq(size_of(path), CAP + 8192);
    json_t *trace = load_trace(path), *snapshots = lines_of_kind(trace, "snapshot"), *snapshot;
    size_t i, in_second_third = 0;
    json_array_foreach(snapshots, i, snapshot) {
        json_int_t seq = number_at(snapshot, "seq");
        if (seq > ROUNDS) continue;
        assert_number(snapshot, "live_bytes", seq * (seq + 1) / 2);
        cr_assert_eq(bytes_in_cells(trace, snapshot), seq * (seq + 1) / 2);
        in_second_third += seq * 3 / ROUNDS == 1;
    }
    cr_assert_gt(in_second_third, 0);
    assert_number(snapshot_labelled(trace, "deployed"), "seq", 333);
    assert_stacks_hold(path, 333);
    assert_stacks_hold(path, ROUNDS);
    return path;
}

Test(thinning, what_stays_is_exact_and_what_went_is_named) {
    const char *path = assert_thinned_exactly("take_many");
    assert_limit(heaptag_json("report", path), "trace_thinned");
    json_int_t growth = ROUNDS * (ROUNDS + 1) / 2 - 1;
    assert_succeeded(run_heaptag("check", path, "--growth", text("%lld", growth)));
    assert_status(run_heaptag("check", path, "--growth", text("%lld", growth - 1)), 1);
    assert_succeeded(run_heaptag("check", path, "--peak", "marker=5MB"));
    assert_status(run_heaptag("check", path, "--peak", "marker=4MB"), 1);
    struct outcome gone = run_heaptag("report", path, "--at", "3");
    assert_status(gone, 2);
    assert_contains(gone.err, "snapshot 3 was thinned away");
    assert_contains(run_heaptag("diff", path, "--from", "lost").err, "may have been thinned");
}

Test(thinning, a_worker_that_has_changed_its_user_thins_too) {
    needs_root();
    assert_thinned_exactly("take_many_as_nobody");
}

Test(thinning, a_reader_of_streamed_records_is_told_how_many_went) {
    behaves_natively("service/unattended", "serve_many",
                     .settings = LIST(CAPPED, "HEAPTAG_STREAM=1", "HEAPTAG_RECORDS=20"));
    json_t *read = heaptag_json("read", "heaptag.out", "--since", "100");
    json_t *records = member(read, "records");
    json_int_t count = (json_int_t)json_array_size(records);
    cr_assert(count > 20 && count < ROUNDS / 2, "%lld records", count);
    assert_number(json_array_get(records, 0), "seq", ROUNDS - count);
    assert_number(read, "dropped", ROUNDS - count - 100);
    assert_number(read, "next", ROUNDS);
    assert_number(member(heaptag_json("report", "heaptag.out"), "requests"), "count", ROUNDS);
}

/* The first four writes put the trailer, the new text, the trailer again, and the text in front. */
Test(thinning, a_process_that_is_killed_at_any_step_loses_nothing) {
    for (int step = 1; step <= 5; step++) {
        const char *call = step < 5 ? "pwrite64" : "ftruncate", *out = text("out%d", step);
        /* The first ftruncate sizes the ledger. */
        assert_status(run(needs_program("strace"), "-o", "/dev/null", "-e", call, "-e",
                          text("inject=%s:signal=KILL:when=%d", call, step < 5 ? step : 2), "-E",
                          text("LD_PRELOAD=%s", libheaptag()), "-E", "HEAPTAG_TRACE_MAX=64KB", "-E",
                          text("HEAPTAG_OUT=%s", out), fixture("service/unattended"), "take_many"),
                      128 + SIGKILL);
        const char *path = only_path(text("%s/*.jsonl", out));
        json_t *report = heaptag_json("report", path);
        cr_assert_eq(find_row(report, "limits", "trace_thinned") != NULL, step > 3);
        json_int_t last = number_at(member(report, "heap"), "allocs");
        assert_stacks_hold(path, last);
        assert_succeeded(run_heaptag("seal", path));
        assert_number(last_snapshot(load_trace(path)), "seq", last);
    }
}

/* The second write is of the new text, which waits in the buffer that the child inherits. */
Test(thinning, a_child_forked_during_a_thinning_writes_none_of_its_parents_lines) {
    struct outcome outcome =
        run(needs_program("strace"), "-f", "-o", "/dev/null", "-e", "pwrite64", "-e",
            "inject=pwrite64:delay_enter=200000:when=2", "-E", text("LD_PRELOAD=%s", libheaptag()),
            "-E", "HEAPTAG_TRACE_MAX=64KB", "--seccomp-bpf", fixture("service/unattended"),
            "fork_while_thinning");
    assert_succeeded(outcome);
    const char *path = only_path(text("heaptag.out/*.%s.jsonl", outcome.err));
    assert_limit(heaptag_json("report", path), "trace_thinned");
    cr_assert_eq(json_array_size(lines_of_kind(load_trace(path), "header")), 1);
}

static struct process start_stepper(void) {
    struct process stepper = start_with(.argv = LIST(fixture("heap/stepper")), .preload = true,
                                        .settings = LIST("HEAPTAG_TRACE_MAX=64KB"));
    wait_for_output(stepper, "ready\n");
    return stepper;
}

static void assert_ends_whole(struct process stepper, int last) {
    write_file("step-1", "");
    write_file("step-2", "");
    assert_succeeded(finish(stepper));
    assert_number(finished_snapshot(stepper.pid), "seq", last);
    json_t *trace = load_only_trace();
    cr_assert_eq(bytes_in_cells(trace, last_snapshot(trace)), 8000 + MARKER_BYTES);
}

Test(thinning, the_command_thins_an_idle_process_which_then_writes_on) {
    struct process stepper = start_stepper();
    const char *path = trace_path_of(stepper.pid);
    int seq = 1;
    for (; seq <= 3; seq++) {
        kill(stepper.pid, SIGUSR1);
        wait_for_snapshot(path, seq);
    }
    for (; !contains(read_file(path), "trace_thinned"); seq++) {
        cr_assert_lt(seq, 200);
        assert_succeeded(run_heaptag("snapshot", "heaptag.out"));
    }
    cr_assert_lt(size_of(path), 40 << 10);
    assert_contains(run_heaptag("snapshot", "heaptag.out", "--label", "mine").out, "`mine`");
    assert_ends_whole(stepper, seq + 1);
}

Test(thinning, a_line_that_a_running_process_is_still_writing_is_no_damage) {
    struct process stepper = start_stepper();
    const char *path = trace_path_of(stepper.pid);
    write_file(path, text("%s{\"kind\":\"cells\",\"seq\":1,\"ro", read_file(path)));
    assert_succeeded(run_heaptag("check", path, "--live", "3000"));
    stop(stepper, SIGKILL);
}

Test(thinning, a_process_never_waits_for_the_lock) {
    struct process stepper = start_stepper();
    const char *path = trace_path_of(stepper.pid);
    int file = open(path, O_RDWR);
    cr_assert_eq(fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}), 0);
    long size = size_of(path);
    kill(stepper.pid, SIGUSR1);
    write_file("step-1", "");
    wait_for_output(stepper, "changed\n");
    cr_assert_eq(size_of(path), size);
    close(file);
    assert_ends_whole(stepper, 2);
    assert_string(snapshot_numbered(load_only_trace(), 1), "reason", "signal");
}
