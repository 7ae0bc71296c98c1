/* Runs of tests/fixtures/answers/shop.c, a timed trace written by hand, and readers of outputs. */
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

/* Writes lines of JSON in which `'` stands for `"`, and returns the path. */
const char *write_trace(const char *path, const char *lines);

/* What a successful command printed. */
const char *output_of(struct outcome outcome);
#define exported(format, ...) output_of(run_heaptag("export", "--format", format, __VA_ARGS__))
/* By what `go tool pprof` runs: the sum of the samples that pass the filter. */
long long pprof_sum(const char *file, const char *type, const char *filter);
long long last_column_sum(const char *lines);
/* By SQLite's own reader of CSV. The table is `t`. */
const char *csv_query(const char *csv, const char *query);
/* `arguments` are the members of a JSON object. */
json_t *mcp_answer(const char *tool, const char *arguments);
