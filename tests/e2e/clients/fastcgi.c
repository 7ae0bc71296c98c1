/* `request @fastcgi`, with the test as the web server. */
#include <stdlib.h>
#include <sys/socket.h>

#include "tests/e2e/clients/clients.h"
#include "tests/e2e/clients/wire.h"

enum { PAUSE_US = 200000, MOST_OF_A_PAUSE_US = 120000, PATIENCE_US = 20000000 };
#define RULE "HEAPTAG_RULE_LINES=request @fastcgi"

static struct process start_worker(const char *socket, const char *requests) {
    struct process worker = start_with(.argv = LIST(fixture("clients/worker"), socket, requests),
                                       .preload = true, .settings = LIST(RULE));
    wait_for_output(worker, "listening");
    return worker;
}

static void ask(int wire, bool keep_alive, const char *script) {
    struct wire_request request = wire_request(keep_alive, LIST("SCRIPT_NAME", script), "");
    wire_send(wire, request.bytes, request.size);
}

/* The phases sum to the whole, but for rounding and the last steps of the ending. */
static void assert_paused_in(json_t *records, size_t index, const char *name) {
    json_t *record = json_array_get(records, index);
    json_int_t wall_us = number_at(record, "wall_us");
    json_int_t sum = column_sum(record, "phases", "wall_us");
    assert_between(phase(records, index, name), "wall_us", MOST_OF_A_PAUSE_US, wall_us);
    assert_between(record, "wall_us", sum - 5, sum + PAUSE_US / 4);
}

Test(fastcgi, each_pause_is_in_its_own_phase_on_a_kept_connection) {
    struct process worker = start_worker("app.sock", "4");
    int wire = wire_to_path("app.sock");
    struct wire_request request = wire_request(true, LIST("SCRIPT_NAME", "/a"), SECRET);
    for (size_t i = 0; i < request.size; i++) {
        usleep(i == request.params_end + 3 ? PAUSE_US : 100);
        wire_send(wire, request.bytes + i, 1);
    }
    assert_contains(wire_response(wire), "a read 10");

    request = wire_request(true, LIST("SCRIPT_NAME", "/b"), SECRET);
    wire_send(wire, request.bytes, request.input_end);
    wait_for_output(worker, "reading b");
    usleep(PAUSE_US);
    wire_send(wire, request.bytes + request.input_end, request.size - request.input_end);
    assert_contains(wire_response(wire), "b read 10");

    ask(wire, true, "/nap");
    assert_contains(wire_response(wire), "nap read 0");

    ask(wire, false, "/large");
    cr_assert(recv(wire, &(char){0}, 1, MSG_PEEK) == 1);
    usleep(PAUSE_US + PAUSE_US / 2);
    assert_contains(wire_response(wire), "large read 0");
    close(wire);

    assert_succeeded(finish(worker));
    json_t *records = records_of(worker.pid);
    cr_assert_eq(json_array_size(records), 4);
    assert_paused_in(records, 0, "params");
    assert_paused_in(records, 1, "input");
    assert_paused_in(records, 2, "handler");
    assert_paused_in(records, 3, "response");
}

Test(fastcgi, waiting_for_a_busy_worker_over_tcp_is_queue_time) {
    struct process worker = start_worker("tcp", "2");
    int port = (int)strtol(read_file(worker.out_path), NULL, 10);
    int wires[] = {wire_to_port(port), wire_to_port(port)};
    ask(wires[1], false, "/second");
    ask(wires[0], false, "/nap");
    for (int i = 0; i < 2; i++) {
        assert_contains(wire_response(wires[i]), "read 0");
        close(wires[i]);
    }
    assert_succeeded(finish(worker));
    json_t *records = records_of(worker.pid);
    assert_paused_in(records, 1, "queue");
    json_t *timing = json_array_get(lines_of_kind(load_only_trace(), "timing"), 0);
    json_t *all = member(member(timing, "requests"), "elapsed");
    cr_assert_leq(number_at(all, "running_us"), number_at(all, "total_us") - MOST_OF_A_PAUSE_US);
}

Test(fastcgi, its_connections_are_foreign_to_http_alone) {
    struct process worker =
        start_with(.argv = LIST(fixture("clients/worker"), "app.sock", "1"), .preload = true,
                   .settings = LIST("HEAPTAG_RULE_LINES=request @http"));
    wait_for_output(worker, "listening");
    int wire = wire_to_path("app.sock");
    ask(wire, false, "/first");
    assert_contains(wire_response(wire), "read 0");
    close(wire);
    assert_succeeded(finish(worker));
    assert_limit(heaptag_json("report", "heaptag.out"), "not_http");
}

