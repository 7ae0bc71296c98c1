/* The causes of requests in an event loop, whose callbacks may be any request's. */
#include "tests/e2e/clients/clients.h"

TestSuite(http_loops, .timeout = 120);

/* A program that is its own client and backend, and turns its loop by hand. */
static const char by_hand[] =
    "import select, socket, time\n"
    "listener = socket.create_server(('127.0.0.1', 0))\n"
    "backend = socket.create_server(('127.0.0.1', 0))\n"
    "loop, clients = select.epoll(), []\n"
    "def take(path, queued=0):\n"
    "    clients.append(socket.create_connection(listener.getsockname()))\n"
    "    clients[-1].send(b'GET %s HTTP/1.1\\r\\n\\r\\n' % path)\n"
    "    time.sleep(queued)\n"
    "    return listener.accept()[0]\n"
    "def answer(client):\n"
    "    client.send(b'HTTP/1.1 204 No Content\\r\\n\\r\\n')\n"
    "def connect():\n"
    "    peer = socket.socket()\n"
    "    peer.setblocking(False)\n"
    "    peer.connect_ex(backend.getsockname())\n"
    "    peer.setblocking(True)\n"
    "    return peer, backend.accept()[0]\n"
    "def hear(peer, far_end):\n"
    "    far_end.send(b'!')\n"
    "    peer.recv(1)\n"
    "def turn(seconds):\n"
    "    loop.poll(seconds)\n";

static pid_t play(const char *prelude, const char *script) {
    write_file("app.py", text("%s%s", prelude, script));
    struct process server =
        start_with(.argv = LIST(needs_program("python3"), "app.py"), .preload = true,
                   .settings =
                       LIST("HEAPTAG_RULE_LINES=request @http", "HEAPTAG_REQUEST_NAMES=path"));
    assert_succeeded(finish(server));
    return server.pid;
}

static json_t *record_named(pid_t pid, const char *name) {
    return row(heaptag_json("read", trace_path_of(pid), "--since", "0"), "records", name);
}

static void assert_cause(json_t *record, const char *kind, const char *name) {
    assert_string(member(record, "cause"), "kind", kind);
    if (name) assert_string(member(record, "cause"), "name", name);
}

Test(http_loops, a_backend_is_awaited_by_the_request_that_connected_to_it) {
    pid_t pid = play(by_hand, "asks, idles = take(b'/asks'), take(b'/idles')\n"
                              "turn(0.001)\n"
                              "asks.recv(99)\n"
                              "peer, far_end = connect()\n"
                              "turn(0.001)\n"
                              "idles.recv(99)\n"
                              "peer.send(b'?')\n"
                              "turn(0.5)\n"
                              "hear(peer, far_end)\n"
                              "answer(asks), answer(idles)\n");
    assert_cause(record_named(pid, "GET /asks"), "peer", NULL);
    assert_cause(record_named(pid, "GET /idles"), "wait", "suspended");
}

Test(http_loops, a_report_gives_the_number_by_which_read_finds_the_slowest) {
    play(by_hand, "first, second = take(b'/first'), take(b'/second')\n"
                  "first.recv(99), second.recv(99)\n"
                  "answer(second), answer(first)\n");
    assert_contains(run_heaptag("report", "heaptag.out").out, "request 0 GET /first (record 1), ");
    assert_contains(run_heaptag("read", "heaptag.out", "--since", "1").out, "1 request GET /first");
}

Test(http_loops, time_for_which_the_loop_was_held_up_is_no_backends) {
    pid_t pid = play(by_hand, "asks = take(b'/asks')\n"
                              "turn(0.001)\n"
                              "asks.recv(99)\n"
                              "peer, far_end = connect()\n"
                              "peer.send(b'?')\n"
                              "turn(0.001)\n"
                              "time.sleep(0.5)\n"
                              "hear(peer, far_end)\n"
                              "answer(asks)\n");
    assert_cause(record_named(pid, "GET /asks"), "unexplained", "busy event loop");
    assert_contains(run_heaptag("read", "heaptag.out", "--worst", "1").out, "(busy event loop)");
}

Test(http_loops, ready_callbacks_are_no_requests_while_they_may_be_anothers) {
    pid_t pid = play(by_hand, "first, second = take(b'/first'), take(b'/second')\n"
                              "turn(0.001)\n"
                              "first.recv(99), second.recv(99)\n"
                              "turn(0)\n"
                              "time.sleep(0.5)\n"
                              "answer(first), answer(second)\n");
    assert_cause(record_named(pid, "GET /second"), "unexplained", "busy event loop");
}

