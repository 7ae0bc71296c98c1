/* Why a request or frame was slow, and the figures that could mislead. */
#include "tests/e2e/clients/clients.h"

enum { PAUSE_US = 100000, MOST_OF_A_PAUSE_US = 50000 };

#define records_from(...) records_of(behaves_natively("time/causes", __VA_ARGS__).pid)

/* `name` and `function` are NULL where they can't be known. */
static void assert_cause(json_t *records, size_t index, const char *kind, const char *name,
                         const char *function) {
    json_t *record = json_array_get(records, index), *cause = member(record, "cause");
    const char *whole = json_object_get(record, "elapsed_us") ? "elapsed_us" : "wall_us";
    assert_number(record, whole, column_sum(record, "split", "wall_us"));
    assert_string(cause, "kind", kind);
    assert_between(cause, "wall_us", MOST_OF_A_PAUSE_US, number_at(record, whole));
    if (name) assert_string(cause, "name", name);
    if (function)
        cr_assert_str_eq(json_string_value(json_array_get(member(cause, "stack"), 0)), function);
    else
        cr_assert_null(json_object_get(cause, "stack"));
}

Test(causes, a_late_call_is_listed_and_named_and_so_is_what_was_allocated) {
    json_t *records = records_from("plain"), *late = json_array_get(records, 0);
    assert_cause(records, 0, "sleep", "usleep", "nap");
    assert_cause(records, 1, "unexplained", NULL, NULL);
    assert_cause(records, 2, "wait", "suspended", NULL);
    assert_string(json_array_get(member(late, "operations"), 0), "name", "open");
    assert_string(json_array_get(member(late, "operations"), 63), "name", "usleep");
    assert_number(late, "operations_dropped", 1 + 70 + 1 - 64);
    assert_number(row(late, "spans", "build"), "alloc_bytes", 10 * 30007);
    assert_string(json_array_get(member(late, "sites"), 0), "function", "take_much");
    assert_number(row(late, "sites", "take_much"), "alloc_bytes", 10 * 30000);
    assert_number(row(late, "sites", "late_call"), "allocs", 10);

    json_t *worst = member(heaptag_json("read", "heaptag.out", "--worst", "2"), "records");
    cr_assert_eq(json_array_size(worst), 2);
    assert_string(json_array_get(worst, 0), "name", "suspended");
    const char *shown = run_heaptag("read", "heaptag.out", "--worst", "3").out;
    assert_contains(shown, "8 calls not listed");
    const char *source = read_file(project_path("tests/fixtures/time/causes.c"));
    int line = 1;
    for (const char *call = strstr(strstr(source, " nap("), "usleep("); source < call; source++)
        line += *source == '\n';
    assert_contains(shown, text("(usleep) in nap causes.c:%d", line));
    assert_contains(shown, "stack: nap < late_call");
    assert_contains(run_heaptag("report", "heaptag.out").out, "slowest: request 2 suspended");
    assert_status(run_heaptag("read", "heaptag.out", "--worst", "2", "--follow"), 2);
}

Test(causes, a_request_that_waited_for_a_processor_says_so) {
    behaves_natively("time/causes", "crowded");
    assert_contains(run_heaptag("read", "heaptag.out").out, "perhaps waiting for a processor");
    behaves_natively("time/causes", "crowded", .settings = LIST("HEAPTAG_THREAD_RUNTIME=1"));
    assert_contains(run_heaptag("read", "heaptag.out").out, "(it lost its processor");
}

Test(causes, without_hostcalls_their_time_is_unknown_and_not_zero) {
    json_t *records = records_from("plain", .settings = LIST("HEAPTAG_HOSTCALLS=0"));
    assert_cause(records, 0, "unexplained", NULL, NULL);
    cr_assert(json_is_null(member(json_array_get(records, 0), "hostcall_us")));
    assert_contains(run_heaptag("read", "heaptag.out").out, "hostcalls unknown");
    assert_contains(run_heaptag("read", "heaptag.out").out, "(hostcalls were not timed)");
    assert_limit(heaptag_json("report", "heaptag.out"), "hostcalls_off");
}

Test(causes, each_kind_of_lock_and_a_stream_is_named_with_its_stack) {
    json_t *records = records_from("obstacles");
    size_t index = 0;
    for (const char *const *call =
             LIST("pthread_mutex_lock", "pthread_rwlock_wrlock", "pthread_rwlock_rdlock",
                  "pthread_cond_wait", "sem_wait", "pthread_join");
         *call; call++)
        assert_cause(records, index++, "lock", *call, "wait_behind");
    assert_cause(records, index, "file", "fgets", "wait_behind");
}

