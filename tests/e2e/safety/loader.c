/* Plugins, and the loader's scopes and locks. libfirst allocates 1,000 bytes and libother 3,000. */
#include "tests/support/harness.h"

static const char rules[] = "tag first function first_inner\n"
                            "tag other function other_inner\n";

Test(loader, a_local_plugin_is_found_by_runpath_and_tagged_by_its_symbols) {
    assert_tag_holds(final_snapshot("loader/host", "local_scope", .rules = rules), "first", 1,
                     1000);
}

Test(loader, origin_and_rtld_next_mean_the_caller) {
    assert_tag_holds(final_snapshot("loader/host", "origin_and_next", .rules = rules), "first", 1,
                     1000);
}

Test(loader, blocks_may_cross_to_and_from_a_deep_bound_plugin) {
    json_t *last = final_snapshot("loader/host", "deep_binding");
    assert_tag_holds(last, "handed over", 0, 0);
    assert_tag_holds(last, "same address", 1, 100);
    assert_no_limit(last, "missed_free");
}

Test(loader, a_deep_bound_plugins_heap_is_counted) {
    json_t *last = final_snapshot("loader/host", "deep_binding_lazily", .rules = rules);
    assert_tag_allocated(last, "first", 2, 2 * 1000);
    assert_tag_holds(last, "first", 1, 1000);
    assert_no_limit(last, "deep_bound");
}

Test(loader, a_deep_bound_plugins_hostcalls_and_mappings_are_counted_with_any_allocator) {
    for (int i = 0; i < 2; i++) {
        json_t *report = final_report("loader/host", "deep_binding_calls",
                                      .settings = i ? LIST(with_jemalloc()) : NULL);
        assert_number(row(report, "entries", "usleep"), "count", 3);
        assert_between(member(report, "mappings"), "live_bytes", 6 << 20, 7 << 20);
    }
}

Test(loader, a_deep_bound_load_reads_no_library_that_may_be_unloading) {
    final_snapshot("loader/host", "deep_binding_while_unloading");
}

Test(loader, after_a_deep_bound_load_another_preloads_exec_does_not_come_back_to_it) {
    const char *shim = text("LD_PRELOAD=%s", preloadable(fixture("loader/libexec_shim.so")));
    final_snapshot("loader/host", "deep_binding_then_exec", .settings = LIST(shim));
}

Test(loader, another_preload_may_exec_a_program_that_the_kernel_does_not_know) {
    const char *shim = text("LD_PRELOAD=%s", preloadable(fixture("loader/libexec_root.so")));
    assert_succeeded(
        run_with(.argv = LIST("env", "/no/such/true"), .preload = true, .settings = LIST(shim)));
    assert_no_limit(heaptag_json("report", "heaptag.out", "--program", "env"), "abnormal_exit");
}

Test(loader, a_deep_bound_plugin_keeps_libcs_allocator_beside_another_and_is_reported) {
    json_t *last = final_snapshot("loader/host", "deep_binding_lazily", .rules = rules,
                                  .settings = LIST(with_jemalloc()));
    assert_tag_unused(last, "first");
    assert_limit(last, "deep_bound");
}

Test(loader, a_plugin_in_another_namespace_is_reported) {
    assert_limit(final_snapshot("loader/host", "new_namespace"), "other_namespace");
    assert_no_limit(final_snapshot("loader/host", "local_scope"), "other_namespace");
}

Test(loader, a_plugin_at_an_unloaded_ones_address_has_its_own_names) {
    json_t *last = final_snapshot("loader/host", "same_address", .rules = rules);
    assert_tag_holds(last, "first", 5, 5 * 1000);
    assert_tag_holds(last, "other", 5, 5 * 3000);
}

Test(loader, a_plugin_at_an_unloaded_ones_address_has_its_own_frames) {
    json_t *last =
        final_snapshot("loader/host", "same_address", .rules = "tag through function allocate_in");
    /* Each load also allocates the plugin's one pointer of TLS. */
    assert_tag_allocated(last, "through", 20, 5 * 1000 + 5 * 3000 + 10 * sizeof(void *));
}

Test(loader, a_hundred_plugins_with_tls) {
    assert_tag_holds(final_snapshot("loader/host", "many_with_tls", .rules = rules), "first", 100,
                     100 * 1000);
}

Test(loader, pthread_exit_in_a_plugin_runs_its_cleanups) {
    final_snapshot("loader/host", "thread_exit_in_plugin");
}

Test(loader, allocation_snapshot_and_fork_pass_a_held_loader_lock) {
    assert_tag_holds(final_snapshot("loader/host", "loader_lock_held", .rules = rules), "first", 1,
                     1000);
}
