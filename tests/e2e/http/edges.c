/* `request @http` around a request's end: what comes after its response, and who else answers. */
#include <signal.h>

#include "tests/e2e/clients/clients.h"

static struct process start_server(void) {
    struct process server = start_with(.argv = LIST(fixture("http/plain")), .preload = true,
                                       .settings = LIST("HEAPTAG_RULE_LINES=request @http",
                                                        "HEAPTAG_REQUEST_NAMES=path"));
    wait_for_output(server, "listening");
    return server;
}

static void visit(const char *path) {
    assert_contains(ask_socket("web.sock", text("GET %s HTTP/1.1\r\n\r\n", path)), "served");
}

Test(http_edges, clean_up_after_a_response_hides_no_leak) {
    struct process server = start_server();
    for (const char *const *path = LIST("/tidy", "/early", "/late", "/last"); *path; path++)
        visit(*path);
    stop(server, SIGKILL);
    json_t *records = records_of(server.pid);
    json_t *requests = member(heaptag_json("report", "heaptag.out"), "requests");
    for (size_t i = 0; i < 3; i++) {
        json_t *record = json_array_get(records, i);
        json_t *named = row(requests, "names", string_at(record, "name"));
        assert_number(record, "net_bytes", i ? 1000 : 0);
        assert_number(named, "live_bytes", i ? 1000 : 0);
        assert_number(named, "alloc_bytes", i ? 51000 : 50000);
    }
    assert_number(json_array_get(records, 1), "net_after_bytes", -50000);
}
