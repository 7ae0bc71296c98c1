/* Who holds what, what grew, what pins free memory, and where the answers appear. */
#include <string.h>

#include "tests/e2e/leaks/scans.h"

TestSuite(holders, .timeout = 120);

enum { LINK = 24, SHOP_LOST = 50 * 400 + 32 + 16 + 3000 };

Test(holders, a_structure_has_one_holder_and_what_is_shared_says_so) {
    json_t *scan = scan_at_exit(LIST(fixture("leaks/shop")), NULL);
    assert_number(holder(scan, "queue"), "bytes", 100 * (LINK + 500));
    assert_number(holder(scan, "carts"), "blocks", 2 * 1000 + 1);
    assert_number(holder(scan, "pins"), "bytes", 100 * 5000);
    json_t *sessions = holder(scan, "server+8");
    assert_number(sessions, "bytes", 100 * (LINK + 2000));
    assert_string(sessions, "field", "server.sessions");
    cr_assert_str_eq(path_of(sessions), "open_session() > make_payload(unsigned long)");
    assert_number(holder(scan, "server+16"), "bytes", 64);
    assert_number(holder(scan, "left_index, right_index (shared)"), "bytes", 70000);
    assert_parts_sum_to_the_heap(scan);
    const char *shown = run_heaptag("leaks", "heaptag.out").out;
    assert_contains(shown, "lost 22.5 KB in 53 blocks: parse_header() shop.cpp:");
    assert_contains(shown, "`pins` keeps 488.3 KB (pin(int))");
}

Test(holders, stale_pointers_into_a_shared_list_neither_split_it_nor_take_its_name) {
    json_t *scan = scan_at_exit(LIST(fixture("leaks/strays")), NULL);
    assert_number(holder(scan, "owner, partner and others (shared)"), "blocks", 1000);
}

Test(holders, the_blocks_that_pin_free_memory_are_named) {
    json_t *scan = scan_at_exit(LIST(fixture("leaks/shop")), NULL);
    json_t *first = json_array_get(member(scan, "pinned"), 0);
    assert_string(first, "function", "pin(int)");
    assert_between(first, "bytes", 99 * 100000, 100 * 100100);
    assert_between(scan, "trimmable_bytes", 99 * (100000 - 8192), 102 * 100000);
}

Test(holders, two_scans_tell_which_holder_grew) {
    struct process shop = start_until(LIST(fixture("leaks/shop"), "wait"), NULL, "round 1");
    json_t *first = heaptag_json("leaks", "heaptag.out", "--label", "before");
    for (int round = 2; round <= 3; round++) {
        kill(shop.pid, SIGUSR2);
        wait_for_output(shop, text("round %d", round));
        assert_contains(run_heaptag("leaks", "heaptag.out").out, "`carts` grew most");
    }
    stop(shop, SIGKILL);
    assert_number(member(heaptag_json("leaks", "heaptag.out"), "lost"), "change_bytes", 50 * 400);
    json_t *since = heaptag_json("leaks", "heaptag.out", "--from", "before");
    assert_number(member(since, "lost"), "change_bytes", 100 * 400);
    assert_number(holder(since, "queue"), "change_bytes", 0);
    assert_number(holder(since, "carts"), "change_bytes",
                  number_at(holder(since, "carts"), "bytes") -
                      number_at(holder(first, "carts"), "bytes"));
    cr_assert_eq(bytes_of(heaptag_json("leaks", "heaptag.out", "--to", "1"), "lost"), SHOP_LOST);
    assert_contains(run_heaptag("leaks", "heaptag.out", "--from", "0").err,
                    "no scan goes with snapshot 0");
}

