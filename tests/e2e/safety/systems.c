/* What other kernels, C libraries and compilers do differently. `make matrix` runs the real ones.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

static json_t *report_of_restarted(const char *scenario) {
    behaves_natively("hazards/kernels", scenario);
    const char *files = text("heaptag.out/kernels.%s.*jsonl", read_file("pid"));
    struct paths images = find_paths(files);
    cr_assert_eq(images.count, 2);
    json_t *report = heaptag_json("report", images.path[0]);
    assert_tag_holds(report, "marker", 1, MARKER_BYTES);
    return report;
}

Test(systems, no_child_writes_its_parents_ledger_where_advice_is_ignored) {
    json_t *report = report_of_restarted("advice_ignored");
    assert_tag_holds(report, "parent", 1, 100);
    assert_tag_unused(report, "child");
    assert_limit(report, "ledger_private");
}

Test(systems, the_ledger_outlives_a_kill_before_linux_5_14) {
    json_t *report = report_of_restarted("advice_unknown");
    assert_tag_holds(report, "spread", 5000, 50000);
    assert_no_limit(report, "ledger_private");
}

Test(systems, stacks_are_whole_where_dl_find_object_gives_1_for_success) {
    const char *faulty = text("LD_PRELOAD=%s", preloadable(fixture("startup/libfindsone.so")));
    json_t *last = final_snapshot("hazards/unwinding", "outer_recursion", .settings = LIST(faulty),
                                  .rules = "tag reached function outer_recursion");
    assert_tag_holds(last, "reached", 1, 100);
}

Test(systems, the_library_needs_only_glibc_2_28) {
    struct outcome needed =
        run(needs_program("readelf"), "--dynamic", "--version-info", libheaptag());
    assert_succeeded(needed);
    assert_contains(needed.out, "Name: GLIBC_2.2.5");
    each_line (line, needed.out) {
        const char *version = strstr(line, "Name: GLIBC_2.");
        cr_expect(!version || strtol(version + strlen("Name: GLIBC_2."), NULL, 10) <= 28, "%s",
                  line);
        cr_expect(!contains(line, "(NEEDED)") || contains(line, "[libc.so.6]") ||
                      contains(line, "[libpthread.so.0]") || contains(line, "[libdl.so.2]") ||
                      contains(line, "[ld-linux"),
                  "%s", line);
    }
}

/* The library's own call to close standard output would lose the "ok". */
Test(systems, a_carried_library_works_but_its_unknown_imports_do_nothing) {
    struct outcome outcome =
        run_with(.argv = LIST(fixture("loader/carrier"), "link_privately"),
                 .settings = LIST(text("LIBRARY=%s", fixture("loader/libcarried.so"))));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
}

/* It runs while the program's vector registers are unsaved, and libc's functions use those. */
Test(systems, the_compiler_put_no_call_in_a_hooks_quick_way) {
    struct outcome code =
        run(needs_program("objdump"), "--disassemble=trampoline_before_quickly", libheaptag());
    struct outcome more = run("objdump", "--disassemble=trampoline_after_quickly", libheaptag());
    const char *both = text("%s%s", code.out, more.out);
    assert_contains(code.out, "rdtsc");
    assert_contains(more.out, "rdtsc");
    cr_assert_not(contains(both, "\tcall"), "%s", both);
}
