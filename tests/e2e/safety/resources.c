/* heaptag waits for nothing of the program's, and uses up or pins nothing that is the program's. */
#include <string.h>

#include "tests/support/harness.h"

#define PROGRAM "hazards/resources"

Test(resources, no_snapshot_waits_for_a_thread_that_is_stopped_in_the_allocator) {
    json_t *last = final_snapshot(PROGRAM, "thread_stopped_in_allocator");
    assert_number(last, "seq", 3);
    cr_assert_null(json_object_get(last, "allocator"));
}

Test(resources, proc_can_be_unmounted_while_a_profiled_process_lives) {
    pid_t pid =
        behaves_natively(PROGRAM, "unmount_proc", .settings = LIST("HEAPTAG_INTERVAL=1ms")).pid;
    finished_snapshot(pid);
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    cr_assert_eq(traces.count, 2);
    const char *childs = traces.path[strcmp(traces.path[0], trace_path_of(pid)) == 0];
    assert_between(snapshot_labelled(load_trace(childs), "mounted"), "rss_bytes", 1 << 20,
                   64 << 20);
}

Test(resources, locked_memory_is_all_the_programs) {
    assert_tag_holds(final_report(PROGRAM, "lock_then_grow"), "spread", 3000, 30000);
}

Test(resources, mlockall_succeeds_and_fails_where_it_does_natively) {
    final_report(PROGRAM, "lock_when_nearly_full");
    final_report(PROGRAM, "lock_too_much");
}

Test(resources, a_pending_dlerror_stays) {
    json_t *last = final_snapshot("startup/loading", "pending_error", .rules = "span keep_tagged");
    cr_assert_eq(json_array_size(member(last, "limits")), 0, "%s",
                 shown_json(member(last, "limits")));
}

Test(resources, a_child_may_lock_its_memory_whatever_its_parent_was_doing) {
    final_report(PROGRAM, "lock_in_children");
}

Test(resources, rss_and_mlockall_outlast_chroot) {
    needs_root();
    final_report(PROGRAM, "lock_in_chroot");
    assert_between(last_snapshot(load_only_trace()), "rss_bytes", 1 << 20, 64 << 20);
}

Test(resources, dup2_onto_the_lowest_free_number_never_meets_heaptags_file) {
    final_report(PROGRAM, "replace_lowest_descriptor");
}

Test(resources, a_threaded_program_with_a_closed_stream_has_its_rss) {
    final_snapshot(PROGRAM, "close_input");
    assert_between(snapshot_labelled(load_only_trace(), "closed"), "rss_bytes", 1 << 20, 64 << 20);
}

Test(resources, pages_whose_faults_the_program_handles_are_not_touched) {
    needs_hardware(can_run(PROGRAM, "handle_own_faults"), "userfaultfd");
    final_snapshot(PROGRAM, "handle_own_faults");
}

Test(resources, a_handler_may_exit_while_the_allocator_is_locked) {
    final_snapshot(PROGRAM, "exit_while_trimming");
}
