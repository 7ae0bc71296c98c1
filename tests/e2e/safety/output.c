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

Test(output_folder, one_deleted_while_running_is_made_again_or_reported) {
    struct process stepper = start_with(.argv = LIST(fixture("heap/stepper")), .preload = true);
    wait_for_output(stepper, "ready\n");
    assert_succeeded(run("rm", "-r", "heaptag.out"));
    kill(stepper.pid, SIGUSR1);
    write_file("step-1", "");
    write_file("step-2", "");
    struct outcome outcome = finish(stepper);
    assert_succeeded(outcome);
    cr_assert_str_eq(outcome.out, "ready\nchanged\nok\n");
    if (file_exists("heaptag.out"))
        marked_report(outcome.pid);
    else
        assert_contains(outcome.err, "heaptag.out");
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

Test(output_folder, a_disk_that_fills_at_any_point_gives_exact_totals_or_says_why_not) {
    int troubled = 0;
    for (int kilobytes = 4; kilobytes <= 16384; kilobytes *= 2) {
        struct outcome outcome = run_on_disk_of(kilobytes);
        struct outcome report = run_heaptag("report", "heaptag.out", "--json");
        if (report.status != 0) {
            assert_contains(outcome.err, "heaptag");
            continue;
        }
        json_t *answer = parse_json(report.out);
        bool is_exact = number_at(member(answer, "heap"), "live_bytes") == 50000 + MARKER_BYTES;
        bool is_reported = find_row(answer, "limits", "ledger_private") ||
                           find_row(answer, "limits", "ledger_full") ||
                           find_row(answer, "limits", "trace_unwritable");
        cr_assert(is_exact || is_reported, "on %d KB: %s", kilobytes, shown_json(answer));
        troubled += is_reported;
    }
    cr_assert_gt(troubled, 0);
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
