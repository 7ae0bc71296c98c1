/* Whatever the library exports replaces the program's own of that name. */
#include <string.h>

#include "tests/support/harness.h"

/* Each name once, in order, without the names of symbol versions. */
static const char *exports_of(const char *library) {
    const char *script = "\"$0\" -D --defined-only --without-symbol-versions \"$1\" |"
                         "awk '$2 != \"A\" { print $3 }' | sort -u";
    struct outcome symbols = run("sh", "-c", script, needs_program("nm"), library);
    cr_assert(*symbols.out, "%s", symbols.err);
    return symbols.out;
}

Test(exports, the_library_exports_just_what_is_listed) {
    write_file("found", exports_of(libheaptag()));
    assert_succeeded(run("sh", "-c",
                         "sed 's/#.*//' \"$0\" | xargs -n 1 | sort >listed; diff listed found",
                         project_path("tests/e2e/install/exports.txt")));
}

/* A name that no such library has would fool a program that probes for a feature. */
Test(exports, each_is_in_the_header_or_stands_in_for_a_runtime_function) {
    const char *header = read_file(project_path("preload/heaptag.h"));
    const char *known = text("\n%s%s%s%s", exports_of(needs_library("libc.so.6")),
                             exports_of(needs_library("libstdc++.so.6")),
                             exports_of(needs_library("libjemalloc.so.2")),
                             exports_of(fixture("forwarding/libnewer.so")));
    each_line (name, exports_of(libheaptag()))
        cr_expect(strncmp(name, "heaptag_", 8) == 0 ? contains(header, text("%s,", name))
                                                    : contains(known, text("\n%s\n", name)),
                  "%s is neither", name);
}

/* A wrapper that has no version takes the calls of every version, and passes them to the newest. */
Test(exports, a_function_whose_versions_differ_in_libc_has_a_wrapper_for_each) {
    const char *ours = run(needs_program("nm"), "-D", "--defined-only", libheaptag()).out;
    const char *script =
        "nm -D --defined-only \"$0\" | awk -F'[ @]+' '"
        "{ all[$3] = all[$3] $0 RS; if ($3 in at && at[$3] != $1) differs[$3]; at[$3] = $1 \"\" }"
        "END { for (name in differs) printf \"%s\", all[name] }' | cut -d' ' -f3";
    struct outcome differing = run("sh", "-c", script, needs_library("libc.so.6"));
    assert_contains(differing.out, "posix_spawn@GLIBC_2.2.5\n");
    each_line (symbol, differing.out) {
        const char *name = text(" %.*s", (int)strcspn(symbol, "@"), symbol);
        if (contains(ours, text("%s\n", name)) || contains(ours, text("%s@", name)))
            cr_expect(contains(ours, text(" %s\n", symbol)), "no wrapper is %s", symbol);
    }
}

static const char *with_every_function(void) {
    return text("%s %s", with_jemalloc(), preloadable(fixture("forwarding/libnewer.so")));
}

Test(exports, every_wrapper_passes_on_its_arguments_its_result_and_errno) {
    pid_t pid = behaves_natively("forwarding/exports", "everything",
                                 .settings = LIST(with_every_function()))
                    .pid;
    const char *probed = text("\n%s", read_file("wrapped"));
    each_line (name, exports_of(libheaptag()))
        cr_expect(strncmp(name, "heaptag_", 8) == 0 || contains(probed, text("\n%s\n", name)),
                  "tests/fixtures/forwarding/exports.cpp doesn't call %s", name);
    /* Six rounds, of which two succeed; all were timed, so the later ones took the fast path. */
    json_t *timed = row(heaptag_json("report", trace_path_of(pid)), "entries", "getnameinfo");
    assert_number(timed, "count", 6);
    assert_number(timed, "errors", 4);
}

/* Here some wrappers have nothing behind them, and must not be found. */
Test(exports, they_do_so_on_libcs_allocator_and_in_every_mode) {
    for (const char *const *mode = LIST("HEAPTAG_HOSTCALLS=1", "HEAPTAG_HOSTCALLS=0",
                                        "HEAPTAG_HOSTCALL_CPU=1", "HEAPTAG_STACKS=sampled",
                                        "HEAPTAG_STACKS=caller", "HEAPTAG_RULE_LINES=frame @poll");
         *mode; mode++) {
        pid_t pid =
            behaves_natively("forwarding/exports", "everything", .settings = LIST(*mode)).pid;
        assert_no_limit(heaptag_json("report", trace_path_of(pid)), "bad_setting");
        cr_assert_not(contains(read_file("wrapped"), "mallocx"));
    }
}

Test(exports, so_does_every_hook_of_a_client_whose_row_fits_its_header) {
    behaves_natively("forwarding/hooked", "clients");
    assert_contains(read_file("present"), "memcached_get_by_key\n");
    cr_assert_str_eq(read_file("wrapped"), read_file("present"));
}

Test(exports, so_does_every_hook_and_stand_in_of_a_present) {
    enum { PRESENTS = 11, WAYS = 2, ROUNDS = 6 };
    json_t *report = final_report("forwarding/hooked", "graphics", .rules = "frame @swap");
    assert_number(member(report, "frames"), "count", PRESENTS * WAYS * ROUNDS);
}

Test(exports, an_old_program_keeps_the_posix_spawn_that_falls_back_on_the_shell) {
    json_t *report = final_report("forwarding/versions", "script_with_no_interpreter");
    assert_number(row(report, "entries", "posix_spawn"), "count", 2);
    assert_number(row(report, "entries", "posix_spawn"), "errors", 1);
}

Test(exports, a_child_of_pidfd_spawn_inherits_an_ignored_snapshot_signal) {
    json_t *report = final_report("forwarding/versions", "ignored_signal",
                                  .settings = LIST(with_every_function()));
    assert_number(row(report, "entries", "pidfd_spawn"), "count", 1);
    assert_number(row(report, "entries", "pidfd_spawnp"), "count", 1);
}

Test(exports, an_old_programs_stat_is_timed_under_its_plain_name) {
    json_t *report = final_report("forwarding/versions", "old_stat");
    assert_number(row(report, "entries", "stat"), "count", 2);
    assert_number(row(report, "entries", "stat"), "errors", 1);
    for (const char *const *name = LIST("lstat", "fstat", "fstatat"); *name; name++)
        assert_number(row(report, "entries", *name), "count", 1);
}
