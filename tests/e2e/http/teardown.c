/* A leaking page, once its process has freed everything on its way out. */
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
    "    client.send(b'HTTP/1.0 200 OK\\r\\nContent-Length: 6\\r\\n\\r\\nserved')\n"
    "    client.close()\n";

static void visit(const char *path) {
    assert_contains(ask_socket("web.sock", text("GET %s HTTP/1.0\r\n\r\n", path)), "served");
}

/* Gives the report after the server's end. */
static json_t *serve(const char *const *argv, const char *setting, const char *last_path) {
    struct process server = start_with(.argv = argv, .preload = true,
                                       .settings = LIST("HEAPTAG_RULE_LINES=request @http",
                                                        "HEAPTAG_REQUEST_NAMES=path", setting));
    wait_for_output(server, "listening");
    for (int i = 0; i < ROUNDS; i++) {
        visit("/hoards");
        visit("/tidy");
    }
    visit(last_path);
    visit("/quits");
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
    return serve(LIST(python_under_test(), "app.py", way), "HEAPTAG_PYTHON=objects", "/tidy");
}

static void assert_leak_is_known(json_t *report) {
    json_t *requests = member(report, "requests");
    assert_between(row(requests, "names", "GET /hoards"), "live_bytes", ROUNDS * LEAK_BYTES,
                   (ROUNDS + 1) * LEAK_BYTES);
    assert_string(member(requests, "holds_most"), "name", "GET /hoards");
    assert_no_limit(report, "torn_down");
    assert_check(1, "GET /hoards=500KB");
}

Test(teardown, a_page_holds_what_it_did_before_python_began_to_end) {
    assert_leak_is_known(serve_in_python("usual"));
    assert_check(0, "GET /tidy=10KB");
}

Test(teardown, also_in_a_python_that_has_no_signal_handler) {
    assert_leak_is_known(serve_in_python("deaf"));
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

Test(teardown, a_page_that_another_program_empties_at_its_exit_passes_no_budget) {
    assert_limit(serve(LIST(fixture("http/plain")), NULL, "/tidy"), "torn_down");
    assert_contains(run_heaptag("report", "heaptag.out").out, "limit: GET /hoards: ");
    assert_check(2, "GET /hoards=500KB");
    assert_check(0, "GET /tidy=10KB");
}

Test(teardown, what_was_freed_while_requests_were_served_is_no_teardown) {
    assert_no_limit(serve(LIST(fixture("http/plain")), NULL, "/evicts"), "torn_down");
    assert_check(0, "GET /hoards=10KB");
}
