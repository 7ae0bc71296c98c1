#include "report/answers/limits.h"

#include <math.h>

#include "report/answers/blindness.h"
#include "report/answers/memory.h"
#include "report/answers/time.h"

void sampled_limit(struct limits *limits, int64_t gap, const struct counts *heap) {
    if (gap > 0)
        limits_add(limits, LIMIT_SAMPLED,
                   "heap figures are estimates from a sample every %s: live within %s and peak "
                   "within %s (95%%); the peak errs high",
                   format_bytes(gap, false),
                   format_bytes(estimate_error(gap, heap->live_bytes), false),
                   format_bytes(estimate_error(gap, heap->at_peak_bytes), false));
}

static bool others_allocated(const struct record_summary *frames, const struct snapshot *snapshot) {
    size_t allocating = 0;
    array_each (thread, &snapshot->threads) {
        bool ran_frames = false;
        array_each (id, &frames->threads) ran_frames |= *id == thread->id;
        if (thread->counts.allocs && (allocating++ || !ran_frames)) return true;
    }
    return false;
}

static bool has_tags(const struct trace *trace, const struct snapshot *snapshot) {
    array_each (tag, &snapshot->tags)
        if (tag->counts.allocs && tag->name[0] != '(' && !trace_has_module(trace, tag->name))
            return true;
    return false;
}

static void add_heap_of_records(struct limits *limits, const struct timing *timing,
                                const struct moment *moment) {
    if (!moment->heap.allocs)
        limits_add(limits, LIMIT_HEAP_NOT_COUNTED,
                   "no allocation was counted: the program made none, or has an allocator of its "
                   "own, so records show no bytes");
    else if (!has_tags(&moment->profile->trace, moment->snapshot))
        limits_add(limits, LIMIT_HEAP_NOT_TAGGED,
                   "no span, push or rule tagged an allocation, so the heap goes by module");
    if (timing->frames.whole.count && others_allocated(&timing->frames, moment->snapshot))
        limits_add(limits, LIMIT_OTHER_THREADS,
                   "other threads allocated too; a frame counts only its own thread's "
                   "allocations, though its live bytes are the process's");
}

static void add_dropped(struct limits *limits, const struct record_summary *summary) {
    if (summary->dropped)
        limits_add(limits, LIMIT_RECORDS_DROPPED,
                   "%s dropped from the ring; the summary covers them, and --stream 1 keeps them",
                   format_counted(summary->dropped, summary->kind));
}

/* A process that exits says so itself. `heaptag check` reads the number from the start. */
static void add_cut_off(struct limits *limits, int64_t open, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    if (!open || trace->fate == FATE_RUNNING || moment->snapshot != trace_last(trace)) return;
    array_each (limit, &moment->snapshot->limits)
        if (limit->id == LIMIT_REQUESTS_OPEN) return;
    limits_add(limits, LIMIT_REQUESTS_OPEN, "%lld %s no record", (long long)open,
               open == 1 ? "request was still open when the process ended, and has"
                         : "requests were still open when the process ended, and have");
}

static void add_untimed_loads(struct limits *limits, const struct timing *timing) {
    int64_t untimed = loads_sum(timing, NULL, "untimed").count;
    if (untimed)
        limits_add(limits, LIMIT_DLOPEN_UNTIMED,
                   "%s of dlopen could not be timed without changing where the loader searches; "
                   "`map` has the time until their modules were mapped",
                   format_counted(untimed, "call"));
}

static void add_torn_down(struct limits *limits, const struct record_summary *requests) {
    array_each (name, &requests->names) {
        if (name->teardown_bytes < TEARDOWN_NOTABLE_BYTES) continue;
        limits_add(limits, LIMIT_TORN_DOWN,
                   "the process freed memory as it ended, so some names of requests may have held "
                   "more than they show; a snapshot from before its end tells");
        return;
    }
}

