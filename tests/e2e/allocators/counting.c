/* Allocators by their own names, and linked in. heap/wrappers.c has the standard names. */
#include <string.h>

#include "tests/support/harness.h"

static void assert_all_seen(json_t *snapshot) {
    for (const char *const *code = LIST("own_allocator", "allocator_unseen", "allocator_partial",
                                        "missed_free", "rule_unmatched");
         *code; code++)
        assert_no_limit(snapshot, *code);
}

Test(allocators, each_of_mimallocs_functions_counts_its_block_once) {
    json_t *last = final_snapshot("allocators/mimalloc", "every_function"), *tag;
    size_t index, functions = 0;
    json_array_foreach(member(last, "tags"), index, tag) {
        const char *name = string_at(tag, "name");
        if (!strchr(name + 1, '(')) continue;
        assert_tag_allocated(last, name, 3, 3 * 120);
        assert_tag_holds(last, name, 1, 120);
        functions++;
    }
    cr_assert_eq(functions, 27);
    assert_tag_holds(last, "old", 0, 0);
    assert_all_seen(last);
}

Test(allocators, a_call_that_fails_leaves_what_mimalloc_leaves) {
    json_t *last = final_snapshot("allocators/mimalloc", "failures");
    assert_tag_holds(last, "stands", 2, 200);
    assert_tag_holds(last, "goes", 0, 0);
    assert_tag_unused(last, "nothing");
}

Test(allocators, destroying_a_heap_frees_its_blocks) {
    json_t *last = final_snapshot("allocators/mimalloc", "destroyed_heap");
    assert_tag_allocated(last, "doomed", 1000, 500 * 400);
    assert_tag_holds(last, "doomed", 0, 0);
}

Test(allocators, a_block_is_sampled_once_however_many_functions_it_passes) {
    json_t *last =
        final_snapshot("allocators/mimalloc", "many_nested_calls",
                       .settings = LIST("HEAPTAG_STACKS=sampled", "HEAPTAG_SAMPLE_BYTES=8 KB",
                                        "HEAPTAG_SAMPLE_SEED=1"));
    /* 5,000 samples of 40 MB err by 1.5%. The least call that could count twice is 5% of it. */
    assert_between(row(last, "tags", "nested"), "alloc_bytes", 38400000, 41600000);
    assert_tag_holds(last, "nested", 0, 0);
}

Test(allocators, tcmallocs_own_names_count_whether_shared_or_linked_in) {
    for (const char *const *program = LIST("allocators/tcmalloc", "allocators/tcmalloc-tcmalloc");
         *program; program++) {
        json_t *last = final_snapshot(*program, "own_names");
        assert_tag_allocated(last, "tc", 7, 7000);
        assert_tag_holds(last, "tc", 2, 2000);
        assert_all_seen(last);
    }
}

Test(allocators, a_block_that_operator_new_gives_a_header_is_counted_once) {
    json_t *last = final_snapshot("allocators/headers", "keep_one_of_three");
    assert_tag_allocated(last, "objects", 3, 3 * 116);
    assert_tag_holds(last, "objects", 1, 116);
}

/* Some releases of tcmalloc define one, which goes straight to the kernel. */
Test(allocators, an_mmap_that_comes_with_the_allocator_is_reported) {
    struct outcome exports =
        run("nm", "-D", "--defined-only", fixture("allocators/tcmalloc-tcmalloc"));
    json_t *last = final_snapshot("allocators/tcmalloc-tcmalloc", "own_names");
    cr_assert_eq(find_row(last, "limits", "own_mmap") != NULL, contains(exports.out, " mmap\n"));
}

/* A copy of the program whose jemalloc has this prefix. */
static const char *with_prefix(const char *prefix) {
    const char *renames = "";
    for (const char *const *name = LIST("malloc", "free", "calloc", "realloc", "posix_memalign",
                                        "aligned_alloc", "memalign", "valloc", "mallocx", "rallocx",
                                        "xallocx", "dallocx", "sdallocx", "mallctl");
         *name; name++)
        renames = text("%s%s %s%s\n", renames, *name, prefix, *name);
    assert_succeeded(run("objcopy", "--redefine-syms", write_file("renames", renames),
                         fixture("allocators/private_jemalloc"), "program"));
    return "./program";
}

