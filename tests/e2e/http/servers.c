/* `request @http` on real servers, each with a slow page and a leaking page. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/clients/wire.h"
#include "tests/support/harness.h"

TestSuite(http, .timeout = 120);

#define NAMED LIST("HEAPTAG_RULE_LINES=request @http", "HEAPTAG_REQUEST_NAMES=path")
#define GET(path) "GET " path " HTTP/1.1\r\nHost: h\r\nCookie: s3cr3t\r\n\r\n"
#define LAST(path) "GET " path " HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n"

enum { SLOW_US = 300000, LEAK_BYTES = 1 << 20, ROUNDS = 5 };

static json_t *whole_report(void) {
    json_t *report = heaptag_json("report", "heaptag.out");
    return json_object_get(report, "merged") ?: report;
}

static json_t *requests_once_there_are(json_int_t count) {
    json_t *requests = member(whole_report(), "requests");
    for (int tries = 0; tries < 100 && number_at(requests, "count") < count; tries++) {
        usleep(100000);
        requests = member(whole_report(), "requests");
    }
    assert_number(requests, "count", count);
    cr_assert_eq(column_sum(requests, "names", "count"), count);
    return requests;
}

static void assert_no_secret(void) {
    assert_status(run("sh", "-c", "grep -l s3cr3t heaptag.out/*.jsonl"), 1);
}

/* Its time runs from the server's read to after its write, so a stall can only lengthen it. */
static void assert_pages_are_named(json_t *requests) {
    assert_between(row(requests, "names", "GET /slow"), "worst_us", SLOW_US * 0.99, 100 * SLOW_US);
    assert_between(row(requests, "names", "GET /leak"), "live_bytes", ROUNDS * LEAK_BYTES,
                   (ROUNDS + 1) * LEAK_BYTES);
    json_t *tidy = row(requests, "names", "GET /tidy/*");
    assert_between(tidy, "alloc_bytes", ROUNDS * LEAK_BYTES, 1 << 30);
    assert_between(tidy, "live_bytes", 0, LEAK_BYTES / 2);
    assert_string(member(requests, "holds_most"), "name", "GET /leak");
    assert_contains(run_heaptag("report", "heaptag.out").out, "; GET /leak holds most");
}

static void visit_pages(void) {
    for (int i = 0; i < ROUNDS; i++) {
        assert_contains(ask_socket("web.sock", text(LAST("/tidy/%d"), i)), "served");
        assert_contains(ask_socket("web.sock", LAST("/leak?key=s3cr3t")), "served");
    }
    assert_contains(ask_socket("web.sock", LAST("/slow")), "served");
}

static struct process start_gunicorn(const char *threads) {
    const char *python = needs_program("python3");
    needs(run(python, "-c", "import gunicorn").status == 0, "gunicorn");
    write_file("app.py", "import time\n"
                         "kept = []\n"
                         "def app(environ, start_response):\n"
                         "    path = environ['PATH_INFO']\n"
                         "    block = bytearray(1 << 20)\n"
                         "    if path == '/leak': kept.append(block)\n"
                         "    if path == '/slow': time.sleep(0.3)\n"
                         "    if path == '/hang': print('hung', flush=True); time.sleep(100)\n"
                         "    start_response('200 OK', [])\n"
                         "    yield b'served'\n");
    struct process master =
        start_with(.argv = LIST(python, "-m", "gunicorn", "--preload", "--workers", "2",
                                "--threads", threads, "--bind", "unix:web.sock", "app:app"),
                   .preload = true,
                   .settings = LIST("HEAPTAG_RULE_LINES=request @http",
                                    "HEAPTAG_REQUEST_NAMES=path", "HEAPTAG_PYTHON=objects"));
    wait_until(socket_is_listening("web.sock"));
    return master;
}

static void assert_check(int status, const char *flag, const char *budget) {
    assert_status(run_heaptag("check", "heaptag.out", flag, budget), status);
}