static void add_time(struct limits *limits, const struct timing *timing,
                     const struct moment *moment, unsigned figures) {
    static const char *const units[COST_UNITS] = {"", "; scopes are in CPU time",
                                                  "; scopes are in instructions"};
    limits_add(limits, LIMIT_MACHINE_TIMES, "times are this machine's%s%s",
               timing->hook_ns ? name_printf(", with about %s ns added to each scope and hostcall",
                                             format_count(timing->hook_ns, false))
                               : "",
               units[timing->cost]);
    array_each (entry, &timing->entries) {
        if (!entry->abandoned || !entry_is_chosen(entry)) continue;
        limits_add(limits, LIMIT_SCOPES_ABANDONED,
                   "some scopes, such as %s, were never left (longjmp, an exception or a thread's "
                   "end); they are counted as `abandoned`, and not timed",
                   entry->name);
        break;
    }
    if (timing->hostcalls_off && timing->next_record)
        limits_add(limits, LIMIT_HOSTCALLS_OFF,
                   "hostcalls were not timed (--hostcalls 0), so what a record waited in them is "
                   "unexplained");
    if (figures & OF_FRAMES) add_dropped(limits, &timing->frames);
    if (figures & OF_REQUESTS) add_dropped(limits, &timing->requests);
    if (figures & OF_REQUEST_HEAP) add_torn_down(limits, &timing->requests);
    if (timing->frames.whole.count || timing->requests.whole.count)
        add_heap_of_records(limits, timing, moment);
}

void answer_limits(struct limits *limits, const struct moment *moment, unsigned figures) {
    struct profile *profile = moment->profile;
    sampled_limit(limits, profile->trace.header.sample_bytes, &moment->heap);
    limits_merge(limits, &profile->trace.limits);
    /* Fresh rules replace those that the process ran with. */
    array_each (limit, &moment->snapshot->limits)
        if (!profile->rules || limit->id != LIMIT_RULE_UNMATCHED) limits_put(limits, *limit);
    if (figures & OF_ALL_HEAP) blindness_add_limit(limits, moment);
    if (figures & (OF_HEAP | OF_ALLOCS | OF_RECORDS)) runtimes_add_limits(limits, moment);
    limits_merge(limits, &profile->limits);
    if ((figures & OF_PEAK) && moment->peak->peak_error_bytes)
        limits_add(limits, LIMIT_PEAK_ERROR, "with several threads, the peak is exact to within %s",
                   format_bytes(moment->peak->peak_error_bytes, false));
    if (!(figures & OF_ALL_TIME)) return;
    struct timing timing = timing_at(&profile->trace, moment->snapshot);
    if (timing_has_scopes(&timing)) add_time(limits, &timing, moment, figures);
    add_cut_off(limits, timing.requests.open, moment);
    if (figures & OF_HOSTCALLS) add_untimed_loads(limits, &timing);
    timing_free(&timing);
}

void time_asked_limits(struct limits *limits, const struct moment *moment) {
    struct timing timing = timing_at(&moment->profile->trace, moment->snapshot);
    if (!timing_has_scopes(&timing))
        limits_add(limits, LIMIT_NOTHING_MEASURED,
                   "no frame, request or scope was measured: the program did not call heaptag.h, "
                   "and no timing rule fired");
    if (timing.line) add_time(limits, &timing, moment, OF_ALL_TIME);
    timing_free(&timing);
}

void records_limits(struct limits *limits, struct profile *profile, const struct records *records,
                    int64_t since) {
    if (since > records->end)
        limits_add(limits, LIMIT_RESET,
                   "%lld is past the end, which is %lld: is this the process that gave it?",
                   (long long)since, (long long)records->end);
    if (records->dropped && profile->trace.thinned)
        limits_add(limits, LIMIT_RECORDS_DROPPED,
                   "%s left the ring or the thinned trace unread; read more often, or run with "
                   "--stream 1 and a larger --trace-max",
                   format_counted(records->dropped, "record"));
    else if (records->dropped)
        limits_add(limits, LIMIT_RECORDS_DROPPED,
                   "%s left the ring unread; read more often, or run with a larger --records or "
                   "with --stream 1",
                   format_counted(records->dropped, "record"));
    if (!records->end)
        limits_add(limits, LIMIT_NOTHING_MEASURED,
                   "no frame or request has ended: they come from heaptag.h, or from a `frame` or "
                   "`request` rule");
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    answer_limits(limits, &moment, OF_RECORDS);
}
