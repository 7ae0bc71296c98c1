/* Clients that speak a protocol themselves, against the real servers. Each count is that of the
 * client's own calls. */
#include "tests/e2e/clients/backends.h"

static json_t *report_on(const char *module, const char *script) {
    const char *python = needs_program("python3");
    write_file("client.py", text("import os, %s\n%s", module, script));
    struct outcome client = run_preloaded(python, "client.py");
    needs(!strstr(client.err, "No module named"), module);
    assert_succeeded(client);
    assert_nothing_planted_is_in_the_output();
    return heaptag_json("report", trace_path_of(client.pid));
}

/* PostgreSQL won't run as root, and another user can't enter the scratch folder. So it gets a user
 * namespace, in which it is nobody: a user that every system knows. */
#define NOT_AS_ROOT "unshare", "--map-user=65534", "--map-group=65534"

static struct process start_postgres(const char *login) {
    struct paths found = find_paths(project_path("build/packages/usr/lib/postgresql/*/bin/initdb"));
    needs(found.count > 0, "PostgreSQL");
    needs_hardware(run(NOT_AS_ROOT, "true").status == 0, "user namespaces");
    write_file("password", SECRET);
    assert_succeeded(run(NOT_AS_ROOT, found.path[0], "-D", "data", "-U", SECRET,
                         "--pwfile=password", "-A", login, "--no-sync", "--no-locale", "-E",
                         "UTF8"));
    const char *program =
        text("%.*spostgres", (int)(strlen(found.path[0]) - strlen("initdb")), found.path[0]);
    struct process server = start_with(.argv = LIST(NOT_AS_ROOT, program, "-D", "data", "-F", "-h",
                                                    "", "-k", scratch()));
    wait_until(file_exists("data/postmaster.pid") &&
               strstr(read_file("data/postmaster.pid"), "ready"));
    return server;
}

Test(framing, asyncpg_has_its_logins_queries_pipelines_and_errors) {
    struct process server = start_postgres("scram-sha-256");
    json_t *report =
        report_on("asyncio, asyncpg",
                  "async def fails(call):\n"
                  "    try: await call\n"
                  "    except asyncpg.PostgresError: return\n"
                  "    raise SystemExit('it did not fail')\n"
                  "async def main():\n"
                  "    at = dict(host=os.getcwd(), user='" SECRET "', database='postgres')\n"
                  "    await fails(asyncpg.connect(password='wrong', **at))\n"
                  "    db = await asyncpg.connect(password='" SECRET "', **at)\n"
                  "    for i in range(5): await db.execute(\"SELECT '" SECRET "'\")\n"
                  "    await fails(db.execute('" SECRET "'))\n"
                  "    await fails(db.prepare('" SECRET "'))\n"
                  "    divide = await db.prepare('SELECT 1 / $1::int, $2::text')\n"
                  "    for i in range(7): await divide.fetch(1, '" SECRET "' * 50000)\n"
                  "    await fails(divide.fetch(0, ''))\n"
                  "    await divide.executemany([(1, '" SECRET "')] * 11)\n"
                  "    await db.close()\n"
                  "asyncio.run(main())\n");
    assert_calls(report, "postgres", "connect", 2, 1);
    assert_calls(report, "postgres", "query", 5 + 1, 1);
    assert_calls(report, "postgres", "prepare", 2, 1);
    assert_calls(report, "postgres", "execute", 7 + 1 + 11, 1);
    assert_calls(report, "postgres", "close", 1, 0);
    stop(server, SIGQUIT);
}

/* Debian 12's pg8000 has no SCRAM. Its releases differ in what they prepare. */
Test(framing, pg8000_waits_in_its_statement_and_sends_its_password_unseen) {
    struct process server = start_postgres("password");
    json_t *report = report_on(
        "pg8000", "db = pg8000.connect(unix_sock='.s.PGSQL.5432', user='" SECRET
                  "', password='" SECRET "', database='postgres')\n"
                  "db.autocommit = True\n"
                  "cursor = db.cursor()\n"
                  "for i in range(9): cursor.execute('SELECT %s::text', ('" SECRET "',))\n"
                  "cursor.execute('SELECT 1 FROM pg_sleep(%s)', (0.2,))\n"
                  "db.close()\n");
    assert_calls(report, "postgres", "connect", 1, 0);
    assert_calls(report, "postgres", "execute", 9 + 1, 0);
    assert_between(hostcall(report, "postgres", "execute"), "total_ns", 100e6, 60e9);
    assert_calls(report, "postgres", "close", 1, 0);
    stop(server, SIGQUIT);
}

Test(framing, memcacheds_binary_protocol_has_the_operations_of_its_library) {
    struct process server = start_memcached();
    json_t *report = report_on(
        "bmemcached",
        "cache = bmemcached.Client([os.getcwd() + '/cache.sock'])\n"
        "keys = ['" SECRET "%d' % i for i in range(7)]\n"
        "for key in keys[:5]: cache.set(key, key * 9000, compress_level=0)\n"
        "for key in keys: cache.get(key)\n"
        "for i in range(3): assert len(cache.get_multi(keys)) == 5\n"
        "cache.set_multi({'a': '1', 'b': '2'})\n"
        "version = cache.gets('a')[1]\n"
        "assert cache.cas('a', 'x', version) and not cache.cas('a', 'y', version)\n"
        "assert not cache.add('a', 'x') and not cache.replace('absent', 'x')\n"
        "cache.incr('n', 1)\n"
        "try: cache.incr('a', 1)\n"
        "except bmemcached.exceptions.MemcachedException: cache.delete_multi(['a', 'b', 'c'])\n");
    assert_calls(report, "memcached", "set", 5 + 2, 0);
    assert_calls(report, "memcached", "get", 7 + 1, 0);
    assert_calls(report, "memcached", "mget", 3, 0);
    assert_calls(report, "memcached", "cas", 2, 0);
    assert_calls(report, "memcached", "add", 1, 0);
    assert_calls(report, "memcached", "replace", 1, 0);
    assert_calls(report, "memcached", "increment", 2, 1);
    assert_calls(report, "memcached", "delete", 3, 0);
    stop(server, SIGKILL);
}
