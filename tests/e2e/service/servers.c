/* Real pools, with a leak planted in their workers. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/clients/wire.h"
#include "tests/support/harness.h"

TestSuite(real_pools, .timeout = 120);

enum { WORKERS = 3, REQUESTS = 300, PAUSE_US = 10000, SESSION_BYTES = 16384, LINES_READ = 5 };

static const char *first_lines(const char *whole) {
    const char *end = whole;
    for (int i = 0; i < LINES_READ; i++) {
        end = strchr(end, '\n');
        cr_assert_not_null(end++, "%s", whole);
    }
    return text("%.*s", (int)(end - whole), whole);
}

/* Each worker also holds a cache, which is far larger than all that has leaked. */
static void assert_leak_is_named(const char *held) {
    struct outcome report = run_heaptag("report", "heaptag.out");
    assert_succeeded(report);
    const char *verdict = strstr(first_lines(report.out), "\ngrowing steadily");
    cr_assert_not_null(verdict, "%s", report.out);
    const char *site = strstr(verdict, ": site");
    cr_assert(site && strstr(site, " open_session +") == strchr(site + 2, ' '), "%s", report.out);
    json_t *merged = member(heaptag_json("report", "heaptag.out"), "merged");
    assert_number(row(merged, "sites", "open_session"), held, REQUESTS * SESSION_BYTES);
}

static void assert_leak_is_named_until_after(struct process master, int signal) {
    assert_leak_is_named("live_bytes");
    assert_succeeded(stop(master, signal));
    assert_leak_is_named("left_bytes");
}

Test(real_pools, a_report_on_gunicorn_names_the_leak_of_its_workers_at_once) {
    const char *python = needs_program("python3");
    needs(run(python, "-c", "import gunicorn").status == 0, "gunicorn");
    write_file("app.py", text("import ctypes\n"
                              "sessions = ctypes.CDLL('%s')\n"
                              "sessions.sessions_load()\n"
                              "def app(environ, start_response):\n"
                              "    sessions.sessions_serve()\n"
                              "    start_response('200 OK', [])\n"
                              "    return [b'served']\n",
                              fixture("service/libsessions.so")));
    struct process master =
        start_with(.argv = LIST(python, "-m", "gunicorn", "--preload", "--workers",
                                text("%d", WORKERS), "--bind", "unix:web.sock", "app:app"),
                   .preload = true);
    wait_until(find_paths("heaptag.out/*.live").count > WORKERS);
    for (int i = 0; i < REQUESTS; i++, usleep(PAUSE_US))
        assert_contains(ask_socket("web.sock", "GET / HTTP/1.0\r\n\r\n"), "served");
    assert_leak_is_named_until_after(master, SIGTERM);
}

Test(real_pools, a_report_on_php_fpm_names_the_leak_of_its_workers_at_once) {
    struct paths servers = find_paths(project_path("build/packages/usr/sbin/php-fpm*"));
    struct paths ffi = find_paths(project_path("build/packages/usr/lib/php/*/ffi.so"));
    needs(servers.count && ffi.count, "php-fpm and its FFI");
    write_file("fpm.conf", text("[global]\nerror_log = fpm.log\n[www]\nlisten = app.sock\n"
                                "pm = static\npm.max_children = %d\n",
                                WORKERS));
    write_file("app.php", text("<?php FFI::cdef('void sessions_serve(void);', '%s')"
                               "->sessions_serve(); echo 'served';",
                               fixture("service/libsessions.so")));
    struct process master =
        start_with(.argv = LIST(servers.path[0], "--nodaemonize", "--allow-to-run-as-root", "-n",
                                "-p", scratch(), "-y", "fpm.conf", "-d",
                                text("extension=\"%s\"", ffi.path[0]), "-d", "ffi.enable=1"),
                   .preload = true);
    wait_until(socket_is_listening("app.sock"));
    struct wire_request request = wire_request(
        false, LIST("SCRIPT_FILENAME", text("%s/app.php", scratch()), "REQUEST_METHOD", "GET"), "");
    for (int i = 0; i < REQUESTS; i++, usleep(PAUSE_US)) {
        int wire = wire_to_path("app.sock");
        wire_send(wire, request.bytes, request.size);
        assert_contains(wire_response(wire), "served");
        close(wire);
    }
    assert_leak_is_named_until_after(master, SIGQUIT);
}
