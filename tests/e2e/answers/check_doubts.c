/* Doubts that are about particular calls or amounts. limits/table.c has those that a limit's row
 * settles alone. */
#include "tests/e2e/answers/check.h"

TestSuite(check_doubts, .timeout = 120);

static const char *exit_inside(int quick, int open) {
    const char *folder = text("run.%d.%d", quick, open);
    assert_succeeded(run_with(.argv = LIST(GATES, "exit_inside"), .preload = true,
                              .settings = LIST(text("HEAPTAG_OUT=%s", folder),
                                               text("QUICK=%d", quick), text("OPEN=%d", open))));
    return folder;
}

Test(check_doubts, calls_open_at_exit_stop_a_pass_unless_they_are_under_one_in_a_hundred) {
    assert_contains(check(2, exit_inside(299, 3), "--request-p99", "100s"),
                    "3 requests were still");
    check(0, exit_inside(300, 3), "--request-p99", "100s", "--entry", "get=100s");
    const char *few = exit_inside(5, 0);
    assert_contains(check(2, few, "--entry", "get=100s"), "get: some scopes were still open");
    check(0, few, "--entry", "closed=100s", "--request-p99", "100s", "--peak", "1g");
}

Test(check_doubts, an_abandoned_phase_stops_only_its_own_gates) {
    const char *run = shop_into("run", "--rule", "phase parse", GATES, "abandoned_phase");
    assert_contains(check(2, run, "--request-p99", "parse=100s"), "never left");
    assert_contains(check(2, run, "--entry", "parse=100s"), "never left");
    check(0, run, "--request-p99", "100s");
}

static const char *with_lines(const char *lines) {
    return write_trace("game.jsonl",
                       text("%s%s", read_file(timed_trace("game.jsonl", "wall", 4000)), lines));
}

static const char *with_refusal_of(const char *function) {
    return with_lines(
        text("{'kind':'rules','rows':['request handle_*','endpoint log*']}\n"
             "{'kind':'snapshot','seq':2,'reason':'exit','live_bytes':0,'hooks':[{'name':"
             "'%s','refused':'short'}],'limits':[{'code':'hook_refused','text':'no'}]}\n",
             function));
}

Test(check_doubts, a_refused_hook_stops_just_the_gates_that_it_would_have_fed) {
    check(2, with_refusal_of("handle_put"), "--request-p99", "1s");
    check(0, "game.jsonl", "--entry", "login=1s", "--frame-p99", "1s");
    check(2, with_refusal_of("login"), "--entry", "login=1s");
    check(0, with_refusal_of("logout"), "--entry", "login=1s", "--request-p99", "1s");
}

Test(check_doubts, a_hostcall_that_was_not_timed_or_never_returned_stops_its_gate) {
    const char *trace = with_lines(
        "{'kind':'timing','seq':2,'entries':[{'kind':'hostcall','class':'module','name':'dlopen',"
        "'count':1},{'kind':'hostcall','class':'file','name':'open','count':1},{'kind':'hostcall',"
        "'class':'file','name':'read','count':1,'abandoned':2}],"
        "'module_loads':[{'when':'startup','outcome':'untimed','count':1}]}\n"
        "{'kind':'snapshot','seq':2,'reason':'exit','live_bytes':0}\n");
    assert_contains(check(2, trace, "--entry-total", "dlopen=10ms"), "could not be timed");
    assert_contains(check(2, trace, "--entry-total", "read=10ms"), "2 calls of it never returned");
    check(0, trace, "--entry-total", "open=10ms");
    assert_limit(heaptag_json("report", trace), "dlopen_untimed");
}

Test(check_doubts, a_tags_peak_is_no_less_than_one_of_its_blocks) {
    const char *run = shop_into("run", GATES, "brief_peaks");
    assert_contains(edge(run, "--peak", "buffer=30000", "buffer=29999"), "keep_tagged");
}

Test(check_doubts, a_peak_under_fresh_rules_passes_only_if_it_cannot_have_been_over) {
    const char *rules = write_file("my.rules", "tag sorter function sort_rows\n");
    const char *run = shop_into("run", "--interval", "100s", GATES, "brief_peaks");
    assert_contains(check(2, run, "--rules", rules, "--peak", "sorter=39999"), "no timeline");
    check(0, run, "--rules", rules, "--peak", "sorter=40000");
    check(1, run, "--rules", rules, "--peak", "sorter=999");
}

Test(check_doubts, rules_that_change_no_tag_keep_the_timeline) {
    const char *rules = write_file("my.rules", "tag other function nothing\n");
    const char *run = shop_into("run", "--interval", "1ms", SHOP, "swell");
    assert_contains(check(1, run, "--rules", rules, "--peak", "mail=299999"), " s, budget");
    check(0, run, "--rules", rules, "--peak", "scratch=100000");
}

Test(check_doubts, a_tag_that_was_still_climbing_may_have_gone_a_step_higher) {
    const char *trace = with_lines(
        "{'kind':'timeline','time_us':[1000,2000,3000,4000],'tags':[{'name':'game','live_bytes':"
        "[100,200,300,0]}]}\n"
        "{'kind':'cells','seq':2,'rows':[[1,0,1,0,0,0,1000,1000,0,0,0,0]]}\n"
        "{'kind':'snapshot','seq':2,'reason':'exit','live_bytes':0,'peak_bytes':900,'allocs':1000,"
        "'alloc_bytes':1000,'tags':[{'name':'game','allocs':999,'alloc_bytes':999},"
        "{'name':'other','allocs':1,'alloc_bytes':1,'at_peak_bytes':900}]}\n");
    check(1, trace, "--peak", "game=299");
    assert_contains(check(2, trace, "--peak", "game=399"), "from 300 B to 400 B");
    check(0, trace, "--peak", "game=400");
}

Test(check_doubts, a_confined_program_passes_unless_it_had_children) {
    check(0, shop_into("alone", GATES, "confined"), "--peak", "1g");
    const char *family = shop_into("family", GATES, "confined_family");
    assert_contains(check(2, family, "--peak", "1g"), "a forked child has no profile");
    check(0, only_path("family/*.jsonl"), "--peak", "1g");
}

Test(check_doubts, a_sampled_run_fails_only_beyond_its_error) {
    const char *run = shop_into("run", "--stacks", "sampled", "--sample-bytes", "1k",
                                "--sample-seed", "1", "env", "QUICK=20000", GATES, "exit_inside");
    check(2, run, "--allocs", "churn=20000");
    check(1, run, "--allocs", "churn=10000");
    check(2, run, "--request-allocs", "1");
    check(1, run, "--request-allocs", "0.5");
    assert_contains(check(2, run, "--allocs", "churn=1000000"), "sampled");
}

Test(check_doubts, objects_in_pythons_arenas_do_not_pass_unseen) {
    const char *run = shop_into("run", needs_program("python3"), "-S", "-c",
                                "kept = None\nfor i in range(500000): kept = (kept, i)");
    assert_contains(check(2, run, "--peak", "20MB"), "Python's arenas");
    check(0, run, "--peak", "200MB");
    check(2, run, "--peak", "python3=20MB");
    check(0, run, "--peak", "python3=200MB");
    check(2, run, "--allocs", "100000");
}
