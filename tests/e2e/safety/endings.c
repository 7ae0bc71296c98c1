/* However a process ends, its profile is there. */
#include "tests/support/harness.h"

Test(endings, every_kind_of_exit_finishes_the_trace) {
    for (const char *const *way =
             LIST("by_exit", "by_posix_exit", "by_c_exit", "by_quick_exit", "by_pthread_exit");
         *way; way++)
        final_snapshot("hazards/endings", *way);
}

Test(endings, exit_handlers_run_before_the_last_snapshot) {
    assert_tag_holds(final_snapshot("hazards/endings", "exit_handler"), "held", 0, 0);
    assert_tag_holds(final_snapshot("hazards/endings", "quick_exit_handler"), "held", 0, 0);
}

Test(endings, a_signal_handler_may_exit_from_inside_malloc) {
    for (int i = 0; i < 10; i++) final_report("hazards/endings", "exit_from_handler");
}

Test(endings, every_kind_of_exec_finishes_the_trace) {
    for (const char *const *way =
             LIST("by_execl", "by_execle", "by_execlp", "by_execv", "by_execve", "by_execvp",
                  "by_execvpe", "by_execveat", "by_fexecve");
         *way; way++) {
        assert_contains(behaves_natively("hazards/endings", *way).out, "one two\n");
        json_t *last = last_snapshot(load_trace(only_path("heaptag.out/endings.*")));
        assert_string(last, "reason", "exec");
        assert_number(last, "live_bytes", MARKER_BYTES);
    }
}

Test(endings, each_image_of_one_program_has_its_own_trace) {
    pid_t pid = behaves_natively("hazards/endings", "become_self").pid;
    assert_number(last_snapshot(load_trace(trace_path_of(pid))), "live_bytes", 100);
    json_t *second = load_trace(only_path(text("heaptag.out/endings.%d.*.jsonl", pid)));
    assert_number(last_snapshot(second), "live_bytes", MARKER_BYTES);
}

Test(endings, a_failed_exec_carries_on_counting) {
    json_t *last = final_snapshot("hazards/endings", "failed_exec");
    assert_tag_allocated(last, "before", 1, 100);
    assert_tag_holds(last, "before", 0, 0);
}

static void assert_exact_after_death(const char *way) {
    json_t *report = final_report("hazards/endings", way);
    assert_number(member(report, "heap"), "live_bytes", MARKER_BYTES);
    assert_limit(report, "abnormal_exit");
}

Test(endings, the_ledger_is_exact_after_any_death) {
    for (const char *const *way =
             LIST("by_kill", "by_crash", "by_abort", "by_termination", "by_system_call");
         *way; way++)
        assert_exact_after_death(*way);
}

Test(endings, the_ledger_outlives_a_failed_exec) {
    assert_exact_after_death("killed_after_failed_exec");
}
