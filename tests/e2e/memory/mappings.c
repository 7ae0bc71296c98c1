/* The program's own mappings. Expected figures are the fixture's pages. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

enum { PAGE = 4096 };

static json_t *mappings_of(json_t *report) {
    return member(report, "mappings");
}

#define assert_pages(mappings, tag, pages) \
    assert_number(row(mappings, "tags", tag), "live_bytes", (pages)*PAGE)

Test(mappings, partial_unmaps_and_fixed_mappings_take_only_their_pages) {
    json_t *report = final_report("memory/mappings", "pieces");
    json_t *mappings = mappings_of(report);
    assert_pages(mappings, "holed", 100 - 5 - 10 - 5);
    assert_pages(mappings, "fixed", 8);
    assert_number(mappings, "anonymous_bytes", 88 * PAGE);
    assert_number(mappings, "shared_bytes", 3 * PAGE);
    assert_number(mappings, "file_bytes", 2 * PAGE);
    assert_number(mappings, "peak_bytes", 100 * PAGE);
    assert_number(row(mappings, "tags", "fixed"), "at_peak_bytes", 0);
    assert_number(row(mappings, "sites", "map_own_file"), "live_bytes", 2 * PAGE);
    assert_tag_unused(report, "holed");
    assert_contains(run_heaptag("report", "heaptag.out", "--mappings", "--by", "stack").out,
                    "pieces");
    assert_status(run_heaptag("report", "heaptag.out", "--mappings", "--by", "thread"), 2);
}

Test(mappings, a_remap_is_the_callers_unless_it_fails) {
    json_t *mappings = mappings_of(final_report("memory/mappings", "remaps"));
    assert_pages(mappings, "blocked", 10);
    assert_pages(mappings, "before", 0);
    assert_pages(mappings, "target", 4);
    assert_pages(mappings, "after", 52);
    assert_number(mappings, "shared_bytes", 50 * PAGE);
}

Test(mappings, a_forked_child_inherits_them_and_leaves_its_parents_alone) {
    json_t *report = final_report("memory/mappings", "forks");
    assert_number(mappings_of(report), "live_bytes", 10 * PAGE);
    json_t *processes = member(heaptag_json("report", "heaptag.out"), "processes");
    json_t *child =
        mappings_of(heaptag_json("report", string_at(json_array_get(processes, 1), "trace")));
    assert_pages(child, "parent", 7);
    assert_pages(child, "child", 2);
    assert_number(child, "inherited_bytes", 7 * PAGE);
}

Test(mappings, threads_that_reuse_each_others_addresses_lose_nothing) {
    json_t *mappings = mappings_of(final_report("memory/mappings", "threads"));
    assert_pages(mappings, "passing", 2 * 30 * 2);
    assert_number(row(mappings, "tags", "passing"), "allocs", 2 * 3000);
}

Test(mappings, the_allocators_and_heaptags_own_are_not_the_programs) {
    assert_number(mappings_of(final_report("memory/mappings", "only_heap")), "peak_bytes", 0);
    json_t *report =
        final_report("memory/mappings", "only_heap", .settings = LIST(with_jemalloc()));
    assert_number(mappings_of(report), "peak_bytes", 0);
}

Test(mappings, rules_tag_them_afresh) {
    assert_succeeded(run_preloaded(needs_program("python3"), "-c", "pass"));
    write_file("new.rules", "tag start function Py_BytesMain\n");
    row(mappings_of(heaptag_json("report", "heaptag.out", "--rules", "new.rules")), "tags",
        "start");
}

static const char python_script[] = "import os, sys\n"
                                    "kept = [str(i) for i in range(300000)]\n"
                                    "sys._debugmallocstats()\n"
                                    "os._exit(0)\n";

Test(mappings, pythons_arenas_are_as_many_as_python_says) {
    struct outcome python = run_preloaded(needs_program("python3"), "-c", python_script);
    const char *line = strstr(python.err, "# arenas allocated current");
    cr_assert(line, "%s", python.err);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_number(mappings_of(report), "python_arena_bytes",
                  strtol(strchr(line, '=') + 1, NULL, 10) << 20);
    assert_contains(run_heaptag("report", "heaptag.out").out, "--python objects");
}

Test(mappings, python_on_malloc_has_no_arenas) {
    assert_succeeded(run_with(.argv = LIST(needs_program("python3"), "-c", "pass"), .preload = true,
                              .settings = LIST("PYTHONMALLOC=malloc")));
    assert_no_limit(heaptag_json("report", "heaptag.out"), "python_arenas");
}