Test(fastcgi, a_request_whose_connection_breaks_still_has_its_record) {
    struct process worker = start_worker("app.sock", "1");
    struct wire_request request = wire_request(false, LIST("SCRIPT_NAME", "/a"), "");
    static const char other_protocol[] = "GET /" SECRET " HTTP/1.0\r\n\r\n";
    int wires[] = {wire_to_path("app.sock"), wire_to_path("app.sock"), wire_to_path("app.sock")};
    wire_send(wires[0], other_protocol, strlen(other_protocol));
    wire_send(wires[1], request.bytes, 12); /* half of its first record's content */
    wire_send(wires[2], request.bytes, request.size);
    close(wires[0]);
    close(wires[1]);
    assert_contains(wire_response(wires[2]), "a read 0");
    close(wires[2]);
    assert_succeeded(finish(worker));
    json_t *records = records_of(worker.pid);
    cr_assert_eq(json_array_size(records), 2);
    assert_number(phase(records, 0, "response"), "wall_us", 0);
}

Test(fastcgi, an_event_loops_interleaved_and_pipelined_requests_stay_apart) {
    struct process server = start_with(.argv = LIST(fixture("boundaries/events")), .preload = true,
                                       .settings = LIST(RULE));
    wait_for_output(server, "listening");
    int slow = wire_to_path("app.sock"), hasty = wire_to_path("app.sock");
    struct wire_request request = wire_request(true, LIST("A", "b"), "");
    wire_send(slow, request.bytes, request.input_end);
    wait_for_output(server, "incomplete");
    usleep(PAUSE_US);
    for (size_t i = 1; i < 3; i++)
        memcpy(request.bytes + i * request.size, request.bytes, request.size);
    wire_send(hasty, request.bytes, 3 * request.size);
    for (int i = 0; i < 3; i++) wire_response(hasty);
    wire_send(slow, request.bytes + request.input_end, request.size - request.input_end);
    assert_succeeded(finish(server));

    json_t *records = records_of(server.pid);
    cr_assert_eq(json_array_size(records), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_between(phase(records, i, "handler"), "wall_us", 30000, PATIENCE_US);
        assert_number(find_where(member(json_array_get(records, i), "hostcalls"), "class", "sleep"),
                      "count", 1);
    }
    assert_between(phase(records, 2, "pending"), "wall_us", 2 * 30000, PATIENCE_US);
    assert_paused_in(records, 3, "input");
    json_t *last = json_array_get(records, 3);
    assert_between(last, "elapsed_us", number_at(last, "wall_us") + 3 * 30000, PATIENCE_US);
}

Test(fastcgi, php_cgi_gives_one_record_for_each_request) {
    struct paths found = find_paths(project_path("build/packages/usr/bin/php-cgi?*"));
    needs(found.count > 0, "php-cgi");
    write_file("a.php", "<?php $kept = str_repeat('x', 500000); usleep(20000);"
                        "echo strlen(file_get_contents('php://input')), '!';");
    struct process php = start_with(.argv = LIST(found.path[0], "-n", "-b", "./php.sock"),
                                    .preload = true, .settings = LIST(RULE, "USE_ZEND_ALLOC=0"));
    wait_until(socket_is_listening("php.sock"));
    int wire = -1;
    for (int i = 0; i < 6; i++) {
        bool keep_alive = i >= 3;
        struct wire_request request =
            wire_request(keep_alive,
                         LIST("SCRIPT_FILENAME", "a.php", "REQUEST_METHOD", "POST",
                              "CONTENT_LENGTH", "10", "QUERY_STRING", SECRET),
                         SECRET);
        if (i <= 3) wire = wire_to_path("php.sock");
        wire_send(wire, request.bytes, request.size);
        assert_contains(wire_response(wire), "10!");
        if (!keep_alive) close(wire);
    }
    wait_until(json_array_size(records_of(php.pid)) >= 6);
    assert_nothing_planted_is_in_the_output();
    stop(php, SIGKILL);
    json_t *records = records_of(php.pid);
    cr_assert_eq(json_array_size(records), 6);
    /* PHP frees a page's variables only after its response. */
    assert_between(json_array_get(records, 2), "alloc_bytes", 500000, 5000000);
    assert_between(json_array_get(records, 2), "net_bytes", -10000, 10000);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_limit(report, "queue_unknown");
    cr_assert_null(find_row(member(report, "requests"), "phases", "queue"));
    for (size_t i = 0; i < 6; i++)
        assert_between(phase(records, i, "handler"), "wall_us", 20000, PATIENCE_US);
}
