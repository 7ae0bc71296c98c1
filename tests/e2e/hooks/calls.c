/* A hooked function must not be able to tell, and each call must count once. */
#include "tests/e2e/hooks/hooks.h"

enum { ROUNDS = 300 };

/* Frames and requests take the longest way through heaptag, and one scope alone the shortest. */
static const char *const every_kind = "span f_*\nhostcall f_*\nrequest f_*\nframe f_*\n";
#define EACH_WAY(rules) \
    for (const char *const *rules = LIST(every_kind, "span f_*", "hostcall f_*"); *rules; rules++)

Test(hooks, scalar_variadic_and_stack_arguments_and_results_pass_untouched) {
    for (const char *const *program =
             LIST("hooks/arguments", "hooks/arguments-no-pie", "hooks/arguments-framed");
         *program; program++) {
        EACH_WAY(way) {
            json_t *report = final_report(*program, "scalars", .rules = *way);
            for (const char *const *name = LIST("f_integers", "f_doubles", "f_pair", "f_x87",
                                                "f_large", "f_forwards", "f_variadic", "f_errno");
                 *name; name++)
                assert_calls(report, *name, ROUNDS);
        }
    }
}

Test(hooks, an_argument_that_is_indexed_from_below_passes_whole) {
    json_t *report = final_report("hooks/arguments", "biased", .rules = "span f_*");
    for (const char *const *name = LIST("f_indexed", "f_by_pointer", "f_by_sum", "f_by_frame");
         *name; name++)
        assert_calls(report, *name, ROUNDS);
}

Test(hooks, avx_vectors_pass_untouched) {
    needs_hardware(__builtin_cpu_supports("avx"), "AVX");
    EACH_WAY(way) {
        assert_calls(final_report("hooks/arguments", "avx", .rules = *way), "f_avx", ROUNDS);
    }
}

/* valgrind's processor has AVX alone, and so takes another way through the trampoline. */
Test(hooks, avx_vectors_pass_untouched_under_valgrind) {
    needs_hardware(__builtin_cpu_supports("avx"), "AVX");
    write_file("rules", every_kind);
    assert_succeeded(
        run_with(.argv = LIST(needs_program("valgrind"), "-q", "--tool=none",
                              "--trace-children=yes", "env", text("LD_PRELOAD=%s", libheaptag()),
                              fixture("hooks/arguments"), "avx"),
                 .settings = LIST("HEAPTAG_RULES=rules")));
    assert_calls(heaptag_json("report", "heaptag.out"), "f_avx", ROUNDS);
}

Test(hooks, avx512_vectors_pass_untouched) {
    needs_hardware(__builtin_cpu_supports("avx512f"), "AVX-512");
    EACH_WAY(way) {
        assert_calls(final_report("hooks/arguments", "avx512", .rules = *way), "f_avx512", ROUNDS);
    }
}

Test(hooks, registers_that_a_function_spares_stay_spared) {
    EACH_WAY(way) {
        json_t *report = final_report("hooks/arguments", "spared", .rules = *way);
        assert_calls(report, "f_spares", ROUNDS);
        assert_number(row(report, "entries", "f_spares"), "alloc_bytes", ROUNDS * 24);
    }
}

/* Whatever it called could spoil the vector registers, on a branch that no test takes. */
Test(hooks, the_quick_way_calls_nothing) {
    for (const char *const *name = LIST("trampoline_before_quickly", "trampoline_after_quickly");
         *name; name++) {
        struct outcome code =
            run(needs_program("objdump"), text("--disassemble=%s", *name), libheaptag());
        assert_contains(code.out, "rdtsc");
        cr_assert_null(strstr(code.out, "\tcall "), "%s", code.out);
    }
}

Test(hooks, arguments_are_not_copied_from_beyond_a_coroutines_stack) {
    assert_calls(final_report("hooks/arguments", "coroutine", .rules = "span f_*"), "f_variadic",
                 ROUNDS);
}

Test(hooks, an_exception_ends_the_scopes_and_requests_that_it_passes) {
    json_t *report =
        final_report("hooks/flow", "exceptions", .rules = "request passes_through\nspan thrower");
    assert_calls(report, "thrower", 10);
    assert_number(member(report, "requests"), "count", 10);
}

Test(hooks, cancellation_passes_and_runs_destructors) {
    assert_calls(final_report("hooks/flow", "cancellation", .rules = "span waits"), "waits", 1);
}

Test(hooks, longjmp_leaves_no_scope_open) {
    json_t *report = final_report("hooks/flow", "jumps", .rules = "span jumper\nspan leaf");
    assert_calls(report, "leaf", 1);
    cr_assert(json_is_true(member(row(report, "hooks", "jumper"), "fired")));
}

