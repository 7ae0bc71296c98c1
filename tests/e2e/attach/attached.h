/* What the tests of `heaptag attach` share. */
#pragma once

#include "tests/support/harness.h"

static inline const char *pid_of(struct process process) {
    return text("%d", process.pid);
}

static inline struct process when_ready(struct process process) {
    needs_root();
    wait_for_output(process, "ready\n");
    return process;
}

static inline struct process start_playing(const char *scenario) {
    return when_ready(
        start_with(.argv = LIST(fixture("attach/running"), scenario), .seconds = 3000));
}

#define attach_to(process, ...) \
    assert_succeeded(run_heaptag("attach", pid_of(process), __VA_ARGS__))
#define detach_from(process) assert_succeeded(run_heaptag("detach", pid_of(process)))

/* Has the scenario `obey` keep 100 blocks of 1,000 bytes. */
static inline void play_round(struct process process, int round) {
    write_file(text("go%d", round), "");
    wait_for_output(process, text("did%d\n", round));
}

static inline void assert_ends_well(struct process process) {
    write_file("stop", "");
    struct outcome outcome = finish(process);
    assert_succeeded(outcome);
    assert_contains(outcome.out, "ok\n");
    cr_assert_str_empty(outcome.err);
}

static inline void assert_has_one_round(json_t *report) {
    assert_number(row(report, "sites", "fill_cache"), "live_bytes", 100000);
    assert_number(member(report, "heap"), "live_bytes", 100777);
    assert_limit(report, "attached");
}
