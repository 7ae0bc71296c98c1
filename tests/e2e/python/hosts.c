/* The ways that Python is started, with the system's own. */
#include "tests/support/harness.h"

#include <signal.h>
#include <sys/stat.h>

TestSuite(python_hosts, .timeout = 120);

static const char *ask_python(const char *expression) {
    return run(needs_program("python3"), "-c",
               text("import sysconfig; print(%s, end='')", expression))
        .out;
}

Test(python_hosts, a_script_has_the_same_sites_by_its_shebang) {
    write_file("service", text("#!%s\nimport os\nkept = []\n"
                               "def remember(): kept.append({'id': None})\n"
                               "for _ in range(100000): remember()\nos._exit(0)\n",
                               needs_program("python3")));
    chmod("service", 0755);
    assert_succeeded(run_preloaded("./service"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_string(json_array_get(member(report, "sites"), 0), "function", "remember");
    assert_between(row(member(report, "mappings"), "sites", "remember"), "live_bytes", 10 << 20,
                   30 << 20);
    assert_limit(report, "python_arenas");
    assert_contains(run_heaptag("diff", "heaptag.out").out, "Python's arenas may be innocent");
}

/* Every 12 ms the script imports a module of 100 KB, or else keeps as much in a list. */
static struct process start_importer(const char *out, const char *step) {
    const char *script = text("import importlib, time\nkept = []\n"
                              "for i in range(100): %s; time.sleep(0.012)\n",
                              step);
    return start_with(.argv = LIST(needs_program("python3"), "-B", "-c", script), .preload = true,
                      .settings = LIST(text("HEAPTAG_OUT=%s", out), "HEAPTAG_INTERVAL=20ms"));
}

Test(python_hosts, importing_modules_is_not_steady_growth) {
    for (int i = 0; i < 100; i++) write_file(text("m%d.py", i), text("a = '%0100000d '\n", i));
    struct process importing = start_importer("importing", "importlib.import_module(f'm{i}')");
    struct process leaking = start_importer("leaking", "kept.append(bytes(100000))");
    struct process spiking =
        start_importer("spiking", "importlib.import_module(f'm{i}'); i == 99 and bytes(9 << 20)");
    assert_succeeded(finish(spiking));
    cr_assert(!contains(run_heaptag("report", "spiking").out, "growing steadily"));
    assert_succeeded(finish(importing));
    assert_succeeded(finish(leaking));
    const char *shown = run_heaptag("report", "importing").out;
    cr_assert(!contains(shown, "growing steadily"), "%s", shown);
    cr_assert(!contains(run_heaptag("report", "leaking").out, "imported modules"));
}

Test(python_hosts, a_diff_of_two_checkouts_tells_functions_of_one_name_apart) {
    for (int version = 1; version <= 2; version++) {
        /* Not the standard library, for all that its path says. */
        const char *root = text("lib/ci/python3.12/v%d", version);
        assert_succeeded(run("mkdir", "-p", text("%s/shop", root), text("%s/blog", root)));
        write_file(text("%s/shop/views.py", root),
                   text("def get(): return bytes(%d000000)\n", version));
        write_file(text("%s/blog/views.py", root), "def get(): return bytes(5000000)\n");
        write_file(text("%s/main.py", root), "import os, shop.views, blog.views\nkept = "
                                             "shop.views.get(), blog.views.get()\nos._exit(0)\n");
        assert_succeeded(run_heaptag("run", "--out", text("out%d", version), "--",
                                     needs_program("python3"), text("%s/main.py", root)));
    }
    json_t *site = json_array_get(member(heaptag_json("diff", "out1", "out2"), "sites"), 0);
    assert_string(site, "module", "shop/views.py");
    assert_number(site, "live_bytes", 1000000);
}

Test(python_hosts, libpython_is_followed_each_time_that_it_is_loaded) {
    const char *library = needs_library(ask_python("sysconfig.get_config_var('INSTSONAME')"));
    struct outcome host = run_with(.argv = LIST(fixture("python/host"), library,
                                                "def fill(): return bytes(3000000)\nfill()\n"),
                                   .settings = LIST("HEAPTAG_PYTHON=objects"), .preload = true);
    assert_succeeded(host);
    json_t *report = heaptag_json("report", "heaptag.out", "--top", "100000");
    assert_between(row(report, "sites", "fill"), "alloc_bytes", 6000000, 6001000);
    assert_number(row(report, "sites", "keep_after_unloading"), "live_bytes", 2000);
    assert_no_limit(report, "interpreter_unknown");
}

Test(python_hosts, an_unknown_version_or_build_has_native_stacks_and_a_limit) {
    const char *const versions[] = {"3.99.0", "3.12.1", ""};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const char *out = text("out%zu", i);
        assert_succeeded(
            run_with(.argv = LIST("true"), .preload = true,
                     .settings =
                         LIST(text("LD_PRELOAD=%s", preloadable(fixture("python/libimpostor.so"))),
                              text("VERSION=%s", versions[i]), text("HEAPTAG_OUT=%s", out),
                              "HEAPTAG_PYTHON=objects")));
        json_t *report = heaptag_json("report", out);
        assert_contains(string_at(row(report, "limits", "interpreter_unknown"), "text"),
                        versions[i]);
        assert_number(row(report, "sites", "_PyEval_EvalFrameDefault"), "live_bytes", 70001);
    }
}

Test(python_hosts, greenlets_have_their_own_calls) {
    needs(run(needs_program("python3"), "-c", "import greenlet").status == 0, "greenlet");
    assert_succeeded(
        run_preloaded(needs_program("python3"), "-c",
                      "import greenlet, os\nkept = []\n"
                      "def ping():\n"
                      "  for _ in range(50): kept.append(bytearray(9999)); b.switch()\n"
                      "def pong():\n"
                      "  while True: kept.append(bytearray(19999)); a.switch()\n"
                      "a, b = greenlet.greenlet(ping), greenlet.greenlet(pong)\n"
                      "a.switch()\nos._exit(0)\n"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_between(row(report, "sites", "ping"), "live_bytes", 500000, 550000);
    assert_between(row(report, "sites", "pong"), "live_bytes", 1000000, 1050000);
}

Test(python_hosts, the_first_report_of_a_flask_service_names_both_leaking_lines) {
    const char *python = needs_program("python3");
    needs(run(python, "-c", "import flask, gunicorn, numpy").status == 0,
          "flask, gunicorn and numpy");
    write_file("shop.py", "import flask, numpy\n"
                          "app = flask.Flask(__name__)\n"
                          "users, pictures = {}, []\n"
                          "def remember_user(): users[len(users)] = {'name': 'u%d' % len(users)}\n"
                          "def keep_picture(): pictures.append(numpy.ones(20000))\n"
                          "@app.route('/')\n"
                          "def index():\n"
                          "    for _ in range(2000): remember_user()\n"
                          "    keep_picture()\n"
                          "    return 'served'\n");
    struct process server =
        start_with(.argv = LIST(python, "-m", "gunicorn", "--workers=2", "--preload",
                                "--bind=unix:shop.sock", "shop:app"),
                   .preload = true);
    wait_until(socket_is_listening("shop.sock"));
    for (int i = 0; i < 100; i++)
        assert_contains(ask_socket("shop.sock", "GET / HTTP/1.0\r\n\r\n"), "served");
    const char *report = run_heaptag("report", "heaptag.out").out;
    stop(server, SIGTERM);
    assert_contains(report, "remember_user  shop.py:4");
    assert_contains(report, "keep_picture  shop.py:5");
}
