/* One report on a whole site: nginx, php-fpm's workers, MariaDB and memcached. */
#include "tests/e2e/clients/backends.h"

enum { ROUNDS = 3, LEAK_BYTES = 1 << 20, DELAY_US = 30000 };

#define CONNECT "<?php $db = new mysqli('p:localhost', 'u', '" SECRET "', '', 0, 'db.sock');"

static void write_pages(void) {
    write_file("home.php", CONNECT "$db->query('SELECT \"" SECRET "\"'); echo 'served';");
    write_file("leak.php",
               "<?php FFI::cdef('void *malloc(size_t);')->malloc(1 << 20); echo 'served';");
    write_file("socket.php",
               "<?php $c = pfsockopen('unix://far.sock');"
               "fwrite($c, \"set " SECRET " 0 0 6\\r\\nserved\\r\\n\"); fgets($c);"
               "fwrite($c, \"incr " SECRET " 1\\r\\n\"); fgets($c);"
               "fwrite($c, \"get " SECRET "\\r\\n\"); echo fgets($c), fgets($c), fgets($c);");
    write_file("extension.php",
               "<?php $c = new Memcache; @$c->pconnect('unix://' . getcwd() . '/far.sock', 0, 60);"
               "$c->set('" SECRET "', 'served'); $c->delete('a'); echo $c->get(['a', '" SECRET
               "'])['" SECRET "'];");
}

/* memcached as it would be far away: each command takes DELAY_US to reach it. */
static struct process start_far_cache(void) {
    write_file("far.py",
               text("import socket, threading, time\n"
                    "def pump(source, sink, delay):\n"
                    "    while data := source.recv(4096): time.sleep(delay); sink.sendall(data)\n"
                    "listener = socket.create_server('far.sock', family=socket.AF_UNIX)\n"
                    "while True:\n"
                    "    client, cache = listener.accept()[0], socket.socket(socket.AF_UNIX)\n"
                    "    cache.connect('cache.sock')\n"
                    "    for way in (client, cache, %d / 1e6), (cache, client, 0):\n"
                    "        threading.Thread(target=pump, args=way).start()\n",
                    DELAY_US));
    return start_with(.argv = LIST(needs_program("python3"), "far.py"));
}

/* One shell starts both, so that they are one run. php-fpm must lead the process group, or it would
 * leave it and outlive the test. */
static struct process start_site(void) {
    struct paths fpm = find_paths(project_path("build/packages/usr/sbin/php-fpm*"));
    needs(fpm.count > 0, "php-fpm");
    write_file("php.ini", "ffi.enable=1\n");
    for (const char *const *name = LIST("mysqlnd", "mysqli", "ffi", "memcache"); *name; name++)
        write_file("php.ini", text("%s%s\n", read_file("php.ini"), php_extension(*name)));
    write_file("fpm.conf", "[global]\nerror_log = fpm.log\n[www]\nlisten = app.sock\n"
                           "pm = static\npm.max_children = 3\n");
    write_file(
        "nginx.conf",
        text(
            "%s daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}\n"
            "http { access_log off; client_body_temp_path t; proxy_temp_path t;\n"
            "  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
            "  server { listen unix:web.sock; root .; location / { fastcgi_pass unix:app.sock;\n"
            "    fastcgi_param SCRIPT_NAME $uri; fastcgi_param SCRIPT_FILENAME $request_filename;\n"
            "    fastcgi_param REQUEST_METHOD GET; fastcgi_param QUERY_STRING $args; } } }\n",
            geteuid() == 0 ? "user root;" : ""));
    const char *script = "\"$1\" -p \"$PWD\" -c nginx.conf &\n"
                         "exec \"$0\" -F -R -n -c php.ini -p \"$PWD\" -y fpm.conf";
    return start_with(.argv = LIST("sh", "-c", script, fpm.path[0], needs_program("nginx")),
                      .preload = true,
                      .settings = LIST("HEAPTAG_RULE_LINES=request @http\nrequest @fastcgi",
                                       "HEAPTAG_REQUEST_NAMES=path"));
}

