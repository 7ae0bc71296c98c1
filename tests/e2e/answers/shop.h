/* Runs of tests/fixtures/answers/shop.c, and a timed trace written by hand. */
#pragma once

#include "tests/support/harness.h"

/* Returns the folder. */
#define shop_into(folder, ...)                                                         \
    ({                                                                                 \
        assert_succeeded(run_heaptag("run", "--quiet", "--out", folder, __VA_ARGS__)); \
        folder;                                                                        \
    })
#define SHOP fixture("answers/shop")

struct process start_shop(void);
void stop_shop(struct process shop);

/* Returns its path. 200 frames with a p99 of 8 ms and 500 allocations, of which the last two are
 * kept; two requests that overlap; and `login`, whose 4 calls cost `login_ns` in all. */
const char *timed_trace(const char *path, const char *cost, long long login_ns);
