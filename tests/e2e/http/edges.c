/* `request @http` around a request's end: what comes after its response, and who else answers. */
#include <signal.h>

#include "tests/e2e/clients/clients.h"
#include "tests/e2e/clients/wire.h"

static struct process start_server_with(const char *argument) {
    struct process server =
        start_with(.argv = LIST(fixture("http/plain"), argument), .preload = true,
                   .settings =
                       LIST("HEAPTAG_RULE_LINES=request @http", "HEAPTAG_REQUEST_NAMES=path"));
    wait_for_output(server, "listening");
    return server;
}

static struct process start_server(void) {
    return start_server_with(NULL);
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
    assert_succeeded(run_heaptag("check", "heaptag.out", "--request-live", "GET /tidy=0"));
}

Test(http_edges, freeing_what_was_prepared_for_a_request_hides_no_leak) {
    struct process server = start_server();
    for (const char *const *path = LIST("/frees", "/frees-and-leaks", "/last"); *path; path++)
        visit(*path);
    stop(server, SIGKILL);
    json_t *records = records_of(server.pid);
    assert_number(json_array_get(records, 0), "net_bytes", 0);
    assert_number(json_array_get(records, 1), "net_bytes", 1000);
}

Test(http_edges, a_leak_after_a_response_in_an_event_loop_passes_no_budget) {
    struct process server = start_server_with("epoll");
    for (const char *const *path = LIST("/early", "/late", "/last"); *path; path++) visit(*path);
    stop(server, SIGKILL);
    assert_limit(heaptag_json("report", "heaptag.out"), "after_response");
    assert_status(run_heaptag("check", "heaptag.out", "--request-live", "GET /late=999"), 2);
    assert_status(run_heaptag("check", "heaptag.out", "--request-allocs", "GET /late=1"), 2);
    assert_status(run_heaptag("check", "heaptag.out", "--request-live", "GET /early=999"), 1);
    assert_succeeded(run_heaptag("check", "heaptag.out", "--request-p99", "GET /late=600s"));
}

Test(http_edges, a_request_that_a_child_answers_has_an_unknown_time) {
    struct process server = start_server();
    for (const char *const *path = LIST("/forked", "/tidy", "/last"); *path; path++) visit(*path);
    stop(server, SIGKILL);
    json_t *report = heaptag_json("report", trace_path_of(server.pid));
    cr_assert_null(find_row(member(report, "requests"), "names", "GET /forked"));
    assert_number(row(member(report, "requests"), "names", "GET /tidy"), "count", 1);
    assert_limit(report, "request_handed_on");
    assert_status(run_heaptag("check", "heaptag.out", "--request-p99", "60s"), 2);
}

Test(http_edges, a_file_that_gets_the_number_of_a_connection_closed_unseen_is_not_parsed) {
    write_file("saved.txt", "GET /saved HTTP/1.1\r\n\r\n");
    struct process server = start_server();
    visit("/raw");
    visit("/last");
    stop(server, SIGKILL);
    json_t *requests = member(heaptag_json("report", "heaptag.out"), "requests");
    assert_number(row(requests, "names", "GET /raw"), "count", 1);
    cr_assert_null(find_row(requests, "names", "GET /saved"));
}

Test(http_edges, a_stuck_request_is_named_with_its_age) {
    static const char request[] = "GET /stuck HTTP/1.1\r\n\r\n";
    struct process server = start_server();
    visit("/forked"); /* so that the folder has two processes */
    wire_send(wire_to_path("web.sock"), request, strlen(request));
    wait_for_output(server, "stuck");
    usleep(50000);
    assert_contains(run_heaptag("report", trace_path_of(server.pid)).out,
                    "still open: GET /stuck for ");
    json_t *requests = member(member(heaptag_json("report", "heaptag.out"), "merged"), "requests");
    assert_between(row(requests, "oldest_open", "GET /stuck"), "age_us", 50000, 60000000);
    stop(server, SIGKILL);
    assert_contains(run_heaptag("report", "heaptag.out").out,
                    text("still open: GET /stuck of pid %d since ", server.pid));
}

Test(http_edges, a_request_that_is_stuck_for_longer_than_a_budget_lets_it_not_pass) {
    static const char request[] = "GET /stuck HTTP/1.1\r\n\r\n";
    struct process server = start_server();
    visit("/tidy");
    wire_send(wire_to_path("web.sock"), request, strlen(request));
    wait_for_output(server, "stuck");
    json_int_t p99_us =
        number_at(member(heaptag_json("report", "heaptag.out"), "requests"), "p99_us");
    const char *budget = text("%lldus", p99_us + 1000);
    usleep((useconds_t)p99_us + 2000);
    struct outcome checked = run_heaptag("check", "heaptag.out", "--request-p99", budget);
    assert_status(checked, 2);
    assert_contains(checked.out, "still open");
    assert_succeeded(
        run_heaptag("check", "heaptag.out", "--request-p99", text("GET /tidy=%s", budget)));
    assert_succeeded(run_heaptag("check", "heaptag.out", "--request-p99", "600s"));
    stop(server, SIGKILL);
}
