/* Which functions are hooked, which are refused, and what is said of them. */
#include "tests/e2e/hooks/hooks.h"

static const char *const refusals[][2] = {
    {"no_short", "too_short"},
    {"no_loop", "branched_into"},
    {"no_loop_to_start", "branched_into"},
    {"no_near_entry", "branched_into"},
    {"no_far_entry", "branched_into"},
    {"no_switch", "branched_into"},
    {"no_switch_to_start", "branched_into"},
    {"no_goto_table", "branched_into"},
    {"no_goto_pointer", "branched_into"},
    {"no_goto_label", "branched_into"},
    {"no_early_call", "unmovable"},
    {"no_jrcxz", "unmovable"},
    {"no_garbage", "undecoded"},
    {"no_return_address", "needs_caller"},
    {"no_popping", "needs_caller"},
    {"no_tail_dlsym", "needs_caller"},
};

Test(hooks, awkward_first_instructions_are_moved) {
    json_t *report = final_report("hooks/shapes", "all", .rules = "span ok_*\ntag f function all");
    assert_calls(report, "ok_rip_relative", 1);
    assert_calls(report, "ok_jump_if", 2);
    assert_calls(report, "ok_call", 1);
    assert_calls(report, "ok_call_through", 1);
    assert_calls(report, "ok_two_bytes", 1);
    assert_calls(report, "ok_switch", 1);
    assert_no_limit(report, "stack_unknown");
    assert_no_limit(report, "hook_refused");
}

Test(hooks, unsafe_functions_are_refused_alike_by_a_run_and_by_the_listing) {
    json_t *report = final_report("hooks/shapes", "all", .rules = "span no_*");
    json_t *listing = heaptag_json("functions", fixture("hooks/shapes"), "no_*");
    cr_assert_eq(json_array_size(member(listing, "functions")), sizeof refusals / sizeof *refusals);
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        assert_refused(report, refusals[i][0], refusals[i][1]);
        assert_string(row(listing, "functions", refusals[i][0]), "refused", refusals[i][1]);
    }
}

/* They have conventions of their own, and V8 walks their frames. */
Test(hooks, v8s_builtins_are_left_alone) {
    assert_refused(final_report("hooks/shapes", "all", .rules = "span Builtins_*"), "Builtins_Add",
                   "runtime");
}

Test(hooks, the_summary_names_the_refused_the_unmatched_and_the_never_fired) {
    struct outcome outcome = run_heaptag("run", "--rule", "span no_short", "--rule", "timer absent",
                                         "--", fixture("hooks/shapes"), "all");
    assert_contains(outcome.err, "too short to hold a jump: no_short");
    assert_contains(outcome.err, "matched nothing: timer absent");
    outcome = run_heaptag("run", "--rule", "span never_called", "--rule", "span leaf", "--",
                          fixture("hooks/flow"), "threads");
    assert_contains(outcome.err, "never called, or perhaps inlined: never_called [");
}

Test(hooks, many_unmatched_rules_share_a_line_but_not_a_row_of_json) {
    const char *said =
        run_heaptag("run", "--rule", "tag a function no_a*", "--rule", "timer no_b", "--rule",
                    "tag c function no_c", "--", fixture("hooks/shapes"), "all")
            .err;
    const char *line = "limit: rules matched nothing: no_a*, timer no_b, no_c [rule_unmatched]\n";
    assert_contains(said, line);
    assert_contains(run_heaptag("report", "heaptag.out").out, line);
    assert_contains(run_heaptag("diff", "heaptag.out").out, line);
    assert_contains(run_heaptag("report", "heaptag.out", "--json").out,
                    "this rule matched nothing: tag c function no_c");
}

Test(hooks, cxx_functions_are_named_with_or_without_their_parameters) {
    assert_calls(final_report("hooks/flow", "names", .rules = "span game::World::step"),
                 "game::World::step", 3);
    assert_calls(final_report("hooks/flow", "names", .rules = "span \"game::*::step(double)\""),
                 "game::World::step(double)", 1);
}

Test(hooks, a_stripped_function_is_hooked_by_its_offset) {
    const char *line =
        run(needs_program("sh"), "-c", "nm \"$0\" | grep ' T leaf$'", fixture("hooks/flow")).out;
    unsigned long offset = strtoul(line, NULL, 16);
    assert_succeeded(run(needs_program("strip"), "-o", "bare", fixture("hooks/flow")));
    const char *start = text("bare+0x%lX", offset);
    const char *middle = text("bare+0x%lx", offset + 1);
    assert_succeeded(run_heaptag("run", "--out", "out", "--rule", text("span %s", start), "--rule",
                                 text("span %s", middle), "--", "./bare", "threads"));
    json_t *report = heaptag_json("report", "out");
    assert_calls(report, start, 100000);
    assert_refused(report, middle, "no_entry");
    assert_number(row(heaptag_json("functions", "./bare", start), "functions", start), "offset",
                  offset);
}

