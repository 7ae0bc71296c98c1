/* Calls that were counted but not timed have no time in any answer, rather than a time of 0. */
#include <signal.h>

#include "tests/e2e/answers/check.h"

#define LOOK_UPS fixture("answers/look_ups")

TestSuite(untimed, .timeout = 120);

Test(untimed, calls_have_null_times_and_pass_no_budget) {
    const char *run = shop_into("run", "--rule", "request only", LOOK_UPS, "only");
    json_t *report = heaptag_json("report", run), *entry = row(report, "entries", "dlsym");
    assert_number(entry, "untimed", 3);
    const char *keys[] = {"total_ns", "self_ns", "worst_ns", "p50_ns", "p99_ns"};
    for (size_t i = 0; i < 5; i++) cr_assert(json_is_null(member(entry, keys[i])), "%s", keys[i]);
    cr_assert(
        json_is_null(member(row(member(report, "hostcalls"), "scopes", "dlsym"), "total_ns")));
    json_t *record = json_array_get(member(heaptag_json("read", run), "records"), 0);
    cr_assert(json_is_null(member(json_array_get(member(record, "operations"), 0), "wall_us")));
    cr_assert(json_is_null(member(json_array_get(member(record, "hostcalls"), 0), "wall_us")));

    assert_contains(exported("csv", run, "--by", "entry"), ",3,,,,,,0,0,\"module\"");
    write_file("metrics", exported("prometheus", run));
    assert_succeeded(run("grep", "entry_calls_total.*dlsym", "metrics"));
    assert_status(run("grep", "seconds.*dlsym", "metrics"), 1);
    assert_contains(check(2, run, "--entry-total", "dlsym=1s"), "3 calls of it could not be timed");
}

Test(untimed, among_timed_calls_they_make_the_time_a_lower_bound) {
    const char *run = shop_into("run", LOOK_UPS, "forked");
    for (int pruned = 0; pruned < 2; pruned++) {
        json_t *report = heaptag_json("report", run);
        json_t *all = pruned ? report : member(report, "merged");
        json_t *entry = row(all, "entries", "dlsym");
        assert_number(entry, "count", 7);
        assert_number(entry, "untimed", 6);
        cr_assert_gt(number_at(entry, "total_ns"), 0);
        cr_assert_gt(number_at(entry, "p99_ns"), 0);
        assert_no_limit(all, "percentiles_unknown");
        check(2, run, "--entry-total", "dlsym=100s");
        check(1, run, "--entry-total", "dlsym=0ns");
        assert_succeeded(run_heaptag("prune", run, "--keep", "0"));
    }
}

/* A process that gave Redis 5 commands, of which 2 are in the histogram. */
static const char *write_client(int pid, int bytes) {
    const char *calls = text("'class':'redis','count':5,'total_ns':3000000,'bytes':%d", bytes);
    const char *lines =
        text("{'kind':'header','format':1,'program':'app','pid':%d,'run':'r'}\n"
             "{'kind':'timing','seq':1,'entries':[{'kind':'hostcall','name':'command',%s,"
             "'self_ns':3000000,'worst_ns':2000000,'p50_ns':1000000,'p99_ns':2000000,"
             "'histogram':[200,1,16,1]}],"
             "'hostcalls':{'classes':[{%s}],'scopes':[{'name':'command',%s}]}}\n"
             "{'kind':'snapshot','seq':1,'reason':'exit','live_bytes':0,'allocs':1}\n",
             pid, calls, calls, calls);
    assert_succeeded(run("mkdir", "-p", "run"));
    write_trace(text("run/app.%d.jsonl", pid), lines);
    return "run";
}

Test(untimed, every_output_says_that_a_time_is_of_only_some_calls) {
    const char *run = write_client(1, 0);
    const char *shown = output_of(run_heaptag("report", run, "--by", "entry"));
    assert_contains(shown, "hostcalls: redis >=3.0 ms (5)");
    assert_contains(shown, " >=3.0 ms    >=2.0 ms      2.0 ms ");
    assert_contains(shown, "command (redis, 3 untimed)");
    assert_contains(exported("csv", run, "--by", "entry"), ",\"redis\",3\r\n");
    assert_contains(exported("prometheus", run),
                    "\nheaptag_entry_untimed_calls{program=\"app\",kind=\"hostcall\",name="
                    "\"command\",class=\"redis\"} 3\n");
    assert_contains(check(2, run, "--entry-total", "command=1s"), "3 calls of it could not be");
    check(1, run, "--entry-total", "command=1ms");
    check(2, run, "--entry-p99", "command=1us");

    write_client(2, 0);
    json_t *answers[] = {heaptag_json("report", run), heaptag_json("diff", run),
                         mcp_answer("summary", "\"trace\":\"run\"")};
    for (size_t i = 0; i < 3; i++) {
        json_t *all = member(answers[i], "merged"), *entry = row(all, "entries", "command");
        assert_number(entry, "untimed", 6);
        cr_assert(json_is_true(member(entry, "partial")));
        cr_assert(json_is_true(
            member(json_array_get(member(member(all, "hostcalls"), "classes"), 0), "partial")));
    }
}

Test(untimed, commands_that_shared_a_write_have_all_their_time) {
    const char *run = write_client(1, 100);
    const char *shown = output_of(run_heaptag("report", run, "--by", "entry"));
    assert_contains(shown, "command (redis)");
    cr_assert(!contains(shown, ">="));
    edge(run, "--entry-total", "command=3ms", "command=2999us");
}

Test(untimed, top_marks_a_cost_of_only_some_calls) {
    struct process process = start_with(.argv = LIST(LOOK_UPS, "serve_mixed"), .preload = true);
    wait_for_output(process, "ready");
    const char *shown;
    wait_until(contains(shown = output_of(run_heaptag("top", text("%d", process.pid), "--once",
                                                      "--interval", "10ms", "--by", "entry")),
                        ">="));
    assert_contains(shown, "module, partly timed");
    stop(process, SIGKILL);
}

Test(untimed, top_gives_them_no_cost) {
    struct process process = start_with(.argv = LIST(LOOK_UPS, "serve"), .preload = true);
    wait_for_output(process, "ready");
    assert_contains(output_of(run_heaptag("top", text("%d", process.pid), "--once", "--interval",
                                          "10ms", "--by", "entry")),
                    "   unknown    unknown ");
    stop(process, SIGKILL);
}
