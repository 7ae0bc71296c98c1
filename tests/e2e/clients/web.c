/* A whole site: nginx, a libfcgi worker, MariaDB and memcached. */
#include "tests/e2e/clients/backends.h"
#include "tests/e2e/clients/wire.h"

static struct process start_nginx(void) {
    write_file("nginx.conf",
               "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
               "http { access_log off; client_body_temp_path t; proxy_temp_path t;\n"
               "  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
               "  upstream app { server unix:app.sock; keepalive 1; }\n"
               "  server { listen unix:web.sock; location / {\n"
               "    fastcgi_pass app; fastcgi_keep_conn on; fastcgi_request_buffering off;\n"
               "    fastcgi_param SCRIPT_NAME $uri; fastcgi_param QUERY_STRING $args; } } }\n");
    struct process server =
        start_with(.argv = LIST(needs_program("nginx"), "-p", scratch(), "-c", "nginx.conf"));
    wait_until(socket_is_listening("web.sock"));
    return server;
}

static void upload_slowly(struct process worker) {
    static const char head[] = "POST /upload HTTP/1.0\r\nContent-Length: 20\r\n\r\n" SECRET;
    int wire = wire_to_path("web.sock");
    wire_send(wire, head, strlen(head));
    wait_for_output(worker, "reading upload");
    usleep(300000);
    wire_send(wire, SECRET, strlen(SECRET));
    assert_contains(wire_receive_all(wire), "upload read 20");
}

Test(web, each_request_has_its_operations_sources_and_waits_and_no_secret) {
    static const char *const expected[][2] = {
        {"pool", "connect:new query:request fetch"},
        {"pool", "query:worker fetch"},
        {"fresh", "connect:new query:request! close"},
        {"statement", "prepare:worker execute:request fetch fetch close reset:request"},
        {"cache", "set get delete get get!"},
        {"slow", "query:worker fetch"},
        {"many", NULL},
    };
    enum { SLOW = 5, MANY, UPLOAD, REQUESTS };
    struct process cache = start_memcached();
    struct process database = start_mariadb(), web = start_nginx();
    struct process worker =
        start_with(.argv = LIST(fixture("clients/worker"), "app.sock", "100"), .preload = true,
                   .settings =
                       LIST("HEAPTAG_RULE_LINES=request @fastcgi", "HEAPTAG_HOSTCALL_CPU=1"));
    wait_for_output(worker, "listening");
    for (size_t i = 0; i < UPLOAD; i++)
        assert_contains(
            ask_socket("web.sock", text("GET /%s?" SECRET " HTTP/1.0\r\nCookie: " SECRET "\r\n\r\n",
                                        expected[i][0])),
            "read 0");
    upload_slowly(worker);
    wait_until(json_array_size(records_of(worker.pid)) >= REQUESTS);
    assert_succeeded(run_heaptag("snapshot", text("%d", worker.pid)));
    assert_nothing_planted_is_in_the_output();

    json_t *records = records_of(worker.pid);
    cr_assert_eq(json_array_size(records), REQUESTS);
    for (size_t i = 0; i < MANY; i++) {
        const char *listed = operations_of(json_array_get(records, i));
        cr_assert_str_eq(listed, expected[i][1], "/%s: %s", expected[i][0], listed);
    }
    json_t *slow = json_array_get(records, SLOW), *many = json_array_get(records, MANY);
    json_t *mysql = find_where(member(slow, "hostcalls"), "class", "mysql");
    assert_between(mysql, "wall_us", 50000, number_at(slow, "wall_us"));
    assert_between(mysql, "cpu_us", 0, 10000);
    assert_between(slow, "cpu_us", 1, 10000);
    cr_assert_eq(json_array_size(member(many, "client_operations")), 64);
    assert_number(many, "client_operations_dropped", 36);
    assert_number(member(many, "connections"), "worker", 1);
    assert_number(member(many, "connections"), "request", 49);
    assert_between(phase(records, UPLOAD, "input"), "wall_us", 250000, 20e6);
    assert_between(phase(records, UPLOAD, "handler"), "wall_us", 0, 100000);

    assert_contains(run_heaptag("report", "heaptag.out").out, "2 new, 4 worker, 53 request");
    assert_number(member(heaptag_json("report", "heaptag.out"), "connections"), "worker", 4);
    struct process all[] = {worker, web, database, cache};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) stop(all[i], SIGKILL);
}

Test(web, python_with_mysqldb_gives_its_queries) {
    struct process database = start_mariadb();
    struct outcome python = run_preloaded(
        needs_program("python3"), "-c",
        "import MySQLdb\n"
        "db = MySQLdb.connect(unix_socket='db.sock', password='" SECRET "', autocommit=None)\n"
        "cursor = db.cursor()\n"
        "for i in range(25): cursor.execute('SELECT %s, \"" SECRET "\"', (i,))\n"
        "print(cursor.fetchone()[0])\n"
        "db.close()\n");
    assert_succeeded(python);
    cr_assert_str_eq(python.out, "24\n");
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_calls(report, "mysql", "connect", 1, 0);
    assert_calls(report, "mysql", "query", 25, 0);
    assert_calls(report, "mysql", "close", 1, 0);
    assert_nothing_planted_is_in_the_output();
    stop(database, SIGKILL);
}

Test(web, php_with_mysqlnd_says_that_mysql_took_the_time) {
    struct paths found = find_paths(project_path("build/packages/usr/bin/php-cgi?*"));
    needs(found.count > 0, "php-cgi");
    const char *driver = php_extension("mysqlnd"), *mysqli = php_extension("mysqli");
    struct process database = start_mariadb();
    write_file("a.php", "<?php mysqli_report(MYSQLI_REPORT_OFF);\n"
                        "$db = new mysqli('p:localhost', 'u', '" SECRET "', '', 0, 'db.sock');\n"
                        "$db->query('" SECRET "');\n"
                        "echo $db->query('SELECT SLEEP(0.3), \"" SECRET "\"')->num_rows, '!';");
    struct process php =
        start_with(.argv =
                       LIST(found.path[0], "-n", "-d", driver, "-d", mysqli, "-b", "./php.sock"),
                   .preload = true, .settings = LIST("HEAPTAG_RULE_LINES=request @fastcgi"));
    wait_until(socket_is_listening("php.sock"));
    int wire = wire_to_path("php.sock");
    struct wire_request request = wire_request(true, LIST("SCRIPT_FILENAME", "a.php"), "");
    for (int i = 0; i < 2; i++) {
        wire_send(wire, request.bytes, request.size);
        assert_contains(wire_response(wire), "1!");
    }
    wait_until(json_array_size(records_of(php.pid)) >= 2);
    assert_nothing_planted_is_in_the_output();
    json_t *records = records_of(php.pid), *second = json_array_get(records, 1);
    cr_assert_str_eq(operations_of(json_array_get(records, 0)),
                     "connect:new query:request! query:request");
    cr_assert_str_eq(operations_of(second), "reset:worker query:request! query:request");
    assert_string(member(second, "cause"), "kind", "mysql");
    assert_between(member(second, "cause"), "wall_us", 290000, number_at(second, "wall_us"));
    assert_between(second, "wait_us", 0, 100000);
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_calls(report, "mysql", "query", 4, 2);
    assert_between(hostcall(report, "mysql", "query"), "p99_ns", 280e6, 20e9);
    stop(php, SIGKILL);
    stop(database, SIGKILL);
}
