/* Driving tests/fixtures/service/pool.c, whose top lists the orders. */
#pragma once

#include "tests/e2e/answers/shop.h"

enum { MB = 1 << 20 };

/* Gives the orders, and returns once they are carried out. */
static inline void order(const char *orders) {
    ask_socket("pool.sock", orders);
}

/* It has a request rule, which only the workers use. */
static inline struct process start_pool(const char *orders) {
    struct process master = start_with(.argv = LIST(fixture("service/pool")), .preload = true,
                                       .settings = LIST("HEAPTAG_RULE_LINES=request handle"));
    wait_until(socket_is_listening("pool.sock"));
    order(orders);
    return master;
}

static inline void stop_pool(struct process master) {
    order("q");
    assert_succeeded(finish(master));
}

#define merged_of(...) member(heaptag_json(__VA_ARGS__), "merged")
#define heaptag_text(...) output_of(run_heaptag(__VA_ARGS__))

static inline void assert_refused(struct outcome outcome, const char *cause) {
    assert_status(outcome, 2);
    assert_contains(outcome.err, cause);
}
