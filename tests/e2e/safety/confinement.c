/* Programs that give up rights, or start without them. Each keeps 5,000 blocks from as many stacks,
 * and asks for a snapshot. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/harness.h"

#define PROGRAM "hazards/confinement"

static json_t *assert_exact(json_t *report) {
    assert_tag_holds(report, "spread", 5000, 50000);
    return report;
}

static json_t *assert_exact_with_its_snapshot(const char *scenario) {
    json_t *report = assert_exact(final_report(PROGRAM, scenario));
    json_t *confined = assert_exact(heaptag_json("report", "heaptag.out", "--at", "1"));
    assert_tag_unused(confined, "marker");
    assert_no_limit(report, "abnormal_exit");
    return report;
}

Test(confinement, the_programs_own_filter_is_obeyed_and_reported) {
    assert_limit(assert_exact_with_its_snapshot("filter_by_prctl"), "seccomp");
    assert_limit(assert_exact_with_its_snapshot("filter_by_system_call"), "seccomp");
}

Test(confinement, rules_read_no_file_under_a_filter) {
    assert_exact(final_report(PROGRAM, "filter_by_prctl", .rules = "tag none function x*"));
}

Test(confinement, threads_children_and_signals_under_a_filter) {
    json_t *report = assert_exact(final_report(PROGRAM, "busy_under_filter"));
    assert_tag_holds(report, "thread", 1, 100);
    assert_tag_unused(report, "child");
}

Test(confinement, strict_mode_allows_no_system_call_at_all) {
    json_t *report = marked_report(behaves_natively(PROGRAM, "strict_mode").pid);
    assert_limit(report, "seccomp");
    assert_tag_holds(report, "spread", 100, 1000);
}

Test(confinement, an_inherited_filter_changes_nothing) {
    pid_t pid = behaves_natively(PROGRAM, "inherited_filter").pid;
    json_t *last = last_snapshot(load_trace(only_path(text("heaptag.out/*.%d.*.jsonl", pid))));
    assert_string(assert_exact(last), "reason", "exit");
    cr_assert_eq(json_array_size(member(last, "limits")), 0, "%s",
                 shown_json(member(last, "limits")));
}

Test(confinement, dropping_root) {
    assert_exact_with_its_snapshot("dropping_root");
}

Test(confinement, changing_root) {
    assert_exact_with_its_snapshot("changing_root");
    cr_assert_eq(find_paths("jail/*").count, 0);
}

Test(confinement, leaving_the_folder) {
    assert_exact(final_snapshot(PROGRAM, "leaving_the_folder"));
}

Test(confinement, a_child_that_may_not_make_files_is_reported) {
    pid_t pid = behaves_natively(PROGRAM, "forking_after_dropping_root").pid;
    json_t *report = marked_report(pid);
    assert_tag_unused(report, "spread");
    assert_contains(shown_json(member(report, "limits")), "child");
}

Test(confinement, a_limit_on_file_size_set_while_running) {
    assert_exact_with_its_snapshot("small_files");
}

Test(confinement, a_limit_on_descriptors_set_while_running) {
    assert_exact_with_its_snapshot("no_descriptors");
}

Test(confinement, a_limit_on_address_space_set_while_running) {
    assert_exact(final_report(PROGRAM, "small_address_space"));
}

Test(confinement, starting_with_few_descriptors) {
    assert_exact(final_snapshot(PROGRAM, "work", .shell = "ulimit -n 16"));
}

Test(confinement, starting_with_a_small_address_space) {
    assert_exact(final_snapshot(PROGRAM, "work", .shell = "ulimit -v 262144"));
}

Test(confinement, starting_with_a_limit_on_file_size) {
    assert_exact(final_snapshot(PROGRAM, "work", .shell = "ulimit -f 40000"));
}

Test(confinement, a_limit_on_file_size_that_leaves_no_room_is_reported_on_stderr) {
    struct outcome outcome = run("/bin/sh", "-c", "ulimit -f 8; LD_PRELOAD=$0 exec \"$1\" work",
                                 libheaptag(), fixture(PROGRAM));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, "could not be written");
    assert_limit(heaptag_json("report", "heaptag.out"), "ledger_private");
}

/* The loader ignores LD_PRELOAD there, so the program links the library. It becomes nobody. */
Test(confinement, a_setuid_program_ignores_the_settings) {
    needs_root();
    assert_succeeded(run("cp", libheaptag(), "."));
    write_file("secure.c",
               "#include <sys/auxv.h>\nint main(void) { return !!getauxval(AT_SECURE); }\n");
    assert_succeeded(run(needs_program("gcc"), "secure.c", "-o", "secure", "-Wl,--no-as-needed",
                         text("%s/libheaptag.so", scratch())));
    cr_assert(mkdir("chosen", 0) == 0 && chmod("chosen", 0777) == 0);
    assert_status(run("env", "HEAPTAG_OUT=chosen", "./secure"), 0);
    cr_assert(unlink(only_path("chosen/*")) == 0);

    cr_assert(chown("secure", 65534, 65534) == 0 && chmod("secure", 04700) == 0);
    struct outcome outcome = run("env", "HEAPTAG_OUT=chosen", "HEAPTAG_SIGNAL=bad", "./secure");
    needs(outcome.status != 0, "a file system that honours setuid");
    assert_status(outcome, 1);
    cr_assert_not(contains(outcome.err, "HEAPTAG_SIGNAL"));
    cr_assert_eq(find_paths("chosen/*").count, 0);
}
