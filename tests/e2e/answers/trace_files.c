/* Traces as people hand them over: compressed, joined, empty, or from a container. */
#include <signal.h>

#include "tests/e2e/answers/shop.h"

TestSuite(trace_files, .timeout = 120);

#define ORPHAN fixture("answers/orphan")

static void shell(const char *script) {
    assert_succeeded(run("sh", "-ec", script));
}

static const char *refusal(const char *trace) {
    struct outcome outcome = run_heaptag("check", trace, "--peak", "1g");
    assert_status(outcome, 2);
    return outcome.err;
}

Test(trace_files, a_gzipped_trace_gives_the_same_answer_by_file_and_in_a_folder) {
    json_t *plain = heaptag_json("report", shop_into("run", SHOP, "batch", "500"));
    shell("mkdir parts; (head -n 3 run/*.jsonl | gzip; tail -n +4 run/*.jsonl | gzip) >parts/two\n"
          "gzip run/*.jsonl");
    const char *const targets[] = {"run", only_path("run/*.jsonl.gz"), "parts/two"};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        json_t *report = heaptag_json("report", targets[i]);
        assert_number(member(report, "heap"), "live_bytes", 54500);
        cr_assert(json_equal(member(report, "sites"), member(plain, "sites")));
        cr_assert(json_equal(member(report, "limits"), member(plain, "limits")));
    }
}

Test(trace_files, a_gzipped_trace_that_is_cut_or_damaged_passes_no_gate) {
    shop_into("run", SHOP, "batch", "500");
    shell(
        "gzip -c run/*.jsonl >whole.gz; head -c -4 whole.gz >cut.gz; head -c 12 whole.gz >stub.gz\n"
        "(head -c -8 whole.gz; printf 12345678) >false.gz\n"
        "head -c 40000000 /dev/zero | gzip -1 >zeros.gz");
    assert_contains(refusal("cut.gz"), "cut off");
    assert_contains(refusal("stub.gz"), "its compressed data is cut off or damaged");
    assert_contains(refusal("false.gz"), "damaged");
    assert_contains(refusal("zeros.gz"), "line 1 is too long");
}

Test(trace_files, joined_traces_are_refused_however_they_meet) {
    shop_into("small", SHOP, "batch", "0");
    shop_into("large", SHOP, "batch", "50000000");
    shell("mkdir all; cat small/* large/* >all/both.jsonl\n"
          "(head -c -50 small/*; cat large/*) >cut.jsonl\n"
          "(cat small/*; printf '\\357\\273\\277'; cat large/*) | sed 's/$/\\r/' >saved.jsonl\n"
          "gzip -c small/* large/* >both.gz");
    const char *const targets[] = {"all", "all/both.jsonl", "cut.jsonl", "saved.jsonl", "both.gz"};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        assert_contains(refusal(targets[i]), "a second trace starts in line");
}

Test(trace_files, an_empty_trace_is_explained) {
    shop_into("run", SHOP, "batch", "0");
    write_file("run/shop.1.live", "");
    assert_contains(refusal(write_file("run/shop.1.jsonl", "")), "killed before heaptag's first");
    assert_contains(refusal("run"), "killed before heaptag's first");
}

Test(trace_files, a_trace_that_a_full_disk_ended_at_its_start_is_not_an_empty_heap) {
    shop_into("run", SHOP, "batch", "0");
    shell("sed -i '/\"reason\":\"start\"/q' run/*.jsonl");
    const char *out = output_of(run_heaptag("report", "run"));
    assert_contains(out, "): heap unknown");
    assert_contains(out, "[trace_unfinished]");
    cr_assert_not(contains(out, "0 B"), "%s", out);
    assert_contains(refusal("run"), "has no ending");
}

static const char *state_of(const char *trace) {
    return string_at(member(heaptag_json("report", trace), "process"), "state");
}

Test(trace_files, a_killed_process_is_dead_while_its_idle_child_lives) {
    struct process parent = start_with(.argv = LIST(ORPHAN), .preload = true);
    wait_for_output(parent, "ready");
    const char *trace = trace_path_of(parent.pid);
    cr_assert_str_eq(state_of(trace), "running");
    kill(parent.pid, SIGKILL);
    wait_until(contains(read_file(text("/proc/%d/status", parent.pid)), "zombie"));
    cr_assert_str_eq(state_of(trace), "died");
    write_file("stop", "");
    finish(parent);

    shell(text("gzip %s", trace));
    assert_tag_holds(heaptag_json("report", "heaptag.out"), "marker", 1, MARKER_BYTES);
}

Test(trace_files, a_containers_process_has_its_rss_and_names_when_read_by_folder) {
    const char *unshare = needs_program("unshare");
    needs(run(unshare, "-rmpf", "--mount-proc", "true").status == 0, "pid namespaces");
    const char *script = "mkdir app; mount -t tmpfs none app; cp \"$1\" app\n"
                         "LD_PRELOAD=$0 exec app/orphan";
    struct process container = start_with(.argv = LIST(unshare, "-rmpf", "--mount-proc", "sh",
                                                       "-ec", script, libheaptag(), ORPHAN));
    wait_for_output(container, "ready");
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_number(member(report, "process"), "pid", 1);
    assert_between(report, "rss_bytes", 100 << 10, 100 << 20);
    assert_number(row(report, "sites", "keep_tagged"), "live_bytes", MARKER_BYTES);
    write_file("stop", "");
    assert_succeeded(finish(container));
}
