#include "report/analysis/answer.h"

const struct snapshot *find_snapshot(const struct trace *trace, int64_t seq,
                                     struct failure *failure) {
    if (seq == SEQ_DEFAULT) return trace_last(trace);
    const struct snapshot *snapshot = trace_snapshot(trace, seq);
    if (!snapshot)
        fail(failure, "%s: no snapshot %lld; its snapshots run from 0 to %lld", trace->path,
             (long long)seq, (long long)trace_last(trace)->seq);
    return snapshot;
}

static void add_peak_error(struct limits *limits, const struct moment *moment) {
    int64_t error = integer_at(moment->peak->line, "peak_error_bytes");
    if (error > 0)
        limits_add(limits, "peak_error", "with several threads, the peak is exact to within %lld B",
                   (long long)error);
}

static void add_limits_of_run(struct limits *limits, const struct moment *moment) {
    struct limits own = {0};
    moment_limits(moment, &own);
    add_peak_error(&own, moment);
    array_each (limit, &own)
        limits_add(limits, limit->code, "%s: %s", moment->profile->trace.path, limit->text);
    free(own.rows);
}

static void compare(struct difference *difference, struct moment *from, struct moment *to,
                    const bool *wanted) {
    difference->change = to->heap;
    counts_add(&difference->change, &from->heap, -1);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        if (grouping != BY_TAG && !(wanted && wanted[grouping])) continue;
        difference->tables[grouping] = breakdown_change(from, to, grouping);
        table_sort(&difference->tables[grouping], difference->measure);
    }
    moment_free(from);
    moment_free(to);
    difference->from = *from;
    difference->to = *to;
}

bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure) {
    bool from_start = from == to && question->from == SEQ_DEFAULT;
    const struct snapshot *first =
        find_snapshot(&from->trace, from_start ? 0 : question->from, failure);
    const struct snapshot *second = find_snapshot(&to->trace, question->to, failure);
    if (!first || !second) return false;

    *difference =
        (struct difference){.measure = question->at_peak ? MEASURE_AT_PEAK : MEASURE_LIVE};
    struct moment earlier = moment_at(from, first);
    struct moment later = moment_at(to, second);
    compare(difference, &earlier, &later, question->wanted);
    if (from == to) {
        moment_limits(first > second ? &earlier : &later, &difference->limits);
        if (question->at_peak) add_peak_error(&difference->limits, &later);
    } else {
        add_limits_of_run(&difference->limits, &earlier);
        add_limits_of_run(&difference->limits, &later);
    }
    return true;
}

void difference_free(struct difference *difference) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&difference->tables[i]);
    free(difference->limits.rows);
}

/* Someone who took snapshots wants to know what grew between them, and not that the program freed
 * it all on the way out. */
static void find_growth(struct summary *summary) {
    struct profile *profile = summary->moment.profile;
    const struct snapshot *start = profile->trace.snapshots.rows;
    const struct snapshot *last = summary->moment.snapshot;
    bool ending = snapshot_is(last, "exit") || snapshot_is(last, "exec");
    bool took_several = last - start - ending >= 2;
    struct moment from = moment_at(profile, took_several ? start + 1 : start);
    struct moment to = moment_at(profile, took_several ? last - ending : last);
    compare(&summary->growth, &from, to.snapshot == last ? &summary->moment : &to, NULL);
}

void summary_sort(struct summary *summary, enum measure measure) {
    summary->measure = measure;
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_sort(&summary->tables[i], measure);
    table_sort(&summary->subject->tags, measure);
}

static void add_timing(struct summary *summary, const struct question *question) {
    const struct trace *trace = &summary->moment.profile->trace;
    struct difference *growth = &summary->growth;
    timing_read_at(&summary->timing, trace, summary->moment.snapshot);
    if (question->of_time || timing_has_scopes(&summary->timing))
        timing_limits(&summary->timing, trace, &summary->limits);
    if (!growth->from.snapshot->seq && growth->to.snapshot == summary->moment.snapshot)
        growth->frames = summary->timing.frames.whole.count;
}

bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure) {
    const struct snapshot *snapshot =
        find_snapshot(&subject->profile->trace, question->to, failure);
    if (!snapshot) return false;
    *summary = (struct summary){.subject = subject,
                                .moment = moment_at(subject->profile, snapshot),
                                .at_peak = question->at_peak};
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        if (question->wanted[grouping])
            summary->tables[grouping] = breakdown(&summary->moment, grouping);
    summary_sort(summary, question->at_peak ? MEASURE_AT_PEAK : MEASURE_LIVE);
    find_growth(summary);
    summary->memory = memory_at(subject->profile, snapshot);
    moment_free(&summary->moment);
    moment_limits(&summary->moment, &summary->limits);
    add_peak_error(&summary->limits, &summary->moment);
    add_timing(summary, question);
    return true;
}

void summary_free(struct summary *summary) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&summary->tables[i]);
    difference_free(&summary->growth);
    memory_free(&summary->memory);
    timing_free(&summary->timing);
    free(summary->limits.rows);
}
