/* The account of RSS, against what the fixture touched and what the kernel says. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

#define MB(count) ((json_int_t)(count) << 20)
/* From a little under to 3 MB over, which allows for one huge page. */
#define assert_about(parts, key, count) \
    assert_between(parts, key, MB(count) - MB(1) / 2, MB((count) + 3))

static json_t *parts_of(json_t *report) {
    json_t *account = member(report, "rss");
    json_t *parts = member(account, "parts");
    json_int_t sum = 0;
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at)) {
        assert_between(parts, json_object_iter_key(at), 0, INT64_MAX);
        sum += json_integer_value(json_object_iter_value(at));
    }
    assert_number(account, "rss_bytes", sum);
    return parts;
}

static json_int_t kernel_rss(pid_t pid) {
    const char *status = run("cat", text("/proc/%d/smaps_rollup", pid)).out;
    return strtoll(strstr(status, "Rss:") + strlen("Rss:"), NULL, 10) << 10;
}

static void assert_each_kind(json_t *report, json_int_t rss_bytes) {
    json_t *parts = parts_of(report);
    assert_between(member(report, "rss"), "rss_bytes", rss_bytes - MB(1), rss_bytes + MB(1));
    assert_about(parts, "heap_bytes", 24);
    assert_about(parts, "mappings_bytes", 16);
    assert_about(parts, "stacks_bytes", 3);
    assert_between(parts, "files_bytes", MB(6), MB(14));
    assert_between(parts, "allocator_bytes", 0, MB(6));
    assert_between(parts, "own_bytes", 1, MB(6));
    assert_between(parts, "unexplained_bytes", 0, MB(3));
}

static void check_every_way_of_asking(const char *allocator) {
    struct process process =
        start_with(.argv = LIST(fixture("memory/resident"), "waits"), .preload = true,
                   .settings = LIST("HEAPTAG_INTERVAL=1ms", allocator));
    wait_for_output(process, "ready\n");
    json_int_t rss_bytes = kernel_rss(process.pid);
    assert_each_kind(heaptag_json("report", text("%d", process.pid)), rss_bytes);
    assert_each_kind(heaptag_json("report", "heaptag.out"), rss_bytes);
    kill(process.pid, SIGUSR1);
    wait_for_snapshot(trace_path_of(process.pid), 1);
    assert_each_kind(heaptag_json("report", "heaptag.out", "--at", "1"), rss_bytes);

    stop(process, SIGKILL);
    json_t *report = heaptag_json("report", "heaptag.out");
    parts_of(report);
    cr_assert(json_is_true(member(member(report, "rss"), "earlier")));
    assert_number(member(report, "mappings"), "live_bytes", MB(64));
    assert_contains(run_heaptag("report", "heaptag.out").out, "when last measured");
}

Test(resident, each_kind_is_found_from_outside_on_a_signal_and_after_a_kill) {
    check_every_way_of_asking(NULL);
}

Test(resident, the_same_holds_on_jemalloc) {
    check_every_way_of_asking(with_jemalloc());
}

Test(resident, bytes_that_were_asked_for_but_never_touched_are_no_part_of_it) {
    json_t *report = final_report("memory/resident", "untouched_heap");
    assert_between(parts_of(report), "heap_bytes", 0, MB(5));
    assert_about(parts_of(report), "mappings_bytes", 8);
    assert_between(member(report, "rss"), "heap_not_resident_bytes", MB(200), MB(205));
    assert_contains(run_heaptag("report", "heaptag.out").out, "asked for is not resident");
}

Test(resident, memory_mapped_past_libc_is_unexplained) {
    behaves_natively("memory/resident", "past_libc");
    json_t *parts = parts_of(heaptag_json("report", "heaptag.out", "--at", "1"));
    assert_about(parts, "heap_bytes", 32);
    assert_about(parts, "unexplained_bytes", 20);
}

Test(resident, freed_blocks_that_the_allocator_keeps_are_its_own) {
    for (const char *const *way = LIST("free_lists", "arenas_free_lists"); *way; way++) {
        const char *trace = trace_path_of(behaves_natively("memory/resident", *way).pid);
        json_t *parts = parts_of(heaptag_json("report", trace, "--at", "1"));
        assert_about(parts, "heap_bytes", 8);
        assert_about(parts, "allocator_bytes", 8);
    }
}

