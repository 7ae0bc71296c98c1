/* The rules of tools/rules/, each on its real program. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/servers.h"

static const char *rules_for(const char *program) {
    return text("HEAPTAG_RULES=%s", project_path(text("tools/rules/%s.rules", program)));
}

static json_t *with_every_rule_matched(json_t *report) {
    json_t *unmatched = find_row(report, "limits", "rule_unmatched");
    cr_assert_null(unmatched, "%s", shown_json(unmatched));
    assert_no_limit(report, "bad_rule");
    assert_no_limit(report, "bad_setting");
    return report;
}

static json_t *report_with_every_rule_matched(void) {
    return with_every_rule_matched(heaptag_json("report", "heaptag.out"));
}

Test(example_rules, redis_tags_each_type_of_data) {
    struct process server = start_with(.argv = LIST(needs_program("redis-server"), "--port", "0",
                                                    "--unixsocket", "redis.sock", "--save", ""),
                                       .preload = true, .settings = LIST(rules_for("redis")));
    wait_until(socket_is_listening("redis.sock"));
    ask_socket("redis.sock", text("HSET user name ann\r\nRPUSH queue %09000d\r\nSADD seen ann\r\n"
                                  "XADD log * event start\r\nZADD board 1 ann\r\nSAVE\r\n"
                                  "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\nQUIT\r\n",
                                  0));
    assert_succeeded(stop(server, SIGTERM));
    assert_between(row(report_with_every_rule_matched(), "tags", "lists"), "live_bytes", 9000,
                   10000);
}

Test(example_rules, nginx_tags_the_requests_of_its_workers) {
    struct process master = start_nginx(LIST(rules_for("nginx")));
    for (int i = 0; i < 20; i++)
        assert_contains(ask_socket("web.sock", "GET / HTTP/1.0\r\n\r\n"), "hello");
    assert_succeeded(stop(master, SIGQUIT));

    json_int_t in_workers = 0;
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    for (size_t i = 0; i < traces.count; i++) {
        json_t *trace = load_trace(traces.path[i]);
        json_t *http = find_row(last_snapshot(trace), "tags", "http");
        bool is_worker = number_at(trace_header(trace), "pid") != master.pid;
        if (is_worker && !http) continue; /* the other took every request */
        with_every_rule_matched(last_snapshot(trace));
        if (is_worker) in_workers += number_at(http, "alloc_bytes");
    }
    /* Each request takes a pool of 4 KB. */
    cr_assert(in_workers >= 20 * 4096 && in_workers < 20 * 3 * 4096, "%lld bytes", in_workers);
}

/* Through Python, since on some releases the sqlite3 shell has a stripped SQLite of its own. */
#define SQL(database, script)                                                                      \
    LIST(needs_program("python3"), "-c",                                                           \
         "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])", database, \
         script)

Test(example_rules, sqlite_tags_the_pages_of_a_table) {
    const char *script = "CREATE TABLE t(x); "
                         "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 4000) "
                         "INSERT INTO t SELECT randomblob(900) FROM n";
    assert_succeeded(run_with(.argv = SQL(":memory:", script), .preload = true,
                              .settings = LIST(rules_for("sqlite"))));
    /* Four such rows fill a page of 4 KB. */
    assert_between(row(report_with_every_rule_matched(), "tags", "pages"), "at_peak_bytes",
                   1000 * 4096, 1200 * 4096);
}

Test(example_rules, sqlite_matches_every_rule_when_it_only_reads) {
    assert_succeeded(
        run_with(.argv = SQL("shop.db", "CREATE TABLE t(x); INSERT INTO t VALUES (1)")));
    /* A value of under 1,200 bytes may come from SQLite's lookaside, with no call to malloc. */
    assert_succeeded(run_with(.argv = SQL("shop.db", "SELECT hex(zeroblob(2000 * x)) FROM t"),
                              .preload = true, .settings = LIST(rules_for("sqlite"))));
    row(report_with_every_rule_matched(), "tags", "schema");
}

Test(example_rules, python_tags_strings_apart_from_bytes) {
    assert_succeeded(
        run_with(.argv = LIST(
                     needs_program("python3"), "-c",
                     "import mmap; b = mmap.mmap(-1, 9 << 20).read(); s = 'ab'.center(5 << 20)"),
                 .preload = true, .settings = LIST(rules_for("python"), "PYTHONMALLOC=malloc")));
    json_t *report = report_with_every_rule_matched();
    assert_between(row(report, "tags", "bytes"), "at_peak_bytes", 9 << 20, 10 << 20);
    assert_between(row(report, "tags", "strings"), "at_peak_bytes", 5 << 20, 6 << 20);
}

static json_t *php_keeping(int objects) {
    struct paths found = find_paths(project_path("build/packages/usr/bin/php-cgi?*"));
    needs(found.count > 0, "php-cgi");
    write_file("a.php", text("<?php class P { public $v; }\n"
                             "for ($i = 0; $i < %d; $i++) $kept['key' . $i] = new P;",
                             objects));
    assert_succeeded(run_with(.argv = LIST(found.path[0], "-n", "a.php"), .preload = true,
                              .settings = LIST(rules_for("php"), "USE_ZEND_ALLOC=0")));
    return report_with_every_rule_matched();
}

Test(example_rules, php_tags_objects_apart_from_arrays) {
    json_int_t own = number_at(row(php_keeping(1), "tags", "arrays"), "at_peak_bytes");
    json_t *report = php_keeping(8193);
    /* An object of one property takes 56 bytes, and a slot of a hash table 40. The peak is when the
     * table doubles, and both the old and the new are held. */
    assert_between(row(report, "tags", "objects"), "at_peak_bytes", 8193 * 56, 8193 * 80);
    assert_between(row(report, "tags", "arrays"), "at_peak_bytes", own + 24000 * 40,
                   own + 25200 * 40);
}

Test(example_rules, postgres_tags_a_sort_and_blames_no_allocator) {
    struct paths found = find_paths(project_path("build/packages/usr/lib/postgresql/*/bin"));
    needs(found.count > 0, "PostgreSQL");
    /* It refuses root, and another user may be unable to reach the project's folder. */
    const char *user = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups";
    const char *commands = text(
        "mkdir -m 777 own; chmod 755 .; cp \"$1\" \"$2\" own; cd own\n"
        "%s \"$3/initdb\" --no-sync --no-locale -D data >/dev/null\n"
        "%s env HEAPTAG_RULES=postgres.rules LD_PRELOAD=./libheaptag.so \"$3/postgres\" --single "
        "-c jit=off -c enable_mergejoin=off -c work_mem=64MB -D data postgres; mv heaptag.out ..",
        user, user);
    assert_succeeded(run_with(
            .argv = LIST("sh", "-ec", commands, "sh", libheaptag(),
                         project_path("tools/rules/postgres.rules"), found.path[0]),
            .input =
                "create table t as select g, repeat('x', 500) || g m from generate_series(1, 8000) "
                "g\n"
                "select count(*) from (select g % 9 from t group by 1) s, t a join t b using (g)\n"
                "prepare last as select g from t order by m offset 7999\nexecute last\n"));
    json_t *report = report_with_every_rule_matched();
    assert_between(row(report, "tags", "sorts"), "at_peak_bytes", 8000 * 500, 3 * 8000 * 500);
    for (const char *const *helper = LIST("palloc", "palloc0", "MemoryContextAlloc"); *helper;
         helper++)
        cr_assert_null(find_row(report, "sites", *helper));
}
