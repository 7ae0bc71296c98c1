/* Scopes, as `heaptag report` gives them. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/harness.h"

enum { MS = 1000000 };

Test(scopes, time_agrees_with_the_kernels_clock_and_bytes_with_arithmetic) {
    for (const char *const *name = LIST("time/scopes", "time/scopes-no-pie"); *name; name++) {
        json_t *report = final_report(*name, "nesting");
        json_t *bounds = parse_json(read_file("bounds.json"));
        json_t *login = row(report, "entries", "login");
        json_t *hash = row(report, "entries", "hash");
        assert_string(login, "kind", "endpoint");
        assert_number(login, "count", 1);
        assert_between(login, "total_ns", number_at(bounds, "least") - 20000,
                       number_at(bounds, "most") + 20000);
        assert_number(login, "self_ns", number_at(login, "total_ns") - number_at(hash, "total_ns"));
        assert_number(login, "alloc_bytes", 100 + 20 + 3000 + 3);
        assert_number(login, "live_bytes", 100 + 20 + 3);
        assert_number(hash, "live_bytes", 20 + 3);
        assert_tag_holds(report, "login", 1, 100);
        assert_tag_holds(report, "hash", 1, 20);
        assert_tag_holds(report, "pushed", 1, 3);
        json_t *checkpoint = row(report, "entries", "logged_in");
        assert_string(checkpoint, "scope", "boot");
        cr_assert_geq(number_at(checkpoint, "total_ns"), number_at(login, "total_ns"));
        assert_contains(string_at(row(report, "limits", "machine_times"), "text"), "ns added");
    }
}

Test(scopes, entries_list_by_kind_and_then_name) {
    json_t *entries = member(final_report("time/scopes", "nesting"), "entries");
    const char *order = "";
    for (size_t i = 0; i < json_array_size(entries); i++)
        order = text("%s %s", order, string_at(json_array_get(entries, i), "name"));
    cr_assert_str_eq(order, " logged_in start login usleep write work hash");
}

static void assert_sleep_is_left_out(const char *cost) {
    json_t *report = final_report("time/scopes", "nesting", .settings = LIST(cost));
    assert_string(report, "cost", "cpu");
    assert_between(row(report, "entries", "hash"), "total_ns", 4 * MS, 29 * MS);
    cr_assert_geq(number_at(row(report, "entries", "usleep"), "total_ns"), 29 * MS);
    assert_no_limit(report, "no_counter");
    assert_no_limit(report, "counter_lost");
}

Test(scopes, cpu_time_leaves_out_a_sleep) {
    assert_sleep_is_left_out("HEAPTAG_COST=cpu");
}

/* The kernel's own answer, and not heaptag's, says whether a test can run. */
static bool has_counter(uint32_t type, uint64_t config) {
    struct perf_event_attr event = {
        .type = type, .size = sizeof event, .config = config, .exclude_kernel = 1, .exclude_hv = 1};
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) >= 0;
}

Test(scopes, a_perf_event_leaves_out_a_sleep) {
    needs_hardware(has_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK), "perf_event_open");
    assert_sleep_is_left_out("HEAPTAG_COST=task-clock");
}

Test(scopes, instructions_are_counted_where_there_is_a_counter) {
    needs_hardware(has_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
                   "a hardware counter of instructions");
    json_t *report =
        final_report("time/scopes", "nesting", .settings = LIST("HEAPTAG_COST=instructions"));
    assert_no_limit(report, "no_counter");
    assert_string(report, "cost", "instructions");
    cr_assert_gt(number_at(row(report, "entries", "hash"), "total_instructions"), 0);
    cr_assert_null(json_object_get(row(report, "entries", "hash"), "total_ns"));
}

