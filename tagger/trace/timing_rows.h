/* What the parts of the `timing` line share. As timing.h, for this folder only. */
#pragma once

#include "tagger/trace/timing.h"

struct held {
    uint64_t bytes, at_peak_bytes;
    uint32_t last_node; /* that added to an entry's, so that recursion adds once */
    bool in_request;    /* of a node: its root is a request's name */
};

struct timing_job {
    struct timing_writer *writer;
    struct lines *lines;
    const struct ledger_view *view;
    int64_t time_us; /* of the snapshot; 0 if unknown */
    bool ended;      /* the process has */
};

struct percentiles {
    uint64_t p50, p99;
};

static inline struct held *held_at(const struct timing_writer *writer, uint32_t index) {
    return (struct held *)writer->held.start + index;
}

/* After a census: fills in each entry's `held` from those of the nodes. */
void timing_sum_held_by_entry(const struct timing_writer *writer, const struct ledger_view *view);

/* A group for each name of requests. */
grouping_rule timing_by_name;

const struct groups *timing_collect(const struct timing_job *job, grouping_rule *rule);

/* Writes the group's buckets that hold anything, each as its distance from the last and its count.
 */
struct percentiles timing_write_histogram(const struct timing_job *job, const struct group *group);

/* An array, with an object for each group of the rule. */
void timing_write_rows(const struct timing_job *job, const char *key, grouping_rule *rule,
                       void (*write)(const struct timing_job *, const struct group *));

/* timing_summaries.c: the object for frames, or for requests. */
void timing_write_summary(const struct timing_job *job, const char *key, enum record_kind kind);
