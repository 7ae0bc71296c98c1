/* Programs that allocate before heaptag is ready, or that bring another malloc. */
#include "tests/support/harness.h"

Test(startup, a_librarys_constructor_and_destructor_are_counted_with_or_without_pie) {
    for (const char *const *name = LIST("startup/early", "startup/early-no-pie"); *name; name++) {
        json_t *last = final_snapshot(*name, "through_pointer");
        assert_tag_allocated(last, "libearly", 2, 1200);
        assert_tag_holds(last, "libearly", 1, 1000);
        assert_tag_holds(last, "pointer", 1, 30);
        assert_no_limit(last, "own_allocator");
    }
}

Test(startup, an_executable_may_stand_in_for_libcs_functions) {
    final_snapshot("startup/stand_ins", "compare");
    final_snapshot("startup/stand_ins-no-pie", "compare");
}

Test(startup, an_allocator_in_the_executable_is_reported) {
    behaves_natively("startup/own_malloc", "allocate");
    assert_limit(last_snapshot(load_only_trace()), "own_allocator");
}

static struct outcome run_behind(const char *library) {
    const char *preloads = text("LD_PRELOAD=%s:%s", library, libheaptag());
    struct outcome outcome =
        run_with(.argv = LIST(fixture("heap/counting"), "temporaries"), .settings = LIST(preloads));
    assert_succeeded(outcome);
    return outcome;
}

Test(startup, another_interposer_works_in_either_order) {
    const char *interposer = preloadable(fixture("startup/libinterposer.so"));
    json_t *ahead = final_snapshot("heap/counting", "temporaries",
                                   .settings = LIST(text("LD_PRELOAD=%s", interposer)));
    assert_tag_allocated(ahead, "churn", 100, 6400);

    struct outcome behind = run_behind(interposer);
    cr_assert_str_eq(behind.out, "the interposer saw the marker\nok\n");
    assert_tag_allocated(finished_snapshot(behind.pid), "churn", 100, 6400);
    assert_no_limit(finished_snapshot(behind.pid), "own_allocator");
}

Test(startup, an_allocator_preloaded_ahead_of_heaptag_is_counted) {
    struct outcome outcome = run_behind(needs_library("libjemalloc.so.2"));
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_tag_allocated(finished_snapshot(outcome.pid), "churn", 100, 6400);
    assert_no_limit(finished_snapshot(outcome.pid), "own_allocator");
}

static const char *sanitized(const char *kind) {
    const char *program = text("./%s", kind);
    assert_succeeded(
        run_with(.argv = LIST("cc", text("-fsanitize=%s", kind), "-pthread", "-o", program,
                              project_path("tests/fixtures/startup/sanitized.c"))));
    return program;
}

Test(startup, a_sanitized_program_runs_without_a_profile_and_is_told_so) {
    for (const char *const *kind = LIST("address", "thread", "leak"); *kind; kind++) {
        /* Older runtimes can't cope with all the layouts that newer kernels choose. */
        struct outcome outcome =
            run_with(.argv = LIST("setarch", "-R", "env", text("LD_PRELOAD=%s", libheaptag()),
                                  sanitized(*kind)));
        assert_succeeded(outcome);
        cr_assert_str_eq(outcome.out, "ok\n");
        cr_assert(contains(outcome.err, "built with a sanitizer"), "%s", outcome.err);
    }
}

Test(startup, a_sanitizer_still_finds_an_overflow) {
    struct outcome outcome =
        run_with(.argv = LIST("setarch", "-R", "env", text("LD_PRELOAD=%s", libheaptag()),
                              sanitized("address"), "overflow"));
    cr_assert(contains(outcome.err, "heap-buffer-overflow"), "%s", outcome.err);
}

Test(startup, valgrinds_leak_search_ends) {
    struct outcome outcome = run_with(.argv = LIST(needs_program("valgrind"), "-q",
                                                   fixture("heap/counting"), "temporaries"),
                                      .preload = true);
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
}

Test(startup, loaded_by_dlopen_it_stays_off_and_says_so) {
    struct outcome outcome = run_with(.argv = LIST(fixture("startup/loading"), "load_heaptag"),
                                      .settings = LIST(text("LIBRARY=%s", libheaptag())));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, "LD_PRELOAD");
    cr_assert_eq(find_paths("heaptag.out/*").count, 0);
}
