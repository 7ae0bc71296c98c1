#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/leaks/scans.h"
#include "tests/e2e/service/pool.h"

TestSuite(mcp, .timeout = 120);

#define CALL(name, ...) text("{\"name\":\"" name "\",\"arguments\":{%s}}", text(__VA_ARGS__))

static json_t *session(const char *const *calls) {
    const char *modules = project_path("build/page/tools/node_modules");
    needs(file_exists(text("%s/@modelcontextprotocol/sdk", modules)), "the MCP SDK from npm");
    const char *list = *calls;
    while (*++calls) list = text("%s,%s", list, *calls);
    return json_printed_by(run("node", project_path("tests/e2e/answers/mcp_client.mjs"), modules,
                               project_path("build/heaptag"), text("[%s]", list)));
}

static json_t *result(json_t *session, size_t index) {
    return json_array_get(member(session, "results"), index);
}

static const char *text_of(json_t *session, size_t index) {
    return string_at(json_array_get(member(result(session, index), "content"), 0), "text");
}

static json_t *answer(json_t *session, size_t index) {
    json_t *content = member(result(session, index), "structuredContent");
    cr_assert(json_equal(member(content, "limits"),
                         member(parse_json(text_of(session, index)), "limits")));
    cr_assert_leq(strlen(text_of(session, index)), 32 << 10);
    return content;
}

static void assert_tool_failed(json_t *session, size_t index, const char *cause) {
    cr_assert(json_is_true(member(result(session, index), "isError")));
    assert_contains(text_of(session, index), cause);
}

Test(mcp, the_sdk_asks_every_tool_about_a_running_process) {
    struct process shop = start_shop();
    json_t *all = session(LIST(CALL("processes", " "), CALL("snapshot", "\"pid\":%d", shop.pid),
                               CALL("summary", "\"top\":2"), CALL("diff", "\"from\":0,\"to\":1"),
                               CALL("sites", "\"tag\":\"cart\",\"stacks\":true"),
                               CALL("sites", "\"rank\":\"allocs\",\"top\":1"),
                               CALL("perf", "\"since\":3,\"max\":5"),
                               CALL("perf", "\"worst\":true,\"max\":2")));
    cr_assert_eq(json_array_size(member(all, "tools")), 7);
    assert_string(json_array_get(member(answer(all, 0), "processes"), 0), "state", "running");
    assert_number(answer(all, 1), "seq", 1);
    assert_number(row(answer(all, 2), "tags", "image"), "live_bytes", 5 << 20);
    assert_number(answer(all, 2), "tags_omitted", 1);
    assert_between(member(answer(all, 2), "frames"), "count", 31, 1 << 20);
    assert_number(answer(all, 3), "live_bytes",
                  number_at(member(answer(all, 1), "heap"), "live_bytes"));
    cr_assert_eq(json_array_size(member(answer(all, 4), "sites")), 1);
    cr_assert_not_null(find_where(member(row(answer(all, 4), "sites", "add_to_cart"), "calls"),
                                  "function", "main"));
    row(answer(all, 5), "sites", "sort_orders");
    assert_number(json_array_get(member(answer(all, 6), "records"), 0), "seq", 3);
    assert_number(answer(all, 6), "next", 8);
    json_t *worst = member(answer(all, 7), "records");
    assert_between(json_array_get(worst, 1), "wall_us", 5000,
                   number_at(json_array_get(worst, 0), "wall_us"));
    stop_shop(shop);
}

/* 400 tags with long names, which no answer can hold. */
static const char *wide_trace(void) {
    FILE *file = fopen(write_file("wide.7.jsonl", ""), "w");
    fputs("{\"kind\":\"header\",\"format\":1,\"program\":\"wide\",\"pid\":7}\n", file);
    for (int seq = 0; seq < 100; seq++)
        fprintf(file, "{\"kind\":\"request\",\"seq\":%d,\"wall_us\":1,\"name\":\"%0400d\"}\n", seq,
                seq);
    fputs("{\"kind\":\"snapshot\",\"seq\":1,\"reason\":\"exit\",\"live_bytes\":400,\"tags\":[",
          file);
    for (int i = 0; i < 400; i++)
        fprintf(file, "%s{\"name\":\"%0900d\",\"live_bytes\":1}", i ? "," : "", i);
    fputs("]}\n", file);
    fclose(file);
    return "wide.7.jsonl";
}

