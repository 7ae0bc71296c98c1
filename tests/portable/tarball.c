/* The portable tarball on another glibc. Each test's scratch folder becomes a root that holds only
 * the tarball, one program, and the six libraries of glibc GLIBC_VERSION from GLIBC_SYSROOT. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

#define TOOL "/opt/moved/bin/heaptag"
/* Each command is a container of its own, so the tool finds a process's files as it would from
 * outside. No path that the loader or the tool searches leads into /host. */
static const char enter_root[] =
    "mount --bind . \"$PWD\"; cd \"$PWD\"; mount --rbind /proc proc; mount --rbind /dev dev\n"
    "pivot_root . host; export PWD=/; exec \"$@\"";
#define IN_ROOT "unshare", "--mount", "sh", "-ec", enter_root, "sh"
#define profile(...) succeeded(run(IN_ROOT, TOOL, "run", "--quiet", __VA_ARGS__))
#define report(...) json_printed_by(run(IN_ROOT, TOOL, "report", __VA_ARGS__, "--json"))

static const char *variable(const char *name) {
    cr_assert_not_null(getenv(name), "%s is not set: run `make test-portable`", name);
    return getenv(name);
}

static void make_root(void) {
    needs_root();
    assert_succeeded(run(
        "sh", "-ec",
        "mkdir -p host proc dev tmp lib64 opt/moved; tar -xf \"$0\" -C opt/moved "
        "--strip-components=1\n"
        "cp \"$1\" program\n"
        "for name in ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 "
        "librt.so.1; do cp \"$2/lib64/$name\" lib64; done",
        variable("TARBALL"), project_path("build/portable/program"), variable("GLIBC_SYSROOT")));
}

TestSuite(portable, .init = make_root);

static struct outcome succeeded(struct outcome outcome) {
    assert_succeeded(outcome);
    cr_assert_str_empty(outcome.err, "%s", outcome.err);
    return outcome;
}

Test(portable, the_root_has_the_glibc_that_was_asked_for) {
    cr_assert_str_eq(profile("--", "/program", "version").out,
                     text("%s\nok\n", variable("GLIBC_VERSION")));
}

Test(portable, counts_are_exact) {
    profile("--", "/program", "counts");
    json_t *answer = report("heaptag.out");
    assert_tag_holds(answer, "counted", 100 + 2, 100 * 1000 + 3000 + 10);
    assert_tag_allocated(answer, "counted", 100 + 50 + 2, 100 * 1000 + 50 * 200 + 3000 + 10);
    assert_tag_holds(answer, "marker", 1, MARKER_BYTES);
    assert_rows_sum_to_totals(last_snapshot(load_only_trace()));
    cr_assert(json_array_size(member(answer, "limits")) == 0, "%s",
              shown_json(member(answer, "limits")));
}

Test(portable, a_stack_is_whole_through_libc_and_has_names_and_lines) {
    profile("--rule", "tag sorting function sort_pair", "--", "/program", "sort_pair");
    assert_tag_holds(last_snapshot(load_only_trace()), "sorting", 1, 7000);
    const char *folded =
        succeeded(run(IN_ROOT, TOOL, "export", "heaptag.out", "--format", "folded")).out;
    const char *from_main = strstr(folded, "main;play;sort_pair;");
    cr_assert(from_main && contains(from_main, ";compare;leaf 7000\n"), "%s", folded);
    assert_contains(succeeded(run(IN_ROOT, TOOL, "report", "heaptag.out", "--by", "stack")).out,
                    "portable.c:");
}

Test(portable, a_hook_counts_every_call_and_what_it_allocates) {
    profile("--rule", "span handle", "--", "/program", "hooks");
    json_t *entry = row(report("heaptag.out"), "entries", "handle");
    assert_number(entry, "count", 100);
    assert_number(entry, "alloc_bytes", 100 * 100);
}

Test(portable, threads_are_counted_exactly) {
    profile("--", "/program", "threads");
    json_t *answer = report("heaptag.out");
    assert_tag_allocated(answer, "churn", 4 * 10000, 4 * 10000 * 64);
    assert_tag_holds(answer, "worker", 4, 4 * 500);
}

