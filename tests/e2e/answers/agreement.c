/* Every output gives the same figures for one process: tests/fixtures/answers/rich.c, which is idle
 * by the time that they are asked for. So it does for a pool. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/service/pool.h"

TestSuite(agreement, .timeout = 300);

struct tag {
    const char *name, *function, *shown;
    long long live_bytes, allocs;
};

static const struct tag tags[] = {{"image", "load_image", "3.0 MB", 3 << 20, 3},
                                  {"mail", "read_mail", "14.0 KB", 14 << 10, 2},
                                  {"cart", "add_to_cart", "5.0 KB", 5 << 10, 5}};

#define each_tag(tag) \
    for (const struct tag *tag = tags; tag < tags + sizeof tags / sizeof *tags; tag++)

enum { LIBC_OPENS = 7, OWN_OPENS = 2, REQUESTS = 5, FRAMES = 4 };

/* The first line that has both parts. */
static const char *line_with(const char *lines, const char *one, const char *other) {
    for (char *rest = keep_for_test(strdup(lines)), *line; (line = strsep(&rest, "\n"));)
        if (contains(line, one) && contains(line, other)) return line;
    cr_assert_fail("no line with `%s` and `%s` in:\n%.4000s", one, other, lines);
    return NULL;
}

static long long last_number(const char *line) {
    return atoll(strrchr(line, ' '));
}

static long long calls_of_open(json_t *answer, const char *class) {
    json_t *entries = member(answer, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (strcmp(string_at(entry, "name"), "open") == 0 &&
            strcmp(string_at(entry, "class"), class) == 0)
            return number_at(entry, "count");
    }
    return -1;
}

/* `report --json`, MCP's `summary` and the page's `report` have one form. */
static void assert_summary(json_t *summary, json_t *heap) {
    cr_assert(json_equal(member(summary, "heap"), heap));
    each_tag(tag) assert_tag_holds(summary, tag->name, tag->allocs, tag->live_bytes);
    cr_assert_eq(calls_of_open(summary, "file"), LIBC_OPENS);
    cr_assert_eq(calls_of_open(summary, "other"), OWN_OPENS);
    assert_number(member(summary, "requests"), "count", REQUESTS);
    assert_number(member(summary, "frames"), "count", FRAMES);
    assert_limit(summary, "name_cut");
    assert_limit(summary, "peak_error");
}

static void assert_text(const char *pid) {
    const char *report = output_of(run_heaptag("report", pid, "--top", "all"));
    const char *diff = output_of(run_heaptag("diff", pid, "--top", "all"));
    const char *top =
        output_of(run_heaptag("top", pid, "--once", "--interval", "10ms", "--top", "all"));
    for (const char *const *out = LIST(report, diff, top); *out; out++) {
        each_tag(tag) {
            line_with(*out, tag->shown, text("  %s", tag->name));
            line_with(*out, tag->shown, tag->function);
        }
        assert_contains(*out, "[name_cut]");
        assert_contains(*out, " KB [peak_error]");
    }
    line_with(report, text(" %d ", LIBC_OPENS), "open (file");
    line_with(report, text(" %d ", OWN_OPENS), "open (other");
    assert_contains(report, text("perf: %d requests", REQUESTS));
    assert_contains(top, text("requests %d (0/s)", REQUESTS));
    /* An idle process has no rates, unless one `open` is taken for the other. */
    for (const char *const *class = LIST("file", "other"); *class; class ++) {
        const char *line = line_with(top, "open", text("hostcall, %s", *class));
        assert_contains(line, "      0 ns ");
        assert_contains(line, "          0  open");
    }
}

static long long integer_in(json_t *columns, const char *key, size_t index) {
    return json_integer_value(json_array_get(member(columns, key), index));
}