Test(hooks, deeper_calls_count_after_a_handler_jumps_out_of_one) {
    json_t *report = final_report("hooks/flow", "stepped_jumps",
                                  .rules = "span stepped\ntimer stepped\nspan afterwards");
    assert_calls(report, "afterwards", 300);
}

Test(hooks, recursion_is_counted_up_to_the_stated_depth_and_then_takes_no_more_stack) {
    json_t *report = final_report("hooks/flow", "recursion", .rules = "span recursive");
    assert_calls(report, "recursive", 100 + 128);
    assert_limit(report, "scopes_deep");
}

Test(hooks, a_million_tail_calls_take_no_stack) {
    json_t *report = final_report("hooks/flow", "tail_calls", .rules = "span p[io]ng");
    assert_calls(report, "ping", 500000);
    assert_calls(report, "pong", 500000);
    json_t *ping = row(report, "entries", "ping");
    assert_number(ping, "p50_ns", number_at(ping, "total_ns")); /* only the first was timed */
}

Test(hooks, calls_on_two_threads_all_count) {
    assert_calls(final_report("hooks/flow", "threads", .rules = "timer leaf"), "leaf", 100000);
}

Test(hooks, a_forked_child_counts_its_own_calls) {
    pid_t parent = behaves_natively("hooks/flow", "forks", .rules = "span leaf").pid;
    assert_calls(marked_report(parent), "leaf", 1);
    remove(trace_path_of(parent));
    json_t *child = heaptag_json("report", "heaptag.out");
    assert_calls(child, "leaf", 3);
    assert_string(row(child, "hooks", "leaf"), "module", "flow");
    assert_no_limit(child, "rule_unmatched");
}

/* The functions of every stack, which libunwind's own walk must agree with. */
static const char *stacks_with(const char *rules) {
    json_t *last = final_snapshot("hooks/flow", "allocations", .rules = rules,
                                  .settings = LIST("HEAPTAG_CHECK_STACKS=1"));
    assert_number(member(last, "stack_check"), "differences", 0);
    json_t *stacks = member(heaptag_json("report", "heaptag.out", "--by", "stack"), "stacks");
    const char *all = "";
    for (size_t i = 0; i < json_array_size(stacks); i++)
        all = text("%s%s", all, shown_json(member(json_array_get(stacks, i), "calls")));
    return all;
}

Test(hooks, heap_stacks_are_the_same_with_hooks_as_without) {
    const char *plain = stacks_with("");
    assert_contains(plain, "inner_allocates");
    cr_assert_str_eq(stacks_with("span *_allocates"), plain);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_tag_holds(report, "inner_allocates", 5, 5 * 1000);
    assert_tag_holds(report, "outer_allocates", 5, 5 * 24);
}

Test(hooks, each_kind_of_rule_may_name_one_function) {
    json_t *report = final_report(
        "hooks/flow", "allocations",
        .rules = "endpoint outer_*\ntimer outer_*\nspan outer_*\nspan outer_allocates\n"
                 "phase outer_*\nhostcall outer_*\nrequest outer_*\nframe outer_*");
    json_t *entries = member(report, "entries");
    const char *kinds = "";
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (strcmp(string_at(entry, "name"), "outer_allocates") != 0) continue;
        assert_number(entry, "count", 5);
        kinds = text("%s %s", kinds, string_at(entry, "kind"));
    }
    for (const char *const *kind = LIST("endpoint", "timer", "span", "phase", "hostcall"); *kind;
         kind++)
        assert_contains(kinds, *kind);
    assert_number(member(report, "requests"), "count", 5);
    assert_number(member(report, "frames"), "count", 5);
}

Test(hooks, instrumented_functions_count_beside_the_programs_own_tracer) {
    for (const char *const *program = LIST("hooks/traced", "hooks/traced-no-pie"); *program;
         program++) {
        json_t *report =
            final_report(*program, "traced", .rules = "span inlined\nendpoint called\nspan __cyg*");
        assert_calls(report, "inlined", 20);
        assert_calls(report, "called", 10);
        assert_tag_holds(report, "inlined", 20, 2000);
        assert_refused(report, "__cyg_profile_func_enter", "runtime");
    }
}

Test(hooks, instrumented_functions_are_refused_if_that_tracer_cannot_be_patched) {
    assert_refused(final_report("hooks/traced_alike", "traced", .rules = "span called"), "called",
                   "traced");
}

Test(hooks, instrumented_functions_count_once_even_when_inlined) {
    json_t *report = final_report("hooks/instrumented", "calls",
                                  .rules = "span inlined\nendpoint called\nspan exempt");
    assert_calls(report, "inlined", 20);
    assert_calls(report, "called", 10);
    assert_calls(report, "exempt", 1);
    assert_tag_holds(report, "inlined", 20, 2000);
}
