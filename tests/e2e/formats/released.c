/* The files that earlier versions wrote. Each figure follows from tests/fixtures/formats/known.c.
 */
#include <stdio.h>

#include "tests/support/harness.h"

enum { IMAGES = 10 * 1000, SPIKE = 8 << 20, ORDERS = 4 * 50, CACHE = 7 * 300, PIXELS = 3 * 2048 };

static void assert_heap(json_t *report) {
    assert_number(member(report, "heap"), "peak_bytes", IMAGES + SPIKE);
    assert_number(member(report, "heap"), "live_bytes", column_sum(report, "tags", "live_bytes"));
    assert_tag_holds(report, "images", 10, IMAGES);
    assert_tag_holds(report, "orders", 4, ORDERS);
    assert_tag_holds(report, "cache", 7, CACHE);
    assert_tag_holds(report, "spike", 0, 0);
    assert_tag_allocated(report, "pixels", 3, PIXELS);
    assert_number(row(report, "tags", "spike"), "at_peak_bytes", SPIKE);
    assert_number(row(report, "tags", "cache"), "at_peak_bytes", 0);
    assert_number(row(report, "threads", "filler"), "live_bytes", CACHE);
    assert_number(row(member(report, "mappings"), "tags", "arena"), "live_bytes", 1 << 20);
}

static void assert_times(json_t *report, json_t *records) {
    assert_number(row(report, "entries", "checkout"), "count", 4);
    assert_number(row(report, "entries", "checkout"), "alloc_bytes", ORDERS);
    assert_number(row(report, "entries", "write"), "bytes", 4 * 10);
    assert_string(row(report, "entries", "load"), "scope", "boot");
    assert_number(member(report, "frames"), "count", 3);
    assert_number(member(report, "requests"), "count", 4);
    cr_assert_eq(json_array_size(records), 3 + 4);
    assert_number(json_array_get(records, 2), "alloc_bytes", 2048);
    assert_number(json_array_get(records, 6), "alloc_bytes", 50);
}

static void assert_last_snapshot(const char *path, const char *state) {
    json_t *report = heaptag_json("report", path);
    assert_string(member(report, "process"), "state", state);
    assert_heap(report);
    assert_times(report, member(heaptag_json("read", path, "--since", "0"), "records"));
    assert_no_limit(report, "trace_damaged");
    assert_no_limit(report, "stacks_damaged");
    assert_no_limit(report, "rows_missing");
}

static void assert_history(const char *path) {
    assert_number(member(heaptag_json("report", path, "--at", "1"), "heap"), "live_bytes", IMAGES);
    json_t *diff = heaptag_json("diff", path, "--from", "1");
    assert_number(row(diff, "tags", "cache"), "live_bytes", CACHE);
    cr_assert_null(find_row(diff, "tags", "images"));
}

Test(released, every_trace_and_ledger_of_format_1_gives_its_known_figures) {
    assert_succeeded(run("cp", "-R", project_path("tests/formats/1"), "1"));
    struct paths traces = find_paths("1/*.jsonl"), archives = find_paths("1/*.tar.gz");
    cr_assert(traces.count && archives.count);
    /* answers.c reads the one folder. */
    cr_assert_eq(traces.count + archives.count + 1, find_paths("1/*").count, "a file goes unread");
    for (size_t i = 0; i < traces.count; i++) {
        assert_last_snapshot(traces.path[i], "exited");
        assert_history(traces.path[i]);
    }
    for (size_t i = 0; i < archives.count; i++) {
        assert_succeeded(run("tar", "--no-same-owner", "-xf", archives.path[i]));
        assert_last_snapshot("killed", "died");
        assert_history("killed");
        cr_assert(remove(only_path("killed/*.jsonl")) == 0);
        assert_last_snapshot(only_path("killed/*.live"), "died");
        assert_succeeded(run("rm", "-r", "killed"));
    }
}

Test(released, a_ledger_gives_what_explains_its_records_from_either_form_of_slot) {
    const char *archives[] = {"tests/formats/1/0.2.0-details-killed.tar.gz",
                              "tests/formats/1/0.2.0-packed-killed.tar.gz"};
    for (size_t i = 0; i < 2; i++) {
        assert_succeeded(run("tar", "--no-same-owner", "-xf", project_path(archives[i])));
        json_t *records = member(heaptag_json("read", "killed", "--since", "0"), "records");
        json_t *request = json_array_get(records, 6);
        assert_number(json_array_get(member(request, "sites"), 0), "alloc_bytes", 50);
        assert_number(row(request, "spans", "checkout"), "alloc_bytes", 50);
        assert_number(row(request, "operations", "write"), "bytes", 10);
        assert_number(request, "elapsed_us", column_sum(request, "split", "wall_us"));
        assert_succeeded(run("rm", "-r", "killed"));
    }
}

Test(released, a_ledger_gives_the_whole_lists_of_a_long_record) {
    struct paths archives = find_paths(project_path("tests/formats/long/*.tar.gz"));
    cr_assert_geq(archives.count, 2);
    for (size_t i = 0; i < archives.count; i++) {
        assert_succeeded(run("tar", "--no-same-owner", "-xf", archives.path[i]));
        json_t *records = member(heaptag_json("read", "killed", "--since", "0"), "records");
        json_t *request = json_array_get(records, 1);
        cr_assert_eq(json_array_size(member(request, "operations")), 40);
        cr_assert_eq(column_sum(request, "operations", "bytes"), 40 * 41 / 2);
        cr_assert_eq(column_sum(request, "sites", "alloc_bytes"), 40 * 100);
        assert_succeeded(run("rm", "-r", "killed"));
    }
}
