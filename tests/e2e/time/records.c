/* Frames and requests: their records, the ring, `heaptag read` and the examples. */
#include <signal.h>

#include "tests/support/harness.h"

static json_t *record_at(json_t *answer, size_t index) {
    return json_array_get(member(answer, "records"), index);
}

static void assert_read(json_t *answer, json_int_t first, json_int_t next, json_int_t dropped) {
    cr_assert_eq((json_int_t)json_array_size(member(answer, "records")), next - first);
    for (json_int_t seq = first; seq < next; seq++)
        assert_number(record_at(answer, (size_t)(seq - first)), "seq", seq);
    assert_number(answer, "next", next);
    assert_number(answer, "dropped", dropped);
}

Test(records, a_request_has_only_what_it_did_while_it_ran) {
    behaves_natively("time/scopes", "requests");
    json_t *answer = heaptag_json("read", "heaptag.out");
    json_t *slept = row(answer, "records", "slept");
    json_t *moved = row(answer, "records", "moved");
    assert_between(slept, "cpu_us", 3000, 25000);
    assert_between(row(slept, "phases", "parse"), "cpu_us", 2950, number_at(slept, "cpu_us"));
    assert_between(slept, "execution_cpu_us", 0, number_at(slept, "cpu_us") - 2950);
    assert_between(row(slept, "operations", "usleep"), "wall_us", 49900,
                   number_at(slept, "wall_us"));
    assert_number(slept, "operations_dropped", 1 + 70 - 64);
    assert_number(find_where(member(slept, "hostcalls"), "class", "file"), "errors", 70);
    assert_number(slept, "freed_bytes", 1000);
    cr_assert(json_is_false(member(slept, "hostcall_cpu")));
    cr_assert_null(json_object_get(slept, "voluntary_switches"));
    cr_assert_null(json_object_get(row(slept, "operations", "usleep"), "cpu_us"));

    assert_number(moved, "alloc_bytes", 1005);
    assert_number(moved, "hostcall_us", 0);
    cr_assert_geq(number_at(moved, "elapsed_us") - number_at(moved, "wall_us"), 53000);
    cr_assert_neq(number_at(moved, "tid"), number_at(moved, "pid"));
}

Test(records, settings_add_cpu_time_and_the_kernels_counters) {
    json_t *report =
        final_report("time/scopes", "requests",
                     .settings = LIST("HEAPTAG_HOSTCALL_CPU=1", "HEAPTAG_THREAD_RUNTIME=1"));
    assert_between(row(report, "entries", "usleep"), "cpu_ns", 1, 20000000);
    json_t *slept = row(heaptag_json("read", "heaptag.out"), "records", "slept");
    cr_assert(json_is_true(member(slept, "hostcall_cpu")));
    assert_between(row(slept, "operations", "usleep"), "cpu_us", 0, 20000);
    assert_between(slept, "voluntary_switches", 1, 1000);
    cr_assert(json_is_true(member(slept, "migrated")) ||
              number_at(slept, "first_cpu") == number_at(slept, "last_cpu"));
}

Test(records, the_ring_is_written_before_the_closing_snapshot_and_the_summary_covers_all) {
    json_t *report = final_report("time/scopes", "frames");
    json_t *frames = member(report, "frames");
    assert_number(frames, "count", 1000);
    assert_number(frames, "dropped", 400);
    assert_number(frames, "allocs", 1000);
    cr_assert_eq(json_array_size(member(frames, "worst")), 20);
    assert_number(json_array_get(member(frames, "worst"), 0), "wall_us",
                  number_at(frames, "worst_us"));
    assert_limit(report, "records_dropped");
    assert_no_limit(report, "other_threads");

    json_t *trace = load_only_trace();
    cr_assert_eq(json_array_size(lines_of_kind(trace, "frame")), 600);
    assert_string(json_array_get(trace, json_array_size(trace) - 2), "kind", "snapshot");
    assert_read(heaptag_json("read", "heaptag.out", "--since", "100"), 400, 1000, 300);
    assert_read(heaptag_json("read", "heaptag.out", "--since", "500", "--max", "7"), 500, 507, 0);
    assert_no_limit(heaptag_json("read", "heaptag.out", "--since", "1000"), "reset");
    json_t *past = heaptag_json("read", "heaptag.out", "--since", "1001");
    assert_read(past, 1000, 1000, 0);
    assert_limit(past, "reset");
    assert_status(run_heaptag("read", "heaptag.out", "--since", "-1"), 2);
}

