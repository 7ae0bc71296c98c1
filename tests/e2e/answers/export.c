#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/e2e/answers/shop.h"

TestSuite(export, .timeout = 120);

static void assert_promtool_accepts(const char *metrics) {
    assert_succeeded(
        run_with(.argv = LIST(needs_program("promtool"), "check", "metrics"), .input = metrics));
}

Test(export, totals_of_sqlite_are_equal_to_the_byte) {
    assert_succeeded(run_preloaded(
        needs_program("sqlite3"),
        ":memory:", "create table t as select hex(randomblob(50)) from generate_series(1, 5000)"));
    json_t *heap = last_snapshot(load_only_trace());
    exported("pprof", "heaptag.out", "-o", "heap.pb.gz");
    cr_assert(memcmp(read_file("heap.pb.gz"), "\x1f\x8b", 2) == 0);
    const char *const *pairs =
        LIST("inuse_space", "live_bytes", "inuse_objects", "live_blocks", "alloc_space",
             "alloc_bytes", "alloc_objects", "allocs", "peak_space", "peak_bytes");
    for (; *pairs; pairs += 2)
        assert_number(heap, pairs[1], pprof_sum("heap.pb.gz", pairs[0], "-flat"));
    assert_number(heap, "peak_bytes",
                  last_column_sum(exported("folded", "heaptag.out", "--at", "peak")));
    assert_number(heap, "allocs",
                  last_column_sum(exported("folded", "heaptag.out", "--value", "allocs")));
    for (const char *const *by = LIST("tag", "thread", "site", "stack"); *by; by++)
        assert_number(heap, "alloc_bytes",
                      atoll(csv_query(exported("csv", "heaptag.out", "--by", *by),
                                      "select sum(alloc_bytes) from t")));
}

Test(export, a_folder_merges_with_its_labels) {
    const char *run = shop_into("run", SHOP, "family");
    exported("pprof", run, "-o", "all.pb.gz", "--label", "zone=north");
    cr_assert_eq(pprof_sum("all.pb.gz", "inuse_space", "-tagfocus=tag=cart"), 7000);
    cr_assert_eq(pprof_sum("all.pb.gz", "inuse_space", "-tagfocus=thread=postman"), 700);
    cr_assert_eq(pprof_sum("all.pb.gz", "inuse_space", "-focus=add_to_cart"), 7000);
    cr_assert_eq(pprof_sum("all.pb.gz", "inuse_space", "-tagignore=zone=north"), 0);
    assert_contains(exported("folded", run), ";main;family;add_to_cart 7000\n");
    assert_contains(exported("folded", run, run, "--by", "tag"), "add_to_cart 7000\n");
    assert_contains(exported("prometheus", run),
                    "heaptag_tag_live_bytes{program=\"shop\",tag=\"cart\"} 7000\n");
    cr_assert_str_eq(
        csv_query(exported("csv", run), "select tag, live_bytes from t where thread = 'postman'"),
        "mail|700\n");

    shop_into("run", SHOP, "family");
    assert_contains(run_heaptag("export", run, "--format", "folded").err,
                    "3 traces of earlier runs");
    assert_contains(exported("folded", run, "--all-runs"), "add_to_cart 14000\n");
}

Test(export, what_has_ended_is_not_live_beside_what_runs) {
    shop_into("heaptag.out", SHOP, "batch", "0");
    struct process shop = start_shop();
    const char *metrics = exported("prometheus", "heaptag.out", "--all-runs", "--label", "unit=a");
    assert_promtool_accepts(metrics);
    assert_contains(metrics,
                    "heaptag_tag_live_bytes{unit=\"a\",program=\"shop\",tag=\"image\"} 5242880\n");
    assert_contains(
        metrics,
        "heaptag_tag_allocated_bytes_total{unit=\"a\",program=\"shop\",tag=\"image\"} 5292880\n");
    assert_contains(metrics, "heaptag_entry_calls_total{unit=\"a\",program=\"shop\",kind="
                             "\"endpoint\",name=\"checkout\"}");
    stop_shop(shop);
}