static void assert_page(const char *pid, json_t *heap) {
    const char *start =
        strstr(output_of(run_heaptag("report", pid, "--html", "-")), "{\"heap\":{\"");
    cr_assert_not_null(start);
    json_t *data = parse_json(text("%.*s", (int)(strstr(start, "</script>") - start), start));
    assert_summary(member(data, "report"), heap);
    json_t *changes = member(member(data, "heap"), "changes"),
           *shares = member(member(data, "heap"), "shares");
    json_t *names = member(member(data, "heap"), "names");
    each_tag(tag) {
        long long of_tag = 0, of_site = 0;
        for (size_t i = 0; i < json_array_size(member(changes, "share")); i++) {
            size_t share = (size_t)integer_in(changes, "share", i);
            json_t *name =
                json_array_get(member(names, "tags"), (size_t)integer_in(shares, "tag", share));
            json_t *site =
                json_array_get(member(names, "sites"), (size_t)integer_in(shares, "site", share));
            if (strcmp(json_string_value(name), tag->name) == 0)
                of_tag += integer_in(changes, "bytes", i);
            if (strcmp(string_at(site, "function"), tag->function) == 0)
                of_site += integer_in(changes, "bytes", i);
        }
        cr_assert(of_tag == tag->live_bytes && of_site == tag->live_bytes, "%s", tag->name);
    }
}

static void assert_chrome(const char *pid) {
    json_t *chrome = parse_json(exported("chrome", pid));
    assert_limit(member(chrome, "otherData"), "name_cut");
    json_t *events = member(chrome, "traceEvents");
    long long requests = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        requests += strcmp(string_at(json_array_get(events, i), "name"), "order") == 0;
    cr_assert_eq(requests, REQUESTS);
    each_tag(tag) {
        json_t *last = NULL;
        for (size_t i = 0; i < json_array_size(events); i++)
            if (strcmp(string_at(json_array_get(events, i), "name"), text("tag %s", tag->name)) ==
                0)
                last = json_array_get(events, i);
        assert_number(member(last, "args"), "bytes", tag->live_bytes);
    }
}

static void assert_exports(const char *pid, json_t *heap) {
    for (const char *const *format = LIST("pprof", "folded", "csv"); *format; format++) {
        const char *limits = run_heaptag("export", pid, "--format", *format, "-o", "any").err;
        assert_contains(limits, "[name_cut]");
        assert_contains(limits, "[peak_error]");
    }
    exported("pprof", pid, "-o", "heap.pb.gz");
    const char *folded = exported("folded", pid, "--by", "tag");
    const char *metrics = exported("prometheus", pid);
    const char *csv = exported("csv", pid);
    assert_number(heap, "live_bytes", pprof_sum("heap.pb.gz", "inuse_space", "-flat"));
    assert_number(heap, "live_bytes", last_column_sum(folded));
    assert_number(heap, "peak_bytes",
                  last_number(line_with(metrics, "heaptag_heap_peak_bytes{", "")));
    assert_number(heap, "peak_bytes", atoll(csv_query(csv, "select sum(at_peak_bytes) from t")));
    each_tag(tag) {
        cr_assert_eq(pprof_sum("heap.pb.gz", "inuse_space", text("-tagfocus=tag=%s", tag->name)),
                     tag->live_bytes);
        cr_assert_eq(last_number(line_with(folded, text("[%s];", tag->name), tag->function)),
                     tag->live_bytes);
        cr_assert_eq(last_number(line_with(metrics, "heaptag_tag_live_bytes{",
                                           text("tag=\"%s\"", tag->name))),
                     tag->live_bytes);
        cr_assert_str_eq(
            csv_query(csv, text("select function, live_bytes, allocs from t where tag = '%s'",
                                tag->name)),
            text("%s|%lld|%lld\n", tag->function, tag->live_bytes, tag->allocs));
    }
    const char *calls = "heaptag_entry_calls_total{";
    cr_assert_eq(last_number(line_with(metrics, calls, "\"open\",class=\"file\"")), LIBC_OPENS);
    cr_assert_eq(last_number(line_with(metrics, calls, "\"open\",class=\"other\"")), OWN_OPENS);
    cr_assert_eq(last_number(line_with(metrics, "heaptag_requests_total{", "")), REQUESTS);
    line_with(metrics, "heaptag_limit{", "name_cut");
    line_with(metrics, "heaptag_limit{", "peak_error");
    cr_assert_str_eq(csv_query(exported("csv", pid, "--by", "entry"),
                               "select class, count from t where name = 'open' order by class"),
                     text("file|%d\nother|%d\n", LIBC_OPENS, OWN_OPENS));
    assert_chrome(pid);
}

static json_t *judged(const char *pid, const char *flag, const char *budget) {
    json_t *check = heaptag_json("check", pid, flag, budget);
    assert_limit(check, "name_cut");
    return json_array_get(member(check, "budgets"), 0);
}

