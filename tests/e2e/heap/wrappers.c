/* Every allocation function counts each block once, on glibc and on the other allocators. */
#include "tests/support/harness.h"

static void assert_exercised(json_t *snapshot, const char *const *functions) {
    for (; *functions; functions++) {
        assert_tag_allocated(snapshot, *functions, 3, 3 * 128);
        assert_tag_holds(snapshot, *functions, 1, 128);
    }
}

static const char *with(const char *library) {
    return text("LD_PRELOAD=%s", needs_library(library));
}

static void assert_standard_functions_counted(const char *program, const char *const *settings,
                                              const char *allocator) {
    json_t *last = final_snapshot(program, "standard", .settings = settings);
    assert_exercised(last, LIST("malloc", "calloc", "realloc", "reallocarray", "posix_memalign",
                                "aligned_alloc", "memalign", "valloc"));
    assert_string(trace_header(load_only_trace()), "allocator", allocator);
}

Test(wrappers, standard_functions_on_glibc) {
    assert_standard_functions_counted("heap/wrappers", NULL, "libc");
}

Test(wrappers, standard_functions_on_jemalloc) {
    assert_standard_functions_counted("heap/wrappers", LIST(with_jemalloc()), "libjemalloc");
}

Test(wrappers, standard_functions_on_shared_mimalloc_and_tcmalloc) {
    assert_standard_functions_counted("heap/wrappers", LIST(with("libmimalloc.so")), "libmimalloc");
    assert_standard_functions_counted("heap/wrappers", LIST(with("libtcmalloc_minimal.so.4")),
                                      "libtcmalloc_minimal");
}

Test(wrappers, standard_functions_of_an_allocator_in_the_executable) {
    assert_standard_functions_counted("heap/wrappers-jemalloc", NULL, "wrappers-jemalloc");
    assert_standard_functions_counted("heap/wrappers-tcmalloc", NULL, "wrappers-tcmalloc");
}

Test(wrappers, pvalloc_counts_the_bytes_asked_for) {
    assert_exercised(final_snapshot("heap/wrappers", "whole_pages"), LIST("pvalloc"));
}

Test(wrappers, sized_frees_reach_an_allocator_that_has_them) {
    const char *allocator = text("LD_PRELOAD=%s", preloadable(fixture("startup/libbump.so")));
    assert_exercised(final_snapshot("heap/wrappers", "sized_frees", .settings = LIST(allocator)),
                     LIST("free_sized", "free_aligned_sized"));
}

Test(wrappers, usable_sizes_stay_native) {
    final_snapshot("heap/wrappers", "usable_sizes");
    final_snapshot("heap/wrappers", "usable_sizes", .settings = LIST(with_jemalloc()));
}

Test(wrappers, blocks_eight_bytes_apart_are_told_apart) {
    json_t *last =
        final_snapshot("heap/wrappers", "tiny_neighbours", .settings = LIST(with_jemalloc()));
    assert_tag_holds(last, "odd", 500, 500 * 3);
    assert_tag_holds(last, "even", 250, 250 * 8);
}

static void assert_mallocx_family_counted(const char *program) {
    json_t *last = final_snapshot(program, "family");
    assert_tag_allocated(last, "mallocx", 3, 3 * 128);
    assert_tag_holds(last, "mallocx", 1, 128);
    assert_tag_holds(last, "before rallocx", 0, 0);
    assert_tag_allocated(last, "rallocx", 1, 5000);
    assert_tag_holds(last, "rallocx", 1, 5000);
    assert_tag_holds(last, "xallocx", 1, 110);
}

Test(wrappers, the_mallocx_family) {
    assert_mallocx_family_counted("heap/mallocx");
    assert_mallocx_family_counted("heap/mallocx-jemalloc");
}

static void assert_operators_counted(const char *program, const char *const *settings) {
    json_t *last = final_snapshot(program, "use_every_operator", .settings = settings);
    assert_tag_allocated(last, "new", 8, 8 * 128);
    assert_tag_holds(last, "new", 8, 8 * 128);
    assert_tag_allocated(last, "delete", 12, 12 * 128);
    assert_tag_holds(last, "delete", 0, 0);
}

static void assert_failures_counted(const char *program, const char *const *settings) {
    json_t *last = final_snapshot(program, "run_out_of_memory", .settings = settings);
    assert_tag_holds(last, "reserve", 0, 0);
    assert_tag_holds(last, "handler", 1, 300);
    assert_tag_holds(last, "after", 1, 128);
    /* All that a failure allocates is its exception. */
    assert_between(row(last, "tags", "failed"), "alloc_bytes", 1, 1000);
}

Test(wrappers, operators_on_glibc) {
    assert_operators_counted("heap/operators", NULL);
}

Test(wrappers, operators_on_jemalloc) {
    assert_operators_counted("heap/operators", LIST(with_jemalloc()));
}

Test(wrappers, operators_in_a_local_plugin_of_a_c_program) {
    assert_operators_counted("heap/operators_host", NULL);
    assert_operators_counted("heap/operators_host", LIST(with_jemalloc()));
}

Test(wrappers, bad_alloc_and_new_handler_on_glibc) {
    assert_failures_counted("heap/operators", NULL);
    assert_failures_counted("heap/operators_host", NULL);
}

Test(wrappers, bad_alloc_and_new_handler_on_jemalloc) {
    assert_failures_counted("heap/operators", LIST(with_jemalloc()));
}

Test(wrappers, operators_on_shared_mimalloc_and_tcmalloc) {
    assert_operators_counted("heap/operators", LIST(with("libmimalloc.so")));
    assert_operators_counted("heap/operators", LIST(with("libtcmalloc_minimal.so.4")));
}

Test(wrappers, operators_and_their_failures_with_an_allocator_in_the_executable) {
    assert_operators_counted("heap/operators-jemalloc", NULL);
    assert_operators_counted("heap/operators-tcmalloc", NULL);
    assert_failures_counted("heap/operators-jemalloc", NULL);
    assert_failures_counted("heap/operators-tcmalloc",
                            LIST("TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD=9223372036854775807"));
}
