/* The timing of several processes together, or of the time between two snapshots, or both. Counts
 * and totals add and subtract, and so do the histograms, so a percentile is what one process would
 * give had it made just those calls. A trace is not needed once it has been added.
 *
 * Entries merge by entry_key, phases and requests by name, and the hostcalls of threads by the
 * thread's name. */
#pragma once

#include <stdio.h>

#include "report/model/timing.h"

struct summed_row;

/* One that is zeroed is empty. */
struct timing_sum {
    json_t *line; /* a `timing` line that lacks only its percentiles */
    ARRAY(struct summed_row *) rows;
    struct map rows_by_key;
    const char *cost, *other_cost; /* of the scopes so far; NULL if there were none */
    bool for_a_trace; /* a call keeps a row for each class, so that no class's total falls */
};

/* Adds what the process did after `from`, or with NULL since its start, up to `to`. An entry's
 * `live_bytes` are those at `to`, and are `left_bytes` instead if the process had ended there.
 * Between snapshots, a worst that was no record for its process is as exact as a percentile.
 * Each name of requests that it adds to is marked with `sight`. */
void timing_sum_add(struct timing_sum *sum, const struct trace *trace, const struct snapshot *from,
                    const struct snapshot *to, enum sight sight);

/* Empties the sum. What an older trace can't tell is COST_UNKNOWN, and null in the verbatim rows,
 * and `limits` then says why. The result has no record numbers and no thread ids. */
struct timing timing_sum_end(struct timing_sum *sum, struct limits *limits);

/* Writes the sum so far as a `timing` line, with its histograms. False if memory ran out. */
bool timing_sum_write(struct timing_sum *sum, int64_t seq, FILE *stream);
