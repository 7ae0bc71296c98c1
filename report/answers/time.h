/* Rankings and sums of what a trace says of time. */
#pragma once

#include "report/model/timing_sum.h"
#include "report/query/profile.h"

/* Whether the program or a rule chose it, unlike the hostcalls that are always timed. */
bool entry_is_chosen(const struct entry *entry);
bool entry_is_scope(const struct entry *entry);
/* A hostcall that does not just wait for work. */
bool entry_is_working_call(const struct entry *entry);
/* A span, endpoint or timer. */
bool entry_tags_blocks(const struct entry *entry);

/* Whether more was timed than the hostcalls that every program has. */
bool timing_has_scopes(const struct timing *timing);

/* The costliest first. Free its rows. */
struct entries timing_rank(const struct timing *timing, bool (*wanted)(const struct entry *));
/* Reorders every list of the timing so, for an answer that keeps only their first rows. */
void timing_sort_by_cost(struct timing *timing);

/* The scope that has most of a hostcall's time; "" for outside any. */
const char *costliest_scope(const struct timing *timing, const struct entry *call);
/* A NULL `when` or `outcome` takes any. */
struct load_sum loads_sum(const struct timing *timing, const char *when, const char *outcome);
/* What a name's requests hold, or held as their processes ended. */
static inline int64_t held_by(const struct named_requests *name) {
    return saturating_add(name->live_bytes, name->left_bytes);
}
/* Of the names alone; NULL if none holds anything. */
const struct named_requests *name_holding_most(const struct record_summary *requests);
/* The name that may have held most until a teardown, if that is far more than any still holds; or
 * NULL. */
const struct named_requests *name_emptied_most(const struct record_summary *requests);
/* Whether more was kept in no request than in any name, so that none can be said to hold most. */
bool most_is_held_outside(const struct record_summary *requests);
/* What a process's limits leave of its requests' memory. */
enum sight sight_of_names(const struct limits *limits);
/* A process's timing, with that in its names. */
struct timing timing_within(const struct moment *moment, const struct limits *limits);
/* Without start-up. */
struct period steady_totals(const struct record_summary *records);
/* Allocations for each steady frame or request, rounded. Some must have run. */
int64_t mean_allocs(const struct record_summary *records);
