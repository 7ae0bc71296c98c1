/* What the tests of scans for leaks share. */
#pragma once

#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/needs.h"
#include "tests/support/scenario.h"

#define AT_EXIT "HEAPTAG_LEAKS=1"

/* Runs a program to its end, in an empty ./heaptag.out, and gives its scan. */
static inline json_t *scan_at_exit(const char *const *argv, const char *setting) {
    assert_succeeded(run("rm", "-rf", "heaptag.out"));
    assert_succeeded(run_with(.argv = argv, .preload = true, .settings = LIST(AT_EXIT, setting)));
    return heaptag_json("leaks", "heaptag.out");
}

static inline void needs_to_trace(void) {
    const char *scope = run("cat", "/proc/sys/kernel/yama/ptrace_scope").out;
    needs(!geteuid() || *scope < '1', "root, or kernel.yama.ptrace_scope 0");
}

static inline struct process start_until(const char *const *argv, const char *setting,
                                         const char *output) {
    needs_to_trace();
    struct process process = start_with(.argv = argv, .preload = true, .settings = LIST(setting));
    wait_for_output(process, output);
    return process;
}

static inline json_t *scan_now(struct process process) {
    return heaptag_json("leaks", text("%d", process.pid));
}

static inline json_t *holder(json_t *scan, const char *root) {
    json_t *found = find_where(member(scan, "holders"), "root", root);
    cr_assert_not_null(found, "no holder %s in %s", root, shown_json(member(scan, "holders")));
    return found;
}

static inline json_int_t bytes_of(json_t *scan, const char *part) {
    return number_at(member(scan, part), "bytes");
}

/* "f > g" */
static inline const char *path_of(json_t *holder) {
    const char *path = "";
    for (size_t i = 0; i < json_array_size(member(holder, "path")); i++)
        path = text("%s%s%s", path, i ? " > " : "",
                    string_at(json_array_get(member(holder, "path"), i), "function"));
    return path;
}

static inline void assert_parts_sum_to_the_heap(json_t *scan) {
    json_t *process = json_array_get(member(scan, "processes"), 0);
    json_t *report = heaptag_json("report", string_at(process, "trace"), "--at",
                                  text("%lld", number_at(process, "snapshot")));
    assert_number(member(report, "heap"), "live_bytes",
                  bytes_of(scan, "lost") + bytes_of(scan, "held") + bytes_of(scan, "runtime"));
    cr_assert_eq(column_sum(scan, "holders", "bytes"), bytes_of(scan, "held"));
}
