/* What answers say of requests whose memory is partly unseen, or that have not ended. */
#include <signal.h>
#include <string.h>

#include "tests/e2e/answers/check.h"
#include "tests/e2e/clients/wire.h"

TestSuite(request_answers, .timeout = 120);

static struct process serve(const char *const *argv) {
    struct process server =
        start_with(.argv = argv, .preload = true,
                   .settings = LIST("HEAPTAG_RULE_LINES=request @http",
                                    "HEAPTAG_REQUEST_NAMES=path", "HEAPTAG_RECORDS=4"));
    wait_for_output(server, "listening");
    return server;
}

/* Gives the summary of requests, once it has the last of these. */
static json_t *visit(const char *const *paths) {
    for (; *paths; paths++)
        assert_contains(ask_socket("web.sock", text("GET %s HTTP/1.0\r\n\r\n", *paths)), "served");
    json_t *requests;
    wait_until((requests = member(heaptag_json("report", "heaptag.out"), "requests"),
                !json_object_get(requests, "open")));
    return requests;
}

static const char *by_request(void) {
    return output_of(run_heaptag("report", "heaptag.out", "--by", "request"));
}

static const char *as_csv(void) {
    return run_heaptag("export", "heaptag.out", "--format", "csv", "--by", "request").out;
}

static const char *as_metrics(const char *trace) {
    return run_heaptag("export", trace, "--format", "prometheus").out;
}

static const char *top_once(void) {
    return output_of(
        run_heaptag("top", "heaptag.out", "--once", "--interval", "100ms", "--by", "request"));
}

Test(request_answers, no_page_holds_most_while_an_event_loop_kept_more_in_none) {
    struct process server = serve(LIST(fixture("http/plain"), "epoll"));
    visit(LIST("/early", "/late", "/late", "/late", "/last"));
    json_t *requests = visit(LIST("/last"));
    cr_assert_null(json_object_get(requests, "holds_most"));
    assert_number(requests, "outside_bytes", 3000);
    cr_assert(json_is_true(member(row(requests, "names", "GET /late"), "partial")));
    assert_contains(by_request(), "; most was kept in no request (2.9 KB), then by GET /early (at "
                                  "least 1000 B, 1000 B a request)\n");
    assert_contains(by_request(), " >=0 B  GET /late\n");
    assert_contains(by_request(), " >=2.9 KB  (in no request)\n");
    assert_contains(top_once(), " >=1000 B ");
    assert_contains(as_csv(), ",1000,1,0\r\n");
    assert_contains(as_metrics("heaptag.out"), "partial{program=\"plain\",name=\"GET /late\"} 1\n");
    assert_contains(output_of(run_heaptag("diff", "heaptag.out")), "GET /early (at least 1000 B, ");
    stop(server, SIGKILL);
}

Test(request_answers, figures_that_are_whole_are_not_marked) {
    struct process server = serve(LIST(fixture("http/plain")));
    json_t *requests = visit(LIST("/early", "/late", "/late", "/last"));
    cr_assert_null(json_object_get(row(requests, "names", "GET /late"), "partial"));
    assert_contains(by_request(), "; GET /late holds most (2.0 KB, 1000 B a request)\n");
    cr_assert(!contains(by_request(), ">="));
    assert_contains(as_csv(), ",2000,0,0\r\n");
    assert_contains(as_metrics("heaptag.out"), "partial{program=\"plain\",name=\"GET /late\"} 0\n");
    assert_contains(output_of(run_heaptag("diff", "heaptag.out")),
                    "GET /late holds most (2.0 KB, ");
    stop(server, SIGKILL);
}

Test(request_answers, what_node_keeps_from_start_up_hides_no_leaking_page) {
    struct process server =
        serve(LIST(needs_program("node"), "-e",
                   "const kept = [Buffer.allocUnsafeSlow(64 << 20)];"
                   "require('http').createServer((request, response) => {"
                   "    if (request.url == '/leak') kept.push(Buffer.allocUnsafeSlow(8 << 20));"
                   "    setTimeout(() => response.end('served'), 1);"
                   "}).listen('web.sock', () => console.log('listening'));"));
    assert_string(member(visit(LIST("/", "/leak")), "holds_most"), "name", "GET /leak");
    assert_contains(by_request(), "; GET /leak may hold most (8.");
    stop(server, SIGKILL);
}

