/* Each process of a tree has its own trace, and never writes in another's. */
#include "tests/support/harness.h"

static json_t *traces_but(pid_t pid) {
    json_t *traces = keep_for_test(json_array());
    struct paths paths = find_paths("heaptag.out/*.jsonl");
    for (size_t i = 0; i < paths.count; i++) {
        json_t *trace = load_trace(paths.path[i]);
        if (number_at(trace_header(trace), "pid") != pid) json_array_append(traces, trace);
    }
    return traces;
}

static json_t *only_child_of(pid_t pid) {
    json_t *traces = traces_but(pid);
    cr_assert_eq(json_array_size(traces), 1, "%zu other traces", json_array_size(traces));
    json_t *header = trace_header(json_array_get(traces, 0));
    assert_number(header, "ppid", pid);
    assert_string(header, "run", string_at(trace_header(load_trace(trace_path_of(pid))), "run"));
    return json_array_get(traces, 0);
}

static void assert_parent_and_child_stay_apart(const char *scenario) {
    pid_t pid = behaves_natively("hazards/forks", scenario).pid;
    json_t *parent = finished_snapshot(pid);
    assert_tag_holds(parent, "bequeathed", 1, 1000);
    assert_number(parent, "live_bytes", 1000 + 4 + MARKER_BYTES);

    json_t *trace = only_child_of(pid), *child = last_snapshot(trace);
    cr_assert(json_is_true(member(trace_header(trace), "forked")));
    assert_string(child, "reason", "exit");
    assert_number(child, "alloc_bytes", 30);
    assert_tag_holds(child, "child", 1, 30);
    assert_number(member(child, "inherited"), "bytes", 1200);
    assert_tag_holds(member(child, "inherited"), "bequeathed", 1, 200);
}

Test(forks, a_child_shows_what_it_inherited_apart) {
    assert_parent_and_child_stay_apart("plain_fork");
}

Test(forks, so_does_one_that_skips_the_fork_handlers) {
    assert_parent_and_child_stay_apart("fork_without_handlers");
}

Test(forks, so_does_one_from_a_raw_clone) {
    assert_parent_and_child_stay_apart("raw_clone");
}

Test(forks, fork_handlers_may_allocate) {
    pid_t pid = behaves_natively("hazards/forks", "allocating_handlers").pid;
    assert_tag_holds(finished_snapshot(pid), "handler", 2, 20);
    assert_tag_holds(last_snapshot(only_child_of(pid)), "handler", 1, 10);
}

Test(forks, fifty_forks_while_two_threads_allocate) {
    pid_t pid = behaves_natively("hazards/forks", "under_load").pid;
    assert_tag_holds(finished_snapshot(pid), "churn", 0, 0);
    json_t *children = traces_but(pid);
    cr_assert_eq(json_array_size(children), 50);
    for (size_t i = 0; i < 50; i++)
        assert_number(last_snapshot(json_array_get(children, i)), "alloc_bytes", 30);
}

static void assert_only_true_leaves_a_trace(const char *scenario) {
    pid_t pid = behaves_natively("hazards/forks", scenario).pid;
    json_t *parent = finished_snapshot(pid);
    assert_number(parent, "seq", 1);
    assert_tag_unused(parent, "churn");
    assert_string(trace_header(only_child_of(pid)), "program", "true");
    cr_assert_eq(find_paths("heaptag.out/*").count, 2);
}

Test(forks, a_child_that_only_execs_leaves_no_file) {
    assert_only_true_leaves_a_trace("fork_and_exec");
}

Test(forks, a_vfork_child_does_not_end_its_parents_trace) {
    assert_only_true_leaves_a_trace("vfork_twice");
}

Test(forks, nor_does_posix_spawn) {
    assert_only_true_leaves_a_trace("spawn");
}

Test(forks, a_daemon_has_its_trace_in_the_first_folder) {
    pid_t pid = behaves_natively("hazards/forks", "daemonize").pid;
    finished_snapshot(pid);
    json_t *others = traces_but(pid);
    int daemons = 0;
    for (size_t i = 0; i < json_array_size(others); i++) {
        json_t *last = last_snapshot(json_array_get(others, i));
        if (!find_row(last, "tags", "daemon")) continue;
        assert_tag_holds(last, "daemon", 1, 30);
        daemons++;
    }
    cr_assert_eq(daemons, 1);
}

Test(forks, a_clone_that_shares_its_parents_tls_leaves_the_heap_exact) {
    json_t *last = final_snapshot("hazards/forks", "clone_sharing_memory");
    assert_tag_allocated(last, "churn", 20000, 20000 * 64);
    assert_tag_holds(last, "churn", 0, 0);
    assert_limit(last, "thread_shared");
}
