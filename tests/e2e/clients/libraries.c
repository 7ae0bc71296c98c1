/* SQLite, hiredis and libpq, with no rule. */
#include "tests/e2e/clients/clients.h"

Test(clients, sqlite_calls_count_by_operation_but_not_its_own) {
    json_t *report = final_report("clients/calls", "sqlite");
    assert_calls(report, "sqlite", "open", 1, 0);
    assert_calls(report, "sqlite", "exec", 1, 0);
    assert_calls(report, "sqlite", "prepare", 2, 1);
    assert_calls(report, "sqlite", "step", 4, 0);
    assert_calls(report, "sqlite", "finalize", 1, 0);
    assert_calls(report, "sqlite", "close", 1, 0);
    assert_number(find_where(member(member(report, "hostcalls"), "classes"), "class", "sqlite"),
                  "count", 10);
    assert_nothing_planted_is_in_the_output();
}

Test(clients, hiredis_calls_count_with_any_number_of_arguments) {
    struct process server = start_with(.argv = LIST(needs_program("redis-server"), "--port", "0",
                                                    "--unixsocket", "redis.sock", "--save", ""));
    wait_until(socket_is_listening("redis.sock"));
    json_t *report = final_report("clients/calls", "redis");
    assert_calls(report, "redis", "connect", 2, 1);
    assert_calls(report, "redis", "command", 3, 0);
    assert_number(hostcall(report, "redis", "command"), "untimed", 1);
    cr_assert_null(json_object_get(hostcall(report, "redis", "append"), "untimed"));
    assert_calls(report, "redis", "append", 1, 0);
    assert_calls(report, "redis", "fetch", 1, 0);
    assert_calls(report, "redis", "close", 2, 0);
    assert_nothing_planted_is_in_the_output();
    stop(server, SIGTERM);
}

Test(clients, libpq_calls_have_their_waits_and_failures) {
    json_t *report = final_report("clients/calls", "postgres");
    assert_calls(report, "postgres", "connect", 2, 1);
    assert_calls(report, "postgres", "query", 2, 1);
    assert_calls(report, "postgres", "close", 2, 0);
    assert_between(hostcall(report, "postgres", "query"), "total_ns", 50e6, 20e9);
    assert_nothing_planted_is_in_the_output();
}

Test(clients, none_is_hooked_with_hostcalls_off) {
    json_t *report =
        final_report("clients/calls", "sqlite", .settings = LIST("HEAPTAG_HOSTCALLS=0"));
    cr_assert_eq(json_array_size(member(report, "entries")), 0);
}