Test(resident, a_huge_reservation_is_sampled_and_hides_nothing_small) {
    json_t *report = final_report("memory/resident", "huge_reservation");
    assert_about(parts_of(report), "mappings_bytes", 8);
    cr_assert(json_is_true(member(member(report, "rss"), "estimated")));
}

/* From glibc 2.42 every thread's stack is like these. */
Test(resident, stacks_whose_guards_have_no_mapping_of_their_own_are_stacks) {
    needs_hardware(can_run("memory/resident", "guard_one_page"),
                   "Linux 6.15 or later, for guard pages inside a mapping");
    struct process process =
        start_with(.argv = LIST(fixture("memory/resident"), "guarded_stacks"), .preload = true);
    wait_for_output(process, "ready\n");
    assert_about(parts_of(heaptag_json("report", text("%d", process.pid))), "stacks_bytes", 12);
    assert_about(parts_of(heaptag_json("report", "heaptag.out", "--at", "1")), "stacks_bytes", 12);
    stop(process, SIGKILL);
}

Test(resident, shared_memory_counts_only_in_the_processes_that_touched_it) {
    pid_t pid = behaves_natively("memory/leaps", "share").pid;
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    const char *childs = traces.path[strcmp(traces.path[0], trace_path_of(pid)) == 0];
    assert_about(member(snapshot_labelled(load_trace(trace_path_of(pid)), "parent"), "resident"),
                 "shared_bytes", 16);
    assert_about(member(snapshot_labelled(load_trace(childs), "child"), "resident"), "shared_bytes",
                 8);
    const char *path = trace_path_of(pid);
    json_t *account = member(heaptag_json("report", path, "--at", "1"), "rss");
    assert_about(account, "shared_bytes", 16);
    assert_between(member(account, "parts"), "files_bytes", MB(16), MB(24));
    assert_contains(run_heaptag("report", path, "--at", "1").out, "shared memory 16.");
    assert_contains(run_heaptag("report", path).out, "at exit, after any teardown");
}

static json_t *change_after(int seq, const char *lead) {
    const char *from = text("%d", seq), *to = text("%d", seq + 1);
    const char *words = run_heaptag("diff", "heaptag.out", "--from", from, "--to", to).out;
    cr_assert(strncmp(words, lead, strlen(lead)) == 0, "%s", words);
    return heaptag_json("diff", "heaptag.out", "--from", from, "--to", to);
}

Test(resident, a_diff_leads_with_whatever_grew) {
    behaves_natively("memory/leaps", "outgrow_the_heap");
    json_t *reserved = change_after(1, "mapped address space grew 64.0 MB");
    assert_number(reserved, "mapped_bytes", MB(64));
    assert_number(row(member(reserved, "mappings"), "sites", "map_arena"), "live_bytes", MB(64));
    assert_between(reserved, "rss_bytes", -MB(1), MB(3));
    json_t *touched = change_after(2, "RSS grew 3");
    assert_number(touched, "mapped_bytes", 0);
    assert_about(touched, "rss_bytes", 32);
    assert_about(member(touched, "rss_parts"), "mappings_bytes", 32);
    assert_about(change_after(3, "heap grew 8.0 MB"), "rss_bytes", 8);
    assert_contains(run_heaptag("diff", "heaptag.out", "--mappings").out, "+64.0 MB");
    assert_contains(run_heaptag("report", "heaptag.out").out, "most by map_arena (leaps.c:");
}

Test(resident, a_page_that_workers_share_counts_once) {
    struct process master =
        start_with(.argv = LIST(fixture("memory/leaps"), "pool"), .preload = true);
    wait_for_output(master, "ready\n");
    json_t *report = heaptag_json("report", "heaptag.out");
    json_t *merged = member(report, "merged"), *processes = member(report, "processes");
    json_int_t pss_bytes = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_int_t pid = number_at(json_array_get(processes, i), "pid");
        const char *rollup = run("cat", text("/proc/%lld/smaps_rollup", pid)).out;
        pss_bytes += strtoll(strstr(rollup, "Pss:") + strlen("Pss:"), NULL, 10) << 10;
    }
    assert_between(member(merged, "rss"), "rss_bytes", pss_bytes - MB(2), pss_bytes + MB(2));
    assert_between(parts_of(merged), "heap_bytes", MB(47), MB(54));
    cr_assert(json_is_true(member(member(merged, "rss"), "shared_once")));
    stop(master, SIGKILL);
}
