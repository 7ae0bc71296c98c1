/* HEAPTAG_* settings under a bare LD_PRELOAD. */
#include <string.h>
#include <unistd.h>

#include "tests/support/harness.h"

/* The program must run, with one line on stderr that names the fault. Gives the last snapshot. */
static json_t *run_with_fault(const char *setting, const char *named) {
    struct outcome outcome = run_with(.argv = LIST(fixture("tags/subsystems"), "layers"),
                                      .preload = true, .settings = LIST(setting));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, named);
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n", "not one line: %s", outcome.err);
    return finished_snapshot(outcome.pid);
}

Test(preload_settings, a_bad_value_gives_one_line_a_limit_and_the_default) {
    assert_limit(run_with_fault("HEAPTAG_SIGNAL=loud", "HEAPTAG_SIGNAL"), "bad_setting");
    assert_limit(run_with_fault("HEAPTAG_SIGNAL=KILL", "HEAPTAG_SIGNAL"), "bad_setting");
    assert_limit(run_with_fault("HEAPTAG_STACKS=tall", "HEAPTAG_STACKS"), "bad_setting");
}

Test(preload_settings, a_missing_rules_file_is_named) {
    json_t *last = run_with_fault("HEAPTAG_RULES=absent.rules", "absent.rules");
    assert_contains(shown_json(member(last, "limits")), "absent.rules");
}

Test(preload_settings, a_wrong_rule_is_named_by_its_line_and_the_others_hold) {
    write_file("my.rules", "tag images function load_image\n\n\n\n\n\ntag lost fnuction x\n");
    json_t *last = run_with_fault("HEAPTAG_RULES=my.rules", "7");
    assert_limit(last, "bad_rule");
    assert_tag_holds(last, "images", 2, 320);
}

Test(preload_settings, the_output_folder_is_made_with_its_parents) {
    behaves_natively("heap/counting", "peak", .settings = LIST("HEAPTAG_OUT=new folder/inner"));
    assert_number(last_snapshot(load_trace(only_path("new folder/inner/*"))), "live_bytes",
                  MARKER_BYTES);
}

Test(preload_settings, children_keep_the_folder_rules_and_run_after_a_change_of_directory) {
    write_file("my.rules", "tag images function load_image\n");
    assert_succeeded(
        run_with(.argv = LIST("/bin/sh", "-c", "mkdir in && cd in && \"$0\" layers; true",
                              fixture("tags/subsystems")),
                 .preload = true, .settings = LIST("HEAPTAG_RULES=my.rules")));
    json_t *child = load_trace(only_path("heaptag.out/subsystems.*.jsonl"));
    json_t *shell = load_trace(only_path("heaptag.out/sh.*.jsonl"));
    assert_tag_holds(last_snapshot(child), "images", 2, 320);
    assert_string(trace_header(child), "run", string_at(trace_header(shell), "run"));
}

Test(preload_settings, only_the_programs_that_match_are_profiled) {
    assert_succeeded(run_with(.argv = LIST("/bin/sh", "-c", "/bin/true; \"$0\" peak; true",
                                           fixture("heap/counting")),
                              .preload = true, .settings = LIST("HEAPTAG_ONLY=count*")));
    assert_string(trace_header(load_only_trace()), "program", "counting");
}

Test(preload_settings, a_program_goes_by_the_name_it_was_started_by) {
    scratch();
    cr_assert(symlink(fixture("tags/push"), "alias") == 0);
    assert_succeeded(run_preloaded("./alias", "nesting"));
    assert_tag_holds(last_snapshot(load_trace(only_path("heaptag.out/alias.*"))), "alias", 1, 3);
}
