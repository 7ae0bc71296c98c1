/* A leaking page, once its process has freed everything on its way out. */
#include <string.h>

#include "tests/e2e/clients/wire.h"
#include "tests/support/harness.h"

TestSuite(teardown, .timeout = 120);

enum { ROUNDS = 20, LEAK_BYTES = 50000 };

static const char in_python[] =
    "import signal, socket, sys\n"
    "import _hoard\n"
    "if 'deaf' in sys.argv: signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
    "if 'clears' in sys.argv: __import__('atexit').register(_hoard.kept.clear)\n"
    "if 'killed' in sys.argv: _hoard.kept.insert(0, _hoard.Killer())\n"
    "listener = socket.create_server('web.sock', family=socket.AF_UNIX)\n"
    "print('listening', flush=True)\n"
    "request = b''\n"
    "while b'/quits' not in request:\n"
    "    client = listener.accept()[0]\n"
    "    request = client.recv(999)\n"
    "    if b'/hoards' in request: _hoard.kept.append(bytearray(50000))\n"
    "    if b'/quits' in request and 'open' in sys.argv: break\n"
    "    client.send(b'HTTP/1.0 200 OK\\r\\nContent-Length: 6\\r\\n\\r\\nserved')\n"
    "    client.close()\n";

static void visit(const char *path) {
    ask_socket("web.sock", text("GET %s HTTP/1.0\r\n\r\n", path));
}

static struct process start_server(const char *const *argv, const char *setting) {
    struct process server = start_with(.argv = argv, .preload = true,
                                       .settings = LIST("HEAPTAG_RULE_LINES=request @http",
                                                        "HEAPTAG_REQUEST_NAMES=path", setting));
    wait_for_output(server, "listening");
    return server;
}

/* Gives the report after the server's end, which the last path brings about. */
static json_t *serve(const char *const *argv, const char *setting, const char *const *last_paths) {
    struct process server = start_server(argv, setting);
    visit("/spikes");
    for (int i = 0; i < ROUNDS; i++) {
        visit("/hoards");
        visit("/tidy");
    }
    for (; *last_paths; last_paths++) visit(*last_paths);
    finish(server);
    return heaptag_json("report", "heaptag.out");
}

static void assert_check(int status, const char *budget) {
    assert_status(run_heaptag("check", "heaptag.out", "--request-live", budget), status);
}

static json_t *serve_in_python(const char *way) {
    write_file("app.py", in_python);
    /* A list frees its items from the last to the first. */
    write_file("_hoard.py", "import os\n"
                            "kept = []\n"
                            "class Killer:\n"
                            "    def __del__(self, kill=os.kill, pid=os.getpid()): kill(pid, 9)\n");
    return serve(LIST(python_under_test(), "app.py", way), "HEAPTAG_PYTHON=objects",
                 LIST("/quits"));
}

static void assert_leak_is_known(json_t *report) {
    json_t *requests = member(report, "requests");
    assert_between(row(requests, "names", "GET /hoards"), "live_bytes", ROUNDS * LEAK_BYTES,
                   (ROUNDS + 1) * LEAK_BYTES);
    assert_string(member(requests, "holds_most"), "name", "GET /hoards");
    assert_check(1, "GET /hoards=500KB");
}

Test(teardown, a_page_holds_what_it_did_before_python_began_to_end) {
    json_t *report = serve_in_python("usual");
    assert_leak_is_known(report);
    assert_no_limit(report, "torn_down");
    assert_check(0, "GET /tidy=10KB");
}

Test(teardown, also_in_a_python_that_has_no_signal_handler) {
    assert_leak_is_known(serve_in_python("deaf"));
}

Test(teardown, also_in_one_that_ends_with_a_request_open) {
    assert_leak_is_known(serve_in_python("open"));
}

Test(teardown, also_in_the_ledger_of_one_that_is_killed_meanwhile) {
    json_t *report = serve_in_python("killed");
    assert_string(member(report, "process"), "state", "died");
    assert_leak_is_known(report);
}

Test(teardown, a_page_that_is_emptied_before_python_begins_to_end_passes_no_budget) {
    assert_limit(serve_in_python("clears"), "torn_down");
    assert_check(2, "GET /hoards=500KB");
}

/* A tidy page set the heap's peak, long before. */
static void assert_leak_is_bounded(json_t *report) {
    json_t *requests = member(report, "requests");
    assert_limit(report, "torn_down");
    assert_between(row(requests, "names", "GET /hoards"), "teardown_bytes",
                   (ROUNDS - 1) * LEAK_BYTES, ROUNDS * LEAK_BYTES);
    cr_assert_null(json_object_get(row(requests, "names", "GET /spikes"), "partial"));
    cr_assert_null(json_object_get(requests, "holds_most"));
    assert_contains(run_heaptag("report", "heaptag.out").out,
                    "; GET /hoards may have held most (up to 9");
    assert_check(2, "GET /hoards=500KB");
    assert_check(0, "GET /hoards=1MB");
    assert_check(0, "GET /spikes=1KB");
    assert_status(run_heaptag("check", "heaptag.out", "--request-allocs", "GET /hoards=9"), 0);
}

Test(teardown, a_page_that_another_program_empties_passes_only_a_budget_with_room_for_that) {
    assert_leak_is_bounded(serve(LIST(fixture("http/plain")), NULL, LIST("/quits")));
    assert_succeeded(run_heaptag("prune", "heaptag.out", "--keep", "0"));
    assert_check(2, "GET /hoards=500KB");
    assert_check(0, "GET /spikes=1KB");
}

Test(teardown, also_where_it_then_ends_by_a_signal) {
    assert_leak_is_bounded(serve(LIST(fixture("http/plain")), NULL, LIST("/dies")));
}

Test(teardown, also_where_an_earlier_request_is_answered_after_it) {
    static const char poll[] = "GET /polls HTTP/1.0\r\n\r\n";
    struct process server = start_server(LIST(fixture("http/plain")), NULL);
    wire_send(wire_to_path("web.sock"), poll, strlen(poll));
    for (int i = 0; i < ROUNDS; i++) visit("/hoards");
    visit("/drains");
    assert_succeeded(finish(server));
    assert_check(2, "GET /hoards=500KB");
}

Test(teardown, also_where_the_page_frees_as_much_of_anothers_as_it_keeps) {
    struct process server = start_server(LIST(fixture("http/plain")), NULL);
    for (int i = 0; i < 4 * ROUNDS; i++) visit(i % 2 ? "/swaps" : "/uploads");
    visit("/quits");
    assert_succeeded(finish(server));
    assert_check(2, "GET /swaps=200KB");
}

Test(teardown, the_clean_up_of_a_tidy_pages_last_request_casts_no_doubt) {
    serve(LIST(fixture("http/plain")), NULL, LIST("/tidy?last"));
    assert_check(0, "GET /tidy=1KB");
    assert_check(2, "GET /hoards=500KB");
}

/* The heap still falls by the 58 KB that the last request frees after its response. */
Test(teardown, what_was_freed_while_requests_were_served_is_no_teardown) {
    assert_no_limit(serve(LIST(fixture("http/plain")), NULL, LIST("/evicts", "/quits")),
                    "torn_down");
    assert_check(0, "GET /hoards=100KB");
}
