/* A program must not notice a scan, and must outlive a command that is killed in the middle of one.
 */
#include <unistd.h>

#include "tests/e2e/leaks/scans.h"

TestSuite(unharmed, .timeout = 300);

/* One is small enough to be saved while it stands still, and the other makes a copy of itself. */
#define SMALL "1"
#define LARGE "32"

static struct process start_watchful(const char *megabytes, const char *manner) {
    unlink("stop");
    return start_until(LIST(fixture("leaks/watchful"), megabytes, manner), NULL, "ready");
}

static void assert_noticed_nothing(struct process process) {
    write_file("stop", "");
    struct outcome outcome = finish(process);
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ready\nok\n");
}

static json_t *assert_nothing_is_lost(struct process process) {
    json_t *scan = scan_now(process);
    cr_assert_eq(bytes_of(scan, "lost"), 0, "%s", shown_json(member(scan, "lost")));
    return scan;
}

Test(unharmed, busy_and_waiting_threads_notice_nothing_and_lose_nothing) {
    for (int large = 0; large < 2; large++) {
        struct process process = start_watchful(large ? LARGE : SMALL, NULL);
        for (int i = 0; i < 4; i++) assert_nothing_is_lost(process);
        assert_noticed_nothing(process);
    }
}

Test(unharmed, a_process_whose_main_thread_has_ended_is_scanned) {
    for (const char *const *size = LIST(SMALL, LARGE); *size; size++) {
        struct process process = start_until(LIST(fixture("leaks/headless"), *size), NULL, "ready");
        wait_until(contains(read_file(text("/proc/%d/status", process.pid)), "zombie"));
        json_t *scan = scan_now(process);
        cr_assert_eq(bytes_of(scan, "lost"), 777);
        assert_number(holder(scan, "kept"), "bytes", strtol(*size, NULL, 10) << 20);
        assert_succeeded(run_heaptag("leaks", "heaptag.out"));
        stop(process, SIGKILL);
    }
}

Test(unharmed, a_write_that_is_half_done_is_not_cut_short) {
    struct process process = start_watchful(LARGE, "sending");
    wait_until(contains(
        run("sh", "-c", text("cut -d' ' -f1 /proc/%d/task/*/syscall", process.pid)).out, "\n1\n"));
    assert_limit(assert_nothing_is_lost(process), "scan_blind");
    assert_noticed_nothing(process);
}

Test(unharmed, where_a_copy_would_show_or_kill_none_is_made_and_a_long_pause_is_refused) {
    const char *manners[][2] = {{"subreaper", "adopts orphans"}, {"filtered", "seccomp"}};
    for (size_t i = 0; i < 2; i++) {
        struct process process = start_watchful(LARGE, manners[i][0]);
        struct outcome refused = run_heaptag("leaks", text("%d", process.pid), "--pause", "10ms");
        assert_status(refused, 2);
        assert_contains(refused.err, manners[i][1]);
        assert_nothing_is_lost(process);
        assert_noticed_nothing(process);
    }
}

/* strace kills the command as it makes its nth call of ptrace, for each n around the copy. */
Test(unharmed, the_program_outlives_a_command_that_is_killed_at_any_step) {
    enum { FIRST_CALL = 30 }; /* the earlier ones stop the six threads */
    const char *strace = needs_program("strace");
    struct process process = start_watchful(LARGE, NULL);
    int call = FIRST_CALL;
    for (bool killed = true; killed; call++) {
        struct outcome outcome =
            run(strace, "-qq", "-o", "/dev/null", "-e", "trace=ptrace", "-e",
                text("inject=ptrace:signal=KILL:when=%d", call), project_path("build/heaptag"),
                "leaks", text("%d", process.pid));
        killed = outcome.signal == SIGKILL;
    }
    cr_assert_gt(call, FIRST_CALL + 25);
    assert_nothing_is_lost(process);
    assert_noticed_nothing(process);
}

Test(unharmed, a_scan_is_refused_when_memory_is_short) {
    needs_root();
    struct process process = start_watchful(SMALL, NULL);
    write_file("meminfo", "MemAvailable:    1024 kB\n");
    struct outcome refused =
        run("unshare", "--mount", "sh", "-c",
            "mount --bind meminfo /proc/meminfo && exec \"$0\" leaks heaptag.out",
            project_path("build/heaptag"));
    needs(!contains(refused.err, "unshare:"), "mount namespaces");
    assert_status(refused, 2);
    assert_contains(refused.err, "memory is too short");
    assert_noticed_nothing(process);
}

Test(unharmed, at_exit_a_program_that_cannot_be_scanned_ends_as_usual_and_says_why) {
    write_file("stop", "");
    struct outcome outcome = run_with(.argv = LIST(fixture("leaks/watchful"), SMALL, "filtered"),
                                      .preload = true, .settings = LIST(AT_EXIT));
    assert_succeeded(outcome);
    assert_limit(heaptag_json("report", "heaptag.out"), "scan_failed");
    assert_contains(run_heaptag("leaks", "heaptag.out").err, "seccomp filter");
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "0"), 2);
}

Test(unharmed, a_process_that_was_stopped_stays_so_until_it_is_continued) {
    struct process process = start_watchful(LARGE, "stoppable");
    const char *status = text("/proc/%d/status", process.pid);
    kill(process.pid, SIGSTOP);
    wait_until(contains(run("cat", status).out, "T (stopped)"));
    assert_nothing_is_lost(process);
    wait_until(contains(run("cat", status).out, "T (stopped)"));
    kill(process.pid, SIGCONT);
    assert_noticed_nothing(process);
}

Test(unharmed, a_send_that_is_stopped_while_busy_is_finished) {
    const char *calls[] = {"write", "writev", "sendmsg"};
    for (size_t i = 0; i < 3; i++) {
        unlink("stop");
        struct process process =
            start_until(LIST(fixture("leaks/awkward"), "sending", calls[i]), NULL, "ready");
        const char *pid = text("%d", process.pid);
        for (int scan = 0; scan < 2; scan++)
            wait_until(contains(run_heaptag("leaks", pid, "--pid", pid).out, "lost 0 B"));
        write_file("stop", "");
        assert_succeeded(finish(process));
    }
}

Test(unharmed, a_thread_that_cannot_stop_gets_a_refusal_and_no_long_pause) {
    struct process process = start_until(LIST(fixture("leaks/awkward"), "stuck"), NULL, "ready");
    const char *pid = text("%d", process.pid);
    struct outcome refused = run_heaptag("leaks", pid, "--pid", pid);
    write_file("stop", "");
    assert_status(refused, 2);
    assert_contains(refused.err, "a wait that nothing interrupts");
    assert_succeeded(finish(process));
}
