#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/e2e/answers/shop.h"

TestSuite(top, .timeout = 120);

/* A server of the test's own, whose socket is in the scratch folder. */
#define tmux(...) run(needs_program("tmux"), "-S", "tmux.socket", __VA_ARGS__)
#define press(...) assert_succeeded(tmux("send-keys", __VA_ARGS__))

static const char *screen(void) {
    return tmux("capture-pane", "-p").out;
}

static bool shows_in_order(const char *first, const char *second) {
    const char *at = strstr(screen(), first);
    return at && strstr(at, second);
}

static void await(const char *first, const char *second) {
    for (time_t deadline = time(NULL) + 20; !shows_in_order(first, second); usleep(20000))
        cr_assert(time(NULL) < deadline, "no \"%s\" before \"%s\" in:\n%s", first, second,
                  screen());
}

Test(top, sorts_drills_down_and_takes_a_snapshot_in_tmux) {
    struct process shop = start_shop();
    struct process server = start_with(.argv = LIST(needs_program("tmux"), "-S", "tmux.socket",
                                                    "-f", "/dev/null", "-D"));
    wait_until(socket_is_listening("tmux.socket"));
    assert_succeeded(tmux("new-session", "-d", "-x", "100", "-y", "24", "sh", "-c",
                          "\"$0\" top \"$1\" --interval 100ms; echo status $?; read -r line",
                          project_path("build/heaptag"), text("%d", shop.pid)));
    await("5.0 MB ", " image\n");
    await(" image\n", " cart\n");
    press(">", ">", ">");
    await("v allocs/s", " scratch\n");
    await(" scratch\n", " image\n");
    press("r");
    await(" image\n", " scratch\n");
    press("r", "Down", "Enter");
    await("1 tags  > cart", "add_to_cart  shop.c:");
    cr_assert_not(contains(screen(), "sort_orders"));
    press("Enter");
    await("> add_to_cart", "add_to_cart  < serve < main");
    press("Enter");
    await("innermost first", " main  shop.c:");
    press("Left", "Left", "Left", "2");
    await(" thread\n", text("shop  tid %d", shop.pid));
    press("4");
    await("calls/s", "checkout  endpoint");
    press("Enter");
    await("> checkout", "sort_orders");
    cr_assert_not(contains(screen(), "load_image"));

    const char *trace = only_path("heaptag.out/*.jsonl");
    assert_number(last_snapshot(load_trace(trace)), "seq", 0);
    press("s");
    await("Snapshot 1 added", "q quit");
    assert_string(last_snapshot(load_trace(trace)), "reason", "command");
    assert_succeeded(tmux("resize-window", "-x", "44", "-y", "12"));
    press("1");
    await("v allocs/s  tag\n", " scratch\n");
    stop_shop(shop);
    await("This is the last reading", "Enter open");
    press("q");
    await("status 0", "");
    stop(server, SIGTERM);
}

/* The figures of the line that ends with this name. */
static const char *line_of(const char *out, const char *name) {
    const char *end = strstr(out, text("  %s\n", name));
    cr_assert_not_null(end, "no %s in %s", name, out);
    return (const char *)memrchr(out, '\n', (size_t)(end - out)) + 1;
}

static double allocation_rate(const char *out, const char *name) {
    double high;
    double low;
    int parts = sscanf(line_of(out, name), "%*f %*s %*f %*s %*f %*s %lf,%lf", &high, &low);
    cr_assert_gt(parts, 0);
    return parts == 2 ? 1000 * high + low : high;
}

Test(top, once_gives_rates_in_plain_text_from_the_ledger_alone) {
    struct process shop = start_shop();
    cr_assert_eq(unlink(only_path("heaptag.out/*.jsonl")), 0);
    struct outcome top = run_heaptag("top", text("%d", shop.pid), "--once", "--interval", "0.5");
    assert_succeeded(top);
    cr_assert_null(strchr(top.out, '\033'));
    assert_contains(top.out, "    5.0 MB        0 B        0 B          0        0 B  image\n");
    double cart = allocation_rate(top.out, "cart");
    cr_assert(cart > 0 && cart <= 205, "a frame takes at least 5 ms: %s", top.out);
    cr_assert_float_eq(allocation_rate(top.out, "scratch"), 10 * cart, 50, "%s", top.out);
    assert_contains(top.out, "  checkout  endpoint\n");
    assert_contains(top.out, "\nframes ");
    cr_assert_eq(find_paths("heaptag.out/*.jsonl").count, 0);
    stop_shop(shop);
}

Test(top, a_process_with_no_ledger_is_refused) {
    struct outcome top = run_heaptag("top", text("%d", getpid()));
    assert_status(top, 2);
    assert_contains(top.err, "not running under heaptag");
}