static void visit(const char *page) {
    assert_contains(ask_socket("web.sock", text("GET /%s.php?" SECRET " HTTP/1.0\r\n\r\n", page)),
                    "served");
}

static json_t *merged_report(void) {
    return member(heaptag_json("report", "heaptag.out"), "merged");
}

static void assert_cache_took_the_time(json_t *records, const char *page, const char *operations) {
    json_t *record = find_where(records, "name", page), *cause = member(record, "cause");
    cr_assert_str_eq(operations_of(record), operations);
    assert_string(cause, "kind", "memcached");
    assert_contains(string_at(cause, "peer"), "far.sock");
    /* The client may have lost its processor between a write and its wait. */
    assert_between(cause, "wall_us", DELAY_US, number_at(record, "wall_us"));
}

Test(site, one_report_names_the_slow_page_its_database_and_the_leaking_page) {
    struct process others[] = {start_memcached(), start_far_cache(), start_site(), start_mariadb()};
    write_pages();
    for (const char *const *name = LIST("far.sock", "app.sock", "web.sock"); *name; name++)
        wait_until(socket_is_listening(*name));
    for (int i = 0; i < ROUNDS; i++) {
        visit("home");
        visit("leak");
    }
    visit("socket");
    visit("extension");
    /* However crowded the machine, this page is the slowest. */
    wait_until(number_at(member(merged_report(), "requests"), "count") == 2 * (2 * ROUNDS + 2));
    json_int_t worst_us =
        number_at(member(member(merged_report(), "requests"), "elapsed"), "worst_us");
    write_file("orders.php", text(CONNECT "$db->query('SELECT SLEEP(%f)'); echo 'served';",
                                  0.2 + 1.5e-6 * (double)worst_us));
    visit("orders");
    wait_until(number_at(member(merged_report(), "requests"), "count") == 2 * (2 * ROUNDS + 3));

    const char *shown = run_heaptag("report", "heaptag.out").out;
    assert_contains(shown, "/orders.php (p99");
    assert_contains(shown, "; /leak.php holds most (at least 3.0 MB, 1.0 MB a request)");
    assert_contains(shown, text("perf: %d requests of 2 programs", 2 * (2 * ROUNDS + 3)));
    assert_contains(shown, text(" nginx %d, p50", 2 * ROUNDS + 3));
    assert_contains(shown, "USE_ZEND_ALLOC=0");
    assert_status(run_heaptag("check", "heaptag.out", "--request-live", "/leak.php=1MB"), 1);
    struct outcome unseen = run_heaptag("check", "heaptag.out", "--request-allocs", "/home.php=1k");
    assert_status(unseen, 2);
    assert_contains(unseen.err, "USE_ZEND_ALLOC=0");
    assert_contains(shown, " ms (query, db.sock)");
    json_t *report = merged_report(), *requests = member(report, "requests");
    assert_no_limit(report, "not_http");
    json_t *behind = find_where(member(requests, "worst_of_programs"), "name", "/orders.php");
    assert_string(member(behind, "cause"), "kind", "mysql");
    assert_between(member(behind, "cause"), "wall_us", 200000, number_at(behind, "wall_us"));
    assert_between(row(requests, "names", "/leak.php"), "live_bytes", ROUNDS * LEAK_BYTES,
                   (ROUNDS + 1) * LEAK_BYTES);

    /* Each worker connects once, and every page's query follows its connect or reset. */
    json_t *connections = member(report, "connections");
    assert_between(connections, "new", 1, 3);
    assert_number(connections, "worker", ROUNDS + 1 - number_at(connections, "new"));
    assert_number(connections, "request", ROUNDS + 1);
    assert_calls(report, "mysql", "query", ROUNDS + 1, 0);

    json_t *records = member(heaptag_json("read", "heaptag.out", "--worst", "20"), "records");
    assert_cache_took_the_time(records, "/socket.php", "set increment! get");
    assert_cache_took_the_time(records, "/extension.php", "set delete mget");
    assert_nothing_planted_is_in_the_output();
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) stop(others[i], SIGKILL);
}