Test(http, every_output_names_the_pages_of_gunicorns_workers) {
    struct process master = start_gunicorn("2");
    visit_pages();
    json_t *requests = requests_once_there_are(2 * ROUNDS + 1);
    assert_pages_are_named(requests);
    assert_between(row(requests, "names", "GET /slow"), "running_us", SLOW_US, 100 * SLOW_US);
    assert_check(1, "--request-p99", "GET /slow=290ms");
    assert_check(0, "--request-p99", "GET /slow=60s");
    assert_check(1, "--request-live", "GET /leak=4MB");
    assert_check(2, "--request-live", "GET /absent=1MB");
    assert_check(1, "--request-allocs", "GET /leak=1");
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "prometheus").out,
                    text("name=\"GET /leak\"} %d\n", ROUNDS));
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "csv", "--by", "request").out,
                    ",\"GET /slow\",");
    assert_contains(
        run_heaptag("top", "heaptag.out", "--once", "--interval", "100ms", "--by", "request").out,
        "GET /tidy/*");
    const char *by_request = run_heaptag("report", "heaptag.out", "--by", "request").out;
    assert_contains(by_request, "  GET /tidy/*\n");
    assert_contains(by_request, "ranked by p99");
    assert_contains(run_heaptag("report", "heaptag.out", "--by", "entry", "--top", "1").out,
                    " more (--top all)\n");
    assert_succeeded(stop(master, SIGTERM));
    assert_no_secret();
}

/* With no threads, since those of a newer gunicorn wait in an event loop. */
Test(http, a_page_that_cleans_up_passes_the_budget_that_a_leak_fails) {
    struct process master = start_gunicorn("1");
    visit_pages();
    requests_once_there_are(2 * ROUNDS + 1);
    assert_check(0, "--request-live", "GET /tidy/*=1MB");
    assert_check(1, "--request-live", "GET /leak=1MB");
    assert_succeeded(stop(master, SIGTERM));
    assert_check(0, "--request-live", "GET /tidy/*=1MB");
    assert_check(1, "--request-live", "GET /leak=1MB");
}

Test(http, a_request_that_hangs_until_a_kill_lets_no_budget_pass) {
    struct process master = start_gunicorn("1");
    ask_socket("web.sock", LAST("/"));
    wire_send(wire_to_path("web.sock"), LAST("/hang"), strlen(LAST("/hang")));
    wait_for_output(master, "hung");
    assert_number(requests_once_there_are(1), "open", 1);
    kill(-master.pid, SIGKILL);
    finish(master);
    wait_until(!number_at(whole_report(), "running"));
    assert_limit(whole_report(), "requests_open");
    assert_check(2, "--request-p99", "60s");
}

static const char clustered_app[] =
    "const cluster = require('cluster'), kept = [];\n"
    "if (cluster.isPrimary) cluster.fork();\n"
    "else require('http').createServer((request, response) => {\n"
    "    if (request.url == '/leak') kept.push(Buffer.allocUnsafeSlow(1 << 20));\n"
    "    request.resume().on('end', () => {\n"
    "        response.write('ser');\n"
    "        setTimeout(() => response.end('ved'), request.url == '/slow' ? 301 : 0);\n"
    "    });\n"
    "}).on('upgrade', (request, socket) =>\n"
    "    socket.end('HTTP/1.1 101 Switching\\r\\n\\r\\nframes')\n"
    ").listen('web.sock');\n";

static struct process start_node(const char *app) {
    write_file("app.js", app);
    struct process server = start_with(.argv = LIST(needs_program("node"), "app.js"),
                                       .preload = true, .settings = NAMED);
    wait_until(socket_is_listening("web.sock"));
    return server;
}

Test(http, an_event_loop_that_is_passed_its_connections_suspends_a_slow_request) {
    struct process server = start_node(clustered_app);
    int slow = wire_to_path("web.sock");
    wire_send(slow, LAST("/slow"), strlen(LAST("/slow")));
    ask_socket(
        "web.sock",
        GET("/leak")
            GET("/leak") "HEAD /a HTTP/1.1\r\nHost: h\r\n\r\n"
                         "POST /a HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\n"
                         "Transfer-Encoding: chunked\r\n\r\n6\r\ns3cr3t\r\n0\r\n\r\n" LAST("/a"));
    assert_contains(ask_socket("web.sock",
                               "GET /socket HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\n"
                               "Connection: upgrade\r\n\r\n"),
                    "frames");
    wire_receive_all(slow);
    json_t *requests = requests_once_there_are(7);
    json_t *page = row(requests, "names", "GET /slow");
    assert_between(page, "running_us", 0, number_at(page, "total_us") - SLOW_US / 2);
    assert_between(requests, "worst_us", SLOW_US, 100 * SLOW_US);
    assert_between(row(requests, "names", "GET /leak"), "live_bytes", LEAK_BYTES, 3 * LEAK_BYTES);
    assert_number(row(requests, "names", "HEAD /a"), "count", 1);
    assert_number(row(requests, "names", "POST /a"), "count", 1);
    assert_limit(whole_report(), "not_http");
    assert_limit(whole_report(), "http_callbacks");
    assert_check(2, "--request-live", "GET /slow=1GB");
    assert_limit(whole_report(), "uncollected");
    cr_assert(json_is_true(member(row(requests, "names", "GET /leak"), "unsure")));
    assert_contains(run_heaptag("report", "heaptag.out").out, "; GET /leak may hold most (");
    assert_contains(run_heaptag("report", "heaptag.out", "--by", "request").out, " MB?  GET /leak");
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "csv", "--by", "request").out,
                    ",1,1\r\n");
    assert_contains(run_heaptag("export", "heaptag.out", "--format", "prometheus").out,
                    "unsure{program=\"node\",name=\"GET /leak\"} 1\n");
    assert_no_limit(whole_report(), "http_unfollowed");
    stop(server, SIGTERM);
    assert_no_secret();
}