static json_t *report_of(const char *program, const char *scenario, const char *setting) {
    assert_succeeded(run("rm", "-rf", "heaptag.out"));
    struct outcome outcome =
        run_with(.argv = LIST(program, scenario), .preload = true, .settings = LIST(setting));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    return heaptag_json("report", "heaptag.out");
}

static void assert_held_is_counted(json_t *report) {
    assert_tag_holds(report, "kept", 4000, 4000 * 10000);
    assert_tag_allocated(report, "both", 2, sizeof "libc's" + 50);
    assert_tag_holds(report, "both", 1, sizeof "libc's");
    assert_number(row(report, "sites", "keep_tagged"), "live_blocks", 4001);
    assert_number(member(report, "mappings"), "peak_bytes", 3 << 20);
    assert_between(member(member(report, "rss"), "parts"), "heap_bytes", 4000 * 10000,
                   4000 * 10000 + (6 << 20));
    assert_all_seen(report);
    cr_assert_null(json_object_get(report, "blind_spot"));
}

Test(allocators, jemalloc_counts_beside_glibc_under_any_prefix_and_its_mappings_are_its_own) {
    for (const char *const *prefix = LIST("", "je_", "_rjem_", "je_arrow_"); *prefix; prefix++)
        assert_held_is_counted(report_of(with_prefix(*prefix), "hold", NULL));
}

Test(allocators, it_is_hooked_before_its_background_thread_starts) {
    assert_held_is_counted(
        report_of(with_prefix("je_"), "hold", "MALLOC_CONF=background_thread:true"));
}

Test(allocators, a_forked_child_goes_on_counting) {
    assert_tag_holds(report_of(with_prefix("je_"), "hold_in_child", NULL), "kept", 2000, 20000000);
}

Test(allocators, a_stripped_program_is_counted_by_its_debug_file) {
    const char *program = with_prefix("_rjem_");
    assert_succeeded(run("objcopy", "--only-keep-debug", program, "program.debug"));
    assert_succeeded(run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program));
    assert_held_is_counted(report_of(program, "hold", NULL));
}

Test(allocators, a_librarys_own_allocator_is_counted_from_its_constructor_on) {
    const char *library = preloadable(fixture("allocators/libprivate.so"));
    json_t *last = final_snapshot("heap/counting", "temporaries",
                                  .settings = LIST(text("LD_PRELOAD=%s", library)));
    assert_tag_allocated(last, "early", 2, 7500);
    assert_tag_holds(last, "early", 1, 7000);
    assert_all_seen(last);
}

Test(allocators, an_allocator_may_be_loaded_and_unloaded) {
    json_t *last = final_snapshot("allocators/loader", "load_twice");
    assert_tag_allocated(last, "plugin", 4, 8200);
    assert_tag_holds(last, "plugin", 2, 8000);
    assert_all_seen(last);
}

Test(allocators, a_rule_names_any_other_prefix) {
    json_t *last = final_snapshot("allocators/pool", "mapped_pool", .rules = "allocator pool_");
    assert_tag_allocated(last, "pool", 31000, 31000000);
    assert_tag_holds(last, "pool", 30000, 30000000);
    assert_all_seen(last);
    assert_limit(final_snapshot("allocators/pool", "mapped_pool", .rules = "allocator puddle_"),
                 "rule_unmatched");
    struct outcome refused = run_heaptag("run", "--rule", "allocator pool_*", "true");
    cr_assert_neq(refused.status, 0);
    assert_contains(refused.err, "prefix");
}

Test(allocators, an_empty_prefix_names_an_unknown_malloc_in_the_executable) {
    json_t *last = final_snapshot("startup/own_malloc", "allocate", .rules = "allocator \"\"");
    assert_tag_allocated(last, "churn", 10, 640);
    assert_no_limit(last, "own_allocator");
    /* Its free does nothing, so the compiler may have dropped the calls. */
    if (number_at(row(last, "tags", "churn"), "live_blocks"))
        assert_limit(last, "allocator_partial");
}

Test(allocators, a_caller_keeps_the_registers_that_the_allocator_spares) {
    json_t *last =
        final_snapshot("allocators/pool", "spared_registers", .rules = "allocator pool_");
    assert_tag_allocated(last, "pool", 1, 1000);
    assert_tag_holds(last, "pool", 0, 0);
}
