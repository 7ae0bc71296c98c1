/* Where the heap can't be seen, the headline says so, and no heap budget passes. */
#include <string.h>

#include "tests/e2e/answers/shop.h"

static void assert_blind(const char *code, const char *advice) {
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_string(member(report, "blind_spot"), "code", code);
    assert_contains(string_at(row(report, "limits", code), "text"), advice);
    const char *second_line = strchr(run_heaptag("report", "heaptag.out").out, '\n') + 1;
    const char *line = text("%.*s", (int)strcspn(second_line, "\n"), second_line);
    assert_contains(line, "blind spot:");
    assert_contains(line, advice);
}

static int status_of_a_loose_budget(void) {
    return run_heaptag("check", "heaptag.out", "--peak", "1GB").status;
}

static void assert_blind_and_unjudged(const char *code, const char *advice) {
    assert_blind(code, advice);
    cr_assert_eq(status_of_a_loose_budget(), 2);
}

static void assert_sighted(void) {
    cr_assert_null(json_object_get(heaptag_json("report", "heaptag.out"), "blind_spot"));
    cr_assert_eq(status_of_a_loose_budget(), 0);
}

static void run_stripped(const char *name, const char *scenario) {
    assert_succeeded(run("strip", "-o", "program", fixture(name)));
    assert_succeeded(run_preloaded("./program", scenario));
}

Test(blindness, a_stripped_allocator_is_named) {
    run_stripped("allocators/private_jemalloc", "hold");
    assert_blind_and_unjudged("allocator_unseen", "jemalloc is linked in and has no symbols");
    json_t *summary = mcp_answer("summary", "\"trace\":\"heaptag.out\"");
    assert_string(member(summary, "blind_spot"), "code", "allocator_unseen");
}

Test(blindness, a_forked_child_says_so_too) {
    run_stripped("allocators/private_jemalloc", "hold_in_child");
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    cr_assert_eq(traces.count, 2);
    for (size_t i = 0; i < traces.count; i++)
        assert_limit(heaptag_json("report", traces.path[i]), "allocator_unseen");
}

Test(blindness, a_stripped_allocator_is_counted_as_far_as_it_is_exported) {
    run_stripped("heap/wrappers-jemalloc", "standard");
    assert_tag_holds(last_snapshot(load_only_trace()), "malloc", 1, 128);
    assert_blind_and_unjudged("allocator_partial", "only the functions that it exports");
    assert_succeeded(run("rm", "-r", "heaptag.out"));
    run_stripped("heap/wrappers-tcmalloc", "standard");
    assert_blind_and_unjudged("allocator_partial", "tcmalloc is linked in");
}

Test(blindness, an_inlined_malloc_is_noticed) {
    behaves_natively("allocators/private_jemalloc", "as_if_inlined");
    assert_blind_and_unjudged("allocator_partial", "without LTO");
    behaves_natively("allocators/pool", "mapped_pool", .rules = "allocator inlined_");
    assert_blind_and_unjudged("allocator_partial", "may have been inlined");
}

Test(blindness, a_function_that_cannot_be_hooked_is_named) {
    behaves_natively("allocators/pool", "mapped_pool", .rules = "allocator tiny_");
    assert_blind_and_unjudged("allocator_partial", "tiny_free");
}

Test(blindness, an_unknown_malloc_comes_with_the_rule_that_counts_it) {
    behaves_natively("startup/own_malloc", "allocate");
    assert_blind_and_unjudged("own_allocator", "allocator \"\"");
}

Test(blindness, resident_mappings_are_pointed_out_until_a_rule_explains_them) {
    behaves_natively("allocators/pool", "mapped_pool");
    assert_blind("outside_heap", "--mappings");
    cr_assert_eq(status_of_a_loose_budget(), 0);
    behaves_natively("allocators/pool", "pool_past_libc");
    assert_blind("outside_heap", "allocator PREFIX");
    behaves_natively("allocators/pool", "mapped_pool", .rules = "allocator pool_");
    assert_sighted();
    behaves_natively("allocators/pool", "pool_past_libc", .rules = "allocator pool_");
    assert_sighted();
}

Test(blindness, address_space_that_is_never_touched_hides_nothing) {
    behaves_natively("allocators/pool", "untouched_arena");
    assert_sighted();
}

Test(blindness, php_is_told_how_to_count_its_strings_and_that_works) {
    struct paths php = find_paths(project_path("build/packages/usr/bin/php-cgi?*"));
    needs(php.count > 0, "php-cgi");
    const char *const *argv =
        LIST(php.path[0], "-n", "-q",
             write_file("hold.php", "<?php for ($i = 0; $i < 40000; $i++) $kept[] = "
                                    "str_repeat('x', 1000);"));
    assert_succeeded(run_with(.argv = argv, .preload = true));
    assert_blind_and_unjudged("runtime_heap", "USE_ZEND_ALLOC=0");
    assert_succeeded(run("rm", "-r", "heaptag.out"));
    assert_succeeded(run_with(.argv = argv, .preload = true, .settings = LIST("USE_ZEND_ALLOC=0")));
    assert_sighted();
    assert_between(member(heaptag_json("report", "heaptag.out"), "heap"), "peak_bytes", 40000000,
                   50000000);
}

Test(blindness, node_is_told_of_its_own_profiler) {
    assert_succeeded(run_preloaded(needs_program("node"), "-e",
                                   "globalThis.kept = new Array(4e6).fill(0.5); process.exit()"));
    assert_blind_and_unjudged("runtime_heap", "--heap-prof");
}
