/* The order and the size of the text report. */
#include <signal.h>
#include <string.h>

#include "tests/e2e/service/pool.h"

TestSuite(text_report, .timeout = 120);

static const char *first_site(const char *column) {
    const char *report = heaptag_text("report", "heaptag.out", "--by", "site", "--sort", column);
    const char *line = strstr(report, "call site\n");
    cr_assert_not_null(line, "%s", report);
    line += strlen("call site\n");
    return text("%.*s", (int)strcspn(line, "\n"), line);
}

Test(text_report, rows_follow_the_chosen_column_and_the_text_names_it) {
    struct process master = start_pool("ff11122x");
    assert_contains(heaptag_text("report", "heaptag.out"), "\nranked by live bytes");
    assert_contains(first_site("live"), "  preload  ");
    assert_contains(first_site("left"), "  leak  ");
    assert_contains(first_site("allocated"), "5.0 MB  leak  ");
    assert_contains(first_site("temporary"), " 2  work  ");
    assert_contains(first_site("name"), "  leak  ");
    assert_contains(heaptag_text("report", "heaptag.out", "--sort", "allocations"),
                    "\nranked by allocations\n");
    const char *entries = heaptag_text("report", "heaptag.out", "--by", "entry", "--sort", "name");
    cr_assert_lt(strstr(entries, "  fork ("), strstr(entries, "  write ("), "%s", entries);
    assert_refused(run_heaptag("report", "heaptag.out", "--sort", "p99"), "--sort takes live,");
    stop_pool(master);
}

static size_t count_lines(const char *whole) {
    size_t count = 0;
    for (; *whole; whole++) count += *whole == '\n';
    return count;
}

Test(text_report, a_process_with_every_kind_of_table_fits_forty_lines_or_its_terminal) {
    struct process rich =
        start_with(.argv = LIST(fixture("answers/rich"), "idle"), .preload = true);
    wait_for_output(rich, "ready");
    stop(rich, SIGKILL);
    const char *report = heaptag_text("report", "heaptag.out");
    cr_assert_leq(count_lines(report), 40, "%s", report);
    assert_contains(report, "  call site\n");
    /* `script` gives it a terminal, whose size `stty` sets. */
    const char *small = output_of(
        run(needs_program("script"), "-qec",
            text("stty rows 24 cols 200; '%s' report heaptag.out", project_path("build/heaptag")),
            "/dev/null"));
    cr_assert_lt(count_lines(small), 24, "%s", small);
    assert_contains(small, "call site");
    cr_assert_gt(count_lines(heaptag_text("report", "heaptag.out", "--top", "5")), 40);
}

Test(text_report, what_a_name_holds_is_divided_among_all_the_requests_that_it_came_of) {
    const char *lines = "{\"kind\":\"header\",\"format\":1,\"program\":\"shop\",\"pid\":7}\n";
    for (int seq = 1; seq <= 2; seq++)
        lines = text("%s{\"kind\":\"timing\",\"seq\":%d,\"requests\":{\"count\":%d,\"names\":["
                     "{\"name\":\"cart\",\"count\":%d,\"running_us\":9,\"live_bytes\":%d},"
                     "{\"name\":\"home\",\"count\":%d,\"running_us\":9,\"live_bytes\":0}]}}\n"
                     "{\"kind\":\"snapshot\",\"seq\":%d,\"reason\":\"%s\",\"live_bytes\":0}\n",
                     lines, seq, 20 * seq, 10 * seq, 10240 * seq, 10 * seq, seq,
                     seq == 1 ? "signal" : "exit");
    write_file("shop.jsonl", lines);
    assert_contains(heaptag_text("diff", "shop.jsonl", "--from", "1", "--to", "2"),
                    " most (20.0 KB, 1.0 KB a request)");
}
