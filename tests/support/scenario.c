#include "tests/support/scenario.h"

#include <criterion/criterion.h>

#include "tests/support/needs.h"

enum { STATUS_CANNOT_RUN = 77, MAX_SETTINGS = 16 };

struct outcome play_both_ways(struct scenario scenario) {
    const char *settings[MAX_SETTINGS] = {NULL};
    size_t count = 0;
    for (; scenario.settings && scenario.settings[count]; count++)
        settings[count] = scenario.settings[count];
    if (scenario.rules)
        settings[count] = text("HEAPTAG_RULES=%s", write_file("test.rules", scenario.rules));

    const char *program = fixture(scenario.fixture);
    const char *const *plain = LIST(program, scenario.name);
    struct command command = {.argv = plain, .settings = settings};
    /* The shell itself is never preloaded. */
    const char *script =
        text("%s\nLD_PRELOAD=$0 exec \"$@\"", scenario.shell ? scenario.shell : "");
    const char *in_shell[] = {"/bin/sh", "-c", script, "", program, scenario.name, NULL};
    if (scenario.shell) command.argv = in_shell;

    struct outcome native = finish(start_command(command));
    needs(native.status != STATUS_CANNOT_RUN, native.out);
    cr_assert(contains(native.out, "ok\n"), "%s fails natively, status %d: %s%s", scenario.name,
              native.status, native.out, native.err);

    assert_succeeded(run("rm", "-rf", "heaptag.out"));
    command.preload = !scenario.shell;
    in_shell[3] = libheaptag();
    struct outcome preloaded = finish(start_command(command));
    assert_status(preloaded, native.status);
    cr_assert_str_eq(preloaded.out, native.out, "%s printed\n%s\nbut natively\n%s", scenario.name,
                     preloaded.out, native.out);
    cr_assert_str_eq(preloaded.err, native.err, "%s printed to stderr: %s", scenario.name,
                     preloaded.err);
    return preloaded;
}

bool can_run(const char *fixture_name, const char *scenario) {
    struct outcome outcome = run(fixture(fixture_name), scenario);
    if (outcome.status == STATUS_CANNOT_RUN) return false;
    assert_succeeded(outcome);
    return true;
}

const char *trace_path_of(pid_t pid) {
    return only_path(text("heaptag.out/*.%d.jsonl", pid));
}

json_t *finished_snapshot(pid_t pid) {
    json_t *snapshot = last_snapshot(load_trace(trace_path_of(pid)));
    assert_string(snapshot, "reason", "exit");
    cr_assert(find_paths(text("heaptag.out/*.%d.live", pid)).count == 0, "the ledger was left");
    assert_tag_holds(snapshot, "marker", 1, MARKER_BYTES);
    assert_rows_sum_to_totals(snapshot);
    return snapshot;
}

json_t *marked_report(pid_t pid) {
    json_t *report = heaptag_json("report", trace_path_of(pid));
    assert_tag_holds(report, "marker", 1, MARKER_BYTES);
    assert_number(member(report, "heap"), "live_bytes", column_sum(report, "tags", "live_bytes"));
    return report;
}

const char *with_jemalloc(void) {
    return text("LD_PRELOAD=%s", needs_library("libjemalloc.so.2"));
}
