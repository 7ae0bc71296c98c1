/* Trouble with the output folder never hurts the program, and is reported. */
#include <signal.h>

#include "tests/support/harness.h"

Test(output_folder, one_that_cannot_be_made_is_reported_on_stderr) {
    write_file("plain-file", "");
    struct outcome outcome =
        run_with(.argv = LIST(fixture("hazards/confinement"), "work"), .preload = true,
                 .settings = LIST("HEAPTAG_OUT=plain-file/out"));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, "plain-file/out");
}

Test(output_folder, one_deleted_while_running_is_made_again_and_the_loss_is_reported) {
    struct process stepper = start_with(.argv = LIST(fixture("heap/stepper")), .preload = true);
    wait_for_output(stepper, "ready\n");
    assert_succeeded(run("rm", "-r", "heaptag.out"));
    kill(stepper.pid, SIGUSR1);
    write_file("step-1", "");
    write_file("step-2", "");
    struct outcome outcome = finish(stepper);
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ready\nchanged\nok\n");
    assert_limit(marked_report(outcome.pid), "trace_deleted");
    cr_assert_str_empty(outcome.err);
}

/* Runs on a small file system that only this test can see, and copies out what was written. */
static struct outcome run_on_disk_of(int kilobytes) {
    const char *unshare = needs_program("unshare");
    needs(run(unshare, "-rm", "mount", "-t", "tmpfs", "none", scratch()).status == 0,
          "mount namespaces");
    const char *script =
        text("rm -rf heaptag.out; mkdir -p disk && mount -t tmpfs -o size=%dk none disk || exit\n"
             "HEAPTAG_OUT=disk LD_PRELOAD=$0 \"$1\" work || exit\n"
             "cp -r --sparse=always disk heaptag.out",
             kilobytes);
    struct outcome outcome =
        run(unshare, "-rm", "sh", "-c", script, libheaptag(), fixture("hazards/confinement"));
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ok\n");
    return outcome;
}

Test(output_folder, a_disk_with_no_room_for_a_snapshot_is_reported_on_stderr) {
    assert_contains(run_on_disk_of(4).err, "could not be written");
    assert_limit(heaptag_json("report", "heaptag.out"), "ledger_private");
}

Test(output_folder, a_disk_that_fills_gives_exact_totals_and_says_what_was_lost) {
    for (int kilobytes = 64; kilobytes <= 256; kilobytes *= 2) {
        cr_assert_str_empty(run_on_disk_of(kilobytes).err);
        json_t *report = heaptag_json("report", "heaptag.out");
        assert_number(member(report, "heap"), "live_bytes", 50000 + MARKER_BYTES);
        assert_limit(report, "ledger_full");
        assert_limit(report, "trace_unwritable");
    }
}

/* The ledger fails at a different section on each, until all of it fits. */
Test(output_folder, no_size_of_disk_gives_a_wrong_total_in_silence) {
    for (int kilobytes = 8; kilobytes <= 16384; kilobytes *= 2) {
        struct outcome outcome = run_on_disk_of(kilobytes);
        json_t *report = heaptag_json("report", "heaptag.out");
        bool is_exact = number_at(member(report, "heap"), "live_bytes") == 50000 + MARKER_BYTES;
        cr_assert_eq(is_exact,
                     !find_row(report, "limits", "trace_unfinished") &&
                         !find_row(report, "limits", "uncounted"),
                     "on %d KB: %s%s", kilobytes, outcome.err, shown_json(report));
    }
}

Test(output_folder, files_and_links_already_there_are_left_alone) {
    write_file("precious", "untouched");
    pid_t pid = behaves_natively("heap/counting", "peak",
                                 .shell = "mkdir -p heaptag.out; stem=heaptag.out/counting.$$\n"
                                          "ln -s ../precious $stem.jsonl\n"
                                          "ln -s ../absent $stem.1.jsonl\n"
                                          "ln -s ../precious $stem.2.live\n"
                                          "ln precious $stem.3.jsonl")
                    .pid;
    cr_assert_str_eq(read_file("precious"), "untouched");
    cr_assert_not(file_exists("absent"));
    json_t *trace = load_trace(text("heaptag.out/counting.%d.4.jsonl", pid));
    assert_number(last_snapshot(trace), "live_bytes", MARKER_BYTES);
}

Test(output_folder, a_link_put_in_the_traces_place_is_not_followed_on_reopening) {
    write_file("precious", "untouched");
    behaves_natively("hazards/descriptors", "close_after_trace_is_replaced");
    cr_assert_str_eq(read_file("precious"), "untouched");
}
