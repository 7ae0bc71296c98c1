#include "report/answers/growth/judge.h"

#include <math.h>
#include <string.h>

#include "report/model/timing.h"

enum { RECORDS_MIN = 20 }; /* with fewer frames and requests, work is counted in allocations */

static double work_at(const struct judge *judge, const struct timeline_point *point) {
    if (judge->run.work == WORK_UNKNOWN) return 0;
    return (double)(judge->run.work == WORK_RECORDS ? point->records : point->allocs);
}

double judge_work_by(const struct judge *judge, int64_t time_us) {
    const struct timeline_point *first = judge->timeline->points.rows, *at = first;
    while (at->time_us < time_us && at + 1 < first + judge->timeline->points.count) at++;
    if (at == first || at->time_us <= time_us) return work_at(judge, at);
    double share = (double)(time_us - at[-1].time_us) / (double)(at->time_us - at[-1].time_us);
    return work_at(judge, at - 1) + share * (work_at(judge, at) - work_at(judge, at - 1));
}

void judge_add_sample(struct judge *judge, int64_t time_us, double work, int64_t bytes) {
    struct samples *samples = &judge->samples;
    struct sample sample = {.seconds = (double)time_us / 1e6, .bytes = (double)bytes, .work = work};
    double latest = samples->count ? samples->rows[samples->count - 1].seconds : -1;
    if (bytes < 0 || sample.seconds < latest) return;
    samples->count -= sample.seconds == latest;
    *array_add(samples) = sample;
}

void judge_add_point(struct judge *judge, const struct timeline_point *point, int64_t bytes) {
    judge_add_sample(judge, point->time_us, work_at(judge, point), bytes);
}

void judge_date_last_gain(struct judge *judge) {
    struct samples *samples = &judge->samples;
    size_t next = 0;
    while (next < samples->count && samples->rows[next].seconds <= judge->idle_from) next++;
    if (!next || next == samples->count || judge->idle_from <= 0) return;
    struct sample before = samples->rows[next - 1], after = samples->rows[next];
    if (after.bytes > before.bytes * (judge->run.resident ? 1.1 : 1.5)) return;
    (void)array_add(samples);
    memmove(samples->rows + next + 1, samples->rows + next,
            (samples->count - next - 1) * sizeof after);
    samples->rows[next] = (struct sample){.seconds = judge->idle_from,
                                          .bytes = fmax(after.bytes, before.bytes),
                                          .work = fmin(judge->idle_work, after.work)};
}

/* The longest gap, if it is far longer than the two before it and holds no more work than they. */
static void find_idle_spell(struct judge *judge) {
    const struct timeline_point *points = judge->timeline->points.rows, *after = NULL;
    for (size_t i = 3; i < judge->timeline->points.count; i++)
        if (!after ||
            points[i].time_us - points[i - 1].time_us > after->time_us - after[-1].time_us)
            after = points + i;
    if (!after || judge->run.work == WORK_UNKNOWN) return;
    int64_t spacing_us = (after[-1].time_us - after[-3].time_us) / 2;
    double work = work_at(judge, after - 1);
    if (spacing_us <= 0 || after->time_us - after[-1].time_us < 4 * spacing_us ||
        work_at(judge, after) - work > work - work_at(judge, after - 3))
        return;
    judge->idle_from = (double)(after[-1].time_us + spacing_us) / 1e6;
    judge->idle_work = work_at(judge, after);
}

/* Serving a connection allocates, so those beyond the later allocations came early. */
static bool served_early(const struct judge *judge, const struct trace *trace) {
    int64_t end_us = (int64_t)(judge->run.seconds * 1e6);
    double early = judge_work_by(judge, end_us / 3) - judge_work_by(judge, end_us);
    struct timing timing = timing_at(trace, trace_last(trace));
    array_each (entry, &timing.entries)
        if (*entry->class_name && starts_with(entry->name, "accept"))
            early += (double)entry->count - (double)entry->errors;
    timing_free(&timing);
    return early >= RECORDS_MIN;
}

struct judge judge_open(const struct trace *trace, const struct timeline *timeline,
                        int64_t last_us) {
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    struct judge judge = {.timeline = timeline,
                          .run = {.seconds = (double)end->time_us / 1e6,
                                  .last_seconds = (double)last_us / 1e6,
                                  .ended = trace->fate == FATE_EXITED || trace->fate == FATE_EXECED,
                                  .running = trace->fate == FATE_RUNNING,
                                  .work = !timeline->has_work           ? WORK_UNKNOWN
                                          : end->records >= RECORDS_MIN ? WORK_RECORDS
                                                                        : WORK_ALLOCATIONS}};
    if (judge.run.work == WORK_ALLOCATIONS && judge.run.seconds >= SECONDS_MIN)
        judge.run.served_early = served_early(&judge, trace);
    find_idle_spell(&judge);
    return judge;
}
