/* Timing over processes and between snapshots, against percentiles from sorted lists. */
#include <math.h>

#include "tests/report/sample.h"

enum { CALLS_MAX = 4000 };

struct calls {
    int64_t ns[CALLS_MAX];
    size_t count;
};

static int ascending(const void *a, const void *b) {
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t at_rank(struct calls calls, unsigned percent) {
    qsort(calls.ns, calls.count, sizeof *calls.ns, ascending);
    return calls.ns[(calls.count * percent + 99) / 100 - 1];
}

static void repeat(struct calls *calls, size_t times, int64_t ns) {
    while (times--) calls->ns[calls->count++] = ns;
}

/* As docs/format.md has it. */
static const char *histogram_of(const struct calls *calls) {
    int counts[1280] = {0};
    for (size_t i = 0; i < calls->count; i++) {
        int64_t value = calls->ns[i];
        int first = 0;
        for (; value >= 64; value /= 2) first += 32;
        counts[first + value]++;
    }
    const char *list = "";
    for (int bucket = 0, last = 0; bucket < 1280; bucket++) {
        if (!counts[bucket]) continue;
        list = text("%s%s%d,%d", list, *list ? "," : "", bucket - last, counts[bucket]);
        last = bucket;
    }
    return text("'histogram':[%s],", list);
}

static const char *figures_of(const struct calls *calls, const char *unit, int64_t scale,
                              bool old) {
    int64_t total = 0;
    for (size_t i = 0; i < calls->count; i++) total += calls->ns[i];
    return text("%s'count':%zu,'total_%s':%ld,'p50_%s':%ld,'p99_%s':%ld,'worst_%s':%ld",
                old ? "" : histogram_of(calls), calls->count, unit, total / scale, unit,
                at_rank(*calls, 50) / scale, unit, at_rank(*calls, 99) / scale, unit,
                at_rank(*calls, 100) / scale);
}

/* Each call is a request, its phase `parse`, a span `work` and a hostcall `read`. */
static const char *snapshot_of(int seq, const struct calls *calls, bool old) {
    const char *ns = figures_of(calls, "ns", 1, old), *us = figures_of(calls, "us", 1000, old);
    return json_of(
        text("{'kind':'timing','seq':%d,'cost':'wall','entries':[{'kind':'span','name':'work',%s,"
             "'live_bytes':100},{'kind':'hostcall','name':'read','class':'%s',%s}],'hostcalls':{"
             "'threads':[{'thread':1,'name':'t%d','class':'file','count':%zu,'errors':%d}]},"
             "'requests':{%s,'phases':[{'name':'parse',%s}]},'connections':{'new':%d},"
             "'module_loads':[{'when':'startup','outcome':'loaded','count':3,'total_ns':70}]}\n"
             "{'kind':'snapshot','seq':%d,'reason':'signal','live_bytes':0}\n",
             seq, ns, calls->count > 50 ? "socket" : "file", ns, seq, calls->count, seq, us, us,
             seq, seq));
}

static struct profile *process_of(const char *lines) {
    return profile_from(
        text("%s%s", json_of("{'kind':'header','format':1,'program':'p'}\n"), lines), NULL);
}

static void add(struct timing_sum *sum, const char *lines, int64_t from) {
    struct profile *profile = process_of(lines);
    const struct trace *trace = &profile->trace;
    timing_sum_add(sum, trace, trace_snapshot(trace, from), trace_last(trace), false);
    profile_free(profile);
}

static void assert_near(int64_t found, int64_t truth, int64_t scale) {
    cr_assert(labs(found * scale - truth) <= truth / 64 + scale - 1, "%ld for %ld", found * scale,
              truth);
}

static void assert_describes(const struct timing *timing, const struct calls *calls) {
    cr_assert_eq(timing->entries.count, 2);
    array_each (entry, &timing->entries) {
        cr_assert_eq(entry->count, calls->count);
        assert_near(entry->p50, at_rank(*calls, 50), 1);
        assert_near(entry->p99, at_rank(*calls, 99), 1);
        assert_near(entry->worst, at_rank(*calls, 100), 1);
        cr_assert_null(json_object_get(entry->verbatim, "histogram"));
    }
    cr_assert_eq(timing->requests.phases.count, 1);
    const struct spread *spreads[] = {&timing->requests.whole, timing->requests.phases.rows};
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        cr_assert_eq(spreads[i]->count, calls->count);
        assert_near(spreads[i]->p50_us, at_rank(*calls, 50), 1000);
        assert_near(spreads[i]->p99_us, at_rank(*calls, 99), 1000);
    }
}