static void assert_check(const char *pid, json_t *report) {
    assert_number(judged(pid, "--peak", "1g"), "value",
                  number_at(member(report, "heap"), "peak_bytes"));
    each_tag(tag)
        assert_number(judged(pid, "--live", text("%s=1g", tag->name)), "value", tag->live_bytes);
    assert_number(judged(pid, "--request-p99", "1000s"), "value",
                  1000 * number_at(member(report, "requests"), "p99_us"));
    assert_number(judged(pid, "--entry-total", "hostcall:file/open=1000s"), "value",
                  number_at(row(report, "entries", "open"), "total_ns"));
    struct outcome ambiguous = run_heaptag("check", pid, "--entry", "hostcall:open=1s");
    assert_status(ambiguous, 2);
    assert_contains(ambiguous.err, "write hostcall:file/open or hostcall:other/open");
}

static void assert_mcp(const char *pid, json_t *heap) {
    assert_summary(mcp_answer("summary", text("\"pid\":%s,\"top\":50", pid)), heap);
    json_t *diff = mcp_answer("diff", text("\"pid\":%s", pid));
    each_tag(tag) {
        json_t *sites = mcp_answer("sites", text("\"pid\":%s,\"tag\":\"%s\"", pid, tag->name));
        assert_number(member(sites, "total"), "live_bytes", tag->live_bytes);
        assert_number(row(sites, "sites", tag->function), "allocs", tag->allocs);
        assert_number(row(diff, "tags", tag->name), "live_bytes", tag->live_bytes);
        assert_limit(sites, "peak_error");
    }
    json_t *perf = mcp_answer("perf", text("\"pid\":%s", pid)), *read = heaptag_json("read", pid);
    cr_assert_eq(json_array_size(member(read, "records")), REQUESTS + FRAMES);
    cr_assert(json_equal(member(perf, "records"), member(read, "records")));
    cr_assert(json_equal(member(perf, "limits"), member(read, "limits")));
    assert_limit(read, "name_cut");
}

Test(agreement, every_output_gives_the_same_figures_and_limits) {
    struct process rich =
        start_with(.argv = LIST(fixture("answers/rich"), "idle"), .preload = true, .seconds = 300);
    wait_for_output(rich, "ready");
    const char *pid = text("%d", rich.pid);
    json_t *report = heaptag_json("report", pid), *heap = member(report, "heap");
    assert_summary(report, heap);
    each_tag(tag) assert_number(row(report, "sites", tag->function), "live_bytes", tag->live_bytes);
    assert_text(pid);
    assert_exports(pid, heap);
    assert_check(pid, report);
    assert_mcp(pid, heap);
    needs(file_exists(project_path("build/page/libraries")), "the chart libraries from npm");
    assert_page(pid, heap);
    stop(rich, SIGKILL);
}

Test(agreement, every_output_gives_a_pool_the_same_live_bytes_and_its_killed_workers_limit) {
    enum { LIVE = (4 + 2 + 3) * MB };
    struct process master = start_pool("fff122333k");
    const char *folder = "heaptag.out";
    json_t *answers[] = {merged_of("report", folder), merged_of("diff", folder),
                         member(mcp_answer("summary", ""), "merged")};
    for (size_t i = 0; i < 3; i++) {
        assert_number(member(answers[i], "heap"), "live_bytes", LIVE);
        assert_number(row(answers[i], "sites", "leak"), "left_bytes", MB);
        assert_limit(answers[i], "abnormal_exit");
    }
    assert_limit(mcp_answer("processes", ""), "abnormal_exit");
    assert_contains(heaptag_text("report", folder, "--by", "process"), "[abnormal_exit]");
    assert_contains(heaptag_text("report", folder), " 9.0 MB live now");
    assert_contains(heaptag_text("top", folder, "--once", "--interval", "10ms"), "\nheap 9.0 MB ");
    exported("pprof", folder, "-o", "heap.pb.gz");
    cr_assert_eq(pprof_sum("heap.pb.gz", "inuse_space", "-flat"), LIVE);
    cr_assert_eq(last_column_sum(exported("folded", folder)), LIVE);
    cr_assert_eq(atoll(csv_query(exported("csv", folder), "select sum(live_bytes) from t")), LIVE);
    const char *metrics = exported("prometheus", folder);
    cr_assert_eq(last_number(line_with(metrics, "heaptag_heap_live_bytes{", "")), LIVE);
    line_with(metrics, "heaptag_limit{", "abnormal_exit");
    cr_assert_not(contains(metrics, "hook_never_fired"));
    stop_pool(master);
}
