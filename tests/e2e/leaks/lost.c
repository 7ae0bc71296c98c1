/* Lost, held and the runtime's own, against Valgrind and arithmetic. */
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/leaks/scans.h"

TestSuite(lost, .timeout = 300);

/* The sizes of the fixture's lost_ functions. */
enum { ROOTS_LOST = 10 * 104 + 300000 + 48 + 2 * 200 + 2 * 64 + 72 + 88 + 120 + 5000 };

static json_int_t figure_after(const char *log, const char *words) {
    const char *at = strstr(log, words);
    json_int_t figure = 0;
    for (at = at ? at + strlen(words) : " "; *at != ' '; at++)
        if (*at != ',') figure = figure * 10 + *at - '0';
    return figure;
}

/* Gives the bytes that both call lost. */
static json_int_t assert_agrees_with_valgrind(const char *const *argv) {
    const char *under[16] = {needs_program("valgrind"), "--undef-value-errors=no",
                             "--read-inline-info=no"};
    for (size_t i = 0; argv[i]; i++) under[3 + i] = argv[i];
    const char *log = run_with(.argv = under, .seconds = 200).err;
    assert_contains(log, "HEAP SUMMARY");
    json_t *scan = scan_at_exit(argv, NULL), *lost = member(scan, "lost");
    assert_number(lost, "direct_bytes", figure_after(log, "definitely lost: "));
    assert_number(lost, "hanging_bytes", figure_after(log, "indirectly lost: "));
    assert_parts_sum_to_the_heap(scan);
    return number_at(lost, "bytes");
}

static void assert_only_the_lost_are_lost(json_t *scan, size_t held_sites) {
    json_t *lost = member(scan, "lost"), *held = member(member(scan, "held"), "sites");
    assert_number(lost, "bytes", ROOTS_LOST);
    assert_number(row(lost, "sites", "lost_head"), "hanging_bytes", 400);
    assert_number(row(lost, "sites", "lost_hanging"), "direct_bytes", 0);
    assert_number(row(lost, "sites", "lost_in_cycle"), "direct_blocks", 1);
    cr_assert_eq(json_array_size(held), held_sites, "%s", shown_json(held));
}

Test(lost, each_kind_of_root_holds_as_under_valgrind) {
    cr_assert_eq(assert_agrees_with_valgrind(LIST(fixture("leaks/roots"))), ROOTS_LOST);
    json_t *scan = heaptag_json("leaks", "heaptag.out");
    assert_only_the_lost_are_lost(scan, 18);
    assert_limit(scan, "scan_conservative");
    assert_number(holder(scan, "thread parked's stack"), "bytes", 1011 + 1013);
    assert_number(holder(scan, "local"), "bytes", 1005 + 1012);
    assert_number(holder(scan, "thread roots's thread-local storage"), "bytes", 1006);
    assert_number(holder(scan, "memory mapped by map_one"), "bytes", 1007 + 1008);
    cr_assert_str_eq(path_of(holder(scan, "global")), "held_by_global > held_by_block");
    assert_string(holder(scan, "registry+16"), "field", "registry.table");
}

Test(lost, a_running_process_gives_the_same_with_either_allocator) {
    const char *allocators[] = {NULL, with_jemalloc()};
    for (size_t i = 0; i < 2; i++) {
        struct process process =
            start_until(LIST(fixture("leaks/roots"), "unseen"), allocators[i], "ready");
        json_t *scan = scan_now(process);
        assert_only_the_lost_are_lost(scan, 22);
        assert_parts_sum_to_the_heap(scan);
        assert_number(holder(scan, "epoll's event data"), "bytes", 1017);
        stop(process, SIGKILL);
    }
}

Test(lost, a_stripped_or_fixed_executable_loses_the_same) {
    cr_assert_eq(bytes_of(scan_at_exit(LIST(fixture("leaks/roots-no-pie")), NULL), "lost"),
                 ROOTS_LOST);
    json_t *scan = scan_at_exit(LIST(fixture("leaks/roots-stripped")), NULL);
    cr_assert_eq(bytes_of(scan, "lost"), ROOTS_LOST);
    assert_contains(string_at(json_array_get(member(scan, "holders"), 0), "root"),
                    "roots-stripped+0x");
}

Test(lost, a_holder_has_the_name_that_its_program_was_run_by) {
    assert_succeeded(run("ln", "-s", fixture("leaks/roots-stripped"), "alias"));
    assert_succeeded(run("ln", "-s", fixture("leaks/libkeeper.so"), "."));
    json_t *scan = scan_at_exit(LIST("./alias"), NULL);
    assert_contains(string_at(json_array_get(member(scan, "holders"), 0), "root"), "alias+0x");
}

Test(lost, what_the_runtime_keeps_is_neither_lost_nor_held) {
    json_t *scan = scan_at_exit(LIST(fixture("leaks/tidy")), NULL);
    cr_assert(!bytes_of(scan, "lost") && !bytes_of(scan, "held"), "%s", shown_json(scan));
    cr_assert_gt(bytes_of(scan, "runtime"), 4096);
    assert_parts_sum_to_the_heap(scan);
}