Test(export, python_comes_with_its_arenas_and_the_hint) {
    assert_succeeded(run_preloaded(needs_program("python3"), "-S", "-c",
                                   "import os; x = [str(i) for i in range(300000)]; os._exit(0)"));
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "folded").err,
                    "--python objects");
    assert_contains(exported("prometheus", "heaptag.out"),
                    "heaptag_mapped_bytes{program=\"python3\",tag=");
}

Test(export, names_stay_text) {
    const char *run = shop_into("run", SHOP, "names");
    cr_assert_str_eq(
        csv_query(exported("csv", run), "select tag from t order by live_bytes + 0 limit 4"),
        "'=1+1\n' @SUM(A1)\na;'=2\nsay \"hi\", \\ then\\x0astop\n");
    assert_promtool_accepts(exported("prometheus", run));
    const char *folded = exported("folded", run, "--by", "tag");
    assert_contains(folded, "[a:=2];");
    cr_assert_eq(last_column_sum(folded), 1500);
    cr_assert_null(strchr(folded, '\033'));
    cr_assert_not_null(find_where(member(parse_json(exported("chrome", run)), "traceEvents"),
                                  "name", "tag say \"hi\", \\ then\nstop"));
}

Test(export, a_file_is_replaced_whole_or_not_at_all) {
    const char *run = shop_into("run", SHOP, "batch", "0");
    struct stat before;
    struct stat after;
    cr_assert(stat(write_file("heap.prom", "old\n"), &before) == 0);
    assert_status(
        run_heaptag("export", run, "absent.jsonl", "--format", "prometheus", "-o", "heap.prom"), 2);
    cr_assert_str_eq(read_file("heap.prom"), "old\n");
    exported("prometheus", run, "-o", "heap.prom");
    cr_assert(stat(only_path("heap.prom*"), &after) == 0);
    cr_assert(before.st_ino != after.st_ino && before.st_mode == after.st_mode);
    assert_status(run_heaptag("export", run, "--format", "csv", "-o", only_path("run/*.jsonl")), 2);
    assert_contains(run_heaptag("export", run, "--format", "csv", "-o", "/dev/full").err,
                    "No space");
    assert_contains(run_heaptag("export", run, "--format", "pprof", "--by", "tag").err,
                    "no use for --by");
}

Test(export, times_keep_their_units) {
    const char *trace = timed_trace("game.7.jsonl", "wall", 8000000);
    const char *metrics = exported("prometheus", trace);
    assert_promtool_accepts(metrics);
    assert_contains(metrics, "heaptag_frame_p99_seconds{program=\"game\"} 0.008000\n");
    assert_contains(metrics, "name=\"login\",clock=\"wall\"} 0.008000000\n");
    cr_assert_str_eq(csv_query(exported("csv", trace, "--by", "entry"),
                               "select unit, total from t where name = 'login'"),
                     "ns|8000000\n");
}

Test(export, chrome_slices_nest_on_every_track) {
    json_t *events = member(parse_json(exported("chrome", timed_trace("game.7.jsonl", "wall", 1))),
                            "traceEvents");
    size_t slices = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *a = json_array_get(events, i);
        if (!json_object_get(a, "dur")) continue;
        slices++;
        json_int_t end = number_at(a, "ts") + number_at(a, "dur");
        for (size_t j = 0; j < json_array_size(events); j++) {
            json_t *b = json_array_get(events, j);
            if (!json_object_get(b, "dur") || number_at(a, "tid") != number_at(b, "tid")) continue;
            json_int_t start = number_at(b, "ts");
            cr_assert(start <= number_at(a, "ts") || start >= end ||
                          start + number_at(b, "dur") <= end,
                      "%s crosses %s", string_at(b, "name"), string_at(a, "name"));
        }
    }
    cr_assert_eq(slices, 9, "three frames, two requests, three spans and a hostcall");
    assert_number(find_where(events, "name", "read"), "ts", 1020600);
    assert_number(find_where(events, "name", "draw"), "dur", 500);
    assert_number(find_where(events, "name", "put"), "dur", 900);
    cr_assert_not_null(find_where(events, "name", "snapshot 1: exit"));
}