Test(http, buffers_that_await_a_collector_fail_no_budget) {
    struct process server = start_node("require('http').createServer((request, response) => {\n"
                                       "    Buffer.allocUnsafeSlow(1 << 20);\n"
                                       "    response.end('served');\n"
                                       "}).listen('web.sock');\n");
    assert_contains(ask_socket("web.sock", LAST("/tidy")), "served");
    requests_once_there_are(1);
    assert_no_limit(whole_report(), "http_callbacks");
    assert_check(2, "--request-live", "GET /tidy=1KB");
    stop(server, SIGTERM);
}

static void make_certificate(void) {
    assert_succeeded(run(needs_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                         "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=h", "-keyout",
                         "key.pem", "-out", "cert.pem"));
}

static const char *ask_with_tls(const char *request) {
    return run_with(.argv = LIST("openssl", "s_client", "-quiet", "-unix", "tls.sock"),
                    .input = request)
        .out;
}

static struct process start_site(const char *const *settings) {
    make_certificate();
    assert_succeeded(run("truncate", "-s", "3M", "large"));
    write_file(
        "nginx.conf",
        text("%s daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}\n"
             "http { access_log off; client_body_temp_path t; proxy_temp_path t;\n"
             "  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t; sendfile on;\n"
             "  server { listen unix:web.sock; listen unix:tls.sock ssl; root .;\n"
             "    ssl_certificate cert.pem; ssl_certificate_key key.pem;\n"
             "    location / { return 200 'served'; } location /large {} } }\n",
             geteuid() == 0 ? "user root;" : ""));
    struct process master =
        start_with(.argv = LIST(needs_program("nginx"), "-p", scratch(), "-c", "nginx.conf"),
                   .preload = true, .settings = settings);
    wait_until(socket_is_listening("tls.sock"));
    return master;
}

