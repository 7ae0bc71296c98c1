/* libc's hostcalls: their counts against strace's, and the harm that a wrapper could do. */
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/answers/shop.h"

static json_t *class_row(json_t *report, const char *class) {
    json_t *found = find_where(member(member(report, "hostcalls"), "classes"), "class", class);
    cr_assert(found, "no class %s", class);
    return found;
}

/* From the table that `strace -c -U name,calls` wrote. */
static long strace_count(const char *name) {
    const char *line = strstr(read_file("strace.log"), text("\n%s ", name));
    cr_assert(line, "strace saw no %s", name);
    return strtol(line + 1 + strlen(name), NULL, 10);
}

#define run_counted(...)                                                                        \
    assert_succeeded(run(needs_program("strace"), "-c", "-U", "name,calls", "-o", "strace.log", \
                         "-E", text("LD_PRELOAD=%s", libheaptag()), __VA_ARGS__))

Test(hostcalls, dd_makes_the_calls_that_strace_counts) {
    needs(run(needs_program("strace"), "true").status == 0, "ptrace");
    write_file("in", text("%100000s", ""));
    write_file("out", "");
    run_counted("-P", text("%s/in", scratch()), "-P", text("%s/out", scratch()), "dd", "if=in",
                "of=out", "ibs=300", "obs=700", "conv=fsync", "status=none");
    json_t *report = heaptag_json("report", "heaptag.out");
    for (const char *const *name = LIST("read", "write", "fsync"); *name; name++)
        assert_number(row(report, "entries", *name), "count", strace_count(*name));
    assert_number(row(report, "entries", "read"), "bytes", 100000);
    assert_number(row(report, "entries", "write"), "bytes", 100000);
}

Test(hostcalls, so_does_sqlite) {
    needs(run(needs_program("strace"), "true").status == 0, "ptrace");
    const char *database = text("%s/shop.db", scratch());
    const char *work = "pragma synchronous = off; pragma cache_size = 5; create table t(a);"
                       "insert into t select randomblob(500) from generate_series(1, 2000);"
                       "update t set a = 1 where rowid % 3 = 0; select count(*) from t";
    run_counted("-P", database, "-P", text("%s-journal", database), needs_program("sqlite3"),
                database, work);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_number(row(report, "entries", "pread"), "count", strace_count("pread64"));
    assert_number(row(report, "entries", "pwrite"), "count", strace_count("pwrite64"));
    assert_number(row(report, "entries", "fcntl"), "count", strace_count("fcntl"));
    assert_number(row(report, "entries", "unlink"), "count", strace_count("unlink"));
}

/* Were a call's counter under the class of most of its time, it would fall as that changed. */
Test(hostcalls, prometheus_parts_a_call_between_files_and_sockets) {
    const char *metrics =
        exported("prometheus", shop_into("out", fixture("time/hostcalls"), "classes"));
#define CLOSE "{program=\"hostcalls\",kind=\"hostcall\",name=\"close\""
    assert_contains(metrics, "entry_calls_total" CLOSE ",class=\"file\"} 1\n");
    assert_contains(metrics, "entry_calls_total" CLOSE ",class=\"socket\"} 1\n");
    assert_contains(metrics, "entry_self_seconds_total" CLOSE ",clock=\"wall\"}");
}

Test(hostcalls, each_has_its_plain_name_its_class_its_errors_and_its_bytes) {
    json_t *report = final_report("time/hostcalls", "classes");
    assert_number(class_row(report, "socket"), "bytes", 10 + 5 + 5);
    assert_number(class_row(report, "socket"), "count", 6);
    assert_number(class_row(report, "file"), "bytes", 3 + strlen("ok\n"));
    assert_number(class_row(report, "file"), "errors", 1);
    assert_number(class_row(report, "wait"), "count", 1);
    assert_number(class_row(report, "lookup"), "count", 1);
    assert_number(row(report, "entries", "open"), "count", 2);
    assert_number(row(report, "entries", "read"), "bytes", 5);
    assert_string(row(member(report, "hostcalls"), "scopes", "recvfrom"), "scope", "talk");
    row(member(report, "hostcalls"), "threads", "hostcalls");
    cr_assert_null(find_row(report, "sites", "getaddrinfo"), "the wrapper is no call site");
}

