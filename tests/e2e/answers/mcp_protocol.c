/* The server's side of the wire, held to the specification's own examples and rules. */
#include <string.h>

#include "tests/support/harness.h"

TestSuite(mcp_protocol, .timeout = 60);

#define REQUEST(id, method, params) \
    "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"method\":\"" method "\",\"params\":{" params "}}\n"
#define REVISION(name) "\"io.modelcontextprotocol/protocolVersion\":\"" name "\""
#define META(name) \
    "\"_meta\":{" REVISION(name) ",\"io.modelcontextprotocol/clientCapabilities\":{}}"
#define SUMMARY(arguments) \
    "\"name\":\"summary\",\"arguments\":{\"trace\":\"t.7.jsonl\"," arguments "}"

static const char *talk(const char *input) {
    write_file("t.7.jsonl",
               "{\"kind\":\"header\",\"format\":1,\"program\":\"t\",\"pid\":7}\n"
               "{\"kind\":\"snapshot\",\"seq\":1,\"reason\":\"exit\",\"live_bytes\":6,\"tags\":["
               "{\"name\":\"a\",\"live_bytes\":3},{\"name\":\"b\",\"live_bytes\":2},"
               "{\"name\":\"c\",\"live_bytes\":1}]}\n");
    struct outcome server =
        run_with(.argv = LIST(project_path("build/heaptag"), "mcp"), .input = input);
    assert_succeeded(server);
    return server.out;
}

static json_t *replies_to(const char *input) {
    return load_trace(write_file("replies", talk(input)));
}

static json_t *part(json_t *replies, size_t index, const char *key) {
    return member(json_array_get(replies, index), key);
}

/* clang-format off */
Test(mcp_protocol, the_newest_revision_needs_no_handshake_and_the_older_keep_theirs) {
    json_t *all = replies_to(
        REQUEST("0", "server/discover", META("2026-07-28"))
        REQUEST("1", "tools/list", META("2026-07-28"))
        REQUEST("2", "tools/call", SUMMARY("\"top\":1") "," META("2026-07-28"))
        REQUEST("3", "tools/list", META("1900-01-01"))
        REQUEST("4", "tools/list", "\"_meta\":{" REVISION("2026-07-28") "}")
        REQUEST("5", "ping", META("2026-07-28"))
        REQUEST("6", "initialize", "\"protocolVersion\":\"2026-07-28\"")
        REQUEST("7", "ping", "\"_meta\":{\"progressToken\":1}"));
    for (size_t i = 0; i < 3; i++) {
        json_t *result = part(all, i, "result");
        assert_string(result, "resultType", "complete");
        assert_string(member(member(result, "_meta"), "io.modelcontextprotocol/serverInfo"), "name", "heaptag");
        if (i < 2) assert_between(result, "ttlMs", 0, 1 << 30);
        if (i < 2) assert_string(result, "cacheScope", "public");
    }
    json_t *revisions = member(part(all, 0, "result"), "supportedVersions");
    cr_assert_str_eq(json_string_value(json_array_get(revisions, 0)), "2026-07-28");
    assert_number(part(all, 3, "error"), "code", -32022);
    assert_string(member(part(all, 3, "error"), "data"), "requested", "1900-01-01");
    cr_assert(json_equal(member(member(part(all, 3, "error"), "data"), "supported"), revisions));
    assert_number(part(all, 4, "error"), "code", -32602);
    assert_number(part(all, 5, "error"), "code", -32601);
    assert_string(part(all, 6, "result"), "protocolVersion", "2025-11-25");
    cr_assert_eq(json_object_size(part(all, 7, "result")), 0);
}

Test(mcp_protocol, any_valid_json_is_a_request) {
    json_t *all = replies_to(
        "\ufeff" REQUEST("0", "tools/call", SUMMARY("\"top\":2.0"))
        REQUEST("1", "tools/call", SUMMARY("\"top\":2.5"))
        REQUEST("2", "tools/call", SUMMARY("\"top\":100000000000000000000"))
        REQUEST("3", "tools/call", SUMMARY("\"program\":\"t\\u0000x\""))
        REQUEST("4", "ping", "\"\\u0000\":[\"\\u0000\\ud800\\\\u0000\",-1e999]")
        REQUEST("5", "ping\\u0000", ""));
    cr_assert_eq(json_array_size(member(member(part(all, 0, "result"), "structuredContent"), "tags")), 2);
    assert_contains(shown_json(part(all, 1, "result")), "must be of type integer");
    assert_contains(shown_json(part(all, 2, "result")), "must be at most 100");
    assert_contains(shown_json(part(all, 3, "result")), "zero byte");
    cr_assert_eq(json_object_size(part(all, 4, "result")), 0);
    assert_number(part(all, 5, "error"), "code", -32601);
}
/* clang-format on */

Test(mcp_protocol, a_reply_repeats_its_id_exactly_and_never_has_a_null_one) {
    static const char *const ids[] = {"123456789012345678901234567890", "1e400", "2.0",
                                      "\"a\\u0000\\ud800\""};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        assert_contains(talk(text(REQUEST("%s", "ping", "\"id\":9"), ids[i])),
                        text("{\"id\":%s,", ids[i]));
    assert_contains(talk("[7,{\"jsonrpc\":\"2.0\",\"method\":\"ping\",\"id\" : 1e400}]"),
                    "},{\"id\":1e400,");
    json_t *all = replies_to("{broken\n[]\n" REQUEST("null", "ping", ""));
    for (size_t i = 0; i < 3; i++) {
        assert_number(part(all, i, "error"), "code", i ? -32600 : -32700);
        cr_assert_null(json_object_get(json_array_get(all, i), "id"));
    }
}
