#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/answers/check.h"

TestSuite(check, .timeout = 120);

Test(check, heap_budgets_hold_to_the_byte_and_name_the_sites) {
    const char *run = shop_into("run", SHOP, "batch", "500");
    const char *peak = edge(run, "--peak", "1050000", "1049999");
    assert_contains(peak, "peak: 1,050,000 B, budget 1,049,999 B\n");
    assert_contains(peak, "976.6 KB  sort_orders  shop.c:");
    assert_contains(edge(run, "--live", "54500", "54499"), "48.8 KB  load_image");
    const char *cart = edge(run, "--live", "cart=4500", "cart=4499");
    assert_contains(cart, "3.9 KB  add_to_cart");
    cr_assert_not(contains(cart, "load_image"));
    const char *growth = edge(run, "--growth", "cart=3500", "cart=3499");
    assert_contains(growth, "from snapshot 1 to 2");
    assert_contains(growth, "+2.9 KB  add_to_cart");
    check(1, run, "--growth", "cart=3500", "--from", "0");
    check(0, run, "--live", "cart=1000", "--to", "1");
    assert_contains(edge(run, "--allocs", "cart=5", "cart=4"), "4 allocs  add_to_cart");
}

Test(check, a_tag_that_was_empty_at_the_peak_still_has_one) {
    assert_contains(edge(shop_into("run", SHOP, "batch", "0"), "--peak", "cart=4000", "cart=3999"),
                    "add_to_cart");
}

Test(check, a_peak_between_snapshots_is_found_in_the_timeline) {
    const char *run = shop_into("run", "--interval", "1ms", SHOP, "swell");
    assert_contains(edge(run, "--peak", "mail=300000", "mail=299999"),
                    "293.0 KB  read_mail  shop.c:25, allocated in all");
}

Test(check, a_baseline_is_matched_by_name_and_the_change_is_blamed) {
    cr_assert_eq(symlink(SHOP, text("%s/renamed", scratch())), 0);
    const char *before = shop_into("before", "./renamed", "batch", "0");
    const char *after = shop_into("after", SHOP, "batch", "400");
    check(0, after, "--baseline", before, "--live", "cart=+10%", "--peak", "+0");
    const char *out = check(1, after, "--baseline", before, "--live", "cart=+399");
    assert_contains(out, "+400 B  grow_cart");
    cr_assert_not(contains(out, "add_to_cart"));
    assert_contains(check(2, after, "--live", "+10%"), "needs --baseline");
    assert_contains(check(2, after, "--baseline", before, "--live", "1g"),
                    "no budget uses --baseline");
    assert_contains(check(2, after, "--baseline", "absent", "--live", "+1g"), "absent");
}

Test(check, what_cannot_be_measured_is_never_a_pass) {
    const char *run = shop_into("run", SHOP, "batch", "0");
    assert_contains(check(2, run, "--live", "crat=1g", "--peak", "1"),
                    "tagged `crat`; it has image, cart");
    assert_contains(check(2, run), "needs a budget");
    assert_contains(check(2, run, "--p99", "1s"), "no frames and no requests");
    assert_contains(check(2, run, "--request-allocs", "9"), "no requests");
    assert_contains(check(2, run, "--entry", "login=1s"), "no call of an entry point `login`");
    assert_contains(check(2, run, "--growth", "1g", "--from", "2", "--to", "1"), "two snapshots");
    assert_contains(check(2, shop_into("idle", SHOP), "--peak", "1g"), "the trace is empty");
    assert_contains(check(2, write_file("empty.jsonl", ""), "--peak", "1g"), "empty");

    const char *trace = only_path("run/*.jsonl");
    struct stat status;
    cr_assert(stat(trace, &status) == 0 && truncate(trace, status.st_size - 900) == 0);
    assert_contains(check(2, run, "--peak", "1g"), "the trace ");
}

Test(check, an_estimate_must_clear_its_error) {
    const char *run = shop_into("run", "--stacks", "sampled", SHOP, "batch", "100000000");
    assert_contains(check(0, run, "--live", "cart=200MB"), "about ");
    assert_contains(check(2, run, "--live", "cart=98MB"), "as an estimate");
    check(1, run, "--live", "cart=50MB");
}

Test(check, a_file_gives_each_verdict_with_its_line) {
    const char *run = shop_into("run", SHOP, "batch", "0");
    const char *file = write_file("ci.budget", "# shop\npeak 2 MiB\nlive cart=1k\n");
    assert_contains(check(1, run, "--budgets", file),
                    "live cart: 3.9 KB, budget 1.0 KB  [ci.budget:3]");
    json_t *answer = parse_json(check(1, run, "--budgets", file, "--json"));
    assert_string(answer, "verdict", "over");
    json_t *cart = row(answer, "budgets", "cart");
    assert_number(cart, "value", 4000);
    assert_number(cart, "budget", 1024);
    assert_number(row(cart, "causes", "add_to_cart"), "value", 4000);
}

