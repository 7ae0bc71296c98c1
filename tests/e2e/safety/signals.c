/* Sharing the snapshot signal with the program, and leaving its own signals alone. */
#include <signal.h>
#include <string.h>

#include "tests/support/harness.h"

Test(signals, a_program_with_a_handler_gets_the_snapshot_and_then_its_signal) {
    assert_number(final_snapshot("hazards/signals", "own_handler"), "seq", 3);
    json_t *trace = load_only_trace();
    assert_tag_unused(snapshot_numbered(trace, 1), "handler");
    assert_tag_holds(snapshot_numbered(trace, 2), "handler", 1, 10);
}

Test(signals, a_handler_keeps_its_information_mask_and_flags) {
    assert_number(final_snapshot("hazards/signals", "informed_one_shot_handler"), "seq", 2);
}

Test(signals, a_program_that_ignores_the_signal_still_gets_a_snapshot) {
    assert_number(final_snapshot("hazards/signals", "ignoring"), "seq", 2);
}

Test(signals, the_signal_stays_ignored_across_exec) {
    behaves_natively("hazards/signals", "ignoring_across_exec");
}

Test(signals, sigwait_and_signalfd_get_a_blocked_signal) {
    assert_tag_allocated(final_snapshot("hazards/signals", "waiting"), "churn", 10, 640);
}

Test(signals, a_handler_without_restart_still_interrupts_a_read) {
    final_snapshot("hazards/signals", "interrupted_read");
}

Test(signals, a_snapshot_alone_does_not_interrupt_a_read) {
    struct outcome outcome = run_preloaded(fixture("hazards/signals"), "undisturbed_read");
    assert_succeeded(outcome);
    assert_between(finished_snapshot(outcome.pid), "seq", 2, 21);
}

Test(signals, a_storm_during_two_allocating_threads_gives_whole_consistent_lines) {
    struct outcome outcome =
        run_with(.argv = LIST(fixture("hazards/signals"), "storm"),
                 .settings = LIST("HEAPTAG_SIGNAL=USR1"), .preload = true, .seconds = 180);
    assert_succeeded(outcome);
    json_t *trace = load_only_trace(), *snapshots = lines_of_kind(trace, "snapshot");
    cr_assert_eq(json_array_size(snapshots), 1 + 10000 + 1, "%zu snapshots",
                 json_array_size(snapshots));
    for (size_t i = 0; i < json_array_size(snapshots); i++) {
        json_t *snapshot = json_array_get(snapshots, i);
        assert_number(snapshot, "seq", i);
        assert_rows_sum_to_totals(snapshot);
    }
    assert_tag_holds(last_snapshot(trace), "churn", 0, 0);
}

Test(signals, a_program_that_signals_itself_gets_four_snapshots_and_an_outsider_gets_one_more) {
    struct process program =
        start_with(.argv = LIST(fixture("hazards/signals"), "woken_by_its_child"), .preload = true);
    wait_for_output(program, "woken\n");
    assert_succeeded(stop(program, SIGUSR1));
    json_t *last = finished_snapshot(program.pid);
    assert_number(last, "seq", 4 + 1 + 1);
    assert_limit(last, "signal_shared");
}

Test(signals, a_signal_during_exit_adds_nothing_after_the_end) {
    for (int i = 0; i < 10; i++) final_snapshot("hazards/signals", "during_exit");
}

Test(signals, a_wait_among_the_allocators_locks_is_not_taken_for_idleness) {
    assert_number(final_snapshot("hazards/signals", "allocator_locked"), "seq", 3);
}

Test(signals, counting_goes_on_after_a_handler_jumps_out_of_a_snapshot) {
    assert_tag_allocated(final_snapshot("hazards/signals", "jump_from_snapshot"), "churn", 100,
                         6400);
}

/* The program would sleep through a signal that came between its test and its wait. */
Test(signals, nothing_slow_comes_between_a_programs_test_and_its_wait) {
    needs(run(needs_program("strace"), "true").status == 0, "ptrace");
    /* Reading a clock, and giving the ledger another page, can't be put off. */
    const char *others = "trace=!clock_gettime,rt_sigprocmask,mremap,madvise";
    assert_succeeded(run("strace", "-o", "strace.log", "-e", others, "-E",
                         text("LD_PRELOAD=%s", libheaptag()), "-E", "HEAPTAG_SNAPSHOT_EVERY=1ms",
                         "-E", "HEAPTAG_RULE_LINES=frame @poll", "-E", "HEAPTAG_STREAM=1", "-E",
                         "HEAPTAG_RECORDS=2", fixture("hazards/signals"), "testing_then_waiting"));
    int tests = 0;
    for (const char *line = read_file("strace.log"); (line = strstr(line, "\ngetpgrp(")); tests++) {
        line = strchr(line + 1, '\n');
        const char *wait = LIST("\nclock_nanosleep(", "\npoll(", "\nfutex(")[tests % 3];
        cr_assert(strncmp(line, wait, strlen(wait)) == 0, "before the wait: %.200s", line);
    }
    cr_assert_eq(tests, 9);
    json_t *trace = load_only_trace();
    assert_string(snapshot_numbered(trace, 1), "reason", "timer");
    cr_assert_geq(json_array_size(lines_of_kind(trace, "frame")), 4);
}