Test(mcp, answers_are_bounded_and_mistakes_are_explained) {
    const char *wide = wide_trace();
    shop_into("before", SHOP, "batch", "0");
    shop_into("heaptag.out", SHOP, "batch", "400");
    json_t *all = session(LIST(CALL("summary", "\"trace\":\"%s\",\"top\":100", wide),
                               CALL("perf", "\"trace\":\"%s\",\"max\":200", wide),
                               CALL("diff", "\"baseline\":\"before\""),
                               CALL("summary", "\"trace\":\"absent\""), CALL("snapshot", " "),
                               CALL("sites", "\"top\":101"), CALL("sites", "\"tags\":\"cart\""),
                               CALL("sites", "\"tag\":\"crat\""), CALL("guess", " ")));
    assert_limit(answer(all, 0), "answer_cut");
    assert_number(answer(all, 0), "tags_omitted",
                  400 - json_array_size(member(answer(all, 0), "tags")));
    assert_between(answer(all, 1), "next", 1, 99);
    assert_number(answer(all, 1), "next", json_array_size(member(answer(all, 1), "records")));
    assert_number(row(answer(all, 2), "sites", "grow_cart"), "live_bytes", 400);
    assert_tool_failed(all, 3, "absent: No such file");
    assert_tool_failed(all, 4, "not running");
    assert_tool_failed(all, 5, "`top` must be at most 100");
    assert_tool_failed(all, 6, "no argument `tags`");
    assert_limit(answer(all, 7), "nothing_matches");
    assert_contains(string_at(result(all, 8), "thrown"), "-32602");
}

Test(mcp, a_record_with_a_false_time_is_still_answered) {
    write_file("odd.7.jsonl",
               "{\"kind\":\"header\",\"format\":1}\n"
               "{\"kind\":\"worst\",\"seq\":0,\"record\":{\"kind\":\"frame\",\"wall_us\":-1}}\n");
    json_t *all = session(LIST(CALL("perf", "\"trace\":\"odd.7.jsonl\",\"worst\":true")));
    cr_assert_eq(json_array_size(member(answer(all, 0), "records")), 1);
}

Test(mcp, a_bad_message_gets_an_error_and_the_next_an_answer) {
    struct outcome server =
        run_with(.argv = LIST(project_path("build/heaptag"), "mcp"),
                 .input = text("{broken\n%01100000d\n\r\n7\n{\"jsonrpc\":\"2.0\",\"method\":"
                               "\"notifications/initialized\"}\n"
                               "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"guess\"}\r\n"
                               "{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"method\":\"initialize\","
                               "\"params\":{\"protocolVersion\":\"2024-11-05\"}}",
                               0));
    assert_succeeded(server);
    json_t *replies = load_trace(write_file("replies", server.out));
    static const int codes[] = {-32700, -32600, -32600, -32601};
    cr_assert_eq(json_array_size(replies), 5);
    for (size_t i = 0; i < 4; i++)
        assert_number(member(json_array_get(replies, i), "error"), "code", codes[i]);
    assert_string(member(json_array_get(replies, 4), "result"), "protocolVersion", "2024-11-05");
}

Test(mcp, every_tool_answers_for_a_whole_pool) {
    struct process master = start_pool("fff12233x");
    assert_succeeded(run_heaptag("snapshot", "heaptag.out", "--label", "before"));
    order("233");
    json_t *all = session(LIST(CALL("snapshot", "\"label\":\"after\""),
                               CALL("diff", "\"from\":\"before\",\"to\":\"after\""),
                               CALL("summary", "\"top\":2"),
                               CALL("sites", "\"function\":\"leak\",\"stacks\":true"),
                               CALL("perf", " "), CALL("perf", "\"worst\":true,\"max\":3")));
    json_t *merged[6];
    for (size_t i = 0; i < 6; i++) merged[i] = member(answer(all, i), "merged");
    assert_number(merged[0], "running", 3);
    assert_number(row(merged[1], "sites", "leak"), "live_bytes", 3 * MB);
    assert_number(member(merged[2], "heap"), "live_bytes", 11 * MB);
    assert_number(merged[2], "processes_omitted", 2);
    cr_assert_eq(strncmp(text_of(all, 2), "{\"merged\":", strlen("{\"merged\":")), 0);
    assert_number(member(merged[3], "total"), "left_bytes", MB);
    cr_assert_not_null(
        find_where(member(row(merged[3], "sites", "leak"), "calls"), "function", "handle"));
    cr_assert_eq(json_array_size(member(merged[4], "records")), 8);
    cr_assert_eq(json_array_size(member(merged[5], "records")), 3);
    stop_pool(master);
}

Test(mcp, leaks_scans_a_running_process_and_compares_with_the_scan_before) {
    struct process shop = start_until(LIST(fixture("leaks/shop"), "wait"), NULL, "round 1");
    json_t *all = session(LIST(CALL("leaks", "\"stored\":true"), CALL("leaks", "\"top\":1"),
                               CALL("leaks", "\"pid\":%d", shop.pid)));
    assert_tool_failed(all, 0, "has not been scanned");
    assert_number(row(member(answer(all, 1), "lost"), "sites", "parse_header()"), "bytes",
                  50 * 400);
    assert_string(json_array_get(member(answer(all, 1), "holders"), 0), "root", "pins");
    assert_number(member(answer(all, 2), "held"), "change_bytes", 0);
}