Test(http, nginx_is_followed_through_pipelining_sendfile_and_tls) {
    struct process master = start_site(NAMED);
    const char *many = "";
    for (int i = 0; i < 100; i++) many = text("%s" GET("/orders/%d?s3cr3t"), many, i);
    many = text("%sHEAD /large HTTP/1.1\r\nHost: h\r\n\r\n" GET("/large") LAST("/"), many);
    assert_contains(ask_socket("web.sock", many), "served");
    assert_contains(ask_with_tls(many), "served");
    json_t *requests = requests_once_there_are(206);
    assert_number(row(requests, "names", "GET /orders/*"), "count", 200);
    assert_number(row(requests, "names", "GET /large"), "count", 2);
    assert_no_limit(whole_report(), "http_unfollowed");
    ask_socket("web.sock", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    assert_succeeded(stop(master, SIGQUIT));
    assert_limit(whole_report(), "http_unfollowed");
    assert_no_secret();
}

Test(http, names_are_bounded) {
    struct process master = start_site(NAMED);
    const char *many = "";
    for (int i = 0; i < 520; i++) many = text("%s" GET("/%c%c"), many, 'a' + i / 26, 'a' + i % 26);
    ask_socket("web.sock", text("%s" LAST("/aa"), many));
    json_t *requests = requests_once_there_are(521);
    assert_number(row(requests, "names", "(other)"), "count", 20);
    assert_number(row(requests, "names", "GET /aa"), "count", 2);
    assert_limit(whole_report(), "request_names_full");
    assert_succeeded(stop(master, SIGQUIT));
}

Test(http, no_path_is_kept_unless_names_are_asked_for) {
    struct process master = start_site(LIST("HEAPTAG_RULE_LINES=request @http"));
    ask_socket("web.sock", LAST("/s3cr3t/private"));
    assert_succeeded(stop(master, SIGQUIT));
    json_t *requests = member(whole_report(), "requests");
    assert_number(requests, "count", 1);
    cr_assert_eq(json_array_size(member(requests, "names")), 0);
    assert_status(run("sh", "-c", "grep -l /private heaptag.out/*.jsonl"), 1);
}

Test(http, tls_that_is_fed_from_memory_is_followed) {
    make_certificate();
    write_file("app.py",
               "import asyncio, ssl\n"
               "async def serve(reader, writer):\n"
               "    await reader.readuntil(b'\\r\\n\\r\\n')\n"
               "    await asyncio.sleep(0.3)\n"
               "    writer.write(b'HTTP/1.1 200 OK\\r\\nContent-Length: 6\\r\\n\\r\\nserved')\n"
               "    writer.close()\n"
               "async def main():\n"
               "    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)\n"
               "    context.load_cert_chain('cert.pem', 'key.pem')\n"
               "    server = await asyncio.start_unix_server(serve, 'tls.sock', ssl=context)\n"
               "    await server.serve_forever()\n"
               "asyncio.run(main())\n");
    struct process server = start_with(.argv = LIST(needs_program("python3"), "app.py"),
                                       .preload = true, .settings = NAMED);
    wait_until(socket_is_listening("tls.sock"));
    assert_contains(ask_with_tls(LAST("/slow")), "served");
    assert_between(row(requests_once_there_are(1), "names", "GET /slow"), "worst_us", SLOW_US,
                   100 * SLOW_US);
    stop(server, SIGKILL);
}

Test(http, php_fpm_charges_a_script_with_what_it_frees_and_leaks_after_its_response) {
    struct paths servers = find_paths(project_path("build/packages/usr/sbin/php-fpm*"));
    struct paths ffi = find_paths(project_path("build/packages/usr/lib/php/*/ffi.so"));
    needs(servers.count && ffi.count, "php-fpm and its FFI");
    write_file("fpm.conf", "[global]\nerror_log = fpm.log\n[www]\nlisten = app.sock\n"
                           "pm = static\npm.max_children = 2\n");
    write_file("leak.php", "<?php FFI::cdef('void *malloc(size_t);')->malloc(1 << 20);");
    write_file("tidy.php", "<?php $a = str_repeat('a', 1 << 20); fastcgi_finish_request();");
    write_file("late.php", "<?php fastcgi_finish_request(); $pair = stream_socket_pair(1, 1, 0);"
                           "$none = null; stream_select($pair, $none, $none, 0);"
                           "FFI::cdef('void *malloc(size_t);')->malloc(2 << 20);");
    struct process master =
        start_with(.argv = LIST(servers.path[0], "--nodaemonize", "--allow-to-run-as-root", "-n",
                                "-p", scratch(), "-y", "fpm.conf", "-d",
                                text("extension=\"%s\"", ffi.path[0]), "-d", "ffi.enable=1"),
                   .preload = true,
                   .settings = LIST("HEAPTAG_RULE_LINES=request @fastcgi",
                                    "HEAPTAG_REQUEST_NAMES=path", "USE_ZEND_ALLOC=0"));
    wait_until(socket_is_listening("app.sock"));
    for (int i = 0; i < 3 * ROUNDS; i++) {
        const char *script = LIST("/tidy.php", "/leak.php", "/late.php")[i % 3];
        struct wire_request request =
            wire_request(false,
                         LIST("QUERY_STRING", "s3cr3t", "SCRIPT_NAME", script, "SCRIPT_FILENAME",
                              text("%s%s", scratch(), script), "REQUEST_METHOD", "GET"),
                         "");
        int wire = wire_to_path("app.sock");
        wire_send(wire, request.bytes, request.size);
        wire_response(wire);
        close(wire);
    }
    json_t *requests = requests_once_there_are(3 * ROUNDS);
    assert_between(row(requests, "names", "/leak.php"), "live_bytes", ROUNDS * LEAK_BYTES,
                   (ROUNDS + 1) * LEAK_BYTES);
    assert_between(row(requests, "names", "/tidy.php"), "alloc_bytes", ROUNDS * LEAK_BYTES,
                   1 << 30);
    wait_until(number_at(row(member(whole_report(), "requests"), "names", "/tidy.php"),
                         "live_bytes") < LEAK_BYTES / 2);
    wait_until(number_at(row(member(whole_report(), "requests"), "names", "/late.php"),
                         "alloc_bytes") >= 2 * ROUNDS * LEAK_BYTES);
    assert_string(member(member(whole_report(), "requests"), "holds_most"), "name", "/late.php");
    assert_check(1, "--request-live", "/late.php=9MB");
    assert_check(0, "--request-live", "/late.php=11MB");
    assert_succeeded(stop(master, SIGQUIT));
    assert_no_secret();
}
