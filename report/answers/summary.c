#include "report/answers/summary.h"

#include "report/answers/limits.h"

/* Someone who took snapshots wants to know what grew between them, and not that the program freed
 * it all on the way out. */
static void find_change(struct summary *summary) {
    struct profile *profile = summary->moment.profile;
    const struct snapshot *start = profile->trace.snapshots.rows;
    const struct snapshot *last = summary->moment.snapshot;
    bool closing = snapshot_is_closing(last);
    bool took_several = last - start - closing >= 2;
    struct question span = {.from = start[took_several].seq,
                            .to = (last - (took_several && closing))->seq};
    difference_make(&summary->change, profile, profile, &span, &(struct failure){0});
    if (!span.from && span.to == last->seq)
        summary->change.frames = summary->timing.frames.whole.count;
}

/* Most programs have freed nearly everything by the time they end, and what is left says little. */
static bool peak_says_more(const struct moment *moment) {
    enum fate fate = moment->profile->trace.fate;
    return moment->snapshot == trace_last(&moment->profile->trace) &&
           (fate == FATE_EXITED || fate == FATE_EXECED) &&
           moment->heap.live_bytes < moment->heap.at_peak_bytes / 2;
}

static void make_tables(struct summary *summary, enum thread_match threads) {
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        if (!(summary->wanted & KEY(by))) continue;
        summary->tables[by] =
            query_table(&(struct query){.keys = KEY(by), .threads = threads}, &summary->moment);
        table_sort(&summary->tables[by], summary->measure);
    }
    table_sort(&summary->subject->tags, summary->measure);
    array_each (tag, &summary->moment.snapshot->inherited.tags) {
        struct row row = {.key = (uintptr_t)tag->name, .name = tag->name, .counts = tag->counts};
        if (row.counts.live_bytes) table_add(&summary->inherited, &row, 1);
    }
    table_sort(&summary->inherited, COUNTER_LIVE_BYTES);
}

bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure) {
    const struct trace *trace = &subject->profile->trace;
    const struct snapshot *snapshot = find_snapshot(trace, question->to, failure);
    if (!snapshot) return false;
    *summary = (struct summary){.subject = subject,
                                .moment = moment_at(subject->profile, snapshot),
                                .at_peak = question->at_peak,
                                .wanted = question->tables | KEY(BY_TAG),
                                .timing = timing_at(trace, snapshot)};
    bool by_peak = question->at_peak || (question->for_people && peak_says_more(&summary->moment));
    summary->measure = by_peak ? COUNTER_AT_PEAK_BYTES : COUNTER_LIVE_BYTES;
    make_tables(summary, question->for_people ? THREADS_FOLDED : THREADS_APART);
    summary->memory = memory_at(&summary->moment, question->last_us);
    moment_free(&summary->moment);
    find_change(summary);
    answer_limits(&summary->limits, &summary->moment, OF_EVERYTHING);
    if (question->of_time) time_asked_limits(&summary->limits, &summary->moment);
    return true;
}

const struct limits *summary_limits(struct summary *summary) {
    limits_merge(&summary->limits, &summary->moment.profile->limits);
    return &summary->limits;
}

void summary_free(struct summary *summary) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&summary->tables[i]);
    table_free(&summary->inherited);
    difference_free(&summary->change);
    memory_free(&summary->memory);
    timing_free(&summary->timing);
    free(summary->limits.rows);
}
