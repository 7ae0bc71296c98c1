#include "tests/e2e/clients/backends.h"

/* With no grant tables it needs no set-up, and takes any password. */
struct process start_mariadb(void) {
    assert_succeeded(run("mkdir", "db"));
    struct process server =
        start_with(.argv = LIST(needs_program("mariadbd"), "--no-defaults",
                                text("--datadir=%s/db", scratch()), "--socket=../db.sock",
                                "--skip-networking", "--skip-grant-tables", "--skip-innodb",
                                "--default-storage-engine=MyISAM", "--user=root"));
    wait_until(socket_is_listening("db.sock"));
    return server;
}

struct process start_memcached(void) {
    struct process server =
        start_with(.argv = LIST(needs_program("memcached"), "-s", "cache.sock", "-u", "root"));
    wait_until(socket_is_listening("cache.sock"));
    return server;
}

const char *php_extension(const char *name) {
    struct paths found = find_paths(project_path(text("build/packages/usr/lib/php/*/%s.so", name)));
    needs(found.count > 0, text("PHP's %s", name));
    return text("extension=\"%s\"", found.path[0]);
}

const char *operations_of(json_t *record) {
    const char *listed = "";
    size_t i;
    json_t *operation;
    json_array_foreach(member(record, "client_operations"), i, operation) {
        const char *source = json_string_value(json_object_get(operation, "connection"));
        listed = text("%s%s%s%s%s%s", listed, i ? " " : "", string_at(operation, "name"),
                      source ? ":" : "", source ? source : "",
                      json_is_true(member(operation, "failed")) ? "!" : "");
    }
    return listed;
}