Test(request_answers, a_request_that_hangs_is_in_top_and_among_the_worst) {
    static const char request[] = "GET /stuck HTTP/1.1\r\n\r\n";
    struct process server = serve(LIST(fixture("http/plain")));
    wire_send(wire_to_path("web.sock"), request, strlen(request));
    wait_for_output(server, "stuck");
    assert_contains(top_once(), "\nstill open: GET /stuck for ");
    assert_contains(output_of(run_heaptag("read", "heaptag.out", "--worst", "1")),
                    "still open: GET /stuck for ");
    json_t *worst = heaptag_json("read", "heaptag.out", "--worst", "1");
    assert_between(row(worst, "oldest_open", "GET /stuck"), "age_us", 100000, 120000000);
    assert_number(mcp_answer("perf", "\"trace\":\"heaptag.out\",\"worst\":true"), "open", 1);
    stop(server, SIGKILL);
    assert_contains(output_of(run_heaptag("read", "heaptag.out", "--worst", "1")),
                    "still open: GET /stuck since ");
}

Test(request_answers, a_page_is_found_by_name_behind_the_slowest) {
    struct process server = serve(LIST(fixture("http/plain")));
    for (int i = 0; i < 25; i++) ask_socket("web.sock", "GET /sleeps HTTP/1.0\r\n\r\n");
    visit(LIST("/early", "/last"));
    json_t *answers[] = {
        heaptag_json("read", "heaptag.out", "--worst", "5", "--name", "GET /early"),
        mcp_answer("perf", "\"trace\":\"heaptag.out\",\"name\":\"GET /early\"")};
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(json_array_size(member(answers[i], "records")), 1);
        assert_number(row(answers[i], "records", "GET /early"), "number", 25);
        assert_no_limit(answers[i], "records_dropped");
    }
    const char *shown =
        output_of(run_heaptag("read", "heaptag.out", "--worst", "1", "--name", "GET /sleeps"));
    assert_contains(shown, "request GET /sleeps: ");
    assert_contains(shown, "of 25 requests with this name, 2");
    assert_limit(mcp_answer("perf", "\"trace\":\"heaptag.out\",\"name\":\"GET /sleeps\""),
                 "records_dropped");
    json_t *all = heaptag_json("read", "heaptag.out", "--worst", "30", "--name", "GET /sleeps");
    assert_contains(shown, text("name, %zu are still", json_array_size(member(all, "records"))));
    struct outcome absent = run_heaptag("read", "heaptag.out", "--worst", "1", "--name", "/early");
    assert_status(absent, 2);
    assert_contains(absent.err, "counts no ended request under the name '/early'; `report");
    assert_status(run_heaptag("read", "heaptag.out", "--name", "GET /early"), 2);
    stop(server, SIGKILL);
    assert_succeeded(run_with(.argv = LIST("true"), .preload = true));
    assert_contains(run_heaptag("read", "heaptag.out", "--worst", "1", "--name", "GET /early").err,
                    "1 trace of other runs");
}

/* A process that served one request, which holds 1,000 bytes. */
static void write_server(int pid, const char *program, const char *page, const char *limit) {
    const char *lines =
        text("{'kind':'header','format':1,'program':'%s','pid':%d,'run':'r'}\n"
             "{'kind':'timing','seq':1,'requests':{'count':1,'allocs':4,'names':[{'name':'%s',"
             "'count':1,'running_us':1,'allocs':4,'live_bytes':1000}]}}\n"
             "{'kind':'snapshot','seq':1,'reason':'exit','live_bytes':1000,'allocs':4,"
             "'limits':[{'code':'%s','text':'%s has a limit'}]}\n",
             program, pid, page, limit, program);
    assert_succeeded(run("mkdir", "-p", "run"));
    write_trace(text("run/%s.%d.jsonl", program, pid), lines);
}