Test(hostcalls, a_socket_is_one_wherever_it_came_from) {
    assert_number(class_row(final_report("time/hostcalls", "made_unseen"), "socket"), "bytes",
                  3 + 4);
}

Test(hostcalls, a_setting_turns_them_off) {
    json_t *report =
        final_report("time/hostcalls", "classes", .settings = LIST("HEAPTAG_HOSTCALLS=0"));
    cr_assert_eq(json_array_size(member(report, "entries")), 1);
}

Test(hostcalls, a_thread_can_be_cancelled_in_one) {
    assert_number(row(final_report("time/hostcalls", "cancelled"), "entries", "pause"), "abandoned",
                  1);
}

static void assert_unharmed_by_handlers(const char *scenario) {
    json_t *report = final_report("time/hostcalls", scenario);
    assert_number(row(report, "entries", "lseek"), "count", 200000);
    assert_number(row(report, "entries", "lseek"), "errors", 200000);
    assert_number(row(report, "entries", "access"), "errors", 0);
    assert_no_limit(report, "jumped_out");
}

Test(hostcalls, a_signal_handler_may_make_them_at_any_point) {
    assert_unharmed_by_handlers("interrupted");
}

Test(hostcalls, also_where_the_kernel_cannot_be_asked_about_its_stack) {
    assert_unharmed_by_handlers("interrupted_under_a_filter");
}

Test(hostcalls, also_where_the_kernel_forgets_its_stack_meanwhile) {
    assert_unharmed_by_handlers("interrupted_on_a_disarmed_stack");
}

Test(hostcalls, also_where_that_stack_was_set_unseen) {
    assert_unharmed_by_handlers("interrupted_on_a_stack_set_unseen");
}

Test(hostcalls, a_child_on_its_way_to_exec_counts_nowhere) {
    json_t *report = final_report("time/hostcalls", "launching");
    cr_assert_null(find_row(report, "entries", "dup2"));
    assert_number(row(report, "entries", "waitpid"), "count", 2);
    cr_assert_eq(find_paths("heaptag.out/*").count, 1);
}

Test(hostcalls, the_clock_runs_on_under_a_seccomp_filter) {
    json_t *report = final_report("time/hostcalls", "filtered");
    assert_between(row(report, "entries", "usleep"), "total_ns", 49500000, 5000000000);
}

Test(hostcalls, timing_stops_when_the_program_forbids_the_tick_counter) {
    assert_limit(final_report("time/hostcalls", "without_ticks"), "clock_forbidden");
}

Test(hostcalls, strict_mode_in_one_thread_gives_the_others_no_times_of_zero) {
    assert_succeeded(run_preloaded(fixture("time/hostcalls"), "beside_a_strict_thread"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_limit(report, "clock_forbidden");
    cr_assert_null(find_row(report, "entries", "usleep"));
}

Test(hostcalls, a_point_of_the_timeline_is_no_part_of_one) {
    json_t *report =
        final_report("time/hostcalls", "sleeping_while_large",
                     .settings = LIST("HEAPTAG_HOSTCALL_CPU=1", "HEAPTAG_INTERVAL=500ms"));
    long with_the_point = strtol(read_file("spent"), NULL, 10);
    assert_between(row(report, "entries", "usleep"), "cpu_ns", 1, with_the_point / 2);
}

Test(hostcalls, nor_is_a_signals_snapshot) {
    json_t *report = final_report("time/hostcalls", "snapshot_inside",
                                  .settings = LIST("HEAPTAG_HOSTCALL_CPU=1"));
    long with_the_snapshot = strtol(read_file("spent"), NULL, 10);
    json_t *call = row(report, "entries", "interrupted");
    assert_between(call, "total_ns", 1, with_the_snapshot / 2);
    assert_between(call, "cpu_ns", 1, number_at(call, "total_ns"));
}

Test(hostcalls, two_of_one_name_are_each_most_in_their_own_scope) {
    behaves_natively("time/hostcalls", "one_name_twice");
    const char *shown = run_heaptag("report", "heaptag.out", "--by", "entry").out;
    assert_contains(shown, "access (other, most in own)");
    assert_contains(shown, "access (file, most in libc's)");
}
