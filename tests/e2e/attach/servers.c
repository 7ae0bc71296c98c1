/* Real servers are attached and detached under load, and fail no request. */
#include <signal.h>

#include "tests/e2e/attach/attached.h"
#include "tests/support/servers.h"

TestSuite(attach_servers, .timeout = 180);

/* It attaches twice, and the second time waits until the server has been seen to allocate. */
static json_t *attach_under_load(struct process server, const char *rule) {
    needs_root();
    attach_to(server, "--out", "first");
    detach_from(server);
    attach_to(server, "--out", "out", "--rule", rule);
    wait_until(
        number_at(member(member(heaptag_json("report", "out"), "merged"), "heap"), "allocs") > 20);
    assert_succeeded(run_heaptag("detach", pid_of(server), "--out", "out"));
    return member(heaptag_json("report", "out"), "merged");
}

static struct process start_web_client(void) {
    wait_until(socket_is_listening("web.sock"));
    return when_ready(
        start_with(.argv = LIST(
                       needs_program("python3"), "-uc",
                       "import itertools, os, socket\n"
                       "for count in itertools.takewhile(lambda _: not os.path.exists('stop'), "
                       "itertools.count()):\n"
                       "  with socket.socket(socket.AF_UNIX) as web:\n"
                       "    web.connect('web.sock'); web.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n')\n"
                       "    assert web.makefile('rb').read().endswith(b'hello')\n"
                       "  if count == 20: print('ready')\n"
                       "print('ok')\n")));
}

Test(attach_servers, redis) {
    struct process server = start_with(.argv = LIST(needs_program("redis-server"), "--port", "0",
                                                    "--save", "", "--unixsocket", "redis.sock"));
    wait_until(socket_is_listening("redis.sock"));
    struct process client =
        start_with(.argv = LIST(needs_program("redis-benchmark"), "-s", "redis.sock", "-c", "4",
                                "-t", "set", "-r", "100000", "-n", "1000000000", "-q"));
    json_t *merged = attach_under_load(server, "request processCommand");
    cr_assert_gt(number_at(member(merged, "requests"), "count"), 0);
    assert_no_limit(heaptag_json("report", "out"), "missed_free");
    /* It ends by itself at the first failure. */
    cr_assert_eq(stop(client, SIGKILL).signal, SIGKILL);
    assert_contains(ask_socket("redis.sock", "PING\r\nQUIT\r\n"), "PONG");
    assert_succeeded(stop(server, SIGTERM));
}

Test(attach_servers, nginx) {
    struct process master = start_nginx_natively();
    struct process client = start_web_client();
    row(attach_under_load(master, "tag pools function ngx_create_pool"), "tags", "pools");
    cr_assert_eq(find_paths("out/*.jsonl").count, 3);
    assert_contains(run_heaptag("report", "out").out, "(3 processes, detached)");
    assert_ends_well(client);
    struct outcome outcome = stop(master, SIGQUIT);
    assert_succeeded(outcome);
    cr_assert_str_empty(outcome.err);
}

Test(attach_servers, gunicorn) {
    needs(run(needs_program("python3"), "-c", "import gunicorn").status == 0, "gunicorn");
    write_file("shop.py",
               "kept = []\n"
               "def app(request, respond):\n"
               "    kept.append(bytes(1000)); respond('200 OK', []); return [b'hello']\n");
    struct process master =
        start_with(.argv = LIST(needs_program("python3"), "-m", "gunicorn", "--workers=2",
                                "--threads=2", "--bind=unix:web.sock", "shop:app"));
    struct process client = start_web_client();
    json_t *merged = attach_under_load(master, "tag shop function app");
    assert_number(row(merged, "sites", "app"), "line", 3);
    assert_ends_well(client);
    assert_succeeded(stop(master, SIGTERM));
}

#define AS_NOBODY(...) \
    LIST("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", __VA_ARGS__)

Test(attach_servers, postgresql) {
    needs_root();
    /* It refuses to be root, and another user may be unable to reach the project. */
    struct paths versions = find_paths(project_path("build/packages/usr/lib/postgresql/*"));
    needs(versions.count > 0, "PostgreSQL");
    const char *copy =
        "mkdir lib share && cp -r \"$0\"/lib/postgresql lib && cp -r \"$0\"/share/postgresql share "
        "&& ln -s lib/postgresql/*/bin . && chmod 777 .";
    assert_succeeded(run("sh", "-c", copy, project_path("build/packages/usr")));
    assert_succeeded(run_with(.argv = AS_NOBODY("bin/initdb", "--no-sync", "--auth=trust",
                                                "--locale=C", "data")));
    struct process master = start_with(.argv = AS_NOBODY("bin/postgres", "-D", "data", "-h", "",
                                                         "-k", scratch(), "-F"));
    const char *const *settings =
        LIST(text("PGHOST=%s", scratch()), "PGUSER=nobody", "PGDATABASE=postgres");
    wait_until(run_with(.argv = LIST("bin/pg_isready"), .settings = settings).status == 0);
    write_file("work.sql", "select count(distinct n) from generate_series(1, 2000) n;\n");
    struct process client =
        start_with(.argv = LIST("bin/pgbench", "-n", "-c", "2", "-T", "1000", "-f", "work.sql"),
                   .settings = settings);
    wait_until(contains(run("pgrep", "-aP", pid_of(master)).out, "SELECT"));
    row(attach_under_load(master, "span standard_ExecutorRun"), "entries", "standard_ExecutorRun");
    /* Its own timer's signal makes it finish and sum up. */
    struct outcome outcome = stop(client, SIGALRM);
    assert_succeeded(outcome);
    assert_contains(outcome.out, "number of failed transactions: 0 ");
    assert_succeeded(stop(master, SIGINT));
}