Test(holders, a_holder_that_only_took_over_has_not_grown_and_nor_has_a_new_process) {
    struct process first = start_until(LIST(fixture("leaks/handover")), NULL, "ready");
    scan_now(first);
    kill(first.pid, SIGUSR2);
    wait_for_output(first, "handed over");
    assert_contains(run_heaptag("leaks", "heaptag.out").out, "`growing` grew most, by 1000 B");
    assert_number(holder(heaptag_json("leaks", "heaptag.out", "--stored"), "heir"), "moved_bytes",
                  100000);
    const char *run_id = string_at(member(heaptag_json("report", "heaptag.out"), "process"), "run");
    struct process second =
        start_until(LIST(fixture("leaks/handover")), text("HEAPTAG_RUN=%s", run_id), "ready");
    json_t *both = heaptag_json("leaks", "heaptag.out");
    stop(first, SIGKILL);
    stop(second, SIGKILL);
    cr_assert_eq(json_array_size(member(both, "processes")), 2);
    assert_number(member(both, "held"), "change_bytes", 0);
    assert_limit(both, "not_compared");
    assert_contains(run_heaptag("leaks", "heaptag.out").out, "scan of 1 of the 2 processes");
}

Test(holders, on_redis_a_large_key_is_told_from_the_slow_log) {
    const char *cli = needs_program("redis-cli");
    struct process redis = start_until(
        LIST(needs_program("redis-server"), "--port", "0", "--unixsocket", "redis.sock", "--save",
             "", "--slowlog-log-slower-than", "0", "--slowlog-max-len", "1000000"),
        NULL, "eady to accept");
    assert_succeeded(run(cli, "-s", "redis.sock", "eval",
                         "for i = 1, 30000 do redis.call('zadd', 'board', i, 'player:' .. i) end",
                         "0"));
    json_t *scan = scan_now(redis);
    stop(redis, SIGKILL);
    assert_between(member(scan, "lost"), "bytes", 0, 4096);
    json_t *log = json_array_get(member(scan, "holders"), 0),
           *key = json_array_get(member(scan, "holders"), 1);
    assert_contains(string_at(log, "root"), "server+");
    assert_contains(path_of(log), "slowlog");
    assert_contains(path_of(key), "zslInsert");
    cr_assert_geq(number_at(key, "blocks"), 2 * 30000);
}

Test(holders, with_pythons_objects_the_chain_is_of_python_lines) {
    needs(file_exists("/usr/bin/python3"), "python3");
    write_file("app.py", "import time\n"
                         "cache = {}\n"
                         "def describe(i): return str(i) * 100\n"
                         "def remember(i): cache[i] = [describe(i)]\n"
                         "for i in range(10000): remember(i)\n"
                         "print('ready', flush=True); time.sleep(600)\n");
    struct process python =
        start_until(LIST("/usr/bin/python3", "-S", "app.py"), "HEAPTAG_PYTHON=objects", "ready");
    json_t *scan = scan_now(python);
    stop(python, SIGKILL);
    assert_between(member(scan, "lost"), "bytes", 0, 4096);
    assert_contains(path_of(holder(scan, "Python (describe app.py:3)")), "remember > describe");
    assert_parts_sum_to_the_heap(scan);
}

Test(holders, pythons_database_is_held_by_its_line_and_not_in_doubt) {
    needs(file_exists("/usr/bin/python3"), "python3");
    write_file("app.py", "import os, signal, sqlite3\n"
                         "base = sqlite3.connect(':memory:')\n"
                         "if os.fork(): os.wait()\n"
                         "base.execute('create table t as select zeroblob(2000000)')\n"
                         "print('ready', flush=True); signal.pause()\n");
    for (const char *const *mode = LIST("objects", "frames"); *mode; mode++) {
        struct process python = start_until(LIST("/usr/bin/python3", "-S", "app.py"),
                                            text("HEAPTAG_PYTHON=%s", *mode), "ready");
        json_t *scan = scan_now(python);
        kill(-python.pid, SIGKILL);
        finish(python);
        assert_between(holder(scan, "Python (<module> app.py:4)"), "bytes", 2000000, 3000000);
        cr_assert_lt(column_sum(scan, "doubtful", "bytes"), 100000);
    }
}

Test(holders, a_folder_is_all_of_its_processes_and_says_which_have_no_scan) {
    const char *shop = fixture("leaks/shop");
    assert_succeeded(run_heaptag("run", "--quiet", "--out", "out", "--leaks", "1", "--", "sh", "-c",
                                 "\"$0\"; \"$0\"; HEAPTAG_LEAKS=0 \"$0\"; true", shop));
    json_t *scan = heaptag_json("leaks", "out", "--program", "shop");
    cr_assert_eq(bytes_of(scan, "lost"), 2 * (json_int_t)SHOP_LOST);
    assert_number(holder(scan, "pins"), "bytes", 2 * 100 * 5000);
    cr_assert_eq(json_array_size(member(scan, "processes")), 2);
    assert_limit(scan, "not_scanned");
    struct outcome unknown = run_heaptag("check", "out", "--program", "shop", "--lost", "1MB");
    assert_status(unknown, 2);
    assert_contains(unknown.out, "run it with --leaks 1");
}