Test(lost, random_graphs_agree_with_a_naive_search) {
    for (int seed = 1; seed <= 6; seed++) {
        assert_succeeded(run("rm", "-rf", "heaptag.out"));
        json_t *model = json_printed_by(
            run_with(.argv = LIST(fixture("leaks/random"), text("%d", seed)), .preload = true,
                     .settings = LIST(AT_EXIT, seed % 2 ? NULL : with_jemalloc())));
        json_t *scan = heaptag_json("leaks", "heaptag.out");
        assert_number(model, "lost", bytes_of(scan, "lost"));
        json_int_t left = 0, right = 0, both = 0;
        for (size_t i = 0; i < json_array_size(member(scan, "holders")); i++) {
            json_t *one = json_array_get(member(scan, "holders"), i);
            *(json_is_true(member(one, "shared"))        ? &both
              : contains(string_at(one, "root"), "left") ? &left
                                                         : &right) += number_at(one, "bytes");
        }
        assert_number(model, "left", left);
        assert_number(model, "right", right);
        assert_number(model, "both", both);
    }
}

Test(lost, sqlite_and_jq_lose_what_valgrind_says) {
    assert_agrees_with_valgrind(LIST(needs_program("sqlite3"), ":memory:", "create table t(a)"));
    assert_agrees_with_valgrind(
        LIST(needs_program("jq"), ".a", write_file("in.json", "{\"a\":[1]}")));
}

Test(lost, git_loses_what_valgrind_says) {
    const char *git = needs_program("git");
    write_file("file", "a\n");
    assert_succeeded(
        run("sh", "-c",
            "git init -q . && git add file && git -c user.name=a -c user.email=a@b commit -qm a"));
    assert_agrees_with_valgrind(LIST(git, "blame", "file"));
}

Test(lost, python_loses_what_valgrind_says) {
    needs(file_exists("/usr/bin/python3"), "python3");
    cr_assert_geq(assert_agrees_with_valgrind(LIST(
                      "/usr/bin/python3", "-S", "-c",
                      "import ctypes; m = ctypes.CDLL(None).malloc; m.restype = None; m(12345)")),
                  12345);
}

/* Each block of the fixture is a sample or not by chance, and one that is not may hold one that is.
 */
Test(lost, sampling_calls_no_live_block_lost_and_says_that_it_is_partial) {
    assert_succeeded(
        run_with(.argv = LIST(fixture("leaks/shop")), .preload = true,
                 .settings = LIST(AT_EXIT, "HEAPTAG_STACKS=sampled", "HEAPTAG_SAMPLE_BYTES=2KB",
                                  "HEAPTAG_SAMPLE_SEED=1")));
    json_t *scan = heaptag_json("leaks", "heaptag.out");
    assert_limit(scan, "scan_partial");
    assert_parts_sum_to_the_heap(scan);
    cr_assert(json_is_null(member(scan, "free_bytes")));
    cr_assert_null(find_row(member(scan, "lost"), "sites", "make_payload(unsigned long)"));
    cr_assert_null(find_row(member(scan, "lost"), "sites", "add_cart(long)"));
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "10MB"), 2);
}

Test(lost, a_block_that_only_a_number_holds_may_be_lost_and_passes_no_budget) {
    json_t *scan = scan_at_exit(LIST(fixture("leaks/numbers")), NULL);
    assert_limit(scan, "scan_doubtful");
    cr_assert_eq(column_sum(scan, "doubtful", "bytes"), 7777 + 200 + 23);
    cr_assert_eq(bytes_of(scan, "lost"), 0);
    assert_number(holder(scan, "memory mapped by keep_in_mapping"), "bytes", 6000);
    assert_contains(run_heaptag("leaks", "heaptag.out").out, "7.8 KB more may be lost: lose");
    cr_assert_eq(run_heaptag("check", "heaptag.out", "--lost", "7999").status, 2);
    assert_succeeded(run_heaptag("check", "heaptag.out", "--lost", "8000"));
}

Test(lost, pointers_up_to_the_usable_size_hold) {
    const char *allocators[] = {NULL, with_jemalloc()};
    for (size_t i = 0; i < 2; i++) {
        json_t *scan = scan_at_exit(LIST(fixture("leaks/awkward"), "slack"), allocators[i]);
        cr_assert_eq(bytes_of(scan, "lost"), 0, "%s", shown_json(member(scan, "lost")));
        cr_assert_gt(number_at(member(scan, "held"), "blocks"), 100);
    }
}

Test(lost, a_scan_from_before_a_process_was_killed_passes_no_check) {
    struct process process = start_until(LIST(fixture("leaks/roots"), "wait"), NULL, "ready");
    scan_now(process);
    assert_succeeded(run_heaptag("check", "heaptag.out", "--lost", "10MB"));
    stop(process, SIGKILL);
    struct outcome checked = run_heaptag("check", "heaptag.out", "--lost", "10MB");
    assert_status(checked, 2);
    assert_contains(checked.out, "before its end");
}

Test(lost, a_scan_from_before_a_running_process_did_more_work_passes_no_check) {
    struct process shop = start_until(LIST(fixture("leaks/shop"), "wait"), NULL, "round 1");
    heaptag_json("leaks", "heaptag.out", "--label", "first");
    kill(shop.pid, SIGUSR2);
    wait_for_output(shop, "round 2");
    struct outcome checked = run_heaptag("check", "heaptag.out", "--lost", "30KB");
    assert_status(checked, 2);
    assert_contains(checked.out, "has changed since its scan");
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "30KB", "--to", "first"), 0);
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "0"), 1);
    scan_now(shop);
    assert_status(run_heaptag("check", "heaptag.out", "--lost", "30KB"), 1);
    stop(shop, SIGKILL);
}