Test(causes, an_idle_workers_wait_is_a_wait_for_work) {
    json_t *report = final_report("time/causes", "idle_worker");
    assert_string(row(report, "entries", "pthread_cond_wait"), "class", "wait");
}

Test(causes, odd_mutexes_and_cancellation_work_as_they_do_natively) {
    needs_hardware(can_run("time/causes", "odd_mutexes"), "priority inheritance");
    /* Only the mutex whose owner died looked held, and none of the hundred recursive ones. */
    assert_between(row(final_report("time/causes", "odd_mutexes"), "entries", "pthread_mutex_lock"),
                   "count", 1, 2);
}

Test(causes, a_rule_still_times_every_call_of_a_lock) {
    json_t *report =
        final_report("time/causes", "idle_worker", .rules = "hostcall pthread_mutex_lock");
    assert_no_limit(report, "hook_refused");
    assert_between(hostcall(report, "other", "pthread_mutex_lock"), "count", 2, 100);
}

Test(causes, a_wait_for_a_connected_socket_is_its_peers) {
    json_t *records = records_from("peers");
    assert_cause(records, 0, "peer", "echo.sock", "ask");
    assert_cause(records, 1, "peer", "echo.sock", "ask");
    assert_cause(records, 2, "wait", "suspended", NULL);
    assert_between(find_where(member(json_array_get(records, 2), "split"), "kind", "peer"),
                   "wall_us", MOST_OF_A_PAUSE_US, 6 * PAUSE_US);
    assert_cause(records, 3, "socket", "fgetc", "ask_by_stream");
    assert_number(json_array_get(records, 0), "wait_us", 0);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_calls(report, "peer", "poll", 1, 0);
    assert_calls(report, "wait", "poll", 2, 1);
}

Test(causes, start_up_is_apart_from_the_steady_frames) {
    json_t *frames = member(final_report("time/causes", "game"), "frames");
    assert_number(frames, "count", 20);
    assert_number(frames, "mean_allocs", 1);
    assert_between(member(frames, "startup"), "allocs", 5001, 5010);
    cr_assert_eq(json_array_size(member(frames, "worst")), 19);
    assert_succeeded(run_heaptag("check", "heaptag.out", "--frame-allocs", "1"));
}

Test(causes, so_is_a_warm_up_of_a_number_or_a_time) {
    json_t *frames =
        member(final_report("time/causes", "game", .settings = LIST("HEAPTAG_WARMUP=5")), "frames");
    assert_number(frames, "count", 15);
    assert_number(frames, "allocs", 15);
    assert_number(member(frames, "warmup"), "count", 5);
    frames = member(final_report("time/causes", "game", .settings = LIST("HEAPTAG_WARMUP=5m")),
                    "frames");
    assert_number(frames, "count", 0);
    assert_number(member(frames, "warmup"), "count", 20);
    assert_contains(run_heaptag("check", "heaptag.out", "--frame-allocs", "1").out, "warm-up");
}

Test(causes, a_loops_turns_rank_by_their_work) {
    json_t *worst = member(
        member(final_report("time/causes", "loop", .rules = "frame @poll"), "frames"), "worst");
    assert_number(json_array_get(worst, 0), "number", 3);
    assert_cause(worst, 0, "sleep", "usleep", "nap");
}

Test(causes, a_checkpoints_self_leaves_out_what_scopes_own) {
    json_t *report = final_report("time/causes", "checkpoint"),
           *after = row(report, "entries", "after");
    assert_number(after, "self_ns",
                  number_at(after, "total_ns") -
                      number_at(row(report, "entries", "load"), "total_ns"));
}

Test(causes, a_long_run_on_the_cpu_is_sampled_and_breaks_no_call) {
    json_t *record = json_array_get(records_from("busy", .settings = LIST("HEAPTAG_SLOW=5ms")), 0);
    needs_hardware(!find_row(heaptag_json("read", "heaptag.out"), "limits", "slow_unsampled"),
                   "Linux 5.10");
    assert_between(find_where(member(record, "split"), "kind", "cpu"), "wall_us", 70000, 20e6);
    json_t *cause = member(record, "cause");
    /* On a crowded machine, the wait for a processor is longer still. */
    bool crowded = strcmp(string_at(cause, "kind"), "cpu") != 0;
    json_t *stack = crowded ? member(record, "cpu_stack") : member(cause, "stack");
    cr_assert_str_eq(json_string_value(json_array_get(stack, 0)), "crunch");
}

Test(causes, sampling_gives_way_to_a_program_that_wants_its_signal) {
    assert_limit(final_report("time/causes", "own_signal", .settings = LIST("HEAPTAG_SLOW=1ms")),
                 "slow_unsampled");
}