Test(request_answers, only_the_processes_that_may_have_a_name_bear_on_it) {
    write_server(2, "app", "/page", "machine_times");
    for (const char *const *code = LIST("http_callbacks", "deep_bound", "php_manager"); *code;
         code++) {
        write_server(1, "proxy", "GET /page", *code);
        edge("run", "--request-live", "/page=1000", "/page=999");
        edge("run", "--request-allocs", "/page=4", "/page=3");
        assert_contains(check(2, "run", "--request-live", "GET /page=1000"), "proxy has a limit");
    }
    write_server(1, "proxy", "(other)", "request_names_full");
    check(2, "run", "--request-live", "/page=1000");
    check(1, "run", "--request-live", "/page=999");
}

Test(request_answers, a_budget_on_what_a_name_holds_says_when_it_is_a_sum) {
    write_server(1, "app", "/page", "machine_times");
    cr_assert(!contains(check(1, "run", "--request-live", "/page=999"), "summed"));
    write_server(2, "app", "/page", "machine_times");
    assert_contains(check(1, "run", "--request-live", "/page=1999"),
                    "2 requests, summed over processes");
}

Test(request_answers, a_name_is_partial_if_it_is_in_any_process_that_has_it) {
    write_server(1, "app", "/both", "php_manager");
    write_server(2, "app", "/both", "machine_times");
    write_server(3, "app", "/whole", "machine_times");
    for (const char *const *command = LIST("report", "diff"); *command; command++) {
        json_t *requests = member(member(heaptag_json(*command, "run"), "merged"), "requests");
        cr_assert(json_is_true(member(row(requests, "names", "/both"), "partial")));
        cr_assert_null(json_object_get(row(requests, "names", "/whole"), "partial"));
    }
    const char *metrics = as_metrics("run");
    assert_contains(metrics, "\nheaptag_named_request_partial{program=\"app\",name=\"/both\"} 1\n");
    assert_contains(metrics, "_partial{program=\"app\",name=\"/whole\"} 0\n");
    assert_contains(metrics, "_live_bytes{program=\"app\",name=\"/both\"} 2000\n");
}

/* Its last request has this name, which its summary counts under `row_name`. One before is gone. */
static void write_record(const char *name, const char *row_name) {
    write_trace("app.1.jsonl",
                text("{'kind':'header','format':1,'program':'app','pid':1}\n"
                     "{'kind':'request','seq':1,'name':'%s','wall_us':7}\n"
                     "{'kind':'timing','seq':1,'next_record':2,'requests':{'count':2,'dropped':1,"
                     "'names':[{'name':'%s','count':2,'running_us':9}]}}\n"
                     "{'kind':'snapshot','seq':1,'reason':'exit','live_bytes':0}\n",
                     name, row_name));
}

Test(request_answers, a_name_is_found_as_a_report_prints_it) {
    write_record("a\\tb", "a\\tb");
    assert_contains(output_of(run_heaptag("report", "app.1.jsonl", "--by", "request")),
                    " a\\x09b\n");
    json_t *answers[] = {heaptag_json("read", "app.1.jsonl", "--worst", "1", "--name", "a\\x09b"),
                         mcp_answer("perf", "\"trace\":\"app.1.jsonl\",\"name\":\"a\\\\x09b\"")};
    for (size_t i = 0; i < 2; i++) assert_number(row(answers[i], "records", "a\tb"), "wall_us", 7);
}

Test(request_answers, a_name_past_the_limit_is_found_but_may_have_had_slower_requests) {
    write_record("/late", "(other)");
    const char *shown =
        output_of(run_heaptag("read", "app.1.jsonl", "--worst", "1", "--name", "/late"));
    assert_contains(shown, "request /late: ");
    assert_contains(shown, "slower requests of it may be gone");
    struct outcome other = run_heaptag("read", "app.1.jsonl", "--worst", "1", "--name", "(other)");
    assert_status(other, 2);
    assert_contains(other.err, "keep their own names");
}