Test(holders, check_gates_on_lost_bytes_less_those_that_are_suppressed) {
    struct outcome ran = run_heaptag("run", "--leaks", "1", "--rule", "suppress known_leak", "--",
                                     fixture("leaks/shop"));
    assert_contains(ran.err, "lost 22.5 KB in 53 blocks (32 B suppressed): parse_header()");
    struct outcome over = run_heaptag("check", "heaptag.out", "--lost", "0");
    assert_status(over, 1);
    assert_contains(over.out, "parse_header()");
    cr_assert(!contains(over.out, "known_leak") && !contains(over.out, "rule_unmatched"));
    assert_status(run_heaptag("check", "heaptag.out", "--lost", text("%d", SHOP_LOST - 32)), 0);
    assert_status(run_heaptag("check", "heaptag.out", "--lost", text("%d", SHOP_LOST - 33)), 1);
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "headers=20000"), 0);
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "headers=19999"), 1);
    /* `work` calls parse_header, and make_detail's block hangs on lose_report's. */
    write_file("known.rules", "suppress work\nsuppress lose_rep*\n");
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "0", "--rules", "known.rules"), 0);
}

Test(holders, a_lost_site_shows_the_callers_that_a_rule_could_suppress) {
    scan_at_exit(LIST(fixture("leaks/shop")), NULL);
    json_t *lost = member(heaptag_json("leaks", "heaptag.out", "--stacks"), "lost");
    json_t *site = row(lost, "sites", "parse_header()");
    cr_assert_eq(column_sum(site, "stacks", "bytes"), 50 * 400);
    json_t *calls = member(json_array_get(member(site, "stacks"), 0), "calls");
    assert_string(json_array_get(calls, 1), "function", "work(long)");
    assert_contains(run_heaptag("leaks", "heaptag.out", "--stacks").out, "  main  shop.cpp:");
}

Test(holders, a_trace_with_no_scan_or_a_damaged_one_is_refused_with_the_remedy) {
    assert_succeeded(run_preloaded(fixture("leaks/tidy")));
    struct outcome none = run_heaptag("leaks", "heaptag.out");
    assert_status(none, 2);
    assert_contains(none.err, "run it with --leaks 1");
    const char *trace = read_file(only_path("heaptag.out/*.jsonl"));
    write_file(
        "odd.jsonl",
        text("%s{\"kind\":\"scan\",\"seq\":1,\"cells\":[[99999,9,9,9,9,1,-5,2,7]],"
             "\"hanging\":[[1,1,1,1,1,99999,1,1]],\"branches\":[[7,1,1,1],[2,99999,1,9],3],"
             "\"holders\":[{\"branch\":1,\"roots\":[{\"kind\":\"word\"},{},{}]},{\"branch\":9}]}\n",
             trace));
    cr_assert_eq(bytes_of(heaptag_json("leaks", "odd.jsonl"), "held"), 7);
    assert_succeeded(run_heaptag("leaks", "odd.jsonl"));
}

Test(holders, after_an_attach_what_only_older_blocks_hold_is_not_lost) {
    struct process shop = start_with(.argv = LIST(fixture("leaks/shop"), "wait"));
    wait_for_output(shop, "round 1");
    needs_to_trace();
    assert_succeeded(run_heaptag("attach", text("%d", shop.pid), "--out", "heaptag.out"));
    kill(shop.pid, SIGUSR2);
    wait_for_output(shop, "round 2");
    json_t *scan = scan_now(shop);
    stop(shop, SIGKILL);
    assert_limit(scan, "scan_partial");
    cr_assert_null(find_row(member(scan, "lost"), "sites", "add_cart(long)"));
    assert_between(row(member(scan, "lost"), "sites", "parse_header()"), "blocks", 1, 50);
}