Test(records, a_stream_has_every_one_however_small_the_ring) {
    json_t *report = final_report("time/scopes", "frames",
                                  .settings = LIST("HEAPTAG_STREAM=1", "HEAPTAG_RECORDS=5"));
    assert_number(member(report, "frames"), "dropped", 0);
    cr_assert_eq(json_array_size(lines_of_kind(load_only_trace(), "frame")), 1000);
    assert_read(heaptag_json("read", "heaptag.out"), 0, 1000, 0);
}

Test(records, threads_share_one_numbering_but_not_their_allocations) {
    json_t *report =
        final_report("time/scopes", "frames_in_company", .settings = LIST("HEAPTAG_RECORDS=2000"));
    assert_limit(report, "other_threads");
    json_t *answer = heaptag_json("read", "heaptag.out");
    assert_read(answer, 0, 2000, 0);
    for (size_t i = 0; i < 2000; i++)
        if (number_at(record_at(answer, i), "number"))
            assert_between(record_at(answer, i), "alloc_bytes", 0, 8);
}

static struct process start_frames(void) {
    struct process game =
        start_with(.argv = LIST(fixture("time/scopes"), "frames_on_request"), .preload = true);
    wait_for_output(game, "ready");
    return game;
}

Test(records, they_can_be_read_live_and_outlast_sigkill) {
    struct process game = start_frames();
    assert_read(heaptag_json("read", text("%d", game.pid), "--since", "990"), 990, 1000, 0);
    stop(game, SIGKILL);
    assert_read(heaptag_json("read", "heaptag.out"), 400, 1000, 400);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_number(member(report, "frames"), "count", 1000);
    assert_limit(report, "heap_not_tagged");
}

Test(records, follow_goes_on_until_the_process_ends) {
    struct process game = start_frames();
    struct process reader =
        start_with(.argv = LIST(project_path("build/heaptag"), "read", text("%d", game.pid),
                                "--since=100", "--follow"));
    wait_for_output(reader, "999 frame");
    assert_succeeded(stop(game, SIGUSR2));
    struct outcome followed = finish(reader);
    assert_succeeded(followed);
    assert_contains(followed.out, "\n1000 frame");
    assert_contains(followed.out, "next 1005, dropped 300\n");
}

Test(records, the_example_game_shows_its_three_faults_by_name) {
    struct outcome outcome = run_heaptag("run", "--", project_path("build/examples/game"), "200");
    assert_succeeded(outcome);
    assert_contains(outcome.err, "perf: 200 frames, frame p50 ");
    assert_contains(outcome.err, "; span ai ");
    assert_contains(outcome.err, "usleep (sleep, most in autosave)");
    assert_contains(outcome.err,
                    "heap grew 63.1 KB from frame 0 to 200: particles +39.1 KB, image +24.0 KB");
    json_t *frame = record_at(heaptag_json("read", "heaptag.out", "--since", "99"), 0);
    assert_number(row(frame, "spans", "autosave"), "depth", 1);
    assert_between(frame, "hostcall_us", 6990,
                   number_at(row(frame, "phases", "update"), "wall_us"));
    assert_number(frame, "live_bytes", (24 << 10) + 100 * 200);
    assert_number(frame, "peak_bytes", (24 << 10) + 100 * 200 + (64 << 10));
}

Test(records, the_example_server_shows_its_three_faults_by_name) {
    struct process server =
        start_with(.argv = LIST(project_path("build/examples/server"), "s.sock"), .preload = true);
    wait_for_output(server, "listening");
    for (int i = 0; i < 3; i++) ask_socket("s.sock", "login\n");
    row(parse_json(ask_socket("s.sock", "search\n")), "spans", "rank");
    json_t *so_far = parse_json(ask_socket("s.sock", "save\n"));
    ask_socket("s.sock", "quit\n");
    assert_succeeded(finish(server));

    json_t *report = heaptag_json("report", "heaptag.out");
    assert_number(row(report, "entries", "login"), "live_bytes", 3 * 4096);
    cr_assert_gt(number_at(row(report, "entries", "rank"), "self_ns"), 1000000);
    json_t *hostcalls = member(report, "hostcalls");
    assert_string(row(hostcalls, "scopes", "usleep"), "scope", "save");
    assert_string(row(report, "entries", "epoll_wait"), "class", "wait");
    json_t *whole = record_at(heaptag_json("read", "heaptag.out"), 4);
    assert_number(whole, "number", number_at(so_far, "number"));
    cr_assert(find_row(whole, "operations", "send") && !find_row(so_far, "operations", "send"));
    assert_number(whole, "wait_us", 0);
    assert_number(whole, "net_bytes", 0);
}
