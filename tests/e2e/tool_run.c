#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"

TestSuite(tool_run, .timeout = 120);

static void assert_refused(struct outcome outcome, const char *cause) {
    assert_status(outcome, 2);
    assert_contains(outcome.err, cause);
    cr_assert_str_eq(outcome.out, "");
    cr_assert_not(file_exists("heaptag.out"));
}

static struct process start_waiting(const char *script) {
    struct process process =
        start_with(.argv = LIST(project_path("build/heaptag"), "run", "sh", "-c",
                                text("%s; echo ready; while :; do sleep 0.02; done", script)));
    wait_for_output(process, "ready");
    return process;
}

Test(tool_run, output_and_status_are_the_programs_and_the_summary_ends_with_the_trace) {
    struct outcome outcome = run_heaptag("run", "--", "sh", "-c", "echo hello; exit 3");
    assert_status(outcome, 3);
    cr_assert_str_eq(outcome.out, "hello\n");
    cr_assert_str_eq(strstr(outcome.err, "trace: "),
                     text("trace: %s\n", only_path("heaptag.out/*")));
    cr_assert_not(contains(outcome.err, "\033"));
}

Test(tool_run, each_run_has_a_fresh_folder_unless_told) {
    for (int i = 0; i < 2; i++) {
        assert_succeeded(run_heaptag("run", "true"));
        assert_succeeded(run_heaptag("run", "--out", "deep/er", "true"));
    }
    only_path("heaptag.out/*");
    only_path("heaptag.out.2/*");
    cr_assert_eq(find_paths("deep/er/*").count, 2);
    cr_assert_eq(json_array_size(member(heaptag_json("report", "deep/er"), "processes")), 1);
}

Test(tool_run, a_bad_setting_stops_it_before_the_program_starts) {
    write_file("bad.rules", "# fine\n\ntag x fnction y\n");
    assert_refused(run_heaptag("run", "--signal", "USR9", "echo", "ran"), "HEAPTAG_SIGNAL");
    assert_refused(run_heaptag("run", "--rules", "bad.rules", "echo", "ran"), "line 3");
    assert_refused(run_heaptag("run", "--rules", "absent", "echo", "ran"), "absent");
    assert_refused(run_heaptag("run", "--rule", "tag x", "echo", "ran"), "tag x");
    assert_refused(run_heaptag("run", "--allocator", "best", "echo", "ran"), "jemalloc");
    assert_refused(run_heaptag("run", "--allocator", "./bad.rules", "echo", "ran"), "not a lib");
    assert_refused(run_heaptag("run", "--out", "bad.rules/x", "echo", "ran"), "HEAPTAG_OUT");
    assert_refused(run_with(.argv = LIST(project_path("build/heaptag"), "run", "echo", "ran"),
                            .settings = LIST("HEAPTAG_STACKS=some")),
                   "HEAPTAG_STACKS takes");
}

Test(tool_run, a_program_that_cannot_start_has_a_shells_status) {
    assert_status(run_heaptag("run", "./absent"), 127);
    assert_status(run_heaptag("run", write_file("./plain", "")), 126);
    cr_assert_not(file_exists("heaptag.out"));
}

Test(tool_run, it_says_why_a_static_program_or_its_script_cannot_be_profiled) {
    write_file("empty.c", "int main(void) { return 0; }\n");
    assert_succeeded(run("cc", "-static", "empty.c", "-o", "empty"));
    assert_refused(run_heaptag("run", "./empty"), "statically linked");
    assert_succeeded(run("cc", "-static-pie", "empty.c", "-o", "empty"));
    chmod(write_file("script", "#! ./empty -x\n"), 0755);
    assert_refused(run_heaptag("run", "./script"), "statically linked");
}

Test(tool_run, it_says_why_a_setuid_program_cannot_be_profiled) {
    needs_root();
    assert_succeeded(run("cp", "/bin/true", "mine"));
    cr_assert(chown("mine", 65534, 65534) == 0 && chmod("mine", 04755) == 0);
    assert_refused(run_heaptag("run", "./mine"), "setuid");
}

Test(tool_run, it_can_put_a_program_on_jemalloc) {
    needs_library("libjemalloc.so.2");
    assert_succeeded(run_heaptag("run", "--allocator", "jemalloc", "sh", "-c", ":"));
    assert_string(trace_header(load_only_trace()), "allocator", "libjemalloc");
}

Test(tool_run, an_installed_copy_finds_its_library_whatever_its_path_holds) {
    assert_succeeded(run("install", "-D", project_path("build/heaptag"), "a b:c/bin/heaptag"));
    assert_refused(run("a b:c/bin/heaptag", "run", "true"), "libheaptag.so");
    assert_succeeded(run("install", "-D", project_path("build/libheaptag.so"),
                         "a b:c/lib/heaptag/libheaptag.so"));
    struct outcome outcome = run("a b:c/bin/heaptag", "run", "sh", "-c", "printf %s $LD_PRELOAD");
    assert_succeeded(outcome);
    assert_string(last_snapshot(load_only_trace()), "reason", "exit");
    cr_assert(unlink(outcome.out) == 0);
    rmdir(text("%.*s", (int)(strrchr(outcome.out, '/') - outcome.out), outcome.out));
}

Test(tool_run, a_signal_sent_to_it_reaches_the_program) {
    assert_status(stop(start_waiting("trap 'exit 7' TERM"), SIGTERM), 7);
}

Test(tool_run, a_killed_programs_ledger_is_folded_and_the_signal_named) {
    struct outcome outcome = run_heaptag("run", "sh", "-c", "kill -KILL $$");
    assert_status(outcome, 128 + SIGKILL);
    assert_contains(outcome.err, "SIGKILL");
    json_t *last = last_snapshot(load_trace(only_path("heaptag.out/*")));
    assert_string(last, "reason", "ledger");
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_contains(string_at(row(report, "limits", "abnormal_exit"), "text"), "SIGKILL");
    assert_between(member(report, "heap"), "allocs", 1, number_at(last, "allocs"));
}