Test(portable, a_forked_child_has_a_trace_of_its_own) {
    pid_t child = atoi(profile("--", "/program", "forks").out);
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    cr_assert(traces.count == 2);
    for (size_t i = 0; i < traces.count; i++) {
        json_t *trace = load_trace(traces.path[i]);
        bool is_child = number_at(trace_header(trace), "pid") == child;
        assert_tag_holds(last_snapshot(trace), is_child ? "child" : "parent", 1,
                         is_child ? 2222 : 1111);
        assert_tag_unused(last_snapshot(trace), is_child ? "parent" : "child");
    }
}

Test(portable, a_program_loads_and_unloads_a_library) {
    profile("--", "/program", "plugin");
    assert_tag_holds(report("heaptag.out"), "marker", 1, MARKER_BYTES);
}

Test(portable, a_deep_bound_librarys_hostcall_is_counted_or_a_limit_is_recorded) {
    profile("--", "/program", "deep_plugin");
    json_t *answer = member(report("heaptag.out"), "merged");
    /* The symbols of conda-forge's 2.28 share a segment with its code. The text would start with
     * a pid unless the child had the limit too. */
    if (strcmp(variable("GLIBC_VERSION"), "2.28") == 0)
        cr_assert(strncmp(string_at(row(answer, "limits", "deep_bound_calls"), "text"), "a ", 2) ==
                  0);
    else
        assert_number(row(answer, "entries", "usleep"), "count", 1);
}

static struct process start_waiting(const char **pid) {
    struct process tool =
        start_with(.argv = LIST(IN_ROOT, TOOL, "run", "--quiet", "--", "/program", "waits"));
    wait_for_output(tool, "ready\n");
    *pid = text("%d", atoi(read_file(tool.out_path)));
    return tool;
}

Test(portable, a_signal_and_the_tool_each_take_a_snapshot) {
    const char *pid;
    struct process tool = start_waiting(&pid);
    cr_assert(kill(atoi(pid), SIGUSR1) == 0);
    json_t *first = snapshot_numbered(wait_for_snapshot(trace_path_of(atoi(pid)), 1), 1);
    assert_string(first, "reason", "signal");
    assert_tag_holds(first, "early", 1, 3333);
    assert_succeeded(run(IN_ROOT, TOOL, "snapshot", pid));
    write_file("go", "");
    succeeded(finish(tool));
    assert_tag_holds(snapshot_numbered(load_only_trace(), 2), "early", 1, 3333);
}

#define tmux(...) run(needs_program("tmux"), "-S", "tmux.socket", __VA_ARGS__)

Test(portable, top_draws_where_the_system_describes_no_terminal) {
    const char *pid;
    start_waiting(&pid);
    start_with(.argv = LIST(needs_program("tmux"), "-S", "tmux.socket", "-f", "/dev/null", "-D"));
    wait_until(socket_is_listening("tmux.socket"));
    assert_succeeded(tmux("new-session", "-d", "-x", "100", "-y", "24", IN_ROOT, TOOL, "top", pid));
    wait_until(contains(tmux("capture-pane", "-p").out, " early\n"));
}

Test(portable, the_ledger_of_a_killed_program_opens) {
    assert_status(run(IN_ROOT, TOOL, "run", "--", "/program", "killed"), 128 + SIGKILL);
    assert_tag_holds(report("heaptag.out"), "early", 1, 3333);
}

/* The tarball's zlib is not the one that the other tests use. */
Test(portable, a_gzipped_trace_passes_a_gate_only_if_it_is_whole) {
    profile("--", "/program", "counts");
    assert_succeeded(
        run("sh", "-ec", "gzip -c heaptag.out/*.jsonl >whole.gz; head -c -4 whole.gz >cut.gz"));
    assert_succeeded(run(IN_ROOT, TOOL, "check", "whole.gz", "--peak", "1g"));
    struct outcome cut = run(IN_ROOT, TOOL, "check", "cut.gz", "--peak", "1g");
    assert_status(cut, 2);
    assert_contains(cut.err, "cut off");
}

Test(portable, the_page_and_a_pprof_profile_are_written) {
    profile("--", "/program", "counts");
    assert_succeeded(run(IN_ROOT, TOOL, "report", "heaptag.out", "--html", "page.html"));
    assert_contains(read_file("page.html"), "uPlot");
    assert_succeeded(
        run(IN_ROOT, TOOL, "export", "heaptag.out", "--format", "pprof", "-o", "heap.gz"));
    assert_succeeded(run("zgrep", "-q", "leaf", "heap.gz"));
}