Test(timing_sums, any_processes_and_spans_of_time_give_the_percentiles_of_their_calls) {
    for (unsigned short seed = 0; seed < 12; seed++) {
        unsigned short state[3] = {seed, 7, 11};
        struct timing_sum sum = {0};
        struct calls wanted = {0};
        for (long process = nrand48(state) % 4; process >= 0; process--) {
            struct calls made = {0};
            const char *lines = "";
            int64_t from = seed % 2;
            for (int seq = 1; seq <= 2; seq++) {
                double octaves = 12 + 20 * erand48(state);
                for (long i = nrand48(state) % 150; i >= 0; i--) {
                    int64_t ns = (int64_t)exp2(octaves * erand48(state));
                    repeat(&made, 1, ns);
                    if (seq > from) repeat(&wanted, 1, ns);
                }
                lines = text("%s%s", lines, snapshot_of(seq, &made, false));
            }
            add(&sum, lines, from);
        }
        struct limits limits = {0};
        struct timing timing = timing_sum_end(&sum, &limits);
        assert_describes(&timing, &wanted);
        cr_assert_eq(limits.count, 0);
        timing_free(&timing);
    }
}

static struct calls quick, slow;

static void make_calls(void) {
    repeat(&quick, 198, 10);
    repeat(&slow, 2, 60);
}

Test(timing_sums, totals_add_and_what_ended_processes_held_is_not_live, .init = make_calls) {
    struct timing_sum sum = {0};
    add(&sum, snapshot_of(1, &slow, false), 0);
    struct profile *running = process_of(snapshot_of(1, &quick, false));
    running->trace.fate = FATE_RUNNING;
    timing_sum_add(&sum, &running->trace, NULL, trace_last(&running->trace), false);
    profile_free(running);
    struct timing timing = timing_sum_end(&sum, &(struct limits){0});
    const struct entry *read = &timing.entries.rows[0], *work = &timing.entries.rows[1];
    cr_assert(work->total == 1980 + 120 && work->p99 == 10 && work->worst == 60);
    cr_assert(work->live_bytes == 100 && work->left_bytes == 100);
    cr_assert_str_eq(read->class_name, "socket");
    cr_assert_eq(timing.hostcalls[SPLIT_BY_THREAD].rows->calls.count, 200);
    cr_assert(timing.loads.count == 1 && timing.loads.rows->total_ns == 140);
    cr_assert_eq(timing.connections.from[SOURCE_NEW], 2);
    timing_free(&timing);
}

Test(timing_sums, a_renamed_thread_has_only_its_later_calls_between_snapshots, .init = make_calls) {
    struct timing_sum sum = {0};
    const char *first = snapshot_of(1, &slow, false);
    repeat(&slow, 5, 20);
    add(&sum, text("%s%s", first, snapshot_of(2, &slow, false)), 1);
    struct timing timing = timing_sum_end(&sum, &(struct limits){0});
    const struct entry *calls = &timing.hostcalls[SPLIT_BY_THREAD].rows->calls;
    cr_assert(calls->count == 5 && calls->errors == 1 && timing.loads.count == 0);
    cr_assert(timing.entries.rows->total == 100 && timing.entries.rows->worst == 20);
    timing_free(&timing);
}

static void assert_unknown(struct timing_sum *sum, int64_t count, int64_t worst) {
    struct limits limits = {0};
    struct timing timing = timing_sum_end(sum, &limits);
    const struct entry *entry = timing.entries.rows;
    cr_assert(entry->count == count && entry->worst == worst);
    cr_assert(entry->p50 == COST_UNKNOWN && timing.requests.whole.p99_us == COST_UNKNOWN);
    cr_assert(json_is_null(json_object_get(entry->verbatim, "p99_ns")));
    cr_assert_str_eq(limits.rows->code, "percentiles_unknown");
    free(limits.rows);
    timing_free(&timing);
}

Test(timing_sums, an_older_trace_gives_percentiles_only_alone_and_whole, .init = make_calls) {
    struct timing_sum sum = {0};
    const char *old = snapshot_of(1, &slow, true);
    add(&sum, old, 0);
    struct timing alone = timing_sum_end(&sum, &(struct limits){0});
    assert_describes(&alone, &slow);
    timing_free(&alone);

    add(&sum, old, 0);
    add(&sum, snapshot_of(1, &quick, false), 0);
    assert_unknown(&sum, 200, 60);
    repeat(&slow, 5, 20);
    add(&sum, text("%s%s", old, snapshot_of(2, &slow, true)), 1);
    assert_unknown(&sum, 5, COST_UNKNOWN);
}

Test(timing_sums, a_histogram_past_the_last_bucket_is_not_believed, .init = make_calls) {
    struct timing_sum sum = {0};
    const char *lines = snapshot_of(1, &slow, false);
    for (int row = 0; row < 4; row++) lines = replaced(lines, "[60,2]", "[1280,2]");
    add(&sum, lines, 0);
    add(&sum, snapshot_of(1, &quick, false), 0);
    assert_unknown(&sum, 200, 60);
}

Test(timing_sums, scopes_in_different_units_are_not_added, .init = make_calls) {
    struct timing_sum sum = {0};
    add(&sum, snapshot_of(1, &slow, false), 0);
    add(&sum, replaced(snapshot_of(1, &quick, false), "wall", "cpu"), 0);
    struct limits limits = {0};
    struct timing timing = timing_sum_end(&sum, &limits);
    cr_assert_eq(timing.entries.count, 3);
    cr_assert_str_eq(limits.rows->code, "costs_mixed");
    free(limits.rows);
    timing_free(&timing);
}