Test(check, time_budgets_hold_to_the_nanosecond) {
    const char *trace = timed_trace("game.7.jsonl", "wall", 8000000);
    assert_contains(edge(trace, "--frame-p99", "8ms", "7.999ms"), "7.0 ms  ai  span in frame 7");
    edge(trace, "--frame-p99", "draw=0.6ms", "draw=599us");
    edge(trace, "--request-p99", "20us", "19us");
    edge(trace, "--frame-allocs", "2.5", "2.49");
    edge(trace, "--request-allocs", "3", "2");
    edge(trace, "--entry", "login=2ms", "endpoint:login=1999999ns");
    edge(trace, "--entry-p99", "login=3ms", "login=2.9ms");
    edge(trace, "--entry-total", "login=8ms", "login=7ms");
    assert_contains(check(2, trace, "--p99", "1s"), "use frame-p99 or request-p99");
    assert_contains(check(2, trace, "--entry", "ai=1s"), "span:ai or timer:ai");
    const char *faster = timed_trace("old.7.jsonl", "wall", 4000000);
    check(0, trace, "--baseline", faster, "--entry", "login=+100%");
    check(1, trace, "--baseline", faster, "--entry", "login=+99%");
}

Test(check, the_example_game_fails_by_the_names_of_its_faults) {
    const char *run = shop_into("run", project_path("build/examples/game"), "100");
    edge(run, "--growth", "particles=20000", "particles=19999");
    assert_contains(check(1, run, "--entry", "autosave=1ms"), "usleep  hostcall");
    assert_contains(check(1, run, "--p99", "1us"), " in frame ");
}

Test(check, costs_of_different_kinds_are_not_compared) {
    const char *counted = timed_trace("a.7.jsonl", "instructions", 8000000);
    const char *wall = timed_trace("b.7.jsonl", "wall", 8000000);
    edge(counted, "--entry", "login=2M instructions", "login=1,999,999 instructions");
    check(2, counted, "--entry", "login=1s");
    check(2, wall, "--entry", "login=9G instructions");
    check(2, wall, "--baseline", counted, "--entry", "login=+50%");
    check(2, wall, "--baseline", timed_trace("c.7.jsonl", "cpu", 8000000), "--entry", "login=+50%");
}

/* The loader's table for the new thread is allocated below `main`, under no pushed tag. */
Test(check, fresh_rules_give_the_tags_that_budgets_name) {
    const char *rules = write_file("my.rules", "tag setup function main\n");
    const char *ruled = shop_into("ruled", "--rules", rules, SHOP, "family");
    json_int_t bytes = number_at(row(heaptag_json("report", ruled), "tags", "setup"), "live_bytes");
    const char *figure = text("setup=%lld", bytes), *under = text("setup=%lld", bytes - 1);
    const char *plain = shop_into("plain", SHOP, "family");
    assert_contains(check(2, plain, "--live", figure), "nothing in the trace is tagged `setup`");
    check(0, plain, "--rules", rules, "--live", figure);
    assert_contains(check(1, plain, "--rules", rules, "--live", under), "family");
    check(0, plain, "--rules", rules, "--live", "cart=4000");
    check(0, plain, "--rules", rules, "--baseline", shop_into("before", SHOP, "family"), "--live",
          "setup=+0");
    assert_contains(check(2, plain, "--rules", write_file("bad.rules", "tag\n"), "--peak", "1g"),
                    "bad.rules: line 1");
}

Test(check, a_tag_from_a_function_rule_needs_whole_stacks_and_names) {
    const char *rules =
        write_file("my.rules", "tag setup function main\ntag loader library ld-*\n");
    const char *cut = shop_into("cut", "--stacks", "caller", SHOP, "family");
    assert_contains(check(2, cut, "--rules", rules, "--live", "loader=1g"),
                    "ends at its calling site");
    check(0, cut, "--rules", rules, "--live", "cart=1g");
    assert_succeeded(run("cp", SHOP, "copy"));
    assert_succeeded(run_preloaded("./copy", "family"));
    const char *nameless = "heaptag.out"; /* `run` would have sealed the names in */
    cr_assert(unlink("copy") == 0);
    assert_contains(check(2, nameless, "--rules", rules, "--live", "setup=1g"), "have no names");
}