Test(hooks, a_function_far_into_an_executable_at_a_fixed_address_has_room) {
    assert_calls(final_report("hooks/large", "calls", .rules = "span far_in"), "far_in", 1);
}

Test(hooks, a_plugin_is_hooked_before_its_constructor_each_time_that_it_is_loaded) {
    json_t *report = final_report("hooks/plugins", "reloads", .rules = "endpoint plugin_*");
    assert_calls(report, "plugin_work", 3 * 2);
    assert_calls(report, "plugin_inner", 3 * 3);
    cr_assert_eq(json_array_size(member(report, "hooks")), 2);
}

Test(hooks, a_plugin_may_be_unloaded_under_a_function_that_ended_in_a_tail_call) {
    for (const char *const *rules = LIST("span hands_over", "span hands_over\nrequest hands_over");
         *rules; rules++)
        assert_calls(final_report("hooks/plugins", "unloads_in_a_call", .rules = *rules),
                     "hands_over", 10);
}

Test(hooks, a_thread_that_a_constructor_starts_finds_its_code_already_hooked) {
    assert_calls(final_report("hooks/early_thread", "joins", .rules = "span eager_turn"),
                 "eager_turn", 100000);
}

Test(hooks, with_jemallocs_thread_already_running_only_the_first_libraries_are_left_alone) {
    json_t *report = final_report(
        "hooks/plugins", "reloads", .rules = "span use_plugin\nspan plugin_work\nspan qsort",
        .settings = LIST(with_jemalloc(), "MALLOC_CONF=background_thread:true"));
    assert_calls(report, "use_plugin", 3);
    assert_calls(report, "plugin_work", 3 * 2);
    assert_refused(report, "qsort", "running");
}

Test(hooks, a_process_that_may_not_make_code_runs_unhooked_and_says_so) {
    pid_t pid =
        behaves_natively("hooks/plugins", "without_new_code", .rules = "span use_plugin").pid;
    remove(trace_path_of(pid));
    json_t *last = last_snapshot(load_only_trace());
    assert_refused(last, "use_plugin", "forbidden");
    assert_limit(last, "loads_unseen");
}

Test(hooks, a_debugger_keeps_its_breakpoints_and_sees_through_a_hook) {
    struct outcome outcome = run(
        needs_program("gdb"), "-nx", "-batch", "-ex", "set startup-with-shell off", "-ex",
        text("set environment LD_PRELOAD=%s", libheaptag()), "-ex",
        "set environment HEAPTAG_RULES=rules", "-ex", "set breakpoint pending on", "-ex",
        "break plugin_work", "-ex", "run", "-ex", "backtrace", "-ex", "delete", "-ex", "continue",
        "--args", fixture("hooks/plugins"), "reloads", write_file("rules", "span use_plugin"));
    assert_contains(outcome.out, "in cpu_trampoline");
    assert_contains(outcome.out, "in reloads");
    assert_contains(outcome.out, "exited normally");
    assert_calls(heaptag_json("report", "heaptag.out"), "use_plugin", 3);
}

Test(hooks, a_program_works_with_every_function_hooked_libc_included) {
    const char *script = "local t = {} for i = 1, 2000 do t[i] = ('%g'):format(i / 7) end "
                         "table.sort(t) print(pcall(error, t[1]), #table.concat(t))";
    struct outcome hooked = run_heaptag("run", "--out", "out", "--rule", "span *", "--",
                                        needs_program("lua5.4"), "-e", script);
    assert_succeeded(hooked);
    cr_assert_str_eq(hooked.out, run(needs_program("lua5.4"), "-e", script).out);
    json_t *report = heaptag_json("report", "out");
    assert_calls(report, "luaL_openlibs", 1);
    assert_refused(report, "dlopen", "needs_caller");
}

Test(hooks, the_listing_refuses_what_is_not_a_program) {
    struct outcome outcome = run_heaptag("functions", write_file("./script", "#!/bin/sh\n"));
    assert_status(outcome, 2);
    assert_contains(outcome.err, "is not an x86-64 program or library");
    assert_status(run_heaptag("functions", "./absent"), 2);
}