Test(request_answers, records_that_are_named_other_are_found_so) {
    write_record("(other)", "(other)");
    assert_contains(
        output_of(run_heaptag("read", "app.1.jsonl", "--worst", "1", "--name", "(other)")),
        "request (other): ");
}

Test(request_answers, a_name_may_have_been_slower_in_a_worker_that_had_no_room_for_it) {
    write_record("/page", "/page");
    cr_assert_not(contains(output_of(run_heaptag("read", ".", "--worst", "1", "--name", "/page")),
                           "(other)"));
    write_trace("app.2.jsonl", "{'kind':'header','format':1,'program':'app','pid':2,'ppid':1}\n"
                               "{'kind':'request','seq':1,'name':'(other)','wall_us':900}\n"
                               "{'kind':'timing','seq':1,'next_record':2,'requests':{'count':1,"
                               "'names':[{'name':'(other)','count':1,'running_us':900}]}}\n"
                               "{'kind':'snapshot','seq':1,'reason':'exit','live_bytes':0}\n");
    assert_contains(output_of(run_heaptag("read", ".", "--worst", "1", "--name", "/page")),
                    "may count as (other) there");
}

static void run_php(const char *out, const char *setting) {
    struct paths php = find_paths(project_path("build/packages/usr/bin/php-cgi?*"));
    needs(php.count > 0, "php-cgi");
    write_file("small.php", "<?php $f = new Fiber(fn() => Fiber::suspend()); $f->start();");
    assert_succeeded(run_with(.argv = LIST(php.path[0], "-n", "-q", "small.php"), .preload = true,
                              .settings = LIST(text("HEAPTAG_OUT=%s", out), setting)));
}

Test(request_answers, phps_manager_is_told_of_however_little_it_holds) {
    run_php("zend", "USE_ZEND_ALLOC=1");
    assert_limit(heaptag_json("report", "zend"), "php_manager");
    assert_limit(mcp_answer("summary", "\"trace\":\"zend\""), "php_manager");
    assert_contains(check(2, "zend", "--allocs", "1m"), "USE_ZEND_ALLOC=0");
    check(1, "zend", "--allocs", "1");
    check(0, "zend", "--peak", "1g");
    assert_succeeded(run_heaptag("prune", "zend", "--keep", "0"));
    assert_limit(heaptag_json("report", "zend"), "pruned");
    assert_contains(check(2, "zend", "--allocs", "1m"), "USE_ZEND_ALLOC=0");
    run_php("malloc", "USE_ZEND_ALLOC=0");
    assert_no_limit(heaptag_json("report", "malloc"), "php_manager");
    check(0, "malloc", "--allocs", "1m");
}

Test(request_answers, a_leak_of_pythons_small_objects_does_not_pass_unseen) {
    struct process server = serve(
        LIST(needs_program("python3"), "-S", "-c",
             "import socket\n"
             "listener, kept = socket.create_server('web.sock', family=socket.AF_UNIX), None\n"
             "print('listening', flush=True)\n"
             "while client := listener.accept()[0]:\n"
             "    client.recv(1000)\n"
             "    for i in range(100000): kept = (kept, i)\n"
             "    client.send(b'HTTP/1.0 200 OK\\r\\nContent-Length: 6\\r\\n\\r\\nserved')\n"
             "    client.close()\n"));
    visit(LIST("/leak"));
    assert_contains(check(2, "heaptag.out", "--request-live", "GET /leak=4MB"), "--python objects");
    check(0, "heaptag.out", "--request-live", "GET /leak=200MB");
    assert_contains(check(2, "heaptag.out", "--request-allocs", "1000"), "--python objects");
    assert_contains(by_request(), ">=");
    stop(server, SIGKILL);
    assert_succeeded(run_heaptag("prune", "heaptag.out", "--keep", "0"));
    assert_contains(check(2, "heaptag.out", "--request-live", "GET /leak=4MB"), "--python objects");
}
