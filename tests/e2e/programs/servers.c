/* Servers with their own uses for SIGUSR1, and trees of processes. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/servers.h"

static json_t *snapshot_by_command(pid_t pid) {
    assert_succeeded(run_heaptag("snapshot", text("%d", pid)));
    json_t *snapshot = last_snapshot(load_trace(trace_path_of(pid)));
    assert_string(snapshot, "reason", "command");
    assert_rows_sum_to_totals(snapshot);
    return snapshot;
}

Test(servers, memcached_is_snapshotted_without_a_signal) {
    struct process server = start_with(.argv = LIST(needs_program("memcached"), "-s", "cache.sock",
                                                    "-t", "2", "-u", "root"),
                                       .preload = true);
    wait_until(socket_is_listening("cache.sock"));
    assert_contains(ask_socket("cache.sock", "version\r\nquit\r\n"), "VERSION");
    json_int_t before = number_at(snapshot_by_command(server.pid), "live_bytes");

    /* Its first item takes a slab page of 1 MiB. */
    assert_contains(ask_socket("cache.sock", "set key 0 0 5\r\nhello\r\nquit\r\n"), "STORED");
    assert_between(snapshot_by_command(server.pid), "live_bytes", before + (1 << 20),
                   before + (3 << 19));
    assert_contains(ask_socket("cache.sock", "get key\r\nquit\r\n"), "hello");

    assert_succeeded(stop(server, SIGUSR1));
    assert_string(last_snapshot(load_only_trace()), "reason", "exit");
}

/* The master's first or second child, once that is waiting for connections; else 0. */
static pid_t waiting_worker(pid_t master, int index) {
    char *children = (char *)read_file(text("/proc/%d/task/%d/children", master, master));
    pid_t worker = (pid_t)strtol(children, &children, 10);
    if (index) worker = (pid_t)strtol(children, NULL, 10);
    return worker && strstr(read_file(text("/proc/%d/wchan", worker)), "poll") ? worker : 0;
}

Test(servers, nginx_has_a_trace_for_each_worker_and_keeps_its_signal) {
    struct process master = start_nginx(NULL);
    for (int i = 0; i < 20; i++)
        assert_contains(ask_socket("web.sock", "GET / HTTP/1.0\r\n\r\n"), "hello");

    for (int i = 0; i < 2; i++) {
        pid_t worker;
        wait_until((worker = waiting_worker(master.pid, i)) != 0);
        json_t *snapshot = snapshot_by_command(worker);
        /* A worker allocates its connections, and inherits the configuration. */
        assert_between(row(snapshot, "tags", "nginx"), "live_bytes", 100 << 10, 10 << 20);
        assert_between(member(snapshot, "inherited"), "bytes", 10 << 10, 10 << 20);
    }

    cr_assert(rename("access.log", "rotated.log") == 0);
    kill(master.pid, SIGUSR1);
    wait_until(file_exists("access.log"));
    assert_succeeded(stop(master, SIGQUIT));
    assert_string(snapshot_numbered(load_trace(trace_path_of(master.pid)), 1), "reason", "signal");

    struct paths traces = find_paths("heaptag.out/*");
    cr_assert_eq(traces.count, 3);
    const char *summary = run_heaptag("report", "heaptag.out").out;
    for (size_t i = 0; i < traces.count; i++) {
        json_t *trace = load_trace(traces.path[i]);
        assert_string(last_snapshot(trace), "reason", "exit");
        assert_contains(summary, text("%lld", number_at(trace_header(trace), "pid")));
    }
}

Test(trees, a_parallel_make_gives_one_run_with_a_trace_for_each_job) {
    write_file("Makefile", text("all: 1 2 3 4 5 6 7 8\n1 2 3 4 5 6 7 8:\n\t@'%s' peak >$@\n",
                                fixture("heap/counting")));
    struct outcome make = run_preloaded(needs_program("make"), "-j4");
    assert_succeeded(make);
    const char *run_id = string_at(trace_header(load_trace(trace_path_of(make.pid))), "run");
    struct paths jobs = find_paths("heaptag.out/counting.*.jsonl");
    cr_assert_eq(jobs.count, 8);
    for (size_t i = 0; i < jobs.count; i++) {
        json_t *trace = load_trace(jobs.path[i]);
        cr_assert_str_eq(read_file(text("%zu", i + 1)), "ok\n");
        assert_string(trace_header(trace), "run", run_id);
        assert_number(last_snapshot(trace), "peak_bytes", 50 << 20);
    }
    cr_assert_eq(find_paths("heaptag.out/*.live").count, 0);
}

Test(trees, a_dash_script_keeps_its_status_and_finishes_its_trace) {
    struct outcome dash =
        run_preloaded(needs_program("dash"), "-c", "echo $(echo one | tr a-z A-Z); exit 7");
    assert_status(dash, 7);
    cr_assert_str_eq(dash.out, "ONE\n");
    assert_string(last_snapshot(load_trace(trace_path_of(dash.pid))), "reason", "exit");
    cr_assert_eq(find_paths("heaptag.out/*.live").count, 0);
}
