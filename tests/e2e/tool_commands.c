#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"

TestSuite(tool_commands, .timeout = 120);

static void assert_unable(struct outcome outcome, const char *cause) {
    assert_status(outcome, 2);
    assert_contains(outcome.err, cause);
}

static struct process start_idle(void) {
    struct process process =
        start_with(.argv = LIST("sh", "-c", "echo ready; kill -STOP $$"), .preload = true);
    wait_until(contains(read_file(text("/proc/%d/status", process.pid)), "(stopped)"));
    return process;
}

Test(tool_commands, each_has_help_with_examples) {
    const char *const *names = LIST("run", "report", "diff", "snapshot");
    for (; *names; names++) {
        assert_contains(run_heaptag("--help").out, *names);
        assert_contains(run_heaptag(*names, "--help").out, text("Examples:\n  heaptag %s", *names));
        assert_unable(run_heaptag(*names), "needs");
        assert_unable(run_heaptag(*names, "--frobnicate"), "no option --frobnicate");
    }
    assert_contains(run_heaptag("--version").out, "heaptag ");
    assert_unable(run_heaptag("frobnicate"), "no command");
}

Test(tool_commands, unreadable_input_is_named_with_its_cause) {
    scratch();
    cr_assert(mkdir("folder", 0700) == 0 && mkfifo("pipe.jsonl", 0600) == 0);
    assert_unable(run_heaptag("report", "absent.jsonl"), "absent.jsonl: No such file");
    assert_unable(run_heaptag("report", "folder"), "folder: no trace");
    assert_unable(run_heaptag("diff", "pipe.jsonl"), "pipe.jsonl: not a regular file");
    assert_unable(run_heaptag("report", write_file("x.live", "text")), "not a heaptag ledger");
    assert_unable(run_heaptag("report", "bad\033name"), "bad\\x1bname");
    assert_unable(run_heaptag("snapshot", text("%d", getpid())), "not running under heaptag");
}

Test(tool_commands, a_running_process_is_read_by_its_pid) {
    struct process process = start_idle();
    const char *pid = text("%d", process.pid);
    json_t *report = heaptag_json("report", pid);
    assert_string(member(report, "process"), "state", "running");
    assert_no_limit(report, "abnormal_exit");
    assert_between(report, "own_bytes", 1, number_at(report, "rss_bytes"));
    assert_contains(run_heaptag("snapshot", pid).out, "snapshot 1 ");
    assert_contains(run_heaptag("diff", pid, "--from", "1").out, "heap held its size");
    stop(process, SIGKILL);
}

Test(tool_commands, a_ledger_alone_is_enough_and_a_damaged_one_is_passed_over) {
    stop(start_idle(), SIGKILL);
    json_t *whole = heaptag_json("report", "heaptag.out");
    const char *trace = only_path("heaptag.out/*.jsonl");
    cr_assert(rename(trace, "aside") == 0);
    json_t *alone = heaptag_json("report", "heaptag.out");
    assert_limit(alone, "trace_lost");
    cr_assert(json_equal(member(whole, "sites"), member(alone, "sites")));

    cr_assert(rename("aside", trace) == 0 && truncate(only_path("heaptag.out/*.live"), 100) == 0);
    assert_limit(heaptag_json("report", "heaptag.out"), "ledger_unreadable");
}

Test(tool_commands, snapshot_follows_no_link) {
    struct process process = start_idle();
    const char *trace = only_path("heaptag.out/*.jsonl");
    write_file("precious", "mine\n");
    cr_assert(unlink(trace) == 0 && symlink("../precious", trace) == 0);
    assert_unable(run_heaptag("snapshot", text("%d", process.pid)), "symbolic link");
    cr_assert_str_eq(read_file("precious"), "mine\n");
    stop(process, SIGKILL);
}