Test(http_loops, a_callback_of_a_request_that_was_suspended_earlier_is_not_the_next_ones) {
    pid_t pid = play(by_hand, "first, second = take(b'/first'), take(b'/second')\n"
                              "turn(0.001)\n"
                              "first.recv(99)\n"
                              "turn(0.001)\n"
                              "second.recv(99)\n"
                              "turn(0)\n"
                              "kept = bytearray(1000000)\n"
                              "answer(first), answer(second)\n"
                              "alone = take(b'/alone')\n"
                              "alone.recv(99)\n"
                              "turn(0)\n"
                              "more = bytearray(1000000)\n"
                              "answer(alone)\n");
    assert_between(record_named(pid, "GET /second"), "alloc_bytes", 0, 100000);
    assert_between(record_named(pid, "GET /alone"), "alloc_bytes", 1000000, 1100000);
}

Test(http_loops, the_work_of_a_loop_that_never_waits_is_no_requests) {
    pid_t pid = play(by_hand, "for _ in range(100): turn(0)\n"
                              "small = take(b'/small')\n"
                              "small.recv(99)\n"
                              "turn(0)\n"
                              "kept = bytearray(1000000)\n"
                              "answer(small)\n");
    assert_between(record_named(pid, "GET /small"), "alloc_bytes", 0, 100000);
}

Test(http_loops, a_request_that_ran_through_a_poll_fails_no_budget_on_its_memory) {
    play(by_hand, "small = take(b'/small')\n"
                  "turn(0.001)\n"
                  "small.recv(99)\n"
                  "turn(0)\n"
                  "kept_by_a_timer = bytearray(1000000)\n"
                  "answer(small)\n");
    assert_limit(heaptag_json("report", "heaptag.out"), "http_callbacks");
    assert_status(run_heaptag("check", "heaptag.out", "--request-live", "GET /small=100KB"), 2);
}

/* Python specializes a call after its first few, and then makes it from another depth. */
Test(http_loops, the_loops_poll_is_known_as_the_interpreter_warms_up) {
    pid_t pid = play(by_hand, "waits = take(b'/waits')\n"
                              "turn(0.001)\n"
                              "waits.recv(99)\n"
                              "for _ in range(8): turn(0)\n"
                              "turn(0.5)\n"
                              "answer(waits)\n");
    assert_cause(record_named(pid, "GET /waits"), "wait", "suspended");
}

Test(http_loops, a_handlers_own_epoll_is_not_the_loops) {
    pid_t pid = play(by_hand, "waits = take(b'/waits')\n"
                              "turn(0.001)\n"
                              "waits.recv(99)\n"
                              "loop = select.epoll()\n"
                              "turn(0.5)\n"
                              "answer(waits)\n");
    assert_cause(record_named(pid, "GET /waits"), "wait", "epoll_wait");
}

Test(http_loops, a_request_behind_a_slow_one_on_its_connection_says_so) {
    pid_t pid = play(by_hand, "both = take(b'/slow HTTP/1.1\\r\\n\\r\\nGET /behind')\n"
                              "both.recv(99)\n"
                              "time.sleep(0.5)\n"
                              "answer(both), answer(both)\n");
    assert_cause(record_named(pid, "GET /slow"), "sleep", NULL);
    assert_cause(record_named(pid, "GET /behind"), "wait", "pipelined");
}

Test(http_loops, a_request_that_lay_unread_is_admitted) {
    play(by_hand, "late = take(b'/late', queued=0.1)\n"
                  "late.recv(99)\n"
                  "answer(late)\n");
    assert_limit(heaptag_json("report", "heaptag.out"), "http_queued");
}

Test(http_loops, asyncio_has_its_handlers_causes_and_what_they_kept) {
    pid_t pid = play("import asyncio, socket, time\n"
                     "kept = []\n",
                     "async def handle(reader, writer):\n"
                     "    await reader.readuntil(b'\\r\\n\\r\\n')\n"
                     "    kept.append(bytearray(100000))\n"
                     "    time.sleep(0.5)\n"
                     "    writer.write(b'HTTP/1.1 204 No Content\\r\\n\\r\\n')\n"
                     "    kept[0].set()\n"
                     "async def main():\n"
                     "    kept.append(asyncio.Event())\n"
                     "    await asyncio.start_unix_server(handle, 'web.sock')\n"
                     "    client = socket.socket(socket.AF_UNIX)\n"
                     "    client.connect('web.sock')\n"
                     "    client.send(b'GET /naps HTTP/1.1\\r\\n\\r\\n')\n"
                     "    await kept[0].wait()\n"
                     "asyncio.run(main())\n");
    json_t *record = record_named(pid, "GET /naps");
    assert_cause(record, "sleep", NULL);
    assert_between(record, "net_bytes", 50000, 150000);
}
