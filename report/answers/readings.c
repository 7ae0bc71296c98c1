#include "report/answers/readings.h"

#include <string.h>

#include "report/answers/limits.h"
#include "report/base/format.h"
#include "report/base/printable.h"
#include "report/model/timing_sum.h"

void records_gather(struct records *all, struct records own, const struct trace_header *header) {
    array_each (record, &own) {
        record_set_process(record, header);
        *array_add(all) = *record;
    }
    free(own.rows);
}

static int64_t end_of(const struct record *record) {
    return record->start_unix_us + record->elapsed_us;
}

static int earliest_first(const void *left, const void *right) {
    const struct record *a = left, *b = right;
    return ORDER(end_of(a), end_of(b)) ?: ORDER(a->pid, b->pid) ?: ORDER(a->seq, b->seq);
}

static int latest_first(const void *a, const void *b) {
    return -earliest_first(a, b);
}

static int slowest_first(const void *left, const void *right) {
    const struct record *a = left, *b = right;
    return ORDER(b->length_us, a->length_us) ?: earliest_first(a, b);
}

void records_keep_slowest(struct records *records, size_t most) {
    array_sort(records, slowest_first);
    records_keep(records, most);
}

void records_keep_earliest(struct records *records, size_t most) {
    array_sort(records, earliest_first);
    records_keep(records, most);
}

void records_keep_latest(struct records *records, size_t most) {
    array_sort(records, latest_first);
    records_keep(records, most);
    array_sort(records, earliest_first);
}

static void read_process(struct readings *readings, struct pool_limits *pool,
                         struct profile *profile, int64_t most) {
    const struct trace *trace = &profile->trace;
    struct cursor *cursor =
        array_keyed(&readings->cursors, &readings->by_process, trace_key(&trace->header));
    struct records own = records_named(profile, records_since(trace, cursor->next, most));
    struct limits limits = {0};
    records_limits(&limits, profile, &own, cursor->next);
    struct moment moment = moment_at(profile, trace_last(trace));
    pool_limits_add(pool, &moment, &limits);
    free(limits.rows);

    *cursor =
        (struct cursor){trace->path, trace->header.pid, own.next,
                        saturating_add(cursor->dropped, own.dropped), trace->fate == FATE_RUNNING};
    readings->any_running |= cursor->running;
    readings->records.dropped = saturating_add(readings->records.dropped, own.dropped);
    records_gather(&readings->records, own, &trace->header);
}

/* A record that is cut from the list is the next to be read of its process. */
static void cut(struct readings *readings, size_t most) {
    struct records *records = &readings->records;
    records_keep_earliest(records, SIZE_MAX);
    for (size_t i = most; i < records->count; i++) {
        const struct record *record = &records->rows[i];
        struct cursor *cursor =
            array_keyed(&readings->cursors, &readings->by_process, record->process);
        if (record->seq < cursor->next) cursor->next = record->seq;
    }
    records_keep(records, most);
}

void readings_take(struct readings *readings, struct subject *subject, int64_t most) {
    records_free(&readings->records);
    readings->records = (struct records){0};
    readings->limits.count = 0;
    readings->any_running = false;
    struct pool_limits pool = {0};
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        read_process(readings, &pool, member->profile, most);
        if (readings->records.count / 2 > (size_t)most) cut(readings, (size_t)most);
    }
    cut(readings, (size_t)most);
    limits_merge(&readings->limits, &subject->limits);
    pool_limits_finish(&pool, NULL, &readings->limits);
}

void readings_free(struct readings *readings) {
    free(readings->cursors.rows);
    map_free(&readings->by_process);
    records_free(&readings->records);
    free(readings->limits.rows);
}

/* Of the requests of one name. */
struct census {
    int64_t count, kept, worst_us;
    /* A process has such records but no row of that name; and has dropped some of any name. */
    bool any_apart, apart_dropped;
    bool maybe_other; /* one has neither, but counts some names as (other) */
    bool any_named, any_other, any_warmup, any_pruned; /* of all requests and processes */
};