Test(scopes, without_a_counter_time_is_never_labelled_as_instructions) {
    assert_succeeded(run(needs_program("strace"), "--seccomp-bpf", "-f", "-e", "perf_event_open",
                         "--inject=perf_event_open:error=ENOENT", "-E", "HEAPTAG_COST=instructions",
                         "-E", text("LD_PRELOAD=%s", libheaptag()), fixture("time/scopes"),
                         "nesting"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_limit(report, "no_counter");
    assert_string(report, "cost", "cpu");
    cr_assert_gt(number_at(row(report, "entries", "hash"), "total_ns"), 0);
    cr_assert_null(json_object_get(row(report, "entries", "hash"), "total_instructions"));
}

Test(scopes, one_may_outlive_the_function_that_entered_it_and_its_names_buffer) {
    json_t *report = final_report("time/scopes", "through_helper");
    assert_number(row(report, "entries", "n0"), "count", 3);
    assert_number(row(report, "entries", "n1"), "count", 3);
    assert_number(find_where(member(member(report, "hostcalls"), "scopes"), "scope", "n1"), "count",
                  3);
}

Test(scopes, a_buffer_may_hold_one_name_after_another) {
    json_t *report = final_report("time/scopes", "one_buffer");
    char name[40] = {0};
    for (size_t length = 1; length <= 34; length++) {
        name[length - 1] = 'b';
        assert_number(row(report, "entries", name), "count", 100);
        name[length - 1] = 'a';
        assert_number(row(report, "entries", name), "count", length < 34 ? 150 : 100);
    }
    assert_number(row(report, "entries", "(unnamed)"), "count", 50);
}

Test(scopes, those_left_by_longjmp_or_a_threads_end_are_cleared_and_counted) {
    json_t *report = final_report("time/scopes", "abandoned");
    assert_number(row(report, "entries", "jumped"), "abandoned", 300);
    assert_number(row(report, "entries", "ended"), "abandoned", 1);
    assert_number(row(report, "entries", "outer"), "count", 1);
    assert_tag_unused(report, "jumped");
    assert_limit(report, "scopes_abandoned");
}

Test(scopes, a_longjmp_clears_them_even_as_the_first_call_after_vfork) {
    json_t *report = final_report("time/scopes", "jumping_after_vfork");
    assert_tag_unused(report, "jumped");
    assert_number(row(report, "entries", "jumped"), "abandoned", 1);
}

Test(scopes, an_exception_closes_a_guard_and_abandons_a_bare_scope) {
    json_t *report = final_report("time/guards", "throwing");
    assert_number(row(report, "entries", "guarded"), "count", 300);
    assert_number(row(report, "entries", "unguarded"), "abandoned", 300);
    assert_number(row(report, "entries", "outer"), "count", 1);
    assert_no_limit(report, "scopes_deep");
}

Test(scopes, a_limit_tells_of_a_programs_own_hostcall_that_was_abandoned) {
    assert_limit(final_report("time/scopes", "abandoned_hostcall"), "scopes_abandoned");
}

Test(scopes, a_limit_tells_of_those_open_at_exit) {
    json_t *report = final_report("time/scopes", "open_at_exit");
    assert_contains(string_at(row(report, "limits", "scopes_open"), "text"), "unfinished");
    assert_limit(report, "requests_open");
}

Test(scopes, a_brief_wait_is_not_a_requests_cpu_time) {
    json_t *report = final_report("time/scopes", "briefly_blocked");
    assert_number(member(report, "requests"), "count", 2000);
    assert_no_limit(report, "scopes_open");
    assert_no_limit(report, "requests_open");
}

Test(scopes, timing_and_the_whole_ring_outlast_a_signal_handlers_jumps) {
    assert_number(member(final_report("time/scopes", "timeouts"), "requests"), "count", 600);
    cr_assert_eq(json_array_size(member(heaptag_json("read", "heaptag.out"), "records")), 600);
}

Test(scopes, a_jump_at_any_instruction_of_a_frames_end_keeps_its_lists_in_bounds) {
    json_t *report = final_report("time/scopes", "jumping_out_of_a_frames_end",
                                  .settings = LIST("HEAPTAG_RECORDS=5000"));
    json_t *records = member(heaptag_json("read", "heaptag.out"), "records");
    cr_assert_gt(json_array_size(records), 200);
    for (size_t i = 0; i < json_array_size(records); i++)
        cr_assert_leq(json_array_size(member(json_array_get(records, i), "spans")), 64);
    assert_limit(report, "jumped_out");
}

Test(scopes, short_lived_threads_share_their_room) {
    json_t *report = final_report("time/scopes", "many_threads");
    assert_number(row(report, "entries", "brief"), "count", 3000);
    assert_number(member(report, "requests"), "count", 3000);
    json_t *timing = json_array_get(lines_of_kind(load_only_trace(), "timing"), 0);
    cr_assert_lt(json_array_size(member(member(timing, "requests"), "threads")), 400);
}

Test(scopes, a_forked_child_starts_outside_its_parents) {
    json_t *parent = final_report("time/scopes", "forked");
    assert_number(row(parent, "entries", "parent's"), "count", 1);
    assert_number(member(parent, "requests"), "count", 1);
    cr_assert_null(find_row(parent, "entries", "child's"));
    json_t *processes = member(heaptag_json("report", "heaptag.out"), "processes");
    const char *path = string_at(json_array_get(processes, 1), "trace");
    json_t *child = heaptag_json("report", path);
    assert_number(row(child, "entries", "child's"), "count", 1);
    cr_assert_null(find_row(child, "entries", "parent's"));
    assert_tag_holds(child, "scopes", 1, 11);
    json_t *records = member(heaptag_json("read", path), "records");
    cr_assert_eq(json_array_size(records), 1);
    assert_number(json_array_get(records, 0), "number", 0);
    assert_number(json_array_get(records, 0), "ppid", number_at(member(parent, "process"), "pid"));
}

Test(scopes, a_program_with_none_is_told_why_nothing_was_measured) {
    assert_succeeded(run_preloaded("true"));
    assert_limit(heaptag_json("report", "heaptag.out", "--by", "entry"), "nothing_measured");
    assert_limit(heaptag_json("read", "heaptag.out"), "nothing_measured");
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_no_limit(report, "nothing_measured");
    assert_number(member(report, "frames"), "count", 0);
}
