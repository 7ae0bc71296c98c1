/* Debian's stripped redis-server, with its commands hooked. */
#include <signal.h>

#include "tests/e2e/hooks/hooks.h"

enum { SETS = 300, GETS = 200, ZADDS = 100 };

static const char *commands(void) {
    const char *all = "";
    for (int i = 0; i < SETS; i++) all = text("%sSET key:%d value:%d\r\n", all, i, i * i);
    for (int i = 0; i < GETS; i++) all = text("%sGET key:%d\r\n", all, 2 * i);
    for (int i = 0; i < ZADDS; i++) all = text("%sZADD board %d.5 player:%d\r\n", all, i, i);
    return text("%sZRANGE board 0 -1 WITHSCORES\r\nLPUSH key:1 x\r\n"
                "EVAL \"return redis.call('incr', 'n')\" 0\r\nQUIT\r\n",
                all);
}

static const char *replies(bool preload) {
    write_file("rules", "request processCommand\nendpoint *Command\ntimer serverCron\n");
    struct process server = start_with(.argv = LIST(needs_program("redis-server"), "--port", "0",
                                                    "--unixsocket", "redis.sock", "--save", ""),
                                       .preload = preload, .settings = LIST("HEAPTAG_RULES=rules"));
    wait_until(socket_is_listening("redis.sock"));
    const char *answer = ask_socket("redis.sock", commands());
    assert_succeeded(stop(server, SIGTERM));
    return answer;
}

static void assert_each_command_is_accounted_for(json_t *report) {
    char *names = (char *)run(needs_program("sh"), "-c",
                              "nm -D \"$0\" | sed -n 's/.* T \\(.*Command\\)$/\\1/p'",
                              needs_program("redis-server"))
                      .out;
    int count = 0;
    for (const char *name; (name = strsep(&names, "\n")) && *name; count++) {
        json_t *hook = row(report, "hooks", name);
        if (json_object_get(hook, "refused")) cr_assert(*string_at(hook, "reason"));
    }
    cr_assert_gt(count, 200);
}

Test(hooks, redis_commands_are_counted_exactly_and_its_replies_are_unchanged) {
    const char *native = replies(false);
    assert_contains(native, "player:99");
    cr_assert_str_eq(replies(true), native);

    json_t *report = heaptag_json("report", "heaptag.out");
    assert_calls(report, "setCommand", SETS);
    assert_calls(report, "getCommand", GETS);
    assert_calls(report, "zaddCommand", ZADDS);
    assert_calls(report, "zaddGenericCommand", ZADDS);
    assert_calls(report, "incrCommand", 1);
    assert_calls(report, "processCommand", SETS + GETS + ZADDS + 4);
    assert_number(member(report, "requests"), "count", SETS + GETS + ZADDS + 4);
    assert_between(row(report, "entries", "serverCron"), "count", 1, 1000);
    /* A small set packs each member and its score into one block. */
    assert_between(row(report, "tags", "zaddGenericCommand"), "live_bytes", ZADDS * 8, ZADDS * 200);
    assert_each_command_is_accounted_for(report);
}