/* A name may be given as a report prints it. */
static struct records worst_named(const struct trace *trace, const struct timing *timing,
                                  const char *name, size_t most, struct census *census) {
    int64_t counted_before = census->count;
    bool has_other = false;
    census->any_warmup |= timing->requests.warmup.count > 0;
    array_each (named, &timing->requests.names) {
        census->any_named = true;
        has_other |= named->times.name == name_of("(other)");
        if (named->times.name != name && strcmp(printable(named->times.name), name) != 0) continue;
        name = named->times.name;
        census->any_pruned |= trace->header.pruned > 0;
        census->count = saturating_add(census->count, named->times.count);
        if (named->times.worst_us > census->worst_us) census->worst_us = named->times.worst_us;
    }
    int64_t kept;
    struct records worst = records_worst_named(trace, name, most, &kept);
    census->any_other |= has_other;
    /* A process counts a name that it has no room for as (other). Records of the API keep the name.
     */
    if (census->count > counted_before) {
        census->kept += kept;
    } else if (kept) {
        census->any_apart = true;
        census->apart_dropped |= timing->requests.dropped > 0;
    } else {
        census->maybe_other |= has_other;
    }
    return worst;
}

/* Adds a limit if some of the name's records are gone, and fails if it has no requests. */
static bool judge_census(const struct census *census, const char *name, struct limits *limits,
                         struct failure *failure) {
    if (name_of(name) == name_of("(other)") && census->count && !census->kept)
        return fail(failure, "no kept record is named (other); the requests that count so have "
                             "left the ring, or keep their own names, which `read` lists");
    if (census->apart_dropped)
        limits_add(limits, LIMIT_RECORDS_DROPPED,
                   "the summary has no row for this name, so slower requests of it may be gone; a "
                   "larger --records keeps more");
    if (census->maybe_other)
        limits_add(limits, LIMIT_REQUEST_NAMES_FULL,
                   "a process had no room for more names, so slower requests of this one may count "
                   "as (other) there");
    if (census->kept < census->count)
        limits_add(limits, LIMIT_RECORDS_DROPPED,
                   "of %s with this name, %s %s still kept, and the slowest of all took %s%s",
                   format_counted(census->count, "request"), format_count(census->kept, false),
                   census->kept == 1 ? "is" : "are", format_milliseconds(census->worst_us),
                   census->any_pruned ? "" : "; a larger --records keeps more");
    if (census->count || census->any_apart) return true;
    return fail(failure, "this run counts no ended request under the name '%s'%s%s; %s", name,
                census->any_warmup ? ", warm-up apart" : "",
                census->any_other ? ", but has names past its limit that count as (other)" : "",
                census->any_named || census->any_warmup
                    ? "`report --by request` lists the names"
                    : "those of @http and @fastcgi need `run --request-names path`");
}

bool slowest_find(struct slowest *slowest, struct subject *subject, const char *name, size_t most,
                  struct failure *failure) {
    *slowest = (struct slowest){0};
    struct timing_sum sum = {0};
    struct census census = {0};
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        const struct trace *trace = &member->profile->trace;
        struct timing timing = timing_at(trace, trace_last(trace));
        if (timing.requests.open) timing_sum_add(&sum, trace, NULL, trace_last(trace), SIGHT_WHOLE);
        struct records own = name ? worst_named(trace, &timing, name_of(name), most, &census)
                                  : records_worst(trace, NULL);
        bool leads = member->profile == subject->profile;
        if (!leads) records_keep(&own, most);
        own = records_named(member->profile, own);
        if (leads) {
            slowest->leads = records_share(&own);
            slowest->leads_timing = timing;
        } else {
            timing_free(&timing);
        }
        records_gather(&slowest->records, own, &member->header);
        records_keep_slowest(&slowest->records, most);
    }
    struct limits of_other_figures = {0};
    slowest->stuck = timing_sum_end(&sum, &of_other_figures);
    free(of_other_figures.rows);
    return !name || judge_census(&census, name, &slowest->limits, failure);
}

void slowest_free(struct slowest *slowest) {
    records_free(&slowest->records);
    timing_free(&slowest->stuck);
    records_free(&slowest->leads);
    timing_free(&slowest->leads_timing);
    free(slowest->limits.rows);
}

static bool has_records(const struct profile *profile) {
    struct records none = records_since(&profile->trace, 0, 0);
    bool any = none.end > 0;
    records_free(&none);
    return any;
}

size_t subject_prefer_records(struct subject *subject) {
    bool stays = has_records(subject->profile);
    int64_t largest = -1;
    size_t count = 0;
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        if (!has_records(member->profile)) continue;
        count++;
        if (stays || member->heap.at_peak_bytes <= largest) continue;
        largest = member->heap.at_peak_bytes;
        subject->profile = member->profile;
        subject->by_records = true;
    }
    return count;
}
