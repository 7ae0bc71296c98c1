/* The percentiles and the worst of one row of a `timing` line, over processes and between
 * snapshots. Only this folder includes it. */
#pragma once

#include <jansson.h>

#include "tagger/time/histogram.h"

/* Costs are in the unit of the row's keys. One that is zeroed is empty. */
struct percentiles {
    struct histogram *histogram; /* made when it is first needed; the owner frees it */
    const struct percentile_keys *keys;
    size_t parts; /* the rows with any calls that were added or subtracted */
    bool lacks_buckets, lacks_worst;
    int64_t p50, p99; /* as the latest part states them */
    int64_t worst;
};

/* Whether the key is one that percentiles_write sets, or the histogram. */
bool is_percentile_key(const char *key);
/* Adds the calls of `row` that its `earlier` self, which may be NULL, does not have. */
void percentiles_add(struct percentiles *sum, const json_t *row, const json_t *earlier);
/* Sets the row's keys. False if any is unknown, and so null. */
bool percentiles_write(struct percentiles *sum, json_t *row);
/* Sets the row's `histogram`, as a trace has it. */
void percentiles_write_buckets(const struct percentiles *sum, json_t *row);
